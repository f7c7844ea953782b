package kill

import (
	"bytes"
	"maps"
	"sync"

	"github.com/aymanbagabas/go-udiff"

	"cerebrum/internal/project"
	"cerebrum/internal/proof"
	"cerebrum/internal/testedit"
)

// test is a model's, proved by itself.
type test struct {
	// path is from the repository's root. The draft's place is in the project's own version of that file.
	path  string
	draft testedit.Draft
	// content is the file with only this test added, and titles are its own there.
	content []byte
	titles  []string
	// code and names are as it stands beside the other new tests.
	code  string
	names []string

	rounds int
	// gap holds the survivors that it was written for, and killed the one that it was proved on.
	gap    []placed
	killed placed
	// kills holds all that it is credited with.
	kills []placed
}

// additions are the tests that make the patch. Only original and alone may be called concurrently.
type additions struct {
	tests []*test

	mu sync.Mutex
	// originals holds the project's own version of each test file that has been read, since the session's view may have moved on.
	originals proof.Files
}

func newAdditions() *additions { return &additions{originals: proof.Files{}} }

// original gives nil for a file that the project does not have.
func (a *additions) original(m *project.Module, name string) []byte {
	a.mu.Lock()
	defer a.mu.Unlock()
	if _, known := a.originals[name]; !known {
		a.originals[name], _ = m.View.Snapshot.Read(name)
	}
	return a.originals[name]
}

// merge puts tests into their files in order, and tells each its code and its names there.
func (a *additions) merge(tests []*test) (proof.Files, error) {
	files := proof.Files{}
	for _, t := range tests {
		original, draft := a.originals[t.path], t.draft
		before, changed := files[t.path]
		if !changed {
			before = original
		}
		for _, edit := range udiff.Lines(string(original), string(before)) {
			if t.draft.Beside > 0 && edit.End <= t.draft.Beside {
				draft.Beside += len(edit.New) - (edit.End - edit.Start)
			}
		}
		after, code, err := testedit.Add(t.path, before, draft)
		if err != nil {
			return nil, err
		}
		files[t.path], t.code, t.names = after, code, titlesOf(t.path, before, after)
	}
	return files, nil
}

// titlesOf is nil if what was added lies in no test, as a row of a table at the top of a file does.
func titlesOf(name string, before, after []byte) []string {
	titles, _ := testedit.Changed(name, before, after)
	return titles
}

// files is merge for tests that are known to fit.
func (a *additions) files(tests []*test) proof.Files {
	files, _ := a.merge(tests)
	return files
}

// reverting undoes whatever a view has of any patch.
func (a *additions) reverting(view *project.View) proof.Files {
	a.mu.Lock()
	defer a.mu.Unlock()
	files := maps.Clone(a.originals)
	maps.DeleteFunc(files, func(name string, content []byte) bool {
		now, _ := view.Snapshot.Read(name)
		return bytes.Equal(now, content)
	})
	return files
}

// overlay gives a view some tests, and no other new one.
func (a *additions) overlay(view *project.View, tests []*test) proof.Files {
	files := a.reverting(view)
	maps.Copy(files, a.files(tests))
	return files
}

// alone is a test as it is proved, without any other new one.
func (a *additions) alone(view *project.View, t *test) proof.Test {
	without := a.reverting(view)
	return proof.Test{Path: t.path, Titles: t.titles, With: without.With(t.path, t.content), Without: without}
}
