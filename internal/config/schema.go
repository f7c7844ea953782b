package config

import (
	"encoding/json"
	"maps"
)

type schema = map[string]any

// described is what an editor is told of a key: the form of its value, and its meaning.
type described struct {
	form schema
	help string
}

func ofType(types ...string) schema { return schema{"type": types} }

func oneOf(choices ...string) schema { return schema{"enum": choices} }

func from(kind string, least float64) schema { return schema{"type": kind, "minimum": least} }

// oneOrMany is a value, or a list in which another list may stand, as by an alias.
func oneOrMany(item schema) schema {
	return schema{"anyOf": []schema{item, {"type": "array", "items": schema{"anyOf": []schema{item, {"type": "array", "items": item}}}}}}
}

func mapOf(item schema) schema { return schema{"type": "object", "additionalProperties": item} }

// descriptions are by section and name, or by name alone for a key of several sections.
func descriptions() map[string]described {
	text, scalar, truth, time := ofType("string"), ofType("string", "number", "boolean"), ofType("boolean"), ofType("string", "number")
	command := ofType("string", "boolean")
	return map[string]described{
		"version":   {schema{"const": 1}, "The version of this format."},
		"project":   {scalar, "The name that reports show."},
		"runtime":   {sectionSchema("runtime"), "How tests are run."},
		"baseline":  {sectionSchema("baseline"), "What the unmutated tests must do."},
		"modules":   {schema{"type": "array", "items": sectionSchema("modules", "name", "test", "source")}, "The parts of the project, each with its own test command."},
		"targeting": {sectionSchema("targeting"), "Which lines get a bug."},
		"mutation":  {sectionSchema("mutation"), "Who writes the bugs."},
		"gate":      {sectionSchema("gate"), "What makes `run` exit with 3."},
		"reviewers": {schema{"type": "array", "items": sectionSchema("reviewers", "name")}, "The code reviewers that `grade` can name."},
		"after_run": {command, "A command that runs after each stored run."},

		"isolation":               {oneOf("worktree", "clone"), "Either way, each worker tests in its own copy."},
		"runtime parallelism":     {from("integer", 1), "How many mutants are tested at once."},
		"test_timeout_multiplier": {from("number", 1), "How many times their usual time the tests may take."},
		"test_timeout_floor":      {time, "The least time that the tests may take, such as 10s."},
		"memory_limit":            {time, "The most memory that the tests may take, such as 512MiB."},
		"sandbox":                 {oneOf(SandboxAuto, SandboxRequire, SandboxOff), "Whether mutated code may change only its own copy."},
		"require_green":           {truth, "If false, tests that fail without any mutant are left out."},

		"name":            {scalar, "The name by which commands and reports know it."},
		"root":            {text, "The module's directory, from this file's."},
		"language":        {text, "The module's language."},
		"install":         {command, "Installs dependencies in each copy."},
		"build":           {command, "Fails for a mutant that does not compile. With false, there is none."},
		"test":            {command, "Runs the tests, and exits with 0 only if they pass."},
		"coverage":        {command, "Writes the coverage report."},
		"coverage_format": {oneOf(coverageFormats()...), "The report's format, if it is not to be detected."},
		"coverage_path":   {text, "Where the report is written."},
		"source":          {oneOrMany(text), "Globs of the files to mutate."},
		"exclude":         {oneOrMany(text), "Globs of the files to leave alone."},
		"copy":            {oneOrMany(text), "Globs of files that git ignores and the tests need."},
		"env":             {mapOf(scalar), "Environment variables for its commands."},
		"runner":          {oneOf(Runners()...), "Whether a fast runner is used."},
		"reset":           {command, "Puts back state outside the copy, such as a database."},
		"writable":        {oneOrMany(text), "Paths outside the copy that the tests may change."},

		"strategy":              {oneOf(Strategies()...), "How lines are picked."},
		"max_mutants_per_run":   {from("integer", 0), "The most mutants of each module. 0 is no cap."},
		"max_earlier_survivors": {from("integer", 0), "How many survivors of earlier runs are tested again."},

		"operator":           {oneOrMany(oneOf(operatorNames()...)), "A model, the built-in rules, or both."},
		"budget_usd":         {schema{"type": "number", "exclusiveMinimum": 0}, "The most that one command may spend on a model."},
		"mutants_per_target": {from("integer", 1), "How many bugs a model writes for each line."},
		"focus":              {text, "The concern that a model's bugs should be about."},
		"skip_rules":         {oneOrMany(text), "Built-in rules to switch off."},
		"on_missing_key":     {oneOf("fail", "builtin"), "Whether the rules stand in for a model that has no key."},
		"prices":             {mapOf(sectionSchema("prices")), "Prices, by model."},
		"input":              {from("number", 0), "Dollars for a million tokens in."},
		"output":             {from("number", 0), "Dollars for a million tokens out."},

		"provider":       {oneOf(providers()...), "How the model is reached."},
		"model":          {text, "The model's id. Source code is then sent to it."},
		"base_url":       {text, "The server's address."},
		"api_key_env":    {text, "The name of the variable that holds the key."},
		"auth":           {oneOf(authHeaders()...), "How the key is sent."},
		"headers":        {mapOf(scalar), "More HTTP headers. ${NAME} stands for a variable."},
		"command":        {command, "A command that reads a prompt or a diff, and prints the answer."},
		"effort":         {oneOf(efforts()...), "How hard the model thinks."},
		"thinking":       {oneOf("adaptive", "off"), "Whether it thinks."},
		"context_tokens": {from("integer", leastContext), "The size of its context, if that is small."},
		"parallelism":    {from("integer", 1), "How many calls are under way at once."},
		"timeout":        {time, "How long one call may take, such as 2m."},

		"prompt":        {text, "A model's instructions, or a file with them."},
		"min_severity":  {oneOf(severities()...), "Findings below this do not count."},
		"cost_per_call": {from("number", 0), "Dollars for one review by a command."},

		"fail_under":     {schema{"type": "number", "minimum": 0, "maximum": 1}, "The least score that passes."},
		"max_survivors":  {from("integer", 0), "The most survivors that pass, accepted ones aside."},
		"fail_uncovered": {truth, "Whether a line that no test runs fails."},
	}
}

// sectionSchema refers to a section's own.
func sectionSchema(name string, required ...string) schema {
	s := schema{"$ref": "#/definitions/" + name}
	if required != nil {
		return schema{"allOf": []schema{s, {"required": required}}}
	}
	return schema{"allOf": []schema{s}}
}

// SchemaLine points an editor at the copy of the schema in the store.
const SchemaLine = "# yaml-language-server: $schema=.cerebrum/schema.json\n"

// Schema is the JSON Schema of cerebrum.yaml. It has the usual spelling of each value; the reader also takes others, such as "Yes".
func Schema() []byte {
	known, sections := descriptions(), map[string]schema{}
	for _, k := range keys() {
		d, own := known[k.section+" "+k.name]
		if !own {
			d = known[k.name]
		}
		if sections[k.section] == nil {
			sections[k.section] = schema{"type": []string{"object", "null"}, "additionalProperties": false, "properties": schema{}}
		}
		form := schema{"description": d.help}
		maps.Copy(form, d.form)
		sections[k.section]["properties"].(schema)[k.name] = form
	}
	top := sections[topLevel]
	delete(sections, topLevel)
	top["patternProperties"] = schema{"^x-": true}
	top["$schema"], top["title"], top["definitions"] = "http://json-schema.org/draft-07/schema#", FileName, sections
	text, _ := json.MarshalIndent(top, "", " ") // These are plain values.
	return append(text, '\n')
}
