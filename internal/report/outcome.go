package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"cerebrum/internal/store"
	"cerebrum/internal/words"
)

// listed is how many entries of a list stand beside a score.
const listed = 10

func gateLine(g *store.Gate) string {
	return map[string]string{store.GatePassed: "Gate passed: ", store.GateFailed: "Gate failed: ", store.GateUnsure: "The gate cannot say: "}[g.Result] + g.Message
}

// notice is a heading with what falls under it.
type notice struct {
	Title string   `json:"title"`
	Lines []string `json:"lines"`
}

// notices lists what a reader must know beside the scores.
func (rs Results) notices() []notice {
	return append(omissionNotices(rs.omissions()), exemptionNotices(rs.Command)...)
}

// firstOf has a line for each of the first items, and one that counts the rest.
func firstOf[T any](items []T, line func(T) string) (lines []string) {
	for _, item := range items[:min(len(items), listed)] {
		lines = append(lines, line(item))
	}
	if len(items) > listed {
		lines = append(lines, fmt.Sprintf("and %d more", len(items)-listed))
	}
	return lines
}

func exemptionNotices(c *store.Command) (all []notice) {
	if c == nil {
		return nil
	}
	if added := c.Exemptions.Added; len(added) > 0 {
		all = append(all, notice{"The diff adds " + words.Count(len(added), "exemption"), firstOf(added, exemptionLine)})
	}
	if idle := c.Exemptions.Idle; len(idle) > 0 {
		all = append(all, notice{words.Count(len(idle), "exemption") + " matching nothing, and so due for removal", firstOf(idle, exemptionLine)})
	}
	return all
}

func exemptionLine(e store.Exemption) string {
	what := cmp.Or(e.Mark, "cerebrum:ignore")
	if e.ID != "" {
		what = "accepted " + e.ID
	}
	return strings.TrimSuffix(fmt.Sprintf("%s:%d %.200s: %.200s", e.File, e.Line, what, e.Reason), ": ")
}

func (rs Results) nothing() string {
	switch {
	case rs.Command != nil && rs.Command.Failure != "":
		return "No run was stored."
	case rs.Command != nil && len(rs.Command.Unread) > 0:
		return "Nothing that could be read has a line to mutate, so no run was stored."
	case rs.Command != nil && rs.Command.Diff:
		return "Nothing to mutate in the diff, so no run was stored."
	}
	return "Nothing to mutate, so no run was stored."
}

func (p *Page) notices(all []notice) {
	for _, n := range all {
		p.Linef("\n%s", p.paint(yellow, n.Title))
		for _, line := range n.Lines {
			p.Linef("  %s", line)
		}
	}
}

// Results adds each run's summary, the notices, the gate and what to type next.
func (p *Page) Results(rs Results) {
	if len(rs.Runs) == 0 {
		p.Linef("%s", rs.nothing())
	}
	gated := rs.Command != nil && rs.Command.Gate != nil
	for i, r := range rs.Runs {
		if i > 0 {
			p.Linef("")
		}
		p.summary(r, gated || r.Strategy == "changed")
	}
	p.notices(rs.notices())
	if rs.Command != nil && rs.Command.ShardDirs != nil {
		if slices.ContainsFunc(rs.Runs, func(r Run) bool { return !r.Complete }) {
			p.Linef("\nThis shard is unfinished, so `%s merge` refuses it. The same command carries on.", rs.Self)
			return
		}
		p.Linef("\nGive this to `%s merge`, with the other shards:", rs.Self)
		for _, dir := range rs.Command.ShardDirs {
			p.Linef("  %s", dir)
		}
		return
	}
	if p.next(rs.Runs, rs.Self); gated && rs.Command.Gate.Result == store.GatePassed {
		p.Linef("\n%s", p.paint(green, gateLine(rs.Command.Gate)))
	} else if gated && !rs.FailureFollows {
		p.Linef("\n%s", p.paint(red, gateLine(rs.Command.Gate)))
	}
}
