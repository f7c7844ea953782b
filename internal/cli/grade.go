package cli

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"cerebrum/internal/grade"
	"cerebrum/internal/grading"
	"cerebrum/internal/report"
	"cerebrum/internal/report/scorecard"
	"cerebrum/internal/store"
	"cerebrum/internal/usage"
)

const defaultMinCases = 20

var gradeFormats = []string{formatText, formatJSON, formatMarkdown, formatHTML}

type gradeFlags struct {
	jobFlags
	own grading.Options
	output
	minDetection, maxFalsePositives float64
	minCases                        int
	show                            string
	trend                           bool
}

func (a *app) gradeCommand() *cobra.Command {
	var f gradeFlags
	cmd := &cobra.Command{
		Use:   "grade [PATH...]",
		Short: "Measure code reviewers on bugs planted in your own changes",
		Long: `Grade shows reviewers changes with a planted bug and harmless changes, and reports how many of
each they flag. A command reviewer runs in a fresh repository whose last commit is the change,
with the diff on its standard input, and prints {"has_bug": true}, findings, SARIF or rdjson.`,
		Example: `  cerebrum grade --command ./review.sh --cases 30
  cerebrum grade --reviewer model:claude-sonnet-5-5 --reviewer model:claude-haiku-4-5
  cerebrum grade --reviewer mine --replay latest --min-detection 0.7 --max-false-positives 0.2
  cerebrum grade --export ../cases    # then: cerebrum grade --answers bot=answers.jsonl`,
		RunE: func(cmd *cobra.Command, paths []string) error {
			gate, err := f.check(a, cmd)
			if err != nil {
				return err
			}
			if f.trend || f.show != "" {
				return a.storedGrades(cmd, f, gate)
			}
			p, opts, err := a.job(cmd, &f.jobFlags, paths)
			if err != nil {
				return err
			}
			if f.mutants != "" {
				f.own.MutantsFile, _ = filepath.Abs(f.mutants) // It has just been read.
			}
			result, err := grading.Grade(cmd.Context(), p, opts, f.own)
			if result == nil {
				return err
			}
			return a.showGrade(cmd.Context(), p.Store(), *result, f, gate, err)
		},
	}
	f.add(cmd)
	return cmd
}

func (f *gradeFlags) add(cmd *cobra.Command) {
	f.addOperator(cmd)
	f.addJobs(cmd)
	f.addRunner(cmd)
	f.output.add(cmd, gradeFormats)
	flags := cmd.Flags()
	choose := func(name, usage string, choice func(value string) grading.Choice) {
		flags.Func(name, usage, func(value string) error {
			c := choice(value)
			f.own.Choices = append(f.own.Choices, c)
			if strings.TrimSpace(value) == "" || name == "answers" && (c.Name == "" || c.Answers == "") {
				return errors.New("it takes " + strings.Split(usage, "`")[1])
			}
			return nil
		})
	}
	choose("command", "grade this shell `CMD`; may be repeated", func(line string) grading.Choice { return grading.Choice{Command: line} })
	choose("reviewer", "grade the config's reviewer of this `NAME`, or model:ID; may be repeated", func(name string) grading.Choice { return grading.Choice{Name: name} })
	choose("answers", "score the answers to exported cases, as `NAME=FILE`; may be repeated", func(value string) grading.Choice {
		name, file, _ := strings.Cut(value, "=")
		return grading.Choice{Name: name, Answers: file}
	})
	flags.StringVar(&f.own.Kind, "kind", "", "`commit|edit|fix`: a bug in one of your commits, or by itself, or a past fix undone (default: commit)")
	flags.IntVar(&f.own.Fixes, "fixes", 0, "add up to `N` real bugs, and say whether the rate on planted ones foretells that on them")
	flags.IntVar(&f.own.Cases, "cases", 0, "`N` bugs, each with a control (default: 50, or all of --mutants)")
	flags.IntVar(&f.own.Repeat, "repeat", 1, "ask about each case `N` times, to see how often answers flip")
	flags.StringVar(&f.mutants, "mutants", "", "take the bugs from this JSON Lines `FILE`")
	flags.BoolVar(&f.own.NoTests, "no-tests", false, "do not run the tests on bugs and controls")
	flags.BoolVar(&f.noCache, "no-cache", false, "resume no stopped grade, and take no verdict from an earlier run")
	flags.StringVar(&f.own.Replay, "replay", "", "use the cases of the grade with this `ID`, or latest")
	flags.StringVar(&f.own.Export, "export", "", "write the cases, without their labels, into this `DIR`")
	flags.Float64Var(&f.minDetection, "min-detection", 0, "exit with 3 if a reviewer flags less than this `SHARE` of the bugs")
	flags.Float64Var(&f.maxFalsePositives, "max-false-positives", 0, "exit with 3 if a reviewer flags more than this `SHARE` of the controls")
	flags.IntVar(&f.minCases, "min-cases", defaultMinCases, "a gate fails on fewer than `N` bugs or controls")
	flags.StringVar(&f.show, "show", "", "only show the stored grade with this `ID`, or latest")
	flags.BoolVar(&f.trend, "trend", false, "only list the stored grades")
}

func isShare(x float64) bool { return x >= 0 && x <= 1 }

func (f *gradeFlags) check(a *app, cmd *cobra.Command) (gate grade.Gate, err error) {
	given := cmd.Flags().Changed
	replays := given("replay") || slices.ContainsFunc(f.own.Choices, func(c grading.Choice) bool { return c.Answers != "" })
	switch {
	case given("kind") && !slices.Contains([]string{grade.Commit, grade.Edit, grade.Fix}, f.own.Kind):
		return gate, usage.Errorf("--kind is %q; it must be commit, edit or fix", f.own.Kind)
	case f.own.Fixes < 0 || given("fixes") && f.own.Kind == grade.Fix:
		return gate, usage.Errorf("--fixes must be 0 or more, and does not go with --kind fix, whose number is --cases")
	case given("mutants") && (given("fixes") || f.own.Kind == grade.Fix):
		return gate, usage.Errorf("past fixes do not go with --mutants")
	case given("cases") && f.own.Cases < 1 || f.own.Repeat < 1 || f.minCases < 0:
		return gate, usage.Errorf("--cases and --repeat must be 1 or more, and --min-cases 0 or more")
	case !isShare(f.minDetection) || !isShare(f.maxFalsePositives):
		return gate, usage.Errorf("--min-detection and --max-false-positives run from 0 to 1")
	case replays && slices.ContainsFunc([]string{"kind", "cases", "fixes", "mutants", "operator"}, given):
		return gate, usage.Errorf("--replay and --answers use stored cases, so --kind, --cases, --fixes, --mutants and --operator have no part")
	}
	gate.MinCases = f.minCases
	if given("min-detection") {
		gate.MinDetection = &f.minDetection
	}
	if given("max-false-positives") {
		gate.MaxFalsePositives = &f.maxFalsePositives
	}
	return gate, f.output.check(a, cmd, gradeFormats)
}

func (a *app) storedGrades(cmd *cobra.Command, f gradeFlags, gate grade.Gate) error {
	p, err := a.loadStored(cmd.Context())
	if err != nil {
		return err
	}
	if f.show != "" {
		result, err := grading.Stored(p.Store(), f.show)
		if err != nil {
			return err
		}
		return a.showGrade(cmd.Context(), p.Store(), result, f, gate, nil)
	}
	rows, err := p.Store().Grades()
	if err != nil {
		return err
	}
	a.set("grades", append([]store.GradeRow{}, rows...))
	return a.print(func(page *report.Page) { page.GradeTrend(rows) })
}

// showGrade shows a result, and then returns the failure that came with it or else the gate's.
func (a *app) showGrade(ctx context.Context, s store.Store, result grade.Result, f gradeFlags, gate grade.Gate, failure error) error {
	history, err := s.Grades()
	if err = errors.Join(err, a.setAll(result)); err != nil {
		return errors.Join(failure, err)
	}
	g := scorecard.Grade{Result: result, History: history}
	forms := map[string]func() ([]byte, error){
		formatMarkdown: func() ([]byte, error) { return report.GradeMarkdown(g) },
		formatHTML:     func() ([]byte, error) { return report.GradeHTML(g) },
	}
	err = a.deliver(ctx, s, f.output, forms, func(page *report.Page) {
		page.Grade(g, f.show != "", a.self())
		if f.own.Export != "" {
			page.Linef("The cases are in %s. Score what comes back: %s grade --answers NAME=FILE", f.own.Export, a.self())
		}
	})
	if err = errors.Join(failure, err); err != nil {
		return err
	} else if !result.Complete && (gate.MinDetection != nil || gate.MaxFalsePositives != nil) {
		return errors.New("the grade did not finish, so no gate can pass on it")
	} else if err := gate.Check(result); err != nil {
		return gateError{err}
	}
	for _, r := range result.Reviewers {
		if f.show == "" && r.Errors > 0 && r.Detection == nil && r.FalsePositives == nil {
			return fmt.Errorf("%s gave no answer that could be read", r.Name)
		}
	}
	return nil
}
