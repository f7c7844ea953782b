package kill

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"cerebrum/internal/evidence"
	"cerebrum/internal/judge"
	"cerebrum/internal/mutant"
	"cerebrum/internal/preset"
	"cerebrum/internal/project"
	"cerebrum/internal/proof"
	"cerebrum/internal/runner/host"
	"cerebrum/internal/session"
	"cerebrum/internal/store"
	"cerebrum/internal/testedit"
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
		proved, err := (&proving{trials: t, outcomes: found, tests: changedTests(t.module, before)}).run(ctx, own)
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

// ownTest is one with what has been found of it.
type ownTest struct {
	candidate
	// shared marks a change outside a file's tests, which is no fault if it kills nothing.
	shared  bool
	refusal *proof.Refusal
	kills   []string
}

// changedTests takes each test by itself where it can be run so, and else all the changes of a file.
func changedTests(m *project.Module, before map[string][]byte) (all []*ownTest) {
	now, without := proof.Files{}, proof.Files{}
	for name := range m.TestCode() {
		if text := m.View.Read(m.Project.InProject(name)); !bytes.Equal(text, before[name]) {
			now[name], without[name] = text, before[name]
		}
	}
	for _, name := range slices.Sorted(maps.Keys(now)) {
		add := func(titles []string, shared bool) {
			test := proof.Test{Path: name, Titles: titles, With: proof.Files{}, Without: without}
			all = append(all, &ownTest{candidate: candidate{Test: test, names: titles, text: now[name]}, shared: shared})
		}
		titles, shared := testedit.Changed(name, before[name], now[name])
		if judge.Alone(m.Setup, name, nil) == "" && (shared || titles != nil) {
			add(titles, false)
			continue
		}
		for _, title := range titles {
			add([]string{title}, false)
		}
		if shared {
			add(nil, true)
		}
	}
	return all
}

// proving is Prove's work on one module.
type proving struct {
	trials   *trials
	outcomes *outcomes
	tests    []*ownTest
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
	for _, m := range lost[:min(1, len(lost))] {
		guilty := map[string]bool{}
		for _, t := range p.tests {
			if _, tried := guilty[t.Path]; !tried && err == nil {
				var trial judge.Trial
				trial, err = prover.OnMutant(ctx, m.survivor, proof.Files{t.Path: t.Without[t.Path]})
				guilty[t.Path] = !trial.Passed
			}
			if guilty[t.Path] {
				t.refusal = &proof.Refusal{Reason: "with the changes to its file, " + letsThrough(m)}
			}
		}
	}
	return err
}

func (p *proving) credit(ctx context.Context, caught []placed, verdicts map[string]mutant.Verdict) error {
	// A whole file would be credited with what a refused test of it does.
	proved := slices.DeleteFunc(slices.Clone(p.tests), func(t *ownTest) bool {
		return t.refusal != nil || t.shared && slices.ContainsFunc(p.tests, func(other *ownTest) bool { return other.Path == t.Path && other.isRefused() })
	})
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

func (t *ownTest) isRefused() bool {
	return t.refusal != nil && (!t.shared || t.refusal.Reason != proof.Blind)
}

// list leaves out a change outside a file's tests that neither kills nor harms, or whose fault is that of a test there.
func (p *proving) list() (all []OwnTest) {
	for _, t := range p.tests {
		repeats := func(other *ownTest) bool { return !other.shared && other.Path == t.Path && other.isRefused() }
		if t.shared && (t.kills == nil && !t.isRefused() || slices.ContainsFunc(p.tests, repeats)) {
			continue
		}
		own := OwnTest{File: p.trials.module.Project.InProject(t.Path), Name: strings.Join(t.Titles, ", "), Proved: t.refusal == nil, Kills: []string{}}
		switch {
		case t.refusal == nil:
			own.Kills = evidence.Union(t.kills, []string{t.killed})
		case t.refusal.Reason == proof.Blind:
			own.Reason = "it kills none of the last run's survivors"
		default:
			own.Reason, own.Output = t.refusal.Reason, lastLines(p.outcomes.redact(t.refusal.Output))
		}
		all = append(all, own)
	}
	return all
}
