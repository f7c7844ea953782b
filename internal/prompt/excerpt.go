package prompt

import (
	"bytes"
	"fmt"
	"sort"
	"strings"

	"cerebrum/internal/mutant"
	"cerebrum/internal/syntax"
)

// longestLine is in characters.
const longestLine = 2000

// Excerpt numbers the lines of f that a model needs to understand the given ones. That is all of a
// file within size. Of a large one it is the head, for the imports, and the enclosing declarations; and
// of a huge declaration its first line and a window.
func Excerpt(f *syntax.File, size int, lines ...int) string {
	l := List(f.Src)
	if len(f.Src) <= size {
		return l.Head(size)
	}
	headBytes, declarationBytes := size/12, size/4
	shown := map[int]bool{}
	show := func(start, end int) {
		for line, last := l.LineAt(start), l.LineAt(end-1); line <= last; line++ {
			shown[line] = true
		}
	}
	show(0, headBytes)
	for _, line := range lines {
		text := l.line(line)
		if text == nil {
			continue
		}
		shown[line] = true
		at := l.starts[line-1] + len(text) - len(bytes.TrimLeft(text, " \t"))
		d := f.Declaration(at)
		switch {
		case at < d.Start || at >= d.End:
			show(at-headBytes/2, at+headBytes/2)
		case d.End-d.Start > declarationBytes:
			show(d.Start, d.Start+1)
			show(max(d.Start, at-declarationBytes/2), min(d.End, at+declarationBytes/2))
		default:
			show(d.Start, d.End)
		}
	}
	return l.number(func(line int) bool { return shown[line] })
}

// Function numbers the lines of a span, as far as they start within size bytes.
func Function(f *syntax.File, span syntax.Span, size int) string {
	l := List(f.Src)
	var out strings.Builder
	for line := l.LineAt(span.Start); line <= l.LineAt(min(span.End, span.Start+size)-1); line++ {
		fmt.Fprintf(&out, "%d | %s\n", line, l.Text(line))
	}
	return out.String()
}

// Listing is source split into lines, which count from 1.
type Listing struct {
	lines  [][]byte
	starts []int
}

// List splits source into lines.
func List(src []byte) Listing {
	var l Listing
	at := 0
	for line := range bytes.Lines(src) {
		l.lines, l.starts = append(l.lines, line), append(l.starts, at)
		at += len(line)
	}
	return l
}

// LineAt gives the first or last line for an offset outside the source.
func (l Listing) LineAt(offset int) int { return max(1, sort.SearchInts(l.starts, offset+1)) }

// line is nil if there is no such line.
func (l Listing) line(n int) []byte {
	if n < 1 || n > len(l.lines) {
		return nil
	}
	return l.lines[n-1]
}

// Text is the line as a model sees it: UTF-8, without its line end, and clipped if very long.
func (l Listing) Text(n int) string {
	text := mutant.Text(bytes.TrimRight(l.line(n), "\r\n"))
	if clipped := fmt.Sprintf("%.*s", longestLine, text); clipped != text {
		return clipped + " [rest of line left out]"
	}
	return text
}

// Head numbers the lines that start within the first size bytes.
func (l Listing) Head(size int) string {
	return l.number(func(line int) bool { return l.starts[line-1] < size })
}

// number puts its number before each shown line, which also keeps any line of source from passing
// for a part of the prompt.
func (l Listing) number(shown func(line int) bool) string {
	var out strings.Builder
	for line := 1; line <= len(l.lines); line++ {
		if shown(line) {
			fmt.Fprintf(&out, "%d | %s\n", line, l.Text(line))
		} else if line == 1 || shown(line-1) {
			out.WriteString("[lines left out]\n")
		}
	}
	return out.String()
}
