// Vitest would transform this file and all that it imports, so the runner itself is loaded by Node.
import { createRequire } from "node:module";

export default await createRequire(`${process.env.CEREBRUM_HELPERS}/`)("./vitest-worker.cjs").makeRunner();
