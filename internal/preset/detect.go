package preset

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"cerebrum/internal/config"
)

// ProjectRoot returns the nearest directory, from d upward, that an ecosystem marks as a
// project's. If there is none it returns d, below which Detect may still find some.
func ProjectRoot(d Dir) Dir {
	for _, dir := range d.Upward() {
		for _, eco := range ecosystems() {
			if eco.marks(dir) {
				return dir
			}
		}
	}
	return d
}

// Detect finds the modules at and below a project's root.
func Detect(ctx context.Context, root Dir) []Module {
	var modules []Module
	for _, eco := range ecosystems() {
		if eco.Detect == nil {
			continue
		}
		var found []Module
		// Inner ones come first: an outer directory is a module only by what they leave to it.
		for _, dir := range slices.Backward(eco.candidates(root)) {
			if m, ok := eco.detectBeside(ctx, root, dir, found); ok {
				found = append(found, m)
			}
		}
		slices.Reverse(found)
		modules = append(modules, found...)
	}
	nameModules(modules, cmp.Or(root.Alias, filepath.Base(root.Abs())))
	return modules
}

// detectBeside detects a module in a directory of the project, blind to the files of others.
func (e *Ecosystem) detectBeside(ctx context.Context, root Dir, dir string, others []Module) (Module, bool) {
	d := root.Below(dir)
	var nested []string
	for _, other := range slices.Backward(others) {
		if inner, inside := Below(dir, other.Root); inside {
			nested = append(nested, inner)
		}
	}
	whole := d.Files()
	if nested != nil {
		d.All = slices.DeleteFunc(slices.Clone(d.All), func(name string) bool {
			rel, inside := Below(d.Path, name)
			return inside && e.owns(name) && slices.ContainsFunc(nested, func(inner string) bool {
				return strings.HasPrefix(rel, inner) && strings.HasPrefix(rel[len(inner):], "/")
			})
		})
	}
	m, ok := e.Detect(ctx, d)
	if !ok {
		return m, false
	}
	m.Root = dir
	for _, inner := range nested {
		if slices.ContainsFunc(root.Below(dir).Below(inner).Files(), func(name string) bool { return m.Owns(inner + "/" + name) }) {
			m.Exclude = append(m.Exclude, EscapeGlob(inner)+"/**")
		}
	}
	return m, slices.ContainsFunc(whole, func(name string) bool { return m.Owns(name) && !IsTest(name) })
}

// candidates lists the directories that may be projects, outer ones first. The root is always
// one, since a few scripts with tests beside them need no marker.
func (e *Ecosystem) candidates(root Dir) []string {
	var dirs []string
	for _, name := range root.Files() {
		dir, file := path.Dir(name), path.Base(name)
		marked := slices.Contains(e.Markers, file) && e.marks(root.Below(dir)) || e.StandsAlone != nil && e.StandsAlone(root.Below(dir), file)
		// A marker may be a hidden file, though it may not lie in a hidden directory.
		if marked && dir != "." && len(OwnCode([]string{path.Join(dir, strings.TrimPrefix(file, "."))})) > 0 {
			dirs = append(dirs, dir)
		}
	}
	slices.Sort(dirs)
	return append([]string{"."}, slices.Compact(dirs)...)
}

// Below returns name as a path from dir, if it lies there. Both have forward slashes.
func Below(dir, name string) (string, bool) {
	if dir == "." {
		return name, true
	}
	return strings.CutPrefix(name, dir+"/")
}

func nameModules(modules []Module, project string) {
	taken := map[string]bool{}
	for i := range modules {
		m := &modules[i]
		short := project
		if m.Root != "." {
			short = path.Base(m.Root)
		}
		for _, m.Name = range []string{short, short + "-" + m.Language, m.Root + "-" + m.Language} {
			if !taken[m.Name] {
				break
			}
		}
		taken[m.Name] = true
	}
}

// Blank is a module for the user to finish, in a project that no preset fits.
func Blank(d Dir, name string) Module {
	m := Module{Module: config.Module{Name: name, Test: "make test", Source: []string{"src/**/*"}}}
	m.Notes = []string{"No preset fits this project. Set `test` to the command that runs its tests, and check `source`."}
	for _, eco := range ecosystems() {
		for _, name := range eco.Markers {
			m.Notes = append(m.Notes, eco.unreadable(d, name)...)
		}
	}
	code := slices.DeleteFunc(d.Files(), func(name string) bool { return !IsOwnCode(name) })
	if len(code) > 0 {
		m.Source = SourceGlobs(code)
	}
	return m
}

// Config writes modules as a cerebrum.yaml, with a line that switches on the given model.
func Config(project string, modules []Module, model string) []byte {
	var b strings.Builder
	b.WriteString(config.SchemaLine)
	fmt.Fprintf(&b, "version: 1\nproject: %s\n\n", scalar(project))
	b.WriteString("# Commands run in a copy of the repository, from the module's root.\n# Test files are never mutated.\nmodules:\n")
	for _, m := range modules {
		fmt.Fprintf(&b, "  - name: %s\n", scalar(m.Name))
		for _, field := range [][2]string{
			{"root", m.Root}, {"language", m.Language}, {"install", m.Install}, {"build", m.Build}, {"test", m.Test},
			{"coverage", m.Coverage}, {"coverage_path", m.CoveragePath}, {"reset", m.Reset},
		} {
			if field[1] != "" {
				fmt.Fprintf(&b, "    %s: %s\n", field[0], scalar(field[1]))
			}
		}
		writeList(&b, "source", m.Source)
		writeList(&b, "exclude", m.Exclude)
		if len(m.Env) > 0 {
			b.WriteString("    env:\n")
		}
		for _, name := range slices.Sorted(maps.Keys(m.Env)) {
			fmt.Fprintf(&b, "      %s: %s\n", name, Quoted(m.Env[name]))
		}
		for _, note := range m.Notes {
			fmt.Fprintf(&b, "    # %s\n", note)
		}
	}
	b.WriteString("\nmutation:\n  # The built-in rules write the bugs. For a model's, set ANTHROPIC_API_KEY and\n")
	fmt.Fprintf(&b, "  # uncomment the next line. Source code is then sent to the model.\n  # model: %s\n  budget_usd: 5\n", model)
	return []byte(b.String())
}

func writeList(b *strings.Builder, key string, items []string) {
	if len(items) == 0 {
		return
	}
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = Quoted(item)
	}
	fmt.Fprintf(b, "    %s: [%s]\n", key, strings.Join(texts, ", "))
}

// scalar quotes text unless YAML is sure to read it back as it stands.
func scalar(text string) string {
	const safeFirst = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ./"
	plain := text != "" && strings.Contains(safeFirst, text[:1]) && !strings.EqualFold(text, "null") &&
		!strings.Contains(text+" ", ": ") && !strings.Contains(text, " #") && strings.TrimSpace(text) == text &&
		!strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' })
	if plain {
		return text
	}
	return Quoted(text)
}

// Quoted writes a JSON string, which is also a YAML one.
func Quoted(text string) string {
	var b strings.Builder
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	_ = enc.Encode(text) // A string always encodes.
	return strings.TrimSuffix(b.String(), "\n")
}
