package report

import (
	"fmt"
	"slices"
	"strings"

	"cerebrum/internal/store"
)

// Trend adds a table of one module's runs, which come oldest first and are shown newest first.
func (p *Page) Trend(runs []store.Run) {
	const row = "%-23s %7s %8s %8s %8s %7s  %-7s  %s"
	p.Linef("%s  last %s", p.paint(bold, runs[0].Module), Count(len(runs), "run"))
	p.Linef("%s", p.paint(faint, strings.TrimSpace(fmt.Sprintf(row, "run", "score", "weighted", "severity", "coverage", "mutants", "commit", ""))))
	sampled := false
	for _, r := range slices.Backward(runs) {
		score, severity, commit := percent(r.EstimatedScore), "-", "-"
		if r.Interval != nil {
			score, sampled = "~"+score, true
		}
		if r.SurvivorSeverity != nil {
			severity = fmt.Sprintf("%.2f", *r.SurvivorSeverity)
		}
		if r.Commit != nil {
			commit = fmt.Sprintf("%.7s", *r.Commit)
		}
		p.Linef(row, r.ID, score, percent(r.WeightedScore), severity, percent(r.Coverage), fmt.Sprint(r.Caught()+r.Survived), commit, kind(r))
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
	words := []string{r.Operator}
	if r.Model != nil && strings.Contains(r.Operator, "llm") {
		words = append(words, r.Model.Name)
	}
	switch r.Strategy {
	case "llm-risk":
		words = append(words, "by risk")
	case "changed":
		words = append(words, "diff")
	}
	if r.Focus != "" {
		words = append(words, "on "+r.Focus)
	}
	if words = append(words, r.Paths...); !r.Complete {
		words = append(words, "unfinished")
	}
	return strings.Join(words, " ")
}
