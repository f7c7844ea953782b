package engine

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"cerebrum/internal/mutant"
	"cerebrum/internal/proc"
	"cerebrum/internal/runner/command"
	"cerebrum/internal/runner/gotest"
)

// runner gives verdicts. A fast one is built on the command runner, and hands it what it cannot take.
type runner interface {
	Name() string
	// Prepare does the work that a batch of mutants shares.
	Prepare(context.Context, []command.Job) error
	Judge(context.Context, command.Job) (mutant.Verdict, error)
	// Settle runs the closing controls, and revises the verdicts that they cast doubt on.
	Settle(ctx context.Context, revise func(key int, v mutant.Verdict) error) error
	Parallelism() int
	Pace() time.Duration
}

const (
	runnerAuto = "auto"
	runnerFast = "fast"
)

func (m *module) runnerChoice() string { return cmp.Or(m.opts.Runner, m.config.Runner, runnerAuto) }

// chooseRunner reports whether a fast runner is to be tried, and says why or why not.
func (m *module) chooseRunner() (fast bool, why string, err error) {
	unfit := gotest.Fits(m.config.Test)
	switch choice := m.runnerChoice(); {
	case choice == command.Name:
		return false, command.Name + ", as asked", nil
	case unfit == nil:
		return true, gotest.Name + ", since the test command is a plain `go test`", nil
	case choice == runnerFast:
		return false, "", fmt.Errorf("no fast runner understands the test command: %w; `--runner auto` falls back to running it", unfit)
	}
	return false, fmt.Sprintf("%s, since no fast runner understands the test command: %v", command.Name, unfit), nil
}

// boot makes the worktrees and the runner, unless they are there. The command runner's baseline is
// run now, unless a fast runner is to take the module. A job whose verdicts are all cached never boots.
func (m *module) boot(ctx context.Context) error {
	if m.runner != nil {
		return nil
	}
	fast, why, err := m.chooseRunner()
	if err != nil {
		return err
	}
	if err := m.startCommand(ctx); err != nil {
		return err
	}
	if m.opts.Runner != command.Name || !m.suiteOnly {
		m.emit(Note{"runner: " + why})
	}
	if !fast || m.rounds > command.Rounds {
		m.runner = m.command
		return m.command.Baseline(ctx, m.rounds)
	}
	r := gotest.New(m.command)
	r.Strict, r.Narrow, r.Note = m.runnerChoice() == runnerFast, m.narrowed(), func(text string) { m.emit(Note{text}) }
	m.runner = r
	return nil
}

// startCommand makes the worktrees and installs into them, unless that is done.
func (m *module) startCommand(ctx context.Context) error {
	if m.command != nil {
		return nil
	}
	mirrors, err := m.dependencies()
	if err != nil {
		return err
	}
	m.command, err = command.Start(ctx, command.Options{
		Snapshot: m.snapshot, Mirrors: mirrors, Setup: m.setup, Runtime: m.Runtime, RequireGreen: m.Baseline.RequireGreen,
		Workers: m.workers, Sample: m.sample(), Env: proc.Environ(m.secrets...), Hidden: proc.Environ(),
		Step: func(text string) { m.emit(Step{text}) }, Warn: m.warn,
	})
	return err
}

func (m *module) measure(ctx context.Context) (err error) {
	if fast, ok := m.runner.(*gotest.Runner); ok {
		// Of a part of the module it may well be true that no test runs any.
		if m.coverage, err = fast.Coverage(ctx, m.files, m.likely); err != nil || fast.Narrow {
			return err
		}
	} else if m.coverage, err = m.command.Coverage(ctx); err != nil {
		return err
	}
	return m.checkCoverage(ctx)
}

// release marks the worktrees as fit for the next run, for a job that has judged nothing.
func (m *module) release() error {
	if m.command == nil {
		return nil
	}
	return m.command.Release()
}

// foresee lists a superset of a sweep's mutants before coverage is known. It returns nil if a cap or
// a model decides them, or if they are more than a batch.
func (p *picker) foresee(given []mutant.Proposal) (jobs []command.Job) {
	if p.modelWrites() || p.limit() > 0 || len(given) > batchSize {
		return nil
	}
	for _, proposal := range given {
		name := p.inRepo(proposal.File)
		if !p.owns(name) {
			continue
		}
		if f, _, _ := p.mutable(name); f != nil {
			if edit, err := proposal.Place(f.Src); err == nil {
				jobs = append(jobs, command.Job{Path: name, Edit: edit})
			}
		}
	}
	if p.opts.Mutants != nil {
		return jobs
	}
	for _, name := range p.files {
		mutants, _ := p.rules(name, false) // The sweep itself will meet any error.
		for _, m := range mutants {
			jobs = append(jobs, command.Job{Path: name, Edit: m.Edit})
		}
		if len(jobs) > batchSize {
			return nil
		}
	}
	return jobs
}
