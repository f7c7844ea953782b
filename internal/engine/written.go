package engine

import (
	"context"
	"iter"
	"slices"

	"cerebrum/internal/model"
	"cerebrum/internal/mutant"
	"cerebrum/internal/operator/llm"
	"cerebrum/internal/store"
	"cerebrum/internal/syntax"
	"cerebrum/internal/target"
)

// targetsEach bounds the targets that are tried for each one wanted, so that a model which gives
// nothing usable cannot spend the whole budget on that.
const targetsEach = 3

func (m *module) operator(perTarget int) *llm.Operator {
	return &llm.Operator{Client: m.client, PerTarget: perTarget, Focus: m.Mutation.Focus, Open: func(file string) (*syntax.File, error) {
		return m.sources.get(m.inRepo(file))
	}}
}

func (p *picker) statementDeck() *target.Deck[llm.Target] {
	return target.NewWeightedDeck(p.seed, p.files, func(name string) ([]llm.Target, error) { return p.statements(name, false) },
		func(t llm.Target) int { return t.Line }, p.weights)
}

// targetsFor is how many targets give a number of mutants.
func (p *picker) targetsFor(mutants int) int {
	return (mutants + p.Mutation.MutantsPerTarget - 1) / p.Mutation.MutantsPerTarget
}

// writing is a model's supply of mutants.
type writing struct {
	*picker
	deck *target.Deck[llm.Target]
	// limit is the cap on valid mutants, or 0. asked counts the targets that were dealt.
	limit, asked int
	// exhausted is set when asking for other targets cannot help.
	exhausted bool
	// retried marks the positions that have had their repair round.
	retried map[int]bool
}

func (p *picker) fromModel(ctx context.Context, limit int) supply {
	p.repaired = map[int]bool{}
	w := &writing{picker: p, deck: p.statementDeck(), limit: limit, retried: map[int]bool{}}
	each, wanted := p.Mutation.MutantsPerTarget, p.targetsFor(limit)
	return supply{
		candidates: w.fresh(ctx, limit),
		refill:     func(all []judged) iter.Seq2[candidate, error] { return w.refill(ctx, all) },
		count: func(ctx context.Context) (int, bool, error) {
			n, err := w.deck.Count(ctx, wanted)
			return capped(capped(n, wanted)*each, limit), wanted > 0 && n > wanted, err
		},
		eligible: func(file string) int { return w.deck.Size(p.inRepo(file)) * each },
	}
}

// deal returns the next n targets, or with 0 all.
func (w *writing) deal(n int) ([]llm.Target, error) {
	if n > 0 {
		n += w.asked
	}
	dealt, err := collect(take(w.deck.All(), n))
	if err != nil {
		return nil, err
	}
	dealt, w.asked, w.exhausted = dealt[w.asked:], len(dealt), w.exhausted || n == 0 || len(dealt) < n
	return dealt, nil
}

// fresh asks for a number of mutants on targets that are new. They are more than was planned unless
// they are the first.
func (w *writing) fresh(ctx context.Context, mutants int) iter.Seq2[candidate, error] {
	each := w.Mutation.MutantsPerTarget
	return take(func(yield func(candidate, error) bool) {
		first := w.asked == 0
		targets, err := w.deal(w.targetsFor(mutants))
		if err != nil {
			yield(candidate{}, err)
			return
		}
		if !first {
			w.emit(Skipped{-min(mutants, len(targets)*each)})
		}
		for proposal, err := range w.operator(each).Propose(ctx, targets) {
			if err != nil {
				yield(candidate{}, modelError{err})
				return
			}
			found := w.unpack(proposal)
			if len(found) < each {
				w.emit(Skipped{each - len(found)})
			}
			for _, c := range found {
				if !yield(c, nil) {
					return
				}
			}
		}
	}, mutants)
}

// refill gives each invalid mutant one repair round. Once none is waiting for that, it replaces
// the targets that yielded nothing.
func (w *writing) refill(ctx context.Context, all []judged) iter.Seq2[candidate, error] {
	var failed []judged
	missing := w.limit
	for _, j := range all {
		switch {
		case j.target == nil:
		case valid(j.status):
			missing--
		case j.status == mutant.BuildError && !w.retried[j.position]:
			failed, w.retried[j.position] = append(failed, j), true
		}
	}
	missing = min(missing, (targetsEach*w.targetsFor(w.limit)-w.asked)*w.Mutation.MutantsPerTarget)
	switch {
	case failed != nil:
		return w.repairs(ctx, failed)
	case missing > 0 && !w.exhausted && !w.single:
		return w.fresh(ctx, missing)
	}
	return nil
}

func valid(s mutant.Status) bool { return s != mutant.BuildError && s != mutant.Equivalent }

func (w *writing) repairs(ctx context.Context, failed []judged) iter.Seq2[candidate, error] {
	return func(yield func(candidate, error) bool) {
		targets := make([]llm.Target, len(failed))
		for i, j := range failed {
			targets[i] = *j.target
			targets[i].Failed = &llm.Invalid{Mutant: j.Mutant, Reason: j.reason}
		}
		i := 0
		for proposal, err := range w.operator(1).Propose(ctx, targets) {
			if err != nil {
				yield(candidate{}, modelError{err})
				return
			}
			// One that still has no place would only replace the first error by a second.
			if w.edits += proposal.Edits; len(proposal.Mutants) > 0 {
				if !yield(candidate{Mutant: proposal.Mutants[0], placed: true, watched: true, target: failed[i].target, replaces: failed[i].position}, nil) {
					return
				}
				w.repaired[failed[i].position] = true
			}
			i++
		}
	}
}

func (w *writing) unpack(proposal llm.Proposal) []candidate {
	var found []candidate
	for _, m := range proposal.Mutants {
		found = append(found, candidate{Mutant: m, placed: true, watched: true, target: &proposal.Target})
	}
	for _, invalid := range proposal.Invalid {
		found = append(found, candidate{Mutant: invalid.Mutant, verdict: rejected(invalid.Reason), watched: true, target: &proposal.Target})
	}
	w.count(proposal)
	for _, cause := range proposal.Skipped {
		w.exhausted = w.exhausted || slices.Contains([]model.Cause{model.Budget, model.Unavailable, model.Rejected}, model.Cause(cause))
	}
	return found
}

// count adds up what the model wrote for a target, and warns of each cause of failure once.
func (p *picker) count(proposal llm.Proposal) {
	p.edits += proposal.Edits
	for _, cause := range proposal.Skipped {
		if p.skipped[cause]++; p.skipped[cause] == 1 && proposal.Failure != nil {
			p.warn("skipping targets: " + proposal.Failure.Error())
		}
	}
}

// yield sums up the model's part of a run's records.
func (p *picker) yield(records []mutant.Record, cost float64) *store.Yield {
	if !p.modelWrites() {
		return nil
	}
	y := &store.Yield{Proposed: p.edits, Duplicate: p.skipped[llm.Duplicate]}
	for _, r := range records {
		if r.Origin == mutant.FromModel && valid(r.Status) && r.Status != mutant.NoCoverage {
			if y.Valid++; p.repaired[r.Position] {
				y.Repaired++
			}
		}
	}
	y.CostPerValid = mutant.Ratio(cost, float64(y.Valid))
	return y
}

// estimate adds what the first round of a run would ask the model.
func (p *picker) estimate(total *model.Usage) error {
	if p.client == nil {
		return nil
	}
	files, err := p.filesToWeigh(p.limit())
	var targets []llm.Target
	for operator, share := range p.shares(p.limit()) {
		if operator == mutant.FromModel && err == nil {
			targets, err = collect(take(p.statementDeck().All(), p.targetsFor(share)))
		}
	}
	if err != nil {
		return err
	}
	return p.operator(p.Mutation.MutantsPerTarget).Estimate(total, files, targets)
}
