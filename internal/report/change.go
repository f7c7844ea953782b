package report

import (
	"fmt"
	"math"
	"strings"

	"cerebrum/internal/mutant"
	"cerebrum/internal/store"
)

// Change is how a score differs from an earlier run's.
type Change struct {
	Since      string  `json:"since"`
	Difference float64 `json:"difference"`
	// Direction is "rise", "fall", "none", or "noise" for a difference within the sampling error.
	Direction string `json:"direction"`
}

// margin is a run's 95% interval. A model's mutants are a sample even if every line got one.
func margin(r store.Run) [2]float64 {
	switch p := *r.EstimatedScore; {
	case r.Interval != nil:
		return *r.Interval
	case strings.Contains(r.Operator, string(mutant.FromModel)):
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
	switch c.Direction {
	case "none":
		return "unchanged since the last run"
	case "noise":
		return "within the sampling error of the last run"
	}
	return fmt.Sprintf("%+.1f points since the last run", 100*c.Difference)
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
	fresh := 0
	for _, s := range r.Survivors {
		if !earlier[s.ID] {
			fresh++
		}
	}
	text := fmt.Sprintf("%d new, %d persisting, %d fixed", fresh, counts[store.Persisting], counts[store.Fixed])
	if n := counts[store.Gone]; n > 0 {
		text += fmt.Sprintf(", %d gone with their code", n)
	}
	if n := counts[store.Waiting]; n > 0 && r.Strategy != "changed" {
		text += fmt.Sprintf(", %d not tested again", n)
	}
	return text
}
