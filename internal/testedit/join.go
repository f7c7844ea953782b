package testedit

import (
	"bytes"
	"errors"
	"regexp"
	"slices"
	"strings"

	"cerebrum/internal/indent"
	"cerebrum/internal/lang"
	"cerebrum/internal/mutant"
	"cerebrum/internal/syntax"
)

var (
	importLine = regexp.MustCompile(`^(import|from) |^(const|let|var) .*= require\(`)
	// testStart matches the start of a test that may stand in a class or a describe, and group that of such a call.
	testStart = regexp.MustCompile(`^(@.*\n(\s.*\n|\).*\n)*)*(async )?def test\w*\(\s*self\b|^(it|test|specify|describe|context)(\.(each|for|concurrent))?[(\x60]`)
	group     = regexp.MustCompile(`^(describe|context|suite)\b`)
)

// memberAt is the innermost statement at an offset that stands directly in a class or in a describe, or nil.
func memberAt(f *syntax.File, at int) *syntax.Node {
	if at == 0 || !f.Exact() {
		return nil
	}
	for n := f.Root().At(at); n.Parent != nil; n = n.Parent {
		body := n.Child(syntax.Body)
		if function := n.Inner().Find(syntax.Function); n.Is(syntax.Expression) && group.MatchString(f.Text(n)) {
			body = function.Child(syntax.Body)
		} else if !n.Is(syntax.Class) {
			continue
		}
		if !body.Is(syntax.Block) || len(body.Children) == 0 {
			continue
		}
		// An offset in its head stands for its last member.
		if i := slices.IndexFunc(body.Children, func(c *syntax.Node) bool { return c.Contains(at) }); i >= 0 {
			return body.Children[i]
		}
		return body.Last()
	}
	return nil
}

// areTests reports code that has nothing but imports and such tests. A hook or a helper would act on its neighbours.
func areTests(name, code string) bool {
	f := syntax.Parse(name, []byte(code+"\n"))
	return !f.Faulty() && !slices.ContainsFunc(f.Root().Children, func(n *syntax.Node) bool {
		return !importLine.MatchString(f.Text(n)) && !testStart.MatchString(f.Text(n))
	})
}

// joinGroup puts tests after a member, and their imports below the file's own.
func joinGroup(f *syntax.File, member *syntax.Node, code string) ([]byte, error) {
	imports, body, err := split(f, member.Parent, code)
	if err != nil {
		return nil, err
	}
	depth, leads := syntax.IndentBefore(f.Src, member.Start)
	at := lineEnd(f.Src, member.End-1)
	if !leads || at > member.Parent.End && !lang.Named(f.Language).Rewrites.Indented {
		return nil, errors.New("it cannot go beside a test that shares its line with other code")
	}
	gap := "\n"
	if f.Src[at-1] != '\n' {
		gap += "\n"
	}
	return f.Insert(append(importsFor(f, imports), syntax.Insertion{At: at, Code: gap + indent.Change(f.Path, body, "", string(depth)) + "\n"})), nil
}

// rowAt is the outermost element at an offset that has its own lines in a table, or nil.
func rowAt(f *syntax.File, at int) (row *syntax.Node) {
	for n := f.Root().At(at); at > 0 && n.Parent != nil; n = n.Parent {
		if _, leads := syntax.IndentBefore(f.Src, n.Start); leads && n.Parent.Is(syntax.List) && n.Start > n.Parent.Start {
			row = n
		}
	}
	return row
}

// areRows reports code that is no test or declaration by itself.
func areRows(name, code string) bool {
	f := syntax.Parse(name, []byte(code+"\n"))
	return strings.HasSuffix(strings.TrimSpace(string(f.Code())), ",") || strings.ContainsAny(code[:min(1, len(code))], `{(["'`)
}

// joinTable puts rows after one, or before a last one that has no comma.
func joinTable(f *syntax.File, row *syntax.Node, code string) ([]byte, error) {
	depth, _ := syntax.IndentBefore(f.Src, row.Start)
	at, table := lineEnd(f.Src, row.End-1), row.Parent
	if strings.TrimSpace(string(f.Code()[row.End:at])) != "," {
		at = mutant.LineStart(f.Src, row.Start)
	}
	if !strings.HasSuffix(strings.TrimSpace(string(syntax.Parse(f.Path, []byte(code+"\n")).Code())), ",") {
		code += ","
	}
	content := f.Insert([]syntax.Insertion{{At: at, Code: indent.Change(f.Path, code, "", string(depth)) + "\n"}})
	// Code that closed the table could go on to do anything.
	joined, grown := syntax.Parse(f.Path, content), syntax.Span{Start: table.Start, End: table.End + len(content) - len(f.Src)}
	for n := range joined.Root().Within(grown) {
		if n.Is(syntax.List) && n.Span == grown && len(n.Children) > len(table.Children) && !joined.Faulty() {
			return formatted(f, content), nil
		}
	}
	return nil, errors.New("it is neither whole rows of that table nor a whole test")
}

// formatted lays a file out if that only touches what was added to it.
func formatted(f *syntax.File, content []byte) []byte {
	tidied := []byte(tidy(f.Language, string(content)) + "\n")
	rest := tidied
	for line := range bytes.Lines(f.Src) {
		var kept bool
		if _, rest, kept = bytes.Cut(rest, line); !kept || lang.Named(f.Language).NewTests.Format == nil {
			return content
		}
	}
	return tidied
}
