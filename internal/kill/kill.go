// Package kill holds the jobs that give survivors a proved test: Kill, which asks a model for them, and Prove, which takes the user's.
//
//	judge the survivors as the tests are -> for each gap at once: ask, place, prove -> judge them with all new tests
//
// A reply is untrusted data. Package testedit places it, and package proof runs it by itself. A test may still blind another, or
// fail beside it, so nothing counts until the judge has had the whole patch. What a gap's test leaves open goes round again.
package kill

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"cerebrum/internal/judge"
	"cerebrum/internal/mutant"
	"cerebrum/internal/project"
	"cerebrum/internal/proof"
	"cerebrum/internal/session"
)

// Kill proves tests for survivors, and stores the outcomes and a patch. It returns those also with an error.
func Kill(ctx context.Context, p *project.Project, opts session.Options, wanted []Wanted) (result *Patch, err error) {
	if len(wanted) == 0 {
		return new(emptyPatch()), nil
	}
	s, err := session.Open(ctx, p, opts, session.Use{Cache: true})
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, s.Close()) }()
	if !s.Models.Named {
		return nil, errors.New("kill needs a model to write the tests; name one with --model or mutation.model")
	}
	if s.Want.Client, err = s.Models.Connect(s.Models.Own); err != nil {
		return nil, err
	}
	found, added, spent := newOutcomes(s), newAdditions(), s.Meter()
	err = eachModule(ctx, s, wanted, func(t *trials, own []Wanted) error {
		if !slices.ContainsFunc(own, func(w Wanted) bool { return w.Asked }) {
			return nil
		}
		return (&killing{trials: t, outcomes: found, added: added}).run(ctx, own)
	})
	if err != nil && len(found.byID) == 0 {
		return nil, err
	}
	pending := added.patch(p, found.list(wanted), wanted)
	pending.Model, pending.CostUSD = spent()
	if failure := pending.save(p.Store()); failure != nil {
		return nil, errors.Join(err, failure)
	}
	return &pending.Patch, err
}

// killing is Kill's work on one module.
type killing struct {
	trials   *trials
	outcomes *outcomes
	added    *additions
	// open are the survivors that no test kills yet, and caught the mutants that the patch must not let through.
	open, caught []placed
}

func (k *killing) run(ctx context.Context, wanted []Wanted) (err error) {
	if k.open, k.caught, err = k.screen(ctx, wanted); err != nil {
		return err
	}
	for {
		gaps := byGap(slices.DeleteFunc(slices.Clone(k.open), func(m placed) bool { return !m.Asked || k.outcomes.has(m.ID) }))
		if gaps == nil {
			return nil
		}
		drafts, err := k.write(ctx, gaps)
		// A model that stops answering takes nothing from the tests that it has given.
		if ctx.Err() == nil {
			err = errors.Join(err, k.confirm(ctx, drafts))
		}
		if err != nil || ctx.Err() != nil {
			return errors.Join(err, ctx.Err())
		}
	}
}

// screen settles the survivors that need no test any more.
func (k *killing) screen(ctx context.Context, wanted []Wanted) (open, caught []placed, err error) {
	all, err := k.trials.place(wanted, k.outcomes)
	if err != nil {
		return nil, nil, err
	}
	verdicts, err := k.trials.judge(ctx, k.added.files(k.added.tests), all)
	if err != nil {
		return nil, nil, err
	}
	for _, m := range all {
		switch v := verdicts[m.ID]; {
		case v.Status.Caught() && m.isGuard():
			caught = append(caught, m)
		case m.isGuard():
		case v.Status == mutant.Survived:
			open = append(open, m)
		case m.Asked:
			k.outcomes.note(m.Wanted, notASurvivor(v))
		}
	}
	return open, caught, nil
}

// byGap groups survivors in their order, each gap's best first.
func byGap(survivors []placed) (gaps [][]placed) {
	places := map[string]int{}
	for _, m := range survivors {
		if _, known := places[m.Gap]; !known {
			places[m.Gap], gaps = len(gaps), append(gaps, nil)
		}
		gaps[places[m.Gap]] = append(gaps[places[m.Gap]], m)
	}
	for _, gap := range gaps {
		slices.SortStableFunc(gap, func(a, b placed) int { return cmp.Compare(b.Worth, a.Worth) })
	}
	return gaps
}

// write gets a test for each gap, where the model can give one that is proved by itself. It returns those also with an error.
func (k *killing) write(ctx context.Context, gaps [][]placed) ([]*test, error) {
	prover, err := k.trials.prover(ctx)
	if err != nil {
		return nil, err
	}
	client := k.trials.session.Want.Client
	w := &writer{client: client, prover: prover, added: k.added, outcomes: k.outcomes, events: k.trials.session.Events}
	tests := make([]*test, len(gaps))
	g, gctx := errgroup.WithContext(ctx)
	g.SetLimit(client.Parallelism() + prover.Judge.Parallelism())
	for i, gap := range gaps {
		g.Go(func() (err error) {
			tests[i], err = w.write(gctx, gap[:min(len(gap), bugsShown)])
			return err
		})
	}
	err = g.Wait()
	return slices.DeleteFunc(tests, func(t *test) bool { return t == nil }), err
}

// confirm has the judge try the patch with some new tests. It takes out each that fails there or lets a mutant through, and keeps the rest.
func (k *killing) confirm(ctx context.Context, drafts []*test) error {
	drafts = k.fitting(drafts)
	for len(drafts) > 0 {
		k.trials.session.Events.Step(fmt.Sprintf("trying the patch with %d more tests", len(drafts)))
		all := slices.Concat(k.added.tests, drafts)
		verdicts, err := k.trials.judge(ctx, k.added.files(all), slices.Concat(k.open, k.caught))
		culprit, why, err := k.blame(ctx, drafts, verdicts, err)
		if err != nil {
			return err
		} else if culprit < 0 {
			k.added.tests = all
			return k.credit(ctx, drafts, verdicts)
		}
		k.outcomes.refuse(drafts[culprit].gap, drafts[culprit].code, drafts[culprit].rounds, why)
		drafts = k.fitting(slices.Delete(drafts, culprit, culprit+1))
	}
	return nil
}

// fitting leaves out the tests that cannot stand in their file beside the earlier ones.
func (k *killing) fitting(drafts []*test) (fit []*test) {
	for _, t := range drafts {
		if _, err := k.added.merge(slices.Concat(k.added.tests, fit, []*test{t})); err != nil {
			k.outcomes.refuse(t.gap, t.code, t.rounds, proof.Refusal{Reason: "beside the other new tests, " + err.Error()})
		} else {
			fit = append(fit, t)
		}
	}
	return fit
}

// blame finds the new test that spoils the patch, by adding one at a time. It is -1 if the judge has found nothing wrong.
func (k *killing) blame(ctx context.Context, drafts []*test, verdicts map[string]mutant.Verdict, failure error) (culprit int, why proof.Refusal, err error) {
	red := isRed(failure)
	if failure != nil && !red {
		return 0, why, failure
	}
	if i := slices.IndexFunc(drafts, func(t *test) bool { return k.trials.hasStumbled(t.names) }); i >= 0 && !red {
		return i, proof.Refusal{Reason: proof.Flaky}, nil
	}
	isLost := func(m placed) bool { return !verdicts[m.ID].Status.Caught() }
	own, other := slices.IndexFunc(drafts, func(t *test) bool { return isLost(t.killed) }), slices.IndexFunc(k.caught, isLost)
	subject := drafts[max(0, own)].killed
	switch {
	case red:
		own, err = 0, k.trials.enter(ctx, k.added.files(k.added.tests))
	case own < 0 && other < 0:
		return -1, why, nil
	case own < 0:
		subject = k.caught[other]
	}
	prover, failure := k.trials.prover(ctx)
	if err = errors.Join(err, failure); err != nil {
		return 0, why, err
	}
	run := map[bool]func(context.Context, proof.Survivor, proof.Files) (judge.Trial, error){true: prover.OnOriginal, false: prover.OnMutant}[red]
	for culprit = max(0, own); culprit < len(drafts); culprit++ {
		trial, err := run(ctx, subject.survivor, k.added.overlay(k.trials.module.View, slices.Concat(k.added.tests, drafts[:culprit+1])))
		switch {
		case err != nil:
			return 0, why, err
		case red && !trial.Passed:
			return culprit, proof.Refusal{Reason: "it passes by itself, and the whole suite fails with it", Output: trial.Output}, nil
		case !red && trial.Passed && culprit == own:
			return culprit, proof.Refusal{Reason: "it fails with the bug by itself, and not when the test command runs"}, nil
		case !red && trial.Passed:
			return culprit, proof.Refusal{Reason: letsThrough(subject)}, nil
		}
	}
	return max(0, own), proof.Refusal{Reason: "with it, the suite gives different results from one run to the next"}, nil
}

// credit gives each survivor that is caught now to the test that kills it.
func (k *killing) credit(ctx context.Context, drafts []*test, verdicts map[string]mutant.Verdict) error {
	var killed []placed
	k.open = slices.DeleteFunc(k.open, func(m placed) bool {
		if verdicts[m.ID].Status.Caught() {
			killed = append(killed, m)
		}
		return verdicts[m.ID].Status.Caught()
	})
	candidates := make([]candidate, len(drafts))
	for i, t := range drafts {
		candidates[i] = candidate{k.added.alone(k.trials.module.View, t), t.names, t.content, t.code, t.rounds, t.killed.ID, t.killed.Gap}
	}
	k.caught = append(k.caught, killed...)
	return k.trials.credit(ctx, candidates, killed, verdicts, func(m placed, by int, p mutant.Proof) {
		if by >= 0 {
			drafts[by].kills = append(drafts[by].kills, m)
		}
		if by >= 0 || m.Asked {
			k.outcomes.note(m.Wanted, p)
		}
	})
}
