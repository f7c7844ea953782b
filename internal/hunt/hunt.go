// Package hunt decides which functions a model is shown under the strategy of that name, and what it is told of each.
//
// The rules' mutants are tested first, which costs no call. A function is worth more the more of those survive, the larger
// it is and the fewer tests run it. Each verdict on the model's own bugs then changes the order, and goes into the next prompt.
package hunt

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"cerebrum/internal/evidence"
	"cerebrum/internal/mutant"
	"cerebrum/internal/operator/llm"
	"cerebrum/internal/project"
	"cerebrum/internal/syntax"
)

// function is a lead with what decides its turn.
type function struct {
	lead llm.Lead
	file *syntax.File
	// tests are those that the trace saw run it.
	tests []*evidence.Test
	// worth shrinks with each turn.
	worth float64
	turns int
}

// Map is a module's functions. It is not safe for concurrent use.
type Map struct {
	module    *project.Module
	functions []*function
	byFile    map[string][]*function
	// callers is nil until it is needed.
	callers map[string][]string
}

// New maps the functions that hold targets. statements lists those of a file. suite may be nil.
func New(m *project.Module, statements func(name string) ([]llm.Target, error), suite *evidence.Suite) (*Map, error) {
	h := &Map{module: m, byFile: map[string][]*function{}}
	for _, name := range m.Files {
		targets, err := statements(name)
		if err != nil {
			return nil, err
		}
		for _, t := range targets {
			f, _ := m.Parse(name) // It has targets.
			h.add(f, t)
		}
	}
	for i := range cmp.Or(suite, &evidence.Suite{}).Tests {
		h.addTest(&suite.Tests[i])
	}
	return h, nil
}

func (h *Map) add(f *syntax.File, t llm.Target) {
	fn := h.around(t.File, t.Start)
	if fn == nil {
		name, owner := f.Owner(t.Start)
		span := syntax.Span{Start: t.Start, End: t.End}
		if owner.Is(syntax.Function) {
			span = owner.Span
		}
		fn = &function{lead: llm.Lead{File: t.File, Function: cmp.Or(name, "the top level"), Span: span}, file: f}
		h.functions, h.byFile[t.File] = append(h.functions, fn), append(h.byFile[t.File], fn)
	}
	fn.lead.Targets = append(fn.lead.Targets, t)
}

// around returns nil if no function holds an offset.
func (h *Map) around(file string, offset int) *function {
	for _, fn := range slices.Backward(h.byFile[file]) {
		if fn.lead.Span.Contains(offset) {
			return fn
		}
	}
	return nil
}

func (h *Map) addTest(test *evidence.Test) {
	for name, lines := range test.Executed {
		for _, fn := range h.byFile[h.module.Project.InProject(name)] {
			first, _ := fn.file.Position(fn.lead.Span.Start)
			last, _ := fn.file.Position(fn.lead.Span.End - 1)
			if at, _ := slices.BinarySearch(lines, first); test.ID.Name != "" && at < len(lines) && lines[at] <= last {
				fn.tests = append(fn.tests, test)
			}
		}
	}
}

// Learn takes in a verdict. The model's own come before the rules' in what it is told.
func (h *Map) Learn(m mutant.Mutant, status mutant.Status) {
	fn := h.around(m.File, m.Offset)
	if fn == nil || !status.Scored() {
		return
	}
	known := &fn.lead.Caught
	if status == mutant.Survived {
		known = &fn.lead.Missed
	}
	if m.Origin == mutant.FromRules {
		*known = append(*known, m)
		return
	}
	*known = slices.Insert(*known, 0, m)
	if status == mutant.Survived {
		fn.worth *= afterSurvivor
	}
}

// What a turn leaves of a function's worth, and what is left of that once it has shown its gap.
const afterTurn, afterSurvivor = 0.4, 0.2

// Rank sets the order from the rules' verdicts.
func (h *Map) Rank() {
	for _, fn := range h.functions {
		missed, tried := float64(len(fn.lead.Missed)), float64(len(fn.lead.Missed)+len(fn.lead.Caught))
		// A function on which no rule had a hold is neither weak nor strong.
		weakness := (missed + 0.25) / (tried + 1)
		fn.worth = math.Sqrt(weakness) * math.Log2(2+missed) * math.Log2(1+float64(len(fn.lead.Targets))) / math.Pow(float64(1+len(fn.tests)), 0.1)
		fn.lead.Caught, fn.lead.Missed = spread(fn.lead.Caught), spread(fn.lead.Missed)
	}
	h.sort()
}

// spread puts one mutant of each line first, so that a few say the most.
func spread(all []mutant.Mutant) []mutant.Mutant {
	slices.SortStableFunc(all, func(a, b mutant.Mutant) int {
		return cmp.Or(a.Offset-b.Offset, strings.Compare(a.Replacement, b.Replacement))
	})
	var firsts, others []mutant.Mutant
	for i, m := range all {
		if i > 0 && all[i-1].Line == m.Line {
			others = append(others, m)
		} else {
			firsts = append(firsts, m)
		}
	}
	return append(firsts, others...)
}

func (h *Map) sort() {
	slices.SortStableFunc(h.functions, func(a, b *function) int { return cmp.Compare(b.worth, a.worth) })
}

// Heads gives each function's file and first line, the most worthwhile first.
func (h *Map) Heads() (heads []string) {
	for _, fn := range h.functions {
		heads = append(heads, fn.lead.File+", "+fn.lead.Function+": "+fn.file.RestOfLine(fn.lead.Span.Start))
	}
	return heads
}

// Keep leaves only some of the functions, by their places in Heads.
func (h *Map) Keep(indexes []int) {
	var kept []*function
	for _, i := range evidence.Union(indexes) {
		kept = append(kept, h.functions[i])
	}
	h.functions = kept
}

// Turns is how many leads it can give in all. A function has no more turns than statements.
func (h *Map) Turns() (n int) {
	for _, fn := range h.functions {
		n += fn.turnsLeft()
	}
	return n
}

func (fn *function) turnsLeft() int {
	const most = 3
	return min(most, len(fn.lead.Targets)) - fn.turns
}

// Next gives up to n different functions their turn.
func (h *Map) Next(ctx context.Context, n int) (leads []llm.Lead) {
	h.sort()
	var chosen []*function
	for _, fn := range h.functions {
		if len(chosen) < n && fn.turnsLeft() > 0 {
			chosen, fn.turns, fn.worth = append(chosen, fn), fn.turns+1, fn.worth*afterTurn
		}
	}
	h.describe(ctx, slices.DeleteFunc(slices.Clone(chosen), func(fn *function) bool { return fn.turns > 1 }))
	for _, fn := range chosen {
		leads = append(leads, fn.lead)
	}
	return leads
}
