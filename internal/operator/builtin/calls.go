package builtin

import (
	"fmt"
	"slices"
	"strings"

	"cerebrum/internal/syntax"
)

func dropCall(s *source, n *syntax.Node) []Change {
	if !n.Is(syntax.Call) || n.Parent.Is(syntax.Expression, syntax.Defer) || len(n.Children) == 0 {
		return nil
	}
	callee, arguments := n.Children[0], n.Arguments()
	var kept *syntax.Node
	name := callee
	switch method, function := s.dialect.TidyingMethod, s.dialect.TidyingFunction; {
	case method != nil && callee.Is(syntax.Member) && len(arguments) == 0 && method.MatchString(s.file.Text(callee.Last())):
		kept, name = callee.Children[0], callee.Last()
	case function != nil && len(arguments) > 0 && function.MatchString(s.file.Text(callee)) && s.checker.AllowsRemoval(callee):
		kept = arguments[0]
	}
	if !kept.Is(syntax.Name, syntax.Call, syntax.Member, syntax.Index) || slices.ContainsFunc(arguments, func(a *syntax.Node) bool { return a != kept && !s.checker.AllowsRemoval(a) }) {
		return nil
	}
	return Propose(n, s.file.Text(kept), fmt.Sprintf("%s is used as it is, without `%s`.", Quote(s.file, kept), s.file.Text(name)))
}

func loosenPattern(s *source, n *syntax.Node) (changes []Change) {
	if s.dialect.Pattern == nil || !n.Is(syntax.Call, syntax.Other) {
		return nil
	}
	at := n
	if n.Is(syntax.Call) && len(n.Arguments()) > 0 {
		at = n.Arguments()[0]
	}
	found := s.dialect.Pattern.FindSubmatchIndex(s.file.Src[n.Start:at.End])
	for i := 2; i < len(found); i += 2 {
		text, anchor := s.file.Text(at), n.Start+found[i]-at.Start
		if found[i] < 0 || anchor < 0 || strings.HasPrefix(text[anchor+1:], ".*") || strings.HasSuffix(text[:anchor], ".*") || strings.HasSuffix(text[:anchor], `\`) {
			continue
		}
		where := map[byte]string{'^': "before", '$': "after"}[text[anchor]]
		changes = append(changes, Change{at, text[:anchor] + text[anchor+1:], fmt.Sprintf("The pattern %s matches with other text %s it.", Quote(s.file, at), where)})
	}
	return changes
}

func dropClause(s *source, n *syntax.Node) (changes []Change) {
	if !s.dialect.DropsClauses || !IsLogical(s.file, n) || !s.checker.AllowsLogic(n) || binds(n) {
		return nil
	}
	left, right := n.Child(syntax.Left), n.Child(syntax.Right)
	// One that ends in a literal gives a default, and one that subtracts breaks a tie.
	if last := right.Inner(); !last.Is(syntax.Not, syntax.Call) && !IsComparison(s.file, last) && !IsLogical(s.file, last) && !s.isTested(n) {
		return nil
	}
	drop := func(dropped, kept *syntax.Node) {
		if s.checker.AllowsRemoval(dropped) {
			why := fmt.Sprintf("The clause %s no longer counts, which shows only where it is %t.", Quote(s.file, dropped), s.file.Operator(n) != s.dialect.Logic.And)
			changes = append(changes, Change{n, s.file.Text(kept), why})
		}
	}
	if drop(right, left); !IsLogical(s.file, left) && !s.guards(left.Inner(), right) {
		drop(left, right)
	}
	return changes
}

// guards reports whether a clause only makes sure that another can look into a value.
func (s *source) guards(clause, other *syntax.Node) bool {
	for n := range other.All() {
		if n.Is(syntax.Member, syntax.Index) && s.file.Mentions(clause, n.Children[0]) && !s.looksInto(clause, n.Children[0]) {
			return true
		}
	}
	return false
}

// looksInto reports whether a clause uses more of a value than its length.
func (s *source) looksInto(clause, value *syntax.Node) bool {
	for n := range clause.All() {
		if n.Is(syntax.Member, syntax.Index) && s.file.Text(n.Children[0]) == s.file.Text(value) && s.file.Text(n.Last()) != "length" {
			return true
		}
	}
	return false
}
