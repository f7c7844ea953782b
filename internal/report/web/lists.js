// The lists of files and of mutants. Their filters are kept in the address, so that a view can be linked to.
/* global h, percent, count, paged, report, files, detailsOf, look, isOpen, severities, mutantRow */
/* exported byGaps, fileTable, fileList, mutantList */

/** @typedef {"path" | "score" | "coverage" | "survivors" | "gaps"} Column */

/** @type {Record<Column, {name: string, wide?: boolean, cell: (f: FileSummary) => Child[], order: (a: FileSummary, b: FileSummary) => number}>} */
const columns = {
  path: {
    name: "File",
    cell: (f) => [h("a", { class: "place", href: `#/file/${encodeURIComponent(f.path)}` }, f.path)],
    order: (a, b) => a.path.localeCompare(b.path),
  },
  score: { name: "Bugs caught", wide: true, cell: (f) => [percent(f.score)], order: (a, b) => (a.score ?? 2) - (b.score ?? 2) },
  coverage: { name: "Lines run", wide: true, cell: (f) => [percent(f.coverage)], order: (a, b) => (a.coverage ?? 2) - (b.coverage ?? 2) },
  survivors: { name: "Bugs missed", cell: (f) => [String(f.survivors)], order: (a, b) => b.survivors - a.survivors },
  gaps: { name: "Gaps", cell: (f) => [String(f.gaps)], order: byGaps },
};

/**
 * @param {FileSummary} a
 * @param {FileSummary} b
 * @returns {number}
 */
function byGaps(a, b) {
  return b.gaps - a.gaps || b.survivors - a.survivors || b.untested - a.untested;
}

/**
 * @param {FileSummary[]} rows
 * @param {Column[]} shown
 * @param {{by: string, choose: (column: Column) => void}} [sorting]
 * @returns {HTMLElement}
 */
function fileTable(rows, shown, sorting) {
  const heading = shown.map((key) => {
    const { name, wide } = columns[key];
    const sorted = sorting?.by === key;
    const button = sorting && h("button", { type: "button", "data-column": key, click: () => sorting.choose(key) }, name, sorted && " ▾");
    return h("th", { scope: "col", class: wide && "wide", "aria-sort": sorted && "other" }, button ?? name);
  });
  const body = h("tbody", {});
  const more = paged(body, rows, (f) => h("tr", {}, ...shown.map((key) => h("td", { class: columns[key].wide && "wide" }, ...columns[key].cell(f)))));
  return h("div", {}, h("table", {}, h("thead", {}, h("tr", {}, ...heading)), body), more);
}

/**
 * A card with filters above results that follow them.
 * @param {string} route
 * @param {URLSearchParams} query
 * @param {string} hint
 * @param {Record<string, [value: string, label: string][]>} choices
 * @param {(set: (name: string, value: string) => void) => [string, ...HTMLElement[]]} results a count, and the list
 * @returns {HTMLElement[]}
 */
function filtered(route, query, hint, choices, results) {
  const list = h("div", {});
  const total = h("span", { class: "muted", role: "status" });
  function show() {
    const [text, ...elements] = results(set);
    total.textContent = text;
    list.replaceChildren(...elements);
  }
  /**
   * @param {string} name
   * @param {string} value
   */
  function set(name, value) {
    query.set(name, value);
    history.replaceState(null, "", `#/${route}?${query}`);
    show();
  }
  const unknown = Object.entries(choices).filter(([name, options]) => query.get(name) && !options.some(([value]) => value === query.get(name)));
  const banners = unknown.map(([name]) => h("div", { class: "banner" }, `This report has no ${name} “${query.get(name)}”, so that filter is off.`));
  for (const [name] of unknown) query.delete(name);
  const search = h("input", { type: "search", placeholder: hint, "aria-label": hint, value: query.get("q"), input: () => set("q", search.value) });
  const menus = Object.entries(choices).map(([name, options]) => {
    const menu = h("select", { "aria-label": name, change: () => set(name, menu.value) });
    menu.append(...options.map(([value, label]) => new Option(label, value, false, value === query.get(name))));
    return menu;
  });
  show();
  return [...banners, h("section", { class: "card" }, h("div", { class: "filters" }, search, ...menus, total), list)];
}

/**
 * @param {URLSearchParams} query
 * @returns {string[]}
 */
function wordsOf(query) {
  return (query.get("q") ?? "").toLowerCase().split(/\s+/).filter(Boolean);
}

/**
 * @param {URLSearchParams} query
 * @returns {HTMLElement[]}
 */
function fileList(query) {
  const all = /** @type {Column[]} */ (Object.keys(columns));
  return filtered("files", query, "Search files", {}, (set) => {
    const by = all.find((key) => key === query.get("sort")) ?? "gaps";
    const words = wordsOf(query);
    const rows = files.filter((f) => words.every((word) => f.path.toLowerCase().includes(word))).sort(columns[by].order);
    /** @param {Column} key */
    function choose(key) {
      set("sort", key);
      /** @type {HTMLElement | null} */ (document.querySelector(`[data-column="${key}"]`))?.focus();
    }
    return [count(rows.length, "file"), fileTable(rows, all, { by, choose })];
  });
}

/** @type {Map<Mutant, string>} */
const searchable = new Map();

/**
 * @param {Mutant} m
 * @returns {string}
 */
function textOf(m) {
  let text = searchable.get(m);
  if (text === undefined) {
    const details = detailsOf(m.file);
    const d = details.mutants[m.at];
    const changed = d.diff.match(/^[-+].*/gm) ?? [];
    text = [m.id, `${files[m.file].path}:${m.line}`, m.operator, m.why, m.tag, d.function, d.killedBy, details.tests[d.tests], ...changed].join(" ").toLowerCase();
    searchable.set(m, text);
  }
  return text;
}

/**
 * @param {URLSearchParams} query
 * @returns {HTMLElement[]}
 */
function mutantList(query) {
  /** @type {(values: Iterable<string>) => [string, string][]} */
  const options = (values) => [...new Set(values)].map((value) => [value, value]);
  /** @type {Record<string, [string, string][]>} */
  const choices = {
    status: [["", "Open survivors"], ["all", "Any status"], ...options(report.mutants.map((m) => look(m)[1]))],
    severity: [["", "Any severity"], ...options([...severities].reverse())],
    operator: [["", "Any kind of bug"], ...options(report.mutants.map((m) => m.operator).sort())],
  };
  return filtered("mutants", query, "Search files, functions, code and tests", choices, () => {
    const [status, severity, operator] = Object.keys(choices).map((name) => query.get(name));
    const words = wordsOf(query);
    const found = report.mutants.filter(
      (m) =>
        (status ? status === "all" || look(m)[1] === status : isOpen(m)) &&
        (!severity || m.severity === severity) &&
        (!operator || m.operator === operator) &&
        words.every((word) => textOf(m).includes(word)),
    );
    const list = h("div", {}, !found.length && h("p", { class: "muted" }, "No mutant matches."));
    return [count(found.length, "mutant"), list, paged(list, found, mutantRow)];
  });
}
