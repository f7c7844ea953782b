// Package gaps groups survivors by their cause. A gap is one weakness of the tests, which one test would close.
//
// A run gives each survivor its gap's id. All else about a gap follows from the records, so a report can make it from any run.
package gaps

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"

	"cerebrum/internal/mutant"
)

// Member is a survivor that has its finding, but no gap yet.
type Member struct {
	Record *mutant.Record
	// IsResult is set if it shows that nothing checks what its function returns.
	IsResult bool
}

// fewestRepeats is in how many functions the same edit must stand in order to be a gap of its own.
const fewestRepeats = 3

type function struct{ file, name string }

func functionOf(r *mutant.Record) function { return function{r.File, r.Function} }

// edit is what survivors in several functions may share.
type edit struct {
	file, rule, code string
	why              mutant.Why
}

// lastCall matches the name of what a statement or an expression calls.
var lastCall = regexp.MustCompile(`(\w+)\([^(]*$`)

// editOf is the zero value where the code says too little, or each place needs an input of its own.
func editOf(r *mutant.Record) edit {
	if m := lastCall.FindStringSubmatch(r.Subject); m != nil && (r.Rule == "statement-deletion" || r.Rule == "dropped-call") {
		return edit{r.File, r.Rule, m[1], r.Why}
	} else if r.Why == mutant.Unchecked && strings.ContainsAny(r.Subject, " (") {
		return edit{r.File, r.Rule, r.Subject, r.Why}
	}
	return edit{}
}

// Assign gives each survivor a gap.
func Assign(members []Member) {
	unchecked, repeats := map[function]bool{}, map[edit]map[string]bool{}
	for _, m := range members {
		r := m.Record
		unchecked[functionOf(r)] = unchecked[functionOf(r)] || m.IsResult
		if repeats[editOf(r)] == nil {
			repeats[editOf(r)] = map[string]bool{}
		}
		repeats[editOf(r)][r.Function] = true
	}
	delete(repeats, edit{})
	isRepeat := func(r *mutant.Record) bool {
		return len(repeats[editOf(r)]) >= fewestRepeats && !unchecked[functionOf(r)]
	}
	for _, m := range members {
		switch r := m.Record; {
		case r.Function == "":
			r.Gap = mutant.GapID(r.File, r.Line)
		case isRepeat(r):
			r.Gap = mutant.GapID(editOf(r))
		default:
			r.Gap = mutant.GapID(functionOf(r))
		}
	}
}

// Gap is also its form in JSON.
type Gap struct {
	ID string `json:"id"`
	// File, Line, Function, Why, Observed and TestFile are its example's. Severity is that of its worst survivor.
	File     string          `json:"file"`
	Line     int             `json:"line"`
	Function string          `json:"function"`
	Severity mutant.Severity `json:"severity"`
	Summary  string          `json:"summary"`
	Why      mutant.Why      `json:"why"`
	Observed string          `json:"observed"`
	Remedy   string          `json:"remedy"`
	TestFile string          `json:"test_file"`
	// Survivors holds their ids, the example's first. Open counts those that want a test, and they lead.
	Survivors []string `json:"survivors"`
	Open      int      `json:"open"`

	// Members are the survivors themselves.
	Members []mutant.Record `json:"-"`
	worth   float64
}

// Example is the survivor that shows it best.
func (g Gap) Example() mutant.Record { return g.Members[0] }

// Of makes the gaps of some survivors, best first. settled reports one that wants no test.
func Of(survivors []mutant.Record, settled func(id string) bool) []Gap {
	all, places := []Gap{}, map[string]int{}
	for _, r := range survivors {
		r = r.WithFinding()
		if _, known := places[r.Gap]; !known {
			places[r.Gap], all = len(all), append(all, Gap{ID: r.Gap})
		}
		all[places[r.Gap]].Members = append(all[places[r.Gap]].Members, r)
	}
	for i := range all {
		all[i].describe(settled)
	}
	Sort(all)
	return all
}

// Sort puts the best first. In a diff, a gap that the change has only come near follows the change's own.
func Sort(all []Gap) {
	slices.SortStableFunc(all, func(a, b Gap) int {
		return cmp.Or(before(a.Open > 0, b.Open > 0), before(a.Example().Gated(), b.Example().Gated()), cmp.Compare(b.worth, a.worth), cmp.Compare(a.File, b.File), a.Line-b.Line)
	})
}

func before(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}

func (g *Gap) describe(settled func(id string) bool) {
	slices.SortStableFunc(g.Members, func(a, b mutant.Record) int {
		return cmp.Or(before(!settled(a.ID), !settled(b.ID)), before(a.Gated(), b.Gated()), cmp.Compare(b.Worth, a.Worth), a.Line-b.Line, a.Column-b.Column)
	})
	example := g.Example()
	g.File, g.Line, g.Function, g.Why, g.Observed, g.TestFile, g.Severity = example.File, example.Line, example.Function, example.Why, example.Observed, example.TestFile, example.Severity
	var functions []string
	for _, r := range g.Members {
		if g.Survivors = append(g.Survivors, r.ID); settled(r.ID) {
			continue
		}
		if g.Open++; !slices.Contains(functions, r.Function) {
			functions = append(functions, r.Function)
		}
		if r.Severity.Weight() > g.Severity.Weight() {
			g.Severity = r.Severity
		}
	}
	// Any one survivor may change nothing that a caller could see, and several lines seldom do. Each adds less than the last.
	for i, r := range g.Lines() {
		g.worth += r.Worth * math.Pow(0.6, float64(i))
	}
	g.Summary, g.Remedy = summary(example, functions), remedy(g.Members[:max(1, g.Open)], example.TestFile)
}

// Lines gives the best open survivor of each line, the example first.
func (g Gap) Lines() (best []mutant.Record) {
	seen := map[int]bool{}
	for _, r := range g.Members[:g.Open] {
		if !seen[r.Line] {
			best, seen[r.Line] = append(best, r), true
		}
	}
	return best
}
