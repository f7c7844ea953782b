package kill

import (
	"go/format"
	"go/parser"
	"go/token"
	"regexp"
	"slices"
	"strings"

	"cerebrum/internal/syntax"
)

var (
	goClause = regexp.MustCompile(`(?m)^package \w+`)
	goImport = regexp.MustCompile(`(?m)(?:^import|^|[(;])[ \t]*((?:[\w.]+ )?"[^"\n]+")`)
)

// tidy formats code where the language has one format.
func tidy(language, code string) string {
	if formatted, err := format.Source([]byte(code)); language == "go" && err == nil {
		return strings.Trim(string(formatted), "\n")
	}
	return code
}

// importsFor places a draft's import statements.
func importsFor(f *syntax.File, imports []string) []addition {
	if f.Language == "go" {
		return goImportsFor(f, strings.Join(imports, "\n"))
	}
	at := 0
	for i, n := range f.Root().Children {
		docstring := i == 0 && n.Inner().Is(syntax.String)
		if n.Is(syntax.Import) || docstring {
			at = lineEnd(f.Src, n.End-1)
		} else if i == 0 {
			at = lineStart(f.Src, n.Start)
		}
	}
	var additions []addition
	for _, text := range imports {
		additions = append(additions, addition{at, text + "\n"})
	}
	return additions
}

// goImportsFor adds the packages that the file lacks where gofmt would sort them, since Go refuses
// one that is imported twice.
func goImportsFor(f *syntax.File, imports string) (additions []addition) {
	tree, err := parser.ParseFile(token.NewFileSet(), "", f.Src, parser.ImportsOnly)
	if err != nil {
		return nil
	}
	pathOf := func(spec string) string { return spec[strings.IndexAny(spec, "\"`"):] }
	standard := func(spec string) bool { return !strings.Contains(pathOf(spec), ".") }
	var wanted []string
	for _, m := range goImport.FindAllStringSubmatch(imports, -1) {
		wanted = append(wanted, m[1])
	}
	slices.SortFunc(wanted, func(a, b string) int { return strings.Compare(pathOf(a), pathOf(b)) })
specs:
	for _, spec := range slices.Compact(wanted) {
		a, before := addition{lineEnd(f.Src, int(tree.End()-tree.FileStart)-1), "import " + spec + "\n"}, false
		for _, old := range tree.Imports {
			start, end := int(old.Pos()-tree.FileStart), int(old.End()-tree.FileStart)
			text, line := string(f.Src[start:end]), lineStart(f.Src, start)
			switch grouped := strings.TrimSpace(string(f.Src[line:start])) == ""; {
			case text == spec:
				continue specs
			case !grouped || before || standard(text) != standard(spec):
			case pathOf(spec) < pathOf(text):
				a, before = addition{line, "\t" + spec + "\n"}, true
			default:
				a = addition{lineEnd(f.Src, end), "\t" + spec + "\n"}
			}
		}
		additions = append(additions, a)
	}
	return additions
}
