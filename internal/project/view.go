package project

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"

	"cerebrum/internal/accept"
	"cerebrum/internal/config"
	"cerebrum/internal/event"
	"cerebrum/internal/git"
	"cerebrum/internal/mutant"
	"cerebrum/internal/preset"
	"cerebrum/internal/syntax"
	"cerebrum/internal/usage"
	"cerebrum/internal/workspace"
)

// Scope is the part of a project that a job is about. The zero Scope is all the files on disk.
type Scope struct {
	Module string
	// Paths are absolute, and name directories, files, or as in FILE:LINE and FILE:FUNCTION a part of one.
	Paths []string
	Diff  *git.Range
	// Commit is tested in place of the files on disk.
	Commit string
	// Added is as in workspace.Selection. No verdict on such files is cached.
	Added map[string][]byte
}

// View is a scope of the project at one moment. It can be read until its pool takes another snapshot.
type View struct {
	Project  *Project
	Modules  []*Module
	Snapshot *workspace.Snapshot
	// Commit is "" in a repository that has none, and Changes nil unless the scope has a diff.
	Commit  string
	Changes *git.Changes
	// Paths are those of the scope, from the project's root.
	Paths []string

	scope   Scope
	named   places
	events  event.Sink
	pool    *workspace.Pool
	parses  *Parses
	mirrors map[string]*workspace.Mirror
}

// NewView checks a scope and writes nothing. Take must follow.
func NewView(ctx context.Context, p *Project, scope Scope, events event.Sink) (*View, error) {
	v := &View{Project: p, scope: scope, events: events, mirrors: map[string]*workspace.Mirror{}}
	selected, err := p.Select(scope.Module)
	if err != nil {
		return nil, err
	}
	for _, cfg := range selected {
		m, err := newModule(ctx, v, cfg)
		if err != nil {
			return nil, fmt.Errorf("module %s: %w", cfg.Name, err)
		}
		v.Modules = append(v.Modules, m)
	}
	if v.Commit, err = p.Repo.Head(ctx); err != nil || scope.Diff == nil {
		return v, err
	}
	if v.Changes, err = p.Repo.Changes(ctx, *scope.Diff, preset.Untracked()); err != nil {
		return nil, err
	}
	v.Commit = cmp.Or(v.Changes.Commit, v.Commit)
	return v, nil
}

// Take makes the snapshot, and finds each module's sources in it.
func (v *View) Take(ctx context.Context, pool *workspace.Pool, parses *Parses) (err error) {
	v.pool, v.parses = pool, parses
	v.events.Step("reading the project")
	selection := workspace.Selection{Skip: preset.Untracked(), Commit: v.scope.Commit, Added: v.scope.Added}
	if v.Changes != nil {
		selection.Commit = v.Changes.Commit
	}
	for _, m := range v.Modules {
		selection.Extra = append(selection.Extra, m.Setup.Extra...)
	}
	if v.Snapshot, err = pool.Snapshot(ctx, selection); err != nil {
		return err
	}
	if v.Snapshot.Dirty && v.scope.Commit == "" {
		v.events.Warn(fmt.Sprintf("testing commit %.10s, not the files on disk, which differ from it; `--diff %s` tests those", v.Commit, v.scope.Diff.From))
	}
	names := v.Snapshot.Files()
	for _, m := range v.Modules {
		m.list(names)
	}
	return v.narrow()
}

// narrow keeps the source files that the paths and the diff name.
func (v *View) narrow() error {
	for _, path := range v.scope.Paths {
		abs, part := CutPart(path)
		top, inside := v.Project.Locate(abs)
		holdsSource := func(m *Module) bool {
			return slices.ContainsFunc(m.Sources, func(name string) bool { return Within(top, name) })
		}
		switch {
		case inside && slices.ContainsFunc(v.Modules, holdsSource):
			file := v.Project.InProject(top)
			lines, err := findPart(FromHere(abs), part, v.Read(file))
			if err != nil {
				return err
			}
			if part != "" {
				file += ":" + part
			}
			v.named, v.Paths = append(v.named, place{top, lines}), append(v.Paths, file)
		case v.Snapshot.Hash(top) == "":
			return usage.Errorf("%s is no source file of the project, and holds none", FromHere(abs))
		default:
			return usage.Errorf("%s %s", FromHere(abs), v.nearest(top).WhyNotSource(top))
		}
	}
	for _, m := range v.Modules {
		m.Files = slices.DeleteFunc(slices.Clone(m.Sources), func(name string) bool { return !v.InScope(name) })
	}
	return nil
}

// InScope reports whether the paths and the diff name a file.
func (v *View) InScope(name string) bool {
	return v.named.hasFile(name) && (v.Changes == nil || v.Changes.Touches(name))
}

// Names reports whether the paths name a line.
func (v *View) Names(name string, line int) bool { return v.named.hasLine(name, line) }

// HasLine reports whether the paths and the diff name a line.
func (v *View) HasLine(name string, line int) bool {
	return v.Names(name, line) && (v.Changes == nil || v.Changes.Has(name, line))
}

// Base is the diff's merge base, or "".
func (v *View) Base() string {
	if v.Changes == nil {
		return ""
	}
	return v.Changes.MergeBase
}

// nearest is the module whose root lies deepest above a file, or else the first.
func (v *View) nearest(name string) *Module {
	best, depth := v.Modules[0], -1
	for _, m := range v.Modules {
		if root := m.Setup.Dir.Path; Within(root, name) && len(root) > depth {
			best, depth = m, len(root)
		}
	}
	return best
}

// Owner is the module that takes a given mutant, or nil if that is out of scope. One whose file no module
// owns goes to the nearest, which records why it is refused.
func (v *View) Owner(p mutant.Proposal) *Module {
	name := v.Project.InRepo(p.File)
	nearest := v.nearest(name)
	for _, m := range append([]*Module{nearest}, v.Modules...) {
		if !m.Owns(name) {
			continue
		}
		if !v.InScope(name) || p.Original != "" && !v.HasLine(name, p.Line) {
			return nil
		}
		return m
	}
	unselectedOwner := func(m config.Module) bool { return m.Name != v.scope.Module && v.Project.refusal(m, name) == "" }
	if v.scope.Module != "" && slices.ContainsFunc(v.Project.Config.Modules, unselectedOwner) {
		return nil
	}
	return nearest
}

// IsCode reports the config, and each module's sources, tests and manifests.
func (v *View) IsCode(name string) bool {
	return name == v.Project.ConfigName() || slices.ContainsFunc(v.Modules, func(m *Module) bool {
		rel, inside := preset.Below(m.Setup.Dir.Path, name)
		return v.Project.refusal(m.Config, name) == "" || inside && preset.IsTest(rel) || slices.Contains(m.Setup.Locks, name)
	})
}

// Parse parses a file of the snapshot.
func (v *View) Parse(name string) (*syntax.File, error) { return v.parses.get(v.Snapshot, name) }

// Read gives a file of the snapshot by its path from the project's root, or nil.
func (v *View) Read(file string) []byte {
	src, _ := v.Snapshot.Read(v.Project.InRepo(file))
	return src
}

// Tree is the snapshot, for following stored mutants into it.
func (v *View) Tree() mutant.Tree { return v.Project.tree(v.Snapshot.Files(), v.Read) }

// Accepted reads the list of the code that is tested, which may be a commit's.
func (v *View) Accepted() (accept.List, error) {
	return accept.Parse(v.Read(accept.FileName), v.Tree())
}

// Signatures are those of the snapshot, without the accepted survivors, so that accepting one costs no verdict.
func (v *View) Signatures() map[string]string {
	all := v.Snapshot.Signatures()
	delete(all, v.Project.InRepo(accept.FileName))
	return all
}

// Fingerprint changes with any of those.
func (v *View) Fingerprint() string {
	all, _ := json.Marshal(v.Signatures()) // Strings always encode.
	return fmt.Sprintf("%x", sha256.Sum256(all))
}
