// Sums up all that some modules lead to, with the variables of their closures, so that two loads can be compared.
"use strict";
const { createHash } = require("node:crypto");
const { EventEmitter } = require("node:events");
const Module = require("node:module");
const { types } = require("node:util");

// Tests may replace these.
const { getOwnPropertyDescriptor, getPrototypeOf, ownKeys } = Reflect;
const textOf = Function.prototype.call.bind(Function.prototype.toString);

// Beyond these, a digest would take longer than most suites.
const MOST_FUNCTIONS = 500;
const MOST_VALUES = 500_000;

// Node's other classes may keep something where no property shows it.
const CLASSES = [Object, Array, Map, Set, Date, RegExp, Error, TypeError, RangeError, ArrayBuffer, Buffer, Uint8Array, Uint32Array, Float64Array, EventEmitter];
const PLAIN = new Set([...CLASSES.map((one) => one.prototype), getPrototypeOf(function* () {}.prototype)]);

/** @param {unknown} value */
function isObject(value) {
  return Object(value) === value;
}

/** @param {any} owner */
function valuesOf(owner) {
  return ownKeys(owner).map((key) => getOwnPropertyDescriptor(owner, key)?.value).filter(isObject);
}

/** Lists the globals and the modules that Node has loaded of its own, with their members. state.cjs looks after those. */
function builtIns() {
  /** @type {string[]} */
  const loaded = /** @type {any} */ (process).moduleLoadList;
  const modules = Module.builtinModules.filter((name) => loaded.includes(`NativeModule ${name}`)).map((name) => require(name));
  const hidden = [async () => {}, function* () {}, async function* () {}, Uint8Array].map(getPrototypeOf);
  const first = [globalThis, process, Buffer, ...modules, ...hidden, ...valuesOf(globalThis)];
  const second = first.flatMap(valuesOf);
  return new Set([...first, ...second, ...second.flatMap(valuesOf)]);
}

/** @type {Set<unknown> | undefined} */
let known;

/** @type {any} */
let session;

/**
 * @param {string} method
 * @param {object} parameters
 * @returns {any} The answer, which comes at once in the same thread.
 */
function inspect(method, parameters) {
  if (!session) (session = new (require("node:inspector").Session)()).connect();
  let answer;
  session.post(method, parameters, (/** @type {unknown} */ _error, /** @type {unknown} */ result) => (answer = result));
  return answer;
}

/**
 * Gives a copy of the variables that a function can see, for each scope but the global one.
 * @param {Function} fn
 * @returns {object[] | undefined} Nothing for a bound or a native function.
 */
function scopesOf(fn) {
  /** @type {any} */
  const shared = /** @type {any} */ (globalThis).__cerebrum;
  shared.inspected = fn;
  const { objectId } = inspect("Runtime.evaluate", { expression: "__cerebrum.inspected", objectGroup: "cerebrum" }).result;
  const scopes = inspect("Runtime.getProperties", { objectId, ownProperties: true }).internalProperties?.find((/** @type {any} */ p) => p.name === "[[Scopes]]");
  if (!scopes || textOf(fn).endsWith("{ [native code] }")) return undefined;
  inspect("Runtime.callFunctionOn", { objectId: scopes.value.objectId, functionDeclaration: "function () { __cerebrum.inspected = this; }" });
  return Array.from(shared.inspected, (/** @type {any} */ scope) => scope.object).slice(0, -1);
}

/**
 * Lists what an object holds, beside its properties.
 * @param {any} found
 * @returns {unknown[] | undefined} Nothing if that cannot be seen.
 */
function contents(found) {
  if (types.isProxy(found) || types.isWeakMap(found) || types.isWeakSet(found) || types.isPromise(found) || types.isGeneratorObject(found)) return undefined;
  if ((ArrayBuffer.isView(found) || types.isAnyArrayBuffer(found)) && found.byteLength > MOST_VALUES) return undefined;
  if (types.isMap(found)) return [...Map.prototype.entries.call(found)].flat();
  if (types.isSet(found)) return [...Set.prototype.values.call(found)];
  if (types.isDate(found)) return [Date.prototype.getTime.call(found)];
  if (types.isRegExp(found)) return [String(found)];
  if (types.isAnyArrayBuffer(found)) return [Buffer.from(found).toString("hex")];
  if (typeof found !== "function") return known?.has(getPrototypeOf(found)) && !PLAIN.has(getPrototypeOf(found)) ? undefined : [];
  // A class's private fields show nowhere.
  if (/^class\b[^]*\.#/.test(textOf(found))) return undefined;
  return scopesOf(found)?.flatMap((scope) => Object.entries(scope).filter(([name]) => !name.startsWith("__cerebrum")).sort(([a], [b]) => (a < b ? -1 : 1)).flat());
}

/**
 * @param {unknown[]} roots
 * @returns {string} "" if some of it cannot be seen, or there is too much.
 */
function digest(roots) {
  known ??= builtIns();
  /** @type {Map<unknown, number>} */
  const seen = new Map();
  const pending = [...roots];
  /** @type {unknown[]} */
  const words = [];
  let functions = 0;
  try {
    while (pending.length > 0) {
      /** @type {any} */
      const found = pending.pop();
      if (!isObject(found)) words.push(typeof found, Object.is(found, -0) ? "-0" : String(found));
      else if (seen.has(found)) words.push(seen.get(found));
      else if (known.has(found) || isLoader(found)) words.push(String(getOwnPropertyDescriptor(found, "name")?.value));
      else {
        seen.set(found, seen.size);
        const inside = (functions += Number(typeof found === "function")) <= MOST_FUNCTIONS && words.length + pending.length <= MOST_VALUES && contents(found);
        if (!inside) return "";
        for (const one of inside) pending.push(one);
        pending.push(getPrototypeOf(found), inside.length);
        for (const key of ownKeys(found)) {
          const { value, get, set } = getOwnPropertyDescriptor(found, key) ?? {};
          pending.push(key, value, get, set);
        }
      }
    }
  } catch {
    return "";
  } finally {
    inspect("Runtime.releaseObjectGroup", { objectGroup: "cerebrum" });
  }
  return createHash("sha1").update(words.join("\0")).digest("hex");
}

/**
 * Reports a module's `module` or `require`, which lead to all that is loaded.
 * @param {any} found
 */
function isLoader(found) {
  return !types.isProxy(found) && (found instanceof Module || getOwnPropertyDescriptor(found, "cache")?.value === require.cache);
}

module.exports = { digest };
