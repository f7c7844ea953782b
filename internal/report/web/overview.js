// The first screen.
/* global h, percent, count, meter, report, files, trendChart, gapRow, fileTable, byGaps */
/* exported overview */

/**
 * @param {Run} run
 * @returns {HTMLElement}
 */
function scoreCard(run) {
  const caught = run.killed + run.timeout;
  const interval = run.estimated_score_interval;
  const scope = run.strategy === "changed" ? " of the changed lines" : "";
  const writers = { builtin: "bugs from built-in rules", llm: "bugs from a model", file: "bugs from a file" }[run.operator] ?? "bugs from a model and rules";
  const certainty = interval
    ? `An estimate from ${count(caught + run.survived, "bug")}. The true share is probably between ${percent(interval[0])} and ${percent(interval[1])}.`
    : `Every planted bug${scope} was tested.`;
  /** @type {[string, string][]} */
  const stats = [
    ["Caught", caught.toLocaleString("en")],
    ["Missed", run.survived.toLocaleString("en")],
    ["Caught, by severity", percent(run.weighted_score)],
    ["Lines run", percent(run.coverage_pct)],
  ];
  return h(
    "section",
    { class: "card" },
    h("h2", {}, run.module, h("span", { class: "muted" }, [writers, run.commit_hash?.slice(0, 7)].filter(Boolean).join(" · "))),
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
  const alone = run.strategy === "changed" ? "A diff is compared with no other run." : "The next run with the same settings adds to the trend.";
  const band = run.trend.some((p) => p.interval) ? "The band is the score's 95% interval." : "";
  return h(
    "section",
    { class: "card" },
    h("h2", {}, "Trend", h("span", { class: "muted" }, `${count(run.trend.length, "run")} with these settings`)),
    trendChart(run.trend, innerWidth > 760 ? 440 : innerWidth - 46),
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
  const missed = report.gaps.reduce((sum, gap) => sum + gap.members.length, 0);
  const lead = `The tests miss ${count(missed, "planted bug")}, in ${count(report.gaps.length, "gap")}. Those most worth a test come first.`;
  const best = h(
    "section",
    { class: "card" },
    h("h2", {}, "Gaps in the tests", missed > 0 && h("a", { href: "#/gaps" }, `All ${report.gaps.length.toLocaleString("en")}`)),
    h("p", { class: "muted" }, missed ? lead : "No survivor of this run wants a test."),
    ...report.gaps.slice(0, 8).map(gapRow),
  );
  const weakest = h(
    "section",
    { class: "card" },
    h("h2", {}, "Files with the most gaps", h("a", { href: "#/files" }, `All ${files.length.toLocaleString("en")}`)),
    fileTable([...files].sort(byGaps).slice(0, 12), ["path", "survivors", "gaps"]),
  );
  const side = h("div", { class: "side" }, ...report.runs.flatMap((run) => [scoreCard(run), trendCard(run)]), weakest);
  return [...banners(), h("div", { class: "pair lower" }, best, side)];
}
