package report

import (
	"bytes"
	"cerebrum/internal/words"
	"fmt"
	"regexp"
	"strings"
)

// markdown builds a page in which every string that it is given stays text: it can make no link,
// image, mention, tag or table cell.
type markdown struct{ out bytes.Buffer }

// verbatim is text that is already safe.
type verbatim string

var (
	special = regexp.MustCompile("[\\\\`*_\\[\\]<>|~&$!#]")
	// linking matches what GitHub and GitLab turn into a link or a mention even when it is escaped.
	linking   = regexp.MustCompile(`@|://|\bwww\.|#`)
	backticks = regexp.MustCompile("`+")
)

func escaped(text string) verbatim {
	// A word joiner shows as nothing, and breaks the pattern.
	text = special.ReplaceAllString(words.OneLine(text), `\$0`)
	return verbatim(linking.ReplaceAllStringFunc(text, func(match string) string { return match[:1] + "&#8288;" + match[1:] }))
}

func (m *markdown) linef(format string, args ...any) {
	for i, arg := range args {
		if text, ok := arg.(string); ok {
			args[i] = escaped(text)
		}
	}
	_, _ = fmt.Fprintf(&m.out, format+"\n", args...)
}

func (m *markdown) table(t table) {
	for n, row := range t {
		for _, cell := range row {
			_, _ = fmt.Fprintf(&m.out, "| %s ", escaped(cell))
		}
		m.out.WriteString("|\n")
		if n == 0 {
			m.out.WriteString(strings.Repeat("|---", len(row)) + "|\n")
		}
	}
	m.out.WriteString("\n")
}

// code adds a block whose fence is longer than any that the text holds.
func (m *markdown) code(language, text string) {
	if text = strings.TrimRight(words.Plain(text), "\n"); text == "" {
		return
	}
	fence := "```"
	for _, run := range backticks.FindAllString(text, -1) {
		if len(run) >= len(fence) {
			fence = run + "`"
		}
	}
	_, _ = fmt.Fprintf(&m.out, "%s%s\n%s\n%[1]s\n\n", fence, language, text)
}
