package cargo

import (
	"path"
	"slices"
	"strings"

	"cerebrum/internal/evidence"
	"cerebrum/internal/runner"
)

// evidence is coarse, since only the functions that have mutants are watched, and no file that a test reads. With no trails, an edit to
// any source takes every verdict back, as does one to a file that is not Rust. Kills outlast an edit to the tests in tests/.
func (t *tool) evidence() runner.Trace {
	found := runner.Trace{ByFunction: true}
	outside := evidence.Test{}
	for _, name := range t.module.Snapshot.Files() {
		if path.Ext(name) != ".rs" {
			outside.Read = append(outside.Read, name)
		}
	}
	for _, name := range t.module.Setup.Sources {
		found.Watched = append(found.Watched, path.Join(t.module.Setup.Dir.Path, name))
	}
	found.Watched = evidence.Union(found.Watched, t.module.Sources)
	outside.Read, outside.Loaded = evidence.Union(outside.Read), found.Watched
	found.Tests = []evidence.Test{outside}
	for _, s := range t.workers[0].suites {
		// Doc tests are a part of the sources.
		file := s.name
		if t.module.Snapshot.Hash(file) == "" {
			file = t.project.roots[0]
		}
		var names []string
		for _, p := range s.programs {
			found.Took, names = found.Took+p.took, append(names, p.tests...)
		}
		if slices.ContainsFunc(s.programs, func(p *program) bool { return p.tests == nil }) {
			names = append(names, "")
		}
		for _, name := range evidence.Union(names) {
			title := name[strings.LastIndexByte(name, ':')+1:]
			found.Tests = append(found.Tests, evidence.Test{ID: evidence.TestID{Suite: s.name, Name: name}, Files: []string{file}, Title: title, Leaves: true})
		}
	}
	if t.project.doubt != "" {
		found.Watched = nil
	}
	return found
}
