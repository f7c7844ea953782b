#!/usr/bin/env node
// Starts the program that the package for this platform holds.
const { spawn } = require("node:child_process");
const { readFileSync } = require("node:fs");
const { constants } = require("node:os");

const holder = `${JSON.parse(readFileSync(`${__dirname}/package.json`, "utf8")).name}-${process.platform}-${process.arch}`;

/** @returns {string} */
function program() {
  try {
    return require.resolve(`${holder}/cerebrum${process.platform === "win32" ? ".exe" : ""}`);
  } catch {
    console.error(`cerebrum: the package ${holder} is missing; install its .tgz file from the same release`);
    return process.exit(1);
  }
}

const child = spawn(program(), process.argv.slice(2), { stdio: "inherit" });
// A terminal sends Ctrl-C to both processes, and a second one would end the program at once.
process.on("SIGINT", () => process.stdin.isTTY || process.stderr.isTTY || child.kill("SIGINT"));
process.on("SIGTERM", () => child.kill("SIGTERM"));
process.on("SIGHUP", () => child.kill("SIGHUP"));
child.on("error", (error) => {
  console.error(`cerebrum: ${error.message}`);
  process.exit(1);
});
child.on("exit", (code, signal) => process.exit(signal ? 128 + constants.signals[signal] : code));
