package judge

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"cerebrum/internal/evidence"
	"cerebrum/internal/runner"
)

const (
	// A control follows each of the firstKills that it could cast doubt on, and then every controlEvery.
	firstKills = 2
	// dearControl is the time above which tests that passed in the trace leave their first kills to the closing control.
	dearControl = time.Second
)

// controlIfDue runs tests that have just failed again without the mutant, if anything about the failure
// is suspect, and else now and then.
func (f *fast) controlIfDue(ctx context.Context, w *worker, part runner.Part, o runner.Outcome, bystander bool) error {
	if o.Checked && !o.Damaged {
		return nil
	}
	control := runner.Trial{Part: cmp.Or(o.Part, part.Name)}
	if !slices.Contains(w.killers[control.Part], o.Test) {
		w.killers[control.Part] = append(w.killers[control.Part], o.Test)
	}
	suspect := bystander || o.Damaged
	if o.Test.Name != "" && !suspect {
		control.Tests = []evidence.TestID{o.Test}
	}
	// Where a test can run by itself a control is cheap, and each test gets its own.
	subject, cost := evidence.TestID{Suite: control.Part}, part.Took
	if part.Apart && control.Tests != nil {
		subject, cost = o.Test, f.suite.TimeOf(o.Test)
	}
	counter, _ := f.kills.LoadOrStore(subject, new(atomic.Int64))
	n := counter.(*atomic.Int64).Add(1)
	early := n <= firstKills && cost < dearControl || n == 1 && !part.Traced
	if suspect || o.End != runner.Failed || early || n%controlEvery == 0 {
		return f.control(ctx, w, control)
	}
	return nil
}

// control runs unmutated tests. If they keep failing, a mutant has left something behind, which the reference knows how to mend.
func (f *fast) control(ctx context.Context, w *worker, t runner.Trial) error {
	o, err := f.prove(w, func() (runner.Outcome, error) { return f.runner.Run(ctx, w.number, t) })
	if is[runner.Unsure](err) || err == nil && o.End != runner.Passed {
		return runner.Unfitf("its tests passed, and now fail on unmutated code; if a mutant can leave something behind, clear it in `reset`")
	}
	if err == nil && t.Tests == nil {
		delete(w.killers, t.Part)
	}
	return err
}

// closingControls show that the tests which have killed on a worker still pass there.
func (f *fast) closingControls(ctx context.Context) error {
	if !slices.ContainsFunc(f.pool.workers, func(w *worker) bool { return len(w.killers) > 0 }) {
		return nil
	}
	return f.withAll(ctx, func() error {
		return f.pool.each(func(w *worker) error {
			if len(w.killers) == 0 {
				return nil
			}
			err := f.control(ctx, w, runner.Trial{Tests: slices.Concat(slices.Collect(maps.Values(w.killers))...)})
			if err == nil {
				clear(w.killers)
			}
			return err
		})
	})
}

// prove runs unmutated tests, and if they fail, runs them again with the machine to themselves. Should
// they pass then, those that failed are set aside. It returns the last outcome.
func (f *fast) prove(w *worker, run func() (runner.Outcome, error)) (runner.Outcome, error) {
	o, err := run()
	if err != nil || o.End == runner.Passed {
		return o, err
	}
	failed := []evidence.TestID{o.Test}
	// Only a failure alone shows that a test is flaky by itself, and not disturbed by other workers.
	mayCollide := len(f.pool.workers) > 1 && !w.exclusive && !f.ledger.isAside(o.Test)
	patience := tries
	if o.Test.Name == "" {
		patience = 1
	} else if f.ledger.isAside(o.Test) {
		patience = 2 * aloneRuns
	}
	err = f.pool.alone(w, func() error {
		for passes := 0; len(failed) <= patience; {
			if o, err = run(); err != nil {
				return err
			}
			if o.End != runner.Passed {
				failed, mayCollide = append(failed, o.Test), false
			} else if passes++; !mayCollide || passes == aloneRuns {
				break
			}
		}
		return nil
	})
	if err != nil || o.End != runner.Passed {
		return o, err
	}
	if slices.ContainsFunc(failed, func(test evidence.TestID) bool { return test.Name == "" }) {
		return o, runner.Unfitf("its tests both failed and passed on unmutated code")
	}
	for _, test := range failed {
		f.setAside(test, mayCollide)
	}
	return o, nil
}

// setAside is for a test that has both failed and passed. If it failed only beside other workers, they may be
// disturbing each other, and take turns from now on.
func (f *fast) setAside(test evidence.TestID, mayCollide bool) {
	if f.ledger.putAside(test) {
		slog.Debug("a flaky test is set aside", "suite", test.Suite, "test", test.Name)
		f.options.Warn(fmt.Sprintf("the tests are flaky: %s both failed and passed on unmutated code; its kills are confirmed by the command runner", test.Name))
	}
	if mayCollide && !f.pool.serial.Swap(true) {
		f.options.Warn(fmt.Sprintf("%s did not fail again when it ran alone. In case the workers collide, they now take turns; if the tests share a port, "+
			"a file or a database, make that depend on $CEREBRUM_WORKER", test.Name))
	}
}
