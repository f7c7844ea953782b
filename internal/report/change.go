package report

import (
	"fmt"
	"math"
	"strings"

	"cerebrum/internal/mutant"
	"cerebrum/internal/store"
	"cerebrum/internal/words"
)

// Change is how a score differs from an earlier run's.
type Change struct {
	Since      string  `json:"since"`
	Difference float64 `json:"difference"`
	// Direction is "rise", "fall", "none", or "noise" for a difference within the sampling error.
	Direction string `json:"direction"`
	// Shared, if not 0, counts the mutants that both runs tested, and Difference is on those alone.
	Shared int `json:"shared_mutants,omitempty"`
}

// sampled reports whether another run of the same code may have other mutants. A model's are a sample
// even if every line got one.
func sampled(r store.Run) bool {
	return r.Interval != nil || strings.Contains(r.Operator, string(mutant.FromModel))
}

// changeOnShared compares two runs on the mutants that both caught or missed. It gives nil if there are none.
func changeOnShared(since string, before, now []mutant.Record) *Change {
	caught := map[string]bool{}
	for _, r := range before {
		if r.Status.Scored() {
			caught[r.ID] = r.Status.Caught()
		}
	}
	c, gained := Change{Since: since, Direction: "none"}, 0
	for _, r := range now {
		was, tested := caught[r.ID]
		if !tested || !r.Status.Scored() {
			continue
		}
		if c.Shared++; r.Status.Caught() && !was {
			gained++
		} else if was && !r.Status.Caught() {
			gained--
		}
	}
	switch {
	case c.Shared == 0:
		return nil
	case gained > 0:
		c.Direction = "rise"
	case gained < 0:
		c.Direction = "fall"
	}
	c.Difference = float64(gained) / float64(c.Shared)
	return &c
}

// margin is a run's 95% interval.
func margin(r store.Run) [2]float64 {
	switch p := *r.EstimatedScore; {
	case r.Interval != nil:
		return *r.Interval
	case sampled(r):
		return mutant.Wilson(p, float64(r.Caught()+r.Survived))
	default:
		return [2]float64{p, p}
	}
}

// changeFrom squares and adds the sides of the two intervals that face each other, after Newcombe.
func changeFrom(before, now store.Run) Change {
	c := Change{Since: before.ID, Difference: *now.EstimatedScore - *before.EstimatedScore, Direction: "rise"}
	low, high := before, now
	if c.Difference < 0 {
		low, high, c.Direction = now, before, "fall"
	}
	const leastShown = 0.0005
	if noise := math.Hypot(margin(low)[1]-*low.EstimatedScore, *high.EstimatedScore-margin(high)[0]); math.Abs(c.Difference) < leastShown {
		c.Direction = "none"
	} else if math.Abs(c.Difference) <= noise {
		c.Direction = "noise"
	}
	return c
}

func (c Change) String() string {
	text := fmt.Sprintf("%+.1f points since the last run", 100*c.Difference)
	switch c.Direction {
	case "none":
		text = "unchanged since the last run"
	case "noise":
		text = "within the sampling error of the last run"
	}
	if c.Shared > 0 {
		text += ", on the " + words.Count(c.Shared, "mutant") + " that both tested"
	}
	return text
}

// runsSearched is how far back a survivor is looked for among the mutants of earlier runs.
const runsSearched = 20

// untestedBefore holds the ids of the survivors that may be old gaps, since earlier runs tested only some
// of the mutants and never those. It takes the runs newest first.
func untestedBefore(s store.Store, run store.Run, survivors []mutant.Record, earlier []store.Run) map[string]bool {
	untested := map[string]bool{}
	for _, r := range survivors {
		untested[r.ID] = true
	}
	for _, e := range earlier[:min(len(earlier), runsSearched)] {
		if len(untested) == 0 || !e.Partial() && !sampled(e) && e.Operator == run.Operator && e.Plan == run.Plan {
			return nil
		}
		records, _ := s.Records(e.ID) // A run that cannot be read shows nothing to have been tested.
		for _, r := range records {
			if r.Status.Scored() {
				delete(untested, r.ID)
			}
		}
	}
	return untested
}

// turnover counts the new survivors, and the earlier ones by what became of them. It is "" for a
// run that began with none.
func (r Run) turnover() string {
	if len(r.Earlier) == 0 {
		return ""
	}
	counts, earlier := map[string]int{}, map[string]bool{}
	for _, e := range r.Earlier {
		counts[e.Fate], earlier[e.ID] = counts[e.Fate]+1, true
	}
	fresh, untested := 0, 0
	for _, s := range r.Survivors {
		switch {
		case earlier[s.ID]:
		case r.untested[s.ID]:
			untested++
		default:
			fresh++
		}
	}
	text := fmt.Sprintf("%d new, %d persisting, %d fixed", fresh, counts[store.Persisting], counts[store.Fixed])
	if untested > 0 {
		text += fmt.Sprintf(", %d not tested before", untested)
	}
	if n := counts[store.Gone]; n > 0 {
		text += fmt.Sprintf(", %d gone with their code", n)
	}
	if n := counts[store.Waiting]; n > 0 && r.Strategy != "changed" {
		text += fmt.Sprintf(", %d not tested again", n)
	}
	return text
}
