// One file's source, with its coverage and mutants in the margin.
/* global h, percent, count, detailsOf, look, isOpen, mutantLink, mutantPanel */
/* exported sourceView */

/**
 * @param {string[]} parts a class and a text by turns
 * @returns {HTMLElement[]} the lines
 */
function codeLines(parts) {
  const lines = [h("span", { class: "code" })];
  for (let i = 0; i < parts.length; i += 2) {
    parts[i + 1].split("\n").forEach((text, n) => {
      if (n > 0) lines.push(h("span", { class: "code" }));
      if (text) lines[lines.length - 1].append(parts[i] ? h("span", { class: parts[i] }, text) : text);
    });
  }
  if (lines.length > 1 && !lines[lines.length - 1].hasChildNodes()) lines.pop();
  return lines;
}

/**
 * @typedef {object} SourceView
 * @property {HTMLElement} element
 * @property {(m: Mutant) => void} open
 * @property {() => void} close
 * @property {(direction: number) => void} step
 */

/**
 * @param {FileSummary} file
 * @returns {SourceView}
 */
function sourceView(file) {
  const details = detailsOf(file.index);
  const source = h("div", { class: "source" });
  const survivors = file.mutants.filter(isOpen).sort((a, b) => a.line - b.line);
  /** @type {Map<Mutant, HTMLElement>} */
  const marks = new Map();
  /** @type {{mutant: Mutant, panel: HTMLElement} | null} */
  let shown = null;
  /** @type {Mutant | undefined} The one that was open last. */
  let latest;

  function close() {
    if (!shown) return;
    shown.panel.remove();
    marks.get(shown.mutant)?.setAttribute("aria-expanded", "false");
    marks.get(shown.mutant)?.focus({ preventScroll: true });
    shown = null;
    history.replaceState(null, "", `#/file/${encodeURIComponent(file.path)}`);
  }

  /** @param {Mutant} mutant */
  function open(mutant) {
    close();
    const mark = marks.get((latest = mutant));
    shown = { mutant, panel: mutantPanel(mutant, close) };
    mark?.setAttribute("aria-expanded", "true");
    mark?.closest(".line")?.after(shown.panel);
    history.replaceState(null, "", mutantLink(mutant));
    shown.panel.focus({ preventScroll: true });
    // The line and the head of the panel stay in view, however long the panel is.
    const top = (mark?.closest(".line") ?? shown.panel).getBoundingClientRect().top - (element.querySelector(".pinned")?.clientHeight ?? 0);
    const spare = innerHeight - shown.panel.getBoundingClientRect().bottom;
    if (top < 0 || spare < 0) scrollBy(0, top - Math.max(8, (top + spare) / 2));
  }

  /** @param {number} direction */
  function step(direction) {
    const at = latest ? survivors.indexOf(latest) : -1;
    const next = survivors.at(at < 0 ? Math.min(0, direction) : (at + direction) % survivors.length);
    if (next) open(next);
  }

  /** @param {Mutant} m */
  function markFor(m) {
    const [sign, name, tone] = look(m);
    const label = `Line ${m.line}, ${name}: ${m.why || m.operator}`;
    const click = () => (shown?.mutant === m ? close() : open(m));
    const mark = h("button", { type: "button", class: tone, title: label, "aria-label": label, "aria-expanded": "false", click }, sign);
    marks.set(m, mark);
    return mark;
  }

  // Without the source, and for a line that it lacks, only the mutants' own lines are shown.
  /** @type {Map<number, {code?: HTMLElement, mutants: Mutant[]}>} */
  const lines = new Map((details.parts ? codeLines(details.parts) : []).map((code, i) => [i + 1, { code, mutants: [] }]));
  for (const m of [...file.mutants].sort((a, b) => a.line - b.line)) {
    if (!lines.has(m.line)) lines.set(m.line, { mutants: [] });
    lines.get(m.line)?.mutants.push(m);
  }
  for (const [number, { code, mutants }] of lines) {
    const state = details.coverage[number - 1];
    const [sign, title] = { c: ["│", "A test runs this line"], u: ["○", "No test runs this line"] }[state] ?? [];
    source.append(
      h(
        "div",
        { class: `line ${mutants.some(isOpen) ? "missed" : state === "u" ? "uncovered" : ""}` },
        h("span", { class: "number" }, String(number)),
        h("span", { class: "cover", title }, sign),
        h("span", { class: "marks" }, ...mutants.map(markFor)),
        code,
      ),
    );
  }

  const facts = `Score ${percent(file.score)} · coverage ${percent(file.coverage)} · ${count(file.survivors, "survivor")}`;
  const absent = file.mutants.length ? "The source of this run is no longer stored." : "This run tested no mutant in this file.";
  const element = h(
    "section",
    { class: "card" },
    h(
      "div",
      { class: "headline pinned" },
      h("span", { class: "place" }, file.path),
      h("span", { class: "muted" }, facts),
      survivors.length > 0 && h("button", { type: "button", click: () => step(1) }, "Next survivor"),
    ),
    h("p", { class: "muted" }, details.parts ? "▲ survived · ✓ caught · △ accepted · – invalid · │ run by a test · ○ not run" : absent),
    source,
  );
  return { element, open, close, step };
}
