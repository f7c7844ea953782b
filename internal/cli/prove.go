package cli

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"cerebrum/internal/kill"
	"cerebrum/internal/report"
	"cerebrum/internal/words"
)

func (a *app) proveCommand() *cobra.Command {
	var f jobFlags
	cmd := &cobra.Command{
		Use:   "prove [ID...]",
		Short: "Prove the tests that you have added since the last run",
		Long: `Prove checks each test that is new or changed since the last run. It must pass on your code every
time, and fail with a survivor because of what the code does. It asks no model and stores nothing.
It exits with 3 if a test is refused, or a survivor or gap that is named stays open.`,
		Example: `  cerebrum prove
  cerebrum prove 9bc75df373aa`,
		ValidArgsFunction: a.completeSurvivors,
		RunE: func(cmd *cobra.Command, ids []string) error {
			p, opts, err := a.job(cmd, &f, nil)
			if err != nil {
				return err
			}
			runs, err := a.latest(p, 1)
			if err != nil {
				return err
			}
			wanted, err := kill.SelectAll(p, runs, ids)
			if err != nil {
				return err
			}
			result, err := kill.Prove(cmd.Context(), p, opts, runs, wanted)
			if err != nil {
				return err
			}
			return a.showProving(result, wanted, len(ids) > 0)
		},
	}
	f.addJobs(cmd)
	f.addRunner(cmd)
	return cmd
}

// showProving lists the survivors that stay open only if they were named.
func (a *app) showProving(result kill.Proving, wanted []kill.Wanted, named bool) error {
	open, refused := result.Open(wanted), result.Refused()
	a.set("tests", result.Tests)
	a.set("survivors", result.Survivors)
	err := a.print(func(page *report.Page) {
		for _, t := range result.Tests {
			page.OwnTest(t)
		}
		for _, s := range open {
			if named {
				page.Attempt(s.ID, s.File, s.Line, s.Proof)
			}
		}
		page.Linef("%s", result.Summary(wanted))
	})
	var failures []string
	if refused > 0 {
		failures = append(failures, words.Count(refused, "test")+" refused")
	}
	if named && len(open) > 0 {
		failures = append(failures, words.Count(len(open), "survivor")+" left")
	}
	if err == nil && failures != nil {
		return gateError{errors.New(strings.Join(failures, ", and "))}
	}
	return err
}
