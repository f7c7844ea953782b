package judge

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"cerebrum/internal/runner"
	"cerebrum/internal/runner/command"
)

// Rounds is how often a run tries the unmutated suite before its first mutant. The first round
// fills the build caches, and the second sets the limits.
const Rounds = 2

// baseline proves that the unmutated suite passes in every worktree at once, rounds times over,
// and sets the limits for mutants. Later calls only repeat its answer.
func (r *reference) baseline(ctx context.Context, rounds int) error {
	r.proving.Lock()
	defer r.proving.Unlock()
	if r.proved != nil {
		return *r.proved
	}
	err := r.pool.borrowAll(ctx, func() error { return r.prove(ctx, rounds) })
	if ctx.Err() == nil {
		r.proved = &err
	}
	return err
}

func (r *reference) prove(ctx context.Context, rounds int) error {
	for _, w := range r.pool.workers {
		if w.abandoned {
			if err := r.reclaim(ctx, w); err != nil {
				return err
			}
		}
	}
	var outcomes []command.Outcome
	for round := 1; round <= rounds; round++ {
		r.options.Step(fmt.Sprintf("baseline %d of %d: %s", round, rounds, r.options.Setup.Module.Test))
		var err error
		outcomes, err = r.round(ctx)
		if err == nil && slices.ContainsFunc(outcomes, failed) && slices.ContainsFunc(r.pool.workers, func(w *worker) bool { return w.lent }) {
			outcomes, err = r.roundAfresh(ctx)
		}
		if err == nil && slices.ContainsFunc(outcomes, failed) {
			outcomes, err = r.diagnose(ctx, outcomes, round > 1)
		}
		if err != nil {
			return err
		}
	}
	// The last round sets the limits: the first may have filled a cold build cache.
	for _, o := range outcomes {
		r.widenLimits(o)
	}
	r.sandbox.Passed()
	if r.commands.Waived() {
		r.options.Warn(runner.DefaultBuildFails(r.options.Setup.Build))
	}
	return nil
}

func failed(o command.Outcome) bool { return !o.Passed() }

// firstControl is one of the baseline. The first worker's may write the module's coverage.
func (r *reference) firstControl(ctx context.Context, w *worker) (command.Outcome, error) {
	t := unmutated(r.sample)
	t.Measure = w.number == 0
	return r.control(ctx, w, t)
}

// reclaim rebuilds a worktree that an unfinished run left, unless the suite passes in it.
func (r *reference) reclaim(ctx context.Context, w *worker) error {
	r.options.Step("checking a worktree that an unfinished run left")
	w.abandoned = false
	o, err := r.firstControl(ctx, w)
	if err != nil || o.Passed() && !r.commands.Waived() {
		return err
	}
	r.commands.ForgetBuilds()
	return errors.Join(w.tree.ResetFreely(ctx), w.tree.Rebuild(ctx))
}

// round runs a control in every worktree at once.
func (r *reference) round(ctx context.Context) ([]command.Outcome, error) {
	outcomes := make([]command.Outcome, len(r.pool.workers))
	err := r.pool.each(func(w *worker) (err error) {
		outcomes[w.number], err = r.firstControl(ctx, w)
		r.ledger.count(outcomes[w.number].Passed())
		return err
	})
	return outcomes, err
}

// roundAfresh is for a baseline that fails after a fast runner's mutants, which may have left
// something behind. If so, later ones will too.
func (r *reference) roundAfresh(ctx context.Context) ([]command.Outcome, error) {
	r.commands.ForgetBuilds()
	r.ledger.learn(func(t *trust) { t.fragile, t.unsteady = true, true })
	for _, w := range r.pool.workers {
		w.lent = false
		if err := errors.Join(w.tree.ResetFreely(ctx), w.tree.Rebuild(ctx)); err != nil {
			return nil, err
		}
	}
	return r.round(ctx)
}

// diagnose tells a red suite, a flaky one and one that cannot run beside itself apart, by running
// it alone. It returns passing outcomes to set the limits by.
func (r *reference) diagnose(ctx context.Context, round []command.Outcome, passedBefore bool) ([]command.Outcome, error) {
	r.options.Step("the baseline failed; running it alone to find out why")
	first := round[slices.IndexFunc(round, failed)]
	passedBefore = passedBefore || slices.ContainsFunc(round, command.Outcome.Passed)
	var passes, failures []command.Outcome
	if len(round) == 1 {
		failures = round
	}
	patience := tries
	if passedBefore {
		patience = aloneRuns
	} else if first.Duration() > time.Minute {
		patience = 2
	}
	for len(passes) < aloneRuns && len(failures) < patience && (len(passes) == 0 || len(failures) == 0) {
		o, err := r.firstControl(ctx, r.pool.workers[0])
		if err != nil {
			return nil, err
		}
		r.ledger.count(o.Passed())
		if o.Passed() {
			passes = append(passes, o)
		} else {
			failures = append(failures, o)
		}
	}
	wasFlaky := r.ledger.trust().flaky
	switch {
	case len(passes) == 0:
		// Once the tests have passed in it, the sandbox is not the cause.
		if !passedBefore && !r.hasJudged() {
			if left, err := r.leavesSandbox(ctx, failures[len(failures)-1]); err != nil {
				return nil, err
			} else if left {
				return r.roundAgain(ctx)
			}
		}
		return r.red(ctx, failures[len(failures)-1], passedBefore)
	case len(failures) == 0 && !wasFlaky:
		r.ledger.learn(func(t *trust) { t.controls, t.failures, t.unsteady = len(passes), 0, true })
		r.options.Warn(fmt.Sprintf("the tests pass alone and fail when %d copies run at once%s, so they share a port, "+
			"a file or a database; going on with one worker. To use more, make what they share depend on $CEREBRUM_WORKER", len(round), inTest(first)))
	case !wasFlaky || len(round) > 1:
		// Flakiness would hide a collision between workers, and confirmation would not see through it.
		r.options.Warn(fmt.Sprintf("the tests are flaky: they both failed%s and passed on unmutated code; "+
			"going on with one worker, and confirming each kill", inTest(first)))
		fallthrough
	default:
		r.ledger.learn(func(t *trust) { t.flaky, t.unsteady = true, true })
	}
	return passes, r.pool.keepOne()
}

// red deals with a suite that keeps failing: it leaves the failing tests out if it may and can.
func (r *reference) red(ctx context.Context, o command.Outcome, passedBefore bool) ([]command.Outcome, error) {
	f := r.commands.Failure(0, "the tests fail on unmutated code, in a copy of the project", o)
	if blame := r.blameMutants(); blame != "" {
		f.Hints = []string{blame}
	} else if passedBefore {
		f.Hints = []string{"They passed the first time, so a run leaves something behind that fails the next: an ignored file, or state outside the project. Clear it at the start of `test`."}
	}
	if r.options.RequireGreen || !o.Build.OK() {
		return nil, f
	}
	names := r.commands.LeaveOut(o.Test.Output)
	if !slices.ContainsFunc(names, func(name string) bool { return !slices.Contains(r.leftOut, name) }) {
		f.Hints = append(f.Hints, "baseline.require_green is false, but these failures cannot be left out, and every mutant would look caught. Skip them in `test`.")
		return nil, f
	}
	r.leftOut = append(r.leftOut, names...)
	r.options.Warn("leaving out tests that fail on unmutated code: " + strings.Join(names, ", "))
	return r.roundAgain(ctx)
}

// roundAgain forgets the failures so far, whose cause has been removed.
func (r *reference) roundAgain(ctx context.Context) ([]command.Outcome, error) {
	r.ledger.learn(func(t *trust) { *t = trust{} })
	outcomes, err := r.round(ctx)
	if err != nil || !slices.ContainsFunc(outcomes, failed) {
		return outcomes, err
	}
	return r.diagnose(ctx, outcomes, false)
}

// Finding is what one check of the set-up found.
type Finding struct {
	Check string `json:"check"`
	Found string `json:"found"`
}

// Findings reports what the baseline found.
func (j *Judge) Findings() []Finding {
	r := j.reference
	l, t, workers := r.currentLimits(), j.ledger.trust(), j.pool.size()
	build := "none; a mutant that does not compile is known only by the test command's output"
	if line := r.commands.BuildLine(r.sample); line != "" {
		build = "passes: " + line
	}
	tests := fmt.Sprintf("pass in %s: %s", l.pace.Round(10*time.Millisecond), j.options.Setup.Module.Test)
	if len(r.leftOut) > 0 {
		tests += " (without " + strings.Join(r.leftOut, ", ") + ")"
	}
	repeats := fmt.Sprintf("%d of %d runs passed", t.controls-t.failures, t.controls)
	if t.flaky {
		repeats += fmt.Sprintf("; flaky, so a kill must repeat %d more times", t.repeats())
	}
	parallel := fmt.Sprintf("%d workers pass at once", workers)
	if workers < j.options.Workers {
		parallel = fmt.Sprintf("failed with %d workers; one is used", j.options.Workers)
	} else if workers == 1 {
		parallel = "one worker"
	}
	return []Finding{
		{"build", build}, {"tests", tests}, {"repeats", repeats}, {"parallel", parallel},
		{"limits", fmt.Sprintf("%s and %d MiB for each mutant", l.test.Time.Round(100*time.Millisecond), l.test.Memory>>20)},
		{"sandbox", j.Sandbox()},
	}
}
