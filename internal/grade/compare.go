package grade

import (
	"fmt"
	"math"

	"cerebrum/internal/mutant"
)

// CannotTell is the verdict on a difference whose interval holds 0.
const CannotTell = "cannot tell"

// Comparison is the difference between two reviewers in one rate, on the cases that both answered.
type Comparison struct {
	A    string `json:"a"`
	B    string `json:"b"`
	Rate string `json:"rate"`
	// Difference is A's rate less B's.
	Difference float64    `json:"difference"`
	Interval   [2]float64 `json:"interval"`
	Cases      int        `json:"cases"`
	// Groups counts the commits and functions that those come from.
	Groups int `json:"groups"`
	// Verdict is "higher" or "lower", said of A, or CannotTell. Needed is then how many cases, each of another group, would
	// settle it if the answers went on so. It is 0 if no likely number would.
	Verdict string `json:"verdict"`
	Needed  int    `json:"cases_needed,omitempty"`
}

// Compare compares each two reviewers on each rate that both have.
func Compare(cases []Case, scores []Score) []Comparison {
	all, cases := []Comparison{}, counted(cases)
	for i, a := range scores {
		for _, b := range scores[i+1:] {
			for _, r := range []struct {
				name string
				bug  bool
				a, b map[string]float64
			}{{"detection_rate", true, a.flagged, b.flagged}, {"false_positive_rate", false, a.flagged, b.flagged}, {"located_rate", true, a.located, b.located}} {
				var pairs []pair
				for _, c := range cases {
					x, hasX := r.a[c.Name]
					if y, hasY := r.b[c.Name]; hasX && hasY && c.Bug == r.bug {
						pairs = append(pairs, pair{x, y, c.Group})
					}
				}
				if pairs != nil {
					all = append(all, compare(Comparison{A: a.Name, B: b.Name, Rate: r.name}, pairs))
				}
			}
		}
	}
	return all
}

type pair struct {
	a, b  float64
	group string
}

func compare(c Comparison, pairs []pair) Comparison {
	var both, onlyA, onlyB, neither float64
	groups := map[string]bool{}
	for _, p := range pairs {
		groups[p.group] = true
		both, onlyA, onlyB, neither = both+p.a*p.b, onlyA+p.a*(1-p.b), onlyB+(1-p.a)*p.b, neither+(1-p.a)*(1-p.b)
	}
	c.Cases, c.Difference, c.Interval, c.Verdict = len(pairs), (onlyA-onlyB)/float64(len(pairs)), [2]float64{-1, 1}, CannotTell
	if effect, known := designEffect(pairs, c.Difference); known {
		c.Interval = newcombe(both/effect, onlyA/effect, onlyB/effect, neither/effect)
	}
	c.Groups, c.Verdict = len(groups), verdict(c.Interval)
	const mostAsked = 2000
	for n := c.Groups + 1; c.Verdict == CannotTell && c.Needed == 0 && n <= mostAsked; n++ {
		if scale := float64(n) / float64(c.Cases); verdict(newcombe(both*scale, onlyA*scale, onlyB*scale, neither*scale)) != CannotTell {
			c.Needed = n
		}
	}
	return c
}

func verdict(interval [2]float64) string {
	switch {
	case interval[0] > 0:
		return "higher"
	case interval[1] < 0:
		return "lower"
	}
	return CannotTell
}

// Foresight says whether a reviewer's rate on planted bugs foretells that on real ones.
type Foresight struct {
	Planted Rates `json:"planted"`
	Real    Rates `json:"real"`
	// Difference is the rate of detection on planted bugs less that on real ones.
	Difference float64    `json:"difference"`
	Interval   [2]float64 `json:"interval"`
	// Verdict is Foretells, or else as in Comparison, said of the planted ones.
	Verdict string `json:"verdict"`
}

// Foretells is the verdict on two rates that are within Near of each other.
const (
	Foretells = "foretells"
	Near      = 0.2
)

// foresight has Newcombe's interval for independent shares (Statistics in Medicine 17, 1998, method 10).
func (s *Score) foresight(cases []Case) *Foresight {
	by := s.ratesBy(cases, func(c Case) string { return fmt.Sprint(c.Kind == Fix) })
	f := &Foresight{Planted: by["false"], Real: by["true"]}
	if f.Planted.Detection == nil || f.Real.Detection == nil {
		return nil
	}
	a, b, ofA, ofB := *f.Planted.Detection, *f.Real.Detection, f.Planted.DetectionInterval, f.Real.DetectionInterval
	f.Difference, f.Interval = a-b, [2]float64{a - b - math.Hypot(a-ofA[0], ofB[1]-b), a - b + math.Hypot(ofA[1]-a, b-ofB[0])}
	if f.Verdict = verdict(f.Interval); -Near < f.Interval[0] && f.Interval[1] < Near {
		f.Verdict = Foretells
	}
	return f
}

// newcombe is the 95% interval of the difference between paired shares, by Newcombe's square-and-add
// method with his correction to the correlation (Statistics in Medicine 17, 1998, method 10).
func newcombe(both, onlyA, onlyB, neither float64) [2]float64 {
	n := both + onlyA + onlyB + neither
	a, b := (both+onlyA)/n, (both+onlyB)/n
	ofA, ofB := mutant.Wilson(a, n), mutant.Wilson(b, n)
	phi := 0.0
	if margins := (both + onlyA) * (onlyB + neither) * (both + onlyB) * (onlyA + neither); margins > 0 {
		if phi = both*neither - onlyA*onlyB; phi > 0 {
			phi = max(0, phi-n/2)
		}
		phi /= math.Sqrt(margins)
	}
	reach := func(x, y float64) float64 { return math.Sqrt(max(0, x*x-2*phi*x*y+y*y)) }
	return [2]float64{max(-1, a-b-reach(a-ofA[0], ofB[1]-b)), min(1, a-b+reach(ofA[1]-a, b-ofB[0]))}
}

// designEffect is how many cases are worth one independent case: the variance of the difference
// between groups over that between cases, and never below 1. known is false with too few groups.
func designEffect(pairs []pair, mean float64) (effect float64, known bool) {
	sums, sizes := map[string]float64{}, map[string]float64{}
	var between, within, squaredSizes float64
	for _, p := range pairs {
		d := p.a - p.b - mean
		sums[p.group], sizes[p.group], within = sums[p.group]+d, sizes[p.group]+1, within+d*d
	}
	for group, sum := range sums {
		between, squaredSizes = between+sum*sum, squaredSizes+sizes[group]*sizes[group]
	}
	n, k := float64(len(pairs)), float64(len(sums))
	switch {
	case k == n:
		return 1, true
	case k < 3:
		return 0, false
	case within < 1e-9:
		// Every case says the same, so nothing shows that a group is more than one case.
		return squaredSizes / n, true
	}
	// That variance is itself estimated from k groups, as in Student's t, here by its series in z.
	const z = 1.959963984540054
	t := z + (z*z*z+z)/(4*(k-1)) + (5*math.Pow(z, 5)+16*z*z*z+3*z)/(96*(k-1)*(k-1))
	return max(1, between/within*k/(k-1)*(n-1)/n*t*t/(z*z)), true
}
