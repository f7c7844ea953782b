package jvm

import (
	"context"
	"encoding/json"
	"path"
	"slices"
	"strings"
	"time"

	"cerebrum/internal/runner"
	"cerebrum/internal/runner/helper"
	"cerebrum/internal/runner/host"
	"cerebrum/internal/syntax"
)

// compiled is the compiler's word on a mutant. Unless it changes Declarations, one of Marks must run for a test to notice it.
type compiled struct {
	Invalid, Output, Unsure string
	Marks                   []int
	Declarations            bool
	Classes                 []json.RawMessage
}

// planned is a mutant with the steps that each suite runs for it.
type planned struct {
	source     source
	compiled   compiled
	selections map[*suite]selection
}

// selection is some of a suite's steps: those that reach a mutant, the earlier ones that leave something behind, and all from one on.
type selection struct {
	wanted []bool
	from   int
}

func (s *suite) indexes(sel selection) (chosen []int) {
	last := len(s.steps) - 1
	for sel.from == len(s.steps) && last >= 0 && !sel.wanted[last] {
		last--
	}
	for i, st := range s.steps[:last+1] {
		if i >= sel.from || sel.wanted[i] || st.leaves || s.entangled {
			chosen = append(chosen, i)
		}
	}
	return chosen
}

func overlap(sorted, others []int) bool {
	return slices.ContainsFunc(others, func(mark int) bool {
		_, found := slices.BinarySearch(sorted, mark)
		return found
	})
}

// selectFor runs everything after a point at which the mutant may leave what cannot be compared with the trace. reached is false
// if no step can notice it.
func (s *suite) selectFor(c compiled) (sel selection, reached bool) {
	sel = selection{make([]bool, len(s.steps)), len(s.steps)}
	if c.Declarations || overlap(s.outside.Marks, c.Marks) || overlap(s.outside.AtLoad, c.Marks) {
		sel.from = 0
	}
	for i, st := range s.steps {
		atLoad := overlap(st.AtLoad, c.Marks)
		sel.wanted[i] = atLoad || overlap(st.Marks, c.Marks)
		if atLoad || sel.wanted[i] && (st.ReachesOut || st.State == unknownState || s.entangled) {
			sel.from = min(sel.from, i)
		}
	}
	return sel, sel.from < len(s.steps) || slices.Contains(sel.wanted, true)
}

func (s *suite) took(chosen []int) (sum time.Duration) {
	for _, i := range chosen {
		sum += s.steps[i].Nanos
	}
	return sum + s.outside.Nanos
}

func (t *tool) Plan(ctx context.Context, worker int, m runner.Mutant) (plan runner.Plan, err error) {
	w := t.workers[worker]
	src, known := w.index.Sources[w.host.Path(m.Path)]
	if !known || src.Base == 0 {
		return plan, runner.Unsure("the build was not seen to make classes of its file")
	}
	function := functionAround(t.module.Parse(m.Path), m)
	c, err := w.compile(ctx, m, function != "")
	switch {
	case err != nil:
		return plan, err
	case c.Unsure != "":
		return plan, runner.Unsure(c.Unsure)
	case c.Invalid != "":
		return runner.Plan{Invalid: "it does not compile: " + c.Invalid, Output: c.Output}, nil
	}
	plan = runner.Plan{Function: function, Doubt: w.doubt(m.Path, src)}
	plan.Equivalent = len(c.Marks) == 0 && !c.Declarations && plan.Doubt == ""
	w.present = planned{src, c, map[*suite]selection{}}
	for _, s := range w.suites {
		sel, reached := s.selectFor(c)
		if !reached || !w.loads(s, src.Unit) {
			continue
		}
		part := runner.Part{Name: s.name, Took: s.took(s.indexes(sel))}
		for i, st := range s.steps {
			plan.AtLoad = plan.AtLoad || sel.from == 0 || overlap(st.AtLoad, c.Marks)
			for _, test := range st.Tests {
				if sel.wanted[i] || plan.AtLoad && i >= sel.from {
					part.Reached = append(part.Reached, s.ids[test.ID])
				}
			}
		}
		plan.Parts, w.present.selections[s] = append(plan.Parts, part), sel
	}
	return plan, nil
}

// functionAround names the outermost method or constructor whose body holds all of a mutant, or is "".
func functionAround(f *syntax.File, m runner.Mutant) (name string) {
	if f == nil {
		return ""
	}
	start, end := m.Edit.Changed()
	for n := f.Root().At(start); n != nil; n = n.Parent {
		if body := n.Child(syntax.Body); n.Is(syntax.Function) && body != nil && body.Start < start && end < body.End {
			name = f.Text(n.Child(syntax.Label))
		}
	}
	return name
}

func (w *worker) compile(ctx context.Context, m runner.Mutant, inBody bool) (c compiled, err error) {
	text, err := w.snapshot.Read(m.Path)
	if err != nil {
		return c, err
	} else if err := w.mend(); err != nil {
		return c, err
	}
	lines := strings.Count(m.Edit.Original, "\n")
	request := map[string]any{
		"file": w.host.Path(m.Path), "text": m.Edit.Apply(text), "inBody": inBody,
		"first": m.Edit.Line, "last": m.Edit.Line + lines, "growth": strings.Count(m.Edit.Replacement, "\n") - lines,
	}
	return c, w.compiler.call(ctx, func() (*helper.Process, error) { return w.startCompiler(ctx) }, request, &c, host.BuildLimits.Time)
}

// doubt says how a test may notice a mutant of a file without running it here, or is "".
func (w *worker) doubt(name string, src source) string {
	isOwn := func(file string) bool {
		return w.named(file) == name || path.Ext(file) == ".class" && slices.ContainsFunc(src.Classes, func(class string) bool { return strings.HasSuffix(file, "/"+class+".class") })
	}
	reads := func(st step) bool { return slices.ContainsFunc(st.Read, isOwn) }
	for _, s := range w.suites {
		if s.startsProcess() {
			return "a test starts a process"
		} else if reads(s.outside) || slices.ContainsFunc(s.steps, reads) {
			return "a test reads its source or its class file"
		}
	}
	return ""
}
