package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"cerebrum/internal/kill"
	"cerebrum/internal/mutant"
	"cerebrum/internal/project"
	"cerebrum/internal/report"
	"cerebrum/internal/usage"
	"cerebrum/internal/words"
)

func (a *app) killCommand() *cobra.Command {
	var f jobFlags
	var write bool
	var limit int
	cmd := &cobra.Command{
		Use:   "kill [ID...]",
		Short: "Have a model write tests for gaps, and prove them",
		Long: `Kill asks a model for a test for each of the last run's gaps, or those named. It keeps
a test only if it passes on your code and fails on a survivor, and prints a patch.
The model's tests run with your rights, in a copy of the project.`,
		Example: `  cerebrum kill --model claude-sonnet-5-5
  cerebrum kill 3fa9c1d07b52
  cerebrum kill --write`,
		ValidArgsFunction: a.completeSurvivors,
		RunE: func(cmd *cobra.Command, ids []string) error {
			if limit < 0 {
				return usage.Errorf("--limit is %d; it must be 0 or more", limit)
			}
			p, opts, err := a.job(cmd, &f, nil)
			if err != nil {
				return err
			}
			runs, err := a.latest(p, 1)
			if err != nil && len(ids) == 0 {
				return err
			}
			survivors, err := kill.Select(p, runs, ids, limit)
			if err != nil {
				return err
			}
			if write {
				if patch, err := kill.WritePatch(p, opts.Command, survivors, len(ids) == 0 && limit == 0); err != nil || patch != nil {
					return errors.Join(err, a.showPatch(p, patch, true))
				}
			}
			patch, err := kill.Kill(cmd.Context(), p, opts, survivors)
			write = write && err == nil && patch.Diff != ""
			if write {
				_, err = kill.WritePatch(p, opts.Command, survivors, false)
			}
			return errors.Join(err, a.showPatch(p, patch, write && err == nil))
		},
	}
	f.addJobs(cmd)
	f.addRunner(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.model, "model", "", "the `ID` of the model (default: mutation.model); source and tests are then sent to it")
	flags.BoolVar(&write, "write", false, "add the proved tests to your files; after a plain kill, those that it showed")
	flags.IntVar(&limit, "limit", 0, "only the worst `N` survivors")
	return cmd
}

func (a *app) showPatch(p *project.Project, patch *kill.Patch, written bool) error {
	if patch == nil {
		return nil
	}
	a.document = map[string]any{
		"patch": patch.Diff, "tests": patch.Tests, "survivors": patch.Survivors, "runs": patch.Runs,
		"model": patch.Model, "cost_usd": patch.CostUSD, "written": written,
	}
	return a.print(func(page *report.Page) {
		if len(patch.Survivors) == 0 {
			page.Linef("The last run has no survivor to kill.")
			return
		}
		page.Patch(patch.Diff)
		killed := 0
		for _, outcome := range []mutant.Outcome{mutant.Proved, mutant.AlreadyCaught, mutant.Unproved, mutant.Stale, mutant.ProbablyEquivalent} {
			for _, s := range patch.Survivors {
				if s.Outcome == outcome {
					page.Attempt(s.ID, s.File, s.Line, s.Proof)
				}
			}
		}
		shown := map[string]bool{"": true}
		for _, s := range patch.Survivors {
			if s.Outcome == mutant.Unproved && !shown[s.Code] {
				shown[s.Code] = true
				page.Refused(fmt.Sprintf("%s:%d", s.File, s.Line), s.Proof)
			}
		}
		for _, test := range patch.Tests {
			killed += len(test.Kills)
		}
		page.Linef("\n%s proved, killing %d of %s", words.Count(len(patch.Tests), "test"), killed, words.Count(len(patch.Survivors), "survivor"))
		for _, gain := range patch.Runs {
			page.Gain(gain.Module, gain.Before, gain.After)
		}
		page.Usage(patch.Model, patch.CostUSD)
		if written {
			page.Linef("The tests are in your files. `%s recheck` confirms them.", a.self())
		} else if patch.Diff != "" {
			page.Linef("Read them, then add them by repeating this with --write. The patch is also in %s.", project.FromHere(p.Store().PatchPath()))
		}
	})
}
