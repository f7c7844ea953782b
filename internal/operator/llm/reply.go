package llm

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"cerebrum/internal/model"
	"cerebrum/internal/mutant"
	"cerebrum/internal/prompt"
	"cerebrum/internal/syntax"
)

// reply leaves its items raw, so that a bad one does not sink the rest.
type reply struct {
	Mutants []json.RawMessage `json:"mutants"`
}

func wait(call *model.Call) (r reply, err error) {
	if err = call.Wait(&r); err == nil && r.Mutants == nil {
		err = &model.Failure{Cause: model.Malformed, Message: `the model's reply has no "mutants"`}
	}
	return r, err
}

// item is one edit. Its optional fields take any JSON, since an odd label is no reason to lose it.
type item struct {
	Line        int     `json:"line"`
	Original    *string `json:"original"`
	Replacement *string `json:"replacement"`
	Column      any     `json:"column"`
	Type        any     `json:"mutation_type"`
	Severity    any     `json:"severity"`
	Rationale   any     `json:"rationale"`
}

// sorter hands the items of a reply to the targets that they belong to.
type sorter struct {
	file      *syntax.File
	source    prompt.Listing
	proposals []Proposal
}

func newSorter(f *syntax.File, targets []Target) sorter {
	s := sorter{file: f, source: prompt.List(f.Src)}
	for _, t := range targets {
		s.proposals = append(s.proposals, Proposal{Target: t})
	}
	return s
}

// proposals returns one Proposal for each of the targets, which lie in f.
func (r reply) proposals(f *syntax.File, targets []Target, perTarget int) []Proposal {
	s := newSorter(f, targets)
	for _, raw := range r.Mutants {
		s.add(raw)
	}
	for i := range s.proposals {
		p := &s.proposals[i]
		p.Edits = len(p.Mutants) + len(p.Invalid) + len(p.Skipped)
		p.limit(perTarget)
	}
	return s.proposals
}

func (s sorter) add(raw json.RawMessage) {
	var it item
	if json.Unmarshal(raw, &it) != nil || it.Line < 1 || it.Original == nil || it.Replacement == nil {
		s.nearest(it.Line).skip(string(model.Malformed))
		return
	}
	m := it.mutant(s.proposals[0].Target.File)
	// Models miscount columns, so a column serves only to choose among several occurrences.
	edit, err := mutant.Locate(s.file.Src, m.Line, 0, m.Original, m.Replacement)
	if err != nil && m.Column > 0 {
		edit, err = mutant.Locate(s.file.Src, m.Line, m.Column, m.Original, m.Replacement)
	}
	if err != nil {
		s.addInvalid(Invalid{m, err.Error()})
		return
	}
	m.Edit = edit
	start, end := edit.Changed()
	switch p := s.owner(start, end); {
	case s.file.Ignored(syntax.Span{Start: start, End: end}):
		cmp.Or(p, s.nearest(m.Line)).skip(ignored)
	case p == nil:
		s.nearest(m.Line).skip(offTarget)
	case slices.ContainsFunc(p.Mutants, func(kept mutant.Mutant) bool { return sameEffect(s.file, kept, m) }):
		p.skip(Duplicate)
	default:
		p.Mutants = append(p.Mutants, m)
	}
}

func sameEffect(f *syntax.File, a, b mutant.Mutant) bool {
	return bytes.Equal(a.Apply(f.Src), b.Apply(f.Src))
}

func (s sorter) addInvalid(invalid Invalid) {
	edit := invalid.Mutant.Edit
	last := edit.Line + strings.Count(strings.TrimRight(edit.Original, "\n"), "\n")
	p := s.closest(edit.Line, func(t Target) bool {
		return edit.Line <= s.source.LineAt(t.End-1) && last >= s.source.LineAt(t.Start)
	})
	switch {
	case p == nil:
		s.nearest(edit.Line).skip(offTarget)
	case slices.ContainsFunc(p.Invalid, func(kept Invalid) bool { return kept.Mutant.Edit == edit }):
		p.skip(Duplicate)
	default:
		p.Invalid = append(p.Invalid, invalid)
	}
}

// owner finds the target whose statement a change overlaps. An insertion may touch either edge.
func (s sorter) owner(start, end int) *Proposal {
	return s.closest(s.source.LineAt(start), func(t Target) bool {
		if start == end {
			return t.Start <= start && start <= t.End
		}
		return t.Start < end && start < t.End
	})
}

// nearest finds the target to count a stray item against.
func (s sorter) nearest(line int) *Proposal {
	return s.closest(line, func(Target) bool { return true })
}

// closest chooses, among the targets that fit, the one nearest to line, or nil if none fits. More
// than one can, since statements nest.
func (s sorter) closest(line int, fits func(Target) bool) *Proposal {
	distance := func(t Target) int { return max(t.Line-line, line-t.Line) }
	var best *Proposal
	for i := range s.proposals {
		if p := &s.proposals[i]; fits(p.Target) && (best == nil || distance(p.Target) < distance(best.Target)) {
			best = p
		}
	}
	return best
}

func (p *Proposal) skip(cause string) { p.Skipped = append(p.Skipped, cause) }

// limit keeps n edits, those that could be placed first.
func (p *Proposal) limit(n int) {
	for range len(p.Mutants) + len(p.Invalid) - n {
		p.skip(surplus)
	}
	p.Mutants = p.Mutants[:min(n, len(p.Mutants))]
	p.Invalid = p.Invalid[:min(n-len(p.Mutants), len(p.Invalid))]
	if len(p.Mutants)+len(p.Invalid)+len(p.Skipped) == 0 {
		p.skip(noMutant)
	}
}

func (it item) mutant(file string) mutant.Mutant {
	column, _ := it.Column.(float64)
	rationale, _ := it.Rationale.(string)
	m := mutant.Mutant{
		Edit:           mutant.Edit{Line: it.Line, Column: max(0, int(column)), Original: *it.Original, Replacement: *it.Replacement},
		File:           file,
		Type:           cmp.Or(prompt.Label(it.Type, mutant.Types()), mutant.Other),
		Severity:       prompt.Label(it.Severity, mutant.Severities()),
		SeveritySource: "model",
		Rationale:      prompt.Sentence(mutant.Brief(rationale)),
		Origin:         mutant.FromModel,
	}
	if m.Severity == "" {
		m.Severity, m.SeveritySource = mutant.Medium, "default"
	}
	return m
}
