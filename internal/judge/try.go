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
	"cerebrum/internal/preset"
	"cerebrum/internal/runner"
	"cerebrum/internal/runner/all"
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

// Experiment is a run of the tests with other content in some files, which may be new.
type Experiment struct {
	// Files has nil for one that is to be gone. Source is the one that the build is about, and must be among them.
	Files  map[string][]byte
	Source string
	// Line, if set, takes the place of the test command. Usual is about how long that takes, or 0.
	Line  string
	Usual time.Duration
}

// Alone gives a Line that runs only some tests of a file, or with no titles all of them. It is "" if the test tool is not known.
func Alone(setup *preset.Setup, file string, titles []string) string {
	kind, unfit := all.Fitting(setup)
	if rel, inside := preset.Below(setup.Dir.Path, file); unfit == nil && inside && kind.Alone != nil {
		return kind.Alone(setup, rel, titles)
	}
	return ""
}

// Try runs an experiment. One of only some tests, whose time is known, needs no baseline.
func (j *Judge) Try(ctx context.Context, e Experiment) (t Trial, err error) {
	r, brief := j.reference, e.Line != "" && e.Usual > 0
	if !brief {
		if err := r.baseline(ctx, Rounds); err != nil {
			return t, err
		}
	}
	err = j.pool.borrow(ctx, func(w *worker) (err error) {
		if w.suspect && !brief {
			if _, _, err := r.verify(ctx, w, e.Source); err != nil {
				return err
			}
		}
		limits := r.currentLimits()
		if brief {
			limits.build, limits.test = host.BuildLimits, j.roughLimits(e.Usual+coldBuild)
		}
		o, err := r.commands.Run(ctx, w.number, command.Trial{
			Mutant: runner.Mutant{Path: e.Source}, Files: e.Files, Line: e.Line, Build: limits.build, Test: limits.test, Unbuilt: e.Line != "" && j.skipsBuild(),
		})
		w.suspect = w.suspect || o.Damaged || o.Last().CutShort() || odd(o)
		t = Trial{Passed: o.Passed(), BuildFailed: !o.Build.OK(), CutShort: o.Last().CutShort(), Output: o.Last().Output, Altered: o.Altered}
		t.Output += r.sandbox.Postscript(w.tree.TakeDenied())
		return err
	})
	return t, err
}

// coldBuild allows for a test command that first compiles.
const coldBuild = 5 * time.Second

// skipsBuild reports that the test command itself finds whatever the build would.
func (j *Judge) skipsBuild() bool {
	return j.options.Setup.Module.Build == "" || j.fast != nil && !j.fast.builds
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
		if j.isFast() && j.fast.suite.All() != nil {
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
			Mutant: runner.Mutant{Path: source}, Files: files, Line: line, Build: host.BuildLimits, Test: limits, Unbuilt: j.skipsBuild(),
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
