// Notices when tests may have changed something outside their process: a file, or whatever is behind a socket.
"use strict";
const dgram = require("node:dgram");
const fs = require("node:fs");
const { syncBuiltinESMExports } = require("node:module");
const net = require("node:net");
const { watch } = require("./probe.cjs");

const WRITES = "appendFile chmod chown copyFile cp link mkdir mkdtemp rename rm rmdir symlink truncate unlink utimes writeFile";

const outside = { touched: false };

function touch() {
  outside.touched = true;
}

/**
 * @param {unknown} _file
 * @param {unknown} flags
 */
function noteOpen(_file, flags) {
  if (typeof flags === "string" ? /[wa+]/.test(flags) : typeof flags === "number" && flags & (fs.constants.O_WRONLY | fs.constants.O_RDWR)) touch();
}

for (const name of [...WRITES.split(" "), "open"]) {
  for (const [owner, form] of /** @type {[any, string][]} */ ([[fs, name], [fs, `${name}Sync`], [fs.promises, name]])) {
    if (owner[form]) watch(owner, form, name === "open" ? noteOpen : touch);
  }
}
watch(net.Socket.prototype, "connect", touch);
watch(dgram.Socket.prototype, "send", touch);
syncBuiltinESMExports();

module.exports = outside;
