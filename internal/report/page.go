package report

import (
	"fmt"
	"regexp"
	"strings"
	"time"
	"unicode"

	"github.com/charmbracelet/x/ansi"

	"cerebrum/internal/mutant"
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
		return styled(OneLine(text))
	}
	return styled(style.Styled(OneLine(text)))
}

func (p *Page) format(format string, args ...any) string {
	for i, arg := range args {
		if s, ok := arg.(styled); ok {
			args[i] = string(s)
		} else if text := fmt.Sprint(arg); text != OneLine(text) {
			args[i] = OneLine(text)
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
	for line := range strings.Lines(Plain(strings.TrimRight(text, "\r\n"))) {
		p.Linef("%s%s %s", indent, p.paint(faint, "|"), strings.TrimSuffix(line, "\n"))
	}
}

var colourCode = regexp.MustCompile(`\x1b\[[0-9;]*m`)

// Plain makes text safe to print. It keeps line breaks and tabs, drops colour codes, and spells
// out other characters that would act on a terminal or reorder what it shows.
func Plain(text string) string {
	var b strings.Builder
	for _, r := range strings.ReplaceAll(colourCode.ReplaceAllString(mutant.Text([]byte(text)), ""), "\r\n", "\n") {
		switch {
		case r == '\n' || r == '\t':
			b.WriteRune(r)
		case r == '\ufeff':
		case unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r):
			b.WriteString(strings.Trim(fmt.Sprintf("%+q", r), "'"))
		default:
			b.WriteRune(r)
		}
	}
	return b.String()
}

// OneLine is Plain without line breaks.
func OneLine(text string) string { return strings.ReplaceAll(Plain(text), "\n", " ") }

func percent(share *float64) string {
	if share == nil {
		return "-"
	}
	// Neither end is shown unless it is reached.
	shown := *share * 100
	if *share > 0 && *share < 1 {
		shown = min(99.9, max(0.1, shown))
	}
	return fmt.Sprintf("%.1f%%", shown)
}

// Duration rounds a duration to what a reader cares for.
func Duration(d time.Duration) string {
	switch {
	case d < 10*time.Second:
		return fmt.Sprintf("%.1fs", d.Seconds())
	case d < time.Hour:
		return d.Round(time.Second).String()
	}
	return strings.TrimSuffix(d.Round(time.Minute).String(), "0s")
}

func seconds(s float64) string { return Duration(time.Duration(s * float64(time.Second))) }

// Count spells a number with its noun.
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
