package builtin

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"cerebrum/internal/syntax"
)

func changeReturn(s *source, n *syntax.Node) []Change {
	if !n.Is(syntax.Return) || n.Enclosing(syntax.Function) == nil || s.checker.ReturnsError(n) && s.isPlaceholder(n) {
		return nil
	}
	var changes []Change
	for _, value := range n.Children {
		kind, empty := s.checker.Result(value)
		switch inner := value.Inner(); {
		case inner.Is(syntax.Bool):
			changes = append(changes, Change{inner, s.flip(inner), fmt.Sprintf("The function returns `%s` in place of %s.", s.flip(inner), Quote(s.file, inner))})
		case kind == Failure || inner.Is(syntax.Null, syntax.Number, syntax.Not) || IsComparison(s.file, inner):
			// Other rules cover these.
		case kind == Boolean && !IsLogical(s.file, inner):
			changes = append(changes, Change{value, s.dialect.Logic.Not + s.operand(value), fmt.Sprintf("The function returns the opposite of %s.", Quote(s.file, value))})
		case empty != "" && !s.isEmptyLiteral(inner, empty) && inner.Find(syntax.Function) == nil && s.checker.AllowsRemoval(value):
			why := fmt.Sprintf("The function returns `%s` in place of %s.", empty, Quote(s.file, value))
			changes = append(changes, Change{value, s.spaced(value, empty) + LineEnds(s.file, value), why})
		}
	}
	return changes
}

// spaced keeps a replacement from fusing with the keyword before it, as in return(x).
func (s *source) spaced(n *syntax.Node, text string) string {
	if b := s.file.Src[n.Start-1]; IsWordByte(b) {
		return " " + text
	}
	return text
}

func (s *source) isEmptyLiteral(n *syntax.Node, empty string) bool {
	return empty == `""` && n.Is(syntax.String) && n.End-n.Start == len(empty) || s.file.Text(n) == empty ||
		empty == "nil" && strings.HasPrefix(s.file.Text(n), "[]") && strings.HasSuffix(s.file.Text(n), "{}")
}

// isPlaceholder reports whether the other values of a failing return are there only to fill it.
func (s *source) isPlaceholder(ret *syntax.Node) bool {
	last := ret.Last()
	return !ret.Parent.Parent.Is(syntax.Function) || !last.Is(syntax.Name) && MakesError(s.file, last)
}

var truths = map[string]string{"true": "false", "false": "true", "True": "False", "False": "True", "TRUE": "FALSE", "FALSE": "TRUE"}

func (s *source) flip(n *syntax.Node) string {
	return cmp.Or(truths[s.file.Text(n)], s.file.Text(n))
}

func changeConstant(s *source, n *syntax.Node) []Change {
	if !n.Is(syntax.Number, syntax.Bool) || s.isFixed(n) {
		return nil
	}
	text := s.flip(n)
	if n.Is(syntax.Number) {
		text = moved(s.file.Text(n), s.direction(n))
	}
	if text == "" || !s.checker.AllowsConstant(n, text) {
		return nil
	}
	return Propose(n, text, fmt.Sprintf("The constant %s is `%s`.", Quote(s.file, n), text))
}

// isFixed reports whether a literal is a label, a key, a placeholder or another rule's business.
func (s *source) isFixed(n *syntax.Node) bool {
	at := n.Outer()
	if at.Parent.Is(syntax.Unary) {
		at = at.Parent
	}
	switch parent := at.Parent; {
	case at.Role == syntax.Condition, parent.Is(syntax.Case), parent.Is(syntax.Pair) && at.Role == syntax.Left:
		return true
	case s.file.Text(at) == "-1" && isSignal(at), s.file.Text(n) == "0" && at.Role == syntax.Right && IsLogical(s.file, parent):
		return true
	case parent.Is(syntax.Return) && parent.Enclosing(syntax.Function) != nil:
		return n.Is(syntax.Bool) || s.fails(parent)
	}
	// Nothing equals -2 where -1 means "not found", so that would only force the condition.
	return IsComparison(s.file, at.Parent) && (n.Is(syntax.Bool) || s.file.Text(at) == "-1")
}

// isSignal reports a value that is passed or returned. Then any negative number mostly says the same, such as "no limit" or "less".
func isSignal(n *syntax.Node) bool {
	for n.Parent.Is(syntax.Ternary) {
		n = n.Parent
	}
	call := n.Parent
	if call.Is(syntax.Arguments) {
		call = call.Parent
	}
	// A method's first or second argument is more often a place from the end, as in slice(0, -1).
	return n.Parent.Is(syntax.Return) || call.Is(syntax.Call) && slices.Index(call.Arguments(), n) > 0 && (n.Parent.Is(syntax.Call) || slices.Index(call.Arguments(), n) > 1)
}

// direction is the way to move a number. For whole numbers x < 6 is x <= 5, which the boundary
// shift has tried, so the 5 in x < 5 moves down.
func (s *source) direction(n *syntax.Node) int64 {
	op := s.file.Operator(n.Parent)
	if n.Role == syntax.Left && (op == ">" || op == "<=") || n.Role != syntax.Left && (op == "<" || op == ">=") {
		return -1
	}
	return 1
}

var decimal = regexp.MustCompile(`^(0|[1-9][\d_]*)(\.\d*)?([uUlLfF]{1,3}|[iuf](?:\d+|size))?$`)

// moved adds by to a decimal literal, or gives "" if that is no such literal.
func moved(literal string, by int64) string {
	parts := decimal.FindStringSubmatch(literal)
	if parts == nil {
		return ""
	}
	whole, err := strconv.ParseInt(strings.ReplaceAll(parts[1], "_", ""), 10, 53)
	if slices.Contains([]int64{1<<7 - 1, 1<<8 - 1, 1<<15 - 1, 1<<16 - 1, 1<<31 - 1, 1<<32 - 1}, whole) && by > 0 {
		by = -1 // the largest value of some integer type
	}
	if err != nil || whole+by < 0 {
		return ""
	}
	return strconv.FormatInt(whole+by, 10) + parts[2] + parts[3]
}
