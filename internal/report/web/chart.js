// The trend of one module.
/* global svg, percent */
/* exported trendChart */

/** @type {["score" | "weighted" | "coverage", string][]} */
const series = [
  ["score", "Score"],
  ["weighted", "Weighted"],
  ["coverage", "Coverage"],
];

/**
 * @param {Point[]} points oldest first
 * @param {number} width
 * @returns {SVGElement}
 */
function trendChart(points, width) {
  const [left, right, top, bottom] = [38, width - 118, 8, 158];
  const values = points.flatMap((p) => [p.score, p.weighted, p.coverage, p.interval?.[0] ?? null]).filter((v) => v !== null);
  const floor = Math.max(0, Math.floor(Math.min(1, ...values) * 5 - 0.1) / 5);
  /** @param {number} i */
  const x = (i) => (points.length > 1 ? left + ((right - left) * i) / (points.length - 1) : right);
  /** @param {number} share */
  const y = (share) => bottom - ((bottom - top) * (share - floor)) / (1 - floor);
  const spoken = `Score by run, oldest first: ${points.map((p) => percent(p.score)).join(", ")}`;
  const chart = svg("svg", { viewBox: `0 0 ${width} 182`, role: "img", "aria-label": spoken });

  for (let step = 0; step <= 4; step++) {
    const share = floor + ((1 - floor) * step) / 4;
    chart.append(
      svg("path", { class: "grid", d: `M${left} ${y(share)}H${right}` }),
      svg("text", { x: left - 6, y: y(share) + 4, "text-anchor": "end" }, `${Math.round(share * 100)}%`),
    );
  }
  for (const i of new Set([0, points.length - 1])) {
    chart.append(svg("text", { x: x(i), y: 177, "text-anchor": i === points.length - 1 ? "end" : "start" }, points[i].when.slice(0, 10)));
  }
  /** @param {0 | 1} side */
  const edge = (side) => points.map((p, i) => `${x(i)},${y(p.interval?.[side] ?? p.score ?? floor)}`);
  chart.append(svg("polygon", { class: "band", points: [...edge(1), ...edge(0).reverse()].join(" ") }));

  // Each line is named at its end, from the top down, with room between the names.
  const last = points[points.length - 1];
  let taken = -Infinity;
  for (const [key, name] of series.filter(([key]) => last[key] !== null).sort(([a], [b]) => Number(last[b]) - Number(last[a]))) {
    const known = points.flatMap((p, i) => (p[key] === null ? [] : [{ cx: x(i), cy: y(p[key]), tip: `${day(p)}: ${name} ${percent(p[key])}` }]));
    taken = Math.max(taken + 15, y(Number(last[key])) + 4);
    chart.append(
      svg(
        "g",
        { class: `series ${key}` },
        svg("path", { d: `M${known.map((k) => `${k.cx} ${k.cy}`).join("L")}` }),
        ...known.map(({ cx, cy, tip }) => svg("circle", { cx, cy, r: key === "score" ? 3.5 : 2.5 }, svg("title", {}, tip))),
        svg("text", { x: right + 10, y: taken }, `${name} ${percent(last[key])}`),
      ),
    );
  }
  return chart;
}

/**
 * @param {Point} point
 * @returns {string}
 */
function day(point) {
  return point.when.slice(0, 16).replace("T", " ");
}
