// The loop that every adapter shares: one request, one trial, one reply.
"use strict";
const path = require("node:path");
const { setImmediate: nextTurn } = require("node:timers/promises");
const v8 = require("node:v8");
const vm = require("node:vm");
const { connect, refuse, unload } = require("./channel.cjs");
const probe = require("./probe.cjs");
const { State } = require("./state.cjs");

const now = performance.now.bind(performance);
const { max } = Math;

// Node frees no ES module, and the runners keep some of each run, so a process that has grown by
// this much since its first trial is replaced.
const GROWTH = 96 << 20;

function memory() {
  const heap = v8.getHeapStatistics();
  return heap.used_heap_size + heap.external_memory;
}

/**
 * Reports whether the process holds too much, garbage aside.
 * @param {number} usual
 */
function hasGrown(usual) {
  if (memory() < usual + 2 * GROWTH) return false;
  v8.setFlagsFromString("--expose-gc");
  vm.runInNewContext("gc")();
  return memory() > usual + GROWTH;
}

/**
 * @typedef {object} Request
 * @property {string} op
 * @property {string[] | null} tests The names of those to run, or null for all.
 * @property {string[] | null} files The test files to load, or null for all.
 * @property {string} [until] The last test to run.
 * @property {string[]} [changed] The sources that differ from those of the last trial.
 * @property {number} [nonce]
 * @property {number} [switch]
 * @property {boolean} [trace]
 * @property {boolean} [restore] Whether to undo what the trial leaves behind.
 */

/**
 * @typedef {object} Adapter
 * @property {string[]} files The test files, in order.
 * @property {boolean} isolated Whether each file runs apart from the others.
 * @property {string} impure What may carry state from one trial to the next, or "".
 * @property {boolean} [sandboxed] Whether each file gets globals of its own.
 * @property {string[]} [globals] Those that the runner sets anew for each trial.
 * @property {() => boolean} [reloadsPackages] Whether each trial so far has had its own copy of every package.
 * @property {(files: string[], trial: Trial) => Promise<void>} run
 * @property {(changed: string[]) => Promise<void>} [refresh]
 */

/** One run of some tests. An adapter tells it what happens. */
class Trial {
  /** @param {Request} request */
  constructor(request) {
    this.request = request;
    this.selection = request.tests && new Set(request.tests);
    /** @type {Map<string, number>} */
    this.namesakes = new Map();
    /** @type {object[]} */
    this.spans = [];
    this.span = { name: "", file: "", began: now() };
    this.reply = { failed: false, current: "", file: "", output: "", ran: 0 };
    this.stopped = false;
  }

  /**
   * Names a test. Each must be named once, in the order of its file.
   * @param {string} file
   * @param {string[]} titles
   */
  name(file, titles) {
    const name = [relative(file), ...titles].join(" > ");
    const count = (this.namesakes.get(name) ?? 0) + 1;
    this.namesakes.set(name, count);
    return count > 1 ? `${name} #${count}` : name;
  }

  /** @param {string} name */
  wants(name) {
    return !this.stopped && (!this.selection || this.selection.has(name));
  }

  /**
   * Starts a test, or with no name whatever a file does outside its tests.
   * @param {string} file
   * @param {string} name
   */
  enter(file, name = "") {
    const hits = probe.take();
    if (this.request.trace) this.spans.push({ ...this.span, seconds: (now() - this.span.began) / 1000, hits, blind: probe.blind });
    if (this.span.name && this.span.name === this.request.until) this.stopped = true;
    probe.blind = false;
    this.span = { name, file: relative(file), began: now() };
    if (name) this.reply.ran++;
  }

  /** @param {any} error */
  fail(error) {
    if (this.reply.failed) return;
    const { name, file } = this.span;
    const text = String(error?.stack ?? error?.message ?? error);
    this.reply = { ...this.reply, failed: true, current: name, file, output: `FAIL ${name || file}\n${text.slice(0, 4000)}` };
    this.stopped = true;
  }
}

const root = process.cwd();

/** @param {string} file */
function relative(file) {
  return file && path.relative(root, file);
}

/**
 * Serves trials.
 * @param {Adapter} adapter
 * @returns {Promise<boolean>} Whether another process should carry on.
 */
async function serve(adapter) {
  unload();
  // The runner's own temporary files must outlast a trial, and those of the tests must not.
  for (const name of ["TMPDIR", "TMP", "TEMP"]) process.env[name] = process.env.CEREBRUM_TMP;
  let odd = "";
  for (const event of ["uncaughtException", "unhandledRejection"]) process.on(event, (error) => (odd ||= `an error outside any test: ${error}`));
  const cerebrum = connect();
  const state = new State(adapter.globals ?? [], Boolean(adapter.sandboxed));
  if (state.handles > 0 && !adapter.isolated) refuse("its set-up leaves a server or a connection open");
  let usual = 0;
  for (let /** @type {Request} */ request; (request = cerebrum.receive()); ) {
    if (request.op !== "trial") {
      cerebrum.send({ files: adapter.files.map(relative), isolated: adapter.isolated, impure: adapter.impure, reloadsPackages: adapter.reloadsPackages?.() });
      if (request.op === "leave") return true;
      continue;
    }
    const trial = new Trial(request);
    // What was loaded before the first trial is of that trial's version.
    Object.assign(probe, { nonce: request.nonce ?? 0, active: request.switch ?? 0, runaway: false, blind: false }, usual ? { loaded: false, stale: false } : {});
    await adapter.refresh?.(request.changed ?? []);
    const files = request.files?.map((file) => path.resolve(root, file)) ?? adapter.files;
    let left = "";
    let lingers = 0;
    let spent = false;
    for (const group of adapter.isolated ? files.map((file) => [file]) : [files]) {
      if (trial.stopped) break;
      trial.enter(group[0]);
      await adapter.run(group, trial).catch((error) => trial.fail(error));
      await nextTurn();
      lingers = max(lingers, state.clearTimers());
      const changes = state.changes();
      left ||= changes[0]?.name ?? "";
      if (request.restore && changes.length > 0) {
        for (const change of changes) change.undo();
        spent ||= state.changes().length > 0;
      }
    }
    trial.enter("");
    if (process.exitCode) odd ||= "the process's exit code was set";
    for (let turns = 0; turns < 5 && state.holdsHandles(); turns++) await nextTurn();
    const open = state.holdsHandles();
    usual ||= memory();
    spent ||= open || Boolean(odd) || hasGrown(usual);
    const { loaded, stale, runaway } = probe;
    cerebrum.send({ ...trial.reply, trace: trial.spans, loaded, stale, runaway, left, odd, spent, lingers: open ? 2 : lingers });
    if (spent) return true;
  }
  return false;
}

module.exports = { serve, Trial };
