package engine

import (
	"bytes"
	"slices"

	"cerebrum/internal/accept"
	"cerebrum/internal/store"
)

// accepted reads the list of the code that is tested, which may be a commit's.
func (s *session) accepted() (accept.List, error) {
	data, _ := s.snapshot.Read(s.inRepo(accept.FileName)) // Most projects have none.
	return accept.Parse(data, func(file string) []byte {
		src, _ := s.snapshot.Read(s.inRepo(file))
		return src
	})
}

// exemptions finds the ignore comments and acceptances that the diff adds, and those that match nothing.
func (s *session) exemptions(accepted accept.List, runs []store.Run) (found store.Exemptions, err error) {
	found = store.Exemptions{Added: []store.Exemption{}, Idle: []store.Exemption{}}
	note := func(e store.Exemption, name string, line int, idle bool) {
		if s.changes != nil && s.changes.Has(name, line) {
			found.Added = append(found.Added, e)
		}
		if idle {
			found.Idle = append(found.Idle, e)
		}
	}
	for _, m := range s.modules {
		for _, name := range m.files {
			if text, _ := s.snapshot.Read(name); !bytes.Contains(text, []byte("cerebrum:ignore")) {
				continue
			}
			f, _, err := m.mutable(name)
			if err != nil {
				return found, err
			} else if f == nil {
				continue
			}
			for _, ignore := range f.Ignores() {
				note(store.Exemption{File: s.inProject(name), Line: ignore.Line, Reason: ignore.Reason}, name, ignore.Line, ignore.Idle)
			}
		}
	}
	if len(accepted) == 0 {
		return found, nil
	}
	survived := map[string]bool{}
	for _, run := range runs {
		records, err := s.Store().Records(run.ID)
		earlier, _ := s.Store().Earlier(run.ID) // It has just been written.
		if err != nil {
			return found, err
		}
		for _, e := range earlier {
			records = append(records, e.Record)
		}
		for _, r := range records {
			if r.Status.Scored() {
				survived[r.ID] = !r.Status.Caught()
			}
		}
	}
	whole := len(runs) == len(s.Modules) && !slices.ContainsFunc(runs, func(r store.Run) bool { return r.Partial() })
	for _, e := range accepted.Entries() {
		text, _ := s.snapshot.Read(s.inRepo(e.File))
		alive, seen := survived[e.ID]
		// An entry with no edit can only be looked for among the survivors.
		idle := seen && !alive || !seen && (e.Gone(text) || e.Original == "" && whole)
		note(store.Exemption{ID: e.ID, File: e.File, Line: e.Line, Reason: e.Reason}, s.inRepo(accept.FileName), e.At, idle)
	}
	return found, nil
}
