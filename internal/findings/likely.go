package findings

import (
	"regexp"
	"slices"

	"cerebrum/internal/mutant"
	"cerebrum/internal/operator/builtin"
	"cerebrum/internal/syntax"
)

// likelyReal is lower for the survivors that tend to change nothing which a caller could see.
func likelyReal(s *survivor) float64 {
	r, n := s.record, s.file.Root().At(s.edit.Offset)
	if r.Origin != mutant.FromRules {
		return 1
	}
	likely := s.likelyEdit(n)
	if forced, _ := r.Forced(); forced != "" || r.Rule == "guard-deletion" {
		if !n.Is(syntax.If) {
			n = n.Enclosing(syntax.If, syntax.Ternary, syntax.Loop)
		}
		likely = s.likelyBranch(n, forced == "true")
	}
	if r.Why == mutant.Unknown {
		likely *= 0.7
	}
	if s.name() == "__repr__" { // It is for debugging.
		likely *= 0.3
	}
	return likely
}

// likelyBranch is for a branch that is now always taken, or never.
func (s *survivor) likelyBranch(branch *syntax.Node, always bool) float64 {
	condition, differed := branch.Tested(), s.record.Why == mutant.Unchecked
	if condition != nil && !differed && !s.canVary(condition) {
		// It depends on the machine or the build.
		return 0.2
	} else if condition == nil || !branch.IsLoneIf() {
		return 1
	}
	body := branch.Child(syntax.Body).Branch()
	switch {
	case s.replacesTested(condition, body):
		// A default that a caller can override.
		return 1
	case always:
		// Such a condition mostly only saves work.
		return 0.4
	case differed && len(body) > 0 && body[len(body)-1].Is(syntax.Return, syntax.Throw, syntax.Break, syntax.Continue):
		// A test took this way out, and the way on gave the same.
		return 0.5
	case differed:
		return 0.9
	case s.checksFixedCall(branch):
		return 0.1
	case emptiness.MatchString(s.file.Text(condition)) && (!s.isPublic() || !s.names(condition, s.owner.Child(syntax.Parameters))):
		// Its callers have mostly ruled that out, or else the code that made the value.
		return 0.5
	}
	return 1.2 // No test enters it.
}

// canVary is false for a condition of plain names, none of which its function takes or gives a value.
func (s *survivor) canVary(condition *syntax.Node) bool {
	if !s.owner.Is(syntax.Function) || condition.Find(syntax.Call, syntax.Member, syntax.Index) != nil || s.names(condition, s.owner.Child(syntax.Parameters)) {
		return true
	}
	for n := range s.owner.All() {
		if n.Is(syntax.Name) && !condition.Contains(n.Start) && s.file.Mentions(condition, n) {
			return true
		}
	}
	return false
}

// names reports whether a condition has a name that stands in other code.
func (s *survivor) names(condition, other *syntax.Node) bool {
	for n := range condition.All() {
		if n.Is(syntax.Name) && slices.Contains(word.FindAllString(s.file.Text(other), -1), s.file.Text(n)) {
			return true
		}
	}
	return false
}

var word = regexp.MustCompile(`[\w$]+`)

var emptiness = regexp.MustCompile(`^\(?(len\(\w+\) == 0|\w+\.length ===? 0|(!|not )\w+|\w+ (==|===|is) (nil|null|undefined|None|0|""))\)?$`)

// replacesTested reports a branch that begins by giving what its condition tests a new value, which does not come from the old one.
func (s *survivor) replacesTested(condition *syntax.Node, body []*syntax.Node) bool {
	if len(body) == 0 || !body[0].Inner().Is(syntax.Assign) {
		return false
	}
	left, right := body[0].Inner().Operands()
	return left.Is(syntax.Name) && right != nil && s.file.Mentions(condition, left) && !s.file.Mentions(right, left)
}

// checksFixedCall reports the test of an error from a call whose arguments are all literals.
func (s *survivor) checksFixedCall(branch *syntax.Node) bool {
	call := branch.Prelude().Child(syntax.Right)
	return s.record.Type == mutant.Exception && call.Is(syntax.Call) && call.Arguments() != nil &&
		!slices.ContainsFunc(call.Arguments(), func(a *syntax.Node) bool { return !a.Is(syntax.String, syntax.Number) })
}

// likelyEdit is for any other change, at n.
func (s *survivor) likelyEdit(n *syntax.Node) float64 {
	r, differed := s.record, s.record.Why == mutant.Unchecked
	switch comparison := s.changedComparison(); {
	case r.Rule == "constant-change" && n.Parent.Is(syntax.Unary):
		// Any negative number mostly means the same, such as "no limit".
		return 0.3
	case r.Type == mutant.Boundary && differed:
		// A test has been at the boundary, and both sides of it mostly do the same there.
		return 0.3
	case r.Rule == "statement-deletion" && n.Enclosing(syntax.Defer, syntax.Block).Is(syntax.Defer):
		// A test can seldom see that something is left open.
		return 0.3
	case r.Rule == "statement-deletion" && (n.Is(syntax.Break, syntax.Continue) || !differed && n.Enclosing(syntax.Assign).Child(syntax.Right).Is(syntax.Number)):
		return 0.3
	case comparison != nil && s.isPrecaution(comparison):
		return 0.35
	case r.Rule == "dropped-clause" && differed, comparison != nil && r.Type == mutant.Arithmetic:
		return 0.6
	}
	return 1
}

// changedComparison is the one that the edit lies in or takes away, or nil.
func (s *survivor) changedComparison() (found *syntax.Node) {
	start, end := s.edit.Changed()
	for n := range s.file.Root().Within(syntax.Span{Start: start, End: max(end, start+1)}) {
		around, dropped := n.Start <= start && end <= n.End, start <= n.Start && n.End <= end
		if builtin.IsComparison(s.file, n) && (around || dropped) {
			found = n
		}
	}
	return found
}

var length = regexp.MustCompile(`^(len\(.*\)|.*\.length|len|length|size)$`)

// isPrecaution reports a comparison that keeps an index within a length, or one clause of several that tests for no value.
// Another check mostly does the same.
func (s *survivor) isPrecaution(comparison *syntax.Node) bool {
	left, right := comparison.Operands()
	if left == nil || right == nil {
		return false
	}
	return length.MatchString(s.file.Text(right)) && !length.MatchString(s.file.Text(left)) && s.file.Operator(comparison) == "<" ||
		right.Is(syntax.Null) && s.record.Rule == "dropped-clause"
}
