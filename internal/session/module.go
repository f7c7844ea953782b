package session

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"cerebrum/internal/event"
	"cerebrum/internal/judge"
	"cerebrum/internal/pipeline"
	"cerebrum/internal/preset"
	"cerebrum/internal/project"
	"cerebrum/internal/propose"
	"cerebrum/internal/reuse"
)

var errStale = errors.New("the session has moved on to other files or another module; discover the mutants again")

// Picker finds the mutants that the job wants of a module.
func (s *Session) Picker(m *project.Module) *propose.Picker {
	return propose.NewPicker(m, s.Want, s.Events)
}

// Discover runs the baseline of a picker's module, and starts the stream of its mutants. It returns nil, before
// any install, if there are none.
func (s *Session) Discover(ctx context.Context, pick *propose.Picker, needs pipeline.Needs) (*propose.Supply, error) {
	if pick.Module.View != s.View {
		return nil, errStale
	}
	if found, err := pick.HasMutants(); !found {
		return nil, err
	}
	seed, mutants := &s.Want.Seed, pick.Limit()
	if s.Want.Given != nil {
		seed, mutants = nil, max(1, len(pick.Positions()))
	}
	s.Events(event.Started{Module: pick.Module.Config.Name, Seed: seed})
	needs.Workers = cmp.Or(needs.Workers, mutants)
	if err := s.Start(ctx, pick.Module, needs); err != nil {
		return nil, err
	}
	if pick.Hunts() {
		if err := s.scout(ctx, pick); err != nil {
			return nil, err
		}
	}
	from, err := pick.Supply(ctx)
	return &from, err
}

// scout tests the rules' mutants for a hunt. Their verdicts are cached, and are no part of the job's.
func (s *Session) scout(ctx context.Context, pick *propose.Picker) error {
	if s.Local == nil {
		return errors.New("a hunt learns from verdicts on this machine; save its mutants with `cerebrum plan -o FILE`, and give that file to the fleet")
	}
	s.Events.Note("hunt: the built-in rules first show where the tests are weak")
	scouted, err := pipeline.Run(ctx, ctx, pick.Scouts(s.Tester.Status().Runner != judge.Command), s.Tester, s.Events.Aside("scouting"), pipeline.Options{})
	if err != nil {
		return err
	}
	return pick.Study(scouted.Outcomes, s.Tester.Evidence())
}

// Announce opens a module's part of a job that does not Discover. seed is nil unless it draws targets.
func (s *Session) Announce(m *project.Module, seed *int64) error {
	if err := m.RequireSources(); err != nil {
		return err
	}
	s.Events(event.Started{Module: m.Config.Name, Seed: seed})
	return nil
}

// Test judges a supply of the module under test. For timed, see pipeline.Run.
func (s *Session) Test(ctx, timed context.Context, from propose.Supply, opts pipeline.Options) (pipeline.Result, error) {
	if from.Module != s.module {
		return pipeline.Result{}, errStale
	}
	opts.Seed = s.Want.Seed
	if s.cache != nil {
		opts.Cached = s.cache.Has
	}
	result, err := pipeline.Run(ctx, timed, from, s.Tester, s.Events, opts)
	// A job that was stopped has shown that the suite passes only if it has a verdict.
	finished, stopped := err == nil && !result.OutOfTime, err == nil || ctx.Err() != nil
	if finished || stopped && len(result.Records) > 0 {
		// The verdicts must still be stored.
		if failure := s.KeepBaseline(); failure != nil {
			s.Events.Warn("the baseline is not cached: " + failure.Error())
		}
	}
	return result, err
}

// KeepBaseline caches that of the module under test, whose suite has passed.
func (s *Session) KeepBaseline() error {
	if s.cache == nil {
		return nil
	}
	return s.cache.KeepBaseline()
}

// Vet is Test for a job that only builds its mutants. It needs no Start, and the suite need not pass.
func (s *Session) Vet(ctx context.Context, from propose.Supply) ([]propose.Outcome, error) {
	if err := s.stop(); err != nil {
		return nil, err
	}
	s.Local = pipeline.NewLocal(from.Module, s.complete(from.Module, pipeline.Needs{}), s.Events)
	return pipeline.Sift(ctx, from, s.Events, s.Local.Builds)
}

// Runner is the choice of runner for a module.
func (s *Session) Runner(m *project.Module) string {
	return cmp.Or(s.Options.Runner, m.Config.Runner, judge.Auto)
}

// complete fills in what a job has left to the options and the config. It can only lower the workers.
func (s *Session) complete(m *project.Module, needs pipeline.Needs) pipeline.Needs {
	most := max(1, cmp.Or(s.Options.Jobs, s.Project.Config.Runtime.Parallelism))
	needs.Runner, needs.Workers, needs.Rounds = s.Runner(m), min(most, cmp.Or(needs.Workers, most)), cmp.Or(needs.Rounds, judge.Rounds)
	needs.Quiet = needs.Quiet || needs.SuiteOnly && s.Options.Runner == judge.Command
	return needs
}

// Start puts a module under test: it installs, runs the baseline and reads coverage, unless all that is cached.
// The model is probed meanwhile, and a bad key or model ends the baseline at once.
func (s *Session) Start(ctx context.Context, m *project.Module, needs pipeline.Needs) error {
	if err := s.stop(); err != nil {
		return err
	}
	var ifNoCoverage []string
	for _, note := range slices.Concat(s.Project.Notes[m.Config.Name], m.Setup.Warnings) {
		if strings.HasPrefix(note, preset.NoCoverageTool) {
			ifNoCoverage = append(ifNoCoverage, note)
		} else {
			s.Events.Warn(note)
		}
	}
	s.module, m.Coverage = m, nil
	g, gctx := errgroup.WithContext(ctx)
	if s.Want.Client != nil && (s.Want.ModelWrites() || needs.SuiteOnly) && !s.probed && !s.use.Estimate {
		g.Go(func() error {
			if err := s.Want.Client.Probe(gctx, strconv.FormatInt(s.Want.Seed, 10)); err != nil {
				return propose.ModelError{Err: err}
			}
			s.probed = true
			return nil
		})
	}
	g.Go(func() (err error) {
		if s.Tester, err = s.NewTester(gctx, m, s.complete(m, needs)); err == nil {
			m.Coverage, err = s.Tester.Baseline(gctx)
		}
		return err
	})
	err := g.Wait()
	for _, note := range ifNoCoverage {
		if m.Coverage == nil {
			s.Events.Warn(note)
		}
	}
	return err
}

func (s *Session) testHere(ctx context.Context, m *project.Module, needs pipeline.Needs) (pipeline.Tester, error) {
	s.Local = pipeline.NewLocal(m, needs, s.Events)
	if !s.use.Cache || s.Options.Scope.Added != nil {
		return s.Local, nil
	}
	cache, err := reuse.Open(ctx, m, needs, s.Options.NoCache, s.Local, s.Events)
	if err != nil {
		return nil, err
	}
	s.cache, s.Local.Confirmed, s.Local.Recall = cache, cache.Confirm, cache.Recall
	return s.cache, nil
}

// stop ends the testing of a module, if one is under test.
func (s *Session) stop() (err error) {
	if s.Local != nil {
		err = s.Local.Close()
	}
	if s.cache != nil {
		err = errors.Join(err, s.cache.Close())
	}
	s.module, s.Tester, s.Local, s.cache = nil, nil, nil, nil
	return err
}
