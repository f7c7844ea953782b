package judge

import (
	"context"
	"fmt"
	"log/slog"
	"slices"

	"cerebrum/internal/config"
	"cerebrum/internal/mutant"
	"cerebrum/internal/preset"
	"cerebrum/internal/runner/command"
)

// Sandbox names the mechanism that confines the module's commands, or is "off". It may become that during the baseline.
func (j *Judge) Sandbox() string { return j.reference.sandbox.Name() }

// leavesSandbox is for a suite that keeps failing. It reports that the suite does better outside, where it then stays.
func (r *reference) leavesSandbox(ctx context.Context, inside command.Outcome) (bool, error) {
	if !r.sandbox.IsOn() {
		return false, nil
	}
	hint, denied := r.sandbox.Advice(inside.Last().Output)
	if r.options.Runtime.Sandbox == config.SandboxRequire || r.options.KeepConfined {
		if !denied {
			return false, nil
		}
		f := r.commands.Failure(0, "the tests fail in the sandbox, which this run requires", inside)
		f.Hints = []string{hint}
		return false, f
	}
	r.options.Step("trying the baseline outside the sandbox")
	r.sandbox.Set(false)
	r.commands.Close()
	outside, err := r.firstControl(ctx, r.pool.workers[0])
	// Where failing tests may be left out, those that the sandbox fails must not be among them.
	failing, _ := preset.LeaveOut(inside.Test.Output)
	others, _ := preset.LeaveOut(outside.Test.Output)
	better := outside.Passed() || !r.options.RequireGreen && others != nil && slices.ContainsFunc(failing, func(name string) bool { return !slices.Contains(others, name) })
	if err != nil || !better {
		r.sandbox.Set(true)
		r.commands.Close()
		return false, err
	}
	slog.Debug("the tests leave the sandbox", "why", hint)
	r.commands.ForgetBuilds()
	r.ledger.forgetStumbles()
	r.options.Warn("the tests pass only outside the sandbox, so mutated code runs with your rights. " + hint)
	return true, nil
}

// try lends a worker for a mutant, and marks a verdict that the sandbox may have changed.
func (r *reference) try(ctx context.Context, job Job, judge func(*worker) (mutant.Verdict, error)) (v mutant.Verdict, err error) {
	err = r.pool.borrow(ctx, func(w *worker) (err error) {
		if v, err = judge(w); err == nil {
			v = r.sandbox.Mark(v, w.tree.TakeDenied(), fmt.Sprintf("%s:%d", r.options.Shown(job.Path), job.Edit.Line))
		}
		return err
	})
	return v, err
}
