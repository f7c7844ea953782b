// Package words spells texts, numbers and times for people, in any format.
package words

import (
	"cerebrum/internal/mutant"
	"fmt"
	"regexp"
	"strings"
	"time"
	"unicode"
)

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

// Percent spells a share, or "-" for none.
func Percent(share *float64) string {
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

// Seconds is Duration for a number of them.
func Seconds(s float64) string { return Duration(time.Duration(s * float64(time.Second))) }

// Count spells a number with its noun.
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Ranged spells a share with its interval.
func Ranged(share *float64, interval *[2]float64) string {
	if share == nil {
		return "-"
	}
	return fmt.Sprintf("%s (%.0f-%.0f)", Percent(share), 100*interval[0], 100*interval[1])
}
