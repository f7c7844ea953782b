package builtin

import (
	"bytes"
	"slices"
	"strings"

	"cerebrum/internal/git"
	"cerebrum/internal/mutant"
	"cerebrum/internal/syntax"
)

// UndoRule names the mutants of WithUndone.
const UndoRule = "undone-change"

// WithUndone adds to a file's mutants one for each hunk of a diff, which takes that hunk back.
func WithUndone(mutants []mutant.Mutant, f *syntax.File, hunks []git.Hunk) []mutant.Mutant {
	if !Supports(f.Language) || f.Generated() {
		return mutants
	}
	targets := f.Targets()
	for _, h := range hunks {
		e, placed := undo(f.Src, h)
		if !placed || !isWorthUndoing(f, targets, h, e) {
			continue
		}
		undone := e.Apply(f.Src)
		if same, err := f.Compare(undone); same || err != nil || slices.ContainsFunc(mutants, func(m mutant.Mutant) bool {
			return m.Line == e.Line && bytes.Equal(m.Apply(f.Src), undone)
		}) {
			continue
		}
		at, _ := slices.BinarySearchFunc(mutants, e.Line, func(m mutant.Mutant, line int) int { return m.Line - line })
		mutants = slices.Insert(mutants, at, mutant.Mutant{
			Edit: e, File: f.Path, Type: mutant.Logic, Severity: mutant.High, SeveritySource: "heuristic", Origin: mutant.FromRules, Rule: UndoRule,
			Rationale: "The code is as it was before the change.",
		})
	}
	return mutants
}

// undo is false if the file does not have the hunk's lines, as when git filters it.
func undo(src []byte, h git.Hunk) (e mutant.Edit, placed bool) {
	start, placed := mutant.LineOffset(src, h.Line)
	if placed && !bytes.HasPrefix(src[start:], []byte(h.New)) || h.New == "" && !strings.Contains(h.Old, "\r") && bytes.Contains(src, []byte("\r\n")) {
		h.Old, h.New = strings.ReplaceAll(h.Old, "\n", "\r\n"), strings.ReplaceAll(h.New, "\n", "\r\n")
	}
	if !placed || start == len(src) || !bytes.HasPrefix(src[start:], []byte(h.New)) {
		return e, false
	}
	if h.New == "" {
		// An edit must replace something.
		next, _, _ := bytes.Cut(src[start:], []byte("\n"))
		h.New = string(src[start:min(len(src), start+len(next)+1)])
		h.Old += h.New
	} else if trimmed := strings.TrimSpace(h.New); h.Old == "" {
		start, h.New = start+strings.Index(h.New, trimmed), trimmed
	}
	return mutant.NewEdit(src, start, start+len(h.New), h.Old), h.New != ""
}

// isWorthUndoing leaves out imports, logging and exempt code. It also leaves out what only adds or removes a declaration,
// since that cannot be undone apart from its uses.
func isWorthUndoing(f *syntax.File, targets []syntax.Target, h git.Hunk, e mutant.Edit) bool {
	span := syntax.Span{Start: e.Offset, End: e.End()}
	inside := false
	for n := f.Root().At(e.Offset); n != nil; n = n.Parent {
		inside = inside || n.Is(syntax.Function) && n.Start < e.Offset && e.End() <= n.End+len("\r\n")
	}
	switch {
	case f.Ignored(span):
		return false
	case h.New == "":
		return inside && !isInert(f, h.Old)
	}
	return (inside || h.Old != "") && slices.ContainsFunc(targets, func(t syntax.Target) bool { return t.Span.Start < span.End && span.Start < t.Span.End })
}

// isInert reports lines that have no statement worth a bug, when they are read by themselves.
func isInert(f *syntax.File, lines string) bool {
	return len(syntax.Parse(f.Path, []byte(strings.TrimSpace(lines))).Targets()) == 0
}
