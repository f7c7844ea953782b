package command

import (
	"context"
	"maps"
	"slices"
)

// Trial is one run of the build and test commands, with no verdict drawn from it.
type Trial struct {
	Passed, BuildFailed, CutShort bool
	Output                        string
	// Altered lists the project's files that the commands changed or deleted.
	Altered []string
}

// Try runs the commands with other content in some files, which may be new. source is the one that
// the build is about, and must be among them.
func (r *Runner) Try(ctx context.Context, files map[string][]byte, source string) (t Trial, err error) {
	if err := r.Baseline(ctx, Rounds); err != nil {
		return t, err
	}
	err = r.Borrow(ctx, func(l Loan) error {
		t, err = l.w.try(ctx, files, source)
		return err
	})
	return t, err
}

func (w *worker) try(ctx context.Context, files map[string][]byte, source string) (Trial, error) {
	r := w.runner
	if w.suspect || r.untried(source) {
		if _, _, err := w.verify(ctx, source); err != nil {
			return Trial{}, err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if err := w.tree.Put(name, files[name]); err != nil {
			return Trial{}, err
		}
	}
	o, err := w.execute(ctx, source, files[source], r.currentLimits())
	if err != nil {
		return Trial{}, err
	}
	t := Trial{Passed: o.passed(), BuildFailed: !o.build.OK(), CutShort: o.last().CutShort(), Output: o.last().Output, Altered: w.tree.Altered()}
	o.lost, err = w.tidy(ctx, t.Passed, t.CutShort)
	w.suspect = o.lost > w.usualLoss || t.CutShort || o.odd()
	return t, err
}

// Repeats is how many more times a failure must repeat before flakiness is ruled out as its cause.
func (r *Runner) Repeats() int { return r.trusted().repeats() }
