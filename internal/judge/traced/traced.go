// Package traced gathers what a fast runner's traces have shown of the tests.
package traced

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"time"

	"cerebrum/internal/evidence"
	"cerebrum/internal/runner"
)

// Suite is the evidence so far. It is safe for concurrent use.
type Suite struct {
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

// Add takes in a trace. One of a later batch may have watched other lines.
func (s *Suite) Add(found runner.Trace, by string, partial bool) {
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

// Took is about how long the test command takes, or 0.
func (s *Suite) Took() time.Duration { return cmp.Or(s.All(), &evidence.Suite{}).Took }

func (s *Suite) test(id evidence.TestID) profile {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.byID[id]
}

// TimeOf is that of one test.
func (s *Suite) TimeOf(id evidence.TestID) time.Duration { return s.test(id).took }

// Profile gives the time of a test's suite up to its end, and how many lines it runs.
func (s *Suite) Profile(id evidence.TestID) (until time.Duration, breadth int) {
	p := s.test(id)
	return p.until, p.breadth
}

// Knows reports whether a trace has had a test.
func (s *Suite) Knows(id evidence.TestID) bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	_, known := s.byID[id]
	return known
}

// All is nil before the first trace.
func (s *Suite) All() *evidence.Suite {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.known
}

// Resolve gives the traced test that a command's output has named, if only one fits. Else the id stays as it is.
func (s *Suite) Resolve(shown evidence.TestID) evidence.TestID {
	fitting := slices.DeleteFunc(slices.Clone(cmp.Or(s.All(), &evidence.Suite{}).Tests), func(test evidence.Test) bool { return shown.Name == "" || !Shows(shown.Name, test.ID) })
	if len(fitting) == 1 {
		return fitting[0].ID
	}
	return shown
}

// Shows reports whether a name in a command's output is a test's. Tools leave out its file or its parameters.
func Shows(shown string, test evidence.TestID) bool {
	shown = strings.ReplaceAll(shown, " › ", " > ")
	return test.Name == shown || strings.HasSuffix(test.Name, " > "+shown) || strings.HasPrefix(test.Name, shown+"[")
}
