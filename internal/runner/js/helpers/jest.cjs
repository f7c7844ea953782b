// Jest's own command line works out the config and the files. Where it would run those, the loop takes over.
// Each file gets a new context and module registry, as it always does.
"use strict";
const { createRequire } = require("node:module");
const path = require("node:path");
const { refuse } = require("./channel.cjs");
const probe = require("./probe.cjs");
const { serve } = require("./serve.cjs");

/** What jest-circus.cjs needs. */
const current = { circus: "", trial: /** @type {import("./serve.cjs").Trial | undefined} */ (undefined) };

/** @param {string} dir Jest's directory. */
function install(dir) {
  const core = createRequire(path.join(dir, "package.json")).resolve("@jest/core");
  const Runner = createRequire(createRequire(core).resolve("jest-config"))("jest-runner").default;
  const { runTests } = Runner.prototype;
  // Workers would each load these helpers.
  if (!process.argv.some((word) => /^(-i|--runInBand|-w|--maxWorkers)/.test(word))) process.argv.push("--runInBand");
  Runner.prototype.runTests = async function (/** @type {any[]} */ tests, /** @type {unknown} */ watcher) {
    const { config } = tests[0].context;
    const global = { ...this._globalConfig, collectCoverage: false, verbose: false };
    if (this.constructor !== Runner || !config.testRunner.includes("jest-circus")) refuse("jest has a runner of its own");
    if (global.projects.length > 1) refuse("jest has several projects");
    if (global.globalSetup || config.globalSetup || probe.loaded) refuse("jest has a globalSetup, whose state would outlast a mutant");
    if (global.onlyChanged || global.onlyFailures || global.updateSnapshot === "all") refuse("jest picks or rewrites its tests");
    if (this._globalConfig.collectCoverage && Object.keys(global.coverageThreshold ?? {}).length > 0) refuse("jest enforces a coverage threshold");
    current.circus = config.testRunner;
    const context = {
      ...tests[0].context,
      config: { ...config, testRunner: require.resolve("./jest-circus.cjs"), setupFiles: [require.resolve("./jest-setup.cjs"), ...config.setupFiles] },
    };
    require("./jest-circus.cjs");
    const runner = new Runner(global, this._context);
    runner.on("test-file-failure", (/** @type {any[]} */ [, error]) => current.trial?.fail(error));
    runner.on("test-file-success", (/** @type {any[]} */ [, result]) => {
      if (result.numFailingTests > 0 || result.testExecError) current.trial?.fail(result.failureMessage ?? result.testExecError);
    });
    await serve({
      files: tests.map((test) => test.path).sort(),
      isolated: true,
      sandboxed: true,
      impure: "",
      run: ([file], trial) => {
        current.trial = trial;
        return runTests.call(runner, [{ path: file, context }], watcher, { serial: true });
      },
    });
    process.exit(0);
  };
}

module.exports = { install, current };
