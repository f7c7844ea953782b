package config

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"
)

// minimal is four lines long and ends inside its module.
const minimal = "modules:\n  - name: m\n    test: t\n    source: src\n"

const full = `---
version: 1
project: 2048
x-base: &base
  test: true
  exclude: &tests ['**/*_test.go']
  env: {PORT: 0080, RATE: 1.10, DEBUG: Yes, EMPTY: , DB: "t_${CEREBRUM_WORKER}"}
runtime:
  isolation: clone
  parallelism: "4"
  test_timeout_multiplier: 1e1
  test_timeout_floor: 2.5
  memory_limit: 1.5 GiB
baseline: {require_green: No}
modules:
  - <<: *base
    name: api
    root: .\api\
    build: ""
    source: "**/*.go"
    exclude: [*tests, gen]
  - name: web
    test: |
      npm test
    <<: *base
    env:
    coverage_format: LCOV
    source: [src]
targeting:
  max_mutants_per_run: 1_000
mutation:
  model: m
  prices:
    m: {input: 2, output: 10.5}
after_run:
`

func parse(t *testing.T, text string) *Config {
	t.Helper()
	cfg, err := Parse(FileName, []byte(text), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	return cfg
}

func TestFindAndLoad(t *testing.T) {
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	if err := os.Mkdir(filepath.Join(root, "api"), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(root, FileName), []byte("\ufeff"+strings.ReplaceAll(full, "\n", "\r\n")), 0o644); err != nil {
		t.Fatal(err)
	}
	path, _ := Find(filepath.Join(root, "api"))
	got, err := Load(path)
	if err != nil {
		t.Fatal(err)
	}
	want := &Config{
		Path: filepath.Join(root, FileName), Root: root, Version: 1, Project: "2048",
		Runtime: Runtime{4, 10, 2500 * time.Millisecond, 3 << 29, SandboxAuto},
		Modules: []Module{
			{
				Name: "api", Root: "api", BuildSet: true, Test: "true", Source: []string{"**/*.go"}, Exclude: []string{"**/*_test.go", "gen"},
				Env: map[string]string{"PORT": "0080", "RATE": "1.10", "DEBUG": "Yes", "EMPTY": "", "DB": "t_${CEREBRUM_WORKER}"},
			},
			{Name: "web", Root: ".", Test: "npm test\n", CoverageFormat: "lcov", Source: []string{"src"}, Exclude: []string{"**/*_test.go"}},
		},
		Targeting: Targeting{Strategy: "coverage", MaxMutants: new(1000)},
		Mutation:  Mutation{Operators: []string{"llm"}, Access: Access{Model: "m"}, BudgetUSD: 5, MutantsPerTarget: 1, Prices: map[string]Price{"m": {2, 10.5}}},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestAliasesAndMerges(t *testing.T) {
	m := parse(t, `
x-a: &a {test: first, language: first}
x-b: &b {test: second, language: second, source: second}
modules: [{name: m, test: own, <<: [*a, *b]}]
x-c: &a {language: later}
`).Modules[0]
	if m.Test != "own" || m.Language != "first" || m.Source[0] != "second" {
		t.Errorf("got %+v", m)
	}
}

func TestDefaults(t *testing.T) {
	cfg := parse(t, minimal+"runtime:\nmutation: ~\n")
	if cfg.Runtime.Parallelism < 1 || cfg.Runtime.TimeoutMultiplier != 8 || cfg.Runtime.TimeoutFloor != 10*time.Second ||
		!cfg.Baseline.RequireGreen || cfg.Targeting.MaxMutants != nil || cfg.Mutation.Operators[0] != "builtin" ||
		cfg.Modules[0].BuildSet || cfg.Path != "" || cfg.Warnings != nil {
		t.Errorf("got %+v", cfg)
	}
}

func TestAbsoluteRoot(t *testing.T) {
	root := t.TempDir()
	cfg, err := Parse(FileName, fmt.Appendf(nil, "%s    root: %q\n", minimal, filepath.Dir(root)), root)
	if err != nil || cfg.Modules[0].Root != ".." {
		t.Errorf("got %+v, %v", cfg, err)
	}
}

func TestNumbers(t *testing.T) {
	for text, want := range map[string]int{`4.0`: 4, `"4.0"`: 4, `" 4 "`: 4, `+4`: 4, `1e3`: 1000, `0x10`: 16, `010`: 8, `"010"`: 10, `1:30`: 90} {
		if got := parse(t, minimal+"runtime:\n  parallelism: "+text).Runtime.Parallelism; got != want {
			t.Errorf("%s is %d, want %d", text, got, want)
		}
	}
}

func TestWarnings(t *testing.T) {
	for text, want := range map[string]string{
		"    test: u":                              `5: key "test" repeats that on line 3`,
		"    root: nope":                           `5: root "nope" is not a directory`,
		"    exclude: 'src/['":                     `5: glob "src/[" has an unbalanced`,
		"    exclude: 'src/**.py'":                 `5: in glob "src/**.py"`,
		"version: -3":                              `5: version -3 is read as version 1`,
		"runtime: {test_timeout_multiplier: .inf}": `5: "test_timeout_multiplier" is read as 10000`,
		"runtime: {parallelism: true}":             `5: "parallelism" should be a number`,
	} {
		if got := parse(t, minimal+text).Warnings; len(got) != 1 || !strings.HasPrefix(got[0], FileName+":"+want) {
			t.Errorf("%s: got %q, want %s", text, got, want)
		}
	}
}

func TestErrors(t *testing.T) {
	bomb := "x-0: &a0 [x, x]\n"
	for i := range 40 {
		bomb += fmt.Sprintf("x-%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	tests := []struct{ text, want string }{
		{"# nothing\n", `1: the config is empty`},
		{"- a\n", `1: the config must be a mapping`},
		{"modules: []\n", `1: the config needs "modules"`},
		{"modules:\n  name: m\n", `1: "modules" must be a list`},
		{"modules:\n  - name: m\n    source: s\n", `2: module "m" needs "test"`},
		{"modules:\n\t- name: m\n", `2: this line is indented with a tab`},
		{minimal + "\troot: x\n", `5: this line is indented with a tab`},
		{minimal + "runtime:\n\tparallelism: 2\n", `6: this line is indented with a tab`},
		{minimal + "    sorce: x\n", `5: unknown key "sorce"; did you mean "source"?`},
		{minimal + "parallelism: 2\n", `5: key "parallelism" belongs under "runtime", not at the top level`},
		{minimal + "  - {name: m, test: t, source: s}\n", `5: module name "m" is already used on line 2`},
		{minimal + "    exclude: *.go\n", `5: "*.go" names no anchor above it; if it is a glob`},
		{minimal + "    exclude: /abs/*.go\n", `5: glob "/abs/*.go" is absolute`},
		{minimal + "    install: [a]\n", `5: "install" must be text, not a list`},
		{minimal + "    install: echo a: b\n", `5: not valid YAML`},
		{minimal + "    env: [A=b]\n", `5: "env" must be a mapping`},
		{minimal + "runtime: {isolation: docker}\n", `5: isolation "docker" is not supported`},
		{minimal + "runtime: {parallelism: 0}\n", `5: "parallelism" must be at least 1, not "0"`},
		{minimal + "runtime: {parallelism: 1.5}\n", `5: "parallelism" must be a whole number`},
		{minimal + "runtime: {memory_limit: 512}\n", `5: "memory_limit" must be a size`},
		{minimal + "runtime: {memory_limit: '1,5GB'}\n", `5: "memory_limit" must be a size`},
		{minimal + "runtime: {test_timeout_floor: soon}\n", `5: "test_timeout_floor" must be seconds`},
		{minimal + "baseline: {require_green: maybe}\n", `5: "require_green" must be true or false`},
		{minimal + "targeting: {strategy: chagned}\n", `5: unknown strategy "chagned"; did you mean "changed"?`},
		{minimal + "mutation: {budget_usd: .nan}\n", `5: "budget_usd" must be a number`},
		{minimal + "mutation: {budget_usd: 0}\n", `5: "budget_usd" must be more than 0`},
		{minimal + "mutation: {base_url: localhost}\n", `5: "base_url" must be a URL`},
		{minimal + "mutation: {prices: {m: {input: 1}}}\n", `5: the price of "m" needs "output"`},
		{minimal + "---\nproject: p\n", `6: a second YAML document`},
		{"x-a: &a [*a]\n", `1: "*a" names no anchor`},
		{bomb, `16: aliases expand past the limit`},
		{"a: " + strings.Repeat("[", 1000), `1: nested deeper`},
		{strings.Repeat("- ", 1000) + "a", `1: nested deeper`},
		{strings.Repeat("#", maxSize+1), ` is larger than the limit of 1 MiB`},
	}
	root := t.TempDir()
	for _, test := range tests {
		if _, err := Parse(FileName, []byte(test.text), root); err == nil || !strings.HasPrefix(err.Error(), FileName+":"+test.want) {
			t.Errorf("%.90q: got %v, want %s", test.text, err, test.want)
		}
	}
}

func TestOwns(t *testing.T) {
	tests := []struct{ source, exclude, owned, others string }{
		{"src/**/*.py", "**/*_test.py", "src/a.py src/.b.py src/x/y/a.py", "a.py src/a_test.py src/a.PY"},
		{"*.py", "gen", "a.py", "src/a.py"},
		{`.\src\*.py`, "gen", "src/a.py ./src/a.py", "src/x/a.py"},
		{"src", "src/*", "src/x/a.py", "src/a.py src2/x/a.py"},
		{".", "**/gen/", "a.go x/gen", "gen/a.go x/gen/y/a.go ../a.go"},
		{"**", "gen", "a.go", "../a.go /a.go x/../../a.go gen/a.go"},
		{"app/[id]", "gen", "app/[id]/page.tsx", "app/x/page.tsx"},
		{"*.{js,ts}", "gen", "a.js a.ts", "a.css"},
	}
	for _, test := range tests {
		m := Module{Source: []string{test.source}, Exclude: []string{test.exclude}}
		for want, paths := range map[bool]string{true: test.owned, false: test.others} {
			for path := range strings.FieldsSeq(paths) {
				if m.Owns(path) != want {
					t.Errorf("source %s, exclude %s: Owns(%s) is not %v", test.source, test.exclude, path, want)
				}
			}
		}
	}
}

func TestEveryKeyIsDocumented(t *testing.T) {
	page, err := os.ReadFile("../../docs/configuration.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, k := range keys() {
		if !regexp.MustCompile("[`.]" + k.name + "[`.]").Match(page) {
			t.Errorf("docs/configuration.md lacks %q", k.name)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(minimal))
	f.Add([]byte(full))
	f.Add([]byte("%YAML 1.1\n---\n? project\n: !!str 1\nmodules: [{name: !!binary aGk=, test: t, source: !!set {a}}]\n"))
	root := f.TempDir()
	located := regexp.MustCompile(`^c(:[1-9]\d*: |: is )`)
	f.Fuzz(func(t *testing.T, data []byte) {
		cfg, err := Parse("c", data, root)
		if err != nil && !located.MatchString(err.Error()) {
			t.Fatalf("error without a place: %v", err)
		}
		if err == nil && (cfg.Runtime.Parallelism < 1 || len(cfg.Modules[0].Source) == 0 || cfg.Modules[0].Owns("/a")) {
			t.Fatalf("accepted %+v", cfg)
		}
	})
}
