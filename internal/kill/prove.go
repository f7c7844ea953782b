package kill

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"cerebrum/internal/evidence"
	"cerebrum/internal/mutant"
	"cerebrum/internal/preset"
	"cerebrum/internal/project"
	"cerebrum/internal/proof"
	"cerebrum/internal/runner/host"
	"cerebrum/internal/session"
	"cerebrum/internal/store"
	"cerebrum/internal/words"
)

// Proving is the result of Prove.
type Proving struct {
	Tests     []OwnTest `json:"tests"`
	Survivors []Attempt `json:"survivors"`
}

// OwnTest is a test of the user's that is new or changed. Name is "" where it stands for the rest of its file's changes.
type OwnTest struct {
	File   string   `json:"file"`
	Name   string   `json:"name"`
	Proved bool     `json:"proved"`
	Kills  []string `json:"kills"`
	// Reason and Output say why it is refused.
	Reason string `json:"reason,omitempty"`
	Output string `json:"output,omitempty"`
}

// KillsNothing is the Reason of a test that has no other fault.
const KillsNothing = "it kills none of the last run's survivors"

// Prove gives the tests that have changed since some runs the proof that Kill gives a model's. It stores nothing.
func Prove(ctx context.Context, p *project.Project, opts session.Options, runs []store.Run, wanted []Wanted) (result Proving, err error) {
	s, err := session.Open(ctx, p, opts, session.Use{})
	if err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, s.Close()) }()
	found := newOutcomes(s)
	result.Tests = []OwnTest{}
	err = eachModule(ctx, s, wanted, func(t *trials, own []Wanted) error {
		i := slices.IndexFunc(runs, func(r store.Run) bool { return r.Module == t.module.Config.Name })
		if i < 0 {
			return errors.New("no run of it is stored, so it is not known which tests are new")
		}
		before, err := testsOf(ctx, t.module, runs[i])
		if err != nil {
			return err
		}
		changed := changesOf(t.module, before)
		if len(changed.before) == 0 && !slices.ContainsFunc(own, func(w Wanted) bool { return w.Asked }) {
			return nil
		}
		if changed.tests != nil {
			t.sandbox = runs[i].Sandbox
		}
		proved, err := (&proving{trials: t, outcomes: found, tests: changed.tests, before: changed.before}).run(ctx, changed.guards(own))
		result.Tests = append(result.Tests, proved...)
		return err
	})
	result.Survivors = found.list(wanted)
	return result, err
}

// testsOf gives a run's test files. Of a run that has not kept them, it takes those of its commit.
func testsOf(ctx context.Context, m *project.Module, run store.Run) (map[string][]byte, error) {
	if files, err := m.Project.Store().Tests(run); files != nil || err != nil {
		return files, err
	} else if run.Commit == nil {
		return nil, errors.New("the last run has not kept its tests, so it is not known which are new; `cerebrum run` keeps them")
	}
	files := map[string][]byte{}
	for name := range m.TestCode() {
		files[name] = m.View.Read(m.Project.InProject(name))
	}
	versions, err := m.Project.Repo.Differences(ctx, *run.Commit, preset.Untracked())
	for _, v := range versions {
		if _, isTest := files[v.Path]; isTest {
			files[v.Path] = v.Content
		}
	}
	return files, err
}

// proving is Prove's work on one module.
type proving struct {
	trials   *trials
	outcomes *outcomes
	tests    []*ownTest
	// before is as in changes.
	before proof.Files
}

func (p *proving) run(ctx context.Context, wanted []Wanted) ([]OwnTest, error) {
	all, err := p.trials.place(wanted, p.outcomes)
	if err != nil {
		return nil, err
	}
	verdicts, err := p.trials.judge(ctx, nil, all)
	if failure, red := errors.AsType[*host.Failure](err); red && p.tests != nil {
		p.refuseFailing(failure.Result.Output)
		p.outcomes.refuse(slices.DeleteFunc(all, func(m placed) bool { return !m.Asked || m.isGuard() }), "", 0, proof.Refusal{Reason: "the tests fail on the original code"})
		return p.list(), nil
	} else if err != nil || all == nil {
		return nil, err
	}
	var caught, lost []placed
	for _, m := range all {
		switch v := verdicts[m.ID]; {
		case m.isGuard() && v.Status == mutant.Survived:
			lost = append(lost, m)
		case m.isGuard():
		case v.Status.Caught() && p.tests != nil:
			caught = append(caught, m)
		case m.Asked && v.Status == mutant.Survived:
			p.outcomes.note(m.Wanted, mutant.Proof{Outcome: mutant.Unproved, Reason: "every test still passes with it"})
		case m.Asked:
			p.outcomes.note(m.Wanted, notASurvivor(v))
		}
	}
	if err := p.proveEach(ctx, all[0], caught, verdicts); err != nil {
		return nil, err
	} else if err := p.refuseBlinding(ctx, lost); err != nil {
		return nil, err
	}
	err = p.credit(ctx, caught, verdicts)
	return p.list(), err
}

// refuseFailing is for a red suite, in which nothing can be proved.
func (p *proving) refuseFailing(output string) {
	failed := mutant.Verdict{Status: mutant.Killed, KilledBy: preset.FailedTest(output)}
	named := slices.ContainsFunc(p.tests, func(t *ownTest) bool { return t.isNamed(failed) })
	for _, t := range p.tests {
		if t.refusal = (&proof.Refusal{Reason: "the suite fails on the original code", Output: output}); t.isNamed(failed) {
			t.refusal.Reason = proof.Wrong
		} else if named {
			t.refusal = &proof.Refusal{Reason: "it cannot be proved while another test fails"}
		}
	}
}

// proveEach proves each test on one of the survivors that are caught now. sample is any mutant of the module.
func (p *proving) proveEach(ctx context.Context, sample placed, caught []placed, verdicts map[string]mutant.Verdict) error {
	prover, err := p.trials.prover(ctx)
	if err != nil {
		return err
	}
	g, ctx := errgroup.WithContext(ctx)
	g.SetLimit(prover.Judge.Parallelism())
	for _, t := range p.tests {
		g.Go(func() error {
			if p.trials.hasStumbled(t.Titles) {
				t.refusal = &proof.Refusal{Reason: proof.Flaky}
				return nil
			}
			// A verdict names only the first test that failed, so one that it does not name may kill as well.
			likely := slices.Clone(caught)
			slices.SortStableFunc(likely, func(a, b placed) int { return t.likelihood(b, verdicts[b.ID]) - t.likelihood(a, verdicts[a.ID]) })
			var survivors []proof.Survivor
			for _, m := range likely {
				survivors = append(survivors, m.survivor)
			}
			killed, err := prover.Prove(ctx, t.Test, sample.survivor, survivors)
			if refusal, refused := errors.AsType[proof.Refusal](err); refused {
				t.refusal = &refusal
				return nil
			} else if err == nil {
				t.killed = likely[killed].ID
			}
			return err
		})
	}
	return g.Wait()
}

func (t *ownTest) likelihood(m placed, v mutant.Verdict) int {
	switch name := functionName(m); {
	case t.isNamed(v):
		return 2
	case name != "" && slices.ContainsFunc(t.Titles, func(title string) bool { return strings.Contains(strings.ToLower(title), strings.ToLower(name)) }):
		return 1
	}
	return 0
}

// refuseBlinding refuses the changes of each file without which a mutant that now survives is caught again.
func (p *proving) refuseBlinding(ctx context.Context, lost []placed) error {
	prover, err := p.trials.prover(ctx)
	if err != nil || lost == nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(p.before)) {
		trial, err := prover.OnMutant(ctx, lost[0].survivor, proof.Files{name: p.before[name]})
		if err != nil {
			return err
		} else if trial.Passed {
			continue
		}
		why := &proof.Refusal{Reason: "with the changes to its file, " + letsThrough(lost[0])}
		if !slices.ContainsFunc(p.tests, func(t *ownTest) bool { return t.Path == name }) {
			p.tests = append(p.tests, &ownTest{candidate: candidate{Test: proof.Test{Path: name}}})
			why.Reason = fmt.Sprintf("without what was deleted there, the mutant at %s:%d is no longer caught", lost[0].File, lost[0].Line)
		}
		for _, t := range p.tests {
			if t.Path == name {
				t.refusal = why
			}
		}
	}
	return nil
}

func (p *proving) credit(ctx context.Context, caught []placed, verdicts map[string]mutant.Verdict) error {
	proved := slices.DeleteFunc(slices.Clone(p.tests), func(t *ownTest) bool { return t.refusal != nil })
	var candidates []candidate
	for _, t := range proved {
		candidates = append(candidates, t.candidate)
	}
	return p.trials.credit(ctx, candidates, caught, verdicts, func(m placed, by int, found mutant.Proof) {
		if by >= 0 {
			proved[by].kills = append(proved[by].kills, m.ID)
		}
		if by >= 0 || m.Asked {
			p.outcomes.note(m.Wanted, found)
		}
	})
}

// list leaves out an optional change that neither kills nor harms, and a shared one whose fault is that of a test there.
func (p *proving) list() (all []OwnTest) {
	for _, t := range p.tests {
		repeats := func(other *ownTest) bool { return !other.shared && other.Path == t.Path && other.isRefused() }
		if t.refusal != nil && (!t.isRefused() || t.shared && slices.ContainsFunc(p.tests, repeats)) {
			continue
		}
		own := OwnTest{File: p.trials.module.Project.InProject(t.Path), Name: strings.Join(t.Titles, ", "), Proved: t.refusal == nil, Kills: []string{}}
		switch {
		case t.refusal == nil:
			own.Kills = evidence.Union(t.kills, []string{t.killed})
		case t.refusal.Reason == proof.Blind:
			own.Reason = KillsNothing
		default:
			own.Reason, own.Output = t.refusal.Reason, lastLines(p.outcomes.redact(t.refusal.Output))
		}
		all = append(all, own)
	}
	return all
}

// Open lists the survivors that were asked for, and that no proved or older test kills.
func (p Proving) Open(wanted []Wanted) []Attempt {
	return slices.DeleteFunc(slices.Clone(p.Survivors), func(s Attempt) bool {
		return s.IsClosed() || !slices.ContainsFunc(wanted, func(w Wanted) bool { return w.ID == s.ID && w.Asked })
	})
}

// IsClosed reports that a proved or older test kills it.
func (a Attempt) IsClosed() bool {
	return a.Outcome == mutant.Proved || a.Outcome == mutant.AlreadyCaught
}

// Refused counts those tests.
func (p Proving) Refused() int {
	return len(slices.DeleteFunc(slices.Clone(p.Tests), func(t OwnTest) bool { return t.Proved }))
}

// Summary is one sentence.
func (p Proving) Summary(wanted []Wanted) string {
	switch closed := len(slices.DeleteFunc(slices.Clone(p.Survivors), func(s Attempt) bool { return !s.IsClosed() })); {
	case len(p.Survivors) == 0 && len(p.Tests) == 0:
		return "The last run has no survivor to prove a test on."
	case len(p.Tests) == 0:
		return "No test is new or changed since the last run."
	default:
		return fmt.Sprintf("%d of %s proved; %s killed, %d left", len(p.Tests)-p.Refused(), words.Count(len(p.Tests), "test"), words.Count(closed, "survivor"), len(p.Open(wanted)))
	}
}
