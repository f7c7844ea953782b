package gotest

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"cerebrum/internal/runner"
	"cerebrum/internal/runner/host"
)

// Mutants are only in the binaries, so a test that builds or reads the source would never see one.
// To find such tests, a suite is first run while the mutated files on disk hold no Go.
const stub = "Cerebrum is checking whether a test needs this file.\n"

// traceWhole runs a suite until it passes on the stubs, and sorts out the tests that fail on the
// way. It reports whether the suite can be used.
func (b *batch) traceWhole(ctx context.Context, bin *binary) (usable bool, err error) {
	const rounds = 4
	whole := trial{binary: bin, traced: true, onStubs: true}
	for round := 1; ; round++ {
		results, failure, err := b.round(ctx, whole)
		switch {
		case err != nil:
			return false, err
		case failure == nil:
			return true, b.takeWhole(bin, results)
		case !whole.onStubs:
			b.blind = "the tests of " + bin.ImportPath + " fail with the mutants compiled in"
			return false, nil
		case failure.failedTests() == nil || b.goCmd.inv.Indivisible || round == rounds:
			whole.onStubs, bin.readsSource, bin.readers = false, true, nil
			continue
		}
		for _, name := range failure.failedTests() {
			if err := b.explain(ctx, bin, name); err != nil {
				return false, err
			}
		}
	}
}

// round runs a trial on every worker at once, which shows whether they collide. failure is one of
// the results that did not pass.
func (b *batch) round(ctx context.Context, t trial) (results []result, failure *result, err error) {
	results = make([]result, len(b.workers))
	_ = os.Remove(b.goMarker()) // It is seldom there.
	err = host.Each(b.workers, func(w *worker) (err error) {
		results[w.host.Number], err = w.run(ctx, t)
		return err
	})
	if err != nil {
		return nil, nil, err
	}
	for _, r := range results {
		if !r.passed() {
			return results, &r, nil
		}
		t.binary.peak = max(t.binary.peak, r.PeakMemory)
		for p, count := range r.counts {
			t.binary.most[p] = max(t.binary.most[p], count)
		}
	}
	return results, nil, nil
}

func (b *batch) takeWhole(bin *binary, results []result) error {
	bin.whole, bin.opened = make([]int64, b.probes), results[0].opened
	for _, r := range results {
		bin.cost = max(bin.cost, r.Duration)
		for p, count := range r.counts {
			bin.whole[p] = max(bin.whole[p], count)
		}
	}
	bin.readsSource = bin.readsSource || b.touchedSource(bin)
	for _, p := range b.placedPackages() {
		if bin.links[p.ImportPath] && bin.whole[p.schema.Loaded] == 0 {
			return runner.Unfitf("the tests of %s were built without the mutants of %s", bin.ImportPath, p.ImportPath)
		}
	}
	return nil
}

// explain finds out why a test failed on the stubs.
func (b *batch) explain(ctx context.Context, bin *binary, name string) error {
	t := &test{name: name, alone: true}
	onStubs, err := b.workers[0].run(ctx, trial{binary: bin, test: t, traced: true, onStubs: true})
	if err != nil {
		return err
	}
	if onStubs.passed() {
		// It is flaky, or the workers collide.
		b.flaky, bin.leftOut = append(b.flaky, bin.id(name)), append(bin.leftOut, name)
		return nil
	}
	results, failure, err := b.round(ctx, trial{binary: bin, test: t, traced: true, watchesFiles: true})
	if err == nil && failure == nil {
		t.cost, t.share, t.opened = results[0].Duration, results[0].Duration, results[0].opened
		bin.readers, err = append(bin.readers, t), b.noteReader(ctx, bin, t, results[0])
	} else {
		b.blind, bin.leftOut = name+" fails with the mutants compiled in", append(bin.leftOut, name)
	}
	return err
}

func (b *batch) goMarker() string { return filepath.Join(b.marks(), "ran") }

func (b *batch) shim() string { return filepath.Join(b.dir, "shim") }

// writeShim makes the go command that tests find while the stubs are in place. It leaves a mark,
// since a test may well expect its build to fail.
func (b *batch) writeShim() error {
	dir := b.shim()
	script := "#!/bin/sh\n: > \"${0%/*}/../marks/ran\"\nexec \"${0%/*}/real\" \"$@\"\n"
	return errors.Join(os.Mkdir(dir, 0o755), os.WriteFile(filepath.Join(dir, "go"), []byte(script), 0o755),
		os.Symlink(filepath.Join(b.goCmd.toolchain.GOROOT, "bin", "go"), filepath.Join(dir, "real")))
}

func (b *batch) mutatedFiles() []string {
	var names []string
	for _, m := range b.mutants {
		if p := b.graph.byFile[m.File]; m.Placed() || m.Invalid == "" && p != nil && b.packages[p.ImportPath] != nil {
			names = append(names, m.File)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// touchedSource reports whether a test opened a mutated file or ran the go command, although it
// passed on the stubs.
func (b *batch) touchedSource(bin *binary) bool {
	if _, err := os.Stat(b.goMarker()); err == nil {
		return true
	}
	return slices.ContainsFunc(b.mutatedFiles(), func(name string) bool { return slices.Contains(bin.opened, name) })
}

// setSource puts the stubs on disk, or the mutant for tests that need it there.
func (w *worker) setSource(t trial) error {
	tree := w.host.Tree
	if t.onStubs {
		for _, name := range w.batch.mutatedFiles() {
			if err := tree.Write(name, []byte(stub)); err != nil {
				return err
			}
		}
	}
	if m := t.mutant; m != nil && t.needsSource() {
		src, err := w.batch.module.Snapshot.Read(m.File)
		if err != nil {
			return err
		}
		return tree.Write(m.File, m.Edit.Apply(src))
	}
	return nil
}
