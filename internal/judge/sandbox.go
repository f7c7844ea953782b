package judge

import (
	"context"
	"fmt"
	"slices"

	"cerebrum/internal/config"
	"cerebrum/internal/judge/sandbox"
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
	r.options.Step("trying the baseline outside the sandbox")
	r.sandbox.Set(false)
	r.commands.Close()
	outside, err := r.firstControl(ctx, r.pool.workers[0])
	// Where failing tests may be left out, those that the sandbox fails must not be among them.
	failing, _ := preset.LeaveOut(inside.Test.Output)
	others, _ := preset.LeaveOut(outside.Test.Output)
	better := outside.Passed() || !r.options.RequireGreen && others != nil && slices.ContainsFunc(failing, func(name string) bool { return !slices.Contains(others, name) })
	hint := sandbox.Advice(inside.Last().Output)
	if err == nil && better && r.options.Runtime.Sandbox != config.SandboxRequire {
		r.commands.ForgetBuilds()
		r.options.Warn("the tests pass only outside the sandbox, so mutated code runs with your rights. " + hint)
		return true, nil
	}
	r.sandbox.Set(true)
	if r.commands.Close(); err != nil || !better {
		return false, err
	}
	f := r.commands.Failure(0, "the tests pass only outside the sandbox, and runtime.sandbox is require", inside)
	f.Hints = []string{hint}
	return false, f
}

const deniedWrite = "; its tests were denied something, which the sandbox may have done"

// noteDenial marks a kill that the tests might not have made outside the sandbox. It stays one, since the mutant did what the code does not.
func (r *reference) noteDenial(job Job, v mutant.Verdict) mutant.Verdict {
	if v.Status == mutant.Killed && !v.Cached && r.sandbox.IsOn() && sandbox.Denies(v.Output) {
		v.Reason += deniedWrite
		r.denialNamed.Do(func() {
			r.options.Warn(fmt.Sprintf("a mutant of %s:%d seems to have tried to change something outside its copy. The sandbox denies that, and the failed test counts as a kill",
				r.options.Shown(job.Path), job.Edit.Line))
		})
	}
	return v
}
