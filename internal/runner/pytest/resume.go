package pytest

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"cerebrum/internal/runner"
	"cerebrum/internal/runner/helper"
)

// worthResuming is the least time of the earlier tests for which a trial is forked from a process that has run them.
const worthResuming = 2 * forkCost

// resumeAt is how many tests a trial need not run itself: they come before the first that is wanted, and all
// that they leave is in the process.
func (t *trace) resumeAt(wanted func(*span) bool) int {
	from := slices.IndexFunc(t.Tests, func(test *span) bool {
		return wanted(test) || test.ReachesOut || test.Spawns || test.Paused || test.Spoilt
	})
	if from < 0 || cost(t.Tests[:from]) < worthResuming {
		return 0
	}
	return from
}

// Rank goes by the statement on a mutant's first line. Plan has the last word.
func (t *tool) Rank(m runner.Mutant) int {
	around := lines{m.Edit.Line, m.Edit.Line}
	for _, statement := range t.trace.Statements[m.Path] {
		if statement[0] <= m.Edit.Line && m.Edit.Line <= statement[1] {
			around = statement
		}
	}
	return t.trace.resumeAt(func(test *span) bool { return test.seesItself(m.Path, around) })
}

// seek has a worker's cursor run the tests before a mutant's first, and reports whether its trials can start there.
func (t *tool) seek(ctx context.Context, s *helper.Server, p *planned) (ready bool, err error) {
	if p.reach.from == 0 || p.request.Stage != collected || t.stages.Finishes || t.neverResumes.Load() {
		return false, nil
	}
	var reply struct{ Ready bool }
	request := map[string]any{"op": "seek", "stage": collected, "from": p.reach.from, "mutant": p.placing}
	if err := s.Call(ctx, request, &reply, t.module.Rules.TimeLimit(0, true)+time.Second); err != nil {
		return false, err
	}
	return reply.Ready, s.Worker.Restore(ctx)
}

// resumed is a test that has passed in a trial that began at a place.
type resumed struct {
	from int
	test string
}

// passesResumed reports whether the tests up to one that has failed pass without the mutant, if they start at the
// same place. Otherwise something is lost by a fork there, and no trial starts so any more.
func (t *tool) passesResumed(ctx context.Context, s *helper.Server, from int, failed string) (bool, error) {
	if _, known := t.proved.Load(resumed{from, failed}); known {
		return true, nil
	}
	reply, err := s.Run(ctx, helper.Request{Stage: collected, From: from, Until: failed})
	if err != nil {
		return false, err
	}
	if !reply.Passed() || reply.Missing {
		slog.Debug("each trial runs the suite from its start", "test", failed, "why", "it fails in a fork that has run the earlier ones")
		t.neverResumes.Store(true)
		return false, nil
	}
	for _, test := range t.trace.Tests[from:min(from+reply.Ran, len(t.trace.Tests))] {
		t.proved.Store(resumed{from, test.Name}, true)
	}
	return true, nil
}
