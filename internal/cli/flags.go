package cli

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"cerebrum/internal/config"
	"cerebrum/internal/git"
	"cerebrum/internal/mutant"
	"cerebrum/internal/project"
	"cerebrum/internal/propose"
	"cerebrum/internal/run"
	"cerebrum/internal/session"
	"cerebrum/internal/store"
	"cerebrum/internal/usage"
)

// jobFlags are the flags of the commands that test or propose mutants.
type jobFlags struct {
	diff, operator, model, mutants, runner string
	shard, onMissingKey, focus, strategy   string
	maxMutants, jobs                       int
	seed                                   int64
	noCache                                bool
}

var operators = []string{string(mutant.FromModel), string(mutant.FromRules)}

func (f *jobFlags) addJobs(cmd *cobra.Command) {
	cmd.Flags().IntVarP(&f.jobs, "jobs", "j", 0, "test `N` mutants at once (default: runtime.parallelism, else the CPUs)")
}

func (f *jobFlags) addRunner(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.runner, "runner", "", "`auto|fast|command`; fast fails where auto would run the test command for each mutant")
	_ = cmd.RegisterFlagCompletionFunc("runner", cobra.FixedCompletions(config.Runners(), cobra.ShellCompDirectiveNoFileComp))
}

// gateFlags stand for the config's gate.
type gateFlags struct {
	failUnder     float64
	maxSurvivors  int
	failUncovered bool
}

func (f *gateFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.Float64Var(&f.failUnder, "fail-under", 0, "exit with 3 if the score is under this `SCORE`, from 0 to 1")
	flags.IntVar(&f.maxSurvivors, "max-survivors", 0, "exit with 3 if more than `N` mutants survive that are not accepted")
	flags.BoolVar(&f.failUncovered, "fail-uncovered", false, "exit with 3 if no test runs a line; with --diff, a changed line")
}

func (f *gateFlags) check() error {
	if !isShare(f.failUnder) {
		return usage.Errorf("--fail-under is %g; it runs from 0 to 1, such as 0.8", f.failUnder)
	} else if f.maxSurvivors < 0 {
		return usage.Errorf("--max-survivors is %d; it must be 0 or more", f.maxSurvivors)
	}
	return nil
}

// override puts the flags that were given in the place of the config's settings.
func (f *gateFlags) override(cmd *cobra.Command, c *config.Config) {
	given := cmd.Flags().Changed
	if given("fail-under") {
		c.Gate.FailUnder = &f.failUnder
	}
	if given("max-survivors") {
		c.Gate.MaxSurvivors = &f.maxSurvivors
	}
	if given("fail-uncovered") {
		c.Gate.FailUncovered = f.failUncovered
	}
}

const changedTestsFlag = "changed-tests"

// runFlags are those of `run`.
type runFlags struct {
	jobFlags
	output
	gate gateFlags
	own  run.Options
}

func (f *runFlags) add(cmd *cobra.Command) {
	f.addSelection(cmd)
	f.addRunner(cmd)
	f.output.add(cmd, formats)
	f.gate.add(cmd)
	flags := cmd.Flags()
	flags.DurationVar(&f.own.MaxTime, "max-time", 0, "stop after this `TIME`, such as 10m, and score the sample (default: 15m on a terminal with no cap)")
	flags.IntVar(&f.own.Audit, "audit", 0, "judge `N` random verdicts again with the test command, and exit with 1 if one differs")
	flags.BoolVar(&f.noCache, "no-cache", false, "take no verdict and no baseline from an earlier run")
	flags.StringVar(&f.shard, "shard", "", "test part `K/N` of the mutants file, for cerebrum merge; K counts from 1")
}

func (f *runFlags) check(a *app, cmd *cobra.Command) error {
	given := cmd.Flags().Changed
	f.own.ChangedTests, _ = cmd.Flags().GetBool(changedTestsFlag) // A fleet has no such flag.
	switch err := f.gate.check(); {
	case err != nil:
		return err
	case f.own.ChangedTests && (!given("diff") || given("mutants")):
		return usage.Errorf("--changed-tests needs --diff, and does not go with --mutants")
	case f.own.Audit < 0 || f.own.MaxTime < 0:
		return usage.Errorf("--audit and --max-time must be 0 or more")
	case given("shard") && !given("mutants"):
		return usage.Errorf("--shard needs --mutants, so that every shard sees the same ones; `cerebrum plan -o FILE` saves them")
	case given("shard") && (given("fail-under") || given("max-survivors") || given("fail-uncovered")):
		return usage.Errorf("a shard alone passes no gate; give --fail-under, --max-survivors and --fail-uncovered to `cerebrum merge`")
	}
	return f.output.check(a, cmd, formats)
}

func (f *jobFlags) addOperator(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.operator, "operator", "", "who writes the bugs: `llm|builtin` (default: llm if a model is named)")
	flags.StringVar(&f.model, "model", "", "the `ID` of the model; source code is then sent to it")
	flags.Int64Var(&f.seed, "seed", 0, "repeat the choice of targets of the run that printed this `N`")
	_ = cmd.RegisterFlagCompletionFunc("operator", cobra.FixedCompletions(operators, cobra.ShellCompDirectiveNoFileComp))
}

func (f *jobFlags) addScope(cmd *cobra.Command) {
	f.addJobs(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.diff, "diff", "", "only lines changed in a `RANGE`: BASE (to the files on disk) or BASE..HEAD")
	flags.IntVar(&f.maxMutants, "max-mutants", 0, "test at most `N` mutants of each module; 0 is no cap (default: 50 with a model)")
}

func (f *jobFlags) addSelection(cmd *cobra.Command) {
	f.addOperator(cmd)
	f.addScope(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.focus, "focus", "", "the concern that a model's bugs should be about, as `TEXT` such as \"rounding of money\"")
	flags.StringVar(&f.strategy, "strategy", "", "the `NAME` of the way to pick lines; with hunt a model aims at what the tests miss (default: targeting.strategy)")
	_ = cmd.RegisterFlagCompletionFunc("strategy", cobra.FixedCompletions(config.Strategies(), cobra.ShellCompDirectiveNoFileComp))
	flags.StringVar(&f.onMissingKey, "on-missing-key", "", "`fail|builtin`: whether the rules stand in for a model that has no key")
	flags.StringVar(&f.mutants, "mutants", "", "test the mutants in this JSON Lines `FILE`; - is standard input")
}

// apply checks the flags, and adds them to opts.
func (f *jobFlags) apply(cmd *cobra.Command, opts session.Options) (session.Options, error) {
	given := cmd.Flags().Changed
	switch {
	case given("mutants") && (given("operator") || given("model")):
		return opts, usage.Errorf("--mutants takes the place of --operator and --model")
	case given("operator") && !slices.Contains(operators, f.operator):
		return opts, usage.Errorf("--operator is %q; it must be llm or builtin", f.operator)
	case given("model") && (f.model == "" || f.operator == string(mutant.FromRules)):
		return opts, usage.Errorf("--model needs a model's id, and does not go with --operator builtin")
	case given("runner") && !slices.Contains(config.Runners(), f.runner):
		return opts, usage.Errorf("--runner is %q; it must be auto, fast or command", f.runner)
	case !slices.Contains([]string{"", "fail", "builtin"}, f.onMissingKey):
		return opts, usage.Errorf("--on-missing-key is %q; it must be fail or builtin", f.onMissingKey)
	case given("strategy") && !slices.Contains(config.Strategies(), f.strategy):
		return opts, usage.Errorf("--strategy is %q; it must be one of %s", f.strategy, strings.Join(config.Strategies(), ", "))
	case given("focus") && (strings.TrimSpace(f.focus) == "" || given("mutants")):
		return opts, usage.Errorf("--focus needs some words, and does not go with --mutants")
	case f.maxMutants < 0:
		return opts, usage.Errorf("--max-mutants is %d; it must be 0 or more", f.maxMutants)
	case given("jobs") && f.jobs < 1:
		return opts, usage.Errorf("--jobs is %d; it must be 1 or more", f.jobs)
	}
	opts.Operator, opts.Model, opts.Jobs = f.operator, f.model, f.jobs
	opts.Runner, opts.NoCache, opts.Focus = f.runner, f.noCache, strings.Join(strings.Fields(f.focus), " ")
	if given("max-mutants") {
		opts.MaxMutants = &f.maxMutants
	}
	if given("seed") {
		opts.Seed = &f.seed
	}
	if given("diff") {
		span, err := git.ParseRange(f.diff)
		if err != nil {
			return opts, usage.Errorf("--diff: %w", err)
		}
		opts.Scope.Diff = &span
	}
	var err error
	if given("shard") {
		if opts.Shard, err = parseShard(f.shard); err != nil {
			return opts, err
		}
	}
	if given("mutants") {
		opts.Mutants, err = store.ReadMutantsFile(f.mutants)
	}
	return opts, err
}

// parseShard reads "K/N".
func parseShard(text string) (propose.Shard, error) {
	k, n, _ := strings.Cut(text, "/")
	index, badIndex := strconv.Atoi(k)
	count, badCount := strconv.Atoi(n)
	if badIndex != nil || badCount != nil || index < 1 || index > count {
		return propose.Shard{}, usage.Errorf("--shard is %q; it must be K/N, with K from 1 to N", text)
	}
	return propose.Shard{Index: index, Count: count}, nil
}

// job reads a command's flags and then its project.
func (a *app) job(cmd *cobra.Command, f *jobFlags, paths []string) (*project.Project, session.Options, error) {
	opts, err := f.apply(cmd, a.options(cmd))
	if err != nil {
		return nil, opts, err
	}
	p, err := a.load(cmd.Context())
	if err != nil {
		return nil, opts, err
	}
	if f.onMissingKey != "" {
		p.Config.Mutation.RulesWithoutKey = f.onMissingKey == "builtin"
	}
	p.Config.Targeting.Strategy = cmp.Or(f.strategy, p.Config.Targeting.Strategy)
	opts.Scope.Paths, err = absolute(p, paths)
	return p, opts, err
}

// absolute resolves paths, which may end in a line or a function. One that reports print is from the project's root,
// so one that is not here is tried there.
func absolute(p *project.Project, paths []string) (all []string, err error) {
	for _, path := range paths {
		if !isThere(path) && !filepath.IsAbs(path) {
			path = filepath.Join(p.Config.Root, path)
		}
		if path, err = filepath.Abs(path); err != nil {
			return nil, err
		}
		all = append(all, path)
	}
	return all, nil
}

func isThere(path string) bool {
	file, _ := project.CutPart(path)
	_, err := os.Lstat(file)
	return err == nil
}

// filter tells the stored mutants that lie in some paths.
func filter(p *project.Project, paths []string) (func(mutant.Proposal) bool, error) {
	paths, err := absolute(p, paths)
	if err != nil {
		return nil, err
	}
	return p.Filter(paths)
}

func (a *app) completeModules(cmd *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
	var names []string
	if p, err := project.Load(cmd.Context(), a.configPath); err == nil {
		for _, m := range p.Config.Modules {
			names = append(names, m.Name)
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

func (a *app) completeSurvivors(cmd *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
	var ids []string
	if p, err := project.Load(cmd.Context(), a.configPath); err == nil {
		survivors, _ := a.latestSurvivors(p)
		for _, s := range survivors {
			ids = append(ids, s.ID)
		}
	}
	return ids, cobra.ShellCompDirectiveNoFileComp
}
