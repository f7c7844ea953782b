// The gaps: one in a list, all of them, and one in full.
/* global h, count, paged, report, files, detailsOf, sentence, diffView, copyable, mutantLink, mutantRow */
/* exported gapRow, gapList, gapView */

/**
 * @param {Gap} gap
 * @returns {HTMLElement}
 */
function gapRow(gap) {
  const example = report.mutants[gap.members[0]];
  const place = h("a", { class: "place", href: mutantLink(example) }, `${files[example.file].path}:${example.line}`);
  const all = h("a", { class: "chip", href: `#/gap/${encodeURIComponent(gap.id)}` }, count(gap.members.length, "missed bug"));
  return h(
    "div",
    { class: "item gap" },
    h("div", { class: "headline" }, place, all),
    sentence(gap.summary),
    diffView(detailsOf(example.file).mutants[example.at].diff),
    sentence(gap.advice),
  );
}

/** @returns {HTMLElement[]} */
function gapList() {
  const list = h("div", {});
  const more = paged(list, report.gaps, gapRow);
  const note = h("p", { class: "muted" }, "A gap is one weakness of the tests. The one that is most worth a test comes first.");
  return [h("section", { class: "card" }, h("h2", {}, count(report.gaps.length, "gap")), note, list, more)];
}

/**
 * @param {Gap} gap
 * @returns {HTMLElement[]}
 */
function gapView(gap) {
  const list = h("div", {});
  const more = paged(list, gap.members, (i) => mutantRow(report.mutants[i]));
  const again = h("p", { class: "again" }, "After you add the test: ", ...copyable(`${report.self} recheck ${gap.id.replace(/\W/g, "")}`));
  return [h("section", { class: "card" }, h("h2", {}, `Gap ${gap.id}`), sentence(`${gap.summary} ${gap.remedy}`), again, list, more)];
}
