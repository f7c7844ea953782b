package report

import (
	"cerebrum/internal/words"
	"fmt"
	"regexp"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// Page builds text for a terminal or a log. Every string that it is given is shown as text:
// source, test output and a model's words cannot move the cursor or recolour the screen.
type Page struct {
	// Colour allows escape sequences.
	Colour bool
	// Width is where the lines of a summary are cut, or 0 for nowhere.
	Width int

	b strings.Builder
}

func (p *Page) String() string { return p.b.String() }

// styled is text that is already safe, and may hold the page's own escape sequences.
type styled string

var (
	bold   = ansi.Style{}.Bold()
	faint  = ansi.Style{}.Faint()
	red    = ansi.Style{}.ForegroundColor(ansi.Red)
	green  = ansi.Style{}.ForegroundColor(ansi.Green)
	yellow = ansi.Style{}.ForegroundColor(ansi.Yellow)
)

func (p *Page) paint(style ansi.Style, text string) styled {
	if !p.Colour {
		return styled(words.OneLine(text))
	}
	return styled(style.Styled(words.OneLine(text)))
}

func (p *Page) format(format string, args ...any) string {
	for i, arg := range args {
		if s, ok := arg.(styled); ok {
			args[i] = string(s)
		} else if text := fmt.Sprint(arg); text != words.OneLine(text) {
			args[i] = words.OneLine(text)
		}
	}
	return fmt.Sprintf(format, args...)
}

// Linef adds a line.
func (p *Page) Linef(format string, args ...any) {
	p.b.WriteString(Inert(strings.TrimRight(p.format(format, args...), " ")) + "\n")
}

var ciCommand = regexp.MustCompile(`(?m)^(\s*:)(:)|(#)(#(?:vso)?\[)`)

// Inert puts a space into what a CI system would take for a command to itself.
func Inert(text string) string { return ciCommand.ReplaceAllString(text, "$1$3 $2$4") }

// shortf adds a line that is cut to the page's width.
func (p *Page) shortf(format string, args ...any) {
	line := p.format(format, args...)
	if p.Width > 0 {
		line = ansi.Truncate(line, p.Width, "…")
	}
	p.Linef("%s", styled(line))
}

// block adds lines behind a bar, which also keeps a CI system from taking one for a command.
func (p *Page) block(indent, text string) {
	for line := range strings.Lines(words.Plain(strings.TrimRight(text, "\r\n"))) {
		p.Linef("%s%s %s", indent, p.paint(faint, "|"), strings.TrimSuffix(line, "\n"))
	}
}
