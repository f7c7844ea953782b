package report

import (
	"fmt"
	"strings"

	"cerebrum/internal/store"
	"cerebrum/internal/words"
)

// A comment on GitHub holds 65,536 characters.
const (
	commentRoom = 55_000
	// openInComment is how many gaps are shown before the rest are folded.
	openInComment = 5
	mostModules   = 50
)

// Markdown fits a pull request's comment.
func (rs Results) Markdown() ([]byte, error) {
	var m markdown
	m.linef("## Mutation testing\n")
	if c := rs.Command; c != nil && c.Gate != nil {
		m.linef("**%s**\n", gateLine(c.Gate))
	} else if c != nil && c.Failure != "" {
		m.linef("**The run failed.**\n")
		m.code("text", fmt.Sprintf("%.3000s", c.Failure))
	}
	if len(rs.Runs) == 0 {
		m.linef("%s\n", rs.nothing())
	} else {
		m.table(scoreTable(rs.Runs[:min(mostModules, len(rs.Runs))]))
	}
	var uncovered []store.Line
	for _, r := range rs.Runs {
		if uncovered = append(uncovered, r.Uncovered...); r.turnover() != "" && len(rs.Runs) < listed {
			m.linef("Survivors in %s: %s.\n", r.Module, r.turnover())
		}
	}
	if uncovered != nil {
		m.linef("**%s that no test runs:** %s\n", words.Count(len(uncovered), "line"), lineList(uncovered))
	}
	for _, n := range rs.notices() {
		m.linef("**%s:**\n", n.Title)
		for _, line := range n.Lines {
			m.linef("- %s", line)
		}
		m.linef("")
	}
	m.gaps(rs)
	return m.out.Bytes(), nil
}

func scoreTable(runs []Run) table {
	t := table{{"Module", "Score", "Caught", "Survived", "Lines not run", "Note"}}
	for _, r := range runs {
		score, uncovered := words.Percent(r.EstimatedScore), "-"
		var notes []string
		if r.Interval != nil {
			notes = append(notes, "estimated from a sample: "+words.Ranged(r.EstimatedScore, r.Interval))
		}
		if r.Shard != "" {
			notes = append(notes, "only shard "+r.Shard)
		}
		if r.Hunt {
			notes = append(notes, "a hunt, so no fair sample")
		}
		if !r.Complete {
			notes = append(notes, "unfinished")
		}
		if r.Change != nil {
			notes = append(notes, r.Change.String())
		}
		if r.Uncovered != nil && r.InstrumentedLines != nil {
			uncovered = fmt.Sprint(len(r.Uncovered))
		}
		t = append(t, []string{fmt.Sprintf("%.80s", r.Module), score, fmt.Sprint(r.Caught()), fmt.Sprint(r.Survived), uncovered, strings.Join(notes, "; ")})
	}
	return t
}

// changes are a diff's first lines without its context.
func changes(diff string) (lines []string) {
	for _, line := range body(diff) {
		if strings.HasPrefix(line, "-") || strings.HasPrefix(line, "+") {
			lines = append(lines, fmt.Sprintf("%.200s", line))
		}
	}
	return lines[:min(len(lines), 2*listed)]
}

func changedLines(diff string) string { return strings.Join(changes(diff), "\n") }

func (m *markdown) gaps(rs Results) {
	open, survivors := OpenGaps(rs.Runs...)
	if open == nil {
		return
	}
	proved := map[string]Survivor{}
	for _, r := range rs.Runs {
		for _, s := range r.Survivors {
			if s.TestProved {
				proved[s.Gap] = s
			}
		}
	}
	m.linef("### %s in the tests, from %s that they miss\n", words.Count(len(open), "gap"), words.Count(survivors, "bug"))
	shown := 0
	for _, g := range open {
		if m.out.Len() > commentRoom {
			break
		} else if shown++; shown == openInComment+1 {
			m.linef("<details><summary>More gaps</summary>\n")
		}
		m.linef("**%s:%d** (%s, %s) %s\n", g.File, g.Line, g.ID, size(g), g.Summary)
		m.code("diff", changedLines(g.Example().Readable()))
		m.linef("%s\n", advice(g))
		if s, has := proved[g.ID]; has {
			m.linef("A proved test, for %s:\n", s.Proof.TestFile)
			m.code("", fmt.Sprintf("%.1500s", s.SuggestedTest))
		}
	}
	if shown > openInComment {
		m.linef("</details>\n")
	}
	if shown < len(open) {
		m.linef("%d more do not fit in a comment.\n", len(open)-shown)
	}
	m.linef("If a gap does not matter, accept it:\n")
	m.code("sh", rs.Self+" accept ID --reason TEXT")
}
