package judge

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"cerebrum/internal/evidence"
	"cerebrum/internal/runner"
	"cerebrum/internal/runner/command"
	"cerebrum/internal/runner/host"
)

// Trial is one run of the build and test commands, with no verdict drawn from it.
type Trial struct {
	Passed, BuildFailed, CutShort bool
	Output                        string
	// Altered lists the project's files that the commands changed or deleted.
	Altered []string
}

// Try runs the commands with other content in some files, which may be new. source is the one that
// the build is about, and must be among them.
func (j *Judge) Try(ctx context.Context, files map[string][]byte, source string) (t Trial, err error) {
	r := j.reference
	if err := r.baseline(ctx, Rounds); err != nil {
		return t, err
	}
	err = j.pool.borrow(ctx, func(w *worker) error {
		if w.suspect {
			if _, _, err := r.verify(ctx, w, source); err != nil {
				return err
			}
		}
		o, err := r.run(ctx, w, command.Trial{Mutant: runner.Mutant{Path: source}, Files: files})
		w.suspect = w.suspect || odd(o)
		t = Trial{Passed: o.Passed(), BuildFailed: !o.Build.OK(), CutShort: o.Last().CutShort(), Output: o.Last().Output, Altered: o.Altered}
		return err
	})
	return t, err
}

// Repeats is how many more times a failure must repeat before flakiness is ruled out as its cause.
func (j *Judge) Repeats() int { return j.ledger.trust().repeats() }

// Builds reports which mutants compile. It runs no test, and the suite need not pass.
func (j *Judge) Builds(ctx context.Context, jobs []Job) ([]bool, error) {
	builds := make([]bool, len(jobs))
	if faults, err := j.typeCheck(ctx, jobs); faults != nil || err != nil {
		for i, fault := range faults {
			builds[i] = fault == ""
		}
		return builds, err
	}
	g, gctx := errgroup.WithContext(ctx)
	g.SetLimit(j.pool.size())
	for i, job := range jobs {
		g.Go(func() error {
			return j.pool.borrow(gctx, func(w *worker) error {
				rejected, err := j.reference.commands.Rejects(gctx, w.number, job.mutant())
				builds[i] = !rejected
				return err
			})
		})
	}
	return builds, g.Wait()
}

// typeCheck returns nil unless the fast runner can stand in for the build.
func (j *Judge) typeCheck(ctx context.Context, jobs []Job) (faults []string, err error) {
	if !j.isFast() || j.options.Setup.Module.Build != "" {
		return nil, nil
	}
	checker, can := j.fast.runner.(runner.TypeChecker)
	if !can {
		return nil, nil
	}
	err = j.pool.borrow(ctx, func(w *worker) error {
		faults, err = checker.TypeCheck(ctx, w.number, mutants(jobs))
		return err
	})
	if is[runner.Unfit](err) {
		slog.Debug("each mutant is built by itself", "why", err)
		return nil, nil
	}
	return faults, err
}

// Reach says which tests can notice each mutant of a batch, and runs none with it. Where no fast runner can tell, it is Wider.
func (j *Judge) Reach(ctx context.Context, jobs []Job) ([]evidence.Reach, error) {
	if err := j.Prepare(ctx, jobs); err != nil {
		return nil, err
	}
	all := slices.Repeat([]evidence.Reach{{Wider: true}}, len(jobs))
	if !j.isFast() {
		return all, nil
	}
	g, gctx := errgroup.WithContext(ctx)
	g.SetLimit(j.pool.size())
	for i, job := range jobs {
		g.Go(func() error {
			err := j.pool.borrow(gctx, func(w *worker) error {
				plan, err := j.fast.runner.Plan(gctx, w.number, job.mutant())
				if err == nil && plan.Doubt == "" {
					all[i] = reachOf(plan)
				}
				return err
			})
			if is[runner.Unsure](err) || is[runner.Unfit](err) {
				return nil
			}
			return err
		})
	}
	return all, g.Wait()
}

// Observe runs the unmutated tests once with other content in some files, which may be new. It draws no verdict,
// and needs no baseline. usual is how long they take, or 0.
func (j *Judge) Observe(ctx context.Context, files map[string][]byte, source string, usual time.Duration) (t Trial, err error) {
	err = j.pool.borrow(ctx, func(w *worker) error {
		line := ""
		if j.isFast() && j.fast.suite.all() != nil {
			if narrower, can := j.fast.runner.(runner.Narrower); can {
				line = narrower.TestsOf(slices.Collect(maps.Keys(files)))
			}
			if warm, can := j.fast.runner.(runner.Rerunner); can {
				o, err := warm.Rerun(ctx, w.number, files)
				t = Trial{Passed: o.End == runner.Passed, Output: o.Output}
				return err
			}
		}
		limits := j.roughLimits(cmp.Or(usual, j.Pace()))
		o, err := j.reference.commands.Run(ctx, w.number, command.Trial{
			Mutant: runner.Mutant{Path: source}, Files: files, Line: line, Build: host.BuildLimits, Test: limits,
			Unbuilt: j.options.Setup.Module.Build == "" || j.fast != nil && !j.fast.builds,
		})
		w.suspect = w.suspect || o.Damaged || o.Last().CutShort()
		t = Trial{Passed: o.Passed(), Output: o.Last().Output}
		return err
	})
	if is[runner.Unsure](err) || is[runner.Unfit](err) {
		return Trial{Output: err.Error()}, nil
	}
	return t, err
}
