// Checks configs against the schema that the first one's comment points at. Usage: node schema.cjs FILE...
const fs = require("node:fs");
const Ajv = require("ajv");
const yaml = require("yaml");

const files = process.argv.slice(2);
const schema = /^# yaml-language-server: \$schema=(.*)/.exec(fs.readFileSync(files[0], "utf8"))[1];
const validate = new Ajv({ strictTypes: false, allowUnionTypes: true }).compile(JSON.parse(fs.readFileSync(schema, "utf8")));
for (const file of files) {
  console.log(validate(yaml.parse(fs.readFileSync(file, "utf8"), { merge: true })) ? "valid" : `${file}: ${JSON.stringify(validate.errors[0].params)}`);
}
