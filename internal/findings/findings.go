// Package findings adds to each survivor of a run why it went unnoticed, where its test belongs, how much it matters, and its gap.
// It comes after the verdicts, and changes none.
package findings

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"os"
	"slices"
	"sync"
	"time"

	"cerebrum/internal/event"
	"cerebrum/internal/evidence"
	"cerebrum/internal/explain"
	"cerebrum/internal/gaps"
	"cerebrum/internal/git"
	"cerebrum/internal/mutant"
	"cerebrum/internal/pipeline"
	"cerebrum/internal/project"
	"cerebrum/internal/syntax"
)

// Run is what is known of a module's run, beside its records.
type Run struct {
	Module *project.Module
	// Local is nil if the tests cannot be run once more. Suite is nil if they were not traced.
	Local *pipeline.Local
	Suite *evidence.Suite
	// Reached gives the tests that reach each mutant, by its id.
	Reached map[string][]evidence.TestID
	Events  event.Sink
}

// survivor is a record with its place in the source.
type survivor struct {
	record *mutant.Record
	file   *syntax.File
	edit   mutant.Edit
	// owner is the function or the declaration around it, or nil.
	owner *syntax.Node
	// witness is a test that saw it differ, or "".
	witness string
}

// Add fills in the survivors' findings.
func (r Run) Add(ctx context.Context, records []mutant.Record) error {
	var all []*survivor
	paths := map[string]bool{}
	for i := range records {
		s := &survivor{record: &records[i]}
		if s.record.Status != mutant.Survived {
			continue
		}
		var err error
		if s.file, err = r.Module.View.Parse(r.Module.Project.InRepo(s.record.File)); err != nil {
			return err
		}
		if s.edit, err = s.record.Place(s.file.Src); err != nil {
			return err
		}
		s.record.Function, s.owner = s.file.Owner(s.edit.Offset)
		all, paths[s.file.Path] = append(all, s), true
	}
	if all == nil {
		return nil
	}
	var history map[string][]git.Touch
	var reading sync.WaitGroup
	reading.Go(func() { history = r.Module.Project.Repo.Activity(ctx, recentCommits, slices.Sorted(maps.Keys(paths))) })
	err := r.explain(ctx, r.recall(all))
	reading.Wait()
	tests := newTestFiles(r.Module, r.Suite)
	members := make([]gaps.Member, len(all))
	for i, s := range all {
		reached := r.Reached[s.record.ID]
		s.record.TestFile = cmp.Or(s.record.TestFile, tests.best(s.file.Path, reached, s.witness))
		s.record.Worth = worth(s, len(reached), history[s.file.Path])
		members[i] = gaps.Member{Record: s.record, IsResult: s.isResult()}
	}
	gaps.Assign(members)
	return err
}

// runsSearched is how far back an explanation is looked for.
const runsSearched = 5

// recall keeps the explanations of the survivors whose verdicts were reused, since nothing that those rest on has changed. It returns the others.
func (r Run) recall(all []*survivor) []*survivor {
	open := slices.Clone(all)
	stored := r.Module.Project.Store()
	runs, _ := stored.Runs() // They can be explained afresh.
	for _, run := range slices.Backward(runs[max(0, len(runs)-runsSearched):]) {
		if !slices.ContainsFunc(open, func(s *survivor) bool { return s.record.Cached }) {
			break
		}
		records, _ := stored.Records(run.ID)
		known := map[string]mutant.Finding{}
		for _, record := range records {
			known[record.ID] = record.Finding
		}
		open = slices.DeleteFunc(open, func(s *survivor) bool {
			if earlier := known[s.record.ID]; s.record.Cached && earlier.Why != "" {
				s.record.Why, s.record.Observed, s.record.Subject, s.record.TestFile = earlier.Why, earlier.Observed, earlier.Subject, earlier.TestFile
			}
			return s.record.Why != ""
		})
	}
	return open
}

func (r Run) explain(ctx context.Context, open []*survivor) error {
	asked, byLine := make([]explain.Survivor, len(open)), r.Suite == nil || !r.Suite.ByFunction
	for i, s := range open {
		asked[i] = explain.Survivor{
			File: s.file, Edit: s.edit, Origin: s.record.Origin, Same: s.record.Reason == mutant.NeverDiffers || s.record.Reason == mutant.NotReached,
			Ran: byLine && r.Reached[s.record.ID] != nil || r.Module.Coverage != nil && r.Module.Project.Config.Targeting.Strategy != project.StrategyAll,
		}
	}
	inquiry := explain.New(asked)
	var err error
	if r.Local != nil {
		err = r.watch(ctx, inquiry)
	}
	redact := r.Module.Project.Secrets.RedactAny
	for i, a := range inquiry.Answers(redact) {
		open[i].record.Why, open[i].record.Subject, open[i].record.Observed, open[i].witness = a.Why, a.Subject, redact(a.Observed), a.Test
	}
	return err
}

// builds bounds the attempts to leave out the watched expressions that do not compile.
const builds = 3

// watch runs the suite with the inquiry's expressions watched.
func (r Run) watch(ctx context.Context, inquiry *explain.Inquiry) error {
	log, err := os.CreateTemp("", "cerebrum-values-")
	if err != nil {
		return err
	}
	defer func() { _ = errors.Join(log.Close(), os.Remove(log.Name())) }()
	snapshot := r.Module.View.Snapshot
	read := func(name string) []byte {
		text, _ := snapshot.Read(name) // It need not be there.
		return text
	}
	var usual time.Duration
	if r.Suite != nil {
		usual = r.Suite.Took
	}
	for range builds {
		files := inquiry.Files(log.Name(), read)
		sources := slices.DeleteFunc(slices.Sorted(maps.Keys(files)), func(name string) bool { return snapshot.Hash(name) == "" })
		if len(sources) == 0 {
			break
		}
		r.Events.Step("watching what the tests do at the survivors")
		t, err := r.Local.Observe(ctx, files, sources[0], usual)
		if err != nil {
			return err
		}
		if !t.Passed {
			slog.Debug("the tests fail when they are watched", "output", t.Output)
		}
		if t.Passed || !inquiry.Drop(t.Output) {
			inquiry.Read(log, t.Passed)
			break
		}
	}
	return nil
}

// Differs reports, of some mutants that survive, which a test was seen to make differ from the original.
func (r Run) Differs(ctx context.Context, mutants []mutant.Mutant) ([]bool, error) {
	asked := make([]explain.Survivor, len(mutants))
	for i, m := range mutants {
		f, err := r.Module.View.Parse(r.Module.Project.InRepo(m.File))
		if err != nil {
			return nil, err
		}
		asked[i] = explain.Survivor{File: f, Edit: m.Edit, Origin: m.Origin}
	}
	inquiry := explain.New(asked)
	err := r.watch(ctx, inquiry)
	var differs []bool
	for _, a := range inquiry.Answers(r.Module.Project.Secrets.RedactAny) {
		differs = append(differs, a.Why == mutant.Unchecked)
	}
	return differs, err
}
