// Package session is a command's hold on a project: its lock, its worktrees, its model and one view of its files.
//
//	Open, then for each module: Discover -> Test; after an edit Refresh, and again; Close
//
// The modules share the worktrees, so one is under test at a time. A session can outlast edits: Refresh takes
// a new snapshot and keeps all that is dear, while each Discover gets a judge of its own. The config is read
// once. A session is not safe for concurrent use.
package session

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"

	"cerebrum/internal/config"
	"cerebrum/internal/event"
	"cerebrum/internal/mutant"
	"cerebrum/internal/pipeline"
	"cerebrum/internal/project"
	"cerebrum/internal/propose"
	"cerebrum/internal/reuse"
	"cerebrum/internal/store"
	"cerebrum/internal/usage"
	"cerebrum/internal/workspace"
)

// Options are what a command line adds to the config. A zero field defers to the config.
type Options struct {
	Scope project.Scope
	// Operator is "llm" or "builtin".
	Operator, Model string
	// Focus is the concern that a model's bugs are to be about.
	Focus string
	// Mutants, if not nil, take the place of the operators, and Shard takes a part of them.
	Mutants    []mutant.Proposal
	Shard      propose.Shard
	MaxMutants *int
	Seed       *int64
	Jobs       int
	// Runner is "auto", "fast" or "command".
	Runner  string
	NoCache bool
	// Command names this job to another that finds the project locked.
	Command string
	Events  event.Sink
}

// Use says what a job does with a session.
type Use struct {
	// Propose draws mutants from the operators. Estimate only counts what a model would be asked, and needs no key.
	Propose, Estimate bool
	// Cache takes verdicts and baselines from the cache, and adds to it.
	Cache bool
	// Yields is set for a job that pauses when another command wants the project.
	Yields bool
}

// Session is an open project.
type Session struct {
	Project *project.Project
	Options Options
	Events  event.Sink
	Models  project.Models
	// View is nil after a Refresh that has failed.
	View *project.View
	Want propose.Request
	// NewTester gives a module its tester. It is for this machine, unless a job replaces it.
	NewTester func(context.Context, *project.Module, pipeline.Needs) (pipeline.Tester, error)

	// Tester is that of the module under test, and Local the part of it that runs here, if any does.
	Tester pipeline.Tester
	Local  *pipeline.Local
	module *project.Module
	cache  *reuse.Cache

	use    Use
	unlock func() error
	pool   *workspace.Pool
	parses project.Parses
	// probed is set once the model is known to answer.
	probed bool
}

// Open checks the options, locks the project and takes the first snapshot.
func Open(ctx context.Context, p *project.Project, opts Options, use Use) (*Session, error) {
	s := &Session{Project: p, Options: opts, Events: p.Secrets.Hide(opts.Events), use: use}
	s.Want = propose.Request{Given: opts.Mutants, Shard: opts.Shard, MaxMutants: opts.MaxMutants, Focus: opts.Focus, Estimate: use.Estimate}
	s.Models, s.NewTester = p.Models(opts.Model, s.Events), s.testHere
	s.Models.Keyless = use.Estimate
	if err := s.open(ctx); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *Session) open(ctx context.Context) (err error) {
	if s.use.Propose && s.Options.Mutants == nil {
		if err := s.chooseOperators(); err != nil {
			return err
		}
	}
	if s.View, err = project.NewView(ctx, s.Project, s.Options.Scope, s.Events); err != nil {
		return err
	}
	if s.Want.Seed, err = s.seed(); err != nil {
		return err
	}
	if err := s.lock(); err != nil {
		return err
	}
	return s.View.Take(ctx, s.pool, &s.parses)
}

// lock takes the store and the worktrees, unless the session has them.
func (s *Session) lock() (err error) {
	if s.pool != nil {
		return nil
	}
	lock := s.Project.Store().Lock
	if s.use.Yields {
		lock = s.Project.Store().LockToYield
	}
	if s.unlock, err = lock(s.Options.Command); err != nil {
		return err
	}
	if s.Project.Config.Path != "" {
		_ = s.Project.Store().KeepSchema(config.Schema()) // Only an editor would miss it.
	}
	// A history that cannot be read is better found now than after the tests have run.
	if _, err := s.Project.Store().Runs(); err != nil {
		return err
	}
	s.pool, err = workspace.Open(s.Project.Repo, s.Project.Home)
	return err
}

func (s *Session) seed() (int64, error) {
	switch {
	case s.Options.Seed != nil:
		return *s.Options.Seed, nil
	case s.View.Changes != nil:
		// A job that is retried then tests the same mutants.
		return strconv.ParseInt(s.View.Base()[:8], 16, 64)
	}
	return 1 + rand.Int64N(1<<31-1), nil
}

func (s *Session) chooseOperators() error {
	cfg, opts := s.Project.Config, s.Options
	names := cfg.Mutation.Operators
	if opts.Operator != "" {
		names = []string{opts.Operator}
	} else if opts.Model != "" && !slices.Contains(names, string(mutant.FromModel)) {
		names = []string{string(mutant.FromModel)}
	}
	for _, name := range names {
		s.Want.Operators = append(s.Want.Operators, mutant.Origin(name))
	}
	if cfg.Targeting.Strategy == project.StrategyChanged && opts.Scope.Diff == nil {
		return usage.Errorf("targeting.strategy is `changed`, which needs --diff, as in: cerebrum run --diff origin/main")
	}
	rates := cfg.Targeting.Strategy == project.StrategyRisk
	var missing error
	if s.Want.ModelWrites() || rates && s.Models.Named {
		s.Want.Client, missing = s.Models.Connect(s.Models.Own)
	}
	if missing != nil && s.Want.ModelWrites() {
		if !cfg.Mutation.RulesWithoutKey {
			return fmt.Errorf("%w; set it, or use the built-in rules with --operator builtin", missing)
		}
		s.Events.Warn(missing.Error() + "; the built-in rules stand in")
		s.Want.Operators = []mutant.Origin{mutant.FromRules}
	}
	if opts.Focus != "" && !slices.Contains(names, string(mutant.FromModel)) {
		return usage.Errorf("--focus needs a model to write the bugs; name one with --model")
	}
	if cfg.Targeting.Strategy == project.StrategyHunt && !s.Want.ModelWrites() {
		s.Events.Warn("targeting.strategy hunt needs a model to write the bugs; lines are picked as for `coverage`")
	}
	if rates && s.Want.Client == nil {
		s.Events.Warn("targeting.strategy llm-risk needs a model and its key to weigh lines; they are picked as for `coverage`")
	}
	return nil
}

// Refresh moves the session to the files as they are now. It keeps the worktrees with their installs,
// the model, the seed and the parses of unchanged files. The last View and all that came of it are void, since
// the new snapshot drops the files that only the old one had.
func (s *Session) Refresh(ctx context.Context) error {
	s.View = nil
	if err := errors.Join(s.stop(), s.lock(), s.Project.List(ctx)); err != nil {
		return err
	}
	view, err := project.NewView(ctx, s.Project, s.Options.Scope, s.Events)
	if err != nil {
		return err
	}
	if err := view.Take(ctx, s.pool, &s.parses); err != nil {
		return err
	}
	s.View = view
	return nil
}

// Close ends the judge and unlocks the project. Refresh takes the session up again.
func (s *Session) Close() error {
	err := s.stop()
	if s.pool != nil {
		err = errors.Join(err, s.pool.Close())
	}
	if s.unlock != nil {
		err = errors.Join(err, s.unlock())
	}
	s.pool, s.unlock = nil, nil
	return err
}

// Each runs a job for every module in turn. One module's failure does not stop the others.
func (s *Session) Each(ctx context.Context, job func(*project.Module) error) error {
	var failures []error
	for _, m := range s.View.Modules {
		err := job(m)
		err = errors.Join(err, s.stop())
		s.Events(event.Finished{})
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case errors.As(err, new(propose.ModelError)):
			return errors.Join(append(failures, err)...)
		case err != nil && len(s.View.Modules) > 1:
			failures = append(failures, fmt.Errorf("module %s: %w", m.Config.Name, err))
		case err != nil:
			return err
		}
	}
	return errors.Join(failures...)
}

// Meter returns a function that gives what the model has been asked since, and the cost of that. With
// no model the usage is nil.
func (s *Session) Meter() func() (*store.Usage, float64) {
	client := s.Want.Client
	if client == nil {
		return func() (*store.Usage, float64) { return nil, 0 }
	}
	before := client.Usage()
	return func() (*store.Usage, float64) {
		now := client.Usage()
		return &store.Usage{
			Name: client.Name(), Calls: now.Calls - before.Calls, CachedCalls: now.CachedCalls - before.CachedCalls,
			InputTokens: now.InputTokens - before.InputTokens, OutputTokens: now.OutputTokens - before.OutputTokens,
		}, now.CostUSD - before.CostUSD
	}
}
