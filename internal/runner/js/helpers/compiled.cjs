// Jest gives each test file a new context, and compiles its own code and every package anew for it.
// A script can run in any context, so here each of those files is compiled once.
"use strict";
const vm = require("node:vm");

/** @type {Map<string, {text: string, script: vm.Script}>} */
const scripts = new Map();

/**
 * Reports a package's file that means the same whoever compiles it. An import() goes through the one who did.
 * @param {string} code
 * @param {string} [file]
 */
function isSharable(code, file) {
  return Boolean(file?.includes("/node_modules/")) && (scripts.has(file ?? "") || !/\bimport\s*\(|^#!/.test(code));
}

function compileOnce() {
  const { Script, compileFunction } = vm;
  /**
   * @param {string} text
   * @param {vm.ScriptOptions} options
   */
  function scriptFor(text, { filename = "", columnOffset }) {
    let found = scripts.get(filename);
    if (found?.text !== text) scripts.set(filename, (found = { text, script: new Script(text, { filename, columnOffset }) }));
    return found.script;
  }
  // Jest 29 uses the first, and Jest 30 the second.
  Reflect.set(vm, "Script", new Proxy(Script, {
    construct: (target, [code, options], as) => (isSharable(code, options?.filename) ? scriptFor(code, options) : Reflect.construct(target, [code, options], as)),
  }));
  vm.compileFunction = (code, parameters, options) => {
    if (!options?.parsingContext || !isSharable(code, options.filename)) return compileFunction(code, parameters, options);
    const head = `(function (${parameters?.join(", ") ?? ""}) {`;
    return scriptFor(`${head}${code}\n})`, { filename: options.filename, columnOffset: -head.length }).runInContext(options.parsingContext);
  };
}

module.exports = { compileOnce };
