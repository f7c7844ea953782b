package golang

import (
	"bytes"
	_ "embed"
	"fmt"
	"go/token"
	"path"
	"regexp"
	"strconv"
	"strings"

	"cerebrum/internal/lang"
	"cerebrum/internal/syntax"
)

//go:embed see/see.go
var seeSource string

var watch = lang.Watch{Call: "CerebrumSee", Supply: supplyWatch, Typed: true, Patterns: lang.Patterns{
	Literal: regexp.MustCompile("^regexp\\.MustCompile\\(\\s*`([^`]*)`,?\\s*\\)$"),
	Methods: regexp.MustCompile(`^((Match|Find(All)?|ReplaceAll(Literal)?)String\w*|Split)$`),
	// The rest of the package can.
	Shared: func(f *syntax.File, name string) bool { return !bytes.Contains(f.Src, []byte(name+" :=")) },
}}

var (
	withGenerics = regexp.MustCompile(`(?m)^go\s+1\.(1[89]|[2-9]\d)`)
	constrained  = regexp.MustCompile(`(?m)^//(go:build| \+build) `)
)

func supplyWatch(f *syntax.File, text []byte, log string, read func(string) []byte) map[string][]byte {
	dir := path.Dir(f.Path)
	for read(path.Join(dir, "go.mod")) == nil && dir != "." {
		dir = path.Dir(dir)
	}
	if !withGenerics.Match(read(path.Join(dir, "go.mod"))) {
		// A build constraint gives one file a later version of the language, and a file can have only one.
		if constrained.Match(text) {
			return nil
		}
		text = fmt.Appendf(nil, "//go:build go1.21\n\n//line %s:1\n%s", path.Base(f.Path), bytes.TrimPrefix(text, []byte("\ufeff")))
	}
	own := strings.NewReplacer("\npackage see\n", "\n"+f.Text(f.Root().Children[0])+"\n", `"$LOG"`, strconv.Quote(log))
	return map[string][]byte{f.Path: text, path.Join(path.Dir(f.Path), "cerebrum_see.go"): []byte(own.Replace(seeSource))}
}

func isPublic(f *syntax.File, name string) bool {
	return token.IsExported(name) && !strings.Contains("/"+f.Path, "/internal/")
}
