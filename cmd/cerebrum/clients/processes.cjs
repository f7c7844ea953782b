// Lets a test see that a server leaves no process behind. A slow test writes its process id to $OUTSIDE/slow.
const assert = require("node:assert/strict");
const fs = require("node:fs");
const { setTimeout: sleep } = require("node:timers/promises");

async function until(what, holds) {
  for (let tries = 0; tries < 1200; tries++) {
    if (holds()) return;
    await sleep(50);
  }
  assert.fail(`it never happened that ${what}`);
}

function isAlive(pid) {
  try {
    process.kill(pid, 0);
    return !(fs.existsSync("/proc/self") && /\) Z /.test(fs.readFileSync(`/proc/${pid}/stat`, "utf8")));
  } catch {
    return false;
  }
}

/** Makes the project's tests hang, starts some work, and ends it once they do. */
async function interrupt(start, end) {
  const [hang, slow] = ["hang", "slow"].map((name) => `${process.env.OUTSIDE}/${name}`);
  fs.writeFileSync(hang, "");
  fs.appendFileSync("price.sh", "# Nothing is cached of this.\n");
  const started = start();
  await until("a test hung", () => fs.existsSync(slow) && fs.readFileSync(slow, "utf8").endsWith("\n"));
  const pid = Number(fs.readFileSync(slow, "utf8"));
  await end(started);
  await until("the test was ended", () => !isAlive(pid));
  fs.rmSync(hang);
  fs.rmSync(slow);
}

module.exports = { interrupt, isAlive, until };
