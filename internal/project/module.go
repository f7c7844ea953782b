package project

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"cerebrum/internal/config"
	"cerebrum/internal/coverage"
	"cerebrum/internal/preset"
	"cerebrum/internal/syntax"
	"cerebrum/internal/workspace"
)

// maxSourceSize is the largest file that is mutated.
const maxSourceSize = 2 << 20

// Module is one module's part of a view. Its files may be parsed concurrently.
type Module struct {
	Project *Project
	View    *View
	Config  config.Module
	Setup   *preset.Setup
	// Sources lists the module's sources in order, and Files those that are in scope.
	Sources, Files []string
	// Coverage is set by the baseline, if the module has any.
	Coverage *coverage.Report

	mu sync.Mutex
	// passedOver gives the cause for each file that was looked at and is not mutated.
	passedOver map[string]string
	// read holds what was found in each other file that was looked at.
	read map[string]reading
}

func newModule(ctx context.Context, v *View, cfg config.Module) (*Module, error) {
	dir := v.Project.ModuleDir(cfg)
	if !filepath.IsLocal(dir.Path) {
		return nil, fmt.Errorf("its root %s is outside %s, and only that is copied", cfg.Root, v.Project.Repo.Root)
	}
	if !dir.Exists() {
		return nil, fmt.Errorf("its root %s is not a directory", cfg.Root)
	}
	setup := preset.For(ctx, dir, cfg)
	if setup.Refusal != "" {
		return nil, errors.New(setup.Refusal)
	}
	return &Module{Project: v.Project, View: v, Config: cfg, Setup: setup, passedOver: map[string]string{}, read: map[string]reading{}}, nil
}

func (m *Module) list(names []string) {
	for _, name := range names {
		switch why := m.WhyNotSource(name); {
		case why == "":
			m.Sources = append(m.Sources, name)
		case why == refusedVendored:
			m.passedOver[name] = "vendored"
		case why == refusedTest && m.Project.refusal(m.Config, name) == "":
			m.passedOver[name] = "named by the test tool as tests or set-up"
		}
	}
}

// WhyNotSource ends a sentence about a file. It is "" for one of the module's sources.
func (m *Module) WhyNotSource(name string) string {
	why := m.Project.refusal(m.Config, name)
	if why == "" && slices.Contains(m.Setup.Tests, name) {
		return refusedTest
	}
	return why
}

// Owns reports whether a file is among Sources.
func (m *Module) Owns(name string) bool {
	_, found := slices.BinarySearch(m.Sources, name)
	return found
}

// Narrowed reports whether the job takes only a part of the module.
func (m *Module) Narrowed() bool { return len(m.Files) < len(m.Sources) || m.View.Changes != nil }

// RequireSources fails for a module whose globs match nothing, which is a mistake in the config.
func (m *Module) RequireSources() error {
	if len(m.Sources) > 0 {
		return nil
	}
	return fmt.Errorf("no source file matches %q in %s; globs start at the module's root, and test files do not count", m.Config.Source, m.Config.Root)
}

// Parse parses a source. It gives nil for one that is not to be mutated, and PassedOver then says why.
func (m *Module) Parse(name string) (*syntax.File, error) {
	size, err := m.View.Snapshot.Size(name)
	if err != nil {
		return nil, err
	}
	if size > maxSourceSize {
		m.passOver(name, causeTooLarge)
		return nil, nil
	}
	if !utf8.ValidString(name) {
		m.passOver(name, causeName)
		return nil, nil
	}
	f, err := m.AsBuilt(name)
	if err != nil {
		return nil, err
	}
	measured := m.Coverage != nil && m.Coverage.Files[name] != nil
	switch {
	case bytes.IndexByte(f.Src, 0) >= 0:
		m.passOver(name, causeBinary)
	case f.Generated() || slices.Contains(m.Setup.Generated, name):
		m.passOver(name, "generated")
	case !measured && m.Setup.LeftOut(name, f.Src):
		m.passOver(name, "left out of this build")
	default:
		m.noteReading(name, f)
		return f, nil
	}
	return nil, nil
}

// AsBuilt parses any file, with the conditional code that the module's build is known to include.
func (m *Module) AsBuilt(name string) (*syntax.File, error) {
	f, err := m.View.Parse(name)
	if err != nil || m.Setup.Holds == nil {
		return f, err
	}
	return f.InBuild(func(offset int) bool { return m.Setup.Holds(name, f.Src[offset:]) }), nil
}

// Mirrors are the installed packages that the module's worktrees need. It is not safe for concurrent use.
func (m *Module) Mirrors() (mirrors []*workspace.Mirror, err error) {
	known := m.View.mirrors
	for _, name := range m.Setup.Dependencies {
		if known[name] == nil {
			if known[name], err = m.View.pool.Mirror(name, preset.DependencyCaches()); err != nil {
				return nil, err
			}
		}
		mirrors = append(mirrors, known[name])
	}
	return mirrors, nil
}

// LineCounts needs Coverage.
func (m *Module) LineCounts() (covered, instrumented int) {
	for _, name := range m.Sources {
		c, i := m.Coverage.Files[name].Counts()
		covered, instrumented = covered+c, instrumented+i
	}
	return covered, instrumented
}

// TestFiles lists the module's tests and their set-up, in order.
func (m *Module) TestFiles() []string {
	return slices.DeleteFunc(m.View.Snapshot.Files(), func(name string) bool {
		rel, inside := preset.Below(m.Setup.Dir.Path, name)
		return (!inside || !preset.IsTest(rel)) && !slices.Contains(m.Setup.Tests, name)
	})
}

// TestCode gives the hash of each of those that may hold tests of the module's sources.
func (m *Module) TestCode() map[string]string {
	examples, hashes := map[string]string{}, map[string]string{}
	for _, source := range m.Sources {
		examples[path.Ext(source)] = source
	}
	for _, name := range m.TestFiles() {
		rel, _ := preset.Below(m.Setup.Dir.Path, name)
		for extension, source := range examples {
			if preset.HoldsTests(rel, source) || path.Ext(name) == extension && !preset.IsVendored(rel) && !strings.Contains("/"+rel, "/testdata/") {
				hashes[name] = m.View.Snapshot.Hash(name)
			}
		}
	}
	return hashes
}
