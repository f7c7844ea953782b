// Package gotest tests Go mutants without a build each. It takes them in batches:
//
//	type-check each -> compile all into the test binaries -> trace the tests -> one process a mutant
//
// A test that never runs a mutant can still fail from what the mutant left behind. So only slow tests are skipped, only where the
// mutant can leave nothing, and a failure with some skipped counts only if the package's whole suite fails too.
//
// docs/go-runner.md lists what it leaves to the command runner.
package gotest

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"
	"sync"

	"cerebrum/internal/runner/gotest/gocall"

	"cerebrum/internal/coverage"
	"cerebrum/internal/evidence"
	"cerebrum/internal/preset"
	"cerebrum/internal/runner"
	"cerebrum/internal/runner/host"
	"cerebrum/internal/shell"
)

// Kind describes this runner.
var Kind = runner.Kind{Name: "gotest", Title: "Go", Call: "`go test`", Fits: fits, Builds: builds, Alone: alone, Open: open}

func fits(setup *preset.Setup) error {
	_, err := gocall.Parse(setup.Module.Test)
	return err
}

func builds(setup *preset.Setup) bool { return gocall.PlainBuild.MatchString(setup.Module.Build) }

// tool is the runner.Runner.
type tool struct {
	module runner.Module
	goCmd  *goCommand
	// graph is nil until the module has been listed.
	graph *graph
	// batch is being tested. compiled is one that was built while coverage was measured.
	batch, compiled *batch
}

func open(m runner.Module) runner.Runner {
	inv, _ := gocall.Parse(m.Setup.Module.Test) // It fits.
	return &tool{module: m, goCmd: &goCommand{inv: inv, exports: map[string]string{}}}
}

// Trace only lists the module. Its tests can be traced once a batch's probes are compiled in.
func (t *tool) Trace(ctx context.Context) (runner.Trace, error) {
	return runner.Trace{}, t.list(ctx, t.module.Workers[0])
}

func (t *tool) Close() {}

// Measure compiles the likely mutants on a second worker meanwhile. For a part of the module, their trace may do.
func (t *tool) Measure(ctx context.Context, likely func() []runner.Mutant) (report *coverage.Report, err error) {
	workers, wanted := t.module.Workers, t.module.Setup.Module.CoveragePath != ""
	if !wanted || len(workers) == 1 || t.module.Narrow {
		if err := t.list(ctx, workers[0]); err != nil || !wanted {
			return nil, err
		}
	}
	likely = sync.OnceValue(likely)
	if t.module.Narrow && preset.WritesCoverage(t.module.Setup.Module) && len(likely()) > 0 {
		if report, err = t.measureByTrace(ctx, likely()); report != nil || err != nil {
			return report, err
		}
		return t.measure(ctx, workers[0])
	}
	err = host.Each(workers[:min(2, len(workers))], func(w *host.Worker) (err error) {
		if w.Number == 0 {
			report, err = t.measure(ctx, w)
			return err
		}
		mutants := likely()
		if err = t.list(ctx, w); err == nil && len(mutants) > 0 {
			t.compiled = t.newBatch(mutants)
			err = t.compiled.compileAll(ctx, w, t.module.Narrow)
		}
		return err
	})
	return report, err
}

// measure gives no report if the command fails in any way, which is for the command runner to explain.
func (t *tool) measure(ctx context.Context, w *host.Worker) (*coverage.Report, error) {
	line := t.coverageLine()
	t.module.Step("coverage: " + line)
	res, found, err := w.Measure(ctx, line, host.Limits{Memory: t.module.MemoryCap})
	if err != nil || !res.OK() || found == nil || found.Err != nil {
		return nil, err
	}
	return found.Report, nil
}

// coverageLine is the module's command for coverage. If only a part of the module is mutated, it is
// cut down to the tests that can reach the files.
func (t *tool) coverageLine() string {
	line := cmp.Or(t.module.Setup.Module.Coverage, t.module.Setup.Module.Test)
	if !t.module.Narrow {
		return line
	}
	targets, tested := t.packagesOf(t.module.Sources)
	if targets == nil {
		return line
	}
	return gocall.NarrowCoverage(line, targets, tested)
}

func alone(setup *preset.Setup, file string, titles []string) string {
	call, _ := gocall.Parse(setup.Module.Test) // It fits.
	return call.Alone(path.Dir(file), titles, quickBuild)
}

// TestsOf implements runner.Narrower.
func (t *tool) TestsOf(sources []string) string {
	_, tested := t.packagesOf(sources)
	if all, plain := strings.CutSuffix(t.module.Setup.Module.Test, " ./..."); plain && tested != nil && slices.Equal(t.goCmd.inv.Patterns, []string{"./..."}) {
		for _, word := range slices.Concat(quickBuild, tested) {
			all += " " + shell.Quote(word)
		}
		return all
	}
	return t.module.Setup.Module.Test
}

// packagesOf gives the packages of some files, and those whose tests can reach them. Both are nil if a command cannot name them.
func (t *tool) packagesOf(sources []string) (targets, tested []string) {
	for _, name := range sources {
		if t.graph != nil && t.graph.byFile[name] != nil {
			targets = append(targets, t.graph.byFile[name].ImportPath)
		}
	}
	targets = evidence.Union(targets)
	if targets == nil || slices.ContainsFunc(targets, func(path string) bool { return shell.Quote(path) != path }) {
		return nil, nil
	}
	for _, s := range t.graph.reaching(targets) {
		tested = append(tested, s.ImportPath)
	}
	return targets, tested
}

// Prepare builds and traces for a batch of mutants.
func (t *tool) Prepare(ctx context.Context, mutants []runner.Mutant) (runner.Trace, error) {
	if t.batch.holds(mutants) {
		return runner.Trace{}, nil
	}
	b := t.compiled
	t.compiled = nil
	if !b.holds(mutants) {
		b = t.newBatch(mutants)
		// Once the whole suite has been seen to pass, a batch needs only the tests that reach it.
		if err := b.compileAll(ctx, t.module.Workers[0], t.module.Narrow || t.batch != nil); err != nil {
			return runner.Trace{}, err
		}
	}
	t.batch = b
	if err := b.trace(ctx); err != nil {
		return runner.Trace{}, err
	}
	return b.facts(), nil
}

// TypeCheck runs no test.
func (t *tool) TypeCheck(ctx context.Context, worker int, mutants []runner.Mutant) (faults []string, err error) {
	w := t.module.Workers[worker]
	if err := t.list(ctx, w); err != nil {
		return nil, err
	}
	b := t.newBatch(mutants)
	err = b.check(ctx, w)
	for _, m := range mutants {
		faults = append(faults, b.mutants[m].Invalid)
	}
	return faults, err
}
