package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"cerebrum/internal/gaps"
	"cerebrum/internal/mutant"
	"cerebrum/internal/words"
)

// bestGaps adds the first few of a run's open gaps.
func (p *Page) bestGaps(r Run, most int) {
	open, survivors := OpenGaps(r)
	if open == nil {
		return
	}
	title := fmt.Sprintf("%s in the tests, from %s", words.Count(len(open), "gap"), words.Count(survivors, "survivor"))
	if len(open) > most {
		title += fmt.Sprintf("; the first %d", most)
	}
	p.Linef("\n%s", p.paint(bold, title))
	for _, g := range open[:min(len(open), most)] {
		p.gap(g, 0)
	}
}

// Gaps adds every gap of a run.
func (p *Page) Gaps(r Run) {
	p.heading(r.Run)
	p.Linef("%s in the tests, from %s", words.Count(len(r.Gaps), "gap"), words.Count(len(r.Survivors), "survivor"))
	for _, g := range r.Gaps {
		p.Linef("")
		if p.gap(g, linesShown); g.Open > min(len(g.Lines()), 1+linesShown) {
			p.Linef("  %s", p.paint(faint, fmt.Sprintf("`show %s` lists all %d.", g.ID, g.Open)))
		}
	}
}

// linesShown is how many of a gap's further lines are shown where there is room.
const linesShown = 5

// further splits a gap's other lines into those to show, in their order, and a few words on the rest.
func further(g gaps.Gap, most int) (shown []mutant.Record, rest string) {
	others := g.Lines()[min(1, g.Open):]
	byLine := func(a, b mutant.Record) int { return a.Line - b.Line }
	shown, others = others[:min(most, len(others))], others[min(most, len(others)):]
	slices.SortFunc(shown, byLine)
	var numbers []string
	for _, r := range slices.SortedFunc(slices.Values(others), byLine) {
		numbers = append(numbers, strconv.Itoa(r.Line))
	}
	if numbers != nil {
		rest = map[bool]string{true: "Also at line ", false: "Also at lines "}[len(numbers) == 1] + mutant.Some(numbers, listed) + "."
	}
	return shown, rest
}

func sentences(all ...string) string {
	return strings.Join(slices.DeleteFunc(all, func(text string) bool { return text == "" }), " ")
}

func size(g gaps.Gap) string {
	if settled := len(g.Members) - g.Open; settled > 0 {
		return fmt.Sprintf("%s, %d accepted or equivalent", words.Count(len(g.Members), "survivor"), settled)
	}
	return words.Count(len(g.Members), "survivor")
}

func (p *Page) gap(g gaps.Gap, lines int) {
	p.shortf("%s  %s", p.paint(bold, fmt.Sprintf("%s:%d", g.File, g.Line)), p.paint(faint, fmt.Sprintf("gap %s, %s", g.ID, size(g))))
	p.prose(g.Summary)
	p.shortDiff(g.Example().Readable())
	shown, rest := further(g, lines)
	if len(shown) == 0 {
		p.prose(sentences(g.Observed, rest, g.Remedy))
		return
	}
	if g.Observed != "" {
		p.prose(g.Observed)
	}
	for _, r := range shown {
		p.prose(fmt.Sprintf("Also at line %d: %s", r.Line, cmp.Or(r.Observed, r.Rationale)))
		p.shortDiff(r.Readable())
	}
	p.prose(sentences(rest, g.Remedy))
}

// prose adds indented text, broken at the page's width.
func (p *Page) prose(text string) {
	if text = words.OneLine(text); p.Width > 20 {
		text = ansi.Wrap(text, p.Width-2, "")
	}
	for line := range strings.SplitSeq(text, "\n") {
		p.Linef("  %s", line)
	}
}

// Gap adds a gap with all its survivors. self starts a command.
func (p *Page) Gap(g gaps.Gap, self string) {
	p.Linef("%s  %s", p.paint(bold, "Gap "+g.ID), p.paint(faint, size(g)))
	p.prose(g.Summary + " " + g.Remedy)
	for _, r := range g.Members {
		p.Linef("\n%s %s", r.ID, p.place(r))
		p.shortDiff(r.Readable())
		p.prose(cmp.Or(r.Observed, r.Rationale))
	}
	p.Linef("\nAfter you add the test: %s recheck %s", self, g.ID)
	p.Linef("If no test could notice one: %s accept ID --reason TEXT", self)
}

// GapsRechecked says how much of each gap is closed. members holds their survivors' ids.
func (p *Page) GapsRechecked(members map[string][]string, records []mutant.Record) {
	caught := map[string]int{}
	for _, r := range records {
		if r.Status.Caught() {
			caught[r.ID] = 1
		}
	}
	for _, gap := range slices.Sorted(maps.Keys(members)) {
		n := 0
		for _, id := range members[gap] {
			n += caught[id]
		}
		p.Linef("gap %s is %s: %d of %d caught", gap, map[bool]string{true: "closed", false: "open"}[n == len(members[gap])], n, len(members[gap]))
	}
}

// whyText spells out a survivor's why, or is "".
func whyText(r mutant.Record) string {
	text := map[mutant.Why]string{mutant.SameValue: "No test makes it differ from the original.", mutant.Unchecked: "It differs from the original, and no test checks that."}[r.Why]
	return sentences(text, r.Observed)
}

// gapText is all that a reader needs of a gap, for a format that has one field for it.
func gapText(g gaps.Gap) string {
	return fmt.Sprintf("%.500s\n%s\n%s", g.Summary, changedLines(g.Example().Readable()), advice(g))
}

// advice is what follows a gap's example.
func advice(g gaps.Gap) string {
	_, rest := further(g, 0)
	return sentences(g.Observed, rest, g.Remedy)
}
