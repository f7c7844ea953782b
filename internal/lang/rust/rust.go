// Package rust is Rust, with Cargo.
package rust

import (
	"bytes"
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"cerebrum/internal/lang"
	"cerebrum/internal/mutant"
	"cerebrum/internal/operator/builtin"
	"cerebrum/internal/preset"
	"cerebrum/internal/syntax"
)

// Language is Rust.
var Language = lang.Language{
	Name:       "rust",
	Extensions: []string{".rs"},
	Syntax: syntax.Profile{
		Canary: syntax.CanaryInBodies(`^#!\[`, canary), Hint: syntax.CapacityHint, BlockValues: true, Differs: changesCode,
		Tests: itemsLeftOut(true), Conditional: itemsLeftOut(false),
		Marks:          []syntax.Mark{{Word: "mutants::skip", Read: readCargoMutants}},
		InertStatement: regexp.MustCompile(`^(\w+::)*(trace|debug|info|warn|error|log|event|dbg|(debug_)?assert(_\w+)?|unreachable|todo|unimplemented)!`),
	},
	Rules: builtin.Dialect{
		Logic: builtin.CLogic, Disabled: "if false { %s }", Bitwise: true, Declares: true, BareConditions: true, GenericCasts: true,
		Tokens:    builtin.Tokens{ConditionEnd: builtin.OpenBrace, Deletable: builtin.CallStatement},
		Failing:   regexp.MustCompile(`^return\s+Err\(`),
		Essential: regexp.MustCompile(`(^|\.)(drop|exit|abort)$`),
		Check:     check,
		Extend:    map[string]func(*builtin.Checker, *syntax.Node) []builtin.Change{"swallowed-error": dropQuestionMark},
	},
	Preset:         ecosystem,
	Rewrites:       lang.Rewrites{Code: true, SnakeCase: true, UnbracketedConditions: true, Formatter: func(preset.Dir, string) string { return "rustfmt --edition 2021" }},
	LeavesNoRecord: func(f *syntax.File) bool { return path.Ext(f.Path) == ".rs" && !f.HasFunctions() },
}

// changesCode reports an edit of more than spacing that comes near no comment. It spares a parse of the whole file.
func changesCode(f *syntax.File, mutated []byte) bool {
	start, end := mutant.Edit{Original: string(f.Src), Replacement: string(mutated)}.Changed()
	start, end = max(0, start-1), min(len(f.Src), end+1)
	before, after := f.Src[start:end], mutated[start:end+len(mutated)-len(f.Src)]
	packed := func(code []byte) []byte { return bytes.Join(bytes.Fields(code), nil) }
	return !slices.ContainsFunc(f.Comments(), func(c syntax.Span) bool { return c.Start < end && start < c.End }) &&
		!bytes.Contains(after, []byte("//")) && !bytes.Contains(after, []byte("/*")) && !bytes.Equal(packed(before), packed(after))
}

// The compiler may run a const fn, and a canary that stops the build shows nothing.
var constFunction = regexp.MustCompile(`\bconst\b`)

func canary(n *syntax.Node, head string) string {
	if n.Kind != syntax.Function || constFunction.MatchString(head) {
		return ""
	}
	return "assert!(cfg!(any()), \"cerebrum canary\");\n"
}

func dropQuestionMark(c *builtin.Checker, n *syntax.Node) []builtin.Change {
	if !n.Is(syntax.Expression) || !strings.HasSuffix(c.File.Text(n), ")?;") || !n.Inner().Is(syntax.Unary) {
		return nil
	}
	call := n.Inner().Children[0]
	return builtin.Propose(n, "let _ = "+c.File.Text(call)+";", fmt.Sprintf("The error from %s is ignored.", builtin.Quote(c.File, call)))
}

var typeRules = withResults([]emptyType{
	{`bool`, builtin.Boolean, ""},
	{`[iu](\d+|size)`, builtin.Numeric, "0"},
	{`f\d+`, builtin.Numeric, "0.0"},
	{`String`, builtin.Sequence, "String::new()"},
	{`&('\w+ )?str`, builtin.Sequence, `""`},
	{`Vec<.*`, builtin.Sequence, "Vec::new()"},
	{`Option<.*`, builtin.Unknown, "None"},
	{`\(\)`, builtin.Unknown, "()"},
})

type emptyType struct {
	pattern string
	class   builtin.Class
	empty   string
}

// withResults also has, for each type, the Result that holds one.
func withResults(types []emptyType) (rules []builtin.TypeRule) {
	for _, t := range types {
		rules = append(rules, builtin.TypeIs(`(?s)^`+t.pattern+`$`, t.class, t.empty),
			builtin.TypeIs(`(?s)^(\w+::)*Result<`+t.pattern+`[,>]`, builtin.Unknown, "Ok("+cmp.Or(t.empty, "false")+")"))
	}
	return rules
}

// deniesUnused matches a file that makes errors of warnings about unused names.
var deniesUnused = regexp.MustCompile(`#!\[(deny|forbid)\([^)]*\b(warnings|unused\w*)\b`)

func check(c *builtin.Checker) {
	t := c.ReadTypes(typeRules)
	t.Enforce()
	strict := deniesUnused.Match(c.File.Src)
	// The text of most statements stays: it may be what a "mut" or a type depends on.
	c.AllowsRemoval = func(n *syntax.Node) bool {
		return n.Is(syntax.Return, syntax.Continue) || !n.Statement && !n.Is(syntax.Throw) && (!strict || t.StaysUsed(n))
	}
	// A jump stays if it stands in for a value, as in "let ... else" or an arm of a match.
	c.AllowsSkip = func(n *syntax.Node) bool {
		jumps := n.Is(syntax.Return, syntax.Break, syntax.Continue)
		return t.AllowsSkip(n) && (!jumps || n.Parent.Parent.IsLoneIf())
	}
}

// These searches read the text and not the tree, so they hold where the grammar fails or is absent.

var (
	condition = regexp.MustCompile(`#(!?)\s*\[\s*(cfg\s*\(|(\w+::)*(\w*test|test_case|bench|quickcheck)\s*[(\]])`)
	testFile  = regexp.MustCompile(`(^|_)tests?\.rs$`)
	// forTests matches an item that does not start with a cfg attribute, or whose one names tests.
	forTests = regexp.MustCompile(`^([^#]|#!?\s*\[[^\]]*(test|bench|quickcheck))`)
	goesOn   = regexp.MustCompile(`^\s*(else\b|[.?=])`)
)

// itemsLeftOut finds either the tests, or the other items that a build may leave out.
func itemsLeftOut(tests bool) func(*syntax.File) []syntax.Span {
	return func(f *syntax.File) []syntax.Span {
		return slices.DeleteFunc(testsAndConditions(f), func(s syntax.Span) bool {
			return forTests.Match(f.Src[s.Start:min(s.End, len(f.Src))]) != tests
		})
	}
}

// testsAndConditions finds tests, and the items that a cfg attribute may leave out of the build.
func testsAndConditions(f *syntax.File) (spans []syntax.Span) {
	code := f.Code()
	for _, m := range condition.FindAllSubmatchIndex(code, -1) {
		if len(spans) > 0 && spans[len(spans)-1].Contains(m[0]) || m[8] < 0 && f.Holds(m[1]) {
			continue
		}
		inner, test := m[3] > m[2], m[8] >= 0
		if test && testFile.MatchString(path.Base(f.Path)) {
			return []syntax.Span{{End: len(code) + 1}} // the body of "#[cfg(test)] mod tests;"
		}
		spans = append(spans, syntax.Span{Start: m[0], End: itemEnd(code, m[0], inner)})
	}
	return spans
}

// itemEnd is the end of the item at start, or with inner that of the brackets around it.
func itemEnd(code []byte, start int, inner bool) int {
	depth := 0
	for i := start; i < len(code); i++ {
		switch code[i] {
		case '(', '[', '{':
			depth++
		case ')', ']', '}':
			depth--
		}
		ends := code[i] == ';' || code[i] == '}' && depth == 0 && !goesOn.Match(code[i+1:])
		if depth < 0 || depth == 0 && ends && !inner {
			return i + 1
		}
	}
	return len(code)
}

var (
	// cargo-mutants takes any attribute that holds these words, whatever the condition of a cfg_attr.
	skipAttribute = regexp.MustCompile(`#(!?)\s*\[[^\]]*\bmutants::skip\b[^\]]*\]`)
	outlineModule = regexp.MustCompile(`^[^{]*\bmod\s+\w+\s*;$`)
)

func readCargoMutants(f *syntax.File) (found []syntax.Exemption) {
	code := f.Code()
	for _, m := range skipAttribute.FindAllSubmatchIndex(code, -1) {
		scope := syntax.Span{Start: m[0], End: itemEnd(code, m[0], m[3] > m[2])}
		_, reason, _ := strings.Cut(f.RestOfLine(m[1]), "//")
		e := syntax.Exempt(m[0], "mutants::skip", reason, scope)
		e.Elsewhere = outlineModule.Match(code[scope.Start:scope.End])
		found = append(found, e)
	}
	return found
}
