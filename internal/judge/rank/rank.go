// Package rank learns which tests kill the mutants of which places, so that the likeliest run first.
package rank

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sync"
	"time"

	"cerebrum/internal/evidence"
	"cerebrum/internal/runner"
)

// Place names where a mutant lies: its file, its function and its line.
type Place [3]string

// PlaceOf takes the function around a mutant, or "".
func PlaceOf(m runner.Mutant, function string) Place {
	return Place{m.Path, m.Path + " " + function, fmt.Sprint(m.Path, ":", m.Edit.Line)}
}

// Profiles gives the time of a test's suite up to its end, and how many lines it runs.
type Profiles func(evidence.TestID) (until time.Duration, breadth int)

type tally struct{ runs, kills float64 }

type meeting struct {
	scope string
	test  evidence.TestID
}

// Ranker is safe for concurrent use.
//
// It orders parts, and never the tests within one: an earlier test can hide the failure of a later one.
type Ranker struct {
	mu   sync.Mutex
	past map[meeting]tally
}

// Rank orders parts by the best chance of a kill for its cost among their tests. That of lastKiller goes first.
func (r *Ranker) Rank(parts []runner.Part, at Place, lastKiller string, traced Profiles) []runner.Part {
	if len(parts) < 2 {
		return parts
	}
	worth := map[string]float64{}
	for _, part := range parts {
		for _, id := range part.Reached {
			until, breadth := traced(id)
			cost := cmp.Or(until, part.Took) + 2*time.Millisecond
			worth[part.Name] = max(worth[part.Name], r.chance(id, breadth, at)/cost.Seconds())
			if id.Name == lastKiller && lastKiller != "" {
				worth[part.Name] = math.Inf(1)
			}
		}
	}
	return slices.SortedStableFunc(slices.Values(parts), func(a, b runner.Part) int {
		return cmp.Or(cmp.Compare(worth[b.Name], worth[a.Name]), cmp.Compare(a.Took, b.Took))
	})
}

func (r *Ranker) chance(test evidence.TestID, breadth int, at Place) float64 {
	r.mu.Lock()
	defer r.mu.Unlock()
	// A test that runs little else is more likely to be about this code.
	chance := 0.1 + 4/float64(20+breadth)
	for _, scope := range at {
		past := r.past[meeting{scope, test}]
		chance = (past.kills + chance) / (past.runs + 1)
	}
	return chance
}

// Learn notes that a mutant has passed a part's tests, or which one killed it.
func (r *Ranker) Learn(at Place, part runner.Part, o runner.Outcome) {
	tests, kills := part.Reached, 0.0
	if o.End != runner.Passed {
		tests, kills = []evidence.TestID{o.Test}, 1
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.past == nil {
		r.past = map[meeting]tally{}
	}
	for _, scope := range at {
		for _, test := range tests {
			past := r.past[meeting{scope, test}]
			r.past[meeting{scope, test}] = tally{past.runs + 1, past.kills + kills}
		}
	}
}
