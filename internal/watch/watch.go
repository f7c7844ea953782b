// Package watch repeats a run after each save, in one session.
//
// It holds the project's lock only during a round. A save stops the round, and so does another command that
// wants the project; the next round takes up the verdicts from the cache.
package watch

import (
	"context"
	"errors"
	"time"

	"cerebrum/internal/event"
	"cerebrum/internal/mutant"
	"cerebrum/internal/project"
	"cerebrum/internal/run"
	"cerebrum/internal/session"
	"cerebrum/internal/store"
	"cerebrum/internal/usage"
)

const (
	// poll is how often the lock is looked at.
	poll = 100 * time.Millisecond
	// worthKeeping is the time after which a round that is stopped still gets its closing controls, so that its kills are cached.
	worthKeeping = 10 * time.Second
)

// Front is what a command gives a watch.
type Front struct {
	// Load reads the project, as it is now.
	Load func(context.Context) (*project.Project, session.Options, error)
	// Changed is given each verdict that closes a survivor or adds one, as soon as it is known. Calls do not overlap.
	Changed func(mutant.Record)
	// Ended is given each round that was not stopped.
	Ended func(Round) error
}

// Round is the outcome of one run.
type Round struct {
	Project *project.Project
	// Result is nil if Err is set.
	Result *run.Result
	Err    error
	Took   time.Duration
	// First is set if no earlier round has had a result. Then nothing is closed or new.
	First       bool
	Closed, New []mutant.Record
	// Open counts the survivors that are not accepted, and Gone those of the last round that have been, or whose code has changed.
	Open, Gone int
}

type watch struct {
	front   Front
	files   *files
	project *project.Project
	warm    session.Warm
	// session is nil until one has been opened.
	session   *session.Session
	survivors survivors
	typing    typing
	// replaced lists the runs that the next whole round makes needless.
	replaced []string
}

// Run watches until ctx ends. It fails only if it cannot begin, or cannot go on.
func Run(ctx context.Context, front Front) (err error) {
	w := &watch{front: front}
	if w.project, _, err = front.Load(ctx); err != nil {
		return err
	}
	if w.files, err = watchFiles(w.project.Repo); err != nil {
		return err
	}
	defer func() { _ = w.files.watcher.Close() }()
	for err == nil {
		err = w.step(ctx)
	}
	if ctx.Err() != nil {
		return nil
	}
	return err
}

// step makes one attempt at a round, and returns when the next is due.
func (w *watch) step(ctx context.Context) error {
	stamp, err := w.files.look(ctx)
	if err != nil {
		return err
	}
	waiting, leave := context.WithCancel(ctx)
	saved, failure := make(chan struct{}), error(nil)
	go func() {
		defer close(saved)
		failure = w.files.await(waiting, stamp)
	}()
	defer func() { leave(); <-saved }()

	round := w.round(ctx, saved)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(round.Err, run.ErrStopped):
		return nil
	case errors.As(round.Err, new(store.LockedError)):
		time.Sleep(2 * poll)
		return nil
	case w.session == nil && errors.As(round.Err, new(usage.Error)):
		return round.Err
	}
	if err := w.front.Ended(round); err != nil {
		return err
	}
	<-saved
	return failure
}

func (w *watch) round(ctx context.Context, saved <-chan struct{}) (round Round) {
	began := time.Now()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	err := w.refresh(ctx)
	if err == nil {
		stop, stored := make(chan struct{}), w.project.Store()
		go func() {
			if awaitStop(ctx, saved, stored) {
				if close(stop); time.Since(began) >= worthKeeping {
					awaitEnd(ctx, store.Patience/2)
				}
				cancel()
			}
		}()
		err = w.test(ctx, stop, &round)
	}
	err = errors.Join(err, w.warm.Close())
	round.Project, round.Err, round.Took = w.project, err, time.Since(began)
	return round
}

func awaitEnd(ctx context.Context, most time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(most):
	}
}

// awaitStop reports whether a save or another command has come before the end of ctx.
func awaitStop(ctx context.Context, saved <-chan struct{}, stored store.Store) bool {
	for !stored.Wanted() {
		select {
		case <-ctx.Done():
			return false
		case <-saved:
			return true
		case <-time.After(poll):
		}
	}
	return true
}

// refresh moves the session to the files on disk, or opens another if the config has changed.
func (w *watch) refresh(ctx context.Context) error {
	p, opts, err := w.front.Load(ctx)
	if err != nil {
		return err
	}
	show := opts.Events
	opts.Events = func(e event.Event) {
		show(e)
		if judged, ok := e.(event.Judged); ok && w.survivors.isNews(judged.Record) {
			w.front.Changed(judged.Record)
		}
	}
	s, err := w.warm.Take(ctx, p, opts, session.Use{Propose: true, Cache: true, Yields: true})
	if errors.As(err, new(store.LockedError)) && w.session == nil {
		show.Note("waiting for another command to finish")
	}
	if err == nil {
		w.project, w.session = s.Project, s
	}
	return err
}

func (w *watch) test(ctx context.Context, stop <-chan struct{}, round *Round) error {
	accepted, err := w.session.View.Accepted()
	if err != nil {
		return err
	}
	if err := w.typing.check(w.session.View); err != nil {
		return err
	}
	w.survivors.begin(accepted)
	result, err := run.In(ctx, w.session, run.Options{Round: &run.Round{First: w.survivors.open, Stop: stop}}, run.Anew)
	if result == nil {
		return err
	}
	stored, earlier := w.project.Store(), w.replaced
	if err != nil {
		w.replaced = append(w.replaced, result.Command.RunIDs...)
		return err
	}
	var records []mutant.Record
	for _, r := range result.Runs {
		own, err := stored.RecordsOf(r)
		if err != nil {
			return err
		}
		records = append(records, own...)
	}
	round.Result, w.replaced = result, result.Command.RunIDs
	w.survivors.end(records, round)
	for _, id := range earlier {
		err = errors.Join(err, stored.DropRun(id))
	}
	return err
}
