package run

import (
	"context"

	"cerebrum/internal/evidence"
	"cerebrum/internal/findings"
	"cerebrum/internal/mutant"
	"cerebrum/internal/pipeline"
	"cerebrum/internal/project"
	"cerebrum/internal/session"
)

// Try tests the session's given mutants, and explains those that survive. It stores no run.
func Try(ctx context.Context, s *session.Session) (records []mutant.Record, err error) {
	err = s.Each(ctx, func(m *project.Module) error {
		pick := s.Picker(m)
		if len(pick.Given) == 0 {
			return nil
		}
		narrowTo(m, pick.Given)
		from, err := s.Discover(ctx, pick, pipeline.Needs{Likely: pick.Foresee})
		if err != nil {
			return err
		}
		found := findings.Run{Module: m, Local: s.Local, Reached: map[string][]evidence.TestID{}, Events: s.Events}
		tested, err := s.Test(ctx, ctx, *from, pipeline.Options{Keep: func(r mutant.Record, v mutant.Verdict) error {
			found.Reached[r.ID] = v.Reached
			return nil
		}})
		if found.Suite = s.Tester.Evidence(); err == nil {
			err = found.Add(ctx, tested.Records)
		}
		records = append(records, tested.Records...)
		return err
	})
	return records, err
}
