package grade

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"cerebrum/internal/mutant"
	"cerebrum/internal/syntax"
)

func near(got, want [2]float64, within float64) bool {
	return math.Abs(got[0]-want[0]) <= within && math.Abs(got[1]-want[1]) <= within
}

// The values are Newcombe's, from his two papers in Statistics in Medicine 17 (1998).
func TestIntervalsMatchPublishedValues(t *testing.T) {
	for counts, want := range map[[2]float64][2]float64{
		{81, 263}: {0.2553, 0.3662}, {15, 148}: {0.0624, 0.1605}, {0, 20}: {0, 0.1611}, {1, 29}: {0.0061, 0.1718},
	} {
		if got := mutant.Wilson(counts[0]/counts[1], counts[1]); !near(got, want, 0.00005) {
			t.Errorf("%v: got %v, want %v", counts, got, want)
		}
	}
	for cells, want := range map[[4]float64][2]float64{{36, 12, 2, 0}: {0.0569, 0.3404}, {20, 12, 2, 16}: {0.0562, 0.3292}} {
		if got := newcombe(cells[0], cells[1], cells[2], cells[3]); !near(got, want, 0.00005) {
			t.Errorf("%v: got %v, want %v", cells, got, want)
		}
	}
}

// Two equal reviewers that each answer alike within a commit must seldom be told apart.
func TestSharedCommitsWidenTheInterval(t *testing.T) {
	const trials = 1000
	random := rand.New(rand.NewPCG(1, 2))
	wrong := map[bool]int{}
	for range trials {
		var grouped, alone []pair
		for commit := range 15 {
			p := pair{float64(random.IntN(2)), float64(random.IntN(2)), fmt.Sprint(commit)}
			for range 4 {
				grouped, alone = append(grouped, p), append(alone, pair{p.a, p.b, fmt.Sprint(len(alone))})
			}
		}
		for respected, pairs := range map[bool][]pair{true: grouped, false: alone} {
			if compare(Comparison{}, pairs).Verdict != CannotTell {
				wrong[respected]++
			}
		}
	}
	if wrong[true] > trials*6/100 || wrong[false] < trials/5 {
		t.Errorf("false verdicts: %d with the groups, %d without", wrong[true], wrong[false])
	}
}

func TestParse(t *testing.T) {
	const sarif = `{"version": "2.1.0", "runs": [{"tool": {"driver": {"rules": [{"id": "R", "defaultConfiguration": {"level": "note"}}]}}%s}]}`
	const at = `"locations": [{"physicalLocation": {"artifactLocation": {"uri": "file:///r/a%20b.py"}, "region": {"startLine": 3}}}]`
	for output, want := range map[string]string{
		`{"has_bug": true, "explanation": "Off."}`:                                             "[{ 0 0 Off. }]",
		"Sure:\n```json\n{\"has_bug\": false}\n```":                                            "[]",
		`{"findings": [{"file": "./a.py", "line": "3", "message": "M", "severity": "Major"}]}`: "[{a.py 3 3 M high}]",
		`{"findings": []}`: "[]",
		`{"diagnostics": [{"message": "M", "location": {"path": "a.py", "range": {"start": {"line": 3}}}}], "severity": "WARNING"}`: "[{a.py 3 3 M medium}]",
		`{"source": {"name": "lint"}}`: "[]",
		`{"message": "M", "location": {"path": "a"}, "severity": 1}` + "\n" + `{"message": "N", "location": {"path": "b"}}`:    "[{a 0 0 M high} {b 0 0 N }]",
		fmt.Sprintf(sarif, `, "results": [{"ruleId": "R", "message": {"text": "M"}, `+at+`}, {"kind": "pass"}]`) + "\n1 issue": "[{a b.py 3 3 R M low}]",
		fmt.Sprintf(sarif, `, "results": []`): "[]",
		fmt.Sprintf(sarif, ``):                "did not run",
		fmt.Sprintf(sarif, `, "results": [], "invocations": [{"executionSuccessful": false}]`): "did not run",
		`{"has_bug": "maybe"}`: "wrong type", `{"has_bug": null}`: "is not has_bug", `{"has_bug": fal`: "cut short",
		"": "printed nothing", "Looks fine.": "is not has_bug", "Wrong:\n{\n  x++;\n}": "is not has_bug", "{}": "is not has_bug", "[]": "is not has_bug", "}": "is not has_bug",
	} {
		a, err := Parse([]byte(output), "/r")
		if got := fmt.Sprint(a.Findings); err == nil && got != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %s, %v; want %s", output, got, err, want)
		}
	}
}

func TestTheStricterRate(t *testing.T) {
	bug := Case{Label: Label{Name: "bug", Bug: true, Twin: "twin", File: "a.py", Line: 20, LastLine: 20}}
	at := func(first, last int) []Finding { return []Finding{{"a.py", first, last, "M", mutant.Medium}} }
	for name, tc := range map[string]struct {
		onBug, onTwin []Finding
		least         mutant.Severity
		detected      float64
		located       float64
	}{
		"three lines off": {at(23, 23), nil, "", 1, 1}, "four lines off": {at(24, 24), nil, "", 1, 0},
		"the whole file": {at(1, 99), nil, "", 1, 0}, "also on the twin": {at(20, 20), at(20, 20), "", 1, 0},
		"elsewhere on the twin": {at(20, 20), at(50, 50), "", 1, 1}, "too mild": {at(20, 20), nil, mutant.High, 0, 0},
	} {
		s := Scored("r", []Case{bug, {Label: Label{Name: "twin"}}}, []Answer{{Case: "bug", Findings: tc.onBug}, {Case: "twin", Findings: tc.onTwin}}, tc.least)
		if *s.Detection != tc.detected || *s.Located != tc.located {
			t.Errorf("%s: detected %v, located %v", name, *s.Detection, *s.Located)
		}
	}
}

func TestHarmless(t *testing.T) {
	for file, tc := range map[string]struct {
		src  string
		want []string
	}{
		"a.py": {
			"def f(a, b):\n    \"\"\"Return the sum.\"\"\"\n    total = a\n    kept = g(kept=1)\n    if total >= 5:\n        return f\"{kept}\"\n    else:\n        return g() < h() < 3\n",
			[]string{`"""Give the sum."""`, "total_value = a\n    kept = g(kept=1)\n    if total_value", "5 <= total",
				"if not (total >= 5):\n        return g() < h() < 3\n    else:\n        return f\"{kept}\""},
		},
		"a.go": {
			"package a\n\n// f returns one\nfunc f(n int) T {\n\tx := x + 1\n\ty := 2\n\tif err := g(); err != nil {\n\t\th(y)\n\t} else {\n\t\th(x)\n\t}\n\treturn T{y: g() == h()}\n}\n",
			[]string{"// f gives one", "if err := g(); err == nil {\n\t\th(x)\n\t} else {\n\t\th(y)\n\t}", "failure := g(); failure", "nil != err"},
		},
		"a.js": {
			"function f(o) {\n  const a = 1, b = 2;\n  // eslint-disable-next-line\n  if (o.x) { h(b); } else if (o.y) { h(); }\n  return { a };\n}\n",
			[]string{"bValue = 2;\n  // eslint-disable-next-line\n  if (o.x) { h(bValue"},
		},
	} {
		f := syntax.Parse(file, []byte(tc.src))
		var got []string
		for _, m := range Harmless(f, f.Declaration(strings.Index(tc.src, "f("))) {
			got = append(got, m.Replacement)
		}
		if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(tc.want))) {
			t.Errorf("%s: got %q", file, got)
		}
	}
}

func TestNoRemovedLineGivesTheAnswerAway(t *testing.T) {
	const before, after = "a = 1\nif n >= 5:\n    b = 2\nc[7]\n", "a = 1\nif n >= 5 and m < 3:\n    b = 3\nc[7] # why\n"
	v := Versions{[]byte(before), []byte(after)}
	r := reverted{change: Change{"a.py": v}, added: map[string]map[int]string{"a.py": v.lines().added}, removed: "ifn>=5:\nb=2\nc[7]\n"}
	for edit, want := range map[[2]string]bool{{"<", "<="}: true, {">=", ">"}: false, {"1", "0"}: false, {"b = 3", "b = 2"}: false, {"b = 3", "b = 4"}: true, {"7", "8"}: false, {"b = 3", ""}: false} {
		at := strings.Index(after, edit[0])
		if got := r.hides(mutant.Mutant{File: "a.py", Edit: mutant.NewEdit(v.After, at, at+len(edit[0]), edit[1])}); got != want {
			t.Errorf("%q: got %v", edit, got)
		}
	}
}

func TestIdenticalControlsCountOnce(t *testing.T) {
	var cases []Case
	var answers []Answer
	for i := range 12 {
		change := Change{"a.py": {nil, []byte(fmt.Sprint(i / 2))}}
		control := Case{Label{Name: fmt.Sprint("control", i)}, change}
		cases, answers = append(cases, control, Case{Label: Label{Name: fmt.Sprint(i), Bug: true, Twin: control.Name}}), append(answers, Answer{Case: control.Name})
	}
	if s := Scored("r", cases, answers, ""); s.ControlsAnswered != 6 || *s.FalsePositiveInterval != mutant.Wilson(0, 6) || Distinct(cases)[2].Twin != "control0" {
		t.Errorf("%+v", s.Rates)
	}
}

func TestADifferenceSaysWhatWouldSettleIt(t *testing.T) {
	var pairs []pair
	for i := range 12 {
		pairs = append(pairs, pair{1, float64(i % 4 / 3), fmt.Sprint(i / 6)})
	}
	if c := compare(Comparison{}, pairs); c.Verdict != CannotTell || c.Groups != 2 || c.Needed < 3 || c.Needed > 12 {
		t.Errorf("%+v", c)
	}
}

func TestForesight(t *testing.T) {
	for want, c := range map[string]struct{ each, planted, fixes int }{Foretells: {100, 60, 58}, "higher": {30, 27, 9}, CannotTell: {10, 6, 5}} {
		var cases []Case
		var answers []Answer
		for kind, flagged := range map[string]int{Commit: c.planted, Fix: c.fixes} {
			for i := range c.each {
				a := Answer{Case: fmt.Sprint(kind, i)}
				if i < flagged {
					a.Findings = []Finding{{}}
				}
				cases, answers = append(cases, Case{Label: Label{Name: a.Case, Bug: true, Kind: kind}}), append(answers, a)
			}
		}
		if got := Scored("r", cases, answers, "").Foresight; got.Verdict != want {
			t.Errorf("%+v: %+v, want %s", c, got, want)
		}
	}
}
