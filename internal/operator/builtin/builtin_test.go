package builtin

import (
	"flag"
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"reflect"
	"strings"
	"testing"

	"cerebrum/internal/mutant"
	"cerebrum/internal/syntax"
)

var update = flag.Bool("update", false, "rewrite the rule reference in docs/rules.md")

// FuzzMutants checks the laws that hold for every mutant of any text.
func FuzzMutants(f *testing.F) {
	for _, cases := range ruleCases {
		for _, c := range cases {
			f.Add(c[0], strings.Replace(frames[c[0]], "CODE", c[1], 1))
			f.Add(c[0], strings.Replace(frames[c[0]], "CODE", c[1][:len(c[1])*2/3], 1))
		}
	}
	for language, cases := range languageCases {
		for _, c := range cases {
			f.Add(language, strings.Replace(frames[language], "CODE", c[1], 1))
			f.Add(language, strings.Replace(frames[language], "CODE", c[1][:len(c[1])*2/3], 1))
		}
	}
	f.Fuzz(func(t *testing.T, extension, text string) {
		src := []byte(text)
		file := syntax.Parse("a."+extension, src)
		mutants := Mutants(file)
		if !reflect.DeepEqual(mutants, Mutants(file)) {
			t.Fatal("two calls differ")
		}
		seen, line := map[string]bool{text: true}, 0
		for _, m := range mutants {
			mutated := m.Apply(src)
			if m.Edit != mutant.NewEdit(src, m.Offset, m.End(), m.Replacement) || m.Line < line || seen[string(mutated)] {
				t.Errorf("misplaced, out of order or repeated: %+v", m)
			}
			if same, err := file.Compare(mutated); same || err != nil {
				t.Errorf("%q: same %v, error %v", mutated, same, err)
			}
			seen[string(mutated)], line = true, m.Line
		}
	})
}

func TestDeepNesting(t *testing.T) {
	for _, language := range []string{"go", "py", "js", "ts", "rs", "java", "c", "rb", "php"} {
		for _, link := range []string{".b(\n1)", " +\n  1", " ==\n  a"} {
			t.Run(language, func(t *testing.T) {
				if got := mutate(t, language, "constant-change", "g(7, a"+strings.Repeat(link, 450)+");"); len(got) == 0 {
					t.Error("no mutants beside the deep code")
				}
			})
		}
	}
}

// exported opens a compiled package. The default importer cannot find one in a test that is built with -trimpath.
func exported(path string) (io.ReadCloser, error) {
	name, err := exec.Command("go", "list", "-export", "-f", "{{.Export}}", path).Output()
	if err != nil {
		return nil, err
	}
	return os.Open(strings.TrimSpace(string(name)))
}

func TestGoMutantsCompile(t *testing.T) {
	src, err := os.ReadFile("testdata/strict.go")
	if err != nil {
		t.Fatal(err)
	}
	fired, imports := map[string]bool{}, importer.ForCompiler(token.NewFileSet(), "gc", exported)
	for _, m := range Mutants(syntax.Parse("strict.go", src)) {
		fired[m.Rule] = true
		fset := token.NewFileSet()
		file, err := parser.ParseFile(fset, "strict.go", m.Apply(src), 0)
		if err == nil {
			_, err = (&types.Config{Importer: imports}).Check("p", fset, []*ast.File{file}, nil)
		}
		if err != nil {
			t.Errorf("%s on line %d: %v", m.Rule, m.Line, err)
		}
	}
	if len(fired) != len(rules) {
		t.Errorf("only these rules fired: %v", fired)
	}
}

func TestRuleReference(t *testing.T) {
	const path, begin, end = "../../../docs/rules.md", "<!-- generated: begin -->\n", "<!-- generated: end -->\n"
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	head, rest, _ := strings.Cut(string(page), begin)
	_, tail, _ := strings.Cut(rest, end)
	want := head + begin + reference(t) + end + tail
	if *update {
		if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if string(page) != want {
		t.Error("docs/rules.md is stale; run: go test ./internal/operator/builtin -run RuleReference -update")
	}
}

func reference(t *testing.T) string {
	var page []byte
	for _, r := range rules {
		page = fmt.Appendf(page, "\n### `%s`\n\n%s\n\n- Type `%s`, base severity `%s`.\n- Spares: %s\n\n```diff\n- %s\n+ %s\n```\n",
			r.name, r.summary, r.kind, r.severity, r.spares, r.example, strings.Join(mutate(t, "go", r.name, r.example), "\n+ "))
	}
	list := func(words []string) string { return "`" + strings.Join(words, "`, `") + "`" }
	page = fmt.Appendf(page, "\n### Words that move severity\n\n| Step | Words |\n|---|---|\n| Up | %s |\n| Down | %s; and the functions %s |\n\n",
		list(graveWords), list(mildWords), list(displayFunctions))
	return strings.ReplaceAll(string(page), "+ \n", "+\n")
}

func TestOnlyTheStartOfAVeryLongSumHasItsOperatorsChanged(t *testing.T) {
	term := strings.Repeat("x", 1000)
	if got := mutate(t, "go", "arithmetic-replacement", "g("+strings.Repeat(term+" * ", 100)+"a);"); len(got) == 0 || len(got) > 8 {
		t.Errorf("it has %d mutants", len(got))
	}
}
