// Package indent moves code to another depth without changing what it does.
package indent

import (
	"strings"

	"cerebrum/internal/syntax"
)

// Change puts one indentation in the place of another in some code, on each line that is not empty and does not start inside a string.
func Change(path, code, from, to string) string {
	root, at := syntax.Parse(path, []byte(code+"\n")).Root(), 0
	var out strings.Builder
	for line := range strings.Lines(code) {
		inString := false
		for n := root.At(at); n != nil; n = n.Parent {
			inString = inString || n.Is(syntax.String) && n.Start < at
		}
		at += len(line)
		if rest, indented := strings.CutPrefix(line, from); indented && !inString && strings.TrimSpace(line) != "" {
			line = to + rest
		}
		out.WriteString(line)
	}
	return out.String()
}
