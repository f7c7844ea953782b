package report

import (
	"bytes"
	"fmt"
	"path"
	"strings"

	"cerebrum/internal/store"
	"cerebrum/internal/words"
)

var (
	commandData     = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	commandProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

const unreadTitle = "Could not be read, and so not tested"

// Annotations are GitHub's workflow commands. It shows only the first ten of each level.
func (rs Results) Annotations() ([]byte, error) {
	var b bytes.Buffer
	annotate := func(level string, at store.Line, last int, title, message string) {
		fmt.Fprintf(&b, "::%s file=%s,line=%d,endLine=%d,title=%s::%s\n", level, commandProperty.Replace(words.Plain(path.Join(rs.Prefix, at.File))),
			max(1, at.Line), max(1, last), commandProperty.Replace(words.Plain(title)), Inert(commandData.Replace(words.Plain(message))))
	}
	// These come first, since they fail a gate whatever the tests do.
	for _, o := range rs.omissions().Unread {
		for _, s := range stretches(linesOf(o)) {
			annotate("warning", s.Line, s.last, unreadTitle, o.Reason)
		}
	}
	open, _ := OpenGaps(rs.Runs...)
	for _, g := range open {
		annotate("warning", store.Line{File: g.File, Line: g.Line}, g.Line, fmt.Sprintf("A gap in the tests (%s, %s)", g.ID, size(g)), gapText(g))
	}
	if c := rs.Command; c != nil {
		for _, e := range c.Exemptions.Added {
			annotate("notice", store.Line{File: e.File, Line: e.Line}, e.Line, "Exempted from mutation testing", e.Reason)
		}
	}
	for _, r := range rs.Runs {
		for _, s := range stretches(r.Uncovered) {
			annotate("notice", s.Line, s.last, "Not run by any test", "No test runs this code, so it has no part in the score.")
		}
	}
	if c := rs.Command; c != nil && c.Gate != nil && c.Gate.Result != store.GatePassed {
		fmt.Fprintf(&b, "::error title=Mutation testing::%s\n", commandData.Replace(words.Plain(gateLine(c.Gate))))
	}
	return b.Bytes(), nil
}

// linesOf stands a whole file's first line for it.
func linesOf(o store.Omission) (lines []store.Line) {
	if len(o.Lines) == 0 {
		return []store.Line{{File: o.File, Line: 1}}
	}
	for _, line := range o.Lines {
		lines = append(lines, store.Line{File: o.File, Line: line})
	}
	return lines
}

type stretch struct {
	store.Line
	last int
}

// stretches joins lines that lie close together, and takes a handful for each file.
func stretches(lines []store.Line) (all []stretch) {
	const gap, perFile = 2, 5
	taken := map[string]int{}
	for _, l := range lines {
		if n := len(all); n > 0 && all[n-1].File == l.File && l.Line <= all[n-1].last+gap {
			all[n-1].last = l.Line
		} else if taken[l.File]++; taken[l.File] <= perFile {
			all = append(all, stretch{l, l.Line})
		}
	}
	return all
}
