package natural

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	_ "cerebrum/internal/lang/all"
	"cerebrum/internal/operator/builtin"
	"cerebrum/internal/syntax"
)

func written(file, src string) (all []string) {
	f := syntax.Parse(file, []byte(src))
	for _, m := range builtin.Mutants(f) {
		if m, ok := Of(f, m); ok {
			all = append(all, string(m.Apply(f.Src)))
		}
	}
	return all
}

var giveaway = regexp.MustCompile(`(?im)\b(false|true) (&&|\|\||and|or)|if \(?false|\bpass\b|^\s*;|[ \t]+\r?$|\n\r?\n\r?\n|if \(\(|if \(.*\):|while \(|[{:]\r?\n\r?\n|\n\r?\n\s*\}`)

func TestBugsReadLikeCode(t *testing.T) {
	for _, c := range []struct {
		file, src string
		// want are pieces that one of its bugs each must have.
		want []string
	}{
		{"a.py", "def f(a, b):\n    if not (a in b):\n        g(a)\n        h(a)\n\n    # Tidy up.\n    b.clear()\n\n    while not (a and b):\n        b.pop()\n    return 1 if a else b\n",
			[]string{"(a, b):\n    # Tidy", "(a, b):\n    g(a)\n    h(a)\n", "h(a)\n\n    while", "while a and b:", "    return b\n", "in b):\n        h(a)"}},
		{"a.js", "function f(a, b) {\n  if (!(a in b)) {\n    throw new Error();\n  }\n\n  if (a) {\n    g();\n  } else {\n    h();\n  }\n\n  b.clear();\n}\n",
			[]string{"if (a in b) {", "(a, b) {\n  if (a) {", "  }\n\n  h();\n\n  b.clear", "h();\n  }\n}\n"}},
		{"a.go", "package a\n\nfunc f(a int) error {\n\tif err := g(a); err != nil {\n\t\treturn err\n\t}\n\tb := a\n\th(b)\n\treturn nil\n}\n",
			[]string{"{\n\tg(a)\n\tb := a", "b := a\n\treturn nil"}},
	} {
		for _, end := range []string{"\n", "\r\n"} {
			all := written(c.file, strings.ReplaceAll(c.src, "\n", end))
			for _, want := range c.want {
				if !slices.ContainsFunc(all, func(bug string) bool { return strings.Contains(bug, strings.ReplaceAll(want, "\n", end)) }) {
					t.Errorf("%s: no bug has %q", c.file, want)
				}
			}
			for _, bug := range all {
				if found := giveaway.FindString(bug); found != "" || syntax.Parse(c.file, []byte(bug)).Faulty() {
					t.Errorf("%s: %q in %q", c.file, found, bug)
				}
			}
		}
	}
}
