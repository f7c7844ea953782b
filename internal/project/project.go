// Package project knows what is tested: the config, the checkout, and each module's sources.
//
//	Project   a config with the checkout that it lies in; it reads the files on disk
//	View      one snapshot of that, narrowed to a job's modules, paths and diff
//	Module    one module's sources in a view, and what among them gives no mutant
//
// A `name` is a path from the repository's root, and a `file` one from the project's root, as users
// and stored records have it. All that it takes to know of a language is left to preset and syntax.
package project

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"cerebrum/internal/accept"
	"cerebrum/internal/config"
	"cerebrum/internal/git"
	"cerebrum/internal/mutant"
	"cerebrum/internal/preset"
	"cerebrum/internal/store"
	"cerebrum/internal/usage"
)

// The values of targeting.strategy.
const (
	StrategyCoverage = "coverage"
	StrategyAll      = "all"
	StrategyChanged  = "changed"
	StrategyRisk     = "llm-risk"
	StrategyHunt     = "hunt"
)

// Project is a config with the checkout that it lies in.
type Project struct {
	Config *config.Config
	// Notes holds, by module, what detection has to tell the user.
	Notes   map[string][]string
	Secrets Secrets
	Repo    git.Repo
	// Dir is the project's root in the checkout.
	Dir preset.Dir
	// Home owns the store and the pool. It is the root, but for a fleet's worker.
	Home string
	// commit is "" unless it was loaded from one.
	commit string
}

// Store is where the project's results are kept.
func (p *Project) Store() store.Store { return store.At(p.Home) }

// Select returns the named module, or with "" all of them.
func (p *Project) Select(name string) ([]config.Module, error) {
	if name == "" {
		return p.Config.Modules, nil
	}
	var names []string
	for _, m := range p.Config.Modules {
		if m.Name == name {
			return []config.Module{m}, nil
		}
		names = append(names, m.Name)
	}
	return nil, usage.Errorf("no module is named %q; the project has %s", name, strings.Join(names, ", "))
}

// ModuleDir is a module's root in the checkout.
func (p *Project) ModuleDir(m config.Module) preset.Dir {
	dir := p.Dir
	dir.Path = path.Join(dir.Path, m.Root)
	return dir
}

// Sources lists the files on disk that a module may have mutated.
func (p *Project) Sources(ctx context.Context, m config.Module) []string {
	tests := preset.For(ctx, p.ModuleDir(m), m).Tests
	return slices.DeleteFunc(slices.Clone(p.Dir.All), func(name string) bool { return p.refusal(m, name) != "" || slices.Contains(tests, name) })
}

const (
	refusedVendored = "is vendored code"
	refusedTest     = "is a test file"
)

// refusal says why a file is not one of a module's sources. It is "" if it is one.
func (p *Project) refusal(m config.Module, name string) string {
	rel, inside := preset.Below(p.ModuleDir(m).Path, name)
	switch {
	case !inside:
		return "is outside the module's root"
	case preset.IsTest(rel):
		return refusedTest
	case !m.Owns(rel):
		return "is outside `source`, or excluded"
	case preset.IsVendored(rel):
		return refusedVendored
	}
	return ""
}

func (p *Project) anyModuleOwns(name string) bool {
	return slices.ContainsFunc(p.Config.Modules, func(m config.Module) bool { return p.refusal(m, name) == "" })
}

// OnDisk reads a file of the checkout, or gives nil. It reads only files that the project lists,
// whatever path a stored record names.
func (p *Project) OnDisk(file string) []byte {
	if !p.Lists(p.InRepo(file)) {
		return nil
	}
	data, _ := os.ReadFile(filepath.Join(p.Repo.Root, p.InRepo(file)))
	return data
}

// HunkProblem says what is wrong with the start line of a record's diff, or "" if nothing is.
// cerebrum-engine did not store that, so its diffs are placed in the file as it is now.
func (p *Project) HunkProblem(r mutant.Record) string {
	if r.Status != mutant.BuildError || r.Position != 0 || r.Diff == "" {
		return r.HunkPosition
	}
	src := p.OnDisk(r.File)
	_, claimed, err := mutant.DiffTarget(r.Diff)
	if src == nil || err != nil {
		return ""
	}
	start, err := mutant.HunkStart(src, r.Diff)
	if hunk := new(mutant.HunkError); errors.As(err, &hunk) {
		return hunk.Error()
	} else if err == nil && start != claimed {
		return fmt.Sprintf("the hunk claims line %d, and its context is at line %d", claimed, start)
	}
	return ""
}

// Lists reports a regular file of the checkout that git does not ignore.
func (p *Project) Lists(name string) bool {
	_, listed := slices.BinarySearch(p.Dir.All, name)
	return listed
}

// Accepted reads the list on disk.
func (p *Project) Accepted() (accept.List, error) {
	return accept.Load(p.Config.Root, p.tree(p.Dir.All, p.OnDisk))
}

func (p *Project) tree(names []string, read func(file string) []byte) mutant.Tree {
	former := func(file string) []byte { return p.Repo.LastVersion(context.Background(), p.InRepo(file)) }
	return mutant.Tree{Read: read, Former: former, Sources: sync.OnceValue(func() (sources []string) {
		for _, name := range names {
			if p.anyModuleOwns(name) {
				sources = append(sources, p.InProject(name))
			}
		}
		return sources
	})}
}

// ConfigName is the config's path in the repository, whether there is one or not.
func (p *Project) ConfigName() string {
	return p.InRepo(filepath.Base(cmp.Or(p.Config.Path, config.FileName)))
}

// InRepo turns a path from the project's root into one from the repository's.
func (p *Project) InRepo(file string) string { return path.Join(p.Dir.Path, file) }

// InProject is the reverse of InRepo.
func (p *Project) InProject(name string) string {
	if rel, ok := preset.Below(p.Dir.Path, name); ok {
		return rel
	}
	rel, _ := filepath.Rel(p.Dir.Path, name)
	return filepath.ToSlash(rel)
}

// Locate turns an absolute path that the user gave into one from the repository's root.
func (p *Project) Locate(abs string) (name string, inside bool) {
	if dir, err := filepath.EvalSymlinks(filepath.Dir(abs)); err == nil && abs != p.Repo.Root {
		abs = filepath.Join(dir, filepath.Base(abs))
	}
	if info, err := os.Stat(abs); err == nil && info.IsDir() {
		abs, _ = filepath.EvalSymlinks(abs)
	}
	rel, err := filepath.Rel(p.Repo.Root, abs)
	return filepath.ToSlash(rel), err == nil && filepath.IsLocal(rel)
}

// Within reports whether a path is top, or lies below it.
func Within(top, name string) bool {
	_, below := preset.Below(top, name)
	return below || name == top
}

// FromHere shortens a path for messages.
func FromHere(path string) string {
	if here, err := os.Getwd(); err == nil {
		if rel, err := filepath.Rel(here, path); err == nil {
			return rel
		}
	}
	return path
}
