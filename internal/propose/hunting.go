package propose

import (
	"cmp"
	"context"
	"fmt"

	"cerebrum/internal/evidence"
	"cerebrum/internal/hunt"
	"cerebrum/internal/model"
	"cerebrum/internal/mutant"
	"cerebrum/internal/project"
)

// How many of the rules' mutants are tested before a hunt, under a fast runner and where each costs a whole suite.
const scoutedFast, scoutedSlowly = 2000, 100

// huntRounds is into how many parts a hunt's cap is cut. Each learns from the last.
const huntRounds = 3

// Hunts reports whether a model is to choose its own lines. Scouts and Study must then come before Supply.
func (p *Picker) Hunts() bool {
	return p.project.Config.Targeting.Strategy == project.StrategyHunt && p.want.ModelWrites() && !p.Single
}

// Scouts supplies the rules' mutants whose verdicts show where the tests are weak. They are the same whatever the seed, so
// that the cache has them next time.
func (p *Picker) Scouts(fast bool) Supply {
	rules := NewPicker(p.Module, Request{}, p.events)
	from := rules.fromRules(map[bool]int{true: scoutedFast, false: scoutedSlowly}[fast])
	from.Module, from.Skipped = p.Module, rules.Skipped
	return from
}

// Study takes in those verdicts. suite may be nil.
func (p *Picker) Study(scouted []Outcome, suite *evidence.Suite) (err error) {
	if p.weak, err = hunt.New(p.Module, p.Statements, suite); err != nil {
		return err
	}
	for _, o := range scouted {
		p.weak.Learn(o.Candidate.Mutant, o.Record.Status)
	}
	p.weak.Rank()
	return nil
}

// narrowToFocus keeps the functions that the model takes to bear on the focus, if there is one.
func (p *Picker) narrowToFocus(ctx context.Context) error {
	operator, heads := p.operator(1), p.weak.Heads()
	if operator.Focus == "" || heads == nil {
		return nil
	}
	p.events.Step(fmt.Sprintf("asking %s which functions bear on the focus", p.want.Client.Name()))
	concerned, err := operator.Concerned(ctx, heads)
	switch _, skippable := model.CauseOf(err); {
	case err != nil && !skippable:
		return cmp.Or(ctx.Err(), error(ModelError{err}))
	case err != nil:
		p.events.Warn("the functions are chosen without the focus: " + err.Error())
	case concerned == nil:
		p.events.Warn("the model finds no function that bears on the focus, so they are chosen without it")
	default:
		p.weak.Keep(concerned)
	}
	return nil
}

// hunting is a model's supply of mutants on lines of its own choice. It repairs them as any other does.
type hunting struct {
	writing *writing
	// round is how many functions one takes, and learned marks the mutants whose verdict the map has.
	round   int
	learned map[string]bool
}

func (p *Picker) fromHunt(ctx context.Context, limit int) Supply {
	each, turns := p.perTarget(), p.weak.Turns()
	limit = cmp.Or(limit, turns*each)
	h := &hunting{writing: &writing{picker: p, limit: limit, retried: map[int]bool{}}, round: p.huntRound(limit), learned: map[string]bool{}}
	return Supply{
		Candidates: h.next(ctx, limit),
		Refill:     func(all []Outcome) Candidates { return h.refill(ctx, all) },
		Count:      func(context.Context) (int, bool, error) { return min(limit, turns*each), true, nil },
		Eligible:   func(string) int { return 0 },
	}
}

// huntRound is a number of functions that fills whole calls.
func (p *Picker) huntRound(limit int) int {
	inCall := p.operator(p.perTarget()).LeadsInCall()
	return inCall * max(1, p.targetsFor(limit)/inCall/huntRounds)
}

func (h *hunting) next(ctx context.Context, mutants int) Candidates {
	w, p := h.writing, h.writing.picker
	return take(func(yield func(Candidate, error) bool) {
		leads := p.weak.Next(ctx, min(h.round, p.targetsFor(mutants)))
		w.asked += len(leads)
		for proposal, err := range p.counted(p.operator(p.perTarget()).Hunt(ctx, leads)) {
			if err != nil {
				yield(Candidate{}, err)
				return
			}
			for _, c := range w.unpack(proposal) {
				if !yield(c, nil) {
					return
				}
			}
		}
	}, mutants)
}

func (h *hunting) refill(ctx context.Context, all []Outcome) Candidates {
	w, p := h.writing, h.writing.picker
	for _, o := range all {
		if o.Candidate.Origin == mutant.FromModel && o.Candidate.Placed && !h.learned[o.Record.ID] {
			h.learned[o.Record.ID] = true
			p.weak.Learn(o.Candidate.Mutant, o.Record.Status)
		}
	}
	failed, missing := w.takeStock(all)
	switch {
	case failed != nil:
		return p.repairs(ctx, failed)
	case missing > 0 && !w.exhausted && p.weak.Turns() > 0 && w.asked < targetsEach*p.targetsFor(w.limit):
		return h.next(ctx, missing)
	}
	return nil
}

// estimateHunt counts every round, as if each function gave its mutants.
func (p *Picker) estimateHunt(ctx context.Context, total *model.Usage, limit int) error {
	heads, limit := p.weak.Heads(), cmp.Or(limit, p.weak.Turns()*p.perTarget())
	for left := p.targetsFor(limit); left > 0 && p.weak.Turns() > 0; heads = nil {
		leads := p.weak.Next(ctx, min(left, p.huntRound(limit)))
		if err := p.operator(p.perTarget()).EstimateHunt(total, heads, leads); err != nil {
			return err
		}
		left -= len(leads)
	}
	return nil
}
