package python

import (
	_ "embed"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"cerebrum/internal/lang"
	"cerebrum/internal/syntax"
)

//go:embed see/see.py
var seeSource string

// Its name ends in two underscores, or a class would make it a private one.
const see = "__cerebrum_see__"

var watch = lang.Watch{Call: see, Supply: supplyWatch, Patterns: lang.Patterns{
	Literal: regexp.MustCompile(`^re\.compile\(\s*r["']([^"'\n]*)["'],?\s*\)$`), Methods: regexp.MustCompile(`^(match|search|split|findall|finditer)$`),
	AtStart: "match", Unicode: true, Shared: isPublic,
}}

// supplyWatch declares the function before the first statement that need not lead the file.
func supplyWatch(f *syntax.File, text []byte, log string, _ func(string) []byte) map[string][]byte {
	i := slices.IndexFunc(f.Root().Children, func(n *syntax.Node) bool {
		return !n.Inner().Is(syntax.String) && !strings.HasPrefix(f.Text(n), "from __future__")
	})
	at := f.Root().Children[i].Start
	line := fmt.Sprintf(`%s = (lambda names: exec(%+q, names) or names["watcher"](%+q))({"__name__": "cerebrum_see"})`+"\n", see, seeSource, log)
	return map[string][]byte{f.Path: slices.Concat(text[:at], []byte(line), text[at:])}
}

func isPublic(_ *syntax.File, name string) bool {
	return !strings.HasPrefix(name, "_") || strings.HasSuffix(name, "__")
}
