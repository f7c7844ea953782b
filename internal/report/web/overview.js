// The first screen.
/* global h, percent, count, meter, report, files, isOpen, trendChart, mutantRow, fileTable, byRisk */
/* exported overview */

/**
 * @param {Run} run
 * @returns {HTMLElement}
 */
function scoreCard(run) {
  const caught = run.killed + run.timeout;
  const interval = run.estimated_score_interval;
  const scope = run.strategy === "changed" ? "changed lines" : "targets";
  const certainty = interval
    ? `95% interval ${percent(interval[0])} to ${percent(interval[1])}, from a sample of ${count(caught + run.survived, "mutant")}.`
    : `All ${scope} were tested, so there is no sampling interval.`;
  /** @type {[string, string][]} */
  const stats = [
    ["Caught", caught.toLocaleString("en")],
    ["Survived", run.survived.toLocaleString("en")],
    ["Weighted", percent(run.weighted_score)],
    ["Coverage", percent(run.coverage_pct)],
  ];
  return h(
    "section",
    { class: "card" },
    h("h2", {}, run.module, h("span", { class: "muted" }, [run.operator, run.commit_hash?.slice(0, 7)].filter(Boolean).join(" · "))),
    h("div", { class: "score" }, h("b", {}, percent(run.estimated_score)), h("span", { class: "muted" }, "of the planted bugs are caught")),
    meter(run.estimated_score ?? 0, interval),
    h("p", { class: "muted" }, run.estimated_score === null ? "No mutant was caught or missed." : certainty),
    !!run.shard && h("p", { class: "warn" }, `Shard ${run.shard}: this is only a part of the run.`),
    !run.complete && h("p", { class: "warn" }, "The run did not finish."),
    !!run.uncovered?.length && h("p", { class: "warn" }, `○ No test runs ${count(run.uncovered.length, "line")}, outside this score.`),
    h("dl", { class: "stats" }, ...stats.map(([name, value]) => h("div", {}, h("dt", {}, name), h("dd", {}, value)))),
    run.change && h("p", { class: "muted" }, `Score: ${run.change}.`),
    run.turnover && h("p", { class: "muted" }, `Survivors: ${run.turnover}.`),
  );
}

/**
 * @param {Run} run
 * @returns {HTMLElement}
 */
function trendCard(run) {
  const alone = run.strategy === "changed" ? "A diff is compared with no other run." : "The next run of the same kind adds to the trend.";
  const band = run.trend.some((p) => p.interval) ? "The band is the score's 95% interval." : "";
  return h(
    "section",
    { class: "card" },
    h("h2", {}, "Trend", h("span", { class: "muted" }, `${count(run.trend.length, "run")} of this kind`)),
    trendChart(run.trend, innerWidth > 760 ? 620 : innerWidth - 46),
    h("p", { class: "muted" }, run.trend.length > 1 ? band : alone),
  );
}

/** @returns {HTMLElement[]} */
function banners() {
  const all = report.notices.map((n) => h("div", { class: "banner" }, h("b", {}, n.title), h("ul", {}, ...n.lines.map((line) => h("li", {}, line)))));
  if (report.gate) {
    const title = { passed: "✓ Gate passed: ", failed: "✗ Gate failed: " }[report.gate.result] ?? "? The gate cannot say: ";
    all.unshift(h("div", { class: `banner ${report.gate.result}` }, h("b", {}, title), report.gate.message));
  }
  return all;
}

/** @returns {HTMLElement[]} */
function overview() {
  if (!report.runs.length) return [...banners(), h("section", { class: "card" }, report.empty)];
  const open = report.mutants.filter(isOpen).length;
  const worst = h(
    "section",
    { class: "card" },
    h("h2", {}, "Worst survivors", open > 0 && h("a", { href: "#/mutants" }, `All ${open.toLocaleString("en")}`)),
    ...report.worst.slice(0, 8).map((i) => mutantRow(report.mutants[i])),
    !report.worst.length && h("p", { class: "muted" }, "No survivor of this run wants a test."),
  );
  const risky = h(
    "section",
    { class: "card" },
    h("h2", {}, "Riskiest files", h("a", { href: "#/files" }, `All ${files.length.toLocaleString("en")}`)),
    fileTable([...files].sort(byRisk).slice(0, 12), ["path", "survivors", "risk"]),
  );
  const runs = report.runs.map((run) => h("div", { class: "pair" }, scoreCard(run), trendCard(run)));
  return [...banners(), ...runs, h("div", { class: "pair lower" }, worst, risky)];
}
