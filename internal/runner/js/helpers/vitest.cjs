// Takes the place of Vitest's command line. It has Vitest run one test file with the runner of
// vitest-worker.cjs, which serves trials instead, and does so again whenever that worker is spent.
"use strict";
const fs = require("node:fs");
const Module = require("node:module");
const path = require("node:path");
const { pathToFileURL } = require("node:url");
const { refuse, unload } = require("./channel.cjs");

/** @param {string} dir Vitest's directory. */
function install(dir) {
  unload();
  /** @type {any} */ (Module).runMain = () => main(dir).catch((error) => refuse(`vitest could not be started: ${String(error).split("\n")[0]}`));
}

/**
 * Says what in a config the loop cannot reproduce, or "".
 * @param {any} vitest
 * @param {string[]} files
 */
function obstacle(vitest, files) {
  const { config } = vitest;
  if (vitest.projects.length > 1 || vitest.projects[0] !== vitest.getRootProject()) return "several projects";
  if (config.browser?.enabled || config.typecheck?.enabled) return "browser or type tests";
  if (!["forks", "threads"].includes(config.pool)) return `the pool ${config.pool}`;
  if (config.isolate === false || config.poolOptions?.[config.pool]?.isolate === false) return "no isolation";
  if (config.runner) return "a runner of its own";
  if ([config.globalSetup ?? []].flat().length > 0) return "a globalSetup, whose state would outlast a mutant";
  if (config.changed || config.related || config.shard || config.update) return "an option that picks or rewrites its tests";
  if (config.experimental?.viteModuleRunner === false || config.experimental?.fsModuleCache) return "an experimental way to load modules";
  const own = files.some((file) => /@(vitest|jest)-environment/.test(fs.readFileSync(file, "utf8")));
  if (own || config.environmentMatchGlobs?.length || config.poolMatchGlobs?.length) return "test files with an environment of their own";
  return files.length > 0 ? "" : "no test files";
}

/** Loads the version of a source that has a batch of mutants behind switches, unless a trial has its own on disk. */
const switches = {
  name: "cerebrum",
  enforce: "pre",
  /** @param {string} id */
  load(id) {
    const file = id.replace(/\?_vitest_original$/, "");
    const switched = path.join(__dirname, "switched", file);
    const applies = path.isAbsolute(file) && fs.existsSync(switched) && !fs.readFileSync(file, "utf8").includes("function __cerebrum");
    return applies ? fs.readFileSync(switched, "utf8") : null;
  },
};

/** @param {string} dir */
async function main(dir) {
  Object.assign(process.env, { TEST: "true", VITEST: "true", NODE_ENV: process.env.NODE_ENV ?? "test" });
  const { createVitest, parseCLI } = await import(pathToFileURL(path.join(dir, "dist/node.js")).href);
  const { filter, options } = parseCLI(["vitest", ...process.argv.slice(2)]);
  /** @type {Set<string>} */
  const changed = new Set();
  let again = true;
  const reporter = {
    // The worker's console is its only way to call this process.
    onUserConsoleLog(/** @type {any} */ { cerebrum }) {
      again ||= Boolean(cerebrum?.again);
      for (const file of cerebrum?.changed ?? []) {
        changed.add(file);
        vitest.invalidateFile(file);
      }
    },
  };
  const { exclude, ...rest } = options;
  const fixed = { run: true, watch: false, coverage: { enabled: false }, reporters: [reporter], reporter: undefined, cliExclude: exclude, cache: false };
  const threshold = {
    name: "cerebrum-threshold",
    config(/** @type {any} */ { test }) {
      const { enabled, thresholds } = { ...test?.coverage, ...options.coverage };
      if (enabled && thresholds) refuse("vitest enforces a coverage threshold");
    },
  };
  const vitest = await createVitest("test", { ...rest, ...fixed }, { plugins: [switches, threshold] });
  await (vitest.standalone ?? vitest.init).call(vitest);
  const specifications = await vitest.globTestSpecifications(filter);
  const files = specifications.map((/** @type {any} */ s) => s.moduleId).sort();
  if (obstacle(vitest, files)) refuse(`vitest has ${obstacle(vitest, files)}`);
  const { config } = vitest.getRootProject();
  const impure = config.environment !== "node" ? `the tests share one ${config.environment}` : config.setupFiles.length > 0 ? "vitest has setupFiles" : "";
  fs.writeFileSync(path.join(__dirname, "vitest.json"), JSON.stringify({ dir, files, impure }));
  config.runner = path.join(__dirname, "vitest-runner.mjs");
  process.env.CEREBRUM_HELPERS = __dirname;
  while (again) {
    again = false;
    await vitest.runTestSpecifications([specifications[0]]);
    for (const file of changed) vitest.invalidateFile(file);
    changed.clear();
  }
  const [error] = vitest.state.getUnhandledErrors();
  if (error) refuse(`vitest's worker failed: ${error.message}`);
  process.exit(0);
}

module.exports = { install };
