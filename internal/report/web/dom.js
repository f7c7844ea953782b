// Builds the page. Every string becomes a text node or an attribute's value, and never markup.
/* exported h, svg, percent, count, meter, paged */

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {Record<string, string | number | false | null | undefined | ((event: Event) => void)>} Attributes */

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes
 * @param {Child[]} children
 * @returns {E}
 */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value || value === 0) element.setAttribute(name, String(value));
  }
  for (const child of children) if (child) element.append(child);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} T
 * @param {T} tag
 * @param {Attributes} attributes
 * @param {...Child} children
 * @returns {HTMLElementTagNameMap[T]}
 */
function h(tag, attributes, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

/**
 * @param {string} tag
 * @param {Attributes} attributes
 * @param {...Child} children
 * @returns {SVGElement}
 */
function svg(tag, attributes, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * Shows neither end unless it is reached.
 * @param {number | null} share
 * @returns {string}
 */
function percent(share) {
  if (share === null) return "–";
  const shown = share > 0 && share < 1 ? Math.min(99.9, Math.max(0.1, share * 100)) : share * 100;
  return `${shown.toFixed(1)}%`;
}

/**
 * @param {number} n
 * @param {string} noun
 * @returns {string}
 */
function count(n, noun) {
  return `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
}

/**
 * A bar that repeats a number beside it.
 * @param {number} share
 * @param {[number, number] | null} [interval]
 * @returns {HTMLElement}
 */
function meter(share, interval) {
  const span = interval && h("span", { class: "span", style: `left: ${interval[0] * 100}%; right: ${100 - interval[1] * 100}%` });
  return h("span", { class: "meter", "aria-hidden": "true" }, h("span", { class: "fill", style: `width: ${share * 100}%` }), span);
}

/**
 * Adds the first rows of a long list, and returns a button for the next.
 * @template T
 * @param {HTMLElement} parent
 * @param {T[]} items
 * @param {(item: T) => HTMLElement} row
 * @returns {HTMLElement}
 */
function paged(parent, items, row) {
  const page = 100;
  let shown = 0;
  const button = h("button", { type: "button", class: "more", click: more });
  function more() {
    // After Back, a list is as long as it was.
    parent.append(...items.slice(shown, (shown = Math.max(shown + page, history.state?.rows ?? 0))).map(row));
    button.textContent = `Show more (${(items.length - shown).toLocaleString("en")} left)`;
    if (shown >= items.length) button.style.display = "none";
  }
  more();
  return button;
}
