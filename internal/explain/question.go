package explain

import (
	"regexp"
	"slices"
	"strings"

	"cerebrum/internal/lang"
	"cerebrum/internal/mutant"
	"cerebrum/internal/operator/builtin"
	"cerebrum/internal/syntax"
)

// question is what must be seen of the tests in order to explain one survivor.
type question struct {
	survivor Survivor
	file     *syntax.File
	// subject is the code that it changes, and twin what it makes of that in mutated. A deletion has no twin.
	subject, twin *syntax.Node
	mutated       *syntax.File
	// deletes is set if it takes a statement away, and fixed if it changes a literal that stands by itself.
	deletes, fixed bool
	// site is nil if no values are watched for it.
	site *site
	// pattern is nil unless it changes a regular expression.
	pattern *pattern
}

var nothing = regexp.MustCompile(`^\s*(pass|;|\{\}|if false \{(?s:.*)\})?\s*$`)

// ask finds the smallest statement or whole expression that holds a survivor's edit. The subject is nil if there is none.
func ask(s Survivor) question {
	q, f, e := question{survivor: s, file: s.File}, s.File, s.Edit
	if !f.Exact() {
		return q
	}
	if n := exactly(f, syntax.Span{Start: e.Offset, End: e.End()}, true); n != nil && nothing.MatchString(e.Replacement) {
		if condition := n.Tested(); n.IsLoneIf() && condition != nil && n.Child(syntax.Initializer) == nil {
			s.Edit = mutant.NewEdit(f.Src, condition.Start, condition.End, "0") // It is as if that never held.
			return ask(s)
		}
		q.subject, q.deletes = n, n.Find(syntax.Block) == nil || n.Is(syntax.Expression, syntax.Defer, syntax.Assign)
		return q
	}
	start, end := e.Changed()
	q.mutated = syntax.Parse(f.Path, e.Apply(f.Src))
	for n := f.Root().At(max(e.Offset, min(start, e.End()-1))); n != nil && n.Parent != nil && !n.Is(syntax.Block); n = n.Parent {
		if n.End < end || n.Role == syntax.Operator || isOperation(f, n.Parent) && n.Role != syntax.Condition || n.Role == syntax.Callee || n.Parent.Is(syntax.Member, syntax.String) {
			continue
		}
		twin := exactly(q.mutated, syntax.Span{Start: n.Start, End: n.End + len(e.Replacement) - len(e.Original)}, false)
		if twin != nil {
			q.subject, q.twin = n.Inner(), twin.Inner()
			q.fixed = isFixed(f, q.subject) && isFixed(q.mutated, q.twin)
			// Nothing is watched outside functions, but a number in a formula differs there as surely.
			if own := f.Root().At(e.Offset); !q.inFunction() && own.Is(syntax.Number) && own.End == e.End() {
				q.subject, q.twin, q.fixed = own, q.mutated.Root().At(e.Offset), true
			}
			break
		}
	}
	return q
}

// exactly is the outermost node that has a span, and is a statement or not.
func exactly(f *syntax.File, span syntax.Span, statement bool) *syntax.Node {
	for n := range f.Root().Within(span) {
		if n.Span == span && (n.Statement == statement || !statement && n.Is(syntax.Assign, syntax.Update)) && !n.Is(syntax.Block) {
			return n
		}
	}
	return nil
}

func isFixed(f *syntax.File, n *syntax.Node) bool {
	return n.Is(syntax.Number, syntax.Bool, syntax.Null) || n.Is(syntax.String) && len(n.Children) == 0 ||
		isOperation(f, n) && !slices.ContainsFunc(n.Children, func(c *syntax.Node) bool { return c.Role != syntax.Operator && !isFixed(f, c) })
}

// inFunction reports whether the subject lies in one's body, and is not worked out by the compiler.
func (q question) inFunction() bool {
	for n := q.subject; n != nil; n = n.Parent {
		if n.Is(syntax.Wrapper) && strings.HasPrefix(q.file.Text(n), "const") {
			return false
		} else if n.Role == syntax.Body && n.Parent.Is(syntax.Function) {
			return true
		}
	}
	return false
}

// alwaysDiffers reports a survivor that does whenever its statement runs.
func (q question) alwaysDiffers() bool {
	return q.fixed || q.deletes && !q.subject.Inner().Is(syntax.Assign, syntax.Update)
}

// place has no root if nothing can be watched.
func (q question) place(typed bool) place {
	if q.alwaysDiffers() {
		n := q.subject
		for !n.Statement {
			n = n.Parent
		}
		// Python lets only a simple statement follow another on its line.
		if n.Parent.Is(syntax.Block, syntax.Case) && n.Is(syntax.Expression, syntax.Assign, syntax.Return, syntax.Throw, syntax.Break, syntax.Continue, syntax.Defer, syntax.Variable) &&
			!n.Parent.Parent.Is(syntax.Class) && (!typed || !n.Is(syntax.Variable)) {
			return place{root: n, marks: true}
		}
	} else if statement, target := q.assignment(typed); statement != nil {
		return place{root: statement, target: target}
	} else if q.isValue() {
		return place{root: q.subject, kept: q.kept()}
	}
	return place{}
}

// assignment gives the statement and the target of a subject that is one, if the target can be read around it to no effect.
func (q question) assignment(typed bool) (statement, target *syntax.Node) {
	statement = q.subject
	if statement.Parent.Is(syntax.Expression) {
		statement = statement.Parent
	}
	assigned := statement.Inner()
	if q.twin == nil && !q.deletes || !assigned.Is(syntax.Assign, syntax.Update) || !statement.Statement || !statement.Parent.Is(syntax.Block, syntax.Case) || q.file.Operator(assigned) == ":=" {
		return nil, nil
	}
	target = assigned.Children[slices.IndexFunc(assigned.Children, func(c *syntax.Node) bool { return c.Role != syntax.Operator && q.file.Text(c) != "_" })]
	for n := range target.All() {
		if !n.Is(syntax.Name) && (!typed || !n.Is(syntax.Member)) {
			return nil, nil
		}
	}
	// Elsewhere the name may have no value yet.
	if target.Role == syntax.Right || !typed && q.file.IsPlainAssignment(assigned) && q.survivor.Origin != mutant.FromRules {
		return nil, nil
	}
	return statement, target
}

// kept is the part of a call that the mutant has in the call's place, or nil.
func (q question) kept() *syntax.Node {
	call := exactly(q.file, syntax.Span{Start: q.survivor.Edit.Offset, End: q.survivor.Edit.End()}, false)
	for n := range call.All() {
		if call.Is(syntax.Call) && n != call && n.Role != syntax.Callee && n.Is(syntax.Name, syntax.Member, syntax.Call, syntax.Index) && q.file.Text(n) == q.survivor.Edit.Replacement &&
			(!n.Parent.Is(syntax.Member) || n == n.Parent.Children[0] && !lang.Named(q.file.Language).Watch.Typed) {
			return n
		}
	}
	return nil
}

// isValue reports whether a call can stand around the subject.
func (q question) isValue() bool {
	n := q.subject
	return q.twin != nil && n.Role != syntax.Left && n.Role != syntax.Label && !n.Parent.Is(syntax.Defer, syntax.Update) &&
		(!n.Outer().Parent.Is(syntax.Expression) || q.guardsTheSame()) &&
		(isOperation(q.file, n) || n.Is(syntax.Name, syntax.Call, syntax.Member, syntax.Index, syntax.List, syntax.String, syntax.Unary))
}

// guardsTheSame reports an and or an or of which the mutant leaves the right side as it is.
func (q question) guardsTheSame() bool {
	return builtin.IsLogical(q.file, q.subject) && builtin.IsLogical(q.mutated, q.twin) && codeOf(q.file, q.subject.Last()) == codeOf(q.mutated, q.twin.Last())
}

// outcomes gives the subject's value in one pass, without the mutant and with it. was is missing if the pass is unfinished.
func (q question) outcomes(p pass) (was, would value) {
	s := q.site
	if s.target != nil && len(p.Slots) <= s.result {
		return missing, missing
	}
	logged, consistent := s.byCode(p)
	original, changed := evaluation{q.file, s.watch.Typed, logged, false}, evaluation{q.mutated, s.watch.Typed, logged, true}
	switch {
	case s.target == nil:
		was, would = original.of(q.subject), changed.of(q.twin)
	case q.deletes:
		was, would = p.Slots[s.result], p.Slots[0]
	case q.twin.Is(syntax.Update):
		was, would = p.Slots[s.result], changed.apply(map[bool]string{true: "+", false: "-"}[strings.Contains(q.mutated.Text(q.twin), "++")], p.Slots[0], "#1")
	default:
		was, would = p.Slots[s.result], changed.apply(strings.TrimSuffix(q.mutated.Operator(q.twin), "="), p.Slots[0], changed.of(q.twin.Child(syntax.Right)))
	}
	if !consistent && was != missing {
		return opaque, opaque
	}
	if q.subject.Outer().Parent.Is(syntax.Expression) && s.target == nil && was != missing {
		// As in `a && b()`, where no value is used. What counts is whether the last part runs.
		return original.reaches(q.subject), changed.reaches(q.twin)
	} else if q.subject.Outer().Role == syntax.Condition && was != missing {
		return asTruth(was), asTruth(would)
	}
	return was, would
}

func asTruth(v value) value {
	if holds, known := v.holds(); known {
		return truth(holds)
	}
	return opaque
}

// byCode is false if the same code had two values in a pass.
func (s *site) byCode(p pass) (logged map[string]value, consistent bool) {
	logged, consistent = map[string]value{}, true
	for i, n := range s.slots {
		v, code := missing, codeOf(s.file, n)
		if i < len(p.Slots) {
			v = p.Slots[i]
		}
		if s.target != nil && i == s.result {
			continue
		} else if logged[code] == missing {
			logged[code] = v
		}
		consistent = consistent && (v == missing || logged[code] == v)
	}
	return logged, consistent
}
