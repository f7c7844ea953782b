package judge

import (
	"context"
	"fmt"
	"sync"
	"time"

	"cerebrum/internal/evidence"
	"cerebrum/internal/judge/bounds"
	"cerebrum/internal/judge/machine"
	"cerebrum/internal/judge/sandbox"
	"cerebrum/internal/mutant"
	"cerebrum/internal/preset"
	"cerebrum/internal/runner"
	"cerebrum/internal/runner/command"
	"cerebrum/internal/runner/host"
)

// commands runs the module's own commands. A *command.Runner does, which says what each method means.
type commands interface {
	Run(ctx context.Context, worker int, t command.Trial) (command.Outcome, error)
	Failure(worker int, problem string, o command.Outcome) *host.Failure
	LeaveOut(output string) []string
	Coverage(context.Context) (*host.Measured, *host.Failure, error)
	Build(ctx context.Context, worker int, m runner.Mutant) (bool, error)
	Rejects(ctx context.Context, worker int, m runner.Mutant) (bool, error)
	BuildLine(file string) string
	Waived() bool
	ForgetBuilds()
	Close()
}

// reference judges by the module's own commands, whose word stands. An exit code alone does not show that the
// mutant was the cause, so it takes a failure for a kill only while controls pass.
type reference struct {
	options  Options
	commands commands
	pool     *pool
	ledger   *ledger
	// sample is any source file of the module. Controls rewrite it, so that they are timed with a build, as mutants are.
	sample string

	// proving is held while the baseline runs. It guards proved, the baseline's outcome, and leftOut.
	proving sync.Mutex
	proved  *error
	leftOut []string

	sandbox *sandbox.Sandbox

	mu     sync.Mutex
	limits limits
}

func (r *reference) currentLimits() limits {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.limits
}

func (r *reference) widenLimits(control command.Outcome) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.limits = r.limits.covering(control, r.options.Runtime)
}

// run runs the commands once, under the present limits.
func (r *reference) run(ctx context.Context, w *worker, t command.Trial) (command.Outcome, error) {
	l := r.currentLimits()
	t.Build, t.Test = l.build, l.test
	if !t.Mutated() {
		t.Test.Time *= bounds.ControlFactor
	}
	guarded := r.sandbox.IsAsStarted()
	o, err := r.commands.Run(ctx, w.number, t)
	if err == nil && guarded && !o.Passed() && machine.Interrupted(o.Last().Output) {
		r.sandbox.DropGuard()
		o, err = r.commands.Run(ctx, w.number, t)
	}
	if err == nil && !t.Mutated() && !o.Passed() {
		r.ledger.noteStumble(preset.FailedTest(o.Last().Output))
	}
	w.suspect = w.suspect || o.Damaged || o.Last().CutShort()
	return o, err
}

func (r *reference) mutate(ctx context.Context, w *worker, job Job) (command.Outcome, error) {
	return r.run(ctx, w, command.Trial{Mutant: job.mutant()})
}

func (r *reference) mutateAlone(ctx context.Context, w *worker, job Job) (o command.Outcome, err error) {
	err = r.pool.alone(w, func() error {
		o, err = r.mutate(ctx, w, job)
		return err
	})
	return o, err
}

// judge waits for a free worker, and judges a mutant. It runs the baseline first if that is still to do.
func (r *reference) judge(ctx context.Context, job Job) (v mutant.Verdict, err error) {
	if err := r.baseline(ctx, Rounds); err != nil {
		return v, err
	}
	return r.try(ctx, job, func(w *worker) (mutant.Verdict, error) { return r.judgeOn(ctx, w, job) })
}

func (r *reference) judgeOn(ctx context.Context, w *worker, job Job) (mutant.Verdict, error) {
	if w.suspect || w.judged >= controlEvery && len(w.provisional) > 0 {
		if _, _, err := r.verify(ctx, w, r.sample); err != nil {
			return mutant.Verdict{}, err
		}
	}
	w.judged++
	w.note(job)
	limit := r.currentLimits()
	o, err := r.mutate(ctx, w, job)
	if err == nil && o.Test.CutShort() {
		o, limit, err = r.confirmRunaway(ctx, w, job, o, limit)
	}
	if err != nil || o.Passed() || o.Last().CutShort() {
		return r.verdict(job, o, limit), err
	}
	if odd(o) || !r.ledger.noteFailure(job) {
		return r.confirmFailure(ctx, w, job, o)
	}
	if job.Key != 0 {
		w.provisional = append(w.provisional, job)
	}
	return r.verdict(job, o, limit), nil
}

func odd(o command.Outcome) bool { return machine.MayHaveFailed(o.Last().ExitCode, o.Last().Output) }

// confirmFailure takes a failure for the mutant's doing only once a control has passed and the
// failure has repeated as often as the suite's flakiness demands.
func (r *reference) confirmFailure(ctx context.Context, w *worker, job Job, o command.Outcome) (mutant.Verdict, error) {
	_, green, err := r.verify(ctx, w, r.sample)
	if err == nil && (!green || odd(o)) {
		o, err = r.mutateAlone(ctx, w, job)
	}
	v := r.verdict(job, o, r.currentLimits())
	if err != nil || v.Status != mutant.Killed {
		return v, err
	}
	for n := range r.ledger.trust().repeats() {
		if w.suspect {
			if _, _, err := r.verify(ctx, w, r.sample); err != nil {
				return v, err
			}
		}
		again, err := r.mutateAlone(ctx, w, job)
		if err != nil {
			return v, err
		}
		if again.Passed() {
			v.Status, v.KilledBy, v.Killer = mutant.Flaky, "", evidence.TestID{}
			v.Reason = fmt.Sprintf("the tests passed on run %d with the mutant, after failing with it%s", n+2, inTest(o))
			break
		}
	}
	return v, nil
}

// confirmRunaway runs a mutant that reached a limit again, alone, unless it is plain that the
// mutant was the cause: a control passes in its usual time, and the tests were kept busy.
func (r *reference) confirmRunaway(ctx context.Context, w *worker, job Job, o command.Outcome, limit limits) (command.Outcome, limits, error) {
	control, green, err := r.verify(ctx, w, job.Path)
	if err != nil {
		return o, limit, err
	}
	r.widenLimits(control)
	wider := r.currentLimits()
	busy := o.Test.CPU > max(limit.test.Time/3, bounds.Scaled(limit.cpu, r.options.Runtime)/2)
	plain := o.Test.TimedOut && busy && wider.test.Time < limit.test.Time*3/2 || o.Test.OutOfMemory && wider.test.Memory < limit.test.Memory*3/2
	if plain && green && !r.ledger.trust().flaky {
		return o, limit, nil
	}
	o, err = r.mutateAlone(ctx, w, job)
	return o, wider, err
}

func (r *reference) verdict(job Job, o command.Outcome, l limits) mutant.Verdict {
	v := mutant.Verdict{Runner: Command, Output: o.Last().Output, Duration: o.Duration(), CoveringTests: r.options.Setup.Module.Test}
	switch {
	case o.Build.CutShort():
		v.Status, v.Reason = mutant.Error, "the build command did not finish"
	case !o.Build.OK():
		v.Status, v.Reason = mutant.BuildError, "the build command fails: "+host.Gist(o.Build.Output, job.Path)
	case o.Test.TimedOut:
		v.Fleeting = true
		v.Status, v.Reason = mutant.Timeout, fmt.Sprintf("the tests did not finish in %s", l.test.Time.Round(100*time.Millisecond))
	case o.Test.OutOfMemory:
		v.Fleeting = true
		v.Status, v.Reason = mutant.Timeout, fmt.Sprintf("the tests took more than %d MiB of memory", l.test.Memory>>20)
	case o.Test.OK():
		v.Status = mutant.Survived
	case preset.CompileFailure(o.Test.Output, job.Path) != "":
		v.Status, v.Reason = mutant.BuildError, "the test command could not compile it: "+host.Gist(o.Test.Output, job.Path)
	default:
		v.Status, v.Reason = mutant.Killed, fmt.Sprintf("the test command exited with %d", o.Test.ExitCode)
		v.KilledBy = preset.FailedTest(o.Test.Output)
		v.Killer.Name = v.KilledBy
	}
	return v
}

// secondOpinion is the verdict on a mutant if that twice disagrees with a status, and else has no status.
func (r *reference) secondOpinion(ctx context.Context, job Job, status mutant.Status) (v mutant.Verdict, err error) {
	for range 2 {
		v, err = r.judge(ctx, Job{Path: job.Path, Edit: job.Edit})
		if err != nil || v.Status.Agrees(status) || v.Status == mutant.Flaky || v.Status == mutant.Error {
			return mutant.Verdict{}, err
		}
	}
	return v, nil
}

// inTest names the test that failed, as the end of a sentence.
func inTest(o command.Outcome) string {
	if name := preset.FailedTest(o.Last().Output); name != "" {
		return " (" + name + ")"
	}
	return ""
}
