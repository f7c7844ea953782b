package report

import (
	"cerebrum/internal/grade"
	"cerebrum/internal/report/scorecard"
	"cerebrum/internal/shortname"
	"cerebrum/internal/store"
	"cerebrum/internal/words"
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// table is cells of plain text. The first row is the heading.
type table [][]string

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
func (p *Page) Grade(g scorecard.Grade, full bool, cerebrum string) {
	p.Linef("%s  %s", p.paint(bold, "Grade "+g.ID), p.paint(faint, fmt.Sprintf("%s cases, seed %d", g.Kind, g.Seed)))
	for _, line := range g.Makeup() {
		p.Linef("%s", line)
	}
	for _, t := range []table{g.Rates(), g.Breakdown()} {
		if t != nil {
			p.Linef("")
			p.table(t)
		}
	}
	if len(g.Comparisons) > 0 {
		p.Linef("")
	}
	for _, line := range g.Differences() {
		p.Linef("%s", line)
	}
	more := false
	for _, s := range g.Reviewers {
		p.Linef("\n%s: %s", p.paint(bold, g.Short(s.Name)), g.Facts(s))
		for _, group := range scorecard.MistakesOf(s) {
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
	p.shortf("%s %s  %s", p.paint(yellow, title), scorecard.Where(m.Label), p.paint(faint, m.Name))
	if title != "Error" && (m.Bug || m.Kind == grade.Edit) {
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

// GradeMarkdown is a grade as a page.
func GradeMarkdown(g scorecard.Grade) ([]byte, error) {
	var m markdown
	m.linef("## Grade %s\n", g.ID)
	m.linef("%s\n", strings.Join(g.Makeup(), " "))
	m.table(g.Rates())
	m.table(g.Breakdown())
	for _, line := range g.Differences() {
		m.linef("- %s", line)
	}
	for _, s := range g.Reviewers {
		m.linef("\n### %s\n\n%s.\n", s.Name, g.Facts(s))
		for _, group := range scorecard.MistakesOf(s) {
			m.linef("<details><summary>%s: %d</summary>\n", verbatim(group.Title), len(group.List))
			for _, mistake := range group.List {
				m.linef("%s (%s)\n", scorecard.Where(mistake.Label), mistake.Name)
				m.code("diff", mistake.Diff)
				m.code("text", mistake.Said)
			}
			m.linef("</details>\n")
		}
	}
	return m.out.Bytes(), nil
}

// mistakesShown is how many of each kind a summary has.
const mistakesShown = 3

// GradeHTML is a grade as one page.
func GradeHTML(g scorecard.Grade) ([]byte, error) {
	return renderPage("grade.tmpl", "Reviewers graded", g.Page(), false)
}
