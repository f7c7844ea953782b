// What the probes in the source call: it counts how often each site is passed, and ends endless loops.
"use strict";
const childProcess = require("node:child_process");
const fs = require("node:fs");
const { syncBuiltinESMExports } = require("node:module");
const { resolve } = require("node:path");
const { fileURLToPath } = require("node:url");
const workerThreads = require("node:worker_threads");

// The limit that marks the site at the end of a file.
const LOADED = -1;

let counts = new Uint32Array(1024);
/** @type {number[]} */
let touched = [];

const probe = {
  /** Each version of the source has its own, so code that an earlier trial loaded is known. */
  nonce: Number(process.env.CEREBRUM_NONCE ?? 0),
  /** The mutant whose switch is on. */
  active: 0,
  loaded: false,
  stale: false,
  runaway: false,
  /** A process or a thread has been started, whose code counts for no one test. */
  blind: false,
  /** @type {Set<string> | undefined} The files that have been opened, while that is traced. */
  reads: undefined,

  /**
   * @param {number} nonce
   * @param {number} site
   * @param {number} limit 0 for none.
   */
  hit(nonce, site, limit) {
    if (nonce === probe.nonce) probe.loaded ||= limit === LOADED;
    else if (nonce > 0) probe.stale = true;
    if (site >= counts.length) {
      const more = new Uint32Array(2 * site);
      more.set(counts);
      counts = more;
    }
    const count = ++counts[site];
    if (count === 1) touched[touched.length] = site;
    if (count > limit && limit > 0) {
      probe.runaway = true;
      throw new Error("Cerebrum ended a loop that ran far more often than usual");
    }
  },

  /** @returns {Record<number, number>} The counts since the last call. */
  take() {
    /** @type {Record<number, number>} */
    const hits = {};
    for (let i = 0; i < touched.length; i++) {
      hits[touched[i]] = counts[touched[i]];
      counts[touched[i]] = 0;
    }
    touched = [];
    return hits;
  },
};

// This program and this thread compile the tests, and run none of their code.
const ESBUILD = /\/node_modules\/(@esbuild\/[\w-]+|esbuild[\w-]*)\/(bin\/esbuild|lib\/main\.js)$/;

/** @param {any} what */
function noteStart(what) {
  if (!ESBUILD.test(String(what?.file ?? what))) probe.blind = true;
}

/** @param {any} file */
function noteRead(file) {
  if (typeof file === "string") probe.reads?.add(resolve(file));
  else if (probe.reads && file?.protocol === "file:") probe.reads.add(fileURLToPath(String(file)));
}

/**
 * @param {any} owner
 * @param {string} name
 * @param {(...args: any[]) => void} note It is given the arguments of each call.
 */
function watch(owner, name, note) {
  owner[name] = new Proxy(owner[name], {
    apply: (target, self, args) => (note(...args), Reflect.apply(target, self, args)),
    construct: (target, args, as) => (note(...args), Reflect.construct(target, args, as)),
  });
}

watch(childProcess.ChildProcess.prototype, "spawn", noteStart);
for (const name of ["spawnSync", "execSync", "execFileSync"]) watch(childProcess, name, noteStart);
watch(workerThreads, "Worker", noteStart);
for (const name of ["open", "openSync", "readFile", "readFileSync"]) watch(fs, name, noteRead);
for (const name of ["open", "readFile"]) watch(fs.promises, name, noteRead);
syncBuiltinESMExports();
Object.defineProperty(globalThis, "__cerebrum", { value: probe, configurable: true });

module.exports = Object.assign(probe, { watch });
