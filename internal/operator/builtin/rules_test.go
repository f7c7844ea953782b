package builtin

import (
	"slices"
	"strings"
	"testing"

	"cerebrum/internal/mutant"
	"cerebrum/internal/syntax"
)

// frames put a test's code into a function.
var frames = map[string]string{
	"go":    "package p\nfunc f(a, b int, s string) (int, error) {\nCODE\nreturn 0, nil\n}\n",
	"py":    "def f(a, b):\n CODE\n",
	"js":    "function f(a, b) {\nCODE\n}\n",
	"ts":    "function f(a: number, o?: T): string {\nCODE\n}\n",
	"rs":    "fn f(a: u8, b: u8, s: String) -> u8 {\nCODE\n}\n",
	"java":  "class A {\nString f(int a, String s) {\nCODE\n}\n}\n",
	"c":     "char *f(int a, char *p) {\nCODE\n}\n",
	"cpp":   "void f(int a, std::string s) {\nCODE\n}\n",
	"rb":    "def f(a, b)\nCODE\nend\n",
	"php":   "<?php\nfunction f($a, $b): array {\nCODE\n}\n",
	"lua":   "function f(a, b)\n  CODE\nend\n",
	"sh":    "f() {\n  CODE\n}\n",
	"scala": "def f(a: A) = a match {\n  CODE\n}\n",
	"kt":    "fun f() {\n  CODE\n}\n",
	"hs":    "f a b = CODE\n",
	"clj":   "(defn f [a b]\n  CODE)\n",
}

func mutantsOf(t *testing.T, path, src string) []mutant.Mutant {
	t.Helper()
	if d := dialects[syntax.Language(path)]; (d.Nothing != "" || d.Disabled != "") && !syntax.HasParser(syntax.Language(path)) {
		t.Skip("needs cgo")
	}
	return Mutants(syntax.Parse(path, []byte(src)))
}

// mutate returns what a rule, or every rule if it is "", makes of code in its language's frame.
func mutate(t *testing.T, language, rule, code string) []string {
	t.Helper()
	head, tail, _ := strings.Cut(frames[language], "CODE")
	src := head + code + tail
	var out []string
	for _, m := range mutantsOf(t, "a."+language, src) {
		if (rule == "" || m.Rule == rule) && m.End() <= len(head+code) {
			out = append(out, strings.TrimSuffix(string(m.Apply([]byte(src)))[len(head):], tail))
		}
	}
	return out
}

// Each case is a language, code, and then all the mutants that the rule makes of it.
var ruleCases = map[string][][]string{
	"boundary-shift": {
		{"go", "use(a<=-1)", "use(a< -1)"},
		{"py", "use(0 <= a < b)", "use(0 < a < b)", "use(0 <= a <= b)"},
		{"go", "if a > b { b = a }"},
		{"js", "return a < b ? a : b"},
		{"py", "if a < b: return a\n return b"},
	},
	"swallowed-error": {
		{"go", "if e := g(); e != nil { return 0, e }", "if e := g(); false && e != nil { return 0, e }", "if e := g(); e != nil { return 0, nil }"},
		{"go", `return 0, errors.New("the only use of the import")`},
		{"go", "use(func() error { return g() })", "use(func() error { _ = g(); return nil })"},
		{"go", "use(func() int { panic(a) })"},
		{"py", "try: g()\n except E: raise", "try: g()\n except E: pass"},
		{"py", "raise NotImplementedError"},
		{"js", "if (a || b) throw e", "if (false && (a || b)) throw e"},
	},
	"guard-deletion": {
		{"py", "if not a: return", "if False and not a: return"},
		{"py", "if (m := g()): return m"},
		{"ts", "if (a < 0) return s", "if ((false as boolean) && a < 0) return s"},
		{"ts", "if (!o) return s; use(o.x)"},
	},
	"and-or-swap": {
		{"py", "use(a and b)", "use(a or b)"},
		{"go", "use(a == 1 || a == 2)"},
		{"ts", "use(o && o.x)"},
		{"ts", "use(a > 0 || g())", "use(a > 0 && g())"},
	},
	"arithmetic-replacement": {
		{"go", "a += b", "a -= b"},
		{"go", "use(a+-b)", "use(a- -b)"},
		{"go", "use(s + g(), g() + h(), a * 0, a * 1, 1 - 0, 1 + 2)"},
		{"go", "for i := 0; i < a; i++ { use(i) }"},
		{"py", "use(a // b, 'x%s' % a, [0] * a, a | b)", "use(a * b, 'x%s' % a, [0] * a, a | b)"},
		{"js", "let s = ''; s += a; b++", "let s = ''; s += a; b--"},
		{"ts", "use(a + g(), g() + h())", "use(a - g(), g() + h())"},
	},
	"condition-forcing": {
		{"py", "use(1 if a else 2)", "use(1 if False and a else 2)", "use(1 if True or a else 2)"},
		{"go", "for a < b { g() }"},
		{"ts", "if (o) use(o.x)", "if ((false as boolean) && o) use(o.x)"},
		{"ts", "if (!o) o = g(); use(o.x)"},
	},
	"relational-replacement": {
		{"py", "use(a is not b, a in b)", "use(a is b, a in b)", "use(a is not b, a not in b)"},
		{"js", "use(a === b, a in b)", "use(a !== b, a in b)"},
		{"go", "if a == b { g() }"},
	},
	"condition-negation": {
		{"py", "while a: g()", "while not a: g()"},
		{"py", "while True: g()"},
		{"js", "use(!a, !!b)", "use(a, !!b)"},
		{"go", "for a != b { g() }"},
	},
	"return-value": {
		{"py", "return(a)", "return None"},
		{"py", "return True", "return False"},
		{"py", "return None"},
		{"js", "return g(\r\na)", "return undefined\r\n"},
		{"ts", "return g()", `return ""`},
		{"go", "use(func() bool { return g() })", "use(func() bool { return !g() })"},
		{"go", "c := g(); return c, nil"},
		{"go", "if g() { return a, h() }"},
	},
	"statement-deletion": {
		{"go", "c := 1; use(c)", "c := 1; if false { use(c) }"},
		{"go", "switch a { case 1: break }; for { continue }; mu.Lock()"},
		{"py", "c = 1\n c = 2", "c = 1\n pass"},
		{"py", "g(a,\n  b)", "pass\n"},
		{"py", "'doc'\n pass\n return"},
		{"py", "while a: a -= 1"},
		{"js", "if (a) g()"},
		{"ts", "if (a) g(); else return s", "if (a) {} else return s"},
		{"js", "switch (a) { case 1: break; default: break; }", "switch (a) { case 1: ; default: break; }"},
		{"ts", "let c: T; c = g(); use(c)", "let c: T; c = g(); ;"},
	},
	"dropped-call": {
		{"go", "use(strings.ToLower(s), strings.Count(s, s))", "use(s, strings.Count(s, s))"},
		{"py", "use(a.strip().lower(), sorted(b), a.strip('x'))", "use(a.strip(), sorted(b), a.strip('x'))", "use(a.lower(), sorted(b), a.strip('x'))", "use(a.strip().lower(), b, a.strip('x'))"},
		{"js", "a.sort(); use(b.trim())", "a.sort(); use(b)"},
	},
	"loosened-pattern": {
		{"go", "use(regexp.MustCompile(`^a+$`))", "use(regexp.MustCompile(`a+$`))", "use(regexp.MustCompile(`^a+`))"},
		{"py", "re.match(r'^a+$', b)", "re.match(r'^a+', b)"},
		{"js", `use(/^a.*$/i, /a\$/)`, `use(/a.*$/i, /a\$/)`},
	},
	"dropped-clause": {
		{"go", "if a > 0 && b > 0 { use(a) }", "if a > 0 { use(a) }", "if b > 0 { use(a) }"},
		{"js", "if (a && a.ready) use(b || '')", "if (a) use(b || '')"},
	},
	"constant-change": {
		{"go", "use(s, -1)"},
		{"js", "use(a || 0, b.slice(0, -1))", "use(a || 0, b.slice(1, -1))", "use(a || 0, b.slice(0, -2))"},
		{"py", "use(0.5, 0x10, False)", "use(1.5, 0x10, False)", "use(0.5, 0x10, True)"},
		{"js", "use(a < 5, a > 5, a === -1)", "use(a < 4, a > 5, a === -1)", "use(a < 5, a > 6, a === -1)"},
		{"go", "use(byte(255))", "use(byte(254))"},
		{"go", "switch a { case 1, 2: }; var c [2]int; use(c[1], map[int]int{1: a})"},
	},
}

func TestRules(t *testing.T) {
	for _, r := range rules {
		if len(ruleCases[r.name]) == 0 {
			t.Errorf("%s has no cases", r.name)
		}
		for _, c := range ruleCases[r.name] {
			t.Run(r.name+"/"+c[0], func(t *testing.T) {
				if got := mutate(t, c[0], r.name, c[1]); !slices.Equal(got, c[2:]) {
					t.Errorf("%q\ngot  %q\nwant %q", c[1], got, c[2:])
				}
			})
		}
	}
}

func TestLeftAlone(t *testing.T) {
	for _, c := range [][2]string{
		{"go", `if a > 1 { s.logger.With(a).Info("x", a+1) }`},
		{"go", "c, d := make([]int, a, a+1), make(map[int]int, 8); buf.Grow(a * 2)"},
		{"go", `e := fmt.Errorf("%d", a+1)`},
		{"go", "use(a + 1) // cerebrum:ignore tuned by hand"},
		{"py", "if a > 1: warnings.warn('x', stacklevel=2)"},
		{"py", "if TYPE_CHECKING: use(1)"},
		{"py", "c: Literal[1] = cast(Literal[2], a)"},
		{"py", "assert a > 1"},
		{"js", "console.log(a + 1)"},
		{"ts", "type U = 1 | 2; let c: 3"},
	} {
		t.Run(c[0], func(t *testing.T) {
			if got := mutate(t, c[0], "", c[1]); got != nil {
				t.Errorf("%q gave %q", c[1], got)
			}
		})
	}
	if got := mutantsOf(t, "a.go", "// Code generated by x. DO NOT EDIT.\npackage p\nvar a = 1\n"); got != nil {
		t.Errorf("generated code gave %v", got)
	}
}

func TestSeverity(t *testing.T) {
	for code, want := range map[string]mutant.Severity{
		"func f() { use(a < b) } // price":    mutant.Medium,
		"func unitPrice() { use(a < b) }":     mutant.High,
		"func f() { use(a < max_fees) }":      mutant.High,
		"func f() { use(a < feed) }":          mutant.Medium,
		"func f() { use(a < retryDelay) }":    mutant.Low,
		"func refund() { use(a - b, delay) }": mutant.Critical,
	} {
		if got := mutantsOf(t, "a.go", "package p\n"+code)[0].Severity; got != want {
			t.Errorf("%s: %s, want %s", code, got, want)
		}
	}
}
