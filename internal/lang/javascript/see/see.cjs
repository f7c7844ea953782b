/**
 * Logs the value of a watched expression, and calls no method of it. This text goes at the end of each such file, in either
 * kind of module. It declares one function, which is hoisted, and keeps its state there.
 * @template T
 * @param {number} site
 * @param {number} slot
 * @param {T} value
 * @returns {T}
 */
// eslint-disable-next-line no-unused-vars
function __cerebrumSee(site, slot, value) {
  const [mostCalls, mostLines, longest] = [20000, 1000, 120];
  /** @type {any} */
  const own = __cerebrumSee;
  /** @type {any} */
  const global = globalThis;
  /** @type {{calls: number, slots: string[], known: Set<string>}} */
  const state = own[site] || (own[site] = { calls: 0, slots: [], known: new global.Set() });
  if (++state.calls > mostCalls) return value;

  function show() {
    if (value === null || value === undefined) return `0${value}`;
    if (typeof value === "boolean") return `?${value}`;
    if (typeof value === "number") return `#${value}`;
    if (typeof value === "string") return value.length <= longest ? `"${global.JSON.stringify(value)}` : "+a long string";
    return `${value ? "+" : "-"}${typeof value === "object" ? "an" : "a"} ${typeof value}`;
  }

  function test() {
    const task = global.__vitest_worker__ && global.__vitest_worker__.current;
    const name = task ? task.name : global.expect && global.expect.getState && global.expect.getState().currentTestName;
    const frames = name ? [] : String(new global.Error().stack).match(/[^/\n]*(test|spec)[^/\n]*(\/[^/\n]*)?:\d+(?=:\d+)/g) || [];
    return name || frames.filter((frame) => !frame.includes(" ")).pop() || "";
  }

  /** @param {string[] | null} slots */
  function note(slots) {
    const fs = global.process.getBuiltinModule ? global.process.getBuiltinModule("fs") : require("fs");
    fs.appendFileSync("$LOG", `${global.JSON.stringify({ site, test: test(), slots })}\n`);
  }

  state.slots.length = slot;
  state.slots[slot] = show();
  const key = state.slots.join("\n");
  if (!state.known.has(key)) {
    state.known.add(key);
    note(state.slots);
  }
  if (state.calls === mostCalls || state.known.size === mostLines) {
    state.calls = mostCalls;
    note(null);
  }
  return value;
}
