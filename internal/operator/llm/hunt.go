package llm

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"slices"
	"strings"

	"cerebrum/internal/model"
	"cerebrum/internal/mutant"
	"cerebrum/internal/prompt"
	"cerebrum/internal/syntax"
)

// Lead is a function in which the model is to choose a line, with what is known of its tests.
type Lead struct {
	// File is relative to the project root.
	File, Function string
	Span           syntax.Span
	// Targets are its statements that may be changed.
	Targets []Target
	// Tests hold their code, Callers a line each, and Fixes a commit's subject and changes each. The most telling come first.
	Tests, Callers, Fixes []string
	// Caught and Missed are its mutants that have a verdict, likewise.
	Caught, Missed []mutant.Mutant
}

// How much of a lead is shown, where there is room.
const (
	testsShown, callersShown, fixesShown, verdictsShown = 3, 3, 2, 6
	// roomyContext is the least SourceBytes for all that. Below it, one of each is shown.
	roomyContext = 8 << 10
)

type shownLead struct {
	Number                                 int
	File, Function, Source, Callers, Fixes string
	Tests, Caught, Missed                  []string
}

func (s shownLead) size() int {
	return len(s.Source) + len(s.Callers) + len(s.Fixes) + len(strings.Join(slices.Concat(s.Tests, s.Caught, s.Missed), ""))
}

func (o *Operator) show(l Lead, f *syntax.File) shownLead {
	size := o.Client.SourceBytes()
	first := func(n int) int {
		if size < roomyContext {
			return (n + 2) / 3
		}
		return n
	}
	s := shownLead{File: l.File, Function: prompt.Sentence(l.Function), Source: prompt.Function(f, l.Span, size)}
	for _, test := range l.Tests[:min(len(l.Tests), first(testsShown))] {
		s.Tests = append(s.Tests, prompt.Quote(test, max(400, size/24)))
	}
	s.Callers = prompt.Quote(strings.Join(l.Callers[:min(len(l.Callers), first(callersShown))], "\n"), max(200, size/40))
	for _, fix := range l.Fixes[:min(len(l.Fixes), first(fixesShown))] {
		s.Fixes += prompt.Quote(fix, max(200, size/40))
	}
	verdicts := func(all []mutant.Mutant) (lines []string) {
		for _, m := range all[:min(len(all), first(verdictsShown))] {
			if _, spelled := m.Propose(nil).Forced(); spelled != "" {
				m.Replacement = spelled
			}
			lines = append(lines, fmt.Sprintf("line %d: `%.100s` changed to `%.100s`", m.Line, prompt.Sentence(m.Original), prompt.Sentence(m.Replacement)))
		}
		return lines
	}
	s.Caught, s.Missed = verdicts(l.Caught), verdicts(l.Missed)
	return s
}

// huntCall is the leads of one call, which may be of several files.
type huntCall struct {
	leads   []Lead
	files   []*syntax.File
	request model.Request
}

// LeadsInCall is the most that one call takes.
func (o *Operator) LeadsInCall() int { return max(1, min(batchTargets, batchMutants/o.perTarget())) }

// huntCalls fills calls in the leads' order. Together, those of a call may take somewhat more room than one file.
func (o *Operator) huntCalls(leads []Lead) (calls []huntCall, err error) {
	var shown [][]shownLead
	room := 0
	for _, l := range leads {
		f, err := o.Open(l.File)
		if err != nil {
			return nil, err
		}
		s, last := o.show(l, f), len(calls)-1
		if last < 0 || len(shown[last]) == o.LeadsInCall() || s.size() > room {
			calls, shown, room, last = append(calls, huntCall{}), append(shown, nil), o.Client.SourceBytes()*5/3, last+1
		}
		s.Number, room = len(shown[last])+1, room-s.size()
		calls[last].leads, calls[last].files, shown[last] = append(calls[last].leads, l), append(calls[last].files, f), append(shown[last], s)
	}
	for i := range calls {
		if calls[i].request, err = prompts.Render("hunt", map[string]any{"Leads": shown[i], "Focus": o.Focus, "PerTarget": o.perTarget()}); err != nil {
			return nil, err
		}
		calls[i].request.MostItems = len(shown[i]) * o.perTarget()
	}
	return calls, nil
}

// Hunt yields one Proposal for each lead, in order. Its Target is the statement of its first mutant. Errors and calls are as in Propose.
func (o *Operator) Hunt(ctx context.Context, leads []Lead) iter.Seq2[Proposal, error] {
	return func(yield func(Proposal, error) bool) {
		calls, err := o.huntCalls(leads)
		if err != nil {
			yield(Proposal{}, err)
			return
		}
		ctx, cancel := context.WithCancel(ctx)
		var started []*model.Call
		defer func() {
			cancel()
			for _, call := range started {
				<-call.Done()
			}
		}()
		for i, c := range calls {
			for len(started) < min(len(calls), i+o.Client.Parallelism()) {
				started = append(started, o.Client.Start(ctx, calls[len(started)].request))
			}
			r, failure := wait(started[i])
			cause, skippable := model.CauseOf(failure)
			if failure != nil && !skippable || ctx.Err() != nil {
				yield(Proposal{}, cmp.Or(ctx.Err(), failure))
				return
			}
			for n := range c.leads {
				p := Proposal{Skipped: []string{cause}, Failure: failure}
				if failure == nil {
					p = c.proposal(n, r, o.perTarget())
				}
				if !yield(p, nil) {
					return
				}
			}
		}
	}
}

// owner is the lead that an item is for: the one that it names, unless its line lies only in another.
func (c huntCall) owner(raw json.RawMessage) int {
	var it struct{ Function, Line int }
	_ = json.Unmarshal(raw, &it) // The sorter counts it as malformed.
	named := min(max(it.Function, 1), len(c.leads)) - 1
	holds := func(n int) bool {
		first, _ := c.files[n].Position(c.leads[n].Span.Start)
		last, _ := c.files[n].Position(c.leads[n].Span.End)
		return first <= it.Line && it.Line <= last
	}
	for n := range c.leads {
		if !holds(named) && holds(n) {
			return n
		}
	}
	return named
}

func (c huntCall) proposal(n int, r reply, most int) (all Proposal) {
	l, f := c.leads[n], c.files[n]
	s := newSorter(f, l.Targets)
	for _, raw := range r.Mutants {
		if c.owner(raw) == n {
			s.add(raw)
		}
	}
	for _, p := range s.proposals {
		all.Edits, all.Skipped = all.Edits+len(p.Mutants)+len(p.Invalid)+len(p.Skipped), append(all.Skipped, p.Skipped...)
		for _, m := range p.Mutants {
			if slices.ContainsFunc(slices.Concat(l.Caught, l.Missed), func(known mutant.Mutant) bool { return sameEffect(f, known, m) }) {
				all.skip(Duplicate)
			} else if all.Mutants = append(all.Mutants, m); len(all.Mutants) == 1 {
				all.Target = p.Target
			}
		}
		if all.Invalid = append(all.Invalid, p.Invalid...); p.Invalid != nil && all.Target.File == "" {
			all.Target = p.Target
		}
	}
	all.limit(most)
	return all
}

// concernRequest lists as many of some functions' first lines as there is room for.
func (o *Operator) concernRequest(heads []string) (model.Request, error) {
	var shown []string
	for room := o.Client.SourceBytes(); room > 0 && len(shown) < len(heads); room -= len(shown[len(shown)-1]) {
		shown = append(shown, fmt.Sprintf("%d | %.160s", len(shown)+1, prompt.Sentence(heads[len(shown)])))
	}
	return prompts.Render("concern", map[string]any{"Heads": shown, "Focus": o.Focus})
}

// Concerned gives the indexes of the functions that bear on the focus.
func (o *Operator) Concerned(ctx context.Context, heads []string) (indexes []int, err error) {
	request, err := o.concernRequest(heads)
	var r struct{ Functions []int }
	if err == nil {
		err = o.Client.Ask(ctx, request, &r)
	}
	for _, n := range r.Functions {
		if 1 <= n && n <= len(heads) {
			indexes = append(indexes, n-1)
		}
	}
	return indexes, err
}
