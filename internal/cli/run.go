package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"cerebrum/internal/atomicfile"
	"cerebrum/internal/engine"
	"cerebrum/internal/mutant"
	"cerebrum/internal/report"
	"cerebrum/internal/store"
)

func (a *app) runCommand() *cobra.Command {
	var f jobFlags
	cmd := &cobra.Command{
		Use:   "run [PATH...]",
		Short: "Plant bugs, test each, and store the run",
		Long: `Run plants bugs in the lines that your tests cover, one at a time, and reports those that
the tests miss. It works on a copy, and writes only .cerebrum/ in your checkout.`,
		Example: `  cerebrum run
  cerebrum run src/billing --max-mutants 100
  cerebrum run --diff origin/main
  cerebrum run --model claude-sonnet-5-5`,
		RunE: func(cmd *cobra.Command, paths []string) error {
			p, opts, err := a.job(cmd, &f, paths)
			if err != nil {
				return err
			}
			stored, runErr := engine.Run(cmd.Context(), p, opts)
			if runErr != nil && stored == nil {
				return runErr
			}
			runs, err := report.Load(p.Store(), stored)
			if err != nil {
				return errors.Join(runErr, err)
			}
			a.set("runs", runs)
			return errors.Join(runErr, a.print(func(page *report.Page) {
				if len(runs) == 0 {
					page.Linef("Nothing to mutate, so no run was stored.")
				}
				a.summaries(page, runs)
			}))
		},
	}
	f.addRun(cmd)
	return cmd
}

func (a *app) summaries(page *report.Page, runs []report.Run) {
	eachRun(page, runs, page.Summary)
	page.Next(runs, a.self())
}

func eachRun[T any](page *report.Page, runs []T, add func(T)) {
	for i, run := range runs {
		if i > 0 {
			page.Linef("")
		}
		add(run)
	}
}

// checkOutput refuses, before any work is paid for, a path that cannot be written.
func checkOutput(path string) error {
	if info, err := os.Stat(path); path == "" || err == nil && info.IsDir() {
		return engine.Usagef("-o needs the name of a file")
	}
	if info, err := os.Stat(filepath.Dir(path)); err != nil || !info.IsDir() {
		return engine.Usagef("-o: %s is not a directory", filepath.Dir(path))
	}
	return nil
}

// save writes a file that the user named. A link or a device such as /dev/stdout is written to,
// not replaced.
func save(path string, data []byte) error {
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		return os.WriteFile(path, data, 0o644)
	}
	return atomicfile.Write(path, data)
}

func (a *app) mutateCommand() *cobra.Command {
	var f jobFlags
	var file string
	var line int
	cmd := &cobra.Command{
		Use:   "mutate",
		Short: "Plant and test one bug, outside any run",
		Example: `  cerebrum mutate
  cerebrum mutate --file shop/price.py --line 12`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			var paths []string
			if cmd.Flags().Changed("file") != cmd.Flags().Changed("line") {
				return engine.Usagef("--file and --line go together")
			}
			if cmd.Flags().Changed("file") {
				if paths = []string{file}; line < 1 {
					return engine.Usagef("--line is %d; lines count from 1", line)
				}
			}
			p, opts, err := a.job(cmd, &f, paths)
			if err != nil {
				return err
			}
			record, err := engine.Mutate(cmd.Context(), p, opts, line)
			if err != nil {
				return err
			}
			a.set("mutant", record)
			return a.print(func(page *report.Page) { page.Mutant(store.Found{Record: record}, a.repeat(record)) })
		},
	}
	f.addOperator(cmd)
	cmd.Flags().StringVar(&file, "file", "", "the source `FILE` to mutate")
	cmd.Flags().IntVar(&line, "line", 0, "its line `N`, from 1")
	return cmd
}

func (a *app) repeat(r mutant.Record) string { return a.self() + " recheck " + shellWord(r.ID) }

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

func (a *app) latestSurvivors(p *engine.Project) ([]mutant.Proposal, error) {
	runs, err := a.latest(p, 1)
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
			proposals = append(proposals, r.Proposal)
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
