package kill

import (
	"bytes"
	"maps"
	"slices"

	"cerebrum/internal/lang"
	"cerebrum/internal/project"
	"cerebrum/internal/proof"
	"cerebrum/internal/syntax"
	"cerebrum/internal/testedit"
)

// ownTest is one of the user's, with what has been found of it.
type ownTest struct {
	candidate
	// shared marks the changes outside a file's tests. optional is set for those and for a test that was there before, neither of
	// which need kill anything.
	shared, optional bool
	refusal          *proof.Refusal
	kills            []string
}

// changes are what has become of a module's test files since a run.
type changes struct {
	tests []*ownTest
	// before holds the old version of each file that differs, and weakened the titles of its tests that have changed or are gone.
	before   proof.Files
	weakened []string
}

// changesOf gives each test files in which the other changed ones are switched off, so that none is credited with another's kill.
func changesOf(m *project.Module, before map[string][]byte) changes {
	c, now := changes{before: proof.Files{}}, proof.Files{}
	for _, name := range slices.Concat(slices.Collect(maps.Keys(m.TestCode())), slices.Collect(maps.Keys(before))) {
		if text := m.View.Read(m.Project.InProject(name)); !bytes.Equal(text, before[name]) {
			now[name], c.before[name] = text, before[name]
		}
	}
	titles, shared, off := map[string][]string{}, map[string]bool{}, proof.Files{}
	for name, text := range now {
		gone, _ := testedit.Changed(name, text, before[name])
		titles[name], shared[name] = testedit.Changed(name, before[name], text)
		if c.weakened = append(c.weakened, gone...); titles[name] != nil {
			off[name] = testedit.Without(name, text, titles[name])
		}
	}
	for _, name := range slices.Sorted(maps.Keys(now)) {
		old := testedit.Titles(name, before[name])
		add := func(own []string, with proof.Files, optional bool) {
			test := proof.Test{Path: name, Titles: own, With: with, Without: c.before}
			c.tests = append(c.tests, &ownTest{candidate: candidate{Test: test, names: own, text: now[name]}, shared: own == nil, optional: optional})
		}
		for i, title := range titles[name] {
			others := slices.Delete(slices.Clone(titles[name]), i, i+1)
			add([]string{title}, off.With(name, testedit.Without(name, now[name], others)), slices.Contains(old, title))
		}
		// Where tests cannot be told from helpers, the change is taken for a test.
		if shared[name] {
			add(nil, off, lang.Named(syntax.Language(name)).Watch.Call != "" || titles[name] != nil)
		}
	}
	return c
}

// guards keeps of some killed mutants those whose killer has changed, and a few others.
func (c changes) guards(wanted []Wanted) []Wanted {
	const most = 200
	var kept, others []Wanted
	exposed := 0
	for _, w := range wanted {
		switch {
		case !w.isGuard():
			kept = append(kept, w)
		case exposed < most && names(w.KilledBy, c.weakened):
			kept, exposed = append(kept, w), exposed+1
		default:
			others = append(others, w)
		}
	}
	return append(kept, guards(others)...)
}

func (t *ownTest) isRefused() bool {
	return t.refusal != nil && (!t.optional || t.refusal.Reason != proof.Blind)
}
