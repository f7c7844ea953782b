import { createRequire } from "node:module";

// ESLint and its presets are installed among the test tools, and not beside this file.
const require = createRequire(`${process.env.LINT_MODULES}/`);
const globals = require("globals");

export default [
  require("@eslint/js").configs.recommended,
  { files: ["internal/report/web/*.js"], languageOptions: { sourceType: "script", globals: globals.browser } },
  { files: ["**/*.mjs", "**/*.cjs"], languageOptions: { globals: globals.node } },
  { files: ["cmd/cerebrum/browser/*"], languageOptions: { globals: globals.browser } },
];
