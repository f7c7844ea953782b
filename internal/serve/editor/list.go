package editor

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"

	"cerebrum/internal/mutant"
	"cerebrum/internal/project"
	"cerebrum/internal/report"
	"cerebrum/internal/session"
)

// fileRange is a file, a part of one, or a directory.
type fileRange struct {
	Path  string
	Range *report.Location
}

func (r fileRange) holds(l report.Location) bool {
	notAfter := func(a, b report.Position) bool { return cmp.Or(a.Line-b.Line, a.Column-b.Column) <= 0 }
	return r.Range == nil || notAfter(r.Range.Start, l.Start) && notAfter(l.End, r.Range.End)
}

// source is a file with the mutants that a client has asked for. name is the protocol's.
type source struct {
	name    string
	text    []byte
	mutants []mutant.Proposal
}

// list gives the sources that a request names, by path from the project's root. As the protocol says, it passes over any other path.
func list(s *session.Session, asked params) (map[string]source, error) {
	here, err := os.Getwd()
	if err == nil {
		here, err = filepath.EvalSymlinks(here)
	}
	if err != nil {
		return nil, err
	}
	ranges, ids := asked.ranges(s.Project)
	sources := map[string]source{}
	for _, m := range s.View.Modules {
		pick := s.Picker(m)
		for _, name := range m.Files {
			var own []fileRange
			for _, r := range ranges {
				if project.Within(r.Path, name) {
					own = append(own, r)
				}
			}
			if own == nil {
				continue
			}
			mutants, err := pick.List(mutant.FromRules, name)
			if err != nil {
				return nil, err
			}
			file := s.Project.InProject(name)
			shown, _ := filepath.Rel(here, filepath.Join(s.Project.Repo.Root, name)) // Both are absolute.
			found := source{name: filepath.ToSlash(shown), text: s.View.Read(file)}
			for _, one := range mutants {
				one.ID = one.Edit.ID(file, found.text)
				p := one.Propose(nil)
				at := report.ForStryker(mutant.Record{Proposal: p}, found.text).Location
				if (ids == nil || ids[p.ID]) && slices.ContainsFunc(own, func(r fileRange) bool { return r.holds(at) }) {
					found.mutants = append(found.mutants, p)
				}
			}
			sources[file] = found
		}
	}
	return sources, nil
}

// ranges has paths from the repository's root. ids is nil unless mutants were named.
func (p params) ranges(in *project.Project) (ranges []fileRange, ids map[string]bool) {
	given := p.Files
	if p.Mutants != nil {
		given, ids = []fileRange{}, map[string]bool{}
		for name, f := range p.Mutants {
			given = append(given, fileRange{Path: name})
			for _, m := range f.Mutants {
				ids[m.ID] = true
			}
		}
	}
	if given == nil {
		return []fileRange{{Path: "."}}, nil
	}
	for _, r := range given {
		abs, _ := filepath.Abs(r.Path) // The working directory is known.
		if name, inside := in.Locate(abs); inside {
			ranges = append(ranges, fileRange{name, r.Range})
		}
	}
	return ranges, ids
}
