package schema

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"cerebrum/internal/mutant"
)

// Mutant is an edit to one of a package's files, and what has become of it.
type Mutant struct {
	// ID switches it on. It is above 0.
	ID   int
	File string
	Edit mutant.Edit

	// Invalid is the compiler's or vet's complaint, and Unplaced the reason why it has no place.
	Invalid, Unplaced string
	// Probe is the probe at its place, in the latest rendering.
	Probe int
	// Reach holds the probes that a test must pass to see it: its own, or for a constant in a table
	// that of its item or those of the functions that use the table.
	Reach []int
	// LeavesState is set if its function can change what a later test sees.
	LeavesState bool
	// SetsGlobal is set if it is in a package-level variable's value, or in a function that assigns
	// to one. An earlier test may then hide it, by setting the same variable.
	SetsGlobal bool
	// Loops are the probes of the loops in its function.
	Loops []int

	unit   ast.Node
	places []place
}

// Placed reports whether the mutant is part of the joint program.
func (m *Mutant) Placed() bool { return m.Invalid == "" && m.Unplaced == "" }

// Function is the same for the mutants of one declaration.
func (m *Mutant) Function() any { return m.unit }

// Widen gives up the mutant's place for the next.
func (m *Mutant) Widen(why string) {
	if m.places = m.places[1:]; len(m.places) == 0 {
		m.Unplaced = why
	}
}

// chunkSize is about how much copied source one pass of the type checker takes.
const chunkSize = 128 << 10

// Check sorts mutants into the invalid, the unplaced and the placed.
func (p *Package) Check(ctx context.Context, mutants []*Mutant) error {
	var g errgroup.Group
	g.SetLimit(runtime.GOMAXPROCS(0))
	var chunk []*Mutant
	size := 0
	for i, m := range mutants {
		f := p.file(m.File)
		if m.unit = f.unitAround(m.Edit); m.unit != nil {
			size += int(m.unit.End() - m.unit.Pos())
		}
		if chunk = append(chunk, m); size < chunkSize && i < len(mutants)-1 {
			continue
		}
		taken := chunk
		g.Go(func() error { return p.checkChunk(ctx, taken) })
		chunk, size = nil, 0
	}
	return g.Wait()
}

// unitAround returns the function or variable that an edit stays inside of, or nil.
func (f *file) unitAround(e mutant.Edit) ast.Node {
	start, end := e.Changed()
	// The compiler and vet read these comments wherever they stand.
	directive := slices.ContainsFunc([]string{"//go:", "+build", "//line ", "/*line "}, func(mark string) bool { return strings.Contains(e.Replacement, mark) })
	if f.frozen || directive {
		return nil
	}
	for _, unit := range units(f.ast) {
		var inside span
		switch n := unit.(type) {
		case *ast.FuncDecl:
			if n.Body != nil {
				inside = f.interior(n.Body)
			}
		case *ast.ValueSpec:
			if _, variable := f.info.Defs[n.Names[0]].(*types.Var); variable && len(n.Values) > 0 {
				inside = span{f.offset(n.Values[0].Pos()), f.offset(n.End())}
			}
		}
		if inside.end > 0 && inside.holds(span{start, end}) {
			return unit
		}
	}
	return nil
}

func (f *file) interior(block *ast.BlockStmt) span {
	return span{f.offset(block.Lbrace) + 1, f.offset(block.Rbrace)}
}

func (p *Package) checkChunk(ctx context.Context, mutants []*Mutant) error {
	trees, info := slices.Clone(p.outlines), newInfo()
	pairs := map[*token.File]*pair{}
	for _, m := range mutants {
		if err := ctx.Err(); err != nil {
			return err
		}
		if c := p.copyUnit(m, info); c == nil {
			p.checkWhole(m)
		} else {
			trees, pairs[p.fset.File(c.after.ast.FileStart)] = append(trees, c.after.ast), c
		}
	}
	// Errors outside the copied declarations come from the missing bodies.
	_, _ = p.checker(func(err error) {
		var e types.Error
		if !errors.As(err, &e) {
			return
		}
		if c := pairs[p.fset.File(e.Pos)]; c != nil && c.mutant.Invalid == "" && e.Pos >= c.copied.Pos() {
			c.mutant.Invalid = err.Error()
		}
	}).Check(p.config.Path, p.fset, trees, info)
	for file, c := range pairs {
		if c.mutant.Invalid == "" {
			c.checkImports()
		}
		if c.mutant.Invalid == "" {
			c.findPlaces()
		}
		p.fset.RemoveFile(file)
	}
	return nil
}

// copyUnit parses the mutated declaration as a file of its own, behind the original's imports. It
// returns nil if the edit is not just a change inside one declaration.
func (p *Package) copyUnit(m *Mutant, info *types.Info) *pair {
	if m.unit == nil {
		return nil
	}
	f := p.file(m.File)
	whole, imports := f.span(m.unit), f.offset(f.ast.Name.End())
	for _, decl := range f.ast.Decls {
		if group, ok := decl.(*ast.GenDecl); ok && group.Tok == token.IMPORT {
			imports = f.offset(decl.End())
		}
	}
	var text bytes.Buffer
	text.Write(f.Text[:imports])
	text.WriteString("\n")
	if _, variable := m.unit.(*ast.ValueSpec); variable {
		text.WriteString("var ")
	}
	at := p.fset.Position(m.unit.Pos())
	fmt.Fprintf(&text, "/*line :%d:%d*/", at.Line, at.Column)
	c := &pair{pkg: p, mutant: m, before: f, growth: len(m.Edit.Replacement) - len(m.Edit.Original)}
	c.edit.start, c.edit.end = m.Edit.Changed()
	c.after = &file{info: info, shift: whole.start - text.Len()}
	text.Write(f.Text[whole.start:c.edit.start])
	text.WriteString(m.Edit.Replacement[c.edit.start-m.Edit.Offset : c.edit.end-m.Edit.Offset+c.growth])
	text.Write(f.Text[c.edit.end:whole.end])

	tree, err := parser.ParseFile(p.fset, f.Name, text.Bytes(), parser.SkipObjectResolution)
	if err != nil || len(units(tree)) != 1 {
		return nil
	}
	c.after.Text, c.after.ast, c.copied = text.Bytes(), tree, units(tree)[0]
	if !c.encloses(m.unit, c.copied) {
		return nil
	}
	switch n := c.copied.(type) {
	case *ast.FuncDecl:
		n.Name.Name = "_"
	case *ast.ValueSpec:
		for _, name := range n.Names {
			name.Name = "_"
		}
	}
	return c
}

// checkImports finds an import that has lost its last use.
func (c *pair) checkImports() {
	used := c.after.importsUsedBy(c.copied)
	for _, spec := range c.before.ast.Imports {
		name := c.before.info.PkgNameOf(spec).Name()
		if users := c.before.users[name]; len(users) == 1 && users[0] == c.mutant.unit && !used[name] {
			c.mutant.Invalid = fmt.Sprintf("%s: %s imported and not used", c.pkg.fset.Position(spec.Pos()), spec.Path.Value)
			return
		}
	}
}

// checkWhole is for a mutant that can have no place. If it is valid, it is left to be compiled.
func (p *Package) checkWhole(m *Mutant) {
	m.Unplaced = "it changes more than a function's body or a variable's value"
	f := p.file(m.File)
	text := m.Edit.Apply(f.Text)
	tree, err := parser.ParseFile(p.fset, f.Name, text, parser.SkipObjectResolution)
	// With other imports or build constraints, only the go command can tell what is compiled.
	if start, _ := m.Edit.Changed(); err != nil || len(units(f.ast)) == 0 || start < f.offset(units(f.ast)[0].Pos()) ||
		len(tree.Imports) != len(f.ast.Imports) {
		return
	}
	defer p.fset.RemoveFile(p.fset.File(tree.FileStart))
	var trees []*ast.File
	for _, other := range p.files {
		if trees = append(trees, other.ast); other == f {
			trees[len(trees)-1] = tree
		}
	}
	if _, err := p.checker(nil).Check(p.config.Path, p.fset, trees, nil); err != nil {
		m.Invalid = err.Error()
	}
}
