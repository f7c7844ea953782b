package propose

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"cerebrum/internal/event"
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

func (p *Picker) operator(perTarget int) *llm.Operator {
	open := func(file string) (*syntax.File, error) { return p.Module.AsBuilt(p.project.InRepo(file)) }
	return &llm.Operator{Client: p.want.Client, PerTarget: perTarget, Focus: cmp.Or(p.want.Focus, p.project.Config.Mutation.Focus), Open: open}
}

func (p *Picker) statementSampler() *target.Sampler[llm.Target] {
	return target.NewSampler(p.want.Seed, p.Module.Files, p.Statements, func(t llm.Target) int { return t.Line }, p.Weights)
}

func (p *Picker) perTarget() int { return p.project.Config.Mutation.MutantsPerTarget }

// targetsFor is how many targets give a number of mutants.
func (p *Picker) targetsFor(mutants int) int { return (mutants + p.perTarget() - 1) / p.perTarget() }

// Write has the model write mutants for new targets. It counts those that gave none, and warns of each
// cause of failure once.
func (p *Picker) Write(ctx context.Context, targets []llm.Target, each int) iter.Seq2[llm.Proposal, error] {
	return p.counted(p.operator(each).Propose(ctx, targets))
}

func (p *Picker) counted(proposals iter.Seq2[llm.Proposal, error]) iter.Seq2[llm.Proposal, error] {
	return func(yield func(llm.Proposal, error) bool) {
		for proposal, err := range proposals {
			if err != nil {
				yield(proposal, ModelError{err})
				return
			}
			p.edits += proposal.Edits
			for _, cause := range proposal.Skipped {
				p.Skipped[cause]++
				if p.Skipped[cause] == 1 && proposal.Failure != nil {
					p.events.Warn("skipping targets: " + proposal.Failure.Error())
				}
			}
			if !yield(proposal, nil) {
				return
			}
		}
	}
}

// writing is a model's supply of mutants.
type writing struct {
	picker  *Picker
	sampler *target.Sampler[llm.Target]
	// limit is the cap on valid mutants, or 0. asked counts the targets that were drawn.
	limit, asked int
	// exhausted is set when asking for other targets cannot help.
	exhausted bool
	// retried marks the positions that have had their repair round.
	retried map[int]bool
}

func (p *Picker) fromModel(ctx context.Context, limit int) Supply {
	w := &writing{picker: p, sampler: p.statementSampler(), limit: limit, retried: map[int]bool{}}
	each, wanted := p.perTarget(), p.targetsFor(limit)
	return Supply{
		Candidates: w.fresh(ctx, limit),
		Refill:     func(all []Outcome) Candidates { return w.refill(ctx, all) },
		Count: func(ctx context.Context) (int, bool, error) {
			n, err := w.sampler.Count(ctx, wanted)
			return capped(capped(n, wanted)*each, limit), wanted > 0 && n > wanted, err
		},
		Eligible: func(file string) int { return w.sampler.Size(p.project.InRepo(file)) * each },
	}
}

// draw returns the next n targets, or with 0 all.
func (w *writing) draw(n int) ([]llm.Target, error) {
	if n > 0 {
		n += w.asked
	}
	drawn, err := collect(take(w.sampler.All(), n))
	if err != nil {
		return nil, err
	}
	next := drawn[w.asked:]
	w.asked, w.exhausted = len(drawn), w.exhausted || n == 0 || len(drawn) < n
	return next, nil
}

// fresh asks for a number of mutants on targets that are new. They are more than was planned unless
// they are the first.
func (w *writing) fresh(ctx context.Context, mutants int) Candidates {
	p, each := w.picker, w.picker.perTarget()
	return take(func(yield func(Candidate, error) bool) {
		first := w.asked == 0
		targets, err := w.draw(p.targetsFor(mutants))
		if err != nil {
			yield(Candidate{}, err)
			return
		}
		if !first {
			p.events(event.Skipped{Count: -min(mutants, len(targets)*each)})
		}
		for proposal, err := range p.Write(ctx, targets, each) {
			if err != nil {
				yield(Candidate{}, err)
				return
			}
			found := w.unpack(proposal)
			if len(found) < each {
				p.events(event.Skipped{Count: each - len(found)})
			}
			for _, c := range found {
				if !yield(c, nil) {
					return
				}
			}
		}
	}, mutants)
}

func (w *writing) unpack(proposal llm.Proposal) (found []Candidate) {
	for _, m := range proposal.Mutants {
		found = append(found, Candidate{Mutant: m, Placed: true, target: &proposal.Target})
	}
	for _, invalid := range proposal.Invalid {
		found = append(found, Candidate{Mutant: invalid.Mutant, Verdict: Rejected(invalid.Reason), target: &proposal.Target})
	}
	for _, cause := range proposal.Skipped {
		w.exhausted = w.exhausted || slices.Contains([]model.Cause{model.OverBudget, model.Unavailable, model.Rejected}, model.Cause(cause))
	}
	return found
}

// refill gives each invalid mutant one repair round. Once none is waiting for that, it replaces
// the targets that yielded nothing.
func (w *writing) refill(ctx context.Context, all []Outcome) Candidates {
	failed, missing := w.takeStock(all)
	missing = min(missing, (targetsEach*w.picker.targetsFor(w.limit)-w.asked)*w.picker.perTarget())
	switch {
	case failed != nil:
		return w.picker.repairs(ctx, failed)
	case missing > 0 && !w.exhausted && !w.picker.Single:
		return w.fresh(ctx, missing)
	}
	return nil
}

// takeStock gives the invalid mutants that have not had their repair round, and how many valid ones the cap still allows.
func (w *writing) takeStock(all []Outcome) (failed []Outcome, missing int) {
	missing = w.limit
	for _, o := range all {
		switch r := o.Record; {
		case o.Candidate.target == nil:
		case valid(r.Status):
			missing--
		case r.Status == mutant.BuildError && !w.retried[r.Position]:
			failed, w.retried[r.Position] = append(failed, o), true
		}
	}
	return failed, missing
}

func valid(s mutant.Status) bool { return s != mutant.BuildError && s != mutant.Equivalent }

func (p *Picker) repairs(ctx context.Context, failed []Outcome) Candidates {
	return func(yield func(Candidate, error) bool) {
		targets := make([]llm.Target, len(failed))
		for i, o := range failed {
			targets[i] = *o.Candidate.target
			targets[i].Failed = &llm.Invalid{Mutant: o.Candidate.Mutant, Reason: o.Record.Reason}
		}
		i := 0
		for proposal, err := range p.operator(1).Propose(ctx, targets) {
			if err != nil {
				yield(Candidate{}, ModelError{err})
				return
			}
			p.edits += proposal.Edits
			// One that still has no place would only replace the first error by a second.
			if len(proposal.Mutants) > 0 {
				position := failed[i].Record.Position
				if !yield(Candidate{Mutant: proposal.Mutants[0], Placed: true, target: failed[i].Candidate.target, Replaces: position}, nil) {
					return
				}
				p.repaired[position] = true
			}
			i++
		}
	}
}

// Yield sums up the model's part of a run's records.
func (p *Picker) Yield(records []mutant.Record, cost float64) *store.Yield {
	if !p.want.ModelWrites() {
		return nil
	}
	y := &store.Yield{Proposed: p.edits, Duplicate: p.Skipped[llm.Duplicate]}
	for _, r := range records {
		if r.Origin == mutant.FromModel && valid(r.Status) && r.Status != mutant.NoCoverage {
			y.Valid++
			if p.repaired[r.Position] {
				y.Repaired++
			}
		}
	}
	y.CostPerValid = mutant.Ratio(cost, float64(y.Valid))
	return y
}

// Estimate adds what the first round of a run would ask the model.
func (p *Picker) Estimate(ctx context.Context, total *model.Usage) error {
	if p.want.Client == nil {
		return nil
	}
	files, err := p.filesToWeigh()
	var targets []llm.Target
	for operator, share := range p.shares() {
		if operator == mutant.FromModel && p.weak != nil {
			return p.estimateHunt(ctx, total, share)
		} else if operator == mutant.FromModel && err == nil {
			targets, err = collect(take(p.statementSampler().All(), p.targetsFor(share)))
		}
	}
	if err != nil {
		return err
	}
	return p.operator(p.perTarget()).Estimate(total, files, targets)
}
