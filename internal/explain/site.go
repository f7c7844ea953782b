package explain

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"cerebrum/internal/lang"
	"cerebrum/internal/operator/builtin"
	"cerebrum/internal/syntax"
)

// place is an expression or an assignment whose parts are watched, or a statement.
type place struct {
	root *syntax.Node
	// target is what an assignment changes, and kept a part of a call that is logged too. Either may be nil.
	target, kept *syntax.Node
	// marks is set if it is only noted which test comes to a statement.
	marks bool
}

// site is a place with what has been seen there. Survivors share it.
type site struct {
	place
	number int
	file   *syntax.File
	watch  lang.Watch
	// result is the slot of a target's new value. Its old one is in the first.
	result int
	// slots are the parts that are logged, in the order in which they are.
	slots []*syntax.Node
	wraps []wrap

	// passes are the different ones that the tests made, and cut is set if there may have been others.
	passes       []pass
	cut, dropped bool
}

// wrap is text to go around a span.
type wrap struct {
	syntax.Span
	before, after string
}

// watchExpression leaves and, or, not and choices as they are, since Python would ask a wrapped one for its truth twice.
// In a typed language it returns the names that an expression around n must log, as a call would give a constant a type.
func (s *site) watchExpression(n *syntax.Node, nested bool) (names []*syntax.Node) {
	f := s.file
	switch n = n.Inner(); {
	case n == nil || n.Role == syntax.Operator || s.isConstant(n):
		return nil
	case s.watch.Typed && nested && s.isName(n):
		return []*syntax.Node{n}
	case isOperation(f, n) && (n.Is(syntax.Ternary, syntax.Not) || builtin.IsLogical(f, n)):
		s.watchExpression(n.Child(syntax.Condition), false)
		for _, c := range n.Children {
			if c.Role != syntax.Condition {
				s.watchExpression(c, false)
			}
		}
		return nil
	}
	before := len(s.slots)
	if s.kept != nil && n != s.kept && !isOperation(f, n) && n.Start <= s.kept.Start && s.kept.End <= n.End {
		s.watchExpression(s.kept, false)
	}
	for _, c := range n.Children {
		if isOperation(f, n) {
			names = append(names, s.watchExpression(c, true)...)
		}
	}
	// A shift takes the type of its left side, which may be such a constant.
	if s.watch.Typed && nested && isOperation(f, n) && (len(s.slots) == before || s.isConstant(n.Children[0]) && f.Operator(n) == "<<") {
		return names
	}
	call, rest := s.log(n, names)
	s.wraps = append(s.wraps, wrap{n.Span, " " + call + "(", ")" + rest})
	return nil
}

// log gives slots to a value and some names, and returns the call's text before and after that value.
func (s *site) log(n *syntax.Node, names []*syntax.Node) (before, after string) {
	before = fmt.Sprintf("%s(%d, %d, ", s.watch.Call, s.number, len(s.slots))
	for _, name := range names {
		after += ", " + codeOf(s.file, name)
	}
	s.slots = append(append(s.slots, n), names...)
	return before, after + ")"
}

// watchAssignment reads the target before and after.
func (s *site) watchAssignment() {
	target, assignment := codeOf(s.file, s.target), s.root.Inner()
	first, _ := s.log(s.target, nil)
	var names []*syntax.Node
	if !s.file.IsPlainAssignment(assignment) {
		names = s.watchExpression(assignment.Child(syntax.Right), true)
	}
	s.result = len(s.slots)
	last, rest := s.log(s.target, names)
	after := "; " + last + target + rest
	if strings.HasSuffix(s.file.Text(s.root), ";") {
		after += ";"
	}
	s.wraps = append(s.wraps, wrap{s.root.Span, first + target + "); ", after})
}

func (s *site) isConstant(n *syntax.Node) bool {
	if isOperation(s.file, n) {
		return !slices.ContainsFunc(n.Children, func(c *syntax.Node) bool { return c.Role != syntax.Operator && !s.isConstant(c) })
	}
	return literal(s.file, n, s.watch.Typed) != missing
}

// isName reports a plain name, or one of an imported package.
func (s *site) isName(n *syntax.Node) bool {
	if !n.Is(syntax.Member) || !n.Children[0].Is(syntax.Name) {
		return n.Is(syntax.Name)
	}
	imported := regexp.MustCompile(`\b` + regexp.QuoteMeta(s.file.Text(n.Children[0])) + `(/v\d+)?\s*"`)
	return slices.ContainsFunc(s.file.Root().Children, func(top *syntax.Node) bool {
		return top.Is(syntax.Import) && imported.MatchString(s.file.Text(top))
	})
}

// rewrite puts the wraps into a text. Of two around the same span, the later is outside.
func rewrite(src []byte, wraps []wrap) (text []byte) {
	slices.Reverse(wraps)
	slices.SortStableFunc(wraps, func(a, b wrap) int {
		if a.Start != b.Start {
			return a.Start - b.Start
		}
		return b.End - a.End
	})
	done := 0
	add := func(at int, insertion string) {
		text, done = append(append(text, src[done:at]...), insertion...), at
	}
	var open []wrap
	for _, w := range append(wraps, wrap{Span: syntax.Span{Start: len(src)}}) {
		for len(open) > 0 && open[len(open)-1].End <= w.Start {
			add(open[len(open)-1].End, open[len(open)-1].after)
			open = open[:len(open)-1]
		}
		add(w.Start, w.before)
		open = append(open, w)
	}
	return text
}
