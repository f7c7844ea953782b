package outline

import (
	"cmp"
	"iter"
	"regexp"
	"slices"
	"strings"

	"cerebrum/internal/evidence"
	"cerebrum/internal/syntax"
)

// Tests is the outline of a module's test files.
type Tests struct {
	// Code stands for each test's files without the other tests in them, in the order of the evidence. It is ""
	// for a test whose code is not known.
	Code []string
	// Common is the text of all those files without any test.
	Common string
}

// OfTests outlines the tests' files. parse gives nil for one that is not there.
func OfTests(tests []evidence.Test, parse func(name string) *syntax.File) Tests {
	titles, files := map[string]map[string]bool{}, map[string][]string{}
	for _, test := range tests {
		if titles[test.ID.Suite] == nil {
			titles[test.ID.Suite] = map[string]bool{}
		}
		titles[test.ID.Suite][test.Title], files[test.ID.Suite] = true, test.Files
	}
	var all Tests
	var common strings.Builder
	suites := map[string]*suite{}
	for _, test := range tests {
		s, known := suites[test.ID.Suite]
		if !known && test.ID.Suite != "" {
			s = readSuite(files[test.ID.Suite], titles[test.ID.Suite], parse)
			suites[test.ID.Suite] = s
			common.WriteString(cmp.Or(s, &suite{}).common)
		}
		switch {
		case test.ID.Suite == "":
			all.Code = append(all.Code, hash(sideEffects(test.Files, parse)))
		case s == nil:
			all.Code = append(all.Code, "")
		default:
			all.Code = append(all.Code, hash(s.sum, s.own[test.Title]))
		}
	}
	all.Common = common.String()
	return all
}

// suite is some files that share their declarations.
type suite struct {
	common, sum string
	// own holds the text of the tests, by title.
	own map[string]string
}

var word = regexp.MustCompile(`[\pL_$][\pL\pN_$]*`)

// readSuite returns nil if a file is missing.
func readSuite(names []string, titles map[string]bool, parse func(string) *syntax.File) *suite {
	var files []*syntax.File
	// A test that other code calls is that code's helper too.
	uses := map[string]int{}
	for _, name := range names {
		f := parse(name)
		if f == nil {
			return nil
		}
		files = append(files, f)
		for _, w := range word.FindAllString(textOf(without(f, nil)), -1) {
			uses[w]++
		}
		for _, n := range functions(f) {
			uses[f.Text(n.Child(syntax.Label))]--
		}
	}
	if files == nil {
		return nil
	}
	s := &suite{own: map[string]string{}}
	for _, f := range files {
		own, cuts := map[string]string{}, []syntax.Span{}
		for title, n := range DeclaredTests(f) {
			if title != "" && titles[title] && (n.Is(syntax.Expression) || uses[title] == 0) {
				span := withAttributes(f, n)
				own[title], cuts = own[title]+string(f.Src[span.Start:span.End])+"\n", append(cuts, span)
			}
		}
		if rest := shareImports(f, without(f, cuts), own); !packageClause.MatchString(rest) {
			s.common, s.sum = s.common+rest+"\n", hash(s.sum, f.Path, rest)
		}
		for title, text := range own {
			s.own[title] += text
		}
	}
	return s
}

// withAttributes takes in those of Rust, which stand beside their function.
func withAttributes(f *syntax.File, n *syntax.Node) syntax.Span {
	span, siblings := n.Span, n.Parent.Children
	for i := slices.Index(siblings, n) - 1; i >= 0 && strings.HasPrefix(f.Text(siblings[i]), "#["); i-- {
		span.Start = siblings[i].Start
	}
	return span
}

// packageClause matches all that is left of a file which has nothing but tests.
var packageClause = regexp.MustCompile(`^package \w+$`)

// DeclaredTests yields whatever may be a test, with its title: a function, or a call such as it("adds", ...).
func DeclaredTests(f *syntax.File) iter.Seq2[string, *syntax.Node] {
	return func(yield func(string, *syntax.Node) bool) {
		for _, n := range functions(f) {
			if n.Statement && !yield(f.Text(n.Child(syntax.Label)), declaration(n)) {
				return
			}
		}
		for n := range f.Root().All() {
			call := n.Inner()
			if !f.Exact() || !n.Is(syntax.Expression) || !call.Is(syntax.Call) || !slices.Contains([]string{"it", "test", "specify"}, f.Text(call.Child(syntax.Callee))) {
				continue
			}
			// Any other argument would be worked out as the file loads.
			given := cmp.Or(call.Find(syntax.Arguments), call).Children
			if len(given) == 2 && given[0].Is(syntax.String) && given[1].Is(syntax.Function) && !yield(strings.Trim(f.Text(given[0]), "\"'`"), n) {
				return
			}
		}
	}
}

// testDeclaration matches the start of a test, of a class of them or of a fixture.
var testDeclaration = regexp.MustCompile(`^(@(?s:.*?)\n)?(class \w*Test|(async )?def [tT]est)|^@(pytest\.)?fixture`)

// sideEffects lists the statements at the top of test files that may do more than bind a name in their own file.
func sideEffects(names []string, parse func(string) *syntax.File) (found []string) {
	for _, name := range names {
		f := parse(name)
		if f == nil {
			continue
		}
		if !f.Exact() {
			found = append(found, string(f.Src))
			continue
		}
		for _, n := range f.Root().Children {
			inner := n.Inner()
			binds := inner.Is(syntax.Assign) && inner.Child(syntax.Left).Is(syntax.Name) && n.Find(syntax.Call) == nil
			// A decorator or a base class may register what it is given.
			declaresTests := inner.Is(syntax.Class, syntax.Wrapper) && testDeclaration.MatchString(f.Text(n))
			if !binds && !declaresTests && !inner.Is(syntax.Function, syntax.Import, syntax.String) {
				found = append(found, f.Text(n))
			}
		}
	}
	return found
}
