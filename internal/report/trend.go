package report

import (
	"fmt"
	"slices"
	"strings"

	"cerebrum/internal/store"
	"cerebrum/internal/words"
)

// Trend adds a table of one module's runs, which come oldest first and are shown newest first.
func (p *Page) Trend(runs []store.Run) {
	const row = "%-23s %7s %8s %8s %8s %7s  %-7s  %s"
	p.Linef("%s  last %s", p.paint(bold, runs[0].Module), words.Count(len(runs), "run"))
	p.Linef("%s", p.paint(faint, strings.TrimSpace(fmt.Sprintf(row, "run", "score", "weighted", "severity", "coverage", "mutants", "commit", ""))))
	sampled := false
	for _, r := range slices.Backward(runs) {
		score, severity, commit := words.Percent(r.EstimatedScore), "-", "-"
		if r.Interval != nil {
			score, sampled = "~"+score, true
		}
		if r.SurvivorSeverity != nil {
			severity = fmt.Sprintf("%.2f", *r.SurvivorSeverity)
		}
		if r.Commit != nil {
			commit = fmt.Sprintf("%.7s", *r.Commit)
		}
		p.Linef(row, r.ID, score, words.Percent(r.WeightedScore), severity, words.Percent(r.Coverage), fmt.Sprint(r.Caught()+r.Survived), commit, kind(r))
	}
	note := "severity is the survivors' mean, from 1 (low) to 4 (critical)"
	if sampled {
		note += "; ~ is an estimate from a sample"
	}
	if slices.ContainsFunc(runs, func(r store.Run) bool { return kind(r) != kind(runs[0]) }) {
		note += "\nonly runs with the same words in the last column can be compared, and diffs never"
	}
	for line := range strings.SplitSeq(note, "\n") {
		p.Linef("%s", p.paint(faint, line))
	}
}

// kind says what sets a run apart from others, whose scores it cannot be compared with.
func kind(r store.Run) string {
	marks := []string{r.Operator}
	if r.Model != nil && strings.Contains(r.Operator, "llm") {
		marks = append(marks, r.Model.Name)
	}
	switch r.Strategy {
	case "llm-risk":
		marks = append(marks, "by risk")
	case "changed":
		marks = append(marks, "diff")
	}
	if r.Focus != "" {
		marks = append(marks, "on "+r.Focus)
	}
	if marks = append(marks, r.Paths...); !r.Complete {
		marks = append(marks, "unfinished")
	}
	return strings.Join(marks, " ")
}
