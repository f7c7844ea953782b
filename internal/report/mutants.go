package report

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"cerebrum/internal/mutant"
	"cerebrum/internal/store"
	"cerebrum/internal/words"
)

func (p *Page) place(r mutant.Record) styled {
	severity := styled(words.OneLine(string(r.Severity)))
	if r.Severity.Weight() >= mutant.High.Weight() {
		severity = p.paint(red, string(r.Severity))
	}
	return styled(p.format("%s %s", p.paint(bold, fmt.Sprintf("%s:%d", r.File, r.Line)), severity))
}

func (p *Page) status(s mutant.Status) styled {
	switch {
	case s.Caught():
		return p.paint(green, string(s))
	case s == mutant.Survived:
		return p.paint(red, string(s))
	}
	return p.paint(yellow, string(s))
}

// body is a diff's lines from its first hunk header on.
func body(diff string) []string {
	lines := strings.Split(strings.TrimRight(words.Plain(diff), "\n"), "\n")
	for i, line := range lines {
		if strings.HasPrefix(line, "@@") {
			return lines[i:]
		}
	}
	return nil
}

func (p *Page) diffLine(line string) styled {
	line = strings.ReplaceAll(line, "\t", "    ")
	switch {
	case strings.HasPrefix(line, "-"):
		return p.paint(red, line)
	case strings.HasPrefix(line, "+"):
		return p.paint(green, line)
	case strings.HasPrefix(line, "@@"):
		return p.paint(faint, line)
	}
	return styled(line)
}

func (p *Page) diff(indent string, lines []string) {
	for _, line := range lines {
		p.Linef("%s%s %s", indent, p.paint(faint, "|"), p.diffLine(line))
	}
}

// shortDiff adds the removed and the added code on a line each, without their indentation.
func (p *Page) shortDiff(diff string) {
	for _, mark := range []string{"-", "+"} {
		var code []string
		for _, line := range body(diff) {
			if rest, marked := strings.CutPrefix(line, mark); marked {
				code = append(code, strings.Fields(rest)...)
			}
		}
		if code != nil {
			p.shortf("  %s", p.diffLine(mark+" "+strings.Join(code, " ")))
		}
	}
}

// Verdict adds one mutant's status on a line, and a survivor's diff.
func (p *Page) Verdict(r mutant.Record) {
	p.Linef("%s %s %s  %s", p.status(r.Status), r.ID, p.place(r), p.paint(faint, cmp.Or(r.KilledBy, r.Reason, r.Rationale)))
	if r.Status == mutant.Survived {
		p.shortDiff(r.Readable())
	}
}

// RunTaken names the run whose survivors a command works on.
func (p *Page) RunTaken(r store.Run) {
	p.Linef("%s  %s", p.paint(bold, r.Module), p.paint(faint, fmt.Sprintf("survivors of the last run, %s (%s)", r.ID, kind(r))))
}

// StillOpen adds the survivors of earlier runs that a recheck left out. self starts a command.
func (p *Page) StillOpen(open []mutant.Proposal, self string) {
	if len(open) == 0 {
		return
	}
	lines := firstOf(open, func(s mutant.Proposal) string { return fmt.Sprintf("%s %s:%d", s.ID, s.File, s.Line) })
	p.notices([]notice{{"Still open from earlier runs, and not rechecked: " + words.Count(len(open), "survivor"), lines}})
	p.Linef("`%s recheck ID...` tests those that you name, and `%[1]s run` all of them.", self)
}

// Survivors adds every survivor of a run in full.
func (p *Page) Survivors(r Run) {
	p.heading(r.Run)
	p.Linef("%s", words.Count(len(r.Survivors), "survivor"))
	for _, s := range r.Survivors {
		p.Linef("")
		p.Linef("%s %s  %s  survived %s in a row", p.place(s.Record), operator(s.Record), s.ID, words.Count(s.Streak, "run"))
		if s.Rationale != "" {
			p.Linef("  - %s", s.Rationale)
		}
		if why := whyText(s.Record); why != "" {
			p.Linef("  - %s", why)
		}
		if s.Accepted != "" {
			p.Linef("  Accepted: %s", s.Accepted)
		}
		p.diff("  ", body(s.Readable()))
		p.suggestion("  ", s.SuggestedTest, s.Proof)
	}
	for _, fate := range []string{store.Persisting, store.Fixed} {
		earlier := r.beside(fate)
		if len(earlier) > 0 {
			p.Linef("\n%s", p.paint(bold, fmt.Sprintf("From earlier runs, outside the score: %d %s", len(earlier), fate)))
		}
		for _, e := range earlier {
			p.Linef("%s %s  %s  %s after %s", p.place(e.Record), operator(e.Record), e.ID, fate, words.Count(e.Streak, "run"))
			p.shortDiff(e.Readable())
		}
	}
}

// Mutant adds all that is stored of one mutant. repeat is the command that tests it again.
func (p *Page) Mutant(m store.Found, repeat string) {
	p.Linef("%s %s %s", p.status(m.Status), m.ID, p.place(m.Record))
	for _, fact := range [][2]string{
		{"Bug", m.Rationale}, {"Kind", strings.TrimSpace(string(m.Type) + " " + m.Rule)}, {"Origin", string(m.Origin)},
		{"Reason", m.Reason}, {"Why", whyText(m.Record)}, {"Gap", m.Gap}, {"Killed by", m.KilledBy}, {"Tests", fewTests(m.Record)}, {"Run", m.RunID},
	} {
		if fact[1] != "" {
			p.Linef("%-10s %s", fact[0], fact[1])
		}
	}
	if p.Linef(""); m.Diff != "" {
		p.diff("", body(m.Readable()))
	} else if m.Original != "" {
		p.Linef("%q was to become %q", m.Original, m.Replacement)
	}
	p.suggestion("", m.SuggestedTest, m.Proof)
	if m.Output != "" {
		p.Linef("\nOutput (%s):", words.Seconds(m.Duration))
		p.block("", m.Output)
	}
	p.Linef("\nRepeat it: %s", repeat)
}

var (
	// testName leaves the commas in a test's parameters alone.
	testName  = regexp.MustCompile(`(?:\[[^\]]*\]|\([^)]*\)|[^,]|,\S)+`)
	moreTests = regexp.MustCompile(` and (\d+) more$`)
)

// fewTests cuts a record's list of tests short. The command runner's is its command.
func fewTests(r mutant.Record) string {
	if r.Runner == "command" {
		return r.CoveringTests
	}
	list, others := r.CoveringTests, 0
	if m := moreTests.FindStringSubmatch(list); m != nil {
		others, _ = strconv.Atoi(m[1]) // It is all digits.
		list = strings.TrimSuffix(list, m[0])
	}
	names := testName.FindAllString(list, -1)
	for i, name := range names {
		names[i] = ansi.Truncate(words.OneLine(strings.TrimSpace(name)), 120, "…")
	}
	return firstFew(names, others)
}

// Misplaced is a diff whose hunk had no one place in its file.
type Misplaced struct {
	RunID   string `json:"run_id"`
	ID      string `json:"id"`
	File    string `json:"file"`
	Problem string `json:"problem"`
}

// HunkPositions adds the diffs of a run that could not be placed.
func (p *Page) HunkPositions(r Run, misplaced []Misplaced) {
	p.heading(r.Run)
	p.Linef("%s could not be placed", words.Count(len(misplaced), "diff"))
	for _, m := range misplaced {
		p.Linef("  %s %s: %s", m.ID, m.File, m.Problem)
	}
}
