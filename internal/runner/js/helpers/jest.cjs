// Jest's own command line works out the config and the files. Where it would run those, the loop takes over.
// Each file gets a new context and module registry, as it always does.
"use strict";
const { createRequire } = require("node:module");
const path = require("node:path");
const { refuse, unload } = require("./channel.cjs");
const { compileOnce } = require("./compiled.cjs");
const { byName } = require("./files.cjs");
const { strictReporter } = require("./reporters.cjs");

/** What jest-circus.cjs needs. */
const current = { circus: "", file: "", trial: /** @type {import("./trial.cjs").Trial | undefined} */ (undefined) };

/**
 * Says what in the settings of a whole run the loop cannot reproduce, or "".
 * @param {any} global
 */
function obstacle(global) {
  if (global.onlyChanged || global.onlyFailures) return "jest picks its tests; take --onlyChanged, --changedSince or --onlyFailures out of `test`";
  if (global.updateSnapshot === "all") return "jest rewrites its snapshots; take --updateSnapshot out of `test`";
  if (global.collectCoverage && Object.keys(global.coverageThreshold ?? {}).length > 0) return "jest enforces a coverage threshold; add --coverage=false to `test`";
  return "";
}

/**
 * Refuses a project that something else runs. The loop would never be shown its tests.
 * @param {any} SearchSource
 * @param {string} runner The file of Jest's own.
 */
function watchProjects(SearchSource, runner) {
  const { getTestPaths } = SearchSource.prototype;
  SearchSource.prototype.getTestPaths = async function (/** @type {unknown[]} */ ...args) {
    const found = await getTestPaths.apply(this, args);
    const config = found.tests[0]?.context.config;
    if (config && config.runner !== "jest-runner" && config.runner !== runner) refuse("jest has a runner of its own; leave that project out with --ignoreProjects in `test`");
    if (config && !config.testRunner.includes("jest-circus")) refuse("jest does not use jest-circus; add --testRunner=jest-circus/runner to `test`");
    return found;
  };
}

/**
 * Gives a project the helpers' framework and set-up.
 * @param {any} context
 */
function withHelpers(context) {
  const setupFiles = [require.resolve("./jest-setup.cjs"), ...context.config.setupFiles];
  return { ...context, circus: context.config.testRunner, config: { ...context.config, testRunner: require.resolve("./jest-circus.cjs"), setupFiles } };
}

/**
 * @param {string} dir Jest's directory.
 * @param {string} version
 */
function install(dir, version) {
  unload();
  compileOnce();
  const core = createRequire(path.join(dir, "package.json")).resolve("@jest/core");
  const runnerFile = createRequire(createRequire(core).resolve("jest-config")).resolve("jest-runner");
  const Runner = require(runnerFile).default;
  const { runTests } = Runner.prototype;
  watchProjects(require(core).SearchSource, runnerFile);
  if (!process.argv.some((word) => /^(-i|--runInBand|-w|--maxWorkers)/.test(word))) process.argv.push("--runInBand");
  Runner.prototype.runTests = async function (/** @type {any[]} */ tests, /** @type {unknown} */ watcher) {
    if (obstacle(this._globalConfig)) refuse(obstacle(this._globalConfig));
    const global = { ...this._globalConfig, collectCoverage: false, verbose: false };
    const contexts = new Map([...new Set(tests.map((test) => test.context))].map((context) => [context, withHelpers(context)]));
    const configs = [global, ...[...contexts.keys()].map((context) => context.config)];
    const named = byName(tests, (test) => [test.path, test.context.config.displayName?.name ?? "again"]);
    require("./jest-circus.cjs");
    const runner = new Runner(global, this._context);
    runner.on("test-file-failure", (/** @type {any[]} */ [, error]) => current.trial?.fail(error));
    runner.on("test-file-success", (/** @type {any[]} */ [, result]) => {
      if (result.numFailingTests > 0 || result.testExecError) current.trial?.fail(result.failureMessage ?? result.testExecError);
      else if (result.snapshot.unchecked + result.snapshot.unmatched > 0 && !current.trial?.stopped) current.trial?.doubt("a snapshot is obsolete");
    });
    // The probes have their counter only from here on, so what a global set-up or teardown runs counts as run elsewhere.
    await require("./serve.cjs").serveHere({
      suite: {
        version,
        files: [...named.keys()],
        isolated: true,
        globalSetup: configs.some((config) => config.globalSetup || config.globalTeardown),
        lastWord: strictReporter([...(global.reporters ?? []), global.testResultsProcessor]),
      },
      sandboxed: true,
      run: ([file], trial) => {
        const test = named.get(file);
        const context = contexts.get(test.context);
        Object.assign(current, { file, trial, circus: context.circus });
        // Up to Jest 27, three callbacks come before the options.
        const callbacks = runTests.length > 3 ? [undefined, undefined, undefined] : [];
        return runTests.call(runner, [{ path: test.path, context }], watcher, ...callbacks, { serial: true });
      },
    });
    Reflect.deleteProperty(globalThis, "__cerebrum");
  };
}

module.exports = { install, current };
