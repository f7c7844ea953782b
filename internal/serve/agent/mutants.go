package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"cerebrum/internal/kill"
	"cerebrum/internal/mutant"
	"cerebrum/internal/run"
	"cerebrum/internal/store"
	"cerebrum/internal/words"
)

const tryMutantsHelp = `Test bugs that you propose yourself, such as a wrong variable, unit or order of steps, which the built-in rules would not think of.
Each is one edit, made in a copy of the project. It is killed if a test fails with it, survived if none does, and invalid if it does not apply or compile.`

const proveTestsHelp = `Prove the tests that you have added or changed on disk since the last check_change or list_gaps. Call it before you call those again.
A test is proved if it passes on the code as it is, every time, and fails with a bug that survived there or in try_mutants. One that is flaky, reads the source text, weakens another test or catches nothing new is refused, with the reason.`

// mostMutants bounds a call's list, and mostEdited the bytes of one.
const mostMutants, mostEdited = 200, 64 << 10

type proposed struct {
	File        string `json:"file" jsonschema:"A source file, from the project's root."`
	Line        int    `json:"line" jsonschema:"The line on which original starts, from 1."`
	Original    string `json:"original" jsonschema:"The exact text to replace. It may span lines, and must start at only one place on its line."`
	Replacement string `json:"replacement" jsonschema:"That text with the bug in it."`
}

type tryMutantsInput struct {
	Mutants []proposed `json:"mutants,omitempty"`
	Paging
}

func (s *server) tryMutants(ctx context.Context, c call, in tryMutantsInput) (a answer, err error) {
	if len(in.Mutants) == 0 || len(in.Mutants) > mostMutants {
		return a, fmt.Errorf("give from 1 to %d mutants", mostMutants)
	}
	for i, m := range in.Mutants {
		file, err := inside(c.project, m.File)
		if err == nil && (m.Line < 1 || m.Original == "" || len(m.Original)+len(m.Replacement) > mostEdited) {
			err = fmt.Errorf("it needs a line from 1, and an original of at most %d bytes with its replacement", mostEdited)
		}
		if err != nil {
			return a, fmt.Errorf("mutant %d: %w", i+1, err)
		}
		c.options.Mutants = append(c.options.Mutants, mutant.Proposal{File: file, Line: m.Line, Original: m.Original, Replacement: m.Replacement})
	}
	session, err := s.take(ctx, c)
	if err != nil {
		return a, err
	}
	records, err := run.Try(ctx, session)
	if err != nil {
		return a, err
	}
	counts := map[string]int{}
	for _, r := range records {
		b := bugOf(r)
		b.File, b.Status = r.File, statuses[r.Status]
		a.Bugs, counts[b.Status] = append(a.Bugs, b), counts[b.Status]+1
		s.tried = slices.DeleteFunc(s.tried, func(w kill.Wanted) bool { return w.ID == r.ID })
		if b.Status == survived {
			r.Status = mutant.Survived
			s.tried = append(s.tried, kill.Wanted{Record: r, Asked: true})
		}
	}
	switch a.Summary = store.Causes(counts) + "."; {
	case counts[survived] > 0:
		a.Next = "Write tests that pass now and would fail with the bugs that survived, then call prove_tests."
	case counts[killed] < len(in.Mutants):
		a.Next = "Read the detail of each bug that was not killed, mend it, and call try_mutants again."
	default:
		a.Done, a.Next = true, "The tests catch them all. Nothing is left to mend."
	}
	return a, nil
}

const killed, survived = "killed", "survived"

var statuses = map[mutant.Status]string{
	mutant.Killed: killed, mutant.Timeout: killed, mutant.Survived: survived, mutant.NoCoverage: survived, mutant.BuildError: "invalid",
	mutant.Equivalent: "equivalent", mutant.Flaky: "not judged", mutant.Error: "not judged",
}

// leftShown bounds the survivors in an answer of prove_tests, which the agent has seen before.
const leftShown = 8

type proveTestsInput struct {
	IDs []string `json:"ids,omitempty" jsonschema:"The gaps or bugs that the tests are meant to close. The default is all."`
	Paging
}

func (s *server) proveTests(ctx context.Context, c call, in proveTestsInput) (a answer, err error) {
	runs, err := c.project.Store().Runs()
	if err != nil {
		return a, err
	}
	if runs = store.LastOfEach(runs, 1); len(runs) == 0 {
		return a, errors.New("it is not known yet which tests are new; call check_change or list_gaps first, and write the tests after that")
	}
	wanted, err := s.wanted(c, runs, in.IDs)
	if err != nil {
		return a, fmt.Errorf("%w; take ids from the last answer of check_change, list_gaps or try_mutants", err)
	}
	result, err := kill.Prove(ctx, c.project, c.options, runs, wanted)
	if err != nil {
		return a, err
	}
	for _, t := range result.Tests {
		a.Tests = append(a.Tests, test{t.File, t.Name, t.Proved, len(t.Kills), t.Reason, clipped(words.Plain(t.Output), longestError/4)})
	}
	open := result.Open(wanted)
	s.tried = slices.DeleteFunc(s.tried, func(w kill.Wanted) bool {
		return slices.ContainsFunc(result.Survivors, func(a kill.Attempt) bool { return a.ID == w.ID && (a.IsClosed() || a.Outcome == mutant.Stale) })
	})
	for _, left := range open[:min(len(open), leftShown)] {
		b := bugOf(wanted[slices.IndexFunc(wanted, func(w kill.Wanted) bool { return w.ID == left.ID })].Record)
		b.File, b.Status, b.Detail = left.File, survived, clipped(words.OneLine(left.Reason), longestText)
		if left.Outcome == mutant.Stale {
			b.Status = "stale"
		}
		a.Bugs = append(a.Bugs, b)
	}
	switch a.Summary = result.Summary(wanted); {
	case slices.ContainsFunc(result.Tests, func(t kill.OwnTest) bool { return !t.Proved && t.Reason != kill.KillsNothing }):
		a.Next = "Mend or remove each test that is refused, then call prove_tests again."
	case result.Refused() > 0:
		a.Next = "A test that kills no survivor is not proved, but does no harm. If it was meant for one, make it check more and call prove_tests again. " +
			"If it guards something else, such as a bug that you have just fixed, keep it and call check_change."
	case slices.ContainsFunc(a.Bugs, func(b bug) bool { return b.Status == survived }):
		a.Next = "These are the first of the bugs that still survive; check_change gives all. " + writeTests
	default:
		a.Done, a.Next = len(open) == 0, "Call check_change, to see whether a gap is left."
	}
	return a, nil
}

// wanted adds the agent's own survivors to those of some runs.
func (s *server) wanted(c call, runs []store.Run, ids []string) ([]kill.Wanted, error) {
	tried := slices.Clone(s.tried)
	stored := slices.DeleteFunc(slices.Clone(ids), func(id string) bool {
		return slices.ContainsFunc(tried, func(w kill.Wanted) bool { return w.ID == id })
	})
	wanted, err := kill.SelectAll(c.project, runs, stored)
	for i := range wanted {
		wanted[i].Asked = wanted[i].Asked && (len(ids) == 0 || len(stored) > 0)
	}
	for _, w := range tried {
		w.Asked = len(ids) == 0 || slices.Contains(ids, w.ID)
		wanted = append(slices.DeleteFunc(wanted, func(other kill.Wanted) bool { return other.ID == w.ID }), w)
	}
	return wanted, err
}
