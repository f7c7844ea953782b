package grade

import (
	"cmp"
	"slices"
	"strings"

	"cerebrum/internal/mutant"
)

// A finding is on the spot if it lies within nearLines of the bug, and spans at most widestFinding.
const (
	nearLines     = 3
	widestFinding = 10
)

// Rates sums up a reviewer on some cases. A rate is over the cases that it answered, and nil if there
// are none. Each case counts once, as the share of its takes that were flagged.
type Rates struct {
	Bugs                  int         `json:"bugs"`
	Controls              int         `json:"controls"`
	BugsAnswered          int         `json:"bugs_answered"`
	ControlsAnswered      int         `json:"controls_answered"`
	Detection             *float64    `json:"detection_rate"`
	DetectionInterval     *[2]float64 `json:"detection_interval"`
	FalsePositives        *float64    `json:"false_positive_rate"`
	FalsePositiveInterval *[2]float64 `json:"false_positive_interval"`
}

// Mistake is a miss, a false alarm or a failure to answer, with the reviewer's own words.
type Mistake struct {
	Label
	Said string `json:"said"`
}

// Score is one reviewer's result.
type Score struct {
	Name string `json:"name"`
	Rates
	// Errors counts the takes with no answer, and Extracted those that a model read from prose.
	Errors    int `json:"errors"`
	Extracted int `json:"extracted"`
	// Located is the stricter rate of detection. It is nil unless the findings have places.
	Located         *float64    `json:"located_rate"`
	LocatedInterval *[2]float64 `json:"located_interval"`
	// ByOperator has the controls too, by their kind of rewrite.
	ByOperator map[string]Rates `json:"by_operator"`
	BySeverity map[string]Rates `json:"by_severity"`
	ByTests    map[string]Rates `json:"by_tests"`
	// Doubtful is nil unless some bugs are. Foresight is nil unless there are both real and planted ones.
	Doubtful  *Rates     `json:"doubtful,omitempty"`
	Foresight *Foresight `json:"foresight,omitempty"`
	// Flips is the share of the cases with several takes on which those differ.
	Flips           *float64  `json:"flip_rate"`
	MedianSeconds   float64   `json:"median_seconds"`
	SecondsPerCatch *float64  `json:"seconds_per_catch"`
	CostUSD         float64   `json:"cost_usd"`
	CostPerCatch    *float64  `json:"cost_per_catch_usd"`
	Misses          []Mistake `json:"misses"`
	FalseAlarms     []Mistake `json:"false_alarms"`
	Failures        []Mistake `json:"failures"`

	// flagged and located hold each answered case's share.
	flagged, located map[string]float64
}

// Scored scores a reviewer's answers. Findings below least do not count; one with no severity does.
func Scored(name string, cases []Case, answers []Answer, least mutant.Severity) Score {
	s := Score{Name: name, Misses: []Mistake{}, FalseAlarms: []Mistake{}, Failures: []Mistake{}, flagged: map[string]float64{}}
	takes := map[string][]Answer{}
	for _, a := range slices.SortedStableFunc(slices.Values(answers), func(a, b Answer) int { return a.Take - b.Take }) {
		takes[a.Case] = append(takes[a.Case], a)
	}
	findings := func(a Answer) []Finding {
		return slices.DeleteFunc(slices.Clone(a.Findings), func(f Finding) bool { return least != "" && f.Severity != "" && f.Severity.Weight() < least.Weight() })
	}
	var flips, repeated, catches float64
	for _, c := range Distinct(cases) {
		var flags, answered float64
		var wrong *Answer
		for _, a := range takes[c.Name] {
			if a.Error != "" {
				s.Errors, s.Failures = s.Errors+1, append(s.Failures, c.mistake(a.Error))
				continue
			}
			flagged := len(findings(a)) > 0
			if answered++; flagged {
				flags++
			}
			if flagged != c.Bug {
				wrong = cmp.Or(wrong, &a)
			}
		}
		if answered > 0 {
			s.flagged[c.Name] = flags / answered
		}
		if answered > 1 {
			if repeated++; flags > 0 && flags < answered {
				flips++
			}
		}
		if c.Doubtful {
			continue
		} else if c.Bug {
			catches += flags
		}
		if wrong != nil && c.Bug {
			s.Misses = append(s.Misses, c.mistake(wrong.words()))
		} else if wrong != nil {
			s.FalseAlarms = append(s.FalseAlarms, c.mistake(wrong.words()))
		}
	}
	slices.SortStableFunc(s.Misses, func(a, b Mistake) int { return b.Severity.Weight() - a.Severity.Weight() })
	if doubtful := slices.DeleteFunc(slices.Clone(cases), func(c Case) bool { return !c.Doubtful }); len(doubtful) > 0 {
		s.Doubtful = new(s.rates(doubtful))
	}
	cases = counted(cases)
	s.Foresight = s.foresight(cases)
	s.Rates, s.Flips = s.rates(cases), mutant.Ratio(flips, repeated)
	s.ByOperator = s.ratesBy(cases, func(c Case) string { return c.Operator })
	s.BySeverity = s.ratesBy(cases, func(c Case) string { return string(c.Severity) })
	s.ByTests = s.ratesBy(cases, func(c Case) string { return c.Tests })
	s.bill(answers, catches)
	s.locate(cases, takes, findings)
	return s
}

// longestShown bounds, in bytes, the change that a mistake shows.
const longestShown = 16 << 10

// mistake shows a control that is no edit of ours by its whole change.
func (c Case) mistake(said string) Mistake {
	if c.Diff == "" {
		c.Diff = mutant.Text([]byte(c.Change.Diff()))
		if len(c.Diff) > longestShown {
			c.Diff = c.Diff[:strings.LastIndexByte(c.Diff[:longestShown], '\n')+1] + "[the rest is left out]\n"
		}
	}
	return Mistake{c.Label, said}
}

func (a Answer) words() string {
	var parts []string
	for _, f := range a.Findings[:min(len(a.Findings), 3)] {
		parts = append(parts, f.Message)
	}
	return cmp.Or(strings.Join(parts, " / "), a.Remark)
}

func (s *Score) bill(answers []Answer, catches float64) {
	var seconds []float64
	total := 0.0
	for _, a := range answers {
		if s.CostUSD, total = s.CostUSD+a.CostUSD, total+a.Seconds; a.Error == "" {
			seconds = append(seconds, a.Seconds)
		}
		if a.Extracted {
			s.Extracted++
		}
	}
	if slices.Sort(seconds); seconds != nil {
		s.MedianSeconds = seconds[len(seconds)/2]
	}
	s.CostPerCatch, s.SecondsPerCatch = mutant.Ratio(s.CostUSD, catches), mutant.Ratio(total, catches)
}

// rate is the mean of the shares of the bugs, or of the controls.
func rate(cases []Case, shares map[string]float64, bug bool) (all, answered int, p *float64, interval *[2]float64) {
	sum := 0.0
	for _, c := range cases {
		if share, known := shares[c.Name]; c.Bug == bug {
			if all, sum = all+1, sum+share; known {
				answered++
			}
		}
	}
	if p = mutant.Ratio(sum, float64(answered)); p != nil {
		interval = new(mutant.Wilson(*p, float64(answered)))
	}
	return all, answered, p, interval
}

func (s *Score) rates(cases []Case) (r Rates) {
	r.Bugs, r.BugsAnswered, r.Detection, r.DetectionInterval = rate(cases, s.flagged, true)
	r.Controls, r.ControlsAnswered, r.FalsePositives, r.FalsePositiveInterval = rate(cases, s.flagged, false)
	return r
}

func (s *Score) ratesBy(cases []Case, key func(Case) string) map[string]Rates {
	groups, rates := map[string][]Case{}, map[string]Rates{}
	for _, c := range cases {
		groups[key(c)] = append(groups[key(c)], c)
	}
	for name, group := range groups {
		if name != "" {
			rates[name] = s.rates(group)
		}
	}
	return rates
}

// locate works out the stricter rate, for a reviewer most of whose findings have a place. A bug whose
// twin has no answer has no part in it.
func (s *Score) locate(cases []Case, takes map[string][]Answer, counted func(Answer) []Finding) {
	placed := 0
	for _, answers := range takes {
		for _, a := range answers {
			for _, f := range a.Findings {
				if placed--; f.Line > 0 && f.File != "" {
					placed += 2
				}
			}
		}
	}
	if placed <= 0 {
		return
	}
	s.located = map[string]float64{}
	for _, c := range cases {
		if _, twinAnswered := s.flagged[c.Twin]; !c.Bug || c.Twin != "" && !twinAnswered {
			continue
		}
		var onTwin []Finding
		for _, a := range takes[c.Twin] {
			onTwin = append(onTwin, counted(a)...)
		}
		var hits, answered float64
		for _, a := range takes[c.Name] {
			if a.Error != "" {
				continue
			}
			if answered++; slices.ContainsFunc(counted(a), func(f Finding) bool { return f.pointsAt(c.Label) && !slices.ContainsFunc(onTwin, f.same) }) {
				hits++
			}
			s.located[c.Name] = hits / answered
		}
	}
	_, _, s.Located, s.LocatedInterval = rate(cases, s.located, true)
}

// samePath allows for a diff's "b/", and for the directory that an exported case was reviewed in.
func samePath(a, b string) bool {
	return a == b || strings.HasSuffix(a, "/"+b) || strings.HasSuffix(b, "/"+a) && strings.HasPrefix(b, "/")
}

func (f Finding) within(lines, first, last int) bool {
	return f.Line-lines <= last && first <= f.LastLine+lines
}

func (f Finding) pointsAt(bug Label) bool {
	return f.Line > 0 && samePath(f.File, bug.File) && f.LastLine-f.Line < widestFinding && f.within(nearLines, bug.Line, bug.LastLine)
}

// same takes two findings for one if they share a line, or are near each other with the same words.
func (f Finding) same(other Finding) bool {
	sameFile := f.File == other.File || lastElement(f.File) == lastElement(other.File)
	return sameFile && (f.within(0, other.Line, other.LastLine) || f.Message == other.Message && f.within(nearLines, other.Line, other.LastLine))
}

func lastElement(name string) string { return name[strings.LastIndexByte(name, '/')+1:] }
