package judge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"

	"cerebrum/internal/evidence"
	"cerebrum/internal/judge/bounds"
	"cerebrum/internal/judge/rank"
	"cerebrum/internal/judge/traced"
	"cerebrum/internal/mutant"
	"cerebrum/internal/runner"
)

// fast judges by a fast runner, and hands the reference a mutant or the whole module where it is not sure.
type fast struct {
	options   Options
	kind      runner.Kind
	module    runner.Module
	runner    runner.Runner
	reference *reference
	pool      *pool
	ledger    *ledger
	// builds is set if the module's own build must run for each mutant.
	builds bool
	// traced is set once the runner's Trace has been called.
	traced bool

	suite     traced.Suite
	ranker    rank.Ranker
	probation probation
	// kills counts them, by what a control would be of.
	kills     sync.Map
	slowNamed sync.Once
}

func (f *fast) title() string { return cmp.Or(f.kind.Title, f.kind.Name) }

// withAll lends the runner every worker. Whatever it is unsure of then is true of the whole module.
func (f *fast) withAll(ctx context.Context, do func() error) error {
	// A baseline that was not steady may have given up some of the runner's workers.
	if err := f.retireIfUnsteady(ctx); err != nil || f.ledger.isRetired() {
		return err
	}
	err := f.pool.borrowAll(ctx, do)
	if is[runner.Unsure](err) {
		err = runner.Unfit{Why: err}
	}
	return f.retireIfUnfit(ctx, err)
}

// starting is withAll for the steps in which the runner first runs the tests. If those turn out to pass only with less of a sandbox, a new runner
// starts again with that. do is told so.
func (f *fast) starting(ctx context.Context, do func(again bool) error) error {
	var refusal error
	err := f.withAll(ctx, func() error {
		err := do(false)
		if !f.reference.sandbox.IsOn() || f.reference.hasJudged() || !is[runner.Unfit](err) && !is[runner.Unsure](err) {
			return err
		}
		refusal = err
		f.runner.Close()
		return nil
	})
	if refusal == nil {
		return err
	}
	// The command runner would need this baseline anyway, and retireIfUnfit repeats its failure.
	if f.reference.baseline(ctx, Rounds) != nil || f.reference.sandbox.IsAsStarted() {
		return f.retireIfUnfit(ctx, runner.Unfit{Why: refusal})
	}
	return f.withAll(ctx, func() error {
		f.runner = f.kind.Open(f.module)
		return do(true)
	})
}

// trace does nothing after the first call. The trace that it returns is empty unless it has passed.
func (f *fast) trace(ctx context.Context) (found runner.Trace, err error) {
	if f.traced {
		return found, nil
	}
	f.traced = true
	err = f.starting(ctx, func(bool) error {
		if f.options.Setup.EnforcesCoverage() {
			return runner.Unfitf("its test command enforces a coverage threshold")
		}
		err := f.pool.each(func(w *worker) error {
			w.lent = true
			return f.build(ctx, w, runner.Mutant{Path: f.reference.sample})
		})
		if err == nil {
			found, err = f.runner.Trace(ctx)
		}
		return err
	})
	if err != nil || f.ledger.isRetired() {
		return runner.Trace{}, err
	}
	return found, f.takeIn(ctx, found)
}

// prepare traces the tests, unless that is done, and gets ready for a batch.
func (f *fast) prepare(ctx context.Context, mutants []runner.Mutant) error {
	if _, err := f.trace(ctx); err != nil {
		return err
	}
	var found runner.Trace
	err := f.starting(ctx, func(again bool) (err error) {
		if again {
			if _, err := f.runner.Trace(ctx); err != nil {
				return err
			}
		}
		found, err = f.runner.Prepare(ctx, mutants)
		return err
	})
	if err != nil || f.ledger.isRetired() {
		return err
	}
	return f.takeIn(ctx, found)
}

// takeIn acts on what the runner has seen of the unmutated suite.
func (f *fast) takeIn(ctx context.Context, found runner.Trace) error {
	f.suite.Add(found, f.kind.Name, f.builds)
	for _, test := range found.Flaky {
		f.setAside(test, len(f.pool.workers) > 1)
	}
	if found.Untested != "" && f.probation.begin(found.Untested) {
		f.options.Note(fmt.Sprintf("Cerebrum has not been tested with %s, so the command runner checks the first few verdicts", found.Untested))
	}
	if text := evidence.SlowTests(found.Tests); text != "" {
		f.slowNamed.Do(func() { f.options.Note(text) })
	}
	if found.Doubt == "" {
		for _, w := range f.pool.workers {
			w.abandoned = w.abandoned && found.Tests == nil
		}
		f.reference.sandbox.Passed()
		return nil
	}
	// The suite as a whole has not been seen to pass, and workers may have collided.
	err := f.reference.baseline(ctx, Rounds)
	if err == nil {
		err = f.retireIfUnsteady(ctx)
	}
	if err == nil && !f.ledger.isRetired() {
		f.options.Note("the command runner judges what no other test kills, since " + found.Doubt)
	}
	return err
}

// judge gives the verdict on a mutant, by the runner unless that cannot.
func (f *fast) judge(ctx context.Context, job Job) (v mutant.Verdict, err error) {
	if !f.ledger.isRetired() {
		if v, err = f.try(ctx, job); err == nil {
			err = f.checkUntested(ctx, job, v.Status)
		}
		if err == nil {
			return v, f.retireIfUnsteady(ctx)
		}
	}
	why, unsure := errors.AsType[runner.Unsure](err)
	if unsure && !is[runner.Unfit](err) {
		slog.Debug("the command runner takes a mutant", "file", job.Path, "line", job.Edit.Line, "from", f.kind.Name, "why", string(why))
	} else if err := f.retireIfUnfit(ctx, err); err != nil {
		return v, err
	}
	// The trace has stood in for one round of the baseline.
	if err := f.reference.baseline(ctx, Rounds-1); err != nil {
		return mutant.Verdict{}, err
	}
	reached := v.Reached
	if v, err = f.reference.judge(ctx, job); err != nil {
		return v, err
	}
	v.Reached, v.Killer = reached, f.suite.Resolve(v.Killer)
	if why != "" {
		v.Reason = strings.TrimPrefix(fmt.Sprintf("%s; the %s runner handed it over: %s", v.Reason, f.title(), why), "; ")
	}
	return v, f.retireIfUnsteady(ctx)
}

// retireIfUnsteady is for after controls by the commands. One that has failed casts doubt on the runner's kills too.
func (f *fast) retireIfUnsteady(ctx context.Context) error {
	if !f.ledger.trust().unsteady || f.ledger.isRetired() {
		return nil
	}
	return f.retireIfUnfit(ctx, runner.Unfitf("its tests do not always pass on unmutated code"))
}

// retireIfUnfit hands the module to the reference if err is a reason to, and else returns err. Where the
// reference's baseline fails too, its error is the one that helps.
func (f *fast) retireIfUnfit(ctx context.Context, err error) error {
	if !is[runner.Unfit](err) {
		return err
	}
	strict := f.options.Runner == Fast
	if f.ledger.retire() {
		slog.Debug("the command runner takes the module", "module", f.options.Setup.Module.Name, "from", f.kind.Name, "why", err)
		if !strict {
			f.options.Note(fmt.Sprintf("runner: %s, since the %s runner cannot take this module: %v", Command, f.title(), err))
		}
		// Once every worker is free, none can start another process of the runner's.
		_ = f.pool.borrowAll(ctx, func() error {
			f.runner.Close()
			return nil
		})
	}
	if failure := f.reference.baseline(ctx, Rounds); failure != nil {
		return failure
	}
	if strict {
		return fmt.Errorf("the %s runner cannot take this module: %w", f.title(), err)
	}
	return nil
}

// TimeLimit is one of runner.Rules.
func (f *fast) TimeLimit(usual time.Duration, control bool) time.Duration {
	return bounds.FastTime(usual, f.suite.Took(), control, f.options.Runtime)
}

// MemoryLimit is one of runner.Rules.
func (f *fast) MemoryLimit(peak int64) int64 { return bounds.Memory(peak, f.options.Runtime) }

// Prove is one of runner.Rules.
func (f *fast) Prove(worker int, run func() (runner.Outcome, error)) (runner.Outcome, error) {
	w := f.pool.workers[worker]
	defer f.pool.occupy(w)()
	return f.prove(w, run)
}
