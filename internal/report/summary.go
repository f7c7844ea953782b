package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"cerebrum/internal/mutant"
	"cerebrum/internal/store"
	"cerebrum/internal/words"
)

// A summary shows bestShown gaps, so that it fits 24 lines. That of a diff or a gate shows
// up to toActOn.
const (
	bestShown = 2
	toActOn   = 20
)

// summary adds a run's score and its best gaps.
func (p *Page) summary(r Run, actOn bool) {
	p.heading(r.Run)
	p.score(r)
	if cached := len(r.Records) - len(slices.DeleteFunc(slices.Clone(r.Records), func(r mutant.Record) bool { return r.Cached })); cached > 0 {
		p.Linef("%s; %d from the cache", Counts(r.Tally), cached)
	} else {
		p.Linef("%s", Counts(r.Tally))
	}
	if r.Coverage != nil {
		p.Linef("Line coverage %s, severity-weighted score %s", words.Percent(r.Coverage), words.Percent(r.WeightedScore))
	}
	if len(r.Uncovered) > 0 {
		what := "line"
		if r.Strategy == "changed" {
			what = "changed line"
		}
		p.shortf("%s that no test runs: %s", p.paint(yellow, words.Count(len(r.Uncovered), what)), lineList(r.Uncovered))
	}
	p.changedTests(r.Records)
	if r.Audit != nil {
		p.Linef("Audit: the command runner agrees with %d of %d verdicts", r.Audit.Checked-len(r.Audit.Disagreed), r.Audit.Checked)
	}
	p.Spending(r.Run)
	if turnover := r.turnover(); turnover != "" {
		p.Linef("Survivors: %s", turnover)
	}
	if accepted := len(slices.DeleteFunc(slices.Clone(r.Survivors), func(s Survivor) bool { return s.Accepted == "" })); accepted > 0 {
		p.Linef("%s accepted", words.Count(accepted, "survivor"))
	}
	if actOn {
		p.bestGaps(r, toActOn)
	} else {
		p.bestGaps(r, bestShown)
	}
}

// changedTests names the mutants that the tests of a diff's base caught, and that now survive.
func (p *Page) changedTests(records []mutant.Record) {
	reached := slices.DeleteFunc(slices.Clone(records), func(r mutant.Record) bool { return r.CaughtAtBase == nil })
	if len(reached) == 0 {
		return
	}
	lost := slices.DeleteFunc(mutant.Survivors(reached), func(r mutant.Record) bool { return !r.Gated() })
	text := fmt.Sprintf("The changed tests reach %s; %d that the base's tests caught now survive", words.Count(len(reached), "more mutant"), len(lost))
	p.notices([]notice{{text, firstOf(lost, func(r mutant.Record) string { return fmt.Sprintf("%s %s:%d", r.ID, r.File, r.Line) })}})
}

func (p *Page) heading(r store.Run) {
	facts := []string{"run " + r.ID}
	if r.Seed != nil && r.Operator != string(mutant.FromFile) {
		facts = append(facts, fmt.Sprintf("seed %d", *r.Seed))
	}
	p.Linef("%s  %s", p.paint(bold, r.Module), p.paint(faint, strings.Join(append(facts, words.Seconds(r.Duration)), ", ")))
}

func (p *Page) score(r Run) {
	if r.Shard != "" {
		p.Linef("%s", p.paint(yellow, "Shard "+r.Shard+": this is only a part of the run."))
	}
	if !r.Complete {
		p.Linef("%s", p.paint(yellow, "The run did not finish; this is the score of its first "+words.Count(r.Total(), "mutant")+"."))
	}
	if r.MutationScore == nil {
		p.Linef("No score: no mutant was caught or missed")
		return
	}
	change := ""
	if r.Change != nil {
		change = ", " + r.Change.String()
	}
	if r.Interval != nil {
		of := ""
		if r.Strategy == "llm-risk" {
			of = " and weighted by risk"
		}
		p.Linef("%s (95%% interval %s to %s), estimated from a sample%s", p.paint(bold, "Score "+words.Percent(r.EstimatedScore)),
			words.Percent(&r.Interval[0]), words.Percent(&r.Interval[1]), of)
		sample := fmt.Sprintf("In the sample, %d of %d were caught", r.Caught(), r.Caught()+r.Survived)
		if words.Percent(r.MutationScore) != words.Percent(r.EstimatedScore) {
			sample += fmt.Sprintf(" (%s); the estimate weighs files by size", words.Percent(r.MutationScore))
		}
		if p.Linef("%s", sample); r.Change != nil {
			p.Linef("Change: %s", r.Change)
		}
		return
	}
	p.Linef("%s (%d of %d caught)%s", p.paint(bold, "Score "+words.Percent(r.MutationScore)), r.Caught(), r.Caught()+r.Survived, change)
	if r.Hunt {
		p.Linef("%s", huntNote)
	}
}

const huntNote = "This was a hunt: the bugs were aimed at what the tests miss, so its score is no fair sample."

// Counts spells out the statuses that occur.
func Counts(t mutant.Tally) string {
	var parts []string
	for _, c := range []struct {
		n    int
		name string
	}{
		{t.Killed, "killed"}, {t.Timeout, "timed out"}, {t.Survived, "survived"}, {t.BuildError, "invalid"},
		{t.NoCoverage, "uncovered"}, {t.Equivalent, "equivalent"}, {t.Flaky, "flaky"}, {t.Error, "not judged"},
	} {
		if c.n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", c.n, c.name))
		}
	}
	return cmp.Or(strings.Join(parts, ", "), "0 mutants")
}

// Usage adds what a model was asked, unless u is nil.
func (p *Page) Usage(u *store.Usage, costUSD float64) {
	if u != nil {
		p.Linef("%s: %s, %d cached, %d tokens in, %d out, $%.4f", u.Name, words.Count(u.Calls, "call"), u.CachedCalls, u.InputTokens, u.OutputTokens, costUSD)
	}
}

// Spending adds what a run asked of the model, and what it skipped.
func (p *Page) Spending(r store.Run) {
	p.Usage(r.Model, r.CostUSD)
	if y := r.Yield; y != nil {
		each := ""
		if y.CostPerValid != nil {
			each = fmt.Sprintf(", $%.4f for each valid one", *y.CostPerValid)
		}
		p.Linef("Yield: %d proposed, %d valid (%d after a repair), %d duplicate%s", y.Proposed, y.Valid, y.Repaired, y.Duplicate, each)
	}
	if len(r.Skipped) > 0 {
		p.Linef("Skipped: %s", store.Causes(r.Skipped))
	}
	if len(r.SkippedFiles) > 0 {
		p.Linef("Files skipped: %s", store.Causes(r.SkippedFiles))
	}
}

func lineList(lines []store.Line) string {
	var parts []string
	for i, l := range lines[:min(len(lines), 8)] {
		if i > 0 && l.File == lines[i-1].File {
			parts = append(parts, fmt.Sprint(l.Line))
		} else {
			parts = append(parts, fmt.Sprintf("%s:%d", l.File, l.Line))
		}
	}
	if len(parts) < len(lines) {
		parts = append(parts, "…")
	}
	return strings.Join(parts, ", ")
}

// next adds what to type after a run. cerebrum is the start of a command for this project.
func (p *Page) next(runs []Run, cerebrum string) {
	var steps [][2]string
	if i := slices.IndexFunc(runs, func(r Run) bool { return len(r.Gaps) > 0 && r.Gaps[0].Open > 0 }); i >= 0 {
		steps = [][2]string{
			{"show " + runs[i].Gaps[0].ID, "the first gap in full"},
			{"report --gaps", "all of them; --open shows them in their source"},
			{"recheck", "after you add a test"},
		}
		if runs[i].Model != nil {
			steps = append(steps, [2]string{"kill", "proved tests for them"})
		}
	}
	if len(runs) > 0 && runs[0].Operator == string(mutant.FromRules) {
		steps = append(steps, [2]string{"run --operator llm", "subtler bugs, with ANTHROPIC_API_KEY set"})
	}
	if steps != nil {
		p.Linef("")
	}
	for _, step := range steps {
		p.Linef("%s %-20s %s", cerebrum, step[0], p.paint(faint, "# "+step[1]))
	}
}
