package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"cerebrum/internal/accept"
	"cerebrum/internal/engine"
	"cerebrum/internal/mutant"
	"cerebrum/internal/report"
)

func (a *app) recheckCommand() *cobra.Command {
	var f jobFlags
	cmd := &cobra.Command{
		Use:   "recheck [ID...]",
		Short: "Test the last run's survivors again, on the files on disk",
		Long: `Recheck tests the last run's survivors, or the mutants named, against your tests as they
are now. It asks no model and stores nothing. It exits with 3 if one survives.`,
		Example: `  cerebrum recheck
  cerebrum recheck 3fa9c1d07b52`,
		ValidArgsFunction: a.completeSurvivors,
		RunE: func(cmd *cobra.Command, ids []string) error {
			p, opts, err := a.job(cmd, &f, nil)
			if err != nil {
				return err
			}
			if opts.Mutants, err = a.toRecheck(p, ids); err != nil {
				return err
			}
			records := []mutant.Record{}
			if len(opts.Mutants) > 0 {
				if records, err = engine.Recheck(cmd.Context(), p, opts); err != nil {
					return err
				}
			}
			return a.rechecked(records, len(ids) == 0)
		},
	}
	f.addJobs(cmd)
	f.addRunner(cmd)
	return cmd
}

func (a *app) toRecheck(p *engine.Project, ids []string) ([]mutant.Proposal, error) {
	if len(ids) == 0 {
		return a.latestSurvivors(p)
	}
	var proposals []mutant.Proposal
	taken := map[string]bool{}
	for _, id := range ids {
		found, err := p.Store().Find(id)
		if err != nil {
			return nil, err
		}
		if !taken[found.ID] {
			taken[found.ID], proposals = true, append(proposals, found.Proposal)
		}
	}
	return proposals, nil
}

// latestSurvivors leaves out those that are accepted.
func (a *app) latestSurvivors(p *engine.Project) ([]mutant.Proposal, error) {
	runs, err := a.latest(p, 1)
	if err != nil {
		return nil, err
	}
	accepted, err := accept.Load(p.Root)
	if err != nil {
		return nil, err
	}
	var proposals []mutant.Proposal
	for _, run := range runs {
		records, err := p.Store().Records(run.ID)
		if err != nil {
			return nil, fmt.Errorf("the mutants of run %s cannot be read: %w", run.ID, err)
		}
		for _, r := range mutant.Survivors(records) {
			if _, isAccepted := accepted[r.ID]; !isAccepted {
				proposals = append(proposals, r.Proposal)
			}
		}
	}
	return proposals, nil
}

// rechecked shows the verdicts. survivors says that all the mutants were valid when last tested.
func (a *app) rechecked(records []mutant.Record, survivors bool) error {
	tally := mutant.NewScore(records, nil).Tally
	stale := 0
	for _, r := range records {
		if r.Status == mutant.BuildError && (survivors || r.Reason == mutant.ErrChanged.Error()) {
			stale++
		}
	}
	a.set("mutants", append([]mutant.Record{}, records...))
	err := a.print(func(page *report.Page) {
		for _, r := range records {
			page.Verdict(r)
		}
		if len(records) == 0 {
			page.Linef("The last run has no survivor to recheck.")
		} else {
			page.Linef("%s", report.Counts(tally))
		}
	})
	switch {
	case err != nil:
		return err
	case tally.Survived > 0:
		return gateError{fmt.Errorf("%s left", report.Count(tally.Survived, "survivor"))}
	case stale > 0:
		return fmt.Errorf("%s could not be tested, since the code has changed; `%s run` finds what survives now", report.Count(stale, "mutant"), a.self())
	case tally.Error+tally.Flaky > 0:
		return fmt.Errorf("%s got no verdict that can be trusted", report.Count(tally.Error+tally.Flaky, "mutant"))
	}
	return nil
}
