// Node loads this before the user's test command, through NODE_OPTIONS. In the process of a known test
// runner it hands over to that runner's adapter. In any other, such as npx, it does nothing.
"use strict";
const fs = require("node:fs");
const path = require("node:path");
const { isMainThread } = require("node:worker_threads");

/** @type {Record<string, {adapter: string, majors: number[]}>} */
const RUNNERS = {
  vitest: { adapter: "./vitest.cjs", majors: [3, 4] },
  jest: { adapter: "./jest.cjs", majors: [29, 30] },
  "jest-cli": { adapter: "./jest.cjs", majors: [29, 30] },
  mocha: { adapter: "./mocha.cjs", majors: [10, 11, 12] },
};

/**
 * @param {string} file
 * @returns {{dir: string, name: string, version: string} | undefined}
 */
function packageOf(file) {
  for (let dir = path.dirname(file); dir !== path.dirname(dir); dir = path.dirname(dir)) {
    const manifest = path.join(dir, "package.json");
    if (fs.existsSync(manifest)) return { ...JSON.parse(fs.readFileSync(manifest, "utf8")), dir };
  }
  return undefined;
}

const main = process.argv[1];
const found = isMainThread && main && fs.existsSync(main) ? packageOf(fs.realpathSync(main)) : undefined;
if (found && Object.hasOwn(RUNNERS, found.name)) {
  const { adapter, majors } = RUNNERS[found.name];
  if (!majors.includes(parseInt(found.version))) require("./channel.cjs").refuse(`it is not known to work with ${found.name} ${found.version}`);
  require(adapter).install(found.dir);
}
