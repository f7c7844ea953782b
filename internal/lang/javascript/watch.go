package javascript

import (
	"bytes"
	_ "embed"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"cerebrum/internal/lang"
	"cerebrum/internal/syntax"
)

//go:embed see/see.cjs
var seeSource string

var watch = lang.Watch{Call: "__cerebrumSee", Supply: supplyWatch, Patterns: lang.Patterns{
	Literal: regexp.MustCompile(`^/((?:[^\\/[]|\\.|\[(?:[^\\\]]|\\.)*\])+)/([gi]*)$`), Methods: regexp.MustCompile(`^(test|exec)$`),
	TextMethods: []string{"match", "matchAll", "replace", "replaceAll", "search", "split"}, Shared: isPublic,
}}

func supplyWatch(f *syntax.File, text []byte, log string, _ func(string) []byte) map[string][]byte {
	// A call around a condition keeps it from narrowing a type.
	if f.Language == "typescript" && !bytes.HasPrefix(text, []byte("#!")) {
		text = slices.Concat([]byte("// @ts-nocheck\n"), text)
	}
	return map[string][]byte{f.Path: slices.Concat(text, []byte("\n;"+strings.Replace(seeSource, `"$LOG"`, strconv.Quote(log), 1)))}
}

func isPublic(f *syntax.File, name string) bool {
	return regexp.MustCompile(`\bexports?\b(\s*=?\s*\{[^}]*|.*)\b` + regexp.QuoteMeta(name) + `\b`).Match(f.Src)
}
