// Package judge is the only maker of verdicts. Runners report what the tests did, and every rule for believing
// that is here, once.
//
// The reference judges by the module's own commands, and its word stands. A fast runner is tried first where one
// fits, and whatever that is not sure of goes to the reference: one mutant, or the whole module. Both take a failure
// for a kill only while controls pass, which are the same tests on unmutated code. The ledger holds each kill that
// a later control could take back, and Settle judges those again. Canaries guard against false survivors.
package judge

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"cerebrum/internal/config"
	"cerebrum/internal/coverage"
	"cerebrum/internal/evidence"
	"cerebrum/internal/judge/canary"
	"cerebrum/internal/judge/sandbox"
	"cerebrum/internal/mutant"
	"cerebrum/internal/preset"
	"cerebrum/internal/proc"
	"cerebrum/internal/runner"
	"cerebrum/internal/runner/all"
	"cerebrum/internal/runner/command"
	"cerebrum/internal/runner/host"
	"cerebrum/internal/syntax"
	"cerebrum/internal/workspace"
)

// Options describe one module. Paths are from the repository's root.
type Options struct {
	Snapshot *workspace.Snapshot
	Mirrors  []*workspace.Mirror
	Setup    *preset.Setup
	Runtime  config.Runtime
	// RequireGreen refuses a failing suite, even if its failing tests could be left out.
	RequireGreen bool
	// KeepConfined forbids leaving the sandbox, where there is one.
	KeepConfined bool
	Workers      int
	// Runner is Auto, Fast or Command.
	Runner string
	// Sources lists all the module's sources, and Mutated those that the job is about. Narrow is set if
	// the job takes only a part of the module.
	Sources, Mutated []string
	Narrow           bool
	// Wants is as in runner.Module.
	Wants func(name string, line int) bool
	// Brief is set for a job that keeps no evidence.
	Brief bool
	// Parse gives nil for a source that is not to be mutated.
	Parse func(name string) (*syntax.File, error)
	// Shown gives a path as messages show it.
	Shown func(name string) string
	// Coverage is for a job that has it from an earlier one, and so will not call Measure.
	Coverage *coverage.Report
	// EveryLine is set if lines are mutated whether or not a test runs them.
	EveryLine bool
	// Env is the environment that commands start from, and Hidden the one that the module's `env`
	// may also refer to.
	Env, Hidden proc.Env
	// Step, Note and Warn report progress, facts and trouble. They may be called concurrently.
	Step, Note, Warn func(text string)
	// Confirmed, if set, is given the keys of the failures after which a control has passed.
	Confirmed func(keys []int) error
	// Recall, if set, may give an earlier verdict on a mutant that the fast runner has found valid and has planned.
	// It is given the same suite until a trace adds to that, and may be called concurrently.
	Recall func(key int, reach evidence.Reach, traced *evidence.Suite) (mutant.Verdict, bool)
}

// Job is a mutant to judge.
type Job struct {
	// Key identifies the job to the caller if its verdict is revised. With 0 it never is.
	Key  int
	Path string
	Edit mutant.Edit
	// LastKiller is the test that killed it in an earlier run.
	LastKiller string
	// Uncovered is set if coverage says that no test runs it. It is then NO_COVERAGE unless it is caught.
	Uncovered bool
}

func (j Job) mutant() runner.Mutant { return runner.Mutant{Path: j.Path, Edit: j.Edit} }

func mutants(jobs []Job) []runner.Mutant {
	all := make([]runner.Mutant, len(jobs))
	for i, job := range jobs {
		all[i] = job.mutant()
	}
	return all
}

// Judge gives the verdicts of one module. It is safe for concurrent use.
type Judge struct {
	options   Options
	pool      *pool
	ledger    *ledger
	reference *reference
	// fast is nil if no fast runner is to be tried.
	fast     *fast
	canaries *canary.Prover
}

// Start makes the worktrees and installs into them. It runs no test, and does not announce the runner.
func Start(ctx context.Context, o Options) (*Judge, error) {
	name, _, err := Choose(o.Setup, o.Runner)
	if err != nil {
		return nil, err
	}
	confiner := new(sandbox.Sandbox)
	hosts, err := host.Start(ctx, host.Options{
		Snapshot: o.Snapshot, Mirrors: o.Mirrors, Setup: o.Setup, Workers: o.Workers, Env: o.Env, Hidden: o.Hidden, Step: o.Step, Warn: o.Warn,
		Made: func(hosts []*host.Worker) error { return confiner.Start(o.Runtime.Sandbox, hosts, o.Note, o.Warn) },
	})
	if err != nil {
		return nil, err
	}
	workers := make([]*worker, len(hosts))
	for i, w := range hosts {
		workers[i] = &worker{number: i, tree: w, abandoned: w.Abandoned}
	}
	j := newJudge(o, command.New(o.Setup, hosts), workers)
	j.reference.sandbox = confiner
	if name != Command {
		kind, _ := all.Fitting(o.Setup) // Choose has found that it fits.
		j.useFast(kind, hosts)
	}
	return j, nil
}

func newJudge(o Options, c commands, workers []*worker) *Judge {
	j := &Judge{options: o, pool: newPool(workers), ledger: new(ledger)}
	j.reference = &reference{options: o, commands: c, pool: j.pool, ledger: j.ledger, sample: sample(o), sandbox: new(sandbox.Sandbox)}
	j.reference.limits.test.Memory = o.Runtime.MemoryLimit
	j.canaries = &canary.Prover{
		Sources: o.Sources, Root: o.Setup.SourceRoot, Shown: o.Shown, Parse: o.Parse, Step: o.Step, Warn: o.Warn, Coverage: o.Coverage,
		Try: func(ctx context.Context, name string, e mutant.Edit) (mutant.Status, error) {
			v, err := j.reference.judge(ctx, Job{Path: name, Edit: e})
			return v.Status, err
		},
	}
	return j
}

// sample is the first source with some code in it.
func sample(o Options) string {
	for _, name := range slices.Concat(o.Mutated, o.Sources) {
		if f, _ := o.Parse(name); f != nil && len(f.Targets()) > 0 {
			return name
		}
	}
	return o.Sources[0]
}

func (j *Judge) useFast(kind runner.Kind, hosts []*host.Worker) {
	o := j.options
	j.fast = &fast{options: o, kind: kind, reference: j.reference, pool: j.pool, ledger: j.ledger}
	j.fast.builds = o.Setup.Module.Build != "" && !o.Setup.TestsBuild && (kind.Builds == nil || !kind.Builds(o.Setup))
	j.fast.module = runner.Module{
		Snapshot: o.Snapshot, Setup: o.Setup, Workers: hosts, Sources: o.Mutated, Narrow: o.Narrow, Brief: o.Brief, Wants: o.Wants,
		Step: o.Step, Note: o.Note, Warn: o.Warn, MemoryCap: o.Runtime.MemoryLimit, Rules: j.fast,
		Parse: func(name string) *syntax.File {
			f, _ := o.Parse(name) // The run itself will meet any error.
			return f
		},
	}
	j.fast.runner = kind.Open(j.fast.module)
}

// isFast reports whether a fast runner has the module.
func (j *Judge) isFast() bool { return j.fast != nil && !j.ledger.isRetired() }

// Begin must come before every other call but Builds, Release and Close. It runs the baseline by the
// commands, unless a fast runner is to take the module and rounds is no more than Rounds.
func (j *Judge) Begin(ctx context.Context, rounds int) error {
	if j.fast != nil && rounds <= Rounds {
		return nil
	}
	return j.reference.baseline(ctx, rounds)
}

// Name is the name of the runner that judges most of the module's mutants. It may become Command at any time.
func (j *Judge) Name() string {
	if j.isFast() {
		return j.fast.kind.Name
	}
	return Command
}

// Parallelism is how many mutants can be judged at once.
func (j *Judge) Parallelism() int { return j.pool.size() }

// Pace is about how long a mutant will take, or 0 if that is not known yet.
func (j *Judge) Pace() time.Duration {
	if j.isFast() {
		return j.fast.suite.Took() / 4 // About that share survives, and a kill mostly comes early.
	}
	return j.reference.currentLimits().pace
}

// Evidence is what the trace has shown of each test, or nil if there was none. It is whole after Settle.
func (j *Judge) Evidence() *evidence.Suite {
	if j.fast == nil || j.fast.suite.All() == nil || j.fast.suite.All().Tests == nil {
		return nil
	}
	traced := *j.fast.suite.All()
	traced.Partial = traced.Partial || !j.isFast() || j.ledger.trust().flaky
	return &traced
}

// Prepare does the work that a batch of mutants shares. It must not run beside Judge.
func (j *Judge) Prepare(ctx context.Context, jobs []Job) error {
	if !j.isFast() {
		return nil
	}
	// The runner may not be able to run the last batch's tests again afterwards.
	if err := j.fast.closingControls(ctx); err != nil {
		return err
	}
	return j.fast.prepare(ctx, mutants(jobs))
}

// Judge waits for a free worker, and gives the verdict on a mutant. After an error the run must stop.
func (j *Judge) Judge(ctx context.Context, job Job) (mutant.Verdict, error) {
	v, err := j.decide(ctx, job)
	if err != nil {
		return v, err
	}
	return j.checkSurvivor(ctx, job, v)
}

func (j *Judge) decide(ctx context.Context, job Job) (mutant.Verdict, error) {
	if j.fast != nil {
		return j.fast.judge(ctx, job)
	}
	return j.reference.judge(ctx, job)
}

// checkSurvivor holds a survivor back until the tests are known to have run the copy, which a fast runner has
// reported. A given mutant is tested even where coverage says that no test goes, since coverage can miss a subprocess.
func (j *Judge) checkSurvivor(ctx context.Context, job Job, v mutant.Verdict) (mutant.Verdict, error) {
	switch {
	case v.Status == mutant.Killed:
		j.canaries.SawFail(job.Path)
	case v.Status == mutant.Survived && job.Uncovered:
		v.Status, v.Reason = mutant.NoCoverage, mutant.NoTestRunsIt
	case v.Status == mutant.Survived && v.Runner == Command:
		proven, err := j.canaries.BelieveSurvivor(ctx, job.Path)
		v.Fleeting = v.Fleeting || !proven // A cached survivor would come without the warning.
		return v, err
	}
	return v, nil
}

// ProveLoading plants a canary in every source root.
func (j *Judge) ProveLoading(ctx context.Context) (Finding, error) {
	found, err := j.canaries.ProveAll(ctx)
	return Finding{"canary", found}, err
}

// SecondOpinion is the command runner's verdict on a mutant if that twice disagrees with a status, and else has no status.
func (j *Judge) SecondOpinion(ctx context.Context, job Job, status mutant.Status) (mutant.Verdict, error) {
	v, err := j.reference.secondOpinion(ctx, job, status)
	if err != nil || v.Status == "" {
		return v, err
	}
	return j.checkSurvivor(ctx, job, v)
}

// Settle runs the closing controls, and calls revise with a new verdict for each mutant on which a
// control has cast doubt. If ctx is done, or after an error, those verdicts are ERROR. It ends with Release.
func (j *Judge) Settle(ctx context.Context, revise func(key int, v mutant.Verdict) error) error {
	err := j.closingControls(ctx)
	for jobs := j.ledger.takeDoubted(); len(jobs) > 0; jobs = j.ledger.takeDoubted() {
		if err == nil {
			j.options.Step("judging earlier kills again")
		}
		err = j.reviseAll(ctx, jobs, err, revise)
		if err == nil {
			err = j.closingControls(ctx)
		}
	}
	if err != nil {
		return err
	}
	return j.Release()
}

// reviseAll judges doubted jobs again, until there is a failure. It returns the first, which may have come before it.
func (j *Judge) reviseAll(ctx context.Context, jobs []Job, failure error, revise func(key int, v mutant.Verdict) error) error {
	g, gctx := errgroup.WithContext(ctx)
	g.SetLimit(j.pool.size())
	var revising sync.Mutex
	for _, job := range jobs {
		g.Go(func() (err error) {
			v := mutant.Verdict{Status: mutant.Error, Runner: Command, Reason: "the tests also failed without the mutant, and it was not judged again"}
			if failure == nil && gctx.Err() == nil {
				v, err = j.judgeAgain(gctx, job, v)
			}
			revising.Lock()
			defer revising.Unlock()
			return errors.Join(err, revise(job.Key, v))
		})
	}
	return errors.Join(failure, g.Wait())
}

// judgeAgain returns a verdict also with an error: unjudged, or one that says what else is missing.
func (j *Judge) judgeAgain(ctx context.Context, job Job, unjudged mutant.Verdict) (mutant.Verdict, error) {
	v, err := j.decide(ctx, job)
	if err != nil {
		return unjudged, err
	}
	if v.Status == mutant.Survived {
		// The kill may have been taken as proof that the tests load the copy.
		j.canaries.Forget(job.Path)
	}
	if v, err = j.checkSurvivor(ctx, job, v); err != nil {
		unjudged.Reason = "it was not proved that the tests load this file from the copy"
		return unjudged, err
	}
	return v, nil
}

func (j *Judge) closingControls(ctx context.Context) error {
	err := ctx.Err()
	if err == nil && j.isFast() {
		err = j.fast.closingControls(ctx)
	}
	if err == nil {
		err = j.reference.closingControls(ctx)
	}
	if j.fast != nil {
		err = cmp.Or(err, j.fast.retireIfUnsteady(ctx))
	}
	return cmp.Or(err, ctx.Err())
}

// Release marks the worktrees as fit for the next run, for a job that does not Settle.
func (j *Judge) Release() error { return j.pool.setInUse(false) }

// Resume takes Release back, for a job that goes on after Settle.
func (j *Judge) Resume() error { return j.pool.setInUse(true) }

// Close ends the processes that the runner keeps. It may be called again.
func (j *Judge) Close() {
	j.reference.commands.Close()
	if j.fast != nil {
		j.fast.runner.Close()
	}
}
