// Package builtin is the operator that needs no model: it makes mutants from rules.
//
// A rule looks at one node of the tree that package syntax builds for every language. How a
// language spells things is its Dialect, which lies in internal/lang, and what its compiler would
// refuse is a Checker. Checkers see one file only, so a rule holds back when in doubt: a mutant that
// does not build, or that changes nothing, costs a test run and teaches nobody anything.
//
// A file that no parser reads gets the token rules, which are rougher forms of the same rules.
package builtin

import (
	"cmp"
	"regexp"
	"slices"

	"cerebrum/internal/mutant"
	"cerebrum/internal/syntax"
)

// Supports reports whether this build has rules for a language, as syntax.Language names it.
func Supports(language string) bool {
	return language != "" && !dialects[language].Data && !dialects[language].NoRules
}

// IsData reports whether a language holds no program.
func IsData(language string) bool { return dialects[language].Data }

// Mutants returns a file's mutants by line, and within a line the most telling first. They have
// no ID yet, and no two give the same text.
func Mutants(f *syntax.File) []mutant.Mutant {
	if !Supports(f.Language) || f.Generated() {
		return nil
	}
	s := &source{file: f, dialect: dialects[f.Language]}
	if f.Exact() {
		s.checker = newChecker(f, s.dialect)
		s.walk(f.Root())
	} else {
		s.masked = string(f.Code())
		s.walkLines(f.Root())
	}
	slices.SortStableFunc(s.found, func(a, b ranked) int {
		return cmp.Or(a.Line-b.Line, a.rank-b.rank, a.Offset-b.Offset)
	})
	var mutants []mutant.Mutant
	seen := map[mutant.Edit]bool{}
	for _, m := range s.found {
		if key := essence(m.Edit); !seen[key] {
			seen[key] = true
			mutants = append(mutants, m.Mutant)
		}
	}
	return mutants
}

// essence strips an edit down to the bytes that it changes.
func essence(e mutant.Edit) mutant.Edit {
	start, end := e.Changed()
	head, tail := start-e.Offset, e.End()-end
	return mutant.Edit{
		Offset:      start,
		Original:    e.Original[head : len(e.Original)-tail],
		Replacement: e.Replacement[head : len(e.Replacement)-tail],
	}
}

// source is a file on its way through the rules.
type source struct {
	file    *syntax.File
	dialect Dialect
	checker *Checker
	// masked is the file's Code, where it is read as tokens.
	masked string
	found  []ranked
}

type ranked struct {
	mutant.Mutant
	rank int
}

// Change is what a rule proposes: new text for a node, and the bug in one sentence.
type Change struct {
	Node      *syntax.Node
	Text, Why string
}

// Propose is the result of a rule that has one change to make.
func Propose(n *syntax.Node, text, why string) []Change { return []Change{{n, text, why}} }

// longestChain is in bytes. Each link of a chain of operators holds all before it, so the rules would take time by its square.
const longestChain = 8 << 10

func (s *source) walk(n *syntax.Node) {
	if n.Inert || n.Is(syntax.Assert, syntax.Fixed) || s.isMessage(n) {
		return
	}
	for rank, r := range rules {
		if n.Is(syntax.Binary) && n.End-n.Start > longestChain {
			break
		}
		changes := r.apply(s, n)
		if own := s.dialect.Extend[r.name]; own != nil {
			changes = append(changes, own(s.checker, n)...)
		}
		for _, c := range changes {
			s.record(rank, c)
		}
	}
	for _, c := range n.Children {
		s.walk(c)
	}
}

func (s *source) record(rank int, c Change) {
	r, original := rules[rank], s.file.Text(c.Node)
	mutators := r.counterparts
	if original == "true" || original == "false" {
		mutators = "BooleanLiteral Boolean"
	}
	if c.Text == original || c.Node.Inert || s.file.Ignored(c.Node.Span) || s.file.MutatorOff(c.Node.Start, mutators) {
		return
	}
	line, column := s.file.Position(c.Node.Start)
	s.found = append(s.found, ranked{rank: rank, Mutant: mutant.Mutant{
		Edit:           mutant.Edit{Offset: c.Node.Start, Line: line, Column: column, Original: original, Replacement: c.Text},
		File:           s.file.Path,
		Type:           r.kind,
		Severity:       s.severity(r.severity, c.Node),
		SeveritySource: "heuristic",
		Rationale:      c.Why,
		Origin:         mutant.FromRules,
		Rule:           r.name,
	}})
}

// isMessage reports whether n only goes into the wording of an error.
func (s *source) isMessage(n *syntax.Node) bool {
	call := n.Parent
	if call.Is(syntax.Arguments) {
		call = call.Parent
	}
	if !call.Is(syntax.Call) || n.Is(syntax.Arguments) || n.Role == syntax.Callee {
		return false
	}
	if !MakesError(s.file, call) && !call.Parent.Is(syntax.Throw) {
		return false
	}
	return s.file.CalleeName(call) == "fmt.Errorf" || n.Find(syntax.String) != nil
}

var errorMaker = regexp.MustCompile(`^(fmt\.Errorf|errors\.\w+|status\.Errorf?)$|(^|\.)([A-Z]\w*)?(Error|Exception)$`)

// MakesError reports whether a call builds an error and does nothing else.
func MakesError(f *syntax.File, call *syntax.Node) bool {
	return errorMaker.MatchString(f.CalleeName(call))
}
