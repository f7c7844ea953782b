package jvm

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"slices"
	"time"

	"cerebrum/internal/evidence"
	"cerebrum/internal/runner"
	"cerebrum/internal/runner/helper"
	"cerebrum/internal/runner/host"
)

// request is Trial.Request. With no steps it is for a trace.
type request struct {
	Classes []string          `json:"classes"`
	Steps   []wanted          `json:"steps"`
	Mutant  []json.RawMessage `json:"mutant"`
	Turns   int64             `json:"turns"`
	Nanos   time.Duration     `json:"nanos"`
	Initial map[string]int64  `json:"initial"`
	Sites   map[int]int64     `json:"sites"`
}

type wanted struct {
	ID     string        `json:"id"`
	Turns  int64         `json:"turns"`
	Nanos  time.Duration `json:"nanos"`
	State  *int64        `json:"state"`
	Plain  bool          `json:"plain"`
	Unseen bool          `json:"unseen"`
}

// reply is Trial.Reply.
type reply struct {
	Traced                                        []step
	Failed                                        *test
	Strayed, Output, Unsure                       string
	Passed                                        int
	Marks                                         []int
	Initial                                       map[string]int64
	Looped, StartsProcess, Pollutes, Stale, Spent bool
	Sites                                         map[int]int64
	InitialisedOtherwise                          bool
	damaged                                       bool
}

const (
	// leastTurns is how many the loops of any step may take, since few of them in the trace say little.
	leastTurns = 100_000
	leastTime  = 200 * time.Millisecond
)

// limits are those that a loop must both pass to count as endless.
func (st step) limits() (turns int64, patience time.Duration) {
	return max(leastTurns, runner.LoopFactor*st.Turns), leastTime + 2*st.Nanos
}

// request has the state compared wherever the next step is left out.
func (s *suite) request(chosen []int) (r request) {
	r.Steps, r.Initial, r.Sites = []wanted{}, s.initial, s.sites
	classes, anyClass := map[string]bool{}, false
	for n, i := range chosen {
		st := s.steps[i]
		one := wanted{ID: st.ID, Plain: st.Step.Plain, Unseen: st.Step.Unseen || st.Pollutes}
		one.Turns, one.Nanos = st.limits()
		if i+1 < len(s.steps) && (n+1 == len(chosen) || chosen[n+1] != i+1) {
			one.State = &st.State
		}
		r.Steps, anyClass = append(r.Steps, one), anyClass || st.Step.Classes == nil
		for _, class := range st.Step.Classes {
			classes[class] = true
		}
	}
	r.Turns, r.Nanos = s.outside.limits()
	r.Classes = slices.DeleteFunc(slices.Clone(s.call.Classes), func(class string) bool { return !anyClass && !classes[class] })
	return r
}

// ask runs a trial, and restores the worktree.
func (w *worker) ask(ctx context.Context, s *suite, r request, limit time.Duration) (got reply, err error) {
	if err := w.mend(); err != nil {
		return got, err
	}
	mutated, began := r.Mutant != nil, time.Now()
	r.Mutant = append([]json.RawMessage{}, r.Mutant...)
	err = s.server.call(ctx, func() (*helper.Process, error) { return w.startTests(ctx, s) }, r, &got, limit)
	if got.Spent || got.Stale {
		s.server.stop()
	}
	slog.Debug("a trial", "worker", w.host.Number, "suite", s.name, "mutated", mutated, "steps", len(r.Steps), "passed", got.Passed,
		"strayed", got.Strayed, "stale", got.Stale, "spent", got.Spent, "took", time.Since(began))
	if ctx.Err() != nil {
		return got, ctx.Err()
	}
	damaged, failure := w.host.Tidy(ctx, host.Ran{Mutated: mutated, Passed: err == nil && got.Failed == nil, CutShort: err != nil || got.Looped})
	got.damaged = damaged
	return got, cmp.Or(failure, err)
}

func (s *suite) outcome(r reply) runner.Outcome {
	o := runner.Outcome{End: runner.Passed, Output: r.Output, Damaged: r.damaged}
	if r.Failed == nil {
		return o
	}
	o.End, o.Test, o.Reason = runner.Failed, evidence.TestID{Suite: s.name}, "the tests failed to set up or to finish"
	if r.Failed.ID != "" {
		o.Test, o.Reason = cmp.Or(s.ids[r.Failed.ID], s.nameOf(*r.Failed)), "a test failed"
	}
	if r.Looped {
		o.End = runner.Looped
	}
	return o
}

// run runs a selection, and more of the suite for as long as that strays from the trace. It returns the selection that did not.
func (w *worker) run(ctx context.Context, s *suite, sel selection, mutant []json.RawMessage) (reply, selection, error) {
	for retried := false; ; {
		chosen := s.indexes(sel)
		r := s.request(chosen)
		if r.Mutant = mutant; len(chosen) == len(s.steps) && s.entangled {
			r.Steps = nil // Their order may be another each time.
		}
		got, err := w.ask(ctx, s, r, w.rules.TimeLimit(s.took(chosen), mutant == nil))
		// A control may have failed for what an earlier mutant has left in the JVM.
		if got.Pollutes || s.outside.Pollutes || slices.ContainsFunc(chosen, func(i int) bool { return s.steps[i].Pollutes }) || mutant == nil && got.Failed != nil {
			s.server.stop()
		}
		at := slices.IndexFunc(s.steps, func(st step) bool { return st.ID == got.Strayed })
		switch {
		case err != nil:
			return got, sel, err
		case got.Unsure != "":
			return got, sel, runner.Unsure(got.Unsure)
		case got.Stale && !retried && !s.single:
			retried = true
		case got.Stale:
			return got, sel, runner.Unsure("its tests ran another copy of the project's classes")
		case got.Strayed != "" && at >= sel.from:
			return got, sel, runner.Unsure("its tests are not those that were traced")
		case got.Strayed != "":
			sel.from = at
		case got.Failed != nil && got.InitialisedOtherwise && len(chosen) < len(s.steps):
			sel.from = 0 // A test that was left out may have been the one to initialise that class.
		default:
			return got, sel, nil
		}
	}
}

// Run runs the present selection of a suite, or for a closing control each suite up to the last of its tests.
func (t *tool) Run(ctx context.Context, worker int, trial runner.Trial) (runner.Outcome, error) {
	w := t.workers[worker]
	for _, s := range w.suites {
		sel := w.present.selections[s]
		switch {
		case trial.Part == "":
			sel = s.upTo(selection{from: 0}, s.lastStepOf(trial.Tests...))
		case trial.Part != s.name:
			continue
		case trial.Mutant != nil:
			return w.try(ctx, s)
		}
		if s.indexes(sel) == nil {
			continue
		}
		got, _, err := w.run(ctx, s, sel, nil)
		if o := s.outcome(got); err != nil || o.End != runner.Passed {
			return o, err
		}
	}
	return runner.Outcome{End: runner.Passed}, nil
}

// lastStepOf is -1 if none has one of some tests. A failure outside all tests has the last.
func (s *suite) lastStepOf(ids ...evidence.TestID) int {
	for i, st := range slices.Backward(s.steps) {
		if slices.Contains(ids, evidence.TestID{Suite: s.name}) || slices.ContainsFunc(st.Tests, func(t test) bool { return slices.Contains(ids, s.ids[t.ID]) }) {
			return i
		}
	}
	return -1
}

// upTo cuts a selection short after a step.
func (s *suite) upTo(sel selection, last int) selection {
	cut := selection{make([]bool, len(s.steps)), len(s.steps)}
	for _, i := range s.indexes(sel) {
		cut.wanted[i] = i <= last
	}
	return cut
}

// try believes a test's first kill with others left out only if it passes so without the mutant. It may need what no digest sees.
func (w *worker) try(ctx context.Context, s *suite) (runner.Outcome, error) {
	p := w.present
	got, sel, err := w.run(ctx, s, p.selections[s], append([]json.RawMessage{}, p.compiled.Classes...))
	o := s.outcome(got)
	if p.selections[s] = sel; err != nil {
		return o, err
	}
	if o.End != runner.Passed && len(s.indexes(sel)) < len(s.steps) && !s.proved[o.Test] {
		if s.proved[o.Test], err = w.passesUpTo(ctx, s, sel, o.Test); err != nil {
			return o, err
		} else if !s.proved[o.Test] && !s.entangled {
			s.entangled, p.selections[s] = true, selection{sel.wanted, 0}
			return w.try(ctx, s)
		}
		o.Checked = s.proved[o.Test]
	}
	if got.StartsProcess && o.End == runner.Passed {
		return o, runner.Unsure("a test starts a process")
	}
	o.Loaded = p.compiled.Declarations || slices.ContainsFunc(p.source.Lines, func(line int) bool { return overlap(got.Marks, []int{p.source.Base + line}) })
	o.Trail = &evidence.Trail{Entered: w.linesOf(got.Marks, func(src source) []int { return src.Entries }), Contained: sel.from == len(s.steps)}
	return o, nil
}

func (w *worker) passesUpTo(ctx context.Context, s *suite, sel selection, last evidence.TestID) (bool, error) {
	if at := s.lastStepOf(last); at >= 0 {
		sel = s.upTo(sel, at)
	}
	got, _, err := w.run(ctx, s, sel, nil)
	if _, unsure := errors.AsType[runner.Unsure](err); unsure {
		return false, nil
	}
	return got.Failed == nil, err
}
