package grade

import (
	"fmt"
	"slices"
	"strings"
)

// Result is one grade.
type Result struct {
	ID        string `json:"grade_id"`
	StartedAt string `json:"started_at"`
	// CasesOf is the grade that built the cases.
	CasesOf string `json:"cases_of"`
	Kind    string `json:"kind"`
	Seed    int64  `json:"seed"`
	Repeat  int    `json:"repeat"`
	// Complete is false if it was stopped, or ran out of budget.
	Complete    bool         `json:"complete"`
	Cases       Makeup       `json:"cases"`
	Reviewers   []Score      `json:"reviewers"`
	References  []Score      `json:"references"`
	Comparisons []Comparison `json:"comparisons"`
	// CostUSD is all that the command spent, on bugs and on reading prose too.
	CostUSD float64 `json:"cost_usd"`
}

// Makeup describes a set of cases.
type Makeup struct {
	Bugs     int `json:"bugs"`
	Controls int `json:"controls"`
	// Commits counts the different ones, and NewFunctions the bugs that had none.
	Commits      int `json:"commits"`
	NewFunctions int `json:"new_functions"`
	Operators    int `json:"operators"`
	// Fixes counts the real bugs, and Doubtful those that are.
	Fixes    int `json:"fixes"`
	Doubtful int `json:"doubtful"`
	// Rewrites counts the controls that change code.
	Rewrites int `json:"code_rewrites"`
	// Tests counts the bugs by what the tests make of them.
	Tests map[string]int `json:"tests"`
	// PresumedClean says that the controls are real code, which may have bugs of its own.
	PresumedClean bool `json:"controls_presumed_clean"`
}

// Describe sums cases up.
func Describe(cases []Case) Makeup {
	m, commits, operators := Makeup{Tests: map[string]int{}}, map[string]bool{}, map[string]bool{}
	for _, c := range Distinct(cases) {
		if m.PresumedClean = m.PresumedClean || c.Kind != Edit; !c.Bug {
			if m.Controls++; c.Kind == Edit && changesCode(c.Change) {
				m.Rewrites++
			}
			continue
		}
		if m.Bugs, operators[c.Operator] = m.Bugs+1, true; c.Tests != "" {
			m.Tests[c.Tests]++
		}
		if c.Doubtful {
			m.Doubtful++
		}
		switch c.Kind {
		case Fix:
			m.Fixes++
		case Commit:
			commits[c.Group] = true
		case Function:
			m.NewFunctions++
		}
	}
	m.Commits, m.Operators = len(commits), len(operators)
	return m
}

// Gate is what every reviewer must reach. A nil rate is not checked.
type Gate struct {
	MinDetection, MaxFalsePositives *float64
	MinCases                        int
}

// Check returns what fails, or nil.
func (g Gate) Check(r Result) error {
	if g.MinDetection == nil && g.MaxFalsePositives == nil {
		return nil
	}
	// A rate that equals its limit may differ from it in the last bit.
	const slack = 1e-9
	var failures []string
	for _, s := range r.Reviewers {
		fail := func(format string, args ...any) {
			failures = append(failures, s.Name+": "+fmt.Sprintf(format, args...))
		}
		if s.Errors > 0 {
			fail("%d of its reviews failed", s.Errors)
		}
		switch {
		case g.MinDetection == nil:
		case s.Detection == nil || s.BugsAnswered < g.MinCases:
			fail("%d bugs are too few to pass on; --min-cases is %d", s.BugsAnswered, g.MinCases)
		case *s.Detection < *g.MinDetection-slack:
			fail("it detects %.3g, under --min-detection %g", *s.Detection, *g.MinDetection)
		}
		switch {
		case g.MaxFalsePositives == nil:
		case s.FalsePositives == nil || s.ControlsAnswered < g.MinCases:
			fail("%d controls are too few to pass on; --min-cases is %d", s.ControlsAnswered, g.MinCases)
		case *s.FalsePositives > *g.MaxFalsePositives+slack:
			fail("it flags %.3g of the controls, over --max-false-positives %g", *s.FalsePositives, *g.MaxFalsePositives)
		}
	}
	if len(r.Reviewers) == 0 {
		failures = append(failures, "no reviewer was graded")
	}
	if failures == nil {
		return nil
	}
	return fmt.Errorf("the gate fails:\n  %s", strings.Join(slices.Compact(failures), "\n  "))
}
