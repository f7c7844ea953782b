package explain

import (
	"encoding/json"
	"strings"
	"testing"

	_ "cerebrum/internal/lang/all"
	"cerebrum/internal/mutant"
	"cerebrum/internal/syntax"
)

var frames = map[string]string{"go": "package p\nfunc f() {\nCODE\n}\n", "py": "def f():\n    CODE\n", "js": "function f() {\nCODE\n}\n"}

// inquire takes code in which «old→new» marks the edit.
func inquire(language, code string) *Inquiry {
	before, rest, _ := strings.Cut(strings.Replace(frames[language], "CODE", code, 1), "«")
	edit, after, _ := strings.Cut(rest, "»")
	original, replacement, _ := strings.Cut(edit, "→")
	src := []byte(before + original + after)
	return New([]Survivor{{File: syntax.Parse("a."+language, src), Edit: mutant.NewEdit(src, len(before), len(before+original), replacement), Origin: mutant.FromRules}})
}

func TestWhy(t *testing.T) {
	for _, c := range []struct {
		language, code string
		// passes are the values of the slots, with spaces between. One that is "cut" ends the site's log.
		passes []string
		want   mutant.Why
	}{
		{"py", "return a «<→<=» 5", []string{"#4", "#4 ?True", "#6", "#6 ?False"}, mutant.SameValue},
		{"py", "return a «<→<=» 5", []string{"#4 ?True", "#5 ?False"}, mutant.Unchecked},
		{"py", "return a «<→<=» 5", []string{"#4 ?True", "cut"}, mutant.Unknown},
		{"py", "return a «<→<=» 5", []string{"~Decimal ?True"}, mutant.Unknown},
		{"py", "return a «<→<=» 5", nil, mutant.Unknown},
		{"py", "return 0 < a «<→<=» b", []string{"#2 #2 ?False"}, mutant.Unchecked},
		{"py", "return a «in→not in» b", []string{"#2 +list ?True"}, mutant.Unchecked},
		{"py", "if «a→False and a»: g()", []string{"-list", "0None"}, mutant.SameValue},
		{"py", "return a «//→*» b", []string{"#-7 #2 #-4"}, mutant.Unchecked},
		{"js", "return a «&&→||» b", []string{"?false"}, mutant.Unknown},
		{"js", "return a «&&→||» b", []string{"?true", "?true ?false"}, mutant.Unchecked},
		{"js", "return a «&&→||» b", []string{"?true", "?true ?true"}, mutant.SameValue},
		{"js", "return a «===→==» b", []string{`#1 ""1" ?false`}, mutant.Unknown},
		{"js", "return next() «-→+» next()", []string{"#0 #1 #-1"}, mutant.Unknown},
		{"js", "return «a→b»", []string{"#1"}, mutant.Unknown},
		{"js", "return «a→undefined»", []string{"+object"}, mutant.Unchecked},
		{"js", "return a «+→-» b", []string{"#NaN #1 #NaN"}, mutant.Unknown},
		{"js", "a «+=→-=» b", []string{"#1", "#1 #0", "#1 #0 #1"}, mutant.SameValue},
		{"js", "a «<→<=» 5 && g()", []string{"#4 ?true 0undefined", "#6 ?false"}, mutant.SameValue},
		{"js", "a «<→<=» 5 && g()", []string{"#5 ?false"}, mutant.Unchecked},
		{"js", "return «a >= 5 && a <= 9→a <= 9»", []string{"#4 ?false"}, mutant.Unchecked},
		{"py", "return a «<→<=» 0", []string{"#-inf ?True"}, mutant.SameValue},
		{"py", "return a «+→-» a", []string{"#inf #inf #inf"}, mutant.Unknown},
		{"js", "return «/^a/i→/a/i».test(s)", []string{`""ab"`, `""b"`}, mutant.SameValue},
		{"js", "return «/^a/i→/a/i».test(s)", []string{`""bA"`}, mutant.Unchecked},
		{"js", "return s.replace(«/^a/g→/a/g», t)", []string{`""aba"`}, mutant.Unknown},
		{"js", "return «/a$/→/a/».test(s)", []string{`""b\n"`}, mutant.Unknown},
		{"js", "const r = «/^a/→/a/»; return s.match(r)", []string{`""a"`}, mutant.SameValue},
		{"js", "const r = «/^a/→/a/»; g(r); return s.match(r)", []string{`""a"`}, mutant.Unknown},
		{"js", "return «/^(?!a)/→/(?!a)/».test(s)", []string{`""b"`}, mutant.Unknown},
		{"py", `return re.compile(«r"a$"→r"a"»).match(s)`, []string{`""ab"`}, mutant.Unchecked},
		{"py", `return re.compile(«r"a$"→r"a"»).match(s)`, []string{`""bab"`}, mutant.Unknown},
		{"go", "r := regexp.MustCompile(«`^a`→`a`»)\ng(r.MatchString(s))", []string{`""ba"`}, mutant.Unchecked},
		{"go", "g(a «*→/» b)", []string{"#0 #0 #5"}, mutant.SameValue},
		{"go", "g(a «*→/» b)", []string{"#0 #5 #0"}, mutant.Unknown},
		{"go", "«a.b = 0→»", []string{"#0", "#0 #0"}, mutant.SameValue},
		{"go", "«a, b = g()→»", []string{"#0", "#0 #0"}, mutant.Unknown},
	} {
		in := inquire(c.language, c.code)
		if !in.questions[0].file.Exact() {
			continue // A build without cgo has no parser for it.
		}
		var log []byte
		for _, p := range c.passes {
			slots := strings.Fields(p)
			if p == "cut" {
				slots = nil
			}
			line, _ := json.Marshal(map[string]any{"slots": slots})
			log = append(log, line...)
		}
		in.Read(strings.NewReader(string(log)), true)
		if got := in.Answers(strings.Clone)[0]; got.Why != c.want {
			t.Errorf("%s with %q: %+v, want %s", c.code, c.passes, got, c.want)
		}
	}
}

func TestAFailingSuiteShowsNothingToBeTheSame(t *testing.T) {
	in := inquire("go", "g(a «<→<=» 5)")
	in.Read(strings.NewReader(`{"slots": ["?true", "#4"]}`), false)
	if got := in.Answers(strings.Clone)[0]; got.Why != mutant.Unknown {
		t.Errorf("%+v", got)
	}
}

func TestAnExpressionThatDoesNotCompileIsLeftOut(t *testing.T) {
	in := inquire("go", "g(a «<→<=» 5)")
	if in.Drop("./b.go:3:1: no") || !in.Drop("./a.go:3:1: no") || len(in.Files("log", func(string) []byte { return nil })) > 0 {
		t.Error("only the error on its own line must drop it")
	}
}

func TestADroppedClauseNamesTheInputThatIsMissing(t *testing.T) {
	in := inquire("go", "g(«a && b→a»)")
	in.Read(strings.NewReader(`{"slots": ["?true", "?true"]}`), true)
	if got := in.Answers(strings.Clone)[0].Observed; got != "No test made `b` false while `a` was true." {
		t.Error(got)
	}
}
