package gotest

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"cerebrum/internal/runner"
	"cerebrum/internal/runner/gotest/schema"
	"cerebrum/internal/runner/host"
)

//go:embed probe/probe.go
var probeSource string

const (
	// probeDir is where the probe package goes, in the module's root.
	probeDir = "cerebrum_probe"
	// buildAttempts bounds how often rejected mutants are moved and the build is tried again.
	buildAttempts = 8
)

func (b *batch) probePath() string { return b.graph.homePath + "/" + probeDir }

// marks is the one directory that the tests of every worker may write in.
func (b *batch) marks() string { return filepath.Join(b.dir, "marks") }

func (b *batch) strayMarker() string { return filepath.Join(b.marks(), "stray") }

// build compiles the suites' binaries and vets the mutants. The worktree keeps its source, and the
// go command is shown the rewritten files through overlays.
func (b *batch) build(ctx context.Context, w *host.Worker) error {
	return b.withProbe(w, func() error { return b.buildUntilAccepted(ctx, w) })
}

// rebuild compiles the same rendering, and so the same probes, in another worktree.
func (b *batch) rebuild(ctx context.Context, w *host.Worker) error {
	return b.withProbe(w, func() error {
		if err := b.writeOverlays(w.Tree.Root); err != nil {
			return err
		}
		failure, err := b.compile(ctx, w)
		if err == nil && failure != "" {
			return runner.Unfitf("its tests do not build on worker %d (%s); run with fewer `--jobs`", w.Number, firstLine(failure))
		}
		return err
	})
}

// withProbe calls do while the worktree holds the probe package.
func (b *batch) withProbe(w *host.Worker, do func() error) error {
	dir := path.Join(b.graph.homeDir, probeDir)
	source := strings.Replace(probeSource, `"$STRAY_MARKER"`, strconv.Quote(b.strayMarker()), 1)
	if err := w.Tree.Add(path.Join(dir, "probe.go"), []byte(source)); err != nil {
		return runner.Unfit{Why: err}
	}
	err := do()
	return errors.Join(err, w.Tree.Remove(dir))
}

func (b *batch) buildUntilAccepted(ctx context.Context, w *host.Worker) error {
	for attempt := 1; ; attempt++ {
		if err := b.render(w.Tree.Root); err != nil {
			return err
		}
		var failure, findings string
		g, gctx := errgroup.WithContext(ctx)
		g.Go(func() (err error) { failure, err = b.compile(gctx, w); return err })
		g.Go(func() (err error) { findings, err = b.vet(gctx, w); return err })
		if err := g.Wait(); err != nil {
			return err
		}
		if failure == "" {
			if done, err := b.readFindings(findings); done || err != nil {
				return err
			}
		}
		if moved, err := b.moveRejected(ctx, w, attempt >= buildAttempts); err != nil {
			return err
		} else if !moved {
			return runner.Unfitf("its tests do not build or vet: %s", firstLine(failure+findings))
		}
	}
}

// render writes two overlays: the code to run, and the same code labelled for finding faults in.
func (b *batch) render(root string) error {
	b.probes, b.rendered, b.entries = schema.FirstProbe, nil, nil
	var files []schema.Rendering
	for _, p := range b.placedPackages() {
		files = append(files, p.schema.Render(b.probePath(), &b.probes)...)
		for _, e := range p.schema.Entries {
			b.entries = append(b.entries, entry{e.Probe, e.Line, &p.schema.Units[e.Unit]})
		}
	}
	for name, text := range b.markTests() {
		files = append(files, schema.Rendering{Name: name, Text: text, Labelled: text})
	}
	for _, file := range files {
		b.rendered = append(b.rendered, file.Name)
		for kind, text := range map[string][]byte{"plain": file.Text, "labelled": file.Labelled} {
			name := filepath.Join(b.dir, kind, file.Name)
			if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, text, 0o644)); err != nil {
				return err
			}
		}
	}
	return b.writeOverlays(root)
}

func (b *batch) writeOverlays(root string) error {
	for _, kind := range []string{"plain", "labelled"} {
		files := map[string]string{}
		for _, name := range b.rendered {
			files[filepath.Join(root, name)] = filepath.Join(b.dir, kind, name)
		}
		data, _ := json.Marshal(map[string]any{"Replace": files}) // Strings always encode.
		if err := os.WriteFile(filepath.Join(b.dir, kind+".json"), data, 0o644); err != nil {
			return err
		}
	}
	return nil
}

func (b *batch) overlay(kind string) string { return "-overlay=" + filepath.Join(b.dir, kind+".json") }

func (b *batch) placedPackages() []*mutated {
	var placed []*mutated
	for _, name := range slices.Sorted(maps.Keys(b.packages)) {
		if b.packages[name].placed() {
			placed = append(placed, b.packages[name])
		}
	}
	return placed
}

var majorVersion = regexp.MustCompile(`/v([2-9]|[1-9]\d+)$`)

// binaryName is the name that `go test` gives a package's binary. Tests can see it.
func binaryName(importPath string) string {
	return path.Base(majorVersion.ReplaceAllString(importPath, "")) + ".test"
}

var testMain = regexp.MustCompile(`\bfunc\s+TestMain\b`)

// nameBinaries lists the suites' binaries. One call of the go command can only write binaries of
// different names, so each call has a directory.
func (b *batch) nameBinaries(suites []suite) {
	seen := map[string]int{}
	for _, s := range suites {
		name := binaryName(s.ImportPath)
		call := seen[name]
		if seen[name]++; call == len(b.calls) {
			b.calls = append(b.calls, nil)
		}
		b.calls[call] = append(b.calls[call], s.ImportPath)
		b.binaries = append(b.binaries, &binary{suite: s, file: filepath.Join(strconv.Itoa(call), name), judgesWhole: b.testsMayMatch(testMain, s), tested: b.readTests(s)})
	}
}

// quickBuild leaves out what no test needs.
var quickBuild = []string{"-vet=off", "-ldflags=-s -w", "-gcflags=-dwarf=false"}

// compile returns the go command's output if it fails.
func (b *batch) compile(ctx context.Context, w *host.Worker) (failure string, err error) {
	b.builtIn = w.Tree.Root
	for call, packages := range b.calls {
		out := filepath.Join(b.dir, "bin", strconv.Itoa(call)) + string(filepath.Separator)
		args := append([]string{"test", "-c", "-o", out, b.overlay("plain")}, quickBuild...)
		if res, err := b.goCmd.run(ctx, w, slices.Concat(args, b.goCmd.flags(), packages)...); err != nil || !res.OK() {
			return res.Output + "\n", err
		}
	}
	return "", nil
}
