package judge

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"sync"
	"sync/atomic"

	"cerebrum/internal/config"
	"cerebrum/internal/mutant"
	"cerebrum/internal/preset"
	"cerebrum/internal/proc"
	"cerebrum/internal/runner/command"
	"cerebrum/internal/runner/host"
)

// sandbox is whether the module's commands are confined. Its zero value is off.
type sandbox struct {
	mechanism string
	hosts     []*host.Worker
	on        atomic.Bool
	warned    sync.Once
}

var saidThereIsNone sync.Once

func (s *sandbox) start(o Options, hosts []*host.Worker) (err error) {
	if o.Runtime.Sandbox == config.SandboxOff {
		return nil
	}
	if s.mechanism, err = proc.Sandbox(); err == nil {
		s.hosts = hosts
		s.set(true)
	} else if o.Runtime.Sandbox == config.SandboxRequire {
		return fmt.Errorf("runtime.sandbox is require, and this system has no sandbox: %w", err)
	} else {
		saidThereIsNone.Do(func() {
			o.Note(fmt.Sprintf("mutated code runs with your rights, since this system has no sandbox: %v", err))
		})
	}
	return nil
}

func (s *sandbox) set(on bool) {
	s.on.Store(on)
	for _, w := range s.hosts {
		w.SetConfined(on)
	}
}

// Sandbox names the mechanism that confines the module's commands, or is "off". It may become that during the baseline.
func (j *Judge) Sandbox() string {
	if s := &j.reference.sandbox; s.on.Load() {
		return s.mechanism
	}
	return config.SandboxOff
}

var (
	denial     = regexp.MustCompile(`(?im)^.*(permission denied|\bEACCES\b|AccessDeniedException|operation not permitted|invalid cross-device link).*$`)
	howToAllow = "List each path that they write under the module's `writable`; `strace -f -e trace=%file` shows those of a command"
)

// leavesSandbox is for a suite that keeps failing. It reports that the suite does better outside, where it then stays.
func (r *reference) leavesSandbox(ctx context.Context, inside command.Outcome) (bool, error) {
	if !r.sandbox.on.Load() {
		return false, nil
	}
	r.options.Step("trying the baseline outside the sandbox")
	r.sandbox.set(false)
	r.commands.Close()
	outside, err := r.firstControl(ctx, r.pool.workers[0])
	// Where failing tests may be left out, those that the sandbox fails must not be among them.
	failing, _ := preset.LeaveOut(inside.Test.Output)
	others, _ := preset.LeaveOut(outside.Test.Output)
	better := outside.Passed() || !r.options.RequireGreen && others != nil && slices.ContainsFunc(failing, func(name string) bool { return !slices.Contains(others, name) })
	hint := howToAllow
	if line := denial.FindString(inside.Last().Output); line != "" {
		hint = fmt.Sprintf("They say: %.300s\n%s", line, hint)
	}
	if err == nil && better && r.options.Runtime.Sandbox != config.SandboxRequire {
		r.commands.ForgetBuilds()
		r.options.Warn("the tests pass only outside the sandbox, so mutated code runs with your rights. " + hint)
		return true, nil
	}
	r.sandbox.set(true)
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
	if v.Status == mutant.Killed && !v.Cached && r.sandbox.on.Load() && denial.MatchString(v.Output) {
		v.Reason += deniedWrite
		r.sandbox.warned.Do(func() {
			r.options.Warn(fmt.Sprintf("a mutant of %s:%d seems to have tried to change something outside its copy. The sandbox denies that, and the failed test counts as a kill",
				r.options.Shown(job.Path), job.Edit.Line))
		})
	}
	return v
}
