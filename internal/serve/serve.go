// Package serve is what the servers below it share: one warm session, in which their clients' requests take turns.
package serve

import (
	"context"
	"errors"

	"cerebrum/internal/config"
	"cerebrum/internal/event"
	"cerebrum/internal/mutant"
	"cerebrum/internal/project"
	"cerebrum/internal/session"
)

// Load reads the project as it is now, with the options of the command line.
type Load func(context.Context) (*project.Project, session.Options, error)

// Project is the one that is served. It is safe for concurrent use.
type Project struct {
	load Load
	turn chan struct{}
	warm session.Warm
}

// New reads nothing yet, so that a fault in the config reaches the client as an answer.
func New(load Load) *Project { return &Project{load: load, turn: make(chan struct{}, 1)} }

// Turn waits until no other request is under way. The job's events also go to events. It asks no model, applies no gate and runs no hook.
func (s *Project) Turn(ctx context.Context, events event.Sink, job func(*project.Project, session.Options) error) error {
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	p, opts, err := s.load(ctx)
	if err != nil {
		return err
	}
	p.Config.Gate, p.Config.AfterRun = config.Gate{}, ""
	if p.Config.Targeting.Strategy != project.StrategyAll {
		p.Config.Targeting.Strategy = project.StrategyCoverage
	}
	shown := opts.Events
	opts.Operator, opts.Events = string(mutant.FromRules), func(e event.Event) { shown(e); events(e) }
	if err := errors.Join(job(p, opts), s.warm.Close()); err != nil {
		return errors.New(p.Secrets.Redact(err.Error()))
	}
	return nil
}

// Session is for a job in its turn. It may be called again, with other options.
func (s *Project) Session(ctx context.Context, p *project.Project, opts session.Options) (*session.Session, error) {
	return s.warm.Take(ctx, p, opts, session.Use{Propose: true, Cache: true})
}
