// Package natural writes a rule's mutant as a person would have written that bug.
//
// The rules keep old code in sight of the compiler, and lines at their numbers: `false && x`, a `pass`, an empty line. That
// suits a test run, and tells a reviewer where the bug is. What this package gives has the same effect, and may not compile.
package natural

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"cerebrum/internal/indent"
	"cerebrum/internal/lang"
	"cerebrum/internal/mutant"
	"cerebrum/internal/operator/builtin"
	"cerebrum/internal/syntax"
)

// Of returns false for a bug that nobody would write. It leaves any mutant but a rule's as it is.
func Of(f *syntax.File, m mutant.Mutant) (_ mutant.Mutant, written bool) {
	forced, _ := m.Propose(nil).Forced()
	deletes := forced == "" && (m.Rule == "statement-deletion" || m.Rule == "swallowed-error" && statementAt(f, m.Edit).Is(syntax.Throw))
	switch {
	case m.Origin != mutant.FromRules:
		return m, true
	case forced != "" || numberLogic.MatchString(m.Replacement) && !numberLogic.MatchString(m.Original):
		m.Edit, written = decided(f, m.Edit, forced == "true" || strings.HasPrefix(m.Replacement, "1"))
	case deletes:
		m.Edit, written = deleted(f, statementAt(f, m.Edit))
	default:
		m.Edit, written = withoutBrackets(f, mutant.NewEdit(f.Src, m.Offset, m.End(), strings.TrimRight(m.Replacement, "\r\n"))), true
	}
	return m, written
}

var numberLogic = regexp.MustCompile(`^(0 &&|1 \|\|) `)

func statementAt(f *syntax.File, e mutant.Edit) *syntax.Node {
	for n := range f.Root().Within(syntax.Span{Start: e.Offset, End: e.End()}) {
		if n.Statement && n.Start == e.Offset && n.End <= e.End()+1 && !n.Is(syntax.Block) {
			return n
		}
	}
	return nil
}

// ownLines gives the lines of some statements, if nothing but a comment shares them.
func ownLines(f *syntax.File, first, last *syntax.Node) (syntax.Span, bool) {
	lines := f.WholeLines(syntax.Span{Start: first.Start, End: last.End})
	_, leads := syntax.IndentBefore(f.Src, first.Start)
	rest := bytes.TrimLeft(f.Src[last.End:lines.End], " \t;\r\n")
	isComment := slices.ContainsFunc(f.Comments(), func(c syntax.Span) bool { return c.Start == lines.End-len(rest) })
	return lines, leads && (len(rest) == 0 || isComment)
}

// deleted takes a statement away with its lines and the comment above it, and leaves no two empty lines and no empty block.
func deleted(f *syntax.File, n *syntax.Node) (mutant.Edit, bool) {
	if n == nil || f.Exact() && !n.Parent.Is(syntax.Block, syntax.Case) {
		return mutant.Edit{}, false
	}
	others := slices.DeleteFunc(slices.Clone(n.Parent.Children), func(c *syntax.Node) bool { return c == n || !c.Statement || c.Inner().Is(syntax.String) })
	lines, own := ownLines(f, n, n)
	if !own || len(others) == 0 {
		return mutant.Edit{}, false
	}
	for _, c := range slices.Backward(f.Comments()) {
		if _, leads := syntax.IndentBefore(f.Src, c.Start); leads && f.WholeLines(c).End == lines.Start {
			lines.Start = f.WholeLines(c).Start
		}
	}
	above, below := f.LineAt(max(0, lines.Start-1)), f.LineAt(lines.End)
	isBlank := func(line syntax.Span) bool {
		return line.End > line.Start && syntax.IsBlank(f.Src[line.Start:line.End])
	}
	switch {
	case isBlank(above) && (isBlank(below) || n.Next() == nil):
		lines.Start = above.Start
	case isBlank(below) && others[0].Start > n.Start:
		lines.End = below.End
	}
	return mutant.NewEdit(f.Src, lines.Start, lines.End, ""), true
}

// decided leaves of a choice only the branch that a forced condition takes.
func decided(f *syntax.File, e mutant.Edit, holds bool) (mutant.Edit, bool) {
	n := f.Root().At(e.Offset)
	for n != nil && (n.Tested() == nil || n.Tested().Start != e.Offset || n.Tested().End != e.End()) {
		n = n.Parent
	}
	if !f.Exact() || !n.Is(syntax.If, syntax.Ternary) || n.Inverted {
		return e, false
	}
	kept := n.Child(map[bool]syntax.Role{true: syntax.Body, false: syntax.Alternative}[holds])
	switch before := n.Child(syntax.Initializer); {
	case n.Is(syntax.Ternary):
		return withoutBrackets(f, mutant.NewEdit(f.Src, n.Start, n.End, f.Text(kept))), kept != nil
	case !n.Parent.Is(syntax.Block, syntax.Case):
		return e, false
	case before != nil:
		// As in `if err := save(); err != nil`, whose call then stands alone.
		call := before.Child(syntax.Right)
		return mutant.NewEdit(f.Src, n.Start, n.End, f.Text(call)), kept == nil && call.Is(syntax.Call) && len(slices.DeleteFunc(slices.Clone(before.Children), func(c *syntax.Node) bool { return c.Role != syntax.Left })) == 1
	case kept == nil:
		return deleted(f, n)
	}
	return unwrapped(f, n, kept)
}

// unwrapped puts the statements of a branch in the place of their if.
func unwrapped(f *syntax.File, n, branch *syntax.Node) (mutant.Edit, bool) {
	kept := branch.Branch()
	if len(kept) == 0 || branch.Role == syntax.Alternative && kept[0].Is(syntax.If) ||
		n.Next() != nil && kept[len(kept)-1].Is(syntax.Return, syntax.Throw, syntax.Break, syntax.Continue) {
		return mutant.Edit{}, false
	}
	for _, statement := range kept {
		// In its new place it might clash with a name of the outer block, or at once overwrite what that has been given.
		declares := statement.Is(syntax.Variable) || f.Operator(statement.Inner()) == ":="
		target := statement.Inner().Child(syntax.Left)
		if declares || statement == kept[0] && f.IsPlainAssignment(statement.Inner()) && f.Text(target) == f.Text(n.Prelude().Inner().Child(syntax.Left)) {
			return mutant.Edit{}, false
		}
	}
	whole, own := ownLines(f, n, n)
	inner, innerOwn := ownLines(f, kept[0], kept[len(kept)-1])
	outerIndent, _ := syntax.IndentBefore(f.Src, n.Start)
	innerIndent, _ := syntax.IndentBefore(f.Src, kept[0].Start)
	text := indent.Change(f.Path, string(f.Src[inner.Start:inner.End]), string(innerIndent), string(outerIndent))
	return mutant.NewEdit(f.Src, whole.Start, whole.End, text), own && innerOwn
}

// withoutBrackets takes off those that an edit has left with nothing to do, as when it drops a negation.
func withoutBrackets(f *syntax.File, e mutant.Edit) mutant.Edit {
	bracketed := strings.HasPrefix(e.Replacement, "(") || e.Offset > 0 && f.Src[e.Offset-1] == '(' && e.End() < len(f.Src) && f.Src[e.End()] == ')'
	if !bracketed || !f.Exact() || len(e.Replacement) >= len(e.Original) || strings.Contains(e.Replacement, "\n") {
		return e
	}
	mutated := syntax.Parse(f.Path, e.Apply(f.Src))
	end := e.Offset + len(e.Replacement)
	for n := range mutated.Root().Within(syntax.Span{Start: e.Offset, End: end}) {
		around := e.Offset - n.Start
		if n.Is(syntax.Paren) && len(n.Children) == 1 && (around == 0 || around == 1) && n.End-end == around && isNeedless(mutated, n) {
			return mutant.NewEdit(f.Src, n.Start, e.End()+around, mutated.Text(n.Children[0]))
		}
	}
	return e
}

func isNeedless(f *syntax.File, paren *syntax.Node) bool {
	inner, parent := paren.Children[0], paren.Parent
	switch {
	case paren.Role == syntax.Condition && !parent.Is(syntax.Ternary):
		return lang.Named(f.Language).Rewrites.UnbracketedConditions
	case builtin.IsWordByte(f.Src[paren.Start-1]):
		return false
	case inner.Is(syntax.Name, syntax.Call, syntax.Member, syntax.Index):
		return true
	case builtin.IsLogical(f, parent) || parent.Is(syntax.Ternary):
		return builtin.IsComparison(f, inner) || inner.Is(syntax.Not)
	}
	return parent.Is(syntax.Paren, syntax.Return, syntax.Assign, syntax.Variable) && !inner.Is(syntax.Assign, syntax.Binding, syntax.Other)
}
