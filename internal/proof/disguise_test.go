package proof

import (
	"strings"
	"testing"

	"cerebrum/internal/mutant"
	"cerebrum/internal/syntax"
)

func disguisesOf(file, src string) []disguise {
	at := strings.Index(src, ">=")
	return disguises(Survivor{mutant.Mutant{Edit: mutant.NewEdit([]byte(src), at, at+2, ">")}, syntax.Parse(file, []byte(src))})
}

func TestACommentHoldsTheOtherVersionInsideTheFunction(t *testing.T) {
	for file, src := range map[string]string{
		"a.py": "def f(n):\n    return g(\n        n >= 5)\n", "a.js": "function f(n) {\n  return `\n${n >= 5}`;\n}\n",
		"a.go": "package a\n\nfunc f(n int) bool {\n\treturn n >= 5\n}\n", "a.lua": "function f(n)\n  return n >= 5\nend\n",
	} {
		all := disguisesOf(file, src)
		d := all[len(all)-1]
		for text, order := range map[string][2]string{string(d.original): {"n > 5", "n >= 5"}, string(d.mutated): {"n >= 5", "n > 5"}} {
			if comment := strings.Index(text, order[0]); comment < strings.Index(text, "f(n") || comment > strings.Index(text, order[1]) {
				t.Errorf("%s: got %q", file, text)
			}
		}
	}
}

func TestASwitchHoldsBothVersionsAsCode(t *testing.T) {
	for _, c := range [][3]string{
		{"a.py", "def f(n):\n    if n >= 5:\n        g()\n    h()\n", "def f(n):\n    if False:\n     if n >= 5:\n         g()\n    else:\n     if n > 5:\n         g()\n    h()\n"},
		{"a.go", "package a\nfunc f(n int) bool {\n\tok := n >= 5\n\treturn ok\n}\n", "package a\nfunc f(n int) bool {\n\tif (false) { ok := n >= 5\n\treturn ok\n} else { ok := n > 5\n\treturn ok\n}\n}\n"},
	} {
		d := disguisesOf(c[0], c[1])[0]
		if on := strings.NewReplacer("False", "True", "false", "true").Replace(c[2]); string(d.mutated) != c[2] || string(d.original) != on {
			t.Errorf("got %q and %q", d.original, d.mutated)
		}
	}
}
