package warm

import (
	"errors"
	"regexp"
	"runtime"
	"strings"
)

// Line is a shell command that is one call of one program.
type Line struct {
	// Assignments come before the program, as NAME=value. All words keep their quotes.
	Assignments, Words []string
}

var (
	word       = regexp.MustCompile(`(?:"[^"\\]*"|'[^']*'|[^\s"'\\;&|<>()#])+`)
	assignment = regexp.MustCompile(`^[A-Za-z_]\w*=`)
)

// ParseLine returns an error for a line that does more than call one program.
func ParseLine(text string) (l Line, err error) {
	text = strings.TrimSpace(text)
	if runtime.GOOS != "linux" && runtime.GOOS != "darwin" {
		return l, errors.New("the fast runners need Linux or macOS")
	}
	if strings.TrimSpace(word.ReplaceAllString(text, "")) != "" || strings.ContainsAny(text, "`\n") || strings.Contains(text, "$(") {
		return l, errors.New("it is more than one call")
	}
	for _, w := range word.FindAllString(text, -1) {
		if l.Words == nil && assignment.MatchString(w) {
			l.Assignments = append(l.Assignments, w)
		} else {
			l.Words = append(l.Words, w)
		}
	}
	return l, nil
}

// Text is the call without its assignments.
func (l Line) Text() string { return strings.Join(l.Words, " ") }

// With is the line with more assignments after its own, whose values they may refer to.
func (l Line) With(more ...string) string {
	var b strings.Builder
	for _, list := range [][]string{l.Assignments, more} {
		for _, a := range list {
			name, _, _ := strings.Cut(a, "=")
			b.WriteString(a + "; export " + name + "; ")
		}
	}
	return b.String() + "exec " + l.Text()
}
