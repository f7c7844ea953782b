package syntax

import (
	"bytes"
	"slices"
	"strings"
)

// Last returns the last child of n, which must have one.
func (n *Node) Last() *Node { return n.Children[len(n.Children)-1] }

// Operator returns the operator of n with its spacing folded, or "".
func (f *File) Operator(n *Node) string {
	op := f.Text(n.Child(Operator))
	if len(op) > len("not") {
		return strings.Join(strings.Fields(op), " ")
	}
	return op
}

// Operands returns the two sides of n without parentheses. Either may be nil.
func (n *Node) Operands() (left, right *Node) {
	return n.Child(Left).Inner(), n.Child(Right).Inner()
}

// Outer returns n with the parentheses around it.
func (n *Node) Outer() *Node {
	for n.Parent.Is(Paren, Expression) && !n.Parent.Statement {
		n = n.Parent
	}
	return n
}

// Tested returns what an If, a Ternary or a Loop tests, without parentheses, or nil.
func (n *Node) Tested() *Node {
	cond := n.Child(Condition)
	if cond == nil || cond.Inert || cond.Inner().Is(Bool, Number, Empty) {
		return nil
	}
	return cond.Inner()
}

// IsLoneIf reports whether n is an If that has no other branch and is no other If's branch.
func (n *Node) IsLoneIf() bool {
	return n.Is(If) && n.Child(Alternative) == nil && (n.Role != Alternative || n.Next() == nil)
}

// Prelude returns what runs just before an If's test: its initializer, or else the statement before it. That may be nil.
func (n *Node) Prelude() *Node {
	if at := slices.Index(n.Parent.Children, n); n.Child(Initializer) == nil && at > 0 {
		return n.Parent.Children[at-1]
	}
	return n.Child(Initializer)
}

// IsLastOf reports whether nothing runs between n and the end of the nearest node of a kind.
func (n *Node) IsLastOf(kind Kind) bool {
	for ; n.Parent != nil && !n.Is(kind); n = n.Parent {
		next := n.Next()
		for next != nil && next.Inert {
			next = next.Next()
		}
		if n.Is(Loop) || next != nil && n.Parent.Is(Block, Case) && !n.Is(Case) {
			return false
		}
	}
	return true
}

// Mentions reports whether n holds a node with the same text as name.
func (f *File) Mentions(n, name *Node) bool {
	for d := range n.All() {
		if bytes.Equal(f.Src[d.Start:d.End], f.Src[name.Start:name.End]) {
			return true
		}
	}
	return false
}

// IsPlainAssignment reports whether n assigns without an operator.
func (f *File) IsPlainAssignment(n *Node) bool {
	return n.Is(Assign) && (f.Operator(n) == "" || f.Operator(n) == "=")
}

// Arguments returns the arguments of a Call.
func (n *Node) Arguments() []*Node {
	if i := slices.IndexFunc(n.Children, func(c *Node) bool { return c.Kind == Arguments }); i >= 0 {
		return n.Children[i].Children
	}
	return n.Children[min(1, len(n.Children)):]
}

// CalleeName gives what a Call calls as a dotted name, without the arguments of any calls on the
// way: "log.With.Info" for log.With(x).Info(y).
func (f *File) CalleeName(call *Node) string {
	var names []string
	for n := call; n.Is(Call, Member, Name); n = n.Children[0] {
		if len(n.Children) == 0 {
			names = append(names, f.Text(n))
			break
		}
		if n.Kind == Member {
			names = append(names, f.Text(n.Children[len(n.Children)-1]))
		}
	}
	slices.Reverse(names)
	return strings.Join(names, ".")
}
