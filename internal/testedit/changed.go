package testedit

import (
	"bytes"
	"cerebrum/internal/lang"
	"cerebrum/internal/outline"
	"cerebrum/internal/syntax"
	"cmp"
	"iter"
	"regexp"
	"slices"
	"strings"
)

// Changed names the tests of a file that are new or have other code. shared is set if anything else but imports has changed,
// such as a helper or a table, on which any of its tests may rest. Either version may be nil.
func Changed(name string, before, after []byte) (titles []string, shared bool) {
	was, wasRest := testsOf(syntax.Parse(name, before))
	now, rest := testsOf(syntax.Parse(name, after))
	for _, t := range now {
		if !slices.Contains(was, t) && !slices.Contains(titles, t.title) {
			titles = append(titles, t.title)
		}
	}
	return titles, slices.ContainsFunc(rest, func(line string) bool { return !slices.Contains(wasRest, line) })
}

type test struct{ title, code string }

var usualName = regexp.MustCompile(`^test`)

// tests yields a file's, by title.
func tests(f *syntax.File) iter.Seq2[string, *syntax.Node] {
	named := cmp.Or(lang.Named(f.Language).NewTests.Name, usualName)
	return func(yield func(string, *syntax.Node) bool) {
		for title, n := range outline.DeclaredTests(f) {
			head, _, _ := strings.Cut(f.Text(n), title)
			if (n.Is(syntax.Expression) || named.MatchString(title) && title != "TestMain" && !strings.Contains(head, "fixture")) && !yield(title, n) {
				return
			}
		}
	}
}

// Titles lists those of a file's tests.
func Titles(name string, src []byte) (titles []string) {
	for title := range tests(syntax.Parse(name, src)) {
		titles = append(titles, title)
	}
	return titles
}

// Without gives a file in which some tests are switched off. Their code stays, since it may be all that uses an import.
func Without(name string, src []byte, titles []string) []byte {
	f := syntax.Parse(name, src)
	var marks []syntax.Insertion
	for title, n := range tests(f) {
		switch {
		case !slices.Contains(titles, title):
		case n.Is(syntax.Expression):
			marks = append(marks, syntax.Insertion{At: n.Inner().Child(syntax.Callee).End, Code: ".skip"})
		default:
			for function := range n.All() {
				if label := function.Child(syntax.Label); function.Is(syntax.Function) && f.Text(label) == title {
					marks = append(marks, syntax.Insertion{At: label.Start, Code: "off_"})
				}
			}
		}
	}
	return f.Insert(marks)
}

// testsOf gives a file's tests, and its other lines of code.
func testsOf(f *syntax.File) (all []test, rest []string) {
	code := bytes.Clone(f.Src)
	for _, c := range f.Comments() {
		syntax.Fill(code[c.Start:c.End], ' ')
	}
	var spans []syntax.Span
	for title, n := range tests(f) {
		all, spans = append(all, test{title, fold(string(code[n.Start:n.End]))}), append(spans, n.Span)
	}
	for _, n := range f.Root().Children {
		if n.Is(syntax.Import) {
			spans = append(spans, n.Span)
		}
	}
	for _, span := range spans {
		syntax.Fill(code[span.Start:span.End], ' ')
	}
	for line := range strings.Lines(string(code)) {
		if text := fold(line); text != "" {
			rest = append(rest, text)
		}
	}
	return all, rest
}
