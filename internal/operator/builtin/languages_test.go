package builtin

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"cerebrum/internal/syntax"
	"cerebrum/internal/testenv"
)

// languageCases are as ruleCases, for what is particular to a language. Each is a rule ("" for
// all), code, and then all the mutants.
var languageCases = map[string][][]string{
	"rs": {
		{"boundary-shift", "g(a as usize <= b);", "g((a as usize) < b);"},
		{"boundary-shift", "g(a > 0, v.len() > 0);"},
		{"swallowed-error", "g()?;", "let _ = g();"},
		{"swallowed-error", "if !g() { return Err(e); }", "if false && !g() { return Err(e); }"},
		{"guard-deletion", "if let Some(c) = g() { return c; }"},
		{"arithmetic-replacement", "g(a + b, s + t, start + wait);", "g(a - b, s + t, start + wait);"},
		{"condition-negation", "match a { 1 if ok => g(), _ => h() };", "match a { 1 if !ok => g(), _ => h() };"},
		{"return-value", "match a { 1 => g(), _ => { h(); b } }", "match a { 1 => 0, _ => { h(); b } }", "match a { 1 => g(), _ => { h(); 0 } }"},
		{"return-value", "fn g() -> Result<u8, E> { s.parse() } fn h() -> io::Result<()> { Ok(()) }", "fn g() -> Result<u8, E> { Ok(0) } fn h() -> io::Result<()> { Ok(()) }"},
		{"statement-deletion", "let c; c = 1; v.push(c);", "let c; c = 1; if false { v.push(c); }"},
		{"statement-deletion", "for c in v { let Some(d) = c else { continue; }; }"},
		{"constant-change", "let (1, c) = (t.0, [2u8; 4]);", "let (1, c) = (t.0, [3u8; 4]);"},
		{"", `log::debug!("{}", a + 1); assert!(a > 1); v.reserve(a + 1); let c = Vec::with_capacity(a * 2);`},
		{"", "#[cfg(windows)] g(a + 1);"},
	},
	"java": {
		{"swallowed-error", "try { g(); } catch (E e) { throw e; } return s;", "try { g(); } catch (E e) { ; } return s;"},
		{"swallowed-error", "throw new E();"},
		{"and-or-swap", "g(o instanceof T t && t.ok());"},
		{"arithmetic-replacement", "g(s + a, a + 1); --a;", "g(s + a, a - 1); --a;", "g(s + a, a + 1); ++a;"},
		{"condition-negation", "switch (a) { default: g(); }"},
		{"return-value", "return s;", `return "";`},
		{"statement-deletion", "int c; c = 1; try { g(); } catch (E e) { }", "int c; c = 1; try { if (false) { g(); } } catch (E e) { }"},
		{"statement-deletion", "c = switch (a) { default -> g(); };", ";"},
		{"", `@A(1) var c = new ArrayList<T>(a + 1); assert a > 1; LOG.fine("a" + 1);`},
	},
	"c": {
		{"swallowed-error", "if (a && *p) goto fail;", "if (0 && (a && *p)) goto fail;"},
		{"and-or-swap", "g(a && b && c);", "g((a && b) || c);", "g((a || b) && c);"},
		{"arithmetic-replacement", "g(p - q, a - 1);", "g(p - q, a + 1);"},
		{"return-value", "g(a); return p + a;"},
		{"statement-deletion", "assert(a); g(a);", "assert(a); if (0) { g(a); }"},
		{"return-value", "g(p); return p;", "g(p); return 0;"},
		{"statement-deletion", "if (b) g(a); else free(p);", "if (b) { if (0) { g(a); } } else free(p);"},
		{"statement-deletion", "switch (a) { case 1: break; case 2: { break; } default: break; }",
			"switch (a) { case 1: ; /* fall through */ case 2: { break; } default: break; }"},
		{"constant-change", "int c[2]; p = 0; q = 0; a = 0;", "int c[2]; p = 0; q = 0; a = 1;"},
		{"boundary-shift", "EACH(x, p) { g(x < a); } M(b < a, @);", "EACH(x, p) { g(x <= a); } M(b < a, @);"},
		{"", "assert(a > 1); LOG_DEBUG(a + 1);\n#ifdef _WIN32\ng(a + 1);\n#else\ng(a - 1);\n#endif"},
	},
	"cpp": {
		{"swallowed-error", "if (not a) throw E();", "if (false && (not a)) throw E();"},
		{"swallowed-error", "if (a) return Code::PARSE_ERROR;", "if (false && a) return Code::PARSE_ERROR;"},
		{"and-or-swap", "g(a and b);", "g(a or b);"},
		{"arithmetic-replacement", "out << a; g(s + t, 1 << a);", "out << a; g(s + t, 1 >> a);"},
		{"condition-forcing", "if (auto c = g()) h(); if constexpr (N) h();"},
		{"", "std::array<int, 3> c; static_assert(N > 1); v.reserve(a + 1);"},
	},
	"rb": {
		{"swallowed-error", "raise E unless a.is_a? B", "raise E unless true || (a.is_a? B)"},
		{"guard-deletion", "return if not a", "return if false && (not a)"},
		{"arithmetic-replacement", "a << 1; a + 1", "a << 1; a - 1"},
		{"relational-replacement", "g(A === a, a =~ b)", "g(A === a, a !~ b)"},
		{"return-value", "if a then g else b end", "if a then nil else b end", "if a then g else nil end"},
		{"return-value", "g(<<~T)\n  text\nT"},
		{"statement-deletion", "c = 1; @c = 2; a << c; nil", "c = 1; nil; a << c; nil", "c = 1; @c = 2; nil; nil"},
		{"", "require 'x'; Rails.logger.info(a + 1)"},
	},
	"php": {
		{"swallowed-error", "if ($a or $b) { throw new E('x' . 1); }", "if (false && ($a or $b)) { throw new E('x' . 1); }"},
		{"condition-forcing", "g($a ?: $b);"},
		{"return-value", "return $this->g();", "return [];"},
		{"statement-deletion", "$c = 1; $c = 2; echo $c;", "$c = 1; ; echo $c;", "$c = 1; $c = 2; ;"},
		{"constant-change", "g([1 => 2, TRUE]);", "g([1 => 3, TRUE]);", "g([1 => 2, FALSE]);"},
		{"", "$this->logger->info($a + 1); assert($a > 1); require 'x';"},
	},
	"lua": {
		{"boundary-shift", `g(a<b, "a < b") -- a < b`, `g(a<=b, "a < b") -- a < b`},
		{"swallowed-error", `if not a then error("x") end`, `if false and (not a) then error("x") end`},
		{"guard-deletion", "if a then\n    return\n  end", "if false and (a) then\n    return\n  end"},
		{"and-or-swap", "g(a and b)", "g(a or b)"},
		{"arithmetic-replacement", "g(-a, a-1)", "g(-a, a+1)"},
		{"condition-forcing", "if a then g() end", "if false and (a) then g() end", "if true or (a) then g() end"},
		{"relational-replacement", "g(a ~= b, a == b)", "g(a == b, a == b)", "g(a ~= b, a ~= b)"},
		{"condition-negation", "g(not a)", "g(a)"},
		{"condition-negation", "if a then return end", "if not (a) then return end"},
		{"return-value", "return g(a)", "return nil"},
		{"statement-deletion", "g(a)\n  c = a or\n  h(b)", "do end\n  c = a or\n  h(b)"},
		{"statement-deletion", "end.g(a)"},
		{"constant-change", "g(a1, 0x10, 5)", "g(a1, 0x10, 6)"},
	},
	"sh": {
		{"boundary-shift", `[ "$1" -ge 5 ] > out < in`, `[ "$1" -gt 5 ] > out < in`},
		{"boundary-shift", "(( a > b )) > out", "(( a >= b )) > out"},
		{"swallowed-error", "g || exit 2", "g || exit 0"},
		{"guard-deletion", "if g | h; then return; fi", "if false && { g | h; }; then return; fi"},
		{"and-or-swap", "g && ls -a", "g || ls -a"},
		{"arithmetic-replacement", "ls - * $((a + b))", "ls - * $((a - b))"},
		{"relational-replacement", `[ "$a" -eq "$b" ] && echo -n a = b`, `[ "$a" -ne "$b" ] && echo -n a = b`},
		{"statement-deletion", "rm \"$a\"\n  cp a \\\n  b\n  cat <<E\nrm b\nE", ":\n  cp a \\\n  b\n  cat <<E\nrm b\nE"},
		{"", "echo failed >&2"},
		{"constant-change", "g $1 2>&1\n  n=3", "g $1 2>&1\n  n=4"},
	},
	"scala": {{"constant-change", "case (1, true) => 2", "case (1, true) => 3"}},
	"kt":    {{"", "val c: List<Int> = g(a < b)", "val c: List<Int> = g(a <= b)"}},
	"hs":    {{"relational-replacement", "a == b", "a /= b"}},
	"clj":   {{"", "(< a b)", "(<= a b)"}},
}

func TestLanguages(t *testing.T) {
	for language, cases := range languageCases {
		for _, c := range cases {
			t.Run(language+"/"+c[0], func(t *testing.T) {
				if got := mutate(t, language, c[0], c[1]); !slices.Equal(got, c[2:]) {
					t.Errorf("%q\ngot  %q\nwant %q", c[1], got, c[2:])
				}
			})
		}
	}
}

// This holds with tree-sitter and without it.
func TestEveryBuildMutatesEveryLanguage(t *testing.T) {
	for _, language := range []string{"py", "js", "ts", "rs", "java", "c", "cpp", "rb", "php", "lua"} {
		src := strings.Replace(frames[language], "CODE", `g(a <= b, "a <= b");`, 1)
		var got []string
		for _, m := range Mutants(syntax.Parse("a."+language, []byte(src))) {
			if m.Rule == "boundary-shift" {
				got = append(got, string(m.Apply([]byte(src))))
			}
		}
		if want := strings.Replace(src, "<=", "<", 1); !slices.Equal(got, []string{want}) {
			t.Errorf("%s: got %q", language, got)
		}
	}
}

func TestDataHasNoMutants(t *testing.T) {
	for _, path := range []string{"a.yaml", "a.json", "a.md", "a.html", "a.css", "a.toml", "a.txt", "Makefile", "a.nosuch"} {
		if got := Mutants(syntax.Parse(path, []byte("a: 1 < 2\n"))); got != nil {
			t.Errorf("%s gave %v", path, got)
		}
	}
}

// All the mutants go into one file, so that the compiler starts once.
func TestCMutantsCompileWithoutWarnings(t *testing.T) {
	if _, err := exec.LookPath("gcc"); err != nil {
		testenv.Missing(t, "gcc")
	}
	src, err := os.ReadFile("testdata/strict.c")
	if err != nil {
		t.Fatal(err)
	}
	var all strings.Builder
	fired := map[string]bool{}
	for i, m := range mutantsOf(t, "strict.c", string(src)) {
		fired[m.Rule] = true
		all.WriteString(strings.ReplaceAll(string(m.Apply(src)), "strict_", strings.Repeat("m", i+1)))
	}
	path := filepath.Join(t.TempDir(), "all.c")
	if err := os.WriteFile(path, []byte(all.String()), 0o600); err != nil {
		t.Fatal(err)
	}
	if out, err := exec.Command("gcc", "-Wall", "-Wextra", "-Werror", "-S", "-o", path+".s", path).CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
	if others := []string{"dropped-call", "loosened-pattern", "dropped-clause"}; len(fired) != len(rules)-len(others) {
		t.Errorf("only these rules fired: %v", fired)
	}
}
