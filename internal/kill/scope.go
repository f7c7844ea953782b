package kill

import (
	"regexp"
	"strings"

	"cerebrum/internal/syntax"
)

// importPath matches the one top-level call that a Python test may need, in order to find the source.
var importPath = regexp.MustCompile(`^sys\.path\.\w+\(`)

// sideEffect returns a draft's first top-level statement that acts on something which all tests share.
func sideEffect(draft *syntax.File) string {
	for _, n := range draft.Root().Children {
		inner, text := n.Inner(), draft.Text(n)
		switch {
		case inner.Is(syntax.Assign) && inner.Child(syntax.Left).Is(syntax.Member, syntax.Index),
			draft.Language == "python" && inner.Is(syntax.Call) && !importPath.MatchString(text):
			return text
		}
	}
	return ""
}

var (
	pythonImport = regexp.MustCompile(`(?s)^(?:from\s+(\S+)\s+)?import\b(.*)`)
	importedName = regexp.MustCompile(`([\pL\pN_]+|\*)([\pL\pN_.]*)(?:\s+as\s+([\pL\pN_]+))?`)
	lineComment  = regexp.MustCompile(`#.*`)
)

// bindings gives, for each name that a Python import binds, what it stands for.
func bindings(statement string) map[string]string {
	found := map[string]string{}
	if parts := pythonImport.FindStringSubmatch(lineComment.ReplaceAllString(statement, "")); parts != nil {
		for _, m := range importedName.FindAllStringSubmatch(parts[2], -1) {
			if m[3] != "" {
				found[m[3]] = strings.TrimPrefix(parts[1]+"."+m[1]+m[2], ".")
			} else {
				found[m[1]] = strings.TrimPrefix(parts[1]+"."+m[1], ".")
			}
		}
	}
	return found
}

// rebinds returns a name of the file's to which a draft's import gives another meaning. Other
// languages refuse that by themselves.
func rebinds(f, draft *syntax.File, n *syntax.Node) string {
	if f.Language != "python" || !n.Is(syntax.Import) {
		return ""
	}
	own := map[string]string{}
	for _, old := range f.Root().Children {
		if fold(f.Text(old)) == fold(draft.Text(n)) {
			return ""
		}
		own[nameOf(f, old)] = ""
		for name, meaning := range bindings(f.Text(old)) {
			own[name] = meaning
		}
	}
	for name, meaning := range bindings(draft.Text(n)) {
		if name == "*" {
			return "names"
		} else if before, taken := own[name]; taken && before != meaning {
			return name
		}
	}
	return ""
}
