package judge

import (
	"cmp"
	"context"
	"time"

	"cerebrum/internal/judge/bounds"
	"cerebrum/internal/mutant"
	"cerebrum/internal/preset"
	"cerebrum/internal/runner"
	"cerebrum/internal/runner/command"
	"cerebrum/internal/runner/host"
)

// SpotCheck is SecondOpinion at the cost of one run of the tests, where that agrees: agreement needs no baseline. That
// run is the fast runner's if it has traced them. usual is how long the suite takes.
func (j *Judge) SpotCheck(ctx context.Context, job Job, status mutant.Status, usual time.Duration) (mutant.Verdict, error) {
	if j.isFast() && j.fast.suite.All() != nil {
		v, err := j.fast.try(ctx, job)
		if err == nil && v.Status.Agrees(status) || err != nil && !is[runner.Unsure](err) && !is[runner.Unfit](err) {
			return mutant.Verdict{}, err
		}
	}
	var o command.Outcome
	err := j.pool.borrow(ctx, func(w *worker) (err error) {
		o, err = j.reference.commands.Run(ctx, w.number, command.Trial{Mutant: job.mutant(), Test: j.roughLimits(usual), Unbuilt: true})
		w.suspect = w.suspect || o.Damaged || o.Last().CutShort()
		return err
	})
	// The command goes on past a failure, and may then hang.
	caught := !o.Passed() && (!o.Test.CutShort() || preset.FailedTest(o.Test.Output) != "")
	if err != nil || caught && status.Caught() || o.Passed() && !status.Caught() {
		return mutant.Verdict{}, err
	}
	return j.SecondOpinion(ctx, job, status)
}

// roughLimits are for a run of the test command that has no baseline to go by.
func (j *Judge) roughLimits(usual time.Duration) host.Limits {
	return host.Limits{Time: bounds.Time(usual, j.options.Runtime), Memory: cmp.Or(j.options.Runtime.MemoryLimit, host.BuildLimits.Memory)}
}
