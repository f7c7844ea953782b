package preset

import (
	"cmp"
	"context"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"cerebrum/internal/config"
	"cerebrum/internal/proc"
)

// Setup is what a module needs, beyond its config, to run from a copy. Its paths are from the
// repository's root.
type Setup struct {
	Dir    Dir
	Module config.Module
	// Build is the compile check for a module that names none. It counts only where it passes on
	// unmutated code.
	Build string
	// TestsBuild is set if the test command does all that the module's build does, and names a failed compile.
	TestsBuild bool
	// Daemon, if set, is a command that leaves the daemon running which the test command would else start each time.
	Daemon string
	// Dependencies are the directories of installed packages that a copy needs, and Extra the
	// ignored files.
	Dependencies, Extra []string
	// Sandbox is what the toolchain needs there.
	Sandbox Needs
	// Locks are the files on which the module's install depends.
	Locks []string
	// Tests are the files that the test tool takes for tests or their set-up, though their names do not
	// say so, and Generated those that a build tool wrote. Neither are mutated.
	Tests, Generated []string
	// Outside names paths that the project refers to and that no copy holds.
	Outside  []string
	Warnings []string
	// Refusal, if set, says why the module's commands must not be run from a copy.
	Refusal string

	// Sources lists the module's files from its root.
	Sources []string
	// LeavesOut, if set, answers LeftOut.
	LeavesOut func(name string, src []byte) bool
	// Holds, if set, reports that the build meets a condition for compiling some code of a file. The text starts with that condition.
	Holds func(name string, text []byte) bool

	env []func(env proc.Env, tree string)
}

// DependencyCaches names the directories, at the top of one of Dependencies, that need no copy.
func DependencyCaches() []string {
	return gather(func(e *Ecosystem) []string { return e.Caches })
}

// For works out the setup of the module whose root is d.
func For(ctx context.Context, d Dir, m config.Module) *Setup {
	s := &Setup{Dir: d, Module: m}
	s.Sources = slices.DeleteFunc(d.Files(), func(name string) bool { return !m.Owns(name) })
	for _, eco := range ecosystems() {
		own := slices.Contains(eco.Names, strings.ToLower(m.Language)) || len(s.Sources) > 0 && eco.owns(s.Sources[0])
		if eco.Adapt != nil {
			eco.Adapt(ctx, s, own)
		}
		s.addLocks(eco, own)
	}
	if m.Install != "" {
		s.Dependencies = nil
	}
	s.addCopies()
	for _, eco := range ecosystems() {
		if eco.Refuse != nil {
			s.Refusal = cmp.Or(s.Refusal, eco.Refuse(s))
		}
	}
	if s.EnforcesCoverage() {
		s.Warnings = append(s.Warnings, "the test command seems to enforce a coverage threshold, so a mutant that only "+
			"lowers coverage would count as caught; switch coverage off in `test` and move it to `coverage`")
	}
	return s
}

// addLocks notes an ecosystem's markers and locks in the module, and in the directories above it.
func (s *Setup) addLocks(eco *Ecosystem, own bool) {
	globs := slices.Concat(eco.Markers, eco.Locks)
	if len(globs) == 0 {
		return
	}
	for _, name := range s.Dir.All {
		_, inside := Below(s.Dir.Path, name)
		_, above := Below(path.Dir(name), s.Dir.Path+"/")
		if !inside && !above || !slices.ContainsFunc(globs, func(glob string) bool { return doublestar.MatchUnvalidated(glob, path.Base(name)) }) {
			continue
		}
		s.Locks = append(s.Locks, name)
		if own && slices.Contains(eco.Markers, path.Base(name)) && (above || len(OwnCode([]string{name})) > 0) {
			s.Warnings = append(s.Warnings, eco.unreadable(s.Dir.At("."), name)...)
		}
	}
}

// addCopies resolves the module's `copy` list.
func (s *Setup) addCopies() {
	installed := gather(func(e *Ecosystem) []string { return e.Installed })
	for _, pattern := range s.Module.Copy {
		glob := path.Join(s.Dir.Path, filepath.ToSlash(pattern))
		if !filepath.IsLocal(glob) || filepath.IsAbs(pattern) {
			s.Warnings = append(s.Warnings, "copy: "+pattern+" is outside the repository and is not copied")
			continue
		}
		found, _ := doublestar.Glob(os.DirFS(s.Dir.Repo), glob, doublestar.WithNoFollow())
		if len(found) == 0 {
			s.Warnings = append(s.Warnings, "copy: nothing matches "+pattern)
		}
		for _, name := range found {
			if slices.Contains(installed, path.Base(name)) {
				s.Dependencies = append(s.Dependencies, name)
			} else {
				s.Extra = append(s.Extra, name)
			}
		}
	}
	slices.Sort(s.Dependencies)
	s.Dependencies = slices.Compact(s.Dependencies)
}

// ignores reports whether a path from d exists in the checkout and git ignores it.
func (s *Setup) ignores(d Dir, name string) bool {
	full := path.Join(d.Path, name)
	return filepath.IsLocal(name) && d.Has(name) && slices.ContainsFunc(s.Dir.Ignored, func(ignored string) bool {
		return strings.HasPrefix(full+"/", strings.TrimSuffix(ignored, "/")+"/")
	})
}

// KeepIgnored gives the copy those of the files in d that it would lack because git ignores them.
func (s *Setup) KeepIgnored(d Dir, names ...string) {
	for _, name := range names {
		if s.ignores(d, name) {
			s.Extra = append(s.Extra, path.Join(d.Path, name))
		}
	}
}

// MirrorIgnored does the same for a directory of installed packages. Git lists its entries in its
// place if it tracks one of them, or if the pattern is `vendor/*`.
func (s *Setup) MirrorIgnored(d Dir, name string) {
	if s.ignores(d, name) {
		s.Dependencies = append(s.Dependencies, path.Join(d.Path, name))
		return
	}
	for _, ignored := range s.Dir.Ignored {
		if _, inside := Below(path.Join(d.Path, name), ignored); inside && strings.HasSuffix(ignored, "/") {
			s.Dependencies = append(s.Dependencies, strings.TrimSuffix(ignored, "/"))
		} else if inside {
			s.Extra = append(s.Extra, ignored)
		}
	}
}

// Mentions reports whether the module's commands or variables hold a text.
func (s *Setup) Mentions(text string) bool {
	m := s.Module
	texts := slices.AppendSeq([]string{m.Install, m.Build, m.Test, m.Coverage}, maps.Values(m.Env))
	return strings.Contains(strings.Join(texts, "\n"), text)
}

// Provide keeps a helper file in each worker's scratch directory.
func (s *Setup) Provide(name, content string) {
	s.AdaptEnv(func(env proc.Env, _ string) {
		file := filepath.Join(env[ScratchVariable], name)
		if found, _ := os.ReadFile(file); string(found) != content && env[ScratchVariable] != "" {
			// If this fails, so does the command, with the file's name, and so do its controls.
			_ = os.WriteFile(file, []byte(content), 0o644)
		}
	})
}

// AdaptEnv adds a step to Env.
func (s *Setup) AdaptEnv(step func(env proc.Env, tree string)) { s.env = append(s.env, step) }

// Env adapts an environment to the copy of the repository at tree.
func (s *Setup) Env(env proc.Env, tree string) {
	for _, name := range gather(func(e *Ecosystem) []string { return e.PathVariables }) {
		entries := filepath.SplitList(env[name])
		for i, entry := range entries {
			if rel, err := filepath.Rel(s.Dir.Repo, entry); err == nil && filepath.IsLocal(rel) {
				entries[i] = filepath.Join(tree, rel)
				env[name] = strings.Join(entries, string(os.PathListSeparator))
			}
		}
	}
	for _, adapt := range s.env {
		adapt(env, tree)
	}
}

// Prepend puts directories first in a variable that lists paths.
func Prepend(env proc.Env, name string, dirs ...string) {
	env[name] = strings.Join(slices.Concat(dirs, filepath.SplitList(env[name])), string(os.PathListSeparator))
}

// LeftOut reports whether the module's build leaves a source file out, as build tags do.
func (s *Setup) LeftOut(name string, src []byte) bool {
	return s.LeavesOut != nil && s.LeavesOut(name, src)
}

// SourceRoot names the unit that tests load a file with: its package or crate. Tests load a
// whole unit either from the copy or from somewhere else.
func (s *Setup) SourceRoot(name string) string {
	dir := s.Dir.At(path.Dir(name))
	for _, e := range ecosystems() {
		if e.Unit != nil && e.owns(name) {
			return e.Unit(dir).Path
		}
	}
	for _, d := range dir.Upward() {
		if d.Path == s.Dir.Path || d.Has(Markers()...) {
			return d.Path
		}
	}
	return s.Dir.Path
}

// NoteOutside notes a path that a manifest in d refers to, if it leaves the repository.
func (s *Setup) NoteOutside(d Dir, manifest, target string) {
	note := path.Join(d.Path, manifest) + " refers to " + target
	if !filepath.IsAbs(target) && !filepath.IsLocal(path.Join(d.Path, target)) && !slices.Contains(s.Outside, note) {
		s.Outside = append(s.Outside, note)
	}
}

// AddTests marks files of d as tests.
func (s *Setup) AddTests(d Dir, names []string) {
	for _, name := range names {
		s.Tests = append(s.Tests, path.Join(d.Path, name))
	}
}

// Script returns the manifest's script that a command runs, if that is all that it does, or else the command.
func (s *Setup) Script(command string) string {
	if script, alone := s.script(command); alone {
		return script
	}
	return command
}

func (s *Setup) script(command string) (script string, alone bool) {
	for _, e := range ecosystems() {
		if e.Script == nil {
			continue
		}
		if script, alone := e.Script(s.Dir, command); script != "" {
			return script, alone
		}
	}
	return "", false
}

var (
	setsThreshold    = union(func(e *Ecosystem) []string { return []string{e.Threshold.Set} })
	measuresCoverage = union(func(e *Ecosystem) []string { return []string{e.Threshold.Measures} })
	coverageOff      = union(func(e *Ecosystem) []string { return []string{e.Threshold.Off} })
)

// EnforcesCoverage reports whether the test command seems to fail when coverage falls.
func (s *Setup) EnforcesCoverage() bool {
	script, _ := s.script(s.Module.Test)
	command := s.Module.Test + " " + script
	if coverageOff().MatchString(command) {
		return false
	}
	options, settings := command, ""
	for _, e := range ecosystems() {
		if e.Threshold.Settings != nil {
			more, text := e.Threshold.Settings(s.Dir, command)
			options += " " + more
			settings += " " + text
		}
	}
	return setsThreshold().MatchString(s.Module.Test) ||
		measuresCoverage().MatchString(options) && setsThreshold().MatchString(options+settings)
}
