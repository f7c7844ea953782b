package config

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
)

const topLevel = ""

// A key is one setting: where it stands, and how its value is read.
type key struct {
	section, name string
	read          func(r *reader, f field)
}

// keys returns every key of cerebrum.yaml. docs/configuration.md lists them.
func keys() []key {
	section := func(r *reader, f field) { r.section(f.name, f) }
	return slices.Concat([]key{
		{topLevel, "version", func(r *reader, f field) { r.cfg.Version = r.version(f) }},
		{topLevel, "project", func(r *reader, f field) { r.cfg.Project = r.text(f) }},
		{topLevel, "runtime", section},
		{topLevel, "baseline", section},
		{topLevel, "modules", (*reader).modules},
		{topLevel, "targeting", section},
		{topLevel, "mutation", (*reader).mutation},
		{topLevel, "after_run", func(r *reader, f field) { r.cfg.AfterRun = r.text(f) }},

		{"runtime", "isolation", (*reader).isolation},
		{"runtime", "parallelism", func(r *reader, f field) { r.cfg.Runtime.Parallelism = r.integer(f, 1) }},
		{"runtime", "test_timeout_multiplier", func(r *reader, f field) { r.cfg.Runtime.TimeoutMultiplier = r.number(f, 1, maxMultiplier) }},
		{"runtime", "test_timeout_floor", func(r *reader, f field) { r.cfg.Runtime.TimeoutFloor = r.duration(f) }},
		{"runtime", "memory_limit", func(r *reader, f field) { r.cfg.Runtime.MemoryLimit = r.size(f) }},
		{"runtime", "sandbox", func(r *reader, f field) { r.cfg.Runtime.Sandbox = r.choice(f, SandboxAuto, SandboxRequire, SandboxOff) }},

		{"baseline", "require_green", func(r *reader, f field) { r.cfg.Baseline.RequireGreen = r.boolean(f) }},

		{"modules", "name", func(r *reader, f field) { r.module.Name = r.filled(f) }},
		{"modules", "root", func(r *reader, f field) { r.module.Root = r.moduleRoot(f) }},
		{"modules", "language", func(r *reader, f field) { r.module.Language = r.text(f) }},
		{"modules", "install", func(r *reader, f field) { r.module.Install = r.text(f) }},
		{"modules", "build", func(r *reader, f field) { r.module.Build = r.build(f) }},
		{"modules", "test", func(r *reader, f field) { r.module.Test = r.filled(f) }},
		{"modules", "coverage", func(r *reader, f field) { r.module.Coverage = r.text(f) }},
		{"modules", "coverage_format", func(r *reader, f field) { r.module.CoverageFormat = r.choice(f, coverageFormats()...) }},
		{"modules", "coverage_path", func(r *reader, f field) { r.module.CoveragePath = slashes(r.text(f)) }},
		{"modules", "source", func(r *reader, f field) { r.module.Source = r.source(f) }},
		{"modules", "exclude", func(r *reader, f field) { r.module.Exclude = r.globs(f) }},
		{"modules", "copy", func(r *reader, f field) { r.module.Copy = r.globs(f) }},
		{"modules", "env", func(r *reader, f field) { r.module.Env = r.env(f) }},
		{"modules", "runner", func(r *reader, f field) { r.module.Runner = r.choice(f, Runners()...) }},
		{"modules", "reset", func(r *reader, f field) { r.module.Reset = r.text(f) }},
		{"modules", "writable", func(r *reader, f field) {
			for _, item := range r.items(f) {
				r.module.Writable = append(r.module.Writable, r.filled(item))
			}
		}},

		{"targeting", "strategy", func(r *reader, f field) { r.cfg.Targeting.Strategy = r.choice(f, Strategies()...) }},
		{"targeting", "max_mutants_per_run", func(r *reader, f field) { r.cfg.Targeting.MaxMutants = new(r.integer(f, 0)) }},
		{"targeting", "max_earlier_survivors", func(r *reader, f field) { r.cfg.Targeting.MaxEarlier = new(r.integer(f, 0)) }},

		{"mutation", "operator", func(r *reader, f field) { r.cfg.Mutation.Operators = r.operators(f) }},
		{"mutation", "budget_usd", func(r *reader, f field) { r.cfg.Mutation.BudgetUSD = r.budget(f) }},
		{"mutation", "mutants_per_target", func(r *reader, f field) { r.cfg.Mutation.MutantsPerTarget = r.integer(f, 1) }},
		{"mutation", "focus", func(r *reader, f field) { r.cfg.Mutation.Focus = strings.Join(strings.Fields(r.text(f)), " ") }},
		{"mutation", "skip_rules", func(r *reader, f field) {
			for _, item := range r.items(f) {
				r.cfg.Mutation.SkipRules = append(r.cfg.Mutation.SkipRules, strings.ToLower(strings.TrimSpace(r.filled(item))))
			}
		}},
		{"mutation", "on_missing_key", func(r *reader, f field) { r.cfg.Mutation.RulesWithoutKey = r.choice(f, "fail", "builtin") == "builtin" }},
		{"mutation", "prices", func(r *reader, f field) { r.cfg.Mutation.Prices = r.prices(f) }},

		{"prices", "input", func(r *reader, f field) { r.price.Input = r.number(f, 0, maxDollars) }},
		{"prices", "output", func(r *reader, f field) { r.price.Output = r.number(f, 0, maxDollars) }},
	}, accessKeys("mutation", func(r *reader) *Access { return &r.cfg.Mutation.Access }), reviewerKeys(), gateKeys())
}

// These stand in for .inf, which would overflow a duration and has no JSON.
const (
	maxMultiplier = 10_000
	maxDollars    = 1_000_000_000
)

func operatorNames() []string { return []string{"llm", "builtin"} }

func coverageFormats() []string {
	return []string{"lcov", "cobertura", "coverage.py", "json", "go", "jacoco", "clover"}
}

// Runners lists the values of a module's `runner`.
func Runners() []string { return []string{"auto", "fast", "command"} }

// Strategies lists the values of targeting.strategy.
func Strategies() []string { return []string{"coverage", "changed", "llm-risk", "hunt", "all"} }

func (r *reader) version(f field) int {
	version := r.integer(f, -maxInteger)
	if version != 1 {
		r.warn(f.line, "version %s is read as version 1, the only one there is", f.value.text)
	}
	return version
}

func (r *reader) isolation(f field) {
	if strings.EqualFold(f.value.text, "docker") {
		r.fail(f.line, `isolation "docker" is not supported: each worker tests in its own copy of the repository; `+
			`use "worktree", and for a container run Cerebrum inside it`)
	}
	r.choice(f, "worktree", "clone")
}

// build takes a bare false to mean no gate: as a command it would reject
// every mutant.
func (r *reader) build(f field) string {
	command := r.text(f)
	if !f.value.quoted && slices.Contains([]string{"false", "no", "off"}, strings.ToLower(command)) {
		return ""
	}
	return command
}

func (r *reader) budget(f field) float64 {
	if n, ok := f.value.number(); ok && n <= 0 {
		r.fail(f.line, `"budget_usd" must be more than 0; to call no model, set "operator: builtin"`)
	}
	return r.number(f, 0, maxDollars)
}

func (r *reader) operators(f field) []string {
	var operators []string
	for _, item := range r.items(f) {
		if name := r.choice(item, operatorNames()...); !slices.Contains(operators, name) {
			operators = append(operators, name)
		}
	}
	if len(operators) == 0 {
		r.fail(f.line, `"operator" must name llm, builtin or both`)
	}
	return operators
}

func (r *reader) url(f field) string {
	text := strings.TrimSpace(r.text(f))
	u, err := url.Parse(text)
	if text != "" && (err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https") {
		// The value is not echoed, as a URL may hold a password.
		r.fail(f.line, "%q must be a URL that starts with http:// or https://", f.name)
	}
	return text
}

func (r *reader) env(f field) map[string]string {
	env := map[string]string{}
	for _, variable := range r.fields(f) {
		if variable.name == "" || strings.ContainsAny(variable.name, "=\x00") {
			r.fail(variable.line, `%q is not a variable name; write "NAME: value"`, variable.name)
		}
		env[variable.name] = r.text(variable)
	}
	return env
}

// unknownKey explains a key that its section lacks.
func unknownKey(keys []key, section, name string) string {
	var here, all []string
	for _, k := range keys {
		all = append(all, k.name)
		if k.section == section {
			here = append(here, k.name)
		}
	}
	if i := slices.Index(all, name); i >= 0 {
		return fmt.Sprintf("key %q belongs %s, not %s", name, place(keys[i].section), place(section))
	}
	if near, ok := nearest(name, here); ok {
		return fmt.Sprintf("unknown key %q; did you mean %q?", name, near)
	}
	if near, ok := nearest(name, all); ok {
		return fmt.Sprintf("unknown key %q; did you mean %q, %s?", name, near, place(keys[slices.Index(all, near)].section))
	}
	return fmt.Sprintf("unknown key %.60q; the keys %s are %s", name, place(section), strings.Join(here, ", "))
}

func place(section string) string {
	switch section {
	case topLevel:
		return "at the top level"
	case "modules":
		return "in a module"
	case "reviewers":
		return "in a reviewer"
	case "prices":
		return `under a model in "prices"`
	}
	return fmt.Sprintf("under %q", section)
}

// nearest returns the known word that is a slip of the hand away from word,
// or else the first of which word is a good part.
func nearest(word string, known []string) (string, bool) {
	word = strings.ToLower(word)
	if len(word) > 64 {
		return "", false
	}
	best, least := "", max(len(word)/3, 1)+1
	for _, candidate := range known {
		if d := distance(word, candidate); d < least {
			best, least = candidate, d
		}
	}
	for _, candidate := range known {
		if best == "" && len(word) >= 5 && strings.Contains(candidate, word) {
			best = candidate
		}
	}
	return best, best != ""
}

// distance counts the insertions, deletions, changes and swaps from a to b.
func distance(a, b string) int {
	d := make([][]int, len(a)+1)
	for i := range d {
		d[i] = make([]int, len(b)+1)
		for j := range d[i] {
			switch {
			case i == 0 || j == 0:
				d[i][j] = i + j
			case a[i-1] == b[j-1]:
				d[i][j] = d[i-1][j-1]
			default:
				d[i][j] = 1 + min(d[i-1][j], d[i][j-1], d[i-1][j-1])
				if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
					d[i][j] = min(d[i][j], d[i-2][j-2]+1)
				}
			}
		}
	}
	return d[len(a)][len(b)]
}
