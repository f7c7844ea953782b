// Mocha's own command line works out the options and the files. Where it would load those, the loop takes over.
"use strict";
const fs = require("node:fs");
const Module = require("node:module");
const path = require("node:path");
const { pathToFileURL } = require("node:url");
const { isModuleNamespaceObject } = require("node:util").types;
const { refuse } = require("./channel.cjs");
const { digest } = require("./digest.cjs");
const outside = require("./outside.cjs");
const { strictReporter } = require("./reporters.cjs");
const { serveHere } = require("./serve.cjs");
const { relative } = require("./trial.cjs");

/** @typedef {import("./trial.cjs").Trial} Trial */

const GLOBALS = "describe context xdescribe xcontext it specify xit xspecify before after beforeEach afterEach run suite test setup teardown suiteSetup suiteTeardown";

/**
 * @param {string} dir Mocha's directory.
 * @param {string} version
 */
function install(dir, version) {
  const loaded = require(dir);
  const Mocha = loaded.default ?? loaded;
  const builtIn = Object.keys(Mocha.reporters);
  Mocha.prototype.parallelMode = () => refuse("mocha runs in parallel mode; add --no-parallel to `test`");
  Mocha.prototype.loadFilesAsync = async function () {
    if (this.options.delay) refuse("mocha has the option --delay; do that set-up in a root hook instead");
    const setUp = [this.options.require ?? []].flat();
    const kept = (/** @type {string} */ file) => setUp.length > 0 || file.startsWith(dir + path.sep) || file.startsWith(__dirname);
    const preloaded = new Set(Object.keys(require.cache).filter(kept));
    const onlyMochas = new Set(Object.keys(require.cache));
    await serveHere({
      suite: {
        version,
        files: this.files.map((/** @type {string} */ file) => path.resolve(file)),
        isolated: false,
        impure: setUp.length > 0 ? `mocha requires ${setUp[0]}` : "",
        lastWord: builtIn.includes(this.options.reporter) ? "" : strictReporter([this.options.reporter]),
      },
      globals: GLOBALS.split(" "),
      reloadsPackages: () => !hooked && !Object.keys(require.cache).some((file) => !preloaded.has(file) && !onlyMochas.has(file) && lasts(file)),
      run: (files, trial) => {
        forget(preloaded, setUp.length === 0 && Boolean(trial.request.trace || trial.request.restore));
        return run(Mocha, this, files, trial, preloaded);
      },
    });
  };
}

/**
 * Reports whether Node loads a file only once, whatever its cache says.
 * @param {string} file
 */
function lasts(file) {
  return file.endsWith(".node") || isModuleNamespaceObject(require.cache[file]?.exports);
}

/**
 * Makes `require` load the project's own files again.
 * @param {Set<string>} preloaded
 * @param {boolean} packages Whether to do so for those of packages too.
 */
function forget(preloaded, packages) {
  for (const file of Object.keys(require.cache)) {
    if (!preloaded.has(file) && (packages || !file.includes("/node_modules/")) && !lasts(file)) delete require.cache[file];
  }
  require.cache[__filename]?.children.splice(0);
}

/** @param {string} file */
function isModule(file) {
  if (/\.[cm][jt]s$/.test(file)) return /\.m[jt]s$/.test(file);
  for (let dir = path.dirname(file); dir !== path.dirname(dir); dir = path.dirname(dir)) {
    const manifest = path.join(dir, "package.json");
    if (fs.existsSync(manifest)) return JSON.parse(fs.readFileSync(manifest, "utf8")).type === "module";
  }
  return false;
}

let round = 0;
let hooked = false;

/** @param {string} file */
function load(file) {
  if (!isModule(file)) return require(file);
  if (!hooked) Module.register(pathToFileURL(path.join(__dirname, "reimport.mjs")));
  hooked = true;
  return import(`${pathToFileURL(file)}?cerebrum=${round}`);
}

/**
 * Names the tests of a suite.
 * @param {any} suite
 * @param {Trial} trial
 * @param {Map<string, string>} names By each test's place, since a retry copies the test.
 */
function nameTests(suite, trial, names = new Map()) {
  for (const test of suite.tests) names.set(test.id, trial.name(test.file, test.titlePath()));
  for (const inner of suite.suites) nameTests(inner, trial, names);
  return names;
}

/**
 * Reports whether the root suite has hooks or tests, which are not of any one file.
 * @param {any} root
 */
function hasOwnSteps(root) {
  return ["tests", "_beforeAll", "_afterAll", "_beforeEach", "_afterEach"].some((list) => root[list].length > 0);
}

/**
 * Lists the project's modules that some test files have loaded.
 * @param {string[]} files
 * @param {Set<string>} preloaded
 */
function loadedBeside(files, preloaded) {
  return Object.keys(require.cache).filter((file) => !preloaded.has(file) && !files.includes(file) && !file.includes("/node_modules/")).map(relative);
}

/**
 * @param {any} Mocha
 * @param {any} original The instance that the command line made.
 * @param {string[]} files
 * @param {Trial} trial
 * @param {Set<string>} preloaded
 */
async function run(Mocha, original, files, trial, preloaded) {
  round++;
  const mocha = new Mocha({ ...original.options, reporter: function Silent() {} });
  mocha.bail(true);
  const { shared = [], state, trace, onlyLoads } = trial.request;
  outside.touched = false;
  trial.enter("");
  mocha.suite.emit("pre-require", globalThis, "", mocha);
  for (const file of onlyLoads ? [] : shared) require(path.resolve(file));
  for (const file of files.filter((name) => !shared.includes(relative(name)))) {
    trial.enter(file);
    mocha.suite.emit("pre-require", globalThis, file, mocha);
    mocha.suite.emit("require", await load(file), file, mocha);
    mocha.suite.emit("post-require", globalThis, file, mocha);
  }
  if (onlyLoads) mocha.suite.suites = [];
  const names = nameTests(mocha.suite, trial);
  trial.enter("");
  /** @type {number} */
  const failures = await new Promise((resolve) => {
    const runner = mocha.run(resolve);
    runner.on("test", (/** @type {any} */ test) => {
      if (names.has(test.id)) trial.enter(test.file, names.get(test.id));
      if (trial.stopped) runner.abort();
    });
    for (const event of ["suite", "suite end"]) runner.on(event, (/** @type {any} */ suite) => trial.enter(suite.file ?? ""));
    runner.on("fail", (/** @type {any} */ _test, /** @type {unknown} */ error) => trial.fail(error));
  });
  if (failures > 0) trial.fail("mocha reports a failure");
  if (trace && !hooked && !hasOwnSteps(mocha.suite)) trial.reply.shared = loadedBeside(files, preloaded);
  if (state && !trial.stopped && !outside.touched) trial.reply.state = digest(shared.map((file) => require.cache[path.resolve(file)]?.exports));
  mocha.dispose();
}

module.exports = { install };
