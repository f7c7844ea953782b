package cli

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"cerebrum/internal/mutant"
	"cerebrum/internal/project"
	"cerebrum/internal/report"
	"cerebrum/internal/run"
	"cerebrum/internal/store"
	"cerebrum/internal/words"
)

func (a *app) recheckCommand() *cobra.Command {
	var f jobFlags
	cmd := &cobra.Command{
		Use:   "recheck [ID|PATH...]",
		Short: "Test the last run's survivors again, on the files on disk",
		Long: `Recheck tests the last run's survivors, those in some paths, or the mutants named, against your
tests as they are now. It asks no model and stores nothing. It exits with 3 if one survives.`,
		Example: `  cerebrum recheck
  cerebrum recheck 3fa9c1d07b52
  cerebrum recheck src/tax.py:rate_for`,
		ValidArgsFunction: a.completeSurvivors,
		RunE: func(cmd *cobra.Command, args []string) error {
			p, opts, err := a.job(cmd, &f, nil)
			if err != nil {
				return err
			}
			var last lastRuns
			if opts.Mutants, last, err = a.toRecheck(p, args); err != nil {
				return err
			}
			records := []mutant.Record{}
			if len(opts.Mutants) > 0 {
				if records, err = run.Recheck(cmd.Context(), p, opts); err != nil {
					return err
				}
			}
			return a.rechecked(records, last)
		},
	}
	f.addJobs(cmd)
	f.addRunner(cmd)
	return cmd
}

// toRecheck finds the mutants that ids and paths name. last has no runs if there are only ids.
func (a *app) toRecheck(p *project.Project, args []string) (mutants []mutant.Proposal, last lastRuns, err error) {
	var ids, paths []string
	for _, arg := range args {
		_, unknown := p.Store().FindAll([]string{arg})
		if unknown != nil && (isThere(arg) || isThere(filepath.Join(p.Config.Root, arg)) || strings.ContainsAny(arg, "./")) {
			paths = append(paths, arg)
		} else {
			ids = append(ids, arg)
		}
	}
	named, err := p.Store().FindAll(ids)
	if err != nil {
		return nil, last, err
	}
	gaps := map[string][]string{}
	for _, found := range named {
		mutants = append(mutants, found.Proposal)
		if slices.ContainsFunc(ids, func(id string) bool { return strings.HasPrefix(found.Gap, id) }) {
			gaps[found.Gap] = append(gaps[found.Gap], found.ID)
		}
	}
	if mutants != nil && paths == nil {
		return mutants, lastRuns{gaps: gaps}, nil
	}
	wanted, err := filter(p, paths)
	if err != nil {
		return nil, last, err
	}
	last, err = a.lastRuns(p)
	unwanted := func(m mutant.Proposal) bool {
		return !wanted(m) || slices.ContainsFunc(mutants, func(other mutant.Proposal) bool { return other.ID == m.ID })
	}
	last.survivors, last.open = slices.DeleteFunc(last.survivors, unwanted), slices.DeleteFunc(last.open, unwanted)
	last.narrowed, last.gaps = paths != nil, gaps
	return append(mutants, last.survivors...), last, err
}

// lastRuns are each module's latest run, with the survivors that are not accepted.
type lastRuns struct {
	runs []store.Run
	// survivors are the runs' own, and open those that earlier runs left.
	survivors, open []mutant.Proposal
	// narrowed is set if only those in some paths are left.
	narrowed bool
	// gaps holds the survivors' ids of each gap that was named.
	gaps map[string][]string
}

func (a *app) lastRuns(p *project.Project) (last lastRuns, err error) {
	if last.runs, err = a.latest(p, 1); err != nil {
		return last, err
	}
	accepted, err := p.Accepted()
	if err != nil {
		return last, err
	}
	for _, run := range last.runs {
		records, err := p.Store().RecordsOf(run)
		if err != nil {
			return last, err
		}
		earlier, err := p.Store().Earlier(run.ID)
		if err != nil {
			return last, err
		}
		own := map[string]bool{}
		for _, r := range mutant.Survivors(records) {
			own[r.ID] = true
			if _, isAccepted := accepted[r.ID]; !isAccepted {
				last.survivors = append(last.survivors, r.Proposal)
			}
		}
		for _, e := range earlier {
			if _, isAccepted := accepted[e.ID]; e.Open() && !isAccepted && !own[e.ID] {
				last.open = append(last.open, e.Proposal)
			}
		}
	}
	return last, nil
}

func (a *app) latestSurvivors(p *project.Project) ([]mutant.Proposal, error) {
	last, err := a.lastRuns(p)
	return last.survivors, err
}

// rechecked shows the verdicts. last has no runs if the mutants were named, and so may never have been valid.
func (a *app) rechecked(records []mutant.Record, last lastRuns) error {
	tally := mutant.NewScore(records, nil).Tally
	stale := 0
	for _, r := range records {
		if r.Status == mutant.BuildError && (last.runs != nil || r.Reason == mutant.ErrChanged.Error()) {
			stale++
		}
	}
	a.set("mutants", append([]mutant.Record{}, records...))
	runIDs := []string{}
	for _, run := range last.runs {
		runIDs = append(runIDs, run.ID)
	}
	a.set("run_ids", runIDs)
	a.set("still_open", append([]mutant.Proposal{}, last.open...))
	err := a.print(func(page *report.Page) {
		for _, run := range last.runs {
			page.RunTaken(run)
		}
		for _, r := range records {
			page.Verdict(r)
		}
		page.GapsRechecked(last.gaps, records)
		switch {
		case len(records) > 0:
			page.Linef("%s", report.Counts(tally))
		case last.narrowed:
			page.Linef("The last run has no survivor there.")
		default:
			page.Linef("The last run has no survivor to recheck.")
		}
		page.StillOpen(last.open, a.self())
	})
	switch {
	case err != nil:
		return err
	case tally.Survived > 0:
		return gateError{fmt.Errorf("%s left", words.Count(tally.Survived, "survivor"))}
	case stale > 0:
		return fmt.Errorf("%s could not be tested, since the code has changed; `%s run` finds what survives now", words.Count(stale, "mutant"), a.self())
	case tally.Error+tally.Flaky > 0:
		return fmt.Errorf("%s got no verdict that can be trusted", words.Count(tally.Error+tally.Flaky, "mutant"))
	}
	return nil
}
