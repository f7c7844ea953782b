// One run of some test files. An adapter tells it what happens.
"use strict";
const path = require("node:path");
const probe = require("./probe.cjs");

const now = performance.now.bind(performance);
const root = process.cwd();

/** @type {Record<string, string>} */
const relatives = Object.create(null);

/** @param {string} file */
function relative(file) {
  return file && (relatives[file] ??= path.relative(root, file));
}

/**
 * @typedef {object} Request
 * @property {string} op
 * @property {string[] | null} files The test files to run, or null for all.
 * @property {string} [until] The last test to run.
 * @property {string[]} [changed] The sources that differ from those of the last trial.
 * @property {number} [nonce]
 * @property {number} [switch]
 * @property {boolean} [trace]
 * @property {string[]} [shared] The modules to load before the test files.
 * @property {boolean} [onlyLoads] Whether to have the test files load those themselves, and run no test.
 * @property {boolean} [state] Whether to reply with a digest of those, if the tests pass.
 * @property {boolean} [mutated]
 * @property {boolean} [fresh] Whether the trial has the process to itself.
 * @property {boolean} [restore] Whether to undo what the trial leaves behind.
 */

function blankReply() {
  const trace = /** @type {object[]} */ ([]);
  // The sites that a mutant's tests pass. Site -1 stands for a process or a thread that they start.
  const sites = /** @type {Record<string, boolean>} */ ({});
  const shared = /** @type {string[] | null} */ (null);
  return { sites, shared, state: "", failed: false, current: "", file: "", output: "", ran: 0, trace, loaded: false, stale: false, runaway: false, left: "", odd: "", lingers: 0, spent: false };
}

/** @typedef {ReturnType<typeof blankReply>} Reply */

/**
 * @typedef {object} Progress All that another process needs to go on with a trial.
 * @property {Request} request
 * @property {string[]} pending The files that have yet to run.
 * @property {Reply} reply
 */

class Trial {
  /** @param {Progress} progress */
  constructor({ request, pending, reply }) {
    this.request = request;
    this.pending = pending;
    this.reply = reply;
    /** @type {Map<string, number>} */
    this.namesakes = new Map();
    this.span = { name: "", file: "", began: now() };
    this.stopped = false;
  }

  /**
   * @param {Request} request
   * @param {string[]} all The suite's files.
   */
  static begin(request, all) {
    return new Trial({ request, pending: request.files?.map((file) => path.resolve(root, file)) ?? [...all], reply: blankReply() });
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

  /**
   * Starts a test, or with no name whatever a file does outside its tests.
   * @param {string} file
   * @param {string} name
   */
  enter(file, name = "") {
    const hits = probe.take();
    if (this.request.trace) this.reply.trace.push({ ...this.span, seconds: (now() - this.span.began) / 1000, hits, blind: probe.blind, reads: [...(probe.reads ?? [])] });
    if (this.request.mutated) for (const site in probe.blind ? { "-1": 1 } : hits) this.reply.sites[site] = true;
    probe.reads = this.request.trace ? new Set() : undefined;
    if (this.span.name) this.reply.ran++;
    if (this.span.name && this.span.name === this.request.until) this.stopped = true;
    probe.blind = false;
    this.span = { name, file: relative(file), began: now() };
  }

  /**
   * Takes back the start of a test that turns out to be skipped.
   * @param {string | undefined} name
   */
  skip(name) {
    if (this.span.name === name) this.span.name = "";
  }

  /**
   * @param {any} error
   * @param {string} name The test, which among concurrent ones need not be the last to start.
   */
  fail(error, name = this.span.name) {
    if (this.reply.failed) return;
    const { file } = this.span;
    const text = String(error?.stack ?? error?.message ?? error);
    Object.assign(this.reply, { failed: true, current: name, file, output: `FAIL ${name || file}\n${text.slice(0, 4000)}` });
    this.stopped = true;
  }

  /**
   * Notes something that fails no test, and may fail the test command.
   * @param {string} what
   */
  doubt(what) {
    this.reply.odd ||= what;
  }
}

module.exports = { Trial, relative };
