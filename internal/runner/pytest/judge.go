package pytest

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"cerebrum/internal/mutant"
	"cerebrum/internal/runner/command"
	"cerebrum/internal/runner/fast"
	"cerebrum/internal/runner/warm"
)

const (
	// forkCost is about what a trial takes beyond its tests.
	forkCost = 15 * time.Millisecond
	// mostHangs is how many tests may hang before no other is tried ahead of its turn.
	mostHangs = 3
)

// placement is the plugin's word on a mutant.
type placement struct {
	// Lines must run for it to matter, and Function are those of the function around it.
	Lines, Function lines
	// Fresh is set if it cannot be put into code that has been imported.
	Fresh bool
	// Invalid is why it does not compile, or "".
	Invalid string
}

// hearing is the judging of one mutant.
type hearing struct {
	*tool
	w     *warm.Worker
	job   command.Job
	place warm.Place
	// mutated is what every trial starts from.
	mutated warm.Trial
	// reach holds the tests that can see it, in the suite's order.
	reach []*warm.Test
	// whole is set if it can reach the other tests too, through a fixture or a file.
	whole bool
	hangs int
}

// Judge tries the likeliest killers, and then all the tests that could be affected, in their order.
func (t *tool) Judge(ctx context.Context, w *warm.Worker, job command.Job) (v mutant.Verdict, err error) {
	if !slices.Contains(t.sources, job.Path) {
		return v, fast.HandedOver("its file was not traced")
	}
	src, err := t.Snapshot.Read(job.Path)
	if err != nil {
		return v, err
	}
	start, end := job.Edit.Changed()
	text := job.Edit.Apply(src)
	var p placement
	request := map[string]any{"op": "place", "file": w.Path(job.Path), "start": start, "end": end, "replacement": text[start : end+len(text)-len(src)]}
	if err := w.Call(ctx, request, &p, 0); err != nil {
		return v, err
	} else if p.Invalid != "" {
		return mutant.Verdict{Status: mutant.BuildError, Reason: "it does not compile: " + p.Invalid}, nil
	} else if err := w.Build(ctx, job); err != nil {
		return v, err
	}
	h := t.hear(w, job, p, bytes.Count(text, []byte("\n")) != bytes.Count(src, []byte("\n")))
	h.mutated.Sources = map[string][]byte{job.Path: text}
	if v, err = h.guess(ctx); err == nil && v.Status == "" {
		v, err = h.settle(ctx)
	}
	v.CoveringTests = warm.Covering(h.reach)
	return v, err
}

// hear works out what can see a mutant. moves says that it changes the numbers of later lines.
func (t *tool) hear(w *warm.Worker, job command.Job, p placement, moves bool) *hearing {
	file := job.Path
	h := &hearing{tool: t, w: w, job: job, mutated: warm.Trial{Mutated: true, Stage: collected}}
	h.place = warm.Place{file, fmt.Sprint(file, p.Function), fmt.Sprint(file, p.Lines, p.Function)}
	imports := p.Fresh
	// importers are the test files that run it as they are imported.
	var importers []string
	for _, load := range t.Loads {
		if load.sees(file, p.Lines) {
			imports, importers = true, append(importers, load.File)
		}
	}
	if imports {
		p.Lines = cmp.Or(p.Function, lines{1, math.MaxInt})
	}
	h.whole = t.Shared.sees(file, p.Lines)
	for _, test := range t.Tests {
		if test.sees(file, p.Lines) || p.Function != (lines{}) && slices.Contains(importers, test.File) {
			h.reach, h.whole = append(h.reach, &test.Test), h.whole || test.Writes
			// A test that reads source finds a function by the line that it was imported with.
			imports = imports || moves && slices.Contains(test.Reads, file)
		}
	}
	switch {
	case t.Cold != "" || imports && slices.Contains(t.Early, file):
		h.mutated.Stage = started
	case imports:
		h.mutated.Stage = configured
	}
	return h
}

// runCounted runs a trial, and believes a runaway only if the same tests stay far below the limits
// without the mutant. The trace may have seen too little of a test: one that fills a cache when it runs
// alone, or a benchmark that pauses tracing. checked says that those tests passed.
func (h *hearing) runCounted(ctx context.Context, t warm.Trial) (o warm.Outcome, checked bool, err error) {
	for {
		t.Uncounted = nil
		for test := range h.busy.Range {
			t.Uncounted = append(t.Uncounted, test.(string))
		}
		if o, err = h.w.Run(ctx, t); err != nil || !o.Runaway {
			return o, false, err
		}
		strict := t.UpTo(o).Unmutated()
		strict.Strict = true
		control, err := h.w.Run(ctx, strict)
		if err != nil || !control.Runaway {
			return o, control.Passed(), err
		} else if slices.Contains(t.Uncounted, control.Current) {
			return o, false, fast.HandedOver("its loops could not be counted")
		}
		h.busy.Store(control.Current, true)
	}
}

// try gives no status if the trial settles nothing.
func (h *hearing) try(ctx context.Context, t warm.Trial) (v mutant.Verdict, o warm.Outcome, err error) {
	if o, t.Checked, err = h.runCounted(ctx, t); err != nil {
		return v, o, err
	}
	passed := t.Tests[:min(o.Ran, len(t.Tests))]
	switch {
	case o.Passed():
		h.Learn(h.place, passed, "")
		return v, o, nil
	case o.Deadlocked:
	case o.Hung && t.Seconds > 0:
		h.hangs++
		return v, o, nil
	case o.Hung && h.hangs == 0:
		return v, o, fast.HandedOver("its tests took far more time than usual")
	case !o.Failed && !o.Runaway && !o.Hung && (t.Stage != started || t.Tests != nil):
		return v, o, nil // Only the whole command can show what its exit code would be.
	}
	h.Learn(h.place, slices.DeleteFunc(slices.Clone(passed), func(name string) bool { return name == o.Current }), o.Current)
	v, err = h.w.Confirm(ctx, h.job, t, o)
	return v, o, err
}

// guess runs the likeliest killers first. A test that hangs is passed over, since another may fail at once.
func (h *hearing) guess(ctx context.Context) (v mutant.Verdict, err error) {
	left := h.Rank(h.reach, h.place, h.job.LastKiller)
	imports := h.mutated.Stage != collected
	// Guesses are cheap beside what a survivor will cost anyway.
	budget, guesses := max(3*forkCost, warm.Cost(left)/4), 1
	if imports {
		budget, guesses = max(budget, h.cost()/4), 2
	}
	for ; len(left) > 0 && guesses+h.hangs > 0 && h.hangs < mostHangs; guesses-- {
		tests := warm.Within(left, budget)
		patience := 500 * time.Millisecond
		if imports {
			// Each further file would have to be collected.
			tests = warm.Within(slices.DeleteFunc(slices.Clone(left), func(t *warm.Test) bool { return t.File != left[0].File }), budget)
			patience += h.Limit() / 8
		}
		trial := h.mutated
		trial.Tests, trial.Seconds = warm.Names(tests), min(patience+5*warm.Cost(tests), h.Limit()).Seconds()
		v, o, err := h.try(ctx, trial)
		if err != nil || v.Status != "" {
			return v, err
		} else if o.Hung {
			tests, budget = tests[:min(max(o.Ran, 1), len(tests))], math.MaxInt64
		}
		left = slices.DeleteFunc(left, func(t *warm.Test) bool { return slices.Contains(tests, t) })
	}
	return v, nil
}

// settle runs the tests that reach the mutant, and then ever more of what the command would, until
// nothing more could change the verdict.
func (h *hearing) settle(ctx context.Context) (v mutant.Verdict, err error) {
	trial := h.mutated
	if h.Finishes {
		trial.Stage = started
	}
	if trial.Stage == collected && !h.whole && h.cost() > 2*warm.Cost(h.reach)+2*forkCost {
		var alone bool
		if v, alone, err = h.trySelection(ctx); err != nil || v.Status != "" {
			return v, err
		} else if alone {
			return h.survivor()
		}
	}
	for _, trial.Stage = range slices.Compact([]string{trial.Stage, started}) {
		trial.Proven = true
		v, o, err := h.try(ctx, trial)
		if err != nil || v.Status != "" {
			return v, err
		} else if o.Passed() && o.Lingers == 0 {
			return h.survivor()
		}
	}
	return v, fast.HandedOver("its tests neither passed nor failed")
}

// cost is how long all tests take.
func (t *trace) cost() (all time.Duration) {
	for _, test := range t.Tests {
		all += test.Cost
	}
	return all
}

// trySelection runs the tests that reach the mutant. alone says that they pass, and leave the
// project's modules as they do without it, so that no other test could tell.
func (h *hearing) trySelection(ctx context.Context) (v mutant.Verdict, alone bool, err error) {
	if len(h.reach) == 0 {
		return v, true, nil
	}
	trial := h.mutated
	trial.Tests, trial.State = warm.Names(h.reach), true
	v, o, err := h.try(ctx, trial)
	if err != nil || !o.Passed() || o.Missing || o.Lingers > 0 || o.Ran != len(h.reach) {
		return v, false, err
	}
	// A digest holds only among the forks of one process.
	key := fmt.Sprint(o.Process, strings.Join(trial.Tests, "\n"))
	usual, known := h.states.Load(key)
	if !known {
		control, err := h.w.Run(ctx, trial.Unmutated())
		if err != nil || !control.Passed() {
			return v, false, err
		}
		usual = control.State
		h.states.Store(key, usual)
	}
	return v, usual == o.State, nil
}

func (h *hearing) survivor() (v mutant.Verdict, err error) {
	if !h.loaded[h.job.Path] {
		return v, fast.HandedOver("no test was seen to load its file")
	}
	if v.Status = mutant.Survived; len(h.reach) == 0 && h.mutated.Stage == collected && !h.whole {
		v.Reason = "no test runs the code that it changes"
	}
	return v, nil
}
