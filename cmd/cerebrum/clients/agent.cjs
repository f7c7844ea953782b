// Drives `cerebrum mcp` with the official client, as testdata/serve/agent*.txtar ask.
// Usage: node agent.cjs close TEST_FILE MORE_TESTS, or node agent.cjs guards
const assert = require("node:assert/strict");
const fs = require("node:fs");
const { execSync } = require("node:child_process");
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { StdioClientTransport } = require("@modelcontextprotocol/sdk/client/stdio.js");
const { interrupt, isAlive, until } = require("./processes.cjs");

const transport = new StdioClientTransport({ command: "cerebrum", args: ["mcp"], env: process.env });
const client = new Client({ name: "test", version: "1" });
const progress = [];
const call = (name, input = {}, signal = undefined) =>
  client.callTool({ name, arguments: input }, undefined, { timeout: 600000, signal, onprogress: (p) => progress.push(p) });

async function ask(name, input) {
  const result = await call(name, input);
  assert.ok(!result.isError, result.content[0].text);
  assert.ok(result.content[0].text.length < 7000);
  return result.structuredContent;
}

async function refused(name, input, advice) {
  const result = await call(name, input);
  assert.ok(result.isError);
  assert.match(result.content[0].text, advice);
}

async function close(testFile, moreTests) {
  const status = () => execSync("git status --porcelain; git diff").toString();
  const before = status();
  const found = await ask("check_change");
  assert.equal(status(), before);
  assert.ok(!found.done && progress.length > 0);
  assert.equal(found.gaps[0].test_file, testFile);
  assert.match(found.next, /prove_tests/);
  assert.ok((await ask("list_gaps", { gap: found.gaps[0].id })).bugs.length >= found.gaps[0].bugs.length);

  fs.appendFileSync(testFile, fs.readFileSync(moreTests));
  const proved = await ask("prove_tests");
  assert.ok(proved.done && proved.tests[0].proved && proved.tests[0].kills > 0, JSON.stringify(proved));
  const again = await ask("check_change");
  assert.ok(again.done && again.gaps === undefined && /^0 gaps/.test(again.summary), JSON.stringify(again));
}

async function guards() {
  await refused("prove_tests", {}, /call check_change/);
  await refused("list_gaps", { path: "../elsewhere" }, /outside the project/);
  await refused("list_gaps", { path: "/etc/passwd" }, /outside the project/);
  await refused("check_change", { base: "--output=x" }, /one branch or commit/);
  await refused("try_mutants", { mutants: [{ file: "../x.sh", line: 1, original: "a", replacement: "b" }] }, /mutant 1.*outside/);
  await refused("list_gaps", { page: 2 }, /without `page`/);
  assert.match((await ask("check_change")).summary, /no code to plant/);

  const first = await ask("list_gaps", { path: "price.sh", max_tokens: 1 });
  assert.equal(first.pages, 2);
  assert.match(first.next, /call list_gaps with page 2/);
  assert.notEqual((await ask("list_gaps", { page: 2 })).gaps[0].id, first.gaps[0].id);

  const edits = [["* 9", "* 8"], ["/ 10", "/ 10 + 0 % ($2 + 1) + ($2 == 7)"], ["absent", "x"]];
  const tried = await ask("try_mutants", { mutants: edits.map(([original, replacement]) => ({ file: "price.sh", line: 4, original, replacement })) });
  assert.deepEqual(tried.bugs.map((b) => b.status), ["killed", "survived", "invalid"]);
  assert.match((await ask("check_change")).next, /1 bug from try_mutants/);
  fs.appendFileSync("test.sh", '[ "$(total 100 7)" = 630 ]\n');
  assert.ok((await ask("prove_tests", { ids: [tried.bugs[1].id] })).done);
  assert.doesNotMatch((await ask("check_change")).next, /try_mutants\. Write/);
  fs.appendFileSync("test.sh", "false\n");
  await refused("list_gaps", {}, /Make the tests pass/);
  execSync("git checkout -q test.sh");
  assert.ok(!fs.existsSync("hooked"));

  const cancel = new AbortController();
  await interrupt(() => call("list_gaps", {}, cancel.signal).catch(() => {}), () => cancel.abort());
  assert.ok((await ask("list_gaps")).gaps.length > 0);
  const { pid } = transport;
  // This is all that a server sees of a client that dies.
  await interrupt(() => call("list_gaps").catch(() => {}), () => transport._process.stdin.end());
  await until("the server ended", () => !isAlive(pid));
}

async function main([job, ...files]) {
  await client.connect(transport);
  try {
    assert.deepEqual((await client.listTools()).tools.map((t) => t.name), ["check_change", "list_gaps", "prove_tests", "try_mutants"]);
    await { close, guards }[job](...files);
  } finally {
    await client.close();
  }
}

main(process.argv.slice(2));
