// Package architecture has only tests. They hold the rules of docs/architecture.md.
package architecture

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// layers go from the top down. A package may import only from those below its own. A name that is
// listed beats a pattern.
var layers = [][]string{
	{"cli", "fleet", "fleet/fleettest", "runner/runnertest"},
	{"progress", "serve/*", "watch"},
	{"serve"},
	{"report"},
	{"report/scorecard"},
	{"run", "kill", "grading"},
	{"shard", "session"},
	{"findings", "proof", "reuse"},
	{"pipeline"},
	{"propose"},
	{"hunt"},
	{"project"},
	{"judge"},
	{"judge/*", "runner/all"},
	{"runner/*"},
	{"runner/helper", "runner/gotest/checker", "runner/gotest/gocall", "runner/jvm/buildtool"},
	{"runner", "runner/gotest/*"},
	{"runner/host"},
	{"lang/all"},
	{"lang/*"},
	{"explain", "gate", "grade", "lang/golang/see", "operator/llm", "target", "testedit"},
	{"natural"},
	{"lang", "preset/presettest"},
	{"accept", "gaps", "indent", "operator/builtin", "outline", "preset", "prompt", "store", "workspace"},
	{"config", "coverage", "event", "git", "model", "model/modeltest", "syntax"},
	{"words"},
	{"mutant"},
	{"atomicfile", "debuglog", "evidence", "proc", "shell", "shortname", "testenv", "testenv/*", "textfile", "usage"},
	{"proc/guard"},
}

// importers lists, for some packages, the only ones that may import them. Patterns count here too.
var importers = map[string][]string{
	"runner/command": {"judge"},
	"runner/all":     {"judge"},
	"report":         {"cli", "progress", "serve/*"},
}

const mostLines = 2500

// source holds the parsed files of each package in internal, tests aside.
type source struct {
	positions *token.FileSet
	packages  map[string][]*ast.File
}

func readSource(t *testing.T) source {
	t.Helper()
	s, tree := source{token.NewFileSet(), map[string][]*ast.File{}}, os.DirFS("..")
	err := fs.WalkDir(tree, ".", func(name string, d fs.DirEntry, err error) error {
		if err == nil && d.Name() == "testdata" {
			return fs.SkipDir
		}
		if err != nil || path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go") {
			return err
		}
		f, err := parser.ParseFile(s.positions, filepath.Join("..", name), nil, parser.SkipObjectResolution)
		s.packages[path.Dir(name)] = append(s.packages[path.Dir(name)], f)
		return err
	})
	if err != nil || s.packages["judge"] == nil {
		t.Fatalf("the source cannot be read: %v", err)
	}
	return s
}

func matches(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, name)
		return matched
	})
}

// depth is -1 for a package that no layer has.
func depth(name string) int {
	if i := slices.IndexFunc(layers, func(layer []string) bool { return slices.Contains(layer, name) }); i >= 0 {
		return i
	}
	return slices.IndexFunc(layers, func(layer []string) bool { return matches(layer, name) })
}

// ours gives the packages in internal that a file imports, by the names that it has for them.
func ours(f *ast.File) map[string]string {
	found := map[string]string{}
	for _, spec := range f.Imports {
		if name, own := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), "cerebrum/internal/"); own {
			local := path.Base(name)
			if spec.Name != nil && spec.Name.Name != "_" {
				local = spec.Name.Name
			}
			found[local] = name
		}
	}
	return found
}

func TestImportsPointDown(t *testing.T) {
	for name, files := range readSource(t).packages {
		if depth(name) < 0 {
			t.Errorf("%s is in no layer; add it to this test and to docs/architecture.md", name)
			continue
		}
		for _, f := range files {
			for _, imported := range ours(f) {
				// A language may build on another, as TypeScript does on JavaScript.
				related := depth(name) == depth("lang/*") && depth(imported) == depth(name)
				if depth(imported) <= depth(name) && !related {
					t.Errorf("%s imports %s, which is not below it", name, imported)
				}
				if only, limited := importers[imported]; limited && !matches(only, name) {
					t.Errorf("%s imports %s, which only %s may", name, imported, only)
				}
			}
		}
	}
}

func TestNoPackageIsTooLong(t *testing.T) {
	s := readSource(t)
	for name, files := range s.packages {
		lines := 0
		for _, f := range files {
			lines += s.positions.File(f.Pos()).LineCount()
		}
		if lines > mostLines {
			t.Errorf("%s has %d lines, and may have %d", name, lines, mostLines)
		}
	}
}

// hasState reports a type that is or holds a lock, an atomic value, a channel or a function. seen holds the names on the way to it.
func (s source) hasState(pkg string, f *ast.File, expr ast.Expr, seen map[string]bool) (found bool) {
	ast.Inspect(expr, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.ChanType, *ast.FuncType:
			found = true
		case *ast.Field:
			found = found || s.hasState(pkg, f, n.Type, seen)
		case *ast.SelectorExpr:
			from := n.X.(*ast.Ident).Name
			found = found || from == "sync" || from == "atomic" || s.namedHasState(ours(f)[from], n.Sel.Name, seen)
		case *ast.Ident:
			found = found || s.namedHasState(pkg, n.Name, seen)
		default:
			return true
		}
		return false
	})
	return found
}

func (s source) namedHasState(pkg, name string, seen map[string]bool) (found bool) {
	if seen[pkg+"."+name] {
		return false
	}
	seen[pkg+"."+name] = true
	for _, f := range s.packages[pkg] {
		for n := range ast.Preorder(f) {
			if spec, isType := n.(*ast.TypeSpec); isType && spec.Name.Name == name {
				found = found || s.hasState(pkg, f, spec.Type, seen)
			}
		}
	}
	return found
}

// An embedded pointer counts as state, since what it points to is shared.
func TestNoStructEmbedsState(t *testing.T) {
	s := readSource(t)
	for name, files := range s.packages {
		for _, f := range files {
			for n := range ast.Preorder(f) {
				def, isStruct := n.(*ast.StructType)
				if !isStruct {
					continue
				}
				for _, field := range def.Fields.List {
					_, pointer := field.Type.(*ast.StarExpr)
					if field.Names == nil && (pointer || s.hasState(name, f, field.Type, map[string]bool{})) {
						t.Errorf("%s: give this embedded field a name", s.positions.Position(field.Pos()))
					}
				}
			}
		}
	}
}
