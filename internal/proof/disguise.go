package proof

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"cerebrum/internal/indent"
	"cerebrum/internal/lang"
	"cerebrum/internal/mutant"
	"cerebrum/internal/syntax"
)

// disguise is two texts of a file, of which one acts as the original and one as the mutant. Each holds both versions, so a
// test that reads the source gives the same result on both, or fails on the first.
type disguise struct{ original, mutated []byte }

// disguises lists those that can be made, the best first. The first may not compile.
func disguises(s Survivor) (all []disguise) {
	if d := switched(s); d.original != nil && !syntax.Parse(s.Source.Path, d.original).Faulty() {
		all = append(all, d)
	}
	start, _ := s.Changed()
	before, after := s.Lines()
	d := disguise{withComment(s.Source, start, after), withComment(syntax.Parse(s.Source.Path, s.Apply(s.Source.Src)), start, before)}
	if d.original != nil && d.mutated != nil {
		all = append(all, d)
	}
	return all
}

// switched has both versions as the branches of an if, and its texts differ only in the truth of that. So it also holds
// against a test that reads the syntax tree.
func switched(s Survivor) disguise {
	f, language := s.Source, lang.Named(s.Source.Language)
	start, end := s.Changed()
	n := f.Root().At(start)
	for n.Parent != nil && (!n.Statement || !n.Parent.Is(syntax.Block, syntax.Case) || n.Is(syntax.Case) || n.End < end) {
		n = n.Parent
	}
	if n.Parent == nil || !language.Rewrites.Code || !language.Rewrites.Indented && n.Enclosing(syntax.Function) == nil {
		return disguise{}
	}
	span := n.Span
	if !language.Rewrites.Indented && (n.Is(syntax.Variable) || f.Operator(n.Inner()) == ":=") {
		// The rest of the block may use what it declares. Code above it may use a function that the rest declares.
		span.End = n.Parent.Last().End
		if slices.ContainsFunc(n.Parent.Children, func(c *syntax.Node) bool { return c.Start > n.Start && c.Is(syntax.Function, syntax.Class) }) {
			return disguise{}
		}
	}
	mutated := s.Apply(f.Src)
	versions := [2]string{string(f.Src[span.Start:span.End]), string(mutated[span.Start : span.End+len(mutated)-len(f.Src)])}
	branches := ") { " + versions[0] + "\n} else { " + versions[1] + "\n}"
	opening := "if ("
	if depth, leads := syntax.IndentBefore(f.Src, span.Start); language.Rewrites.Indented {
		if !leads {
			return disguise{}
		}
		block := func(code string) string {
			return ":\n" + indent.Change(f.Path, string(depth)+cmp.Or(strings.TrimSpace(code), language.Rules.Nothing), "", " ")
		}
		opening, branches = "if ", block(versions[0])+"\n"+string(depth)+"else"+block(versions[1])
	}
	text := func(truth string) []byte {
		return mutant.NewEdit(f.Src, span.Start, span.End, opening+truth+branches).Apply(f.Src)
	}
	return disguise{text(language.Rules.Logic.True), text(language.Rules.Logic.False)}
}

// Lines are the whole lines that a survivor changes, in each version.
func (s Survivor) Lines() (original, mutated string) {
	start, end := s.Changed()
	return linesAround(s.Source.Src, start, end), linesAround(s.Apply(s.Source.Src), start, end+len(s.Replacement)-len(s.Original))
}

func linesAround(src []byte, start, end int) string {
	rest, _, _ := bytes.Cut(src[end:], []byte("\n"))
	return string(src[mutant.LineStart(src, start) : end+len(rest)])
}

// withComment puts text in a comment as near to an offset as it can, since a test may read a single
// function's source. It tries each kind of comment until the program stays the same, and returns
// nil if none does.
func withComment(f *syntax.File, at int, text string) []byte {
	places := []int{mutant.LineStart(f.Src, at)}
	for _, statement := range f.Statements(at) {
		places = append(places, mutant.LineStart(f.Src, statement.Start))
	}
	for _, place := range append(places, mutant.LineStart(f.Src, len(f.Src))) {
		line := f.Src[place:]
		indent := string(line[:len(line)-len(bytes.TrimLeft(line, " \t"))])
		for _, mark := range []string{"//", "#", "--", ";", "%", "!"} {
			lead := indent + mark + " "
			comment := lead + strings.ReplaceAll(strings.TrimSpace(text), "\n", "\n"+lead) + "\n"
			commented := mutant.NewEdit(f.Src, place, place, comment).Apply(f.Src)
			if same, _ := f.Compare(commented); same || !f.Exact() && isComment(syntax.Parse(f.Path, commented), place+len(indent)) {
				return commented
			}
		}
	}
	return nil
}

// isComment serves for a language that is read as tokens, where Compare doubts any added line.
func isComment(f *syntax.File, at int) bool {
	return slices.ContainsFunc(f.Comments(), func(c syntax.Span) bool { return c.Start == at })
}

// Readable has a forced condition as a person would write it, which may not compile.
func (s Survivor) Readable() Survivor {
	if _, spelled := s.Propose(nil).Forced(); spelled != "" {
		s.Replacement = spelled
	}
	return s
}
