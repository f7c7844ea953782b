// Drives `cerebrum serve` as Stryker's extension does, and checks each message against the protocol's schemas.
const assert = require("node:assert/strict");
const fs = require("node:fs");
const net = require("node:net");
const { spawn } = require("node:child_process");
const { once } = require("node:events");
const { pathToFileURL } = require("node:url");
const { interrupt, isAlive, until } = require("./processes.cjs");

function connect(schemas, input, output) {
  const results = { configure: schemas.ConfigureResult, discover: schemas.DiscoverResult, mutationTest: schemas.MutationTestResult };
  // Parsing drops what a schema does not have.
  const checked = (schema, value) => (assert.deepEqual(schema.parse(value), value), value);
  const waiting = new Map();
  const client = { progress: [], lastID: 0 };
  let buffer = Buffer.alloc(0);
  input.on("data", (data) => {
    buffer = Buffer.concat([buffer, data]);
    for (let head; (head = /^Content-Length: (\d+)\r\n\r\n/.exec(buffer)) && buffer.length >= head[0].length + Number(head[1]); ) {
      const end = head[0].length + Number(head[1]);
      const message = JSON.parse(buffer.subarray(head[0].length, end));
      buffer = buffer.subarray(end);
      assert.equal(message.jsonrpc, "2.0");
      if (message.id !== undefined) waiting.get(message.id)(message);
      else if (message.method === "reportMutationTestProgress") client.progress.push(checked(results.mutationTest, message.params));
      else assert.fail(message.method);
    }
  });
  client.send = (message) => {
    const body = JSON.stringify({ jsonrpc: "2.0", ...message });
    output.write(`Content-Length: ${Buffer.byteLength(body)}\r\n\r\n${body}`);
  };
  client.ask = async (method, params) => {
    const id = ++client.lastID;
    client.send({ id, method, params });
    const { result, error } = await new Promise((resolve) => waiting.set(id, resolve));
    return error ?? checked(results[method], result);
  };
  return client;
}

async function overStdio(schemas) {
  const server = spawn("cerebrum", ["serve", "stdio"], { stdio: ["pipe", "pipe", "inherit"] });
  const client = connect(schemas, server.stdout, server.stdin);
  assert.deepEqual(await client.ask("configure", { configFilePath: null }), { version: "0.4.0" });
  assert.equal((await client.ask("other", {})).code, -32601);
  assert.equal((await client.ask("discover", { files: 1 })).code, -32602);
  assert.deepEqual(await client.ask("discover", { files: [{ path: "gone.sh" }, { path: "../x/" }, { path: "test.sh" }] }), { files: {} });

  const { mutants } = (await client.ask("discover", {})).files["price.sh"];
  const lines = fs.readFileSync("price.sh", "utf8").split("\n");
  const text = ({ location: { start, end } }) => lines[start.line - 1].slice(start.column - 1, end.column - 1);
  const boundary = mutants.find((m) => m.replacement === "-gt");
  assert.equal(text(boundary), "-ge");

  const one = await client.ask("mutationTest", { files: [{ path: `${process.cwd()}/price.sh`, range: boundary.location }] });
  assert.deepEqual(one.files["price.sh"].mutants.find((m) => m.id === boundary.id).status, "Survived");
  assert.ok(one.files["price.sh"].mutants.every((m) => text(m) === "-ge"));
  client.progress.length = 0;
  const all = await client.ask("mutationTest", { files: [{ path: "./" }] });
  assert.deepEqual(all.files["price.sh"].mutants.map((m) => m.id), mutants.map((m) => m.id));
  assert.ok(all.files["price.sh"].mutants.some((m) => m.status === "Killed"));
  assert.equal(client.progress.length, mutants.length);
  const named = await client.ask("mutationTest", { mutants: { "price.sh": { mutants: [boundary, { ...boundary, id: "old" }] } } });
  assert.deepEqual(named.files["price.sh"].mutants.map((m) => m.status), ["Survived", "Ignored"]);

  await client.ask("configure", { configFilePath: "missing.yaml" });
  assert.match((await client.ask("discover", {})).message, /missing\.yaml/);
  await client.ask("configure", {});
  await interrupt(() => client.ask("mutationTest", {}), async (answer) => {
    client.send({ method: "$/cancelRequest", params: { id: client.lastID } });
    assert.equal((await answer).code, -32800);
  });
  await interrupt(() => client.ask("mutationTest", {}), () => server.stdin.end());
  await until("the server ended", () => !isAlive(server.pid));
}

async function overSocket(schemas) {
  const server = spawn("cerebrum", ["serve", "socket", "--port", "0"], { stdio: ["ignore", "ignore", "pipe"] });
  const port = Number(/listening on 127\.0\.0\.1:(\d+)/.exec(await once(server.stderr, "data"))[1]);
  const [code] = await once(spawn("cerebrum", ["serve", "socket", "--port", String(port)], { stdio: "ignore" }), "exit");
  assert.equal(code, 1);
  const [dying, next] = [0, 1].map(() => net.connect(port, "127.0.0.1").on("error", () => {}));
  await interrupt(() => connect(schemas, dying, dying).ask("mutationTest", {}), () => dying.destroy());
  const client = connect(schemas, next, next);
  assert.ok((await client.ask("discover", {})).files["price.sh"]);
  // The extension ends its server so.
  await interrupt(() => client.ask("mutationTest", {}), () => server.kill());
  await until("the server ended", () => !isAlive(server.pid));
  next.destroy();
}

async function main() {
  const schemas = await import(pathToFileURL(`${process.env.NODE_PATH}/mutation-server-protocol/dist/schema.js`));
  await overStdio(schemas);
  await overSocket(schemas);
}

main();
