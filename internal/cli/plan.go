package cli

import (
	"github.com/spf13/cobra"

	"cerebrum/internal/report"
	"cerebrum/internal/run"
	"cerebrum/internal/shell"
	"cerebrum/internal/store"
	"cerebrum/internal/usage"
	"cerebrum/internal/words"
)

func (a *app) planCommand() *cobra.Command {
	var f jobFlags
	var output string
	var estimate bool
	cmd := &cobra.Command{
		Use:   "plan -o FILE [PATH...]",
		Short: "Save the mutants that run would test, without testing them",
		Example: `  cerebrum plan -o plan.jsonl --max-mutants 200
  cerebrum run --mutants plan.jsonl
  cerebrum plan --estimate --model claude-sonnet-5-5`,
		RunE: func(cmd *cobra.Command, paths []string) error {
			if cmd.Flags().Changed("output") == estimate {
				return usage.Errorf("plan needs either -o FILE or --estimate")
			} else if err := checkOutput(output); err != nil && !estimate {
				return err
			}
			p, opts, err := a.job(cmd, &f, paths)
			if err != nil {
				return err
			}
			plan, err := run.Plan(cmd.Context(), p, opts, estimate)
			if err != nil {
				return err
			} else if estimate {
				return a.showEstimate(plan, p.Config.Mutation.BudgetUSD)
			}
			lines, err := store.EncodeLines(plan.Mutants)
			if err == nil {
				err = save(output, lines)
			}
			if err != nil {
				return err
			}
			a.document = map[string]any{
				"file": output, "mutants": len(plan.Mutants), "seed": plan.Run.Seed,
				"skipped": plan.Run.Skipped, "model": plan.Run.Model, "cost_usd": plan.Run.CostUSD,
				"unread": plan.Run.Unread, "not_mutated": plan.Run.NotMutated,
			}
			return a.print(func(page *report.Page) {
				page.Linef("Saved %s to %s (seed %d)", words.Count(len(plan.Mutants), "mutant"), output, *plan.Run.Seed)
				page.Spending(plan.Run)
				if len(plan.Mutants) > 0 {
					page.Linef("Test them: %s run --mutants %s", a.self(), shell.Quote(output))
				}
				page.Omissions(plan.Run.Omissions)
			})
		},
	}
	f.addSelection(cmd)
	cmd.Flags().StringVarP(&output, "output", "o", "", "the `FILE` to write")
	cmd.Flags().BoolVar(&estimate, "estimate", false, "only print the calls, tokens and cost that the model would take; needs no key")
	return cmd
}

func (a *app) showEstimate(plan run.Planning, budget float64) error {
	e := plan.Estimate
	a.document = map[string]any{"estimate": e, "budget_usd": budget, "seed": plan.Run.Seed}
	return a.print(func(page *report.Page) {
		if plan.Run.Model == nil {
			page.Linef("No model would be asked: 0 calls, 0 tokens, $0.")
			return
		}
		page.Linef("%s: %s and %d cached, about %d tokens in and %d out, about $%.4f (seed %d)",
			plan.Run.Model.Name, words.Count(e.Calls, "call"), e.CachedCalls, e.InputTokens, e.OutputTokens, e.CostUSD, *plan.Run.Seed)
		page.Linef("Thinking, repairs and replaced targets come on top. No run spends more than the budget of $%g.", budget)
	})
}
