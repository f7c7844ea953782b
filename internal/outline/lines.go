package outline

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"cerebrum/internal/syntax"
)

// directive matches the comments that a compiler or a test tool reads.
var directive = regexp.MustCompile(`^(//go:|//export |/[/*]line |// ?\+build|#!|//[/!]|/\*!|/\*\*(?s:.*)\x60{3})|coding[:=]|@(jest|vitest|jsx|ts-|flow|__)`)

// without gives each line of a file, less some spans and its comments. A line of which nothing is left is "".
func without(f *syntax.File, cuts []syntax.Span) (lines []string) {
	gone := make([]bool, len(f.Src))
	for i, s := range slices.Concat(cuts, f.Comments()) {
		if i < len(cuts) || f.Exact() && !directive.Match(f.Src[s.Start:s.End]) {
			for at := s.Start; at < s.End; at++ {
				gone[at] = true
			}
		}
	}
	start := 0
	for line := range bytes.Lines(f.Src) {
		var kept []byte
		for i, c := range line {
			if !gone[start+i] {
				kept = append(kept, c)
			}
		}
		// Spacing counts where a line ends inside a string.
		if end := start + len(line) - 1; gone[end] || f.Exact() && !inString(f.Root().At(end)) {
			kept = bytes.TrimRight(kept, " \t\r\n")
		}
		lines, start = append(lines, string(kept)), start+len(line)
	}
	return lines
}

func inString(n *syntax.Node) bool { return n.Is(syntax.String) || n.Enclosing(syntax.String) != nil }

func textOf(lines []string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return line == "" }), "\n")
}
