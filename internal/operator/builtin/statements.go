package builtin

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"

	"cerebrum/internal/syntax"
)

func swallowError(s *source, n *syntax.Node) []Change {
	switch {
	case s.canDisableGuard(n) && s.fails(guardExit(n)):
		return s.disable(n, "No error is reported when %s holds, and the code carries on.")
	case n.Is(syntax.Throw) && n.Statement && !FillsIf(n) && s.checker.AllowsSkip(n) && s.checker.AllowsRemoval(n) && !strings.Contains(s.file.Text(n), "NotImplemented"):
		return s.remove(n, fmt.Sprintf("The error from %s is never raised.", Quote(s.file, n)))
	}
	return nil
}

// fails reports whether a statement throws, or returns what may be an error.
func (s *source) fails(n *syntax.Node) bool {
	return n.Is(syntax.Throw) || s.checker.ReturnsError(n) || s.dialect.Failing != nil && s.dialect.Failing.Match(s.file.Src[n.Start:n.End])
}

func deleteStatement(s *source, n *syntax.Node) []Change {
	if !n.Statement || n.Enclosing(syntax.Function) == nil || !s.isDeletable(n) || FillsIf(n) || !s.checker.AllowsSkip(n) {
		return nil
	}
	why := fmt.Sprintf("The statement %s is left out.", Quote(s.file, n))
	if s.checker.AllowsRemoval(n) {
		return s.remove(n, why)
	}
	if s.dialect.Disabled == "" || n.Is(syntax.Return) {
		return nil
	}
	text := fmt.Sprintf(s.dialect.Disabled, s.file.Text(n))
	if s.dialect.FallsThrough && !n.Parent.Is(syntax.Block, syntax.Case) {
		text = "{ " + text + " }" // lest it take an "else" that follows
	}
	return Propose(n, text+strings.TrimPrefix(s.caseEnd(n), ";"), why)
}

func (s *source) isDeletable(n *syntax.Node) bool {
	if s.dialect.Effect != nil && n.Is(syntax.Expression) && s.dialect.Effect.Match(s.file.Src[n.Start:n.End]) {
		return true
	}
	switch inner := n.Inner(); inner.Kind {
	case syntax.Break, syntax.Continue:
		return !s.isIdleJump(n)
	case syntax.Return:
		return len(n.Children) == 0 && !n.IsLastOf(syntax.Function)
	case syntax.Assign:
		return s.reassigns(inner) && !s.stepsLoop(inner)
	case syntax.Update:
		return !s.stepsLoop(inner)
	case syntax.Defer:
		return s.isOptionalCall(inner.Children[0])
	case syntax.Call:
		return s.isOptionalCall(inner)
	case syntax.Unary: // await, delete, or a receive from a channel
		return !bytes.HasPrefix(s.file.Src[n.Start:], []byte("<-"))
	}
	return false
}

func (s *source) isOptionalCall(call *syntax.Node) bool {
	if s.file.Text(call.Child(syntax.Callee)) == "super" {
		return false
	}
	return s.dialect.Essential == nil || !s.dialect.Essential.MatchString(s.file.CalleeName(call))
}

// isIdleJump reports whether a break or a continue goes where the code would go anyway.
func (s *source) isIdleJump(n *syntax.Node) bool {
	if n.Is(syntax.Continue) {
		return len(n.Children) == 0 && n.IsLastOf(syntax.Loop)
	}
	clause := n.Enclosing(syntax.Case, syntax.Loop)
	return len(n.Children) == 0 && clause.Is(syntax.Case) && n.IsLastOf(syntax.Case) &&
		(s.dialect.BreaksItself || s.dialect.FallsThrough && clause.Next() == nil)
}

// reassigns reports whether the target of an assignment exists without it.
func (s *source) reassigns(n *syntax.Node) bool {
	target, _ := n.Operands()
	if s.file.Operator(n) == ":=" || s.file.Text(target) == "_" && !n.Child(syntax.Right).Is(syntax.Call) {
		return false
	}
	if s.dialect.Declares || !s.file.IsPlainAssignment(n) || target.Is(syntax.Member, syntax.Index) || strings.HasPrefix(s.file.Text(target), "@") {
		return true
	}
	// The name must be a parameter, or assigned on every way here.
	for at := n; !at.Is(syntax.Function); at = at.Parent {
		for _, before := range at.Parent.Children {
			if before == at {
				break
			}
			if before.Role == syntax.Parameters && s.file.Mentions(before, target) ||
				before.Inner().Is(syntax.Assign) && before.Inner().Child(syntax.Right) != nil && s.file.Mentions(before.Inner().Child(syntax.Left), target) {
				return true
			}
		}
	}
	return false
}

// remove deletes a statement and keeps its lines, so that later ones keep their numbers.
func (s *source) remove(n *syntax.Node, why string) []Change {
	nothing := cmp.Or(s.caseEnd(n), s.dialect.Nothing)
	if nothing == ";" && !n.Parent.Is(syntax.Block, syntax.Case) {
		nothing = "{}" // tsc refuses a lone semicolon for a body
	}
	return Propose(n, nothing+LineEnds(s.file, n), why)
}

// caseEnd returns what must replace n if it is the jump that ends a case, or "".
func (s *source) caseEnd(n *syntax.Node) string {
	if n.Parent.Is(syntax.Case) && n.Next() == nil && !n.Is(syntax.Expression) {
		return s.dialect.FallThrough
	}
	return ""
}
