// Addresses, keys and the theme.
/* global h, report, files, overview, gapList, gapView, fileList, mutantList, sourceView */

const view = /** @type {HTMLElement} */ (document.getElementById("view"));

/** @type {SourceView | null} */
let current = null;

/**
 * @param {string} text
 * @returns {string}
 */
function decoded(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

function route() {
  const [, page = "", name = "", search = ""] = /^#\/?([^/?]*)\/?([^?]*)\??(.*)/.exec(location.hash) ?? [];
  const mutant = page === "mutant" ? report.mutants.find((m) => m.id === decoded(name)) : undefined;
  const file = mutant ? files[mutant.file] : files.find((f) => page === "file" && f.path === decoded(name));
  const gap = report.gaps.find((g) => page === "gap" && g.id === decoded(name));
  current = file ? sourceView(file) : null;
  if (current) view.replaceChildren(current.element);
  else if (gap) view.replaceChildren(...gapView(gap));
  else if (page === "gaps") view.replaceChildren(...gapList());
  else if (page === "files") view.replaceChildren(...fileList(new URLSearchParams(search)));
  else if (page === "mutants") view.replaceChildren(...mutantList(new URLSearchParams(search)));
  else view.replaceChildren(...(page ? [h("div", { class: "banner" }, `This report has no ${decoded(name || page)}.`)] : []), ...overview());

  const section = `#/${current ? "files" : gap ? "gaps" : page}`;
  for (const link of document.querySelectorAll("nav a")) {
    if (link.getAttribute("href") === section) link.setAttribute("aria-current", "page");
    else link.removeAttribute("aria-current");
  }
  scrollTo(0, history.state?.scroll ?? 0);
  (rows()[history.state?.row] ?? view).focus({ preventScroll: true });
  if (mutant) current?.open(mutant);
}

/** @param {KeyboardEvent} event */
function press(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target instanceof HTMLInputElement || event.target instanceof HTMLSelectElement) return;
  if (event.key === "/") {
    event.preventDefault();
    if (!view.querySelector("input")) {
      history.pushState(null, "", "#/mutants");
      route();
    }
    view.querySelector("input")?.focus();
  } else if (event.key === "Escape") {
    current?.close();
  } else if (current && (event.key === "n" || event.key === "p")) {
    current.step(event.key === "n" ? 1 : -1);
  } else if (event.key === "n" || event.key === "p") {
    const all = rows();
    const at = all.indexOf(/** @type {HTMLElement} */ (document.activeElement));
    all[Math.max(0, at + (event.key === "n" ? 1 : -1))]?.focus();
  }
}

/** @returns {HTMLElement[]} the link of each row of a list */
function rows() {
  return Array.from(view.querySelectorAll(".item a.place, td a.place"), (link) => /** @type {HTMLElement} */ (link));
}

/** @param {MouseEvent} event */
function keepPlace({ target }) {
  const all = rows();
  if (target instanceof HTMLAnchorElement && !current) history.replaceState({ scroll: scrollY, rows: all.length, row: all.indexOf(target) }, "");
}

/** @param {(storage: Storage) => void} use A page from a file may be refused storage. */
function withStorage(use) {
  try {
    use(localStorage);
  } catch {
    // The theme then lasts until the page is loaded again.
  }
}

function switchTheme() {
  const { dataset } = document.documentElement;
  const dark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = dark ? "light" : "dark";
  withStorage((storage) => storage.setItem("cerebrum-theme", dataset.theme ?? ""));
}

withStorage((storage) => (document.documentElement.dataset.theme = storage.getItem("cerebrum-theme") ?? ""));
history.scrollRestoration = "manual";
addEventListener("click", keepPlace);
addEventListener("hashchange", route);
addEventListener("keydown", press);
document.getElementById("theme")?.addEventListener("click", switchTheme);
route();
