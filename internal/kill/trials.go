package kill

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"cerebrum/internal/config"
	"cerebrum/internal/mutant"
	"cerebrum/internal/pipeline"
	"cerebrum/internal/project"
	"cerebrum/internal/proof"
	"cerebrum/internal/propose"
	"cerebrum/internal/runner/host"
	"cerebrum/internal/session"
)

// placed is a mutant of a stored run, with its place in today's code.
type placed struct {
	Wanted
	survivor proof.Survivor
}

// trials runs the tests of one module, with or without new ones. Its module changes with the session's view.
type trials struct {
	session *session.Session
	module  *project.Module
	// mutated lists the files of its mutants, and usual is about how long the suite takes, or 0.
	mutated []string
	usual   time.Duration
	started bool
	// sandbox is the one in which the suite has passed without the new tests, or "off", or "".
	sandbox string
}

// eachModule runs a job for every module that has one of some mutants.
func eachModule(ctx context.Context, s *session.Session, wanted []Wanted, job func(t *trials, own []Wanted) error) error {
	owned := map[string][]Wanted{}
	for _, w := range wanted {
		if m := s.View.Owner(w.Proposal); m != nil {
			owned[m.Config.Name] = append(owned[m.Config.Name], w)
		}
	}
	return s.Each(ctx, func(m *project.Module) error {
		own, t := owned[m.Config.Name], &trials{session: s}
		if own == nil {
			return nil
		} else if s.View == nil {
			return errors.New("the project could not be read again")
		}
		t.module, t.usual = t.current(m), own[0].SuiteTime
		if err := s.Announce(t.module, nil); err != nil {
			return err
		}
		return job(t, own)
	})
}

// current is a module in the session's present view.
func (t *trials) current(m *project.Module) *project.Module {
	modules := t.session.View.Modules
	return modules[slices.IndexFunc(modules, func(other *project.Module) bool { return other.Config.Name == m.Config.Name })]
}

// place finds mutants in today's code. A survivor that has no place there is stale.
func (t *trials) place(wanted []Wanted, found *outcomes) (all []placed, err error) {
	pick := t.session.Picker(t.module)
	for _, w := range wanted {
		c, err := pick.Place(w.Proposal, true)
		if err != nil {
			return nil, err
		} else if c.Verdict != nil && w.Status == mutant.Survived {
			found.note(w, mutant.Proof{Outcome: mutant.Stale, Reason: c.Verdict.Reason})
		}
		if c.Verdict != nil {
			continue
		}
		f, err := t.module.View.Parse(t.module.Project.InRepo(c.File))
		if err != nil {
			return nil, err
		}
		all, t.mutated = append(all, placed{w, proof.Survivor{Mutant: c.Mutant, Source: f}}), append(t.mutated, f.Path)
	}
	t.mutated = slices.Compact(slices.Sorted(slices.Values(t.mutated)))
	return all, nil
}

// enter puts the module under test with some files in the place of the project's own.
func (t *trials) enter(ctx context.Context, added proof.Files) error {
	s := t.session
	if same := maps.EqualFunc(added, s.Options.Scope.Added, bytes.Equal); same && t.started {
		return nil
	} else if !same {
		if t.started && t.sandbox == "" {
			t.sandbox = s.Tester.Status().Sandbox
		}
		if s.Options.Scope.Added = nil; len(added) > 0 {
			s.Options.Scope.Added = added
		}
		if err := s.Refresh(ctx); err != nil {
			return err
		}
		t.module = t.current(t.module)
	}
	if t.mutated != nil {
		t.module.Files = t.mutated
	}
	err := s.Start(ctx, t.module, pipeline.Needs{SuiteOnly: true, Quiet: t.started, KeepConfined: t.sandbox != "" && t.sandbox != config.SandboxOff})
	t.started = true
	return err
}

// judge gives the verdicts on some mutants with such files, by id.
func (t *trials) judge(ctx context.Context, added proof.Files, mutants []placed) (map[string]mutant.Verdict, error) {
	if err := t.enter(ctx, added); err != nil {
		return nil, err
	}
	var candidates []propose.Candidate
	for _, m := range mutants {
		candidates = append(candidates, propose.Candidate{Mutant: m.survivor.Mutant, Placed: true})
	}
	verdicts := map[string]mutant.Verdict{}
	keep := func(r mutant.Record, v mutant.Verdict) error {
		verdicts[r.ID] = v
		return nil
	}
	_, err := pipeline.Run(ctx, ctx, propose.Listed(t.module, candidates), t.session.Tester, t.session.Events.Aside("judging the survivors"), pipeline.Options{Keep: keep})
	return verdicts, err
}

// isRed reports the error of a suite that fails without any mutant.
func isRed(err error) bool { return errors.As(err, new(*host.Failure)) }

func (t *trials) prover(ctx context.Context) (proof.Prover, error) {
	started, err := t.session.Local.Started(ctx)
	return proof.Prover{Module: t.module, Judge: started, Usual: t.usual}, err
}

// candidate is a proved test, which may kill more than the survivor that it was proved on.
type candidate struct {
	proof.Test
	// names are its titles among all new tests. text is its file.
	names       []string
	text        []byte
	code        string
	rounds      int
	killed, gap string
}

// isNamed reports whether it may be the test that a verdict names.
func (c candidate) isNamed(v mutant.Verdict) bool {
	return v.Status == mutant.Killed && names(v.KilledBy, c.names)
}

// names reports whether a test tool's name for a test holds one of some titles.
func names(name string, titles []string) bool {
	return slices.ContainsFunc(titles, func(title string) bool {
		return strings.Contains(name, title) && regexp.MustCompile(`(^|\W)`+regexp.QuoteMeta(title)+`($|\W)`).MatchString(name)
	})
}

// hasStumbled reports whether the judge has seen one of some tests fail on unmutated code.
func (t *trials) hasStumbled(titles []string) bool {
	started := t.session.Local.Judge
	return started != nil && slices.ContainsFunc(started.Stumbled(), func(name string) bool { return names(name, titles) })
}

// helpersRead reports whether any test file may read source text for another.
func (t *trials) helpersRead() bool {
	for name := range t.module.TestCode() {
		if text := t.module.View.Read(t.module.Project.InProject(name)); readsCode.Match(text) && namesCode.Match(text) {
			return true
		}
	}
	return false
}

var namesCode = regexp.MustCompile(`getsource|__(file|code|loader)__|(?i:open|read|path|join|glob|parse)\w*\(.*\.(py|go|[cm]?[jt]sx?)["'\x60]|go:embed`)

// readsCode matches the ways in which a test can get at source text.
var readsCode = regexp.MustCompile(`(?i)open\w*\(|read_?(file|text|bytes|dir)|getsource|linecache|__(file|code|loader)__|\b(ast|inspect|dis|subprocess|child_process|fs|embed)\b|os/exec|go/parser|\w\.toString\(|\?raw`)

// credit finds the test that kills each of some survivors, which the judge has caught. by is -1 if none is proved to.
// The judge's word on the killer is enough unless that could read the source.
func (t *trials) credit(ctx context.Context, tests []candidate, caught []placed, verdicts map[string]mutant.Verdict, found func(m placed, by int, p mutant.Proof)) error {
	prover, err := t.prover(ctx)
	if err != nil {
		return err
	}
	var mu sync.Mutex
	distrust := t.helpersRead()
	g, ctx := errgroup.WithContext(ctx)
	g.SetLimit(prover.Judge.Parallelism())
	for _, m := range caught {
		g.Go(func() error {
			by, err := killer(ctx, prover, tests, m, verdicts[m.ID], distrust)
			refusal, refused := errors.AsType[proof.Refusal](err)
			if err != nil && !refused {
				return err
			}
			mu.Lock()
			defer mu.Unlock()
			if refused {
				found(m, -1, mutant.Proof{Outcome: mutant.Unproved, Reason: "a new test stops it, but " + refusal.Reason, Output: refusal.Output})
				return nil
			}
			p := mutant.Proof{Outcome: mutant.Proved, Code: tests[by].code, TestFile: t.module.Project.InProject(tests[by].Path), Gap: m.Gap}
			if tests[by].killed == m.ID {
				p.Rounds = tests[by].rounds
			}
			found(m, by, p)
			return nil
		})
	}
	return g.Wait()
}

func killer(ctx context.Context, prover proof.Prover, tests []candidate, m placed, v mutant.Verdict, distrust bool) (int, error) {
	var named, own, others []int
	for i, c := range tests {
		switch {
		case c.killed == m.ID:
			return i, nil
		case c.isNamed(v):
			named = append(named, i)
		case c.gap == m.Gap:
			own = append(own, i)
		default:
			others = append(others, i)
		}
	}
	if len(named) == 1 && !distrust && !readsCode.Match(tests[named[0]].text) {
		return named[0], nil
	} else if v.Status == mutant.Timeout {
		return 0, proof.Refusal{Reason: "with the bug it runs out of time or memory, and no assertion fails"}
	}
	for _, i := range slices.Concat(named, own, others) {
		if err := prover.Kills(ctx, tests[i].Test, m.survivor); !errors.Is(err, proof.Refusal{Reason: proof.Blind}) {
			return i, err
		}
	}
	return 0, proof.Refusal{Reason: "no proved test fails with the bug by itself"}
}

func letsThrough(m placed) string {
	return fmt.Sprintf("it would let the mutant at %s:%d through", m.File, m.Line)
}
