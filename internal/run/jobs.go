package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"cerebrum/internal/event"
	"cerebrum/internal/judge"
	"cerebrum/internal/model"
	"cerebrum/internal/mutant"
	"cerebrum/internal/pipeline"
	"cerebrum/internal/project"
	"cerebrum/internal/propose"
	"cerebrum/internal/session"
	"cerebrum/internal/store"
	"cerebrum/internal/usage"
	"cerebrum/internal/workspace"
)

// Checked is what the checks of one module's set-up found.
type Checked struct {
	Module   string          `json:"module"`
	Findings []judge.Finding `json:"checks"`
}

// checkRounds is how often `baseline` runs the suite, in every worktree, to look for flakiness.
const checkRounds = 4

// Baseline runs every check of the set-up, where a run makes only those that a verdict needs.
func Baseline(ctx context.Context, p *project.Project, opts session.Options) (all []Checked, err error) {
	s, err := session.Open(ctx, p, opts, session.Use{})
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, s.Close()) }()
	err = s.Each(ctx, func(m *project.Module) error {
		if err := s.Announce(m, nil); err != nil {
			return err
		}
		if err := s.Start(ctx, m, pipeline.Needs{Rounds: checkRounds}); err != nil {
			return err
		}
		loading, err := s.Local.Judge.ProveLoading(ctx)
		if err != nil {
			return err
		}
		coverage, runner := judge.Finding{Check: "coverage", Found: "none; every line is a target"}, judge.Finding{Check: "runner"}
		if m.Coverage != nil {
			covered, instrumented := m.LineCounts()
			coverage.Found = fmt.Sprintf("%d of %d lines run", covered, instrumented)
		}
		_, runner.Found, _ = judge.Choose(m.Setup, s.Runner(m)) // Starting would have failed.
		all = append(all, Checked{m.Config.Name, append(s.Local.Judge.Findings(), coverage, loading, runner)})
		return nil
	})
	return all, err
}

// glance is for a job that runs the suite mostly for its coverage.
var glance = pipeline.Needs{Workers: 1, Rounds: 1}

// Planning is the result of Plan.
type Planning struct {
	Mutants []mutant.Proposal
	// Run holds the seed, the model's usage and the counts of what was skipped.
	Run store.Run
	// Estimate is what the model would be asked, if only that was wanted.
	Estimate model.Usage
}

// Plan proposes as Run would, or with estimate only counts what a model would be asked.
func Plan(ctx context.Context, p *project.Project, opts session.Options, estimate bool) (plan Planning, err error) {
	needs, hunts := glance, p.Config.Targeting.Strategy == project.StrategyHunt
	if hunts {
		needs = pipeline.Needs{}
	}
	s, err := session.Open(ctx, p, opts, session.Use{Propose: true, Estimate: estimate, Cache: hunts})
	if err != nil {
		return plan, err
	}
	defer func() { err = errors.Join(err, s.Close()) }()
	skipped, spent := map[string]int{}, s.Meter()
	err = s.Each(ctx, func(m *project.Module) error {
		pick := s.Picker(m)
		pick.Skipped = skipped
		from, err := s.Discover(ctx, pick, needs)
		if from == nil || err != nil {
			return err
		} else if estimate {
			return pick.Estimate(ctx, &plan.Estimate)
		}
		s.Events.Step("proposing mutants")
		all, err := pipeline.Sift(ctx, *from, s.Events, nil)
		for _, o := range all {
			switch status := o.Record.Status; {
			case status == "" || o.Candidate.Placed && status == mutant.NoCoverage:
				plan.Mutants = append(plan.Mutants, o.Record.Proposal)
			case status != mutant.NoCoverage:
				skipped["invalid"]++
			}
		}
		return err
	})
	if err != nil {
		return plan, err
	} else if len(plan.Mutants) == 0 && len(skipped) > 0 && !estimate {
		return plan, fmt.Errorf("there is no usable mutant to plan (%s)", store.Causes(skipped))
	}
	plan.Run = store.Run{Seed: &s.Want.Seed, Skipped: skipped}
	plan.Run.Model, plan.Run.CostUSD = spent()
	plan.Run.Omissions, err = omissions(s, nil, false)
	return plan, err
}

// Mutate tests one mutant and stores it outside any run. It lies on the given line of the scope's
// one file, or with 0 anywhere.
func Mutate(ctx context.Context, p *project.Project, opts session.Options, line int) (record mutant.Record, err error) {
	opts.MaxMutants = new(1)
	s, err := session.Open(ctx, p, opts, session.Use{Propose: true})
	if err != nil {
		return record, err
	}
	defer func() { err = errors.Join(err, s.Close()) }()
	for _, m := range s.View.Modules {
		pick := s.Picker(m)
		pick.Single, pick.Line = true, line
		if found, err := pick.HasTarget(s.Want.Operators...); err != nil {
			return record, err
		} else if found {
			defer s.Events(event.Finished{})
			return mutateOne(ctx, s, pick)
		}
	}
	if line == 0 {
		return record, errors.New("the project has nothing to mutate; `cerebrum validate` counts its source files")
	}
	shown := project.FromHere(opts.Scope.Paths[0])
	if src := s.View.Read(s.View.Paths[0]); src != nil {
		if _, exists := mutant.LineOffset(src, line); !exists {
			return record, usage.Errorf("%s has no line %d", shown, line)
		}
	}
	return record, fmt.Errorf("%s:%d has nothing to mutate", shown, line)
}

func mutateOne(ctx context.Context, s *session.Session, pick *propose.Picker) (record mutant.Record, err error) {
	from, err := s.Discover(ctx, pick, glance)
	if err != nil {
		return record, err
	}
	// It is stored only once it is settled, so that the journal has one line for each mutant.
	var output string
	_, err = s.Test(ctx, ctx, *from, pipeline.Options{Keep: func(r mutant.Record, v mutant.Verdict) error {
		record, output = r, v.Output
		return nil
	}})
	switch {
	case err != nil:
		return record, err
	case record.Status == "" && len(pick.Skipped) > 0:
		return record, noUsableMutant(pick.Skipped)
	case record.Status == "":
		return record, errors.New("no test runs any line that could be mutated")
	}
	journal, err := s.Project.Store().Singles()
	if err != nil {
		return record, err
	}
	return record, errors.Join(journal.Add(record, output), journal.Close())
}

// Recheck tests stored mutants again on the files on disk, and stores nothing.
func Recheck(ctx context.Context, p *project.Project, opts session.Options) (records []mutant.Record, err error) {
	s, err := session.Open(ctx, p, opts, session.Use{})
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, s.Close()) }()
	s.Want.Given = s.View.Tree().Follow(opts.Mutants)
	err = s.Each(ctx, func(m *project.Module) error {
		pick := s.Picker(m)
		pick.Follow = true
		if len(pick.Given) == 0 {
			return nil
		}
		from, err := s.Discover(ctx, pick, narrowTo(m, pick.Given))
		if err != nil {
			return err
		}
		tested, err := s.Test(ctx, ctx, *from, pipeline.Options{})
		records = append(records, tested.Records...)
		return err
	})
	// A mutant in a renamed file keeps the id by which it was asked for.
	asked := map[string]string{}
	for i, followed := range s.Want.Given {
		asked[followed.ID] = opts.Mutants[i].ID
	}
	for i, r := range records {
		records[i].ID = cmp.Or(asked[r.ID], r.ID)
	}
	return records, err
}

// narrowTo leaves a module the files of some mutants, and gives the least that testing those needs.
func narrowTo(m *project.Module, mutants []mutant.Proposal) pipeline.Needs {
	named := propose.CountByFile(mutants)
	if files := slices.DeleteFunc(slices.Clone(m.Files), func(name string) bool { return named[m.Project.InProject(name)] == 0 }); len(files) > 0 {
		m.Files = files
	}
	// Only the record of a line that no test ran, which has no edit, is judged by coverage.
	return pipeline.Needs{SuiteOnly: !slices.ContainsFunc(mutants, func(p mutant.Proposal) bool { return p.Original == "" && p.Diff == "" })}
}

// Clean removes the project's worktrees and caches, and with all those of every project too. It
// returns what it removed.
func Clean(p *project.Project, all bool) (removed []string, err error) {
	root := ""
	if p.Store().Exists() {
		unlock, err := p.Store().Lock("cerebrum clean")
		if err != nil {
			return nil, err
		}
		defer func() { _ = unlock() }()
		if dropped, err := p.Store().DropCache(); err != nil {
			return nil, err
		} else if dropped {
			removed = append(removed, p.Store().CacheDir())
		}
	}
	if !all {
		root = p.Config.Root
	}
	pools, err := workspace.Clean(root)
	return append(pools, removed...), err
}
