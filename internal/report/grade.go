package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"cerebrum/internal/grade"
	"cerebrum/internal/shortname"
	"cerebrum/internal/store"
	"cerebrum/internal/words"
)

// Grade is a stored grade, with all the history's rows.
type Grade struct {
	grade.Result
	History []store.GradeRow
}

// table is cells of plain text. The first row is the heading.
type table [][]string

func ranged(share *float64, interval *[2]float64) string {
	if share == nil {
		return "-"
	}
	return fmt.Sprintf("%s (%.0f-%.0f)", words.Percent(share), 100*interval[0], 100*interval[1])
}

// short is a reviewer's name as tables show it.
func (g Grade) short(name string) string {
	names := []string{name}
	for _, s := range g.Reviewers {
		names = append(names, s.Name)
	}
	return shortname.Of(names, words.OneLine)[name]
}

// makeup describes the cases in sentences.
func (g Grade) makeup() []string {
	m := g.Cases
	first := fmt.Sprintf("%s of %s, and %s", words.Count(m.Bugs, "bug"), words.Count(m.Operators, "kind"), words.Count(m.Controls, "control"))
	if g.Kind == grade.Edit {
		first += fmt.Sprintf(", of which %d rewrite code.", m.Rewrites)
	} else {
		first += fmt.Sprintf(", from %s and %s.", words.Count(m.Commits, "commit"), words.Count(m.NewFunctions, "new function"))
	}
	lines := []string{first}
	if m.PresumedClean {
		lines = append(lines, "The controls are your own code, and only presumed clean: a false alarm may be a real bug.")
	}
	if missed := m.Tests[grade.Missed]; len(m.Tests) == 0 {
		lines = append(lines, "No tests were run, so some of the bugs may change nothing.")
	} else if missed > 0 {
		lines = append(lines, fmt.Sprintf("The tests miss %s with no proved test, which may change nothing.", words.Count(missed, "bug")))
	}
	if !g.Complete {
		lines = append(lines, "The grade did not finish. The same command carries on.")
	}
	return lines
}

func (g Grade) rates() table {
	t := table{{"reviewer", "detects (95%)", "false alarms (95%)", "on the spot", "errors"}}
	for _, s := range g.Reviewers {
		t = append(t, []string{g.short(s.Name), ranged(s.Detection, s.DetectionInterval), ranged(s.FalsePositives, s.FalsePositiveInterval), words.Percent(s.Located), fmt.Sprint(s.Errors)})
	}
	for _, s := range g.References {
		t = append(t, []string{"(" + s.Name + ")", ranged(s.Detection, s.DetectionInterval), ranged(s.FalsePositives, s.FalsePositiveInterval), "", ""})
	}
	return t
}

var testsMeaning = map[string]string{grade.Killed: "tests kill", grade.Missed: "tests miss", grade.MissedProved: "tests miss, proved"}

// breakdown has the share of each sort of case that each reviewer flags.
func (g Grade) breakdown() table {
	if len(g.Reviewers) == 0 {
		return nil
	}
	t := table{{"flagged, by case", "cases"}}
	for _, s := range g.Reviewers {
		t[0] = append(t[0], g.short(s.Name))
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
	add(operators, false, func(key string) string { return "control: " + key })
	return t
}

var rateNames = map[string]string{"detection_rate": "Detection", "false_positive_rate": "False alarms", "located_rate": "On the spot"}

func (g Grade) comparisons() (lines []string) {
	for _, c := range g.Comparisons {
		verdict := c.Verdict
		if verdict != grade.CannotTell {
			verdict = g.short(c.A) + " is " + verdict
		}
		lines = append(lines, fmt.Sprintf("%s, %s less %s: %+.1f points (%+.0f to %+.0f); %s",
			rateNames[c.Rate], g.short(c.A), g.short(c.B), 100*c.Difference, 100*c.Interval[0], 100*c.Interval[1], verdict))
	}
	return lines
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

type mistakes struct {
	Title string
	List  []grade.Mistake
}

func mistakesOf(s grade.Score) []mistakes {
	return slices.DeleteFunc([]mistakes{{"Missed", s.Misses}, {"False alarm", s.FalseAlarms}, {"Error", s.Failures}}, func(m mistakes) bool { return len(m.List) == 0 })
}

// where is a case's place. A real commit has no one line that matters.
func where(l grade.Label) string {
	if !l.Bug && l.Kind == grade.Commit {
		return fmt.Sprintf("commit %.10s", l.Group)
	}
	return fmt.Sprintf("%s:%d %s", l.File, l.Line, l.Operator)
}

func (p *Page) table(t table) {
	widths := map[int]int{}
	for _, row := range t {
		for i, cell := range row {
			widths[i] = max(widths[i], len([]rune(words.OneLine(cell))))
		}
	}
	for n, row := range t {
		line := ""
		for i, cell := range row {
			line += fmt.Sprintf("%-*s  ", widths[i], words.OneLine(cell))
		}
		if n == 0 {
			p.Linef("%s", p.paint(faint, strings.TrimSpace(line)))
		} else {
			p.Linef("%s", line)
		}
	}
}

// Grade adds a grade. Unless in full, it shows only the first few of each reviewer's mistakes.
func (p *Page) Grade(g Grade, full bool, cerebrum string) {
	p.Linef("%s  %s", p.paint(bold, "Grade "+g.ID), p.paint(faint, fmt.Sprintf("%s cases, seed %d", g.Kind, g.Seed)))
	for _, line := range g.makeup() {
		p.Linef("%s", line)
	}
	for _, t := range []table{g.rates(), g.breakdown()} {
		if t != nil {
			p.Linef("")
			p.table(t)
		}
	}
	if len(g.Comparisons) > 0 {
		p.Linef("")
	}
	for _, line := range g.comparisons() {
		p.Linef("%s", line)
	}
	more := false
	for _, s := range g.Reviewers {
		p.Linef("\n%s: %s", p.paint(bold, g.short(s.Name)), g.Facts(s))
		for _, group := range mistakesOf(s) {
			if !full && len(group.List) > mistakesShown {
				group.List, more = group.List[:mistakesShown], true
			}
			for _, m := range group.List {
				p.mistake(group.Title, m, full)
			}
		}
	}
	if more {
		p.Linef("\n%s grade --show %s   %s", cerebrum, g.ID, p.paint(faint, "# every miss and false alarm"))
	}
}

func (p *Page) mistake(title string, m grade.Mistake, full bool) {
	p.shortf("%s %s  %s", p.paint(yellow, title), where(m.Label), p.paint(faint, m.Name))
	if title != "Error" {
		p.shortDiff(m.Diff)
	}
	if said := cmp.Or(m.Said, "(it said nothing more)"); full {
		p.block("  ", said)
	} else {
		p.shortf("  %s %.200s", p.paint(faint, "|"), said)
	}
}

// GradeTrend adds the history's grades, newest first.
func (p *Page) GradeTrend(rows []store.GradeRow) {
	if len(rows) == 0 {
		p.Linef("No grade is stored yet.")
		return
	}
	var names []string
	for _, r := range rows {
		names = append(names, r.Reviewer)
	}
	short := shortname.Of(names, words.OneLine)
	t := table{{"grade", "reviewer", "detects", "false alarms", "errors", "bugs", "kind", "cases of"}}
	for _, r := range slices.Backward(rows) {
		t = append(t, []string{r.ID, short[r.Reviewer], words.Percent(r.Detection), words.Percent(r.FalsePositives), fmt.Sprint(r.Errors), fmt.Sprint(r.Bugs), r.Kind, r.CasesOf[max(0, len(r.CasesOf)-6):]})
	}
	p.table(t)
}

// Markdown is the grade as a page.
func (g Grade) Markdown() ([]byte, error) {
	var m markdown
	m.linef("## Grade %s\n", g.ID)
	m.linef("%s\n", strings.Join(g.makeup(), " "))
	m.table(g.rates())
	m.table(g.breakdown())
	for _, line := range g.comparisons() {
		m.linef("- %s", line)
	}
	for _, s := range g.Reviewers {
		m.linef("\n### %s\n\n%s.\n", s.Name, g.Facts(s))
		for _, group := range mistakesOf(s) {
			m.linef("<details><summary>%s: %d</summary>\n", verbatim(group.Title), len(group.List))
			for _, mistake := range group.List {
				m.linef("%s (%s)\n", where(mistake.Label), mistake.Name)
				m.code("diff", strings.Join(body(mistake.Diff), "\n"))
				m.code("text", mistake.Said)
			}
			m.linef("</details>\n")
		}
	}
	return m.out.Bytes(), nil
}

// mistakesShown is how many of each kind a summary has.
const mistakesShown = 3
