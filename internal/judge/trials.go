package judge

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"cerebrum/internal/evidence"
	"cerebrum/internal/judge/machine"
	"cerebrum/internal/judge/rank"
	"cerebrum/internal/mutant"
	"cerebrum/internal/runner"
)

// try has the runner judge a mutant on a free worker. With an Unsure, the verdict still says which tests reach it.
func (f *fast) try(ctx context.Context, job Job) (mutant.Verdict, error) {
	return f.reference.try(ctx, job, func(w *worker) (v mutant.Verdict, err error) {
		if f.ledger.isRetired() {
			return v, runner.Unsure("")
		}
		began := time.Now()
		w.note(job)
		plan, err := f.runner.Plan(ctx, w.number, job.mutant())
		if err != nil {
			return v, err
		}
		reach := reachOf(plan)
		if v = f.recall(job, plan, reach); !v.Cached {
			v, err = f.follow(ctx, w, job, plan)
			v.Duration = time.Since(began)
		}
		v.Runner, v.Reached, v.CoveringTests = f.kind.Name, reach.Tests, covering(reach.Tests)
		return v, err
	})
}

func needsTrial(plan runner.Plan) bool {
	return slices.ContainsFunc(plan.Parts, func(part runner.Part) bool { return !part.Same })
}

func reachOf(plan runner.Plan) (reach evidence.Reach) {
	for _, part := range plan.Parts {
		reach.Tests, reach.Wider = append(reach.Tests, part.Reached...), reach.Wider || len(part.Reached) == 0
	}
	return reach
}

// recall gives a verdict that is Cached if an earlier one stands. Only trials are spared so: whether a mutant
// compiles, and which tests reach it, is always today's answer.
func (f *fast) recall(job Job, plan runner.Plan, reach evidence.Reach) mutant.Verdict {
	traced := f.suite.All()
	if f.options.Recall == nil || job.Key == 0 || plan.Invalid != "" || traced == nil || traced.Partial || f.ledger.trust().flaky {
		return mutant.Verdict{}
	}
	v, stands := f.options.Recall(job.Key, reach, traced)
	// With no trial to spare, an earlier verdict only brings its explanation.
	if !stands || v.Status == mutant.Survived && plan.Doubt != "" || !needsTrial(plan) && (v.Reason != mutant.NeverDiffers || reach.Tests == nil) {
		return mutant.Verdict{}
	}
	v.Cached = true
	return v
}

// follow runs a plan's parts, the likeliest to kill first, until one fails.
func (f *fast) follow(ctx context.Context, w *worker, job Job, plan runner.Plan) (v mutant.Verdict, err error) {
	if plan.Invalid != "" {
		return mutant.Verdict{Status: mutant.BuildError, Reason: plan.Invalid, Output: plan.Output}, nil
	}
	if err := f.build(ctx, w, job.mutant()); err != nil {
		return v, err
	}
	if plan.Equivalent {
		return mutant.Verdict{Status: mutant.Equivalent, Reason: "it compiles to the same code"}, nil
	}
	at := rank.PlaceOf(job.mutant(), plan.Function)
	parts := slices.Concat(f.ranker.Rank(plan.Shortcuts, at, job.LastKiller, f.suite.Profile), f.ranker.Rank(plan.Parts, at, job.LastKiller, f.suite.Profile))
	loaded, trail := len(plan.Parts) == 0, &evidence.Trail{Contained: true}
	for i, part := range parts {
		if part.Same {
			loaded = true
			continue
		}
		o, err := f.runPart(ctx, w, job, part)
		if err != nil {
			return v, err
		}
		if len(parts) > 1 {
			f.ranker.Learn(at, part, o)
		}
		if o.End != runner.Passed {
			return f.confirm(ctx, w, job, part, o, !plan.AtLoad && f.isBystander(o.Test, part))
		}
		v.Output = o.Output
		if i >= len(plan.Shortcuts) {
			loaded, trail = loaded || o.Loaded, trail.With(o.Trail)
		}
		if len(part.Reached) == 0 {
			trail = nil
		}
	}
	switch {
	case plan.Doubt != "":
		return v, runner.Unsure(plan.Doubt)
	case !loaded:
		return v, runner.NotLoaded
	case len(plan.Parts) == 0:
		v.Reason = mutant.NotReached
	case !needsTrial(plan):
		v.Reason = mutant.NeverDiffers
	}
	v.Status, v.Trail = mutant.Survived, trail
	return v, nil
}

// build runs the module's own build command, if the runner does not stand in for it.
func (f *fast) build(ctx context.Context, w *worker, m runner.Mutant) error {
	if !f.builds {
		return nil
	}
	passes, err := f.reference.commands.Build(ctx, w.number, m)
	if err == nil && !passes {
		return runner.Unsure("the build command fails")
	}
	return err
}

// runPart runs a part again while it is stopped by a flaky test that has nothing to do with the mutant.
func (f *fast) runPart(ctx context.Context, w *worker, job Job, part runner.Part) (o runner.Outcome, err error) {
	for range aloneRuns {
		o, err = f.runner.Run(ctx, w.number, runner.Trial{Mutant: new(job.mutant()), Part: part.Name})
		if err != nil || o.End != runner.Failed || o.Damaged || !f.ledger.isAside(o.Test) || !f.isBystander(o.Test, part) {
			break
		}
	}
	return o, err
}

// isBystander reports a test that the trace knows, and has not seen to reach a part's mutant.
func (f *fast) isBystander(test evidence.TestID, part runner.Part) bool {
	return test.Name != "" && f.suite.Knows(test) && !slices.Contains(part.Reached, test)
}

const tooSlow = "its tests took far more time than usual"

// confirm turns a trial that did not pass into a verdict, once it is clear that the mutant was the cause.
// The failure of a bystander is as likely to be flaky.
func (f *fast) confirm(ctx context.Context, w *worker, job Job, part runner.Part, o runner.Outcome, bystander bool) (v mutant.Verdict, err error) {
	if err := f.controlIfDue(ctx, w, part, o, bystander); err != nil {
		return v, err
	}
	v = mutant.Verdict{Status: mutant.Timeout, KilledBy: o.Test.Name, Killer: o.Test, Output: o.Output}
	if o.Test.Name == "" || slices.Contains(part.Reached, o.Test) {
		v.Trail = o.Trail // It does not follow other tests.
	}
	switch {
	case o.End == runner.CutShort:
		// The commands can tell a slow mutant on a loaded machine from one that never ends.
		return v, runner.Unsure(cmp.Or(o.Reason, tooSlow))
	case machine.TimedOut(o.Output):
		return v, runner.Unsure(tooSlow)
	case o.End != runner.Deadlocked && machine.MayHaveFailed(o.Exit, o.Output):
		return v, runner.Unsure("the machine may have failed its tests")
	case o.End == runner.Looped:
		v.Reason = fmt.Sprintf("a loop or recursion ran over %d times as often as without the mutant", runner.LoopFactor)
	case o.End == runner.Deadlocked:
		v.Reason = "the tests deadlocked"
	case o.End == runner.Failed:
		v.Status, v.Reason = mutant.Killed, cmp.Or(o.Reason, "a test failed")
	default:
		return v, runner.Unfitf("it did not say how a trial ended")
	}
	if bystander && o.End == runner.Failed {
		again, err := f.runPart(ctx, w, job, part)
		if err != nil {
			return v, err
		}
		if again.End == runner.Passed {
			return v, runner.Unsure("the failure of " + o.Test.Name + " did not repeat")
		}
	}
	if f.ledger.noteKill(o.Test, job) {
		return v, nil
	}
	if f.ledger.isRetired() {
		return v, runner.Unsure("")
	}
	return v, runner.Unsure(o.Test.Name + " is flaky")
}

// covering names the first few of the tests that reach a mutant, for its record.
func covering(tests []evidence.TestID) string {
	names := make([]string, len(tests))
	for i, test := range tests {
		names[i] = test.String()
	}
	slices.Sort(names)
	return mutant.Some(names, 50)
}
