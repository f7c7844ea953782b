package session

import (
	"context"
	"reflect"

	"cerebrum/internal/project"
)

// Warm keeps one session from job to job, for a program that stays alive. It is not safe for concurrent use.
type Warm struct{ session *Session }

// Take moves the session to the files on disk and to a job's options, or opens another if the config has changed. The
// operators and the seed stay those of the first job. Close must follow, also after an error.
func (w *Warm) Take(ctx context.Context, p *project.Project, opts Options, use Use) (*Session, error) {
	if s := w.session; s != nil && reflect.DeepEqual(p.Config, s.Project.Config) {
		s.Options, s.Events = opts, s.Project.Secrets.Hide(opts.Events)
		s.Want.Given, s.Want.MaxMutants = opts.Mutants, opts.MaxMutants
		return s, s.Refresh(ctx)
	} else if s != nil {
		opts.Seed = new(s.Want.Seed)
	}
	given := opts.Mutants
	opts.Mutants = nil // A later job may want the operators.
	s, err := Open(ctx, p, opts, use)
	if err == nil {
		w.session, s.Options.Mutants, s.Want.Given = s, given, given
	}
	return s, err
}

// Close unlocks the project until the next Take.
func (w *Warm) Close() error {
	if w.session == nil {
		return nil
	}
	return w.session.Close()
}
