// Package golang is Go. It is read by go/parser, since the bundled tree-sitter grammar rejects current Go.
package golang

import (
	"bytes"
	"fmt"
	"go/format"
	"go/parser"
	"go/token"
	"regexp"
	"slices"
	"strings"

	"cerebrum/internal/lang"
	"cerebrum/internal/operator/builtin"
	"cerebrum/internal/preset"
	"cerebrum/internal/syntax"
)

// Language is Go.
var Language = lang.Language{
	Name:       "go",
	Extensions: []string{".go"},
	Syntax: syntax.Profile{
		Parse: read, Differs: changesDeclaration, Hint: hint,
		Canary: syntax.CanaryAtEnd("\nfunc init() {\n\tpanic(\"cerebrum canary\")\n}\n"),
		Marks:  []syntax.Mark{{Word: "mutator-disable-", Read: readGoMutesting}},
	},
	Rules: builtin.Dialect{
		Logic: builtin.CLogic, Disabled: "if false { %s }", Bitwise: true, Declares: true, BreaksItself: true, DropsClauses: true,
		Tokens:          builtin.Tokens{ConditionEnd: builtin.OpenBrace, Deletable: regexp.MustCompile(builtin.CallLine + `$`)},
		Essential:       regexp.MustCompile(`\.R?(Lock|Unlock)$|(?i:wg)\.(Add|Done)$|\.Helper$`),
		Check:           check,
		TidyingFunction: regexp.MustCompile(`^((strings|bytes)\.(Trim(Space|Prefix|Suffix|Left|Right)?|To(Lower|Upper))|(path|filepath)\.Clean|math\.Abs|(slices|maps|bytes)\.Clone)$`),
		Pattern:         regexp.MustCompile("^regexp\\.\\w*Compile\\(\\s*[`\"](\\^)?(?s:.*?)(\\$)?[`\"]$"),
		Extend:          map[string]func(*builtin.Checker, *syntax.Node) []builtin.Change{"swallowed-error": returnSuccess},
	},
	Preset:   ecosystem,
	NewTests: lang.NewTests{Name: regexp.MustCompile(`^(Test|Example|Fuzz)([^a-z]|$)`), Format: tidy, Header: packageClause, Imports: placeImports},
	Rewrites: lang.Rewrites{Code: true, WholeFile: true, UnbracketedConditions: true, Formatter: func(preset.Dir, string) string { return "gofmt" }},
	Watch:    watch,
	IsPublic: isPublic,
}

func hint(f *syntax.File, callee string, args []*syntax.Node) []*syntax.Node {
	switch {
	case callee == "make" && len(args) == 3, callee == "make" && strings.HasPrefix(f.Text(args[0]), "map["),
		callee == "slices.Grow":
		return args[max(1, len(args)-1):]
	case strings.HasSuffix(callee, ".Grow"):
		return []*syntax.Node{syntax.StatementOf(args[0])}
	}
	return nil
}

var goMutestingComment = regexp.MustCompile(`^//\s*(mutator-disable-(func|next-line|regexp))\b\s*(.*)`)

func readGoMutesting(f *syntax.File) (found []syntax.Exemption) {
	for _, c := range f.Comments() {
		m := goMutestingComment.FindStringSubmatch(string(f.Src[c.Start:c.End]))
		if m == nil {
			continue
		}
		scope, names := []syntax.Span{f.ScopeOf(c)}, ""
		switch m[2] {
		case "next-line":
			scope, names = []syntax.Span{f.LineAt(f.LineAt(c.Start).End)}, m[3]
		case "regexp":
			pattern, rest, _ := strings.Cut(m[3], " ")
			scope, names = linesMatching(f, pattern), rest
		}
		e := syntax.Exempt(c.Start, m[1], m[3], scope...)
		e.Mutators = syntax.MutatorNames(names, "*")
		found = append(found, e)
	}
	return found
}

// linesMatching gives none for an empty or a bad pattern, whose mark is then listed as matching nothing.
func linesMatching(f *syntax.File, pattern string) (lines []syntax.Span) {
	re, err := regexp.Compile(pattern)
	if err != nil || pattern == "" {
		return nil
	}
	start := 0
	for line := range bytes.Lines(f.Src) {
		if re.Match(bytes.TrimRight(line, "\r\n")) {
			lines = append(lines, f.LineAt(start))
		}
		start += len(line)
	}
	return lines
}

// returnSuccess makes a function return nil for its error. A call that does work still runs.
func returnSuccess(c *builtin.Checker, n *syntax.Node) []builtin.Change {
	if !c.ReturnsError(n) {
		return nil
	}
	err := n.Last()
	why := fmt.Sprintf("The caller gets nil in place of the error %s.", builtin.Quote(c.File, err))
	works := err.Is(syntax.Call) && !builtin.MakesError(c.File, err)
	switch {
	case builtin.FillsIf(n) && len(n.Children) == 1 && endsFunction(n.Enclosing(syntax.If)):
		return nil
	case !works && c.AllowsRemoval(err):
		return builtin.Propose(err, "nil"+builtin.LineEnds(c.File, err), why)
	case len(n.Children) == 1:
		return builtin.Propose(n, "_ = "+c.File.Text(err)+"; return nil", why)
	}
	return nil
}

// endsFunction reports whether only "return nil" follows n, so that skipping n is returning nil.
func endsFunction(n *syntax.Node) bool {
	next := n.Next()
	return next.Is(syntax.Return) && len(next.Children) == 1 && next.Children[0].Is(syntax.Null)
}

var (
	goClause = regexp.MustCompile(`(?m)^package \w+`)
	goImport = regexp.MustCompile(`(?m)(?:^import|^|[(;])[ \t]*((?:[\w.]+ )?"[^"\n]+")`)
)

// placeImports adds the packages that the file lacks where gofmt would sort them, since Go refuses
// one that is imported twice.
func placeImports(f *syntax.File, imports []string) (additions []syntax.Insertion) {
	tree, err := parser.ParseFile(token.NewFileSet(), "", f.Src, parser.ImportsOnly)
	if err != nil {
		return nil
	}
	pathOf := func(spec string) string { return spec[strings.IndexAny(spec, "\"`"):] }
	standard := func(spec string) bool { return !strings.Contains(pathOf(spec), ".") }
	var wanted []string
	for _, m := range goImport.FindAllStringSubmatch(strings.Join(imports, "\n"), -1) {
		wanted = append(wanted, m[1])
	}
	slices.SortFunc(wanted, func(a, b string) int { return strings.Compare(pathOf(a), pathOf(b)) })
specs:
	for _, spec := range slices.Compact(wanted) {
		a, before := syntax.Insertion{At: f.LineAt(int(tree.End()-tree.FileStart) - 1).End, Code: "import " + spec + "\n"}, false
		for _, old := range tree.Imports {
			start, end := int(old.Pos()-tree.FileStart), int(old.End()-tree.FileStart)
			text, line := string(f.Src[start:end]), f.LineAt(start).Start
			switch grouped := strings.TrimSpace(string(f.Src[line:start])) == ""; {
			case text == spec:
				continue specs
			case !grouped || before || standard(text) != standard(spec):
			case pathOf(spec) < pathOf(text):
				a, before = syntax.Insertion{At: line, Code: "\t" + spec + "\n"}, true
			default:
				a = syntax.Insertion{At: f.LineAt(end).End, Code: "\t" + spec + "\n"}
			}
		}
		additions = append(additions, a)
	}
	return additions
}

func packageClause(code string) string {
	if goClause.MatchString(code) {
		return ""
	}
	return "package p\n"
}

func tidy(code string) string {
	formatted, err := format.Source([]byte(code))
	if err != nil {
		return code
	}
	return strings.Trim(string(formatted), "\n")
}
