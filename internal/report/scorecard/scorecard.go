// Package scorecard puts a grade into plain sentences and tables, for any format.
package scorecard

import (
	"cerebrum/internal/grade"
	"cerebrum/internal/shortname"
	"cerebrum/internal/store"
	"cerebrum/internal/words"
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
)

// Grade is a stored grade, with all the history's rows.
type Grade struct {
	grade.Result
	History []store.GradeRow
}

// Short is a reviewer's name as tables show it.
func (g Grade) Short(name string) string {
	names := []string{name}
	for _, s := range g.Reviewers {
		names = append(names, s.Name)
	}
	return shortname.Of(names, words.OneLine)[name]
}

// Makeup describes the cases in sentences.
func (g Grade) Makeup() []string {
	m := g.Cases
	first := fmt.Sprintf("%s of %s, and %s", words.Count(m.Bugs, "bug"), words.Count(m.Operators, "kind"), words.Count(m.Controls, "control"))
	if g.Kind == grade.Edit {
		first += fmt.Sprintf(", of which %d rewrite code.", m.Rewrites)
	} else {
		first += fmt.Sprintf(", from %s and %s.", words.Count(m.Commits, "commit"), words.Count(m.NewFunctions+m.Fixes, "new function"))
	}
	lines := []string{first}
	if m.Fixes > 0 {
		lines = append(lines, fmt.Sprintf("Real bugs, made by undoing a past fix: %d.", m.Fixes))
	}
	if m.Doubtful > 0 {
		lines = append(lines, fmt.Sprintf("Left out of the rates: %s that no test kills or was seen to make differ.", words.Count(m.Doubtful, "bug")))
	}
	if m.PresumedClean {
		lines = append(lines, "The controls are your own code, and only presumed clean: a false alarm may be a real bug.")
	}
	if missed := m.Tests[grade.Missed] - m.Doubtful; len(m.Tests) == 0 {
		lines = append(lines, "No tests were run, so some of the bugs may change nothing.")
	} else if missed > 0 {
		lines = append(lines, fmt.Sprintf("The tests miss %s with no proved test, whose effect a caller may not see.", words.Count(missed, "bug")))
	}
	if !g.Complete {
		lines = append(lines, "The grade did not finish. The same command carries on.")
	}
	return lines
}

// Rates is the main table. As in every table, the first row is the heading.
func (g Grade) Rates() [][]string {
	t := [][]string{{"reviewer", "detects (95%)", "false alarms (95%)", "on the spot", "errors"}}
	for _, s := range g.Reviewers {
		t = append(t, []string{g.Short(s.Name), words.Ranged(s.Detection, s.DetectionInterval), words.Ranged(s.FalsePositives, s.FalsePositiveInterval), words.Percent(s.Located), fmt.Sprint(s.Errors)})
	}
	for _, s := range g.References {
		t = append(t, []string{"(" + s.Name + ")", words.Ranged(s.Detection, s.DetectionInterval), words.Ranged(s.FalsePositives, s.FalsePositiveInterval), "", ""})
	}
	return t
}

var testsMeaning = map[string]string{grade.Killed: "tests kill", grade.Missed: "tests miss", grade.MissedProved: "tests miss, proved"}

// Breakdown has the share of each sort of case that each reviewer flags.
func (g Grade) Breakdown() [][]string {
	if len(g.Reviewers) == 0 {
		return nil
	}
	t := [][]string{{"flagged, by case", "cases"}}
	for _, s := range g.Reviewers {
		t[0] = append(t[0], g.Short(s.Name))
	}
	add := func(by func(grade.Score) map[string]grade.Rates, bugs bool, label func(string) string) {
		first := by(g.Reviewers[0])
		for _, key := range slices.Sorted(maps.Keys(first)) {
			n := first[key].Controls
			if bugs {
				n = first[key].Bugs
			}
			row := []string{label(key), fmt.Sprint(n)}
			for _, s := range g.Reviewers {
				if r := by(s)[key]; bugs {
					row = append(row, words.Percent(r.Detection))
				} else {
					row = append(row, words.Percent(r.FalsePositives))
				}
			}
			if n > 0 {
				t = append(t, row)
			}
		}
	}
	operators := func(s grade.Score) map[string]grade.Rates { return s.ByOperator }
	add(operators, true, func(key string) string { return "bug: " + key })
	add(func(s grade.Score) map[string]grade.Rates { return s.BySeverity }, true, func(key string) string { return "severity: " + key })
	add(func(s grade.Score) map[string]grade.Rates { return s.ByTests }, true, func(key string) string { return testsMeaning[key] })
	add(func(s grade.Score) map[string]grade.Rates {
		return map[string]grade.Rates{"": *cmp.Or(s.Doubtful, &grade.Rates{})}
	}, true, func(string) string { return "left out: may change nothing" })
	add(operators, false, func(key string) string { return "control: " + key })
	return t
}

var rateNames = map[string]string{"detection_rate": "Detection", "false_positive_rate": "False alarms", "located_rate": "On the spot"}

// Differences has a sentence for each comparison of two reviewers, and for each one's foresight.
func (g Grade) Differences() (lines []string) {
	for _, c := range g.Comparisons {
		lines = append(lines, g.difference(c))
	}
	for _, s := range g.Reviewers {
		if f := s.Foresight; f != nil {
			lines = append(lines, fmt.Sprintf("%s detects %s of %s, and %s of %s. %s", g.Short(s.Name), words.Percent(f.Planted.Detection),
				words.Count(f.Planted.BugsAnswered, "planted bug"), words.Percent(f.Real.Detection), words.Count(f.Real.BugsAnswered, "real one"), foresights[f.Verdict]))
		}
	}
	return lines
}

var foresights = map[string]string{
	grade.Foretells:  fmt.Sprintf("The first rate foretells the second, within %.0f points.", 100*grade.Near),
	"higher":         "Planted bugs flatter it.",
	"lower":          "It does better on real bugs than planted ones foretell.",
	grade.CannotTell: "Those are too few to tell whether one rate foretells the other; about 50 of each may be enough.",
}

func (g Grade) difference(c grade.Comparison) string {
	more, fewer, low, high := g.Short(c.A), g.Short(c.B), c.Interval[0], c.Interval[1]
	if c.Difference < 0 {
		more, fewer, low, high = fewer, more, -high, -low
	}
	text := fmt.Sprintf("%s: %s is %.0f points above %s", rateNames[c.Rate], more, 100*math.Abs(c.Difference), fewer)
	switch {
	case c.Difference == 0:
		return fmt.Sprintf("%s: %s and %s are level on %s.", rateNames[c.Rate], more, fewer, words.Count(c.Cases, "case"))
	case c.Verdict != grade.CannotTell:
		return fmt.Sprintf("%s, which is more than chance (95%% interval %.0f to %.0f).", text, 100*low, 100*high)
	case c.Groups > 0 && c.Groups < c.Cases:
		text += fmt.Sprintf(", but we cannot tell that from chance, since the %d cases come from only %d of your commits or functions.", c.Cases, c.Groups)
	default:
		text += fmt.Sprintf(", but we cannot tell that from chance on %s.", words.Count(c.Cases, "case"))
	}
	if c.Needed == 0 {
		return text + " It would take many more cases to settle."
	}
	return fmt.Sprintf("%s About %d cases, each from another commit or function, would settle it.", text, c.Needed)
}

// Facts are a reviewer's time, cost and steadiness, and its last grade.
func (g Grade) Facts(s grade.Score) string {
	facts := []string{words.Seconds(s.MedianSeconds) + " a review"}
	if s.SecondsPerCatch != nil {
		facts = append(facts, fmt.Sprintf("%s and $%.4f for each catch", words.Seconds(*s.SecondsPerCatch), *s.CostPerCatch))
	}
	if s.Flips != nil {
		facts = append(facts, "answers flip on "+words.Percent(s.Flips)+" of the cases")
	}
	if s.Extracted > 0 {
		facts = append(facts, "a model read "+words.Count(s.Extracted, "answer")+" from prose")
	}
	for _, row := range slices.Backward(g.History) {
		if row.Reviewer == s.Name && row.Kind == g.Kind && row.StartedAt < g.StartedAt {
			cases := "other"
			if row.CasesOf == g.CasesOf {
				cases = "the same"
			}
			facts = append(facts, fmt.Sprintf("last time %s and %s, on %s cases", words.Percent(row.Detection), words.Percent(row.FalsePositives), cases))
			break
		}
	}
	return strings.Join(facts, "; ")
}

// Mistakes are a reviewer's of one sort.
type Mistakes struct {
	Title string
	List  []grade.Mistake
}

// MistakesOf leaves out the sorts of which there are none.
func MistakesOf(s grade.Score) []Mistakes {
	return slices.DeleteFunc([]Mistakes{{"Missed", s.Misses}, {"False alarm", s.FalseAlarms}, {"Error", s.Failures}}, func(m Mistakes) bool { return len(m.List) == 0 })
}

// Where is a case's place. A real commit has no one line that matters.
func Where(l grade.Label) string {
	if !l.Bug && l.Kind == grade.Commit {
		return strings.TrimSpace(fmt.Sprintf("commit %.10s %s", l.Group, l.Subject))
	}
	if l.Kind == grade.Fix {
		return fmt.Sprintf("%s:%d %s: %s", l.File, l.Line, l.Operator, l.Subject)
	}
	return fmt.Sprintf("%s:%d %s", l.File, l.Line, l.Operator)
}
