package judge

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"cerebrum/internal/evidence"
	"cerebrum/internal/runner"
)

// suite is the evidence of a fast runner's traces. It is safe for concurrent use.
type suite struct {
	mu sync.RWMutex
	// known is replaced by each trace, and never changed.
	known *evidence.Suite
	byID  map[evidence.TestID]profile
}

// profile is what the judge goes by of one test.
type profile struct {
	index int
	// until is the time of its suite up to its end.
	took, until time.Duration
	// breadth is how many lines it runs.
	breadth int
}

// add takes in a trace. One of a later batch may have watched other lines.
func (s *suite) add(found runner.Trace, by string, partial bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byID == nil {
		s.byID = map[evidence.TestID]profile{}
	}
	if found.Tests == nil && found.Doubt == "" && found.Took == 0 {
		return
	}
	before := cmp.Or(s.known, &evidence.Suite{})
	tests := slices.Clone(before.Tests)
	until := map[string]time.Duration{}
	for _, test := range found.Tests {
		p, known := s.byID[test.ID]
		if known {
			tests[p.index] = tests[p.index].With(test)
		} else {
			p.index, tests = len(tests), append(tests, test)
		}
		until[test.ID.Suite] += test.Took
		p.took, p.until, p.breadth = test.Took, until[test.ID.Suite], 0
		for _, lines := range test.Executed {
			p.breadth += len(lines)
		}
		s.byID[test.ID] = p
	}
	s.known = &evidence.Suite{
		Runner: by, Tests: tests, Took: max(before.Took, found.Took), Watched: evidence.Union(before.Watched, found.Watched), AllLoads: found.AllLoads, OneProcess: found.OneProcess,
		ByFunction: found.ByFunction, Partial: before.Partial || partial || found.Doubt != "" || found.Watched == nil,
	}
}

func (s *suite) took() time.Duration { return cmp.Or(s.all(), &evidence.Suite{}).Took }

func (s *suite) test(id evidence.TestID) profile {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.byID[id]
}

func (s *suite) profile(id evidence.TestID) (until time.Duration, breadth int) {
	p := s.test(id)
	return p.until, p.breadth
}

func (s *suite) knows(id evidence.TestID) bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	_, known := s.byID[id]
	return known
}

// all is nil before the first trace.
func (s *suite) all() *evidence.Suite {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.known
}

// resolve gives the traced test that a command's output has named, if only one fits. Else the id stays as it is.
func (s *suite) resolve(shown evidence.TestID) evidence.TestID {
	fitting := slices.DeleteFunc(slices.Clone(cmp.Or(s.all(), &evidence.Suite{}).Tests), func(test evidence.Test) bool { return shown.Name == "" || !shows(shown.Name, test.ID) })
	if len(fitting) == 1 {
		return fitting[0].ID
	}
	return shown
}
