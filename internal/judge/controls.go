package judge

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"cerebrum/internal/judge/machine"
	"cerebrum/internal/preset"
	"cerebrum/internal/runner"
	"cerebrum/internal/runner/command"
)

const (
	// controlEvery is how many mutants, or kills, come between two controls, which so cost 4%.
	controlEvery = 25
	// tries is how often a failing control is run before its failure is taken to be lasting.
	tries = 3
	// aloneRuns is how often tests must pass alone before a failure is put down to other workers. It is
	// also how often those that are known to be flaky may fail.
	aloneRuns = 6
)

// control runs the commands on unmutated code, with a file written again. The failure of a test that
// has been set aside is no news, and they are then run again.
func (r *reference) control(ctx context.Context, w *worker, t command.Trial) (o command.Outcome, err error) {
	for range aloneRuns {
		o, err = r.run(ctx, w, t)
		if err != nil || o.Passed() || w.suspect || !o.Build.OK() || !r.ledger.excuses(preset.FailedTest(o.Test.Output)) {
			break
		}
		r.ledger.count(false)
	}
	if o.Passed() {
		w.suspect = false
	}
	return o, err
}

func unmutated(file string) command.Trial { return command.Trial{Mutant: runner.Mutant{Path: file}} }

// verify runs a control, and mends the worktree if it fails. green says that it passed at once.
// Without an error, the worker has just passed the control that is returned.
func (r *reference) verify(ctx context.Context, w *worker, file string) (passing command.Outcome, green bool, err error) {
	since := w.provisional
	w.provisional, w.judged = nil, 0
	passing, err = r.control(ctx, w, unmutated(file))
	if err != nil {
		return passing, false, err
	}
	if passing.Passed() {
		r.ledger.count(true)
		return passing, true, r.confirmed(since)
	}
	r.ledger.doubt(since)
	r.ledger.learn(func(t *trust) { t.unsteady = true })
	err = r.pool.alone(w, func() error {
		passing, err = r.mend(ctx, w, file, passing)
		return err
	})
	return passing, false, err
}

func (r *reference) confirmed(jobs []Job) error {
	if r.options.Confirmed == nil {
		return nil
	}
	keys := make([]int, len(jobs))
	for i, job := range jobs {
		keys[i] = job.Key
	}
	return r.options.Confirmed(keys)
}

// mend finds out why a control failed, by what it takes to make one pass.
func (r *reference) mend(ctx context.Context, w *worker, file string, failed command.Outcome) (command.Outcome, error) {
	remedies := []func(context.Context) error{nil, w.tree.ResetFreely, w.tree.Rebuild}
	if w.suspect {
		remedies = remedies[1:] // The last mutant is cause enough.
	}
	for _, remedy := range remedies {
		if remedy != nil {
			if err := remedy(ctx); err != nil {
				return failed, err
			}
		}
		for range tries {
			o, err := r.control(ctx, w, unmutated(file))
			switch {
			case err != nil:
				return o, err
			case o.Passed() && remedy == nil:
				r.foundFlaky(failed)
				return o, nil
			case o.Passed():
				r.foundFragile()
				return o, nil
			}
			failed = o
		}
	}
	if machine.DiskFull(failed.Last().Output) {
		return failed, r.commands.Failure(w.number, "the disk is full, so a failing test proves nothing", failed)
	}
	f := r.commands.Failure(w.number, "the tests no longer pass on unmutated code, even in a fresh worktree", failed)
	if blame := r.blameMutants(); blame != "" {
		f.Hints = []string{blame}
	}
	return failed, f
}

func (r *reference) hasJudged() bool {
	return slices.ContainsFunc(r.pool.workers, func(w *worker) bool { return w.recentJobs() != nil })
}

// blameMutants is for tests that fail in a fresh worktree, after they have passed.
func (r *reference) blameMutants() string {
	var places []string
	for _, w := range r.pool.workers {
		for _, job := range slices.Backward(w.recentJobs()) {
			places = append(places, fmt.Sprintf("%s:%d (%.40q to %.40q)", r.options.Shown(job.Path), job.Edit.Line, job.Edit.Original, job.Edit.Replacement))
		}
	}
	if places == nil {
		return ""
	}
	return "A mutant may have left or destroyed state outside the worktree, such as a database or a lock. Mend it, and name the command that does so as `reset`.\n" +
		"The last to run were in " + strings.Join(places, ", ") + "."
}

// foundFragile is for a control that passed only after a remedy.
func (r *reference) foundFragile() {
	if before := r.ledger.learn(func(t *trust) { t.fragile = true }); !before.fragile {
		r.options.Warn("a mutant left a worktree in a state that fails the tests; it was mended, and each kill now gets a control")
	}
}

// foundFlaky is for a control that failed, and then passed by itself.
func (r *reference) foundFlaky(failed command.Outcome) {
	r.ledger.count(false)
	r.ledger.count(true)
	before := r.ledger.learn(func(t *trust) { t.flaky = true })
	// One failure cannot tell a flaky test from a collision between workers, so guard against both.
	tookTurns := r.pool.serial.Swap(true) || len(r.pool.workers) == 1
	if !before.flaky || !tookTurns {
		r.options.Warn(fmt.Sprintf("the tests are flaky: they failed on unmutated code%s and then passed; "+
			"going on with one worker, and confirming each kill", inTest(failed)))
	}
}

// closingControls show that the suite still passes wherever the commands have failed since their last control.
func (r *reference) closingControls(ctx context.Context) error {
	return r.pool.each(func(w *worker) error {
		if len(w.provisional) == 0 {
			return nil
		}
		if err := w.recover(ctx); err != nil {
			return err
		}
		_, _, err := r.verify(ctx, w, r.sample)
		return err
	})
}
