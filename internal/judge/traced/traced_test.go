package traced

import (
	"cerebrum/internal/evidence"
	"cerebrum/internal/runner"
	"slices"
	"testing"
)

func TestALaterTraceAddsToTheEvidence(t *testing.T) {
	const source = "a.go"
	var s Suite
	for _, lines := range [][]int{{3, 9}, {5, 3}} {
		s.Add(runner.Trace{Tests: []evidence.Test{{ID: evidence.TestID{Name: "A"}, Executed: map[string][]int{source: lines}}}}, "fake", false)
	}
	if all := s.All().Tests; len(all) != 1 || !slices.Equal(all[0].Executed[source], []int{3, 5, 9}) {
		t.Errorf("got %+v", all)
	}
}
