package config

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"cerebrum/internal/textfile"
)

// Load reads the config at path. Its directory is the project root.
func Load(path string) (*Config, error) {
	data, err := textfile.Read(path, maxSize)
	if err != nil {
		return nil, err
	}
	cfg, err := Parse(path, data, filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	cfg.Path = path
	return cfg, nil
}

// Parse reads a config whose project root is the directory root. Errors and
// warnings start with name and a line. The result's Path is empty.
func Parse(name string, data []byte, root string) (*Config, error) {
	if len(data) > maxSize {
		return nil, fmt.Errorf("%s: is larger than the limit of %d MiB", name, maxSize>>20)
	}
	data, err := textfile.Decode(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if root, err = filepath.Abs(root); err == nil {
		root, err = filepath.EvalSymlinks(root)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: project root: %w", name, err)
	}
	r := &reader{name: name, keys: keys(), anchors: map[string]*value{}, cfg: defaults(root)}
	if top := r.document(string(data)); r.err == nil {
		whole := field{"the config", top.line, top}
		r.section(topLevel, whole)
		if len(r.cfg.Modules) == 0 {
			r.fail(whole.line, `the config needs "modules", with at least one module`)
		}
	}
	if r.blameInvisible(); r.err != nil {
		return nil, r.err
	}
	if m := &r.cfg.Mutation; len(m.Operators) == 0 {
		m.Operators = []string{"builtin"}
		if m.Named() {
			m.Operators = []string{"llm"}
		}
	}
	return r.cfg, nil
}

func defaults(root string) *Config {
	return &Config{
		Root:      root,
		Version:   1,
		Project:   filepath.Base(root),
		Runtime:   Runtime{Parallelism: runtime.GOMAXPROCS(0), TimeoutMultiplier: 8, TimeoutFloor: 10 * time.Second, Sandbox: SandboxAuto},
		Baseline:  Baseline{RequireGreen: true},
		Targeting: Targeting{Strategy: "coverage"},
		Mutation:  Mutation{BudgetUSD: 5, MutantsPerTarget: 1},
	}
}

// maxWarnings keeps a config that repeats one mistake from flooding stderr.
const maxWarnings = 50

// A reader fills in a Config. It keeps the first error and carries on with
// zero values, so that each entry of the key table is a plain assignment.
type reader struct {
	name    string
	keys    []key
	anchors map[string]*value
	cfg     *Config
	// module, price and reviewer are the entries being read.
	reviewer  Reviewer
	module    Module
	price     Price
	err       error
	invisible *invisible
}

func (r *reader) fail(line int, format string, args ...any) {
	if r.err == nil {
		r.err = fmt.Errorf("%s:%d: %s", r.name, line, fmt.Sprintf(format, args...))
	}
}

func (r *reader) warn(line int, format string, args ...any) {
	warning := fmt.Sprintf("%s:%d: %s", r.name, line, fmt.Sprintf(format, args...))
	if len(r.cfg.Warnings) < maxWarnings && !slices.Contains(r.cfg.Warnings, warning) {
		r.cfg.Warnings = append(r.cfg.Warnings, warning)
	}
}

// section reads a mapping through the key table. A null leaves the default.
func (r *reader) section(name string, parent field) {
	for _, f := range r.fields(parent) {
		i := slices.IndexFunc(r.keys, func(k key) bool { return k.section == name && k.name == f.name })
		switch {
		case r.err != nil:
			return
		case name == topLevel && strings.HasPrefix(f.name, "x-"):
		case i < 0:
			r.fail(f.line, "%s", unknownKey(r.keys, name, f.name))
		case f.value.kind != null:
			r.keys[i].read(r, f)
		}
	}
}

// require fails for the first of names that the mapping lacks.
func (r *reader) require(f field, what string, names ...string) {
	for _, name := range names {
		if _, ok := f.value.get(name); !ok {
			r.fail(f.line, "%s needs %q", what, name)
		}
	}
}

func (r *reader) modules(f field) {
	if f.value.kind != list {
		r.fail(f.line, `"modules" must be a list, not %s; start each module with "- name:"`, f.value.describe())
	}
	lines := map[string]int{}
	for _, item := range f.value.items {
		entry := field{"a module", item.line, item}
		r.module = Module{Root: "."}
		r.section("modules", entry)
		r.require(entry, "a module", "name")
		r.require(entry, fmt.Sprintf("module %q", r.module.Name), "test", "source")
		name, _ := item.get("name")
		if first, taken := lines[r.module.Name]; taken {
			r.fail(name.line, "module name %q is already used on line %d", r.module.Name, first)
		}
		lines[r.module.Name] = name.line
		r.module.BuildSet = slices.ContainsFunc(item.fields, func(f field) bool { return f.name == "build" })
		r.cfg.Modules = append(r.cfg.Modules, r.module)
	}
}

func (r *reader) moduleRoot(f field) string {
	written := r.text(f)
	dir := filepath.FromSlash(strings.ReplaceAll(written, `\`, "/"))
	if filepath.IsAbs(dir) {
		if resolved, err := filepath.EvalSymlinks(dir); err == nil {
			dir = resolved
		}
		var err error
		if dir, err = filepath.Rel(r.cfg.Root, dir); err != nil {
			r.fail(f.line, "root %q is on another drive than the config", written)
		}
	}
	if info, err := os.Stat(filepath.Join(r.cfg.Root, dir)); err != nil || !info.IsDir() {
		r.warn(f.line, "root %q is not a directory, so this module has no source files", written)
	}
	return filepath.ToSlash(filepath.Clean(dir))
}

func (r *reader) prices(f field) map[string]Price {
	prices := map[string]Price{}
	for _, model := range r.fields(f) {
		r.price = Price{}
		r.section("prices", model)
		r.require(model, fmt.Sprintf("the price of %q", model.name), "input", "output")
		prices[model.name] = r.price
	}
	return prices
}
