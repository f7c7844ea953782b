package mutant

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
)

// Edit replaces the bytes Original, which start at Offset, by Replacement.
type Edit struct {
	Offset int
	// Line and Column give Offset's place, both from 1. Columns count bytes.
	Line, Column          int
	Original, Replacement string
}

// NewEdit is the edit that replaces src[start:end].
func NewEdit(src []byte, start, end int, replacement string) Edit {
	return Edit{
		Offset:      start,
		Line:        1 + bytes.Count(src[:start], []byte("\n")),
		Column:      1 + start - LineStart(src, start),
		Original:    string(src[start:end]),
		Replacement: replacement,
	}
}

// End is the offset just past the replaced bytes.
func (e Edit) End() int { return e.Offset + len(e.Original) }

// Apply returns a copy of src with the edit made.
func (e Edit) Apply(src []byte) []byte {
	return bytes.Join([][]byte{src[:e.Offset], src[e.End():]}, []byte(e.Replacement))
}

// Changed returns the range of the source that really differs: the edit without the text that
// Original and Replacement share at both ends. It is empty for a pure insertion.
func (e Edit) Changed() (start, end int) {
	head, tail := sharedEnds([]byte(e.Original), []byte(e.Replacement))
	return e.Offset + head, e.End() - tail
}

// ID names the edit in a way that survives changes elsewhere in the file and re-indenting. It
// hashes the path, the edited lines, both texts, and the edit's rank among identical ones.
func (e Edit) ID(file string, src []byte) string {
	own := foldedLines(src, e.Offset, e.End())
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q %d", file, own, fold(e.Original), fold(e.Replacement), e.rank(src)))
	return hex.EncodeToString(sum[:6])
}

// rank counts the earlier places with the same text on the same lines. It must disregard spacing
// as the hash does, or copies of a block at two depths would share an id.
func (e Edit) rank(src []byte) int {
	words := strings.Fields(e.Original)
	if len(words) == 0 {
		words = []string{e.Original}
	}
	start := e.Offset + strings.Index(e.Original, words[0])
	end, _ := matchWords(src, start, words)
	own, rank := foldedLines(src, start, end), 0
	// A long line is folded once, however often the text stands in it.
	var lines struct {
		firstEnd, lastStart, lastEnd int
		same                         bool
	}
	for at := 0; at < start; at++ {
		i := bytes.Index(src[at:], []byte(words[0]))
		if at += i; i < 0 || at >= start {
			break
		}
		end, ok := matchWords(src, at, words)
		if !ok {
			continue
		}
		if last := max(at, end-1); at >= lines.firstEnd || last < lines.lastStart || last >= lines.lastEnd {
			lines.firstEnd, lines.lastStart, lines.lastEnd, lines.same = lineEnd(src, at), LineStart(src, last), lineEnd(src, last), foldedLines(src, at, end) == own
		}
		if lines.same {
			rank++
		}
	}
	return rank
}

// matchWords reports whether words stand at an offset with any spacing between them, and where
// they end.
func matchWords(src []byte, at int, words []string) (end int, ok bool) {
	rest := src[at:]
	for i, word := range words {
		if i > 0 {
			rest = bytes.TrimLeftFunc(rest, unicode.IsSpace)
		}
		if rest, ok = bytes.CutPrefix(rest, []byte(word)); !ok {
			return at, false
		}
	}
	return len(src) - len(rest), true
}

func foldedLines(src []byte, start, end int) string {
	return fold(string(src[LineStart(src, start):lineEnd(src, max(start, end-1))]))
}

// Locate finds the edit that a person or a model described: original starts on line, at column
// if that is not 0. The texts are first given the file's line ends and encoding. It never
// guesses: text that occurs twice on the line, or not at all, is an error.
func Locate(src []byte, line, column int, original, replacement string) (Edit, error) {
	if original == "" {
		return Edit{}, errors.New(`"original" is empty; to insert code, replace the text beside it`)
	}
	start, ok := LineOffset(src, line)
	if !ok {
		return Edit{}, fmt.Errorf("the file has no line %d%s", line, whereElse(src, original))
	}
	end := lineEnd(src, start)
	found := occurrences(src, start, end, column, original)
	// Text that matches byte for byte across a line end is already in the file's form.
	if len(found) == 0 || !strings.Contains(original, "\n") {
		original, replacement = inFormOf(src, end, original), inFormOf(src, end, replacement)
		found = occurrences(src, start, end, column, original)
	}
	switch {
	case len(found) == 1:
		return NewEdit(src, found[0], found[0]+len(original), replacement), nil
	case len(found) > 1:
		return Edit{}, fmt.Errorf(`%q occurs %d times on line %d; say which with "column"`, original, len(found), line)
	case column > 0:
		return Edit{}, fmt.Errorf("%q does not start at line %d, column %d%s", original, line, column, whereElse(src, original))
	}
	return Edit{}, fmt.Errorf("%q does not start on line %d%s", original, line, whereElse(src, original))
}

// whereElse ends a refusal with the place of a text that the file holds once.
func whereElse(src []byte, text string) string {
	text = inFormOf(src, len(src), text)
	at := bytes.Index(src, []byte(text))
	if at < 0 || at != bytes.LastIndex(src, []byte(text)) {
		return ""
	}
	e := NewEdit(src, at, at, "")
	return fmt.Sprintf("; it stands on line %d, column %d", e.Line, e.Column)
}

func occurrences(src []byte, start, end, column int, text string) []int {
	var found []int
	for at := start; at < end; at++ {
		if (column == 0 || at-start+1 == column) && bytes.HasPrefix(src[at:], []byte(text)) {
			found = append(found, at)
		}
	}
	return found
}

// inFormOf gives text the line ends of the line that ends at end, and encodes it as Latin-1 if
// the file is not UTF-8.
func inFormOf(src []byte, end int, text string) string {
	if last := bytes.LastIndexByte(src[:end], '\n'); last > 0 && src[last-1] == '\r' {
		text = strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\n", "\r\n")
	}
	if utf8.ValidString(text) && !bytes.Contains(src, []byte(text)) && !utf8.Valid(src) {
		if encoded, err := charmap.ISO8859_1.NewEncoder().String(text); err == nil {
			return encoded
		}
	}
	return text
}

// Text returns source bytes as UTF-8, reading them as Latin-1 if they are not.
func Text(src []byte) string {
	if utf8.Valid(src) {
		return string(src)
	}
	text, _ := charmap.ISO8859_1.NewDecoder().Bytes(src) // Every byte is a character.
	return string(text)
}

// LineOffset returns where a line, counted from 1, starts.
func LineOffset(src []byte, line int) (int, bool) {
	at := 0
	for n := 1; n < line && at < len(src); n++ {
		at = lineEnd(src, at)
	}
	return at, line >= 1 && at < len(src)
}

// LineStart is the offset of the line in which an offset lies.
func LineStart(src []byte, at int) int { return bytes.LastIndexByte(src[:at], '\n') + 1 }

// lineEnd is the offset just past the line's newline, or the end of src.
func lineEnd(src []byte, at int) int {
	if i := bytes.IndexByte(src[at:], '\n'); i >= 0 {
		return at + i + 1
	}
	return len(src)
}

func fold(s string) string { return strings.Join(strings.Fields(s), " ") }
