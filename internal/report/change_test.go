package report

import (
	"fmt"
	"strings"
	"testing"

	"cerebrum/internal/mutant"
	"cerebrum/internal/store"
)

func TestAChangeWithinTheSamplingErrorIsNoRise(t *testing.T) {
	// A run of n mutants is a sample unless n is 0.
	run := func(score, n float64) (r store.Run) {
		if r.EstimatedScore = &score; n > 0 {
			r.Interval = new(mutant.Wilson(score, n))
		}
		return r
	}
	for _, tc := range []struct {
		before, now store.Run
		want        string
	}{
		{run(0.7, 50), run(0.8, 50), "noise"}, {run(0.8, 50), run(0.7, 0), "noise"}, {run(0.7, 500), run(0.8, 500), "rise"},
		{run(0.9, 50), run(0.6, 50), "fall"}, {run(0.7, 0), run(0.71, 0), "rise"}, {run(0.7, 50), run(0.7, 50), "none"},
	} {
		if got := changeFrom(tc.before, tc.now); got.Direction != tc.want {
			t.Errorf("%v to %v: got %s, want %s", *tc.before.EstimatedScore, *tc.now.EstimatedScore, got.Direction, tc.want)
		}
	}
}

func TestMarkdownFitsAComment(t *testing.T) {
	var run Run
	for i := range 5000 {
		diff := "@@\n" + strings.Repeat("-"+strings.Repeat("`", 500)+"\n", 50)
		proposal := mutant.Proposal{File: fmt.Sprint("f", i%1000), Line: i, Diff: diff, Rationale: strings.Repeat("@", 9000)}
		run.Survivors = append(run.Survivors, Survivor{Record: mutant.Record{Proposal: proposal, Status: mutant.Survived}})
	}
	run.findGaps()
	if page, err := (Results{Runs: []Run{run}}).Markdown(); err != nil || len(page) > 65536 || !strings.Contains(string(page), "more do not fit") {
		t.Errorf("got %d bytes, %v", len(page), err)
	}
}
