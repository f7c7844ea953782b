// Reads what the page was written with. webdata.go has the same shapes.
/* exported report, files, detailsOf, look, isOpen, severities */

/**
 * @typedef {object} Mutant
 * @property {string} id
 * @property {number} file
 * @property {number} line
 * @property {string} status
 * @property {string} severity
 * @property {string} operator
 * @property {string} why
 * @property {number} [streak]
 * @property {string} [tag]
 * @property {number} at
 */

/** @typedef {{when: string, score: number | null, interval: [number, number] | null, weighted: number | null, coverage: number | null}} Point */

/**
 * @typedef {object} Run
 * @property {string} run_id
 * @property {string} module
 * @property {string} strategy
 * @property {string} operator
 * @property {string | null} commit_hash
 * @property {boolean} complete
 * @property {string} [shard]
 * @property {number} killed
 * @property {number} timeout
 * @property {number} survived
 * @property {number | null} estimated_score
 * @property {[number, number] | null} estimated_score_interval
 * @property {number | null} weighted_score
 * @property {number | null} coverage_pct
 * @property {{file: string, line: number}[]} [uncovered]
 * @property {string} change
 * @property {string} turnover
 * @property {Point[]} trend
 */

/**
 * @typedef {object} Index
 * @property {string} self
 * @property {string} empty
 * @property {{result: string, message: string} | null} gate
 * @property {{title: string, lines: string[]}[]} notices
 * @property {Run[]} runs
 * @property {{path: string, covered: number, instrumented: number}[]} files
 * @property {Mutant[]} mutants
 * @property {Gap[]} gaps
 */

/** @typedef {{id: string, summary: string, advice: string, remedy: string, members: number[]}} Gap */
/** @typedef {{outcome: string, reason?: string, test_file?: string}} Proof */
/** @typedef {{diff: string, reason?: string, cause?: string, function?: string, killedBy?: string, tests: number, test?: string, proof?: Proof, accepted?: string}} Detail */
/** @typedef {{parts: string[] | null, coverage: string, mutants: Detail[], tests: string[]}} Details */

/**
 * @typedef {object} FileSummary
 * @property {number} index
 * @property {string} path
 * @property {Mutant[]} mutants
 * @property {number} survivors
 * @property {number} gaps
 * @property {number | null} score
 * @property {number | null} coverage
 * @property {number} untested
 */

/**
 * @param {string} id
 * @returns {any}
 */
function block(id) {
  return JSON.parse(document.getElementById(id)?.textContent ?? "null");
}

/** @type {Index} */
const report = block("index");

/** @type {Map<number, Details>} */
const parsed = new Map();

/**
 * @param {number} file
 * @returns {Details}
 */
function detailsOf(file) {
  const details = parsed.get(file) ?? block(`file-${file}`);
  parsed.set(file, details);
  return details;
}

/** Mildest first. */
const severities = ["low", "medium", "high", "critical"];

/**
 * Each status has a sign and a name, so that its colour only repeats them.
 * @type {Record<string, [sign: string, name: string, tone: string]>}
 */
const looks = {
  SURVIVED: ["▲", "survived", "bad"],
  KILLED: ["✓", "killed", "good"],
  TIMEOUT: ["✓", "timed out", "good"],
  NO_COVERAGE: ["○", "not covered", "warn"],
  BUILD_ERROR: ["–", "invalid", "muted"],
  EQUIVALENT: ["–", "equivalent", "muted"],
  FLAKY: ["?", "flaky", "warn"],
  ERROR: ["?", "not judged", "warn"],
};

/**
 * @param {Mutant} m
 * @returns {[sign: string, name: string, tone: string]}
 */
function look(m) {
  return m.tag === "accepted" ? ["△", "survived", "muted"] : (looks[m.status] ?? ["?", m.status, "muted"]);
}

/**
 * @param {Mutant} m
 * @returns {boolean} whether it is a survivor that still wants a test
 */
function isOpen(m) {
  return m.status === "SURVIVED" && m.tag !== "accepted";
}

/** @returns {FileSummary[]} */
function summarise() {
  /** @type {Mutant[][]} */
  const byFile = report.files.map(() => []);
  for (const m of report.mutants) byFile[m.file].push(m);
  const gaps = report.files.map(() => 0);
  for (const gap of report.gaps) gaps[report.mutants[gap.members[0]].file]++;
  return report.files.map(({ path, covered, instrumented }, index) => {
    const mutants = byFile[index];
    const open = mutants.filter(isOpen);
    const caught = mutants.filter((m) => look(m)[2] === "good").length;
    const scored = caught + mutants.filter((m) => m.status === "SURVIVED" && m.tag !== "earlier run").length;
    return {
      index,
      path,
      mutants,
      survivors: open.length,
      score: scored ? caught / scored : null,
      coverage: instrumented ? covered / instrumented : null,
      gaps: gaps[index],
      untested: instrumented - covered,
    };
  });
}

const files = summarise();
