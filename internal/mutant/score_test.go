package mutant

import (
	"math"
	"testing"
)

func near(a, b float64) bool { return math.Abs(a-b) < 0.00005 }

// The first three are worked values from Newcombe (1998), Statistics in Medicine 17, 857-872.
// The last mirrors the third.
func TestWilson(t *testing.T) {
	for _, c := range []struct{ hits, n, low, high float64 }{
		{81, 263, 0.2553, 0.3662}, {15, 148, 0.0624, 0.1605}, {0, 20, 0, 0.1611}, {20, 20, 0.8389, 1},
	} {
		if got := Wilson(c.hits/c.n, c.n); !near(got[0], c.low) || !near(got[1], c.high) {
			t.Errorf("%v: got %v", c, got)
		}
	}
}

func TestScoreOfASampleWeighsFilesByTheirTargets(t *testing.T) {
	record := func(file string, status Status, severity Severity) Record {
		return Record{Proposal: Proposal{File: file, Severity: severity}, Status: status}
	}
	records := []Record{
		record("big", Killed, Low), record("big", Timeout, Low), record("big", BuildError, Low),
		record("small", Survived, Critical),
	}
	// Each of big's mutants stands for 30 targets, and small's for 15.
	s := NewScore(records, map[string]int{"big": 90, "small": 15})
	interval := Wilson(0.8, 75.0*75/(30*30+30*30+15*15))
	for name, c := range map[string][2]float64{
		"score": {*s.MutationScore, 2.0 / 3}, "weighted": {*s.WeightedScore, 2.0 / 6}, "severity": {*s.SurvivorSeverity, 4},
		"estimate": {*s.EstimatedScore, 0.8}, "low": {s.Interval[0], interval[0]}, "high": {s.Interval[1], interval[1]},
	} {
		if !near(c[0], c[1]) {
			t.Errorf("%s is %v, want %v", name, c[0], c[1])
		}
	}
	if whole := NewScore(records, nil); whole.Interval != nil || *whole.EstimatedScore != *whole.MutationScore {
		t.Errorf("a run of every target has an estimate of its own: %+v", whole)
	}
	if none := NewScore(records[2:3], map[string]int{"big": 90}); none != (Score{Tally: Tally{BuildError: 1}}) {
		t.Errorf("0/0 has a score: %+v", none)
	}
}

func TestPrefixEndsAtTheFirstGap(t *testing.T) {
	for want, positions := range [][]int{{2, 3}, {1, 3, 4}, {1, 2}, {0, 0, 0}} {
		var records []Record
		for _, position := range positions {
			records = append(records, Record{Position: position})
		}
		if got := len(Prefix(records)); got != want {
			t.Errorf("%v: kept %d, want %d", positions, got, want)
		}
	}
}

func TestTotalCountsEveryStatus(t *testing.T) {
	var tally Tally
	for i, status := range []Status{Killed, Timeout, Survived, BuildError, NoCoverage, Equivalent, Flaky, Error} {
		tally.Add(status, 1<<i)
	}
	if got := tally.Total(); got != 255 {
		t.Errorf("got %d, want 255", got)
	}
}
