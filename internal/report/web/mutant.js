// One mutant, as a row of a list and in full.
/* global h, count, report, files, detailsOf, look */
/* exported mutantLink, mutantRow, mutantPanel, sentence, diffView, copyable */

/**
 * @param {Mutant} m
 * @returns {string}
 */
function mutantLink(m) {
  return `#/mutant/${encodeURIComponent(m.id)}`;
}

/**
 * Marks what a line does not share with another, in whole words.
 * @param {string} line
 * @param {string | undefined} other
 * @returns {Child[]}
 */
function contrasted(line, other) {
  if (other === undefined) return [line];
  const [a, b] = [line, other].map((text) => text.match(/\w+|\s+|[<>=!&|]+|[^]/gu) ?? []);
  const shortest = Math.min(a.length, b.length);
  let [head, tail] = [0, 0];
  while (head < shortest && a[head] === b[head]) head++;
  while (tail < shortest - head && a[a.length - 1 - tail] === b[b.length - 1 - tail]) tail++;
  const differing = a.slice(head, a.length - tail).join("");
  return [a.slice(0, head).join(""), differing && h("mark", {}, differing), a.slice(a.length - tail).join("")];
}

/**
 * Shows a diff's changed lines, without the indentation that they share.
 * @param {string} diff
 * @returns {HTMLElement | null}
 */
function diffView(diff) {
  const changed = diff.split("\n").filter((line) => /^[-+]/.test(line));
  const indent = Math.min(...changed.map((line) => line.slice(1).search(/\S/)).filter((at) => at >= 0));
  const [removed, added] = ["-", "+"].map((sign) => changed.filter((line) => line[0] === sign).map((line) => line.slice(1 + indent)));
  const paired = removed.length === added.length;
  const view = h("div", { class: "diff" });
  removed.forEach((line, i) => view.append(h("div", { class: "del" }, "− ", ...contrasted(line, paired ? added[i] : undefined))));
  added.forEach((line, i) => view.append(h("div", { class: "add" }, "+ ", ...contrasted(line, paired ? removed[i] : undefined))));
  return changed.length ? view : null;
}

/**
 * @param {string} text in which backticks enclose code
 * @returns {HTMLElement}
 */
function sentence(text) {
  return h("p", {}, ...text.split(/`([^`]+)`/).map((part, i) => (i % 2 ? h("code", {}, part) : part)));
}

/**
 * @param {Mutant} m
 * @returns {Child[]}
 */
function chips(m) {
  const [sign, name, tone] = look(m);
  const streak = m.streak ?? 0;
  const proved = detailsOf(m.file).mutants[m.at].proof?.outcome === "proved";
  return [
    h("span", { class: `chip ${tone}` }, `${sign} ${name}`, streak > 1 && ` ${count(streak, "run")}`),
    h("span", { class: ["high", "critical"].includes(m.severity) && m.status === "SURVIVED" ? "chip warn" : "chip" }, m.severity),
    h("span", { class: "chip" }, m.operator),
    m.tag && h("span", { class: "chip" }, m.tag),
    proved && h("span", { class: "chip good" }, "proved test"),
  ];
}

/**
 * @param {Mutant} m
 * @returns {HTMLElement}
 */
function mutantRow(m) {
  const place = h("a", { class: "place", href: mutantLink(m) }, `${files[m.file].path}:${m.line}`);
  const { diff, cause } = detailsOf(m.file).mutants[m.at];
  return h("div", { class: "item" }, h("div", { class: "headline" }, place, ...chips(m)), m.why && sentence(m.why), diffView(diff), cause && sentence(cause));
}

/**
 * @param {string} command
 * @returns {Child[]}
 */
function copyable(command) {
  const code = h("code", {}, command);
  const button = h("button", { type: "button", click: copy }, "Copy");
  function copy() {
    // A page from a file may be refused the clipboard, and then the selection still helps.
    getSelection()?.selectAllChildren(code);
    navigator.clipboard?.writeText(command).then(() => (button.textContent = "Copied"), () => {});
  }
  return [code, button];
}

/**
 * @param {Mutant} m
 * @param {() => void} close
 * @returns {HTMLElement}
 */
function mutantPanel(m, close) {
  const details = detailsOf(m.file);
  const d = details.mutants[m.at];
  const id = /^[\w-]+$/.test(m.id) ? m.id : `'${m.id.replaceAll("'", "'\\''")}'`;
  const proved = d.proof?.outcome === "proved";
  const gap = report.gaps.find(({ members }) => members.some((i) => report.mutants[i] === m));
  const unproved = d.proof?.outcome === "unproved" ? `Not proved: ${d.proof.reason}` : "Not run, so not proved.";
  /** @type {[string, Child[]][]} */
  const facts = [
    ["Killed by", [d.killedBy]],
    ["Why it survived", [d.cause && sentence(d.cause)]],
    ["Its gap", [gap && h("a", { href: `#/gap/${encodeURIComponent(gap.id)}` }, gap.summary.replaceAll("`", ""))]],
    ["Verdict", [!d.cause && d.reason]],
    ["Tests that ran it", [details.tests[d.tests] && h("div", { class: "tests" }, details.tests[d.tests])]],
    ["Accepted", [d.accepted]],
    ["Probably equivalent", [d.proof?.outcome === "probably-equivalent" && d.proof.reason]],
    [proved ? "Proved test" : "Suggested test", d.test ? [proved ? `For ${d.proof?.test_file}` : unproved, h("pre", {}, d.test)] : []],
    ["Get a test", m.status === "SURVIVED" && !d.test && !d.accepted ? copyable(`${report.self} kill ${id}`) : []],
    ["Repeat it", copyable(`${report.self} recheck ${id}`)],
  ];
  const closer = h("button", { type: "button", class: "close", click: close }, "Close");
  return h(
    "section",
    { class: "panel", tabindex: -1, "aria-label": `Mutant ${m.id}` },
    h("div", { class: "headline" }, h("a", { class: "place", href: mutantLink(m) }, m.id), ...chips(m), closer),
    m.why && sentence(m.why),
    diffView(d.diff),
    h("dl", {}, ...facts.filter(([, value]) => value[0]).flatMap(([name, value]) => [h("dt", {}, name), h("dd", {}, ...value)])),
  );
}
