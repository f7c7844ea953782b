package command

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"cerebrum/internal/preset"
)

// Finding is what one check of the set-up found.
type Finding struct {
	Check string `json:"check"`
	Found string `json:"found"`
}

// aloneRuns is how often the suite must pass alone before a failure is put down to parallelism.
const aloneRuns = 6

// Rounds is how often a sweep runs the unmutated suite before its first mutant. The first round
// fills the build caches, and the second sets the limits.
const Rounds = 2

// Baseline proves that the unmutated suite passes in every worktree at once, rounds times over,
// and sets the limits for mutants. Later calls only repeat its answer.
func (r *Runner) Baseline(ctx context.Context, rounds int) error {
	r.proving.Lock()
	defer r.proving.Unlock()
	if r.proof != nil {
		return *r.proof
	}
	err := r.takeAll(ctx, func() error { return r.baseline(ctx, rounds) })
	if ctx.Err() == nil {
		r.proof = &err
	}
	return err
}

func (r *Runner) baseline(ctx context.Context, rounds int) error {
	r.limits = limits{memory: r.Runtime.MemoryLimit}
	for _, w := range r.workers {
		if w.abandoned {
			if err := w.reclaim(ctx); err != nil {
				return err
			}
		}
	}
	var passing []outcome
	for round := 1; round <= rounds; round++ {
		r.Step(fmt.Sprintf("baseline %d of %d: %s", round, rounds, r.Setup.Module.Test))
		outcomes, err := r.round(ctx)
		if err == nil && slices.ContainsFunc(outcomes, failed) && slices.ContainsFunc(r.workers, func(w *worker) bool { return w.lent }) {
			outcomes, err = r.roundAfresh(ctx)
		}
		if err != nil {
			return err
		}
		if slices.ContainsFunc(outcomes, failed) {
			if outcomes, err = r.diagnose(ctx, outcomes, round > 1); err != nil {
				return err
			}
		}
		// The last round sets the limits: the first may have filled a cold build cache.
		passing = outcomes
	}
	for _, o := range passing {
		r.widenLimits(o)
	}
	if r.waived[""] {
		r.Warn(fmt.Sprintf("the default build check (%s) fails on unmutated code and is left out; set `build` to a command that passes", r.Setup.Build))
	}
	return nil
}

func failed(o outcome) bool { return !o.passed() }

// reclaim rebuilds a worktree that an unfinished run left, unless the suite passes in it.
func (w *worker) reclaim(ctx context.Context) error {
	w.runner.Step("checking a worktree that an unfinished run left")
	w.abandoned = false
	o, err := w.control(ctx, w.runner.Sample, w.runner.limits)
	if err != nil || o.passed() && !w.runner.waived[""] {
		return err
	}
	clear(w.runner.waived)
	return w.rebuild(ctx)
}

// round runs a control in every worktree at once.
func (r *Runner) round(ctx context.Context) ([]outcome, error) {
	outcomes := make([]outcome, len(r.workers))
	g, gctx := errgroup.WithContext(ctx)
	for i, w := range r.workers {
		g.Go(func() (err error) {
			outcomes[i], err = w.control(gctx, r.Sample, r.limits)
			return err
		})
	}
	err := g.Wait()
	for _, o := range outcomes {
		r.count(o)
	}
	return outcomes, err
}

// roundAfresh is for a baseline that fails after a fast runner's mutants, which may have left
// something behind. If so, later ones will too.
func (r *Runner) roundAfresh(ctx context.Context) ([]outcome, error) {
	clear(r.waived)
	r.update(func(t *trust) { t.fragile, t.unsteady = true, true })
	for _, w := range r.workers {
		w.lent = false
		if err := errors.Join(w.reset(ctx), w.rebuild(ctx)); err != nil {
			return nil, err
		}
	}
	return r.round(ctx)
}

// diagnose tells a red suite, a flaky one and one that cannot run beside itself apart, by running
// it alone. It returns passing outcomes to set the limits by.
func (r *Runner) diagnose(ctx context.Context, round []outcome, passedBefore bool) ([]outcome, error) {
	r.Step("the baseline failed; running it alone to find out why")
	first := round[slices.IndexFunc(round, failed)]
	passedBefore = passedBefore || slices.ContainsFunc(round, outcome.passed)
	var passes, failures []outcome
	if len(round) == 1 {
		failures = round
	}
	patience := tries
	if passedBefore {
		patience = aloneRuns
	} else if first.duration() > time.Minute {
		patience = 2
	}
	for len(passes) < aloneRuns && len(failures) < patience && (len(passes) == 0 || len(failures) == 0) {
		o, err := r.workers[0].control(ctx, r.Sample, r.limits)
		if err != nil {
			return nil, err
		}
		if r.count(o); o.passed() {
			passes = append(passes, o)
		} else {
			failures = append(failures, o)
		}
	}
	switch {
	case len(passes) == 0:
		return r.red(ctx, failures[len(failures)-1], passedBefore)
	case len(failures) == 0 && !r.trust.flaky:
		r.trust.controls, r.trust.failures = len(passes), 0
		return passes, r.useOneWorker(fmt.Sprintf("the tests pass alone and fail when %d copies run at once%s, so they share a port, "+
			"a file or a database; going on with one worker. To use more, make what they share depend on $CEREBRUM_WORKER", len(round), inTest(first)))
	case r.trust.flaky && len(r.workers) == 1:
		return passes, nil
	}
	r.trust.flaky = true
	// Flakiness would hide a collision between workers, and confirmation would not see through it.
	return passes, r.useOneWorker(fmt.Sprintf("the tests are flaky: they both failed%s and passed on unmutated code; "+
		"going on with one worker, and confirming each kill", inTest(failures[0])))
}

func (r *Runner) useOneWorker(why string) error {
	r.Warn(why)
	r.update(func(t *trust) { t.unsteady = true })
	for _, w := range r.workers[1:] {
		if err := w.tree.SetInUse(false); err != nil {
			return err
		}
	}
	r.workers = r.workers[:1]
	return nil
}

// red deals with a suite that keeps failing: it leaves the failing tests out if it may and can.
func (r *Runner) red(ctx context.Context, o outcome, passedBefore bool) ([]outcome, error) {
	w := r.workers[0]
	f := w.controlFailure("the tests fail on unmutated code, in a copy of the project", o)
	if passedBefore {
		f.Hints = []string{"They passed the first time, so a run leaves something behind that fails the next: an ignored file, or state outside the project. Clear it at the start of `test`."}
	}
	if r.RequireGreen || !o.build.OK() {
		return nil, f
	}
	names, change := preset.LeaveOut(o.test.Output)
	if !slices.ContainsFunc(names, func(name string) bool { return !slices.Contains(r.leftOut, name) }) {
		f.Hints = append(f.Hints, "baseline.require_green is false, but these failures cannot be left out, and every mutant would look caught. Skip them in `test`.")
		return nil, f
	}
	r.leaveOut, r.leftOut = append(r.leaveOut, change), append(r.leftOut, names...)
	r.Warn("leaving out tests that fail on unmutated code: " + strings.Join(names, ", "))
	r.trust = trust{}
	outcomes, err := r.round(ctx)
	if err != nil || !slices.ContainsFunc(outcomes, failed) {
		return outcomes, err
	}
	return r.diagnose(ctx, outcomes, false)
}

// Findings reports what the baseline found.
func (r *Runner) Findings() []Finding {
	l, t := r.currentLimits(), r.trusted()
	build := "none; a mutant that does not compile is known only by the test command's output"
	if line := r.buildLine(r.Sample); line != "" {
		build = "passes: " + line
	}
	tests := fmt.Sprintf("pass in %s: %s", l.pace.Round(10*time.Millisecond), r.Setup.Module.Test)
	if len(r.leftOut) > 0 {
		tests += " (without " + strings.Join(r.leftOut, ", ") + ")"
	}
	repeats := fmt.Sprintf("%d of %d runs passed", t.controls-t.failures, t.controls)
	if t.flaky {
		repeats += fmt.Sprintf("; flaky, so a kill must repeat %d more times", t.repeats())
	}
	parallel := fmt.Sprintf("%d workers pass at once", len(r.workers))
	if len(r.workers) < r.Workers {
		parallel = fmt.Sprintf("failed with %d workers; one is used", r.Workers)
	} else if r.Workers == 1 {
		parallel = "one worker"
	}
	return []Finding{
		{"build", build}, {"tests", tests}, {"repeats", repeats}, {"parallel", parallel},
		{"limits", fmt.Sprintf("%s and %d MiB for each mutant", l.test.Round(100*time.Millisecond), l.memory>>20)},
	}
}
