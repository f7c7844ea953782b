package gotest

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"

	"cerebrum/internal/evidence"
	"cerebrum/internal/mutant"
	"cerebrum/internal/runner"
	"cerebrum/internal/runner/gotest/schema"
	"cerebrum/internal/runner/host"
)

// batch is the mutants that share one build.
type batch struct {
	module  runner.Module
	goCmd   *goCommand
	graph   *graph
	mutants map[runner.Mutant]*schema.Mutant
	// packages holds those that have mutants, by import path.
	packages map[string]*mutated
	// dir holds the overlays and the binaries, and builtIn is the worktree that those were built in.
	dir, builtIn string
	// rendered names the files that the overlays replace.
	rendered []string
	// calls holds the packages of each call that compiles binaries.
	calls    [][]string
	probes   int
	entries  []entry
	binaries []*binary
	workers  []*worker
	// measured lists the files whose coverage its trace gives.
	measured []string
	// blind says why a mutant may be seen by a test that is not run here. Then only kills count.
	blind string
	// flaky lists the tests that both failed and passed in the trace.
	flaky []evidence.TestID
}

// holds reports whether all the mutants are the batch's.
func (b *batch) holds(mutants []runner.Mutant) bool {
	return b != nil && !slices.ContainsFunc(mutants, func(m runner.Mutant) bool { return b.mutants[m] == nil })
}

// mutated is a package and its mutants.
type mutated struct {
	goPackage
	schema *schema.Package
}

func (t *tool) newBatch(mutants []runner.Mutant) *batch {
	b := &batch{module: t.module, goCmd: t.goCmd, graph: t.graph, mutants: map[runner.Mutant]*schema.Mutant{}, packages: map[string]*mutated{}}
	for i, m := range mutants {
		b.mutants[m] = &schema.Mutant{ID: i + 1, File: m.Path, Edit: narrowed(m.Edit)}
	}
	return b
}

// narrowed drops what an edit leaves as it is at its ends.
func narrowed(e mutant.Edit) schema.Edit {
	start, end := e.Changed()
	return schema.Edit{Span: schema.Span{Start: start, End: end}, Text: e.Replacement[start-e.Offset : len(e.Replacement)-(e.End()-end)]}
}

// compileAll does the part of the work that runs no test.
func (b *batch) compileAll(ctx context.Context, w *host.Worker, onlyReaching bool) (err error) {
	b.module.Step(fmt.Sprintf("compiling %d mutants into the test binaries", len(b.mutants)))
	if err := b.check(ctx, w); err != nil {
		return err
	}
	suites := b.graph.suites
	if onlyReaching {
		suites = b.graph.reaching(slices.Collect(maps.Keys(b.packages)))
	}
	if b.dir, err = b.module.Snapshot.Scratch(); err != nil {
		return err
	}
	if err := os.Mkdir(b.marks(), 0o755); err != nil {
		return err
	}
	b.nameBinaries(suites)
	b.markPathUsers()
	return b.build(ctx, w)
}

// check groups the mutants by package, and has each type-checked and placed.
func (b *batch) check(ctx context.Context, w *host.Worker) error {
	var packages []*goPackage
	for _, m := range slices.SortedFunc(maps.Values(b.mutants), func(a, b *schema.Mutant) int { return a.ID - b.ID }) {
		switch p := b.graph.byFile[m.File]; {
		case p == nil:
			m.Unplaced = "it is in no Go file that the tests compile"
		case len(p.CgoFiles) > 0:
			m.Unplaced = "its package uses cgo"
		case b.graph.shared[m.File]:
			m.Unplaced = "its file is also embedded as text, or compiled through a link"
		default:
			if b.packages[p.ImportPath] == nil {
				b.packages[p.ImportPath], packages = &mutated{*p, &schema.Package{Path: p.ImportPath, Compares: !b.goCmd.inv.Race}}, append(packages, p)
			}
			own := b.packages[p.ImportPath].schema
			own.Mutants = append(own.Mutants, m)
		}
	}
	if err := b.goCmd.compileImports(ctx, w, packages); err != nil {
		return err
	}
	all := &schema.Batch{Arch: b.goCmd.toolchain.GOARCH, Exports: b.goCmd.exports}
	for _, p := range b.packages {
		if b.readSource(p) {
			all.Packages = append(all.Packages, p.schema)
		} else {
			p.schema.GiveUp("its package has a file that is a link, or that `install` wrote")
		}
	}
	err := b.goCmd.checkBatch(ctx, w, all)
	maps.DeleteFunc(b.packages, func(_ string, p *mutated) bool { return p.schema.Units == nil })
	return err
}

// defaultLanguage is the version of a module whose go.mod names none.
const defaultLanguage = "1.16"

// readSource reports false if a file of the package is not in the snapshot.
func (b *batch) readSource(p *mutated) bool {
	p.schema.GoVersion = "go" + cmp.Or(p.Module.GoVersion, defaultLanguage)
	for i, name := range slices.Concat(p.GoFiles, p.TestGoFiles) {
		name = path.Join(p.Dir, name)
		switch text, err := b.module.Snapshot.Read(name); {
		case err != nil:
			return false
		case i < len(p.GoFiles):
			p.schema.Files = append(p.schema.Files, &schema.Source{Name: name, Text: text, Measured: slices.Contains(b.measured, name)})
		default:
			p.schema.Tests = append(p.schema.Tests, text...)
		}
	}
	return true
}

func (p *goPackage) files() []string {
	names := make([]string, len(p.GoFiles))
	for i, name := range p.GoFiles {
		names[i] = path.Join(p.Dir, name)
	}
	return names
}

func (p *mutated) placed() bool {
	return slices.ContainsFunc(p.schema.Mutants, (*schema.Mutant).Placed)
}
