package mutant

import (
	"fmt"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

const contextLines = 3

// Diff renders the edit as a unified diff with plain headers, which `git apply` takes in the
// directory that file is relative to. It is empty if the edit changes nothing.
func (e Edit) Diff(file string, src []byte) string {
	from := LineStart(src, e.Offset)
	for i := 0; i < contextLines && from > 0; i++ {
		from = LineStart(src, from-1)
	}
	to := e.End()
	for range contextLines + 1 {
		to = lineEnd(src, to)
	}
	before := splitLines(string(src[from:to]))
	after := splitLines(string(src[from:e.Offset]) + e.Replacement + string(src[e.End():to]))
	if slices.Equal(before, after) {
		return ""
	}
	// The lines below the edit stay context even where they repeat it: git takes a hunk with no
	// context after it to stand at the end of the file.
	below := len(splitLines(string(src[lineEnd(src, e.End()):to])))
	head, tail := sharedEnds(before[:len(before)-below], after[:len(after)-below])
	tail += below
	skip, drop := max(0, head-contextLines), max(0, tail-contextLines)
	first := e.Line - strings.Count(string(src[from:e.Offset]), "\n") + skip

	var b strings.Builder
	fmt.Fprintf(&b, "--- %s\n+++ %s\n@@ -%s +%s @@\n", diffPath("a/"+file), diffPath("b/"+file),
		hunkRange(first, len(before)-skip-drop), hunkRange(first, len(after)-skip-drop))
	writeLines(&b, ' ', before[skip:head])
	writeLines(&b, '-', before[head:len(before)-tail])
	writeLines(&b, '+', after[head:len(after)-tail])
	writeLines(&b, ' ', before[len(before)-tail:len(before)-drop])
	return b.String()
}

// FileDiff is the unified diff between two versions of a file. nil stands for no file.
func FileDiff(file string, before, after []byte) string {
	label := func(side string, content []byte) string {
		if content == nil {
			return "/dev/null"
		}
		return diffPath(side + file)
	}
	return udiff.Unified(label("a/", before), label("b/", after), string(before), string(after))
}

func splitLines(s string) []string { return slices.Collect(strings.Lines(s)) }

// sharedEnds counts the items that two lists share at their starts, and then at their ends.
func sharedEnds[T comparable](a, b []T) (head, tail int) {
	for head < len(a) && head < len(b) && a[head] == b[head] {
		head++
	}
	for tail < len(a)-head && tail < len(b)-head && a[len(a)-1-tail] == b[len(b)-1-tail] {
		tail++
	}
	return head, tail
}

func hunkRange(first, count int) string {
	if count == 0 {
		first--
	}
	return fmt.Sprintf("%d,%d", first, count)
}

func writeLines(b *strings.Builder, mark byte, lines []string) {
	for _, line := range lines {
		b.WriteByte(mark)
		b.WriteString(line)
		if !strings.HasSuffix(line, "\n") {
			b.WriteString("\n\\ No newline at end of file\n")
		}
	}
}

// diffPath spells a path as git does: quoted if it holds a special byte, and ended by a tab if
// it holds a space.
func diffPath(path string) string {
	special := func(r rune) bool { return r < ' ' || r == '"' || r == '\\' }
	if !strings.ContainsFunc(path, special) {
		if strings.Contains(path, " ") {
			return path + "\t"
		}
		return path
	}
	var b strings.Builder
	for _, c := range []byte(path) {
		if special(rune(c)) {
			fmt.Fprintf(&b, `\%03o`, c)
		} else {
			b.WriteByte(c)
		}
	}
	return `"` + b.String() + `"`
}
