// Runs first in each test file's context, and lets the probes there reach the process's one counter.
"use strict";
Object.defineProperty(globalThis, "__cerebrum", { value: require("vm").runInThisContext("globalThis.__cerebrum"), configurable: true });
