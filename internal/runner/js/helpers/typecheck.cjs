// Type-checks mutants as `tsc --noEmit --incremental` would, in one process that keeps the program.
// Usage: node typecheck.cjs [tsc's arguments]
"use strict";
const { createRequire } = require("node:module");
const path = require("node:path");
const { connect, refuse } = require("./channel.cjs");

const ts = createRequire(path.resolve("package.json"))("typescript");
if (!ts.createSemanticDiagnosticsBuilderProgram) refuse(`TypeScript ${ts.version} has no API to check a program with`);

const command = ts.parseCommandLine(process.argv.slice(2));
const project = path.resolve(command.options.project ?? ".");
const config = ts.getParsedCommandLineOfConfigFile(ts.sys.directoryExists(project) ? path.join(project, "tsconfig.json") : project, command.options, {
  ...ts.sys,
  onUnRecoverableConfigFileDiagnostic: () => refuse("tsconfig.json cannot be read"),
});
if (command.fileNames.length > 0 || command.errors.length > 0) refuse("tsc's arguments are not understood");

const host = ts.createIncrementalCompilerHost(config.options);
const { getSourceFile, readFile } = host;
/** @type {Map<string, unknown>} */
const originals = new Map();
/** @type {{file?: string, text?: string}} */
let mutant = {};
/** @type {any} */
let builder;

host.readFile = (/** @type {string} */ file) => (path.resolve(file) === mutant.file ? mutant.text : readFile(file));
host.getSourceFile = (/** @type {string} */ file, /** @type {unknown[]} */ ...rest) => {
  if (path.resolve(file) === mutant.file) return getSourceFile(file, ...rest);
  if (!originals.has(file)) originals.set(file, getSourceFile(file, ...rest));
  return originals.get(file);
};

/** @returns {string} The first error, or "". */
function check() {
  builder = ts.createSemanticDiagnosticsBuilderProgram(config.fileNames, config.options, host, builder, config.errors, config.projectReferences);
  const program = builder.getProgram();
  const changed = mutant.file && program.getSourceFile(mutant.file);
  // From 5.6 on, tsc reports these even where it emits nothing.
  const declares = (config.options.declaration || config.options.composite) && ts.version.localeCompare("5.6", "en", { numeric: true }) >= 0;
  const steps = [
    () => [...config.errors, ...program.getOptionsDiagnostics(), ...program.getSyntacticDiagnostics(changed || undefined)],
    () => builder.getSemanticDiagnostics(),
    () => (declares && (changed || !mutant.file) ? program.getDeclarationDiagnostics(changed || undefined) : []),
  ];
  for (const step of steps) {
    const error = step().find((/** @type {any} */ d) => d.category === ts.DiagnosticCategory.Error);
    if (error) return ts.formatDiagnostic(error, host).trim();
  }
  return "";
}

const cerebrum = connect();
while ((mutant = cerebrum.receive())) cerebrum.send({ error: check() });
