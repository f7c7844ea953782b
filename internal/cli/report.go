package cli

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"cerebrum/internal/gaps"
	"cerebrum/internal/mutant"
	"cerebrum/internal/project"
	"cerebrum/internal/propose"
	"cerebrum/internal/report"
	"cerebrum/internal/store"
	"cerebrum/internal/usage"
)

const defaultTrend = 20

type reportFlags struct {
	output
	runID, model                 string
	gaps, survivors, hunks, last bool
	trend                        int
	// paths narrow the survivors that are listed.
	paths []string
}

func (a *app) reportCommand() *cobra.Command {
	var f reportFlags
	cmd := &cobra.Command{
		Use:   "report [PATH...]",
		Short: "Show a stored run, its gaps, its survivors or the trend",
		Example: `  cerebrum report
  cerebrum report --gaps
  cerebrum report --survivors
  cerebrum report src/tax.py:rate_for
  cerebrum report --open
  cerebrum report --trend 10
  cerebrum report --run-id 20261225T101500Z-a1b2c3 --format json -o run.json`,
		// A flag whose value is optional takes it only after "=", so `--trend 10` leaves an argument.
		Args: func(cmd *cobra.Command, args []string) (err error) {
			if !cmd.Flags().Changed("trend") {
				f.paths = args
				return nil
			}
			if len(args) != 1 {
				return cobra.NoArgs(cmd, args)
			}
			if f.trend, err = strconv.Atoi(args[0]); err != nil {
				return fmt.Errorf("--trend takes a number of runs, not %q", args[0])
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, _ []string) error {
			if cmd.Flags().Changed("trend") && f.trend < 1 {
				return usage.Errorf("--trend is %d; it must be 1 or more", f.trend)
			} else if err := f.check(a, cmd, formats); err != nil {
				return err
			}
			if f.trend > 0 && !slices.Contains([]string{formatText, formatJSON, formatHTML}, f.format) {
				return usage.Errorf("--trend is for --format text, json or html")
			}
			if len(f.paths) > 0 && f.format != formatText && f.format != formatJSON {
				return usage.Errorf("a path is for --format text or json")
			}
			return a.report(cmd, f)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&f.runID, "run-id", "", "the run with this `ID` (default: each module's latest)")
	flags.BoolVar(&f.last, "last", false, "exactly the runs and the gate of the last run command, even if it stored none")
	flags.BoolVar(&f.gaps, "gaps", false, "every gap in the tests, best first")
	flags.BoolVar(&f.survivors, "survivors", false, "every survivor, with a suggested test if a model is named")
	flags.StringVar(&f.model, "model", "", "the `ID` of the model that suggests tests (default: mutation.model)")
	flags.BoolVar(&f.hunks, "hunk-positions", false, "the diffs whose start line fitted no one place")
	flags.IntVar(&f.trend, "trend", 0, "the last `N` runs")
	flags.Lookup("trend").NoOptDefVal = strconv.Itoa(defaultTrend)
	f.add(cmd, formats)
	return cmd
}

func (a *app) report(cmd *cobra.Command, f reportFlags) error {
	p, err := a.loadStored(cmd.Context())
	if err != nil {
		return err
	}
	wanted, err := filter(p, f.paths)
	if err != nil {
		return err
	}
	last, err := p.Store().LastCommand()
	if err != nil {
		return err
	}
	chosen, err := a.chosen(p, f, last)
	if err != nil {
		return err
	}
	if f.survivors {
		if err := propose.Suggest(cmd.Context(), p, chosen, wanted, f.model, a.progress.Handle); err != nil {
			return err
		}
	}
	listed := chosen
	if f.trend > 0 {
		if listed, err = a.latest(p, math.MaxInt); err != nil {
			return err
		}
		listed = store.LastOfEach(slices.DeleteFunc(listed, func(r store.Run) bool { return r.Hunt }), f.trend)
	}
	detailed := chosen
	if a.json {
		detailed = listed
	}
	rs, err := a.results(p, detailed, last)
	if err != nil {
		return err
	}
	for i := range rs.Runs {
		rs.Runs[i].KeepSurvivors(wanted)
	}
	if f.hunks {
		a.set("hunk_positions", misplaced(p, rs.Runs...))
	}
	return a.deliver(cmd.Context(), p.Store(), f.output, forms(rs), func(page *report.Page) { reportPage(page, p, f, rs, listed) })
}

func reportPage(page *report.Page, p *project.Project, f reportFlags, rs report.Results, trend []store.Run) {
	runs := rs.Runs
	var sections []func()
	if f.gaps {
		sections = append(sections, func() { eachRun(page, runs, page.Gaps) })
	}
	if f.survivors || len(f.paths) > 0 && !f.gaps {
		sections = append(sections, func() { eachRun(page, runs, page.Survivors) })
	}
	if f.hunks {
		sections = append(sections, func() { eachRun(page, runs, func(r report.Run) { page.HunkPositions(r, misplaced(p, r)) }) })
	}
	if f.trend > 0 && len(trend) == 0 {
		sections = append(sections, func() { page.Linef("There is no trend yet: a hunt has no part in it.") })
	} else if f.trend > 0 {
		sections = append(sections, func() { eachRun(page, store.ByModule(trend), page.Trend) })
	}
	if sections == nil {
		page.Results(rs)
	}
	eachRun(page, sections, func(add func()) { add() })
}

func misplaced(p *project.Project, runs ...report.Run) []report.Misplaced {
	found := []report.Misplaced{}
	for _, run := range runs {
		for _, r := range run.Records {
			if problem := p.HunkProblem(r); problem != "" {
				found = append(found, report.Misplaced{RunID: run.ID, ID: r.ID, File: r.File, Problem: problem})
			}
		}
	}
	return found
}

// loadStored is load for a command that needs only the store, which may have come from elsewhere
// without its project.
func (a *app) loadStored(ctx context.Context) (*project.Project, error) {
	p, err := a.load(ctx)
	if nothing := new(project.NothingDetectedError); errors.As(err, nothing) {
		return project.Bare(nothing.Dir), nil
	}
	return p, err
}

func (a *app) chosen(p *project.Project, f reportFlags, last *store.Command) (runs []store.Run, err error) {
	ids := []string{f.runID}
	switch {
	case f.last && f.runID != "":
		return nil, usage.Errorf("--last and --run-id do not go together")
	case f.last && last != nil:
		ids = last.RunIDs
	case f.runID == "":
		return a.latest(p, 1)
	}
	for _, id := range ids {
		run, err := p.Store().Run(id)
		if err != nil {
			return nil, err
		}
		runs = append(runs, run)
	}
	return runs, nil
}

// latest returns up to n runs of each module, oldest first. Modules that the config no longer
// has are left out, unless they are all that there is.
func (a *app) latest(p *project.Project, n int) ([]store.Run, error) {
	runs, err := p.Store().Runs()
	if err != nil {
		return nil, err
	}
	wanted := func(r store.Run) bool {
		_, unknown := p.Select(r.Module)
		return r.Module == a.module || a.module == "" && unknown == nil
	}
	if a.module != "" || slices.ContainsFunc(runs, wanted) {
		runs = slices.DeleteFunc(runs, func(r store.Run) bool { return !wanted(r) })
	}
	if len(runs) == 0 {
		if _, err := p.Select(a.module); err != nil {
			return nil, err
		}
		return nil, fmt.Errorf("no run is stored in %s yet; start one with `%s run`, or join shards with `%[2]s merge`", p.Config.Root, a.self())
	}
	return store.LastOfEach(runs, n), nil
}

func (a *app) showCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "show ID",
		Short: "Show one gap, or one mutant with its diff, its verdict and the tests' output",
		Example: `  cerebrum show 3fa9c1d07b52
  cerebrum show 3fa9          # the start of an id will do`,
		Args: cobra.ExactArgs(1), ValidArgsFunction: a.completeSurvivors,
		RunE: func(cmd *cobra.Command, args []string) error {
			p, err := a.loadStored(cmd.Context())
			if err != nil {
				return err
			}
			named, err := p.Store().FindAll(args)
			if err != nil {
				return err
			}
			found := named[0]
			if !strings.HasPrefix(found.ID, args[0]) {
				return a.showGap(p, named)
			}
			repeat := a.repeat(found.Record)
			a.document = map[string]any{"mutant": found, "repeat": repeat}
			return a.print(func(page *report.Page) { page.Mutant(found, repeat) })
		},
	}
}

func (a *app) showGap(p *project.Project, members []store.Found) error {
	accepted, err := p.Accepted()
	if err != nil {
		return err
	}
	records := make([]mutant.Record, len(members))
	for i, found := range members {
		records[i] = found.Record
	}
	gap := gaps.Of(records, func(id string) bool { return accepted[id].ID != "" })[0]
	a.document = map[string]any{"gap": gap, "mutants": gap.Members}
	return a.print(func(page *report.Page) { page.Gap(gap, a.self()) })
}
