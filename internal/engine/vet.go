package engine

import (
	"context"
	"errors"
	"math"

	"golang.org/x/sync/errgroup"

	"cerebrum/internal/mutant"
	"cerebrum/internal/runner/command"
	"cerebrum/internal/runner/fast"
	"cerebrum/internal/runner/gotest"
)

// vet finds out what becomes of a supply's watched candidates, and stores nothing but cached verdicts.
// Without tests it only builds them, and the suite need not pass.
func (m *module) vet(ctx context.Context, from supply, tests bool) ([]judged, error) {
	m.suiteOnly = true
	if tests {
		if err := m.start(ctx, math.MaxInt, command.Rounds); err != nil {
			return nil, err
		}
		e := &execution{module: m, skipped: map[string]int{}}
		_, err := e.run(ctx, ctx, from)
		return e.outcomes(), err
	}
	m.workers = m.workersFor(math.MaxInt)
	all, err := m.newGate(map[string]int{}).sift(ctx, from, func(fresh []*judged) error { return m.build(ctx, fresh) })
	return all, errors.Join(err, m.release())
}

// build rejects the mutants that do not compile.
func (m *module) build(ctx context.Context, mutants []*judged) error {
	if len(mutants) == 0 || m.config.Build == "" && (m.config.BuildSet || m.setup.Build == "") {
		return nil
	}
	if err := m.startCommand(ctx); err != nil {
		return err
	}
	m.emit(Step{"building the mutants"})
	jobs := make([]command.Job, len(mutants))
	for i, j := range mutants {
		jobs[i] = command.Job{Path: m.inRepo(j.File), Edit: j.Edit}
	}
	if name, _, _ := m.chooseRunner(); name == gotest.Name && m.config.Build == "" {
		faults, err := gotest.New(m.command, fast.Options{}).TypeCheck(ctx, jobs)
		for i, fault := range faults {
			if fault != "" {
				mutants[i].status = mutant.BuildError
			}
		}
		if faults != nil || err != nil {
			return err
		}
	}
	g, gctx := errgroup.WithContext(ctx)
	g.SetLimit(m.command.Parallelism())
	for i, job := range jobs {
		g.Go(func() error {
			ok, err := m.command.Builds(gctx, job)
			if !ok {
				mutants[i].status = mutant.BuildError
			}
			return err
		})
	}
	return g.Wait()
}
