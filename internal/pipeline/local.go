package pipeline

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
	"cerebrum/internal/event"
	"cerebrum/internal/evidence"
	"cerebrum/internal/judge"
	"cerebrum/internal/mutant"
	"cerebrum/internal/proc"
	"cerebrum/internal/project"
)

// Needs are what a job asks of the judge and its baseline.
type Needs struct {
	// Runner is judge.Auto, Fast or Command.
	Runner          string
	Workers, Rounds int
	// SuiteOnly is set for a job that needs no coverage, and Quiet if the runner is not worth a note.
	SuiteOnly, Quiet bool
	// KeepConfined is set for a suite with tests that are on trial. It must not leave the sandbox for their sake.
	KeepConfined bool
	// Likely, if set, lists the mutants that the job may test, whatever the coverage.
	Likely func(most int) []mutant.Mutant
	// First holds the ids of the mutants that are to lead a batch. The first verdicts are then no sample.
	First map[string]bool
}

// Local is the Tester on this machine. It starts the judge only once that is needed, so a job whose
// verdicts are all cached runs no command. What it gives holds no secret.
type Local struct {
	// Judge is nil until then.
	Judge *judge.Judge
	// Confirmed, if set, is given each failure after which a control has passed.
	Confirmed func(Task) error
	// Recall, if set, is as in judge.Options.
	Recall func(Task, evidence.Reach, *evidence.Suite) (mutant.Verdict, bool)

	module *project.Module
	needs  Needs
	events event.Sink
	// begun is set once the judge takes mutants. sound is set between a baseline and the first of them, after
	// which it is for Settle to release the worktrees.
	begun, sound bool
	// warned is set once changes to the checkout have been named.
	warned bool
	// tasks holds each job's by its key, which is never used again.
	mu    sync.Mutex
	tasks []Task
	// traced is the judge's latest evidence, and shown the same without secrets.
	traced, shown *evidence.Suite
}

// NewLocal starts nothing.
func NewLocal(m *project.Module, needs Needs, events event.Sink) *Local {
	return &Local{module: m, needs: needs, events: events}
}

// start makes the worktrees and installs into them, unless that is done.
func (l *Local) start(ctx context.Context) error {
	if l.Judge != nil {
		return nil
	}
	m, p := l.module, l.module.Project
	mirrors, err := m.Mirrors()
	if err != nil {
		return err
	}
	started, err := judge.Start(ctx, judge.Options{
		Snapshot: m.View.Snapshot, Mirrors: mirrors, Setup: m.Setup, Runtime: p.Config.Runtime, RequireGreen: p.Config.Baseline.RequireGreen,
		Workers: l.needs.Workers, Runner: l.needs.Runner, KeepConfined: l.needs.KeepConfined, Sources: m.Sources, Mutated: m.Files, Narrow: m.Narrowed(), Brief: l.needs.SuiteOnly, Wants: m.View.HasLine,
		Parse: m.Parse, Shown: p.InProject, Coverage: m.Coverage, EveryLine: p.Config.Targeting.Strategy == project.StrategyAll,
		Env: p.Secrets.Environ(), Hidden: proc.Environ(), Step: l.events.Step, Note: l.events.Note, Warn: l.events.Warn, Confirmed: l.confirm, Recall: l.recall,
	})
	if err == nil {
		l.Judge = started
	}
	return err
}

// begin readies the judge for mutants, unless that is done.
func (l *Local) begin(ctx context.Context) error {
	if l.begun {
		return nil
	}
	_, why, err := judge.Choose(l.module.Setup, l.needs.Runner)
	if err != nil {
		return err
	}
	if err := l.start(ctx); err != nil {
		return err
	}
	if !l.needs.Quiet {
		l.events.Note("runner: " + why)
		l.events.Note("sandbox: " + l.Judge.Sandbox())
	}
	l.begun = true
	return l.Judge.Begin(ctx, l.needs.Rounds)
}

// resume marks the worktrees as in use again, until Settle.
func (l *Local) resume() error {
	l.sound = false
	if l.Judge == nil {
		return nil
	}
	return l.Judge.Resume()
}

// Baseline implements Tester.
func (l *Local) Baseline(ctx context.Context) (report *coverage.Report, err error) {
	if err = l.begin(ctx); err == nil && !l.needs.SuiteOnly {
		report, err = l.Judge.Measure(ctx, l.likely)
	}
	l.sound = err == nil
	return report, err
}

func (l *Local) likely() []judge.Job {
	if l.needs.Likely == nil {
		return nil
	}
	return l.unkeyed(l.needs.Likely(BatchSize))
}

func (l *Local) unkeyed(mutants []mutant.Mutant) (jobs []judge.Job) {
	for _, m := range mutants {
		jobs = append(jobs, judge.Job{Path: l.module.Project.InRepo(m.File), Edit: m.Edit})
	}
	return jobs
}

func (l *Local) job(t Task) judge.Job {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.tasks = append(l.tasks, t)
	return judge.Job{Key: len(l.tasks), Path: t.Path, Edit: t.Edit, LastKiller: t.LastKiller, Uncovered: t.Uncovered}
}

func (l *Local) task(key int) Task {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.tasks[key-1]
}

func (l *Local) confirm(keys []int) error {
	if l.Confirmed == nil {
		return nil
	}
	for _, key := range keys {
		if err := l.Confirmed(l.task(key)); err != nil {
			return err
		}
	}
	return nil
}

func (l *Local) recall(key int, reach evidence.Reach, traced *evidence.Suite) (mutant.Verdict, bool) {
	if l.Recall == nil {
		return mutant.Verdict{}, false
	}
	l.mu.Lock()
	if l.traced != traced {
		l.traced, l.shown = traced, l.redactedSuite(traced)
	}
	task, shown := l.tasks[key-1], l.shown
	l.mu.Unlock()
	reach.Tests = l.redactedIDs(reach.Tests)
	return l.Recall(task, reach, shown)
}

// Test implements Tester. A fast runner takes batches, and the command runner each mutant as it comes.
func (l *Local) Test(ctx context.Context, tasks <-chan Task, paced func(), deliver Deliver) error {
	if err := l.resume(); err != nil {
		return err
	}
	if l.Status().Runner == judge.Command {
		paced()
	}
	for first := range tasks {
		if err := l.begin(ctx); err != nil {
			return err
		}
		if l.Judge.Name() == judge.Command {
			paced()
			return l.judgeAll(ctx, []judge.Job{l.job(first)}, tasks, deliver)
		}
		batch, _ := Gather(first, tasks)
		later := slices.DeleteFunc(slices.Clone(batch), func(t Task) bool { return l.needs.First[t.ID] })
		batch = append(slices.DeleteFunc(batch, func(t Task) bool { return !l.needs.First[t.ID] }), later...)
		jobs := make([]judge.Job, len(batch))
		for i, t := range batch {
			jobs[i] = l.job(t)
		}
		if err := l.Judge.Prepare(ctx, jobs); err != nil {
			return err
		}
		l.Judge.Order(jobs[:len(jobs)-len(later)])
		l.Judge.Order(jobs[len(jobs)-len(later):])
		paced()
		if err := l.judgeAll(ctx, jobs, nil, deliver); err != nil {
			return err
		}
	}
	return nil
}

// judgeAll judges a batch in its order, and then the rest as they come, if that is not nil.
func (l *Local) judgeAll(ctx context.Context, batch []judge.Job, rest <-chan Task, deliver Deliver) error {
	g, gctx := errgroup.WithContext(ctx)
	g.SetLimit(l.Judge.Parallelism())
	start := func(job judge.Job) {
		g.Go(func() error {
			if err := gctx.Err(); err != nil {
				return err
			}
			v, err := l.Judge.Judge(gctx, job)
			if err != nil {
				return err
			}
			return deliver(l.task(job.Key), l.redacted(v))
		})
	}
	for _, job := range batch {
		start(job)
	}
	for rest != nil && gctx.Err() == nil {
		select {
		case t, more := <-rest:
			if more {
				start(l.job(t))
			} else {
				rest = nil
			}
		case <-gctx.Done():
		}
	}
	return cmp.Or(g.Wait(), ctx.Err())
}

// Audit implements Tester.
func (l *Local) Audit(ctx context.Context, tasks []Task, deliver Deliver) error {
	if err := l.resume(); err != nil {
		return err
	}
	if err := l.begin(ctx); err != nil {
		return err
	}
	g, gctx := errgroup.WithContext(ctx)
	g.SetLimit(l.Judge.Parallelism())
	for i, t := range tasks {
		g.Go(func() error {
			var v mutant.Verdict
			var err error
			if job := (judge.Job{Path: t.Path, Edit: t.Edit, Uncovered: t.Uncovered}); t.SuiteTime > 0 {
				v, err = l.Judge.SpotCheck(gctx, job, t.Audits, t.SuiteTime)
			} else {
				l.events(event.Counted{Text: "audit", Done: i, Total: len(tasks)})
				v, err = l.Judge.SecondOpinion(gctx, job, t.Audits)
			}
			if err != nil {
				return err
			}
			return deliver(t, l.redacted(v))
		})
	}
	return g.Wait()
}

// Settle implements Tester.
func (l *Local) Settle(ctx context.Context, deliver Deliver) error {
	if !l.begun {
		return nil
	}
	defer l.warnOfChanges(context.WithoutCancel(ctx))
	return l.Judge.Settle(ctx, func(key int, v mutant.Verdict) error {
		return deliver(l.task(key), l.redacted(v))
	})
}

// warnOfChanges names, once, what has changed in the checkout while nothing kept mutants from it.
func (l *Local) warnOfChanges(ctx context.Context) {
	if l.warned || l.Judge.Sandbox() != config.SandboxOff {
		return
	}
	changed := l.module.View.Snapshot.Outdated(ctx)
	if l.warned = changed != nil; l.warned {
		l.events.Warn("with no sandbox, your checkout changed during the run: " + mutant.Some(changed, 5) + ". If you did not do that, a mutant or a test did")
	}
}

// Builds reports which mutants compile. It runs no test, and the suite need not pass.
func (l *Local) Builds(ctx context.Context, mutants []mutant.Mutant) ([]bool, error) {
	if m := l.module; len(mutants) == 0 || m.Config.Build == "" && (m.Config.BuildSet || m.Setup.Build == "") {
		return slices.Repeat([]bool{true}, len(mutants)), nil
	}
	if err := l.start(ctx); err != nil {
		return nil, err
	}
	l.sound = true
	l.events.Step("building the mutants")
	return l.Judge.Builds(ctx, l.unkeyed(mutants))
}

// Started gives the judge for experiments, which need no baseline of this tester's.
func (l *Local) Started(ctx context.Context) (*judge.Judge, error) {
	err := errors.Join(l.resume(), l.start(ctx))
	l.sound = err == nil
	return l.Judge, err
}

// Observe is as in judge.Judge, for after Settle.
func (l *Local) Observe(ctx context.Context, files map[string][]byte, source string, usual time.Duration) (judge.Trial, error) {
	if err := errors.Join(l.resume(), l.start(ctx)); err != nil {
		return judge.Trial{}, err
	}
	t, err := l.Judge.Observe(ctx, files, source, usual)
	l.sound = err == nil
	return t, err
}

// Reach says which tests can notice each mutant. It tests none.
func (l *Local) Reach(ctx context.Context, mutants []mutant.Mutant) (all []evidence.Reach, err error) {
	if err := errors.Join(l.resume(), l.begin(ctx)); err != nil {
		return nil, err
	}
	for batch := range slices.Chunk(l.unkeyed(mutants), BatchSize) {
		found, err := l.Judge.Reach(ctx, batch)
		if err != nil {
			return nil, err
		}
		for _, reach := range found {
			all = append(all, evidence.Reach{Tests: l.redactedIDs(reach.Tests), Wider: reach.Wider})
		}
	}
	l.sound = true
	return all, nil
}

// Status implements Tester.
func (l *Local) Status() Status {
	if !l.begun {
		return Status{Workers: l.needs.Workers}
	}
	s := Status{Runner: l.Judge.Name(), Sandbox: l.Judge.Sandbox(), Workers: l.Judge.Parallelism()}
	if s.Runner == judge.Command {
		s.Pace = l.Judge.Pace()
	}
	return s
}

// Evidence implements Tester.
func (l *Local) Evidence() *evidence.Suite {
	if !l.begun {
		return nil
	}
	return l.redactedSuite(l.Judge.Evidence())
}

// Release marks the worktrees as fit for the next run, for a job that has judged nothing.
func (l *Local) Release() error {
	if !l.sound {
		return nil
	}
	l.sound = false
	return l.Judge.Release()
}

// Close ends the processes that the judge keeps.
func (l *Local) Close() error {
	if l.Judge == nil {
		return nil
	}
	defer l.Judge.Close()
	return l.Release()
}
