// Package command runs tests in the plainest way: it writes a mutant into a worktree, runs the module's build
// command and then its test command, and reports how they ended. What it reports is the truth that every fast
// runner must match.
package command

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"cerebrum/internal/mutant"
	"cerebrum/internal/preset"
	"cerebrum/internal/proc"
	"cerebrum/internal/runner"
	"cerebrum/internal/runner/host"
)

// Name is this runner's name in records.
const Name = "command"

// Runner runs the commands of one module. It is safe for concurrent use, on different workers.
type Runner struct {
	setup   *preset.Setup
	workers []*host.Worker
	daemons []daemon
	// measured is the coverage that the test command itself wrote, if it does.
	measured *host.Measured

	mu sync.Mutex
	// builds says, by scope, whether the build passes on unmutated code, where that has been tried.
	builds map[string]bool
}

// New makes a runner.
func New(setup *preset.Setup, workers []*host.Worker) *Runner {
	return &Runner{setup: setup, workers: workers, daemons: make([]daemon, len(workers)), builds: map[string]bool{}}
}

// Trial is one run of the commands.
type Trial struct {
	// Mutant names the file that the build is about. For a control it has no edit. The file is written all the
	// same, so that whatever goes by file times builds it as it would a mutant.
	Mutant runner.Mutant
	// Files, if set, are written in the mutant's place. They may be new, or nil for one that is to be gone.
	Files       map[string][]byte
	Build, Test host.Limits
	// Measure keeps the coverage that the test command writes, if it passes. Only one worker may be asked.
	Measure bool
	// Unbuilt leaves the build command out, for a mutant that is known to pass it.
	Unbuilt bool
	// Line, if set, is run in place of the test command.
	Line string
}

// Mutated reports whether it is anything but a control.
func (t Trial) Mutated() bool { return t.Mutant.Edit != mutant.Edit{} || t.Files != nil }

// Outcome is how the commands ended.
type Outcome struct {
	Build, Test proc.Result
	// BuildLine is the build command that ran, or "".
	BuildLine string
	// Damaged is what the worker's Tidy said.
	Damaged bool
	// Altered lists, for a trial with Files, the project's files that the commands changed or deleted.
	Altered []string
}

// Passed reports whether both commands did.
func (o Outcome) Passed() bool { return o.Build.OK() && o.Test.OK() }

// Last is the result of the command that decided the outcome.
func (o Outcome) Last() proc.Result {
	if o.Build.OK() {
		return o.Test
	}
	return o.Build
}

// Duration is the time of both commands.
func (o Outcome) Duration() time.Duration { return o.Build.Duration + o.Test.Duration }

// Run runs a trial, and restores the worktree. A default build that also fails without the mutant is left out, from then on.
func (r *Runner) Run(ctx context.Context, worker int, t Trial) (Outcome, error) {
	w, file := r.workers[worker], t.Mutant.Path
	o, err := r.attempt(ctx, w, t)
	if err != nil || !r.usesDefaultBuild() || o.BuildLine == "" {
		return o, err
	}
	if !t.Mutated() {
		r.noteBuild(file, o.Build.OK())
	} else if !o.Build.OK() {
		_, err = r.buildsUnmutated(ctx, w, o.BuildLine, file)
	}
	if err != nil || o.Build.OK() || r.BuildLine(file) != "" {
		return o, err
	}
	return r.attempt(ctx, w, t)
}

func (r *Runner) attempt(ctx context.Context, w *host.Worker, t Trial) (o Outcome, err error) {
	measuring := t.Measure && r.measured == nil && r.setup.Module.CoveragePath != ""
	if measuring {
		if err := w.RemoveReports(); err != nil {
			return o, err
		}
	}
	daemon := &r.daemons[w.Number]
	if err := daemon.start(ctx, w, r.setup.Daemon, t.Test.Memory); err != nil {
		return o, err
	}
	if o, err = r.execute(ctx, w, t); err != nil || o.Last().CutShort() || !o.Passed() && !t.Mutated() {
		daemon.stop()
	}
	if err != nil {
		return o, err
	}
	if measuring && o.Passed() {
		r.measured = w.ReadReports()
	}
	if t.Files != nil {
		o.Altered = slices.DeleteFunc(w.Tree.Altered(), func(name string) bool {
			content, given := t.Files[name]
			return given && content == nil
		})
	}
	o.Damaged, err = w.Tidy(ctx, host.Ran{Mutated: t.Mutated(), Passed: o.Passed(), CutShort: o.Last().CutShort()})
	return o, err
}

func (r *Runner) execute(ctx context.Context, w *host.Worker, t Trial) (o Outcome, err error) {
	file := t.Mutant.Path
	if err := write(w, t); err != nil {
		return o, err
	}
	if line := r.BuildLine(file); line != "" && !t.Unbuilt && !r.setup.TestsBuild {
		o.BuildLine = line
		if o.Build, err = w.Run(ctx, o.BuildLine, file, t.Build); err != nil || !o.Build.OK() {
			return o, err
		}
	}
	o.Test, err = w.Run(ctx, cmp.Or(t.Line, r.setup.Module.Test), "", t.Test)
	return o, err
}

func write(w *host.Worker, t Trial) error {
	if t.Files == nil {
		return w.Write(t.Mutant.Path, t.Mutant.Edit)
	}
	for _, name := range slices.Sorted(maps.Keys(t.Files)) {
		if err := w.Tree.Put(name, t.Files[name]); err != nil {
			return err
		}
	}
	return w.Tree.Write(t.Mutant.Path, t.Files[t.Mutant.Path])
}

// Failure explains a control that failed.
func (r *Runner) Failure(worker int, problem string, o Outcome) *host.Failure {
	if !o.Build.OK() {
		return r.workers[worker].Failure(strings.Replace(problem, "the tests fail", "the build command fails", 1), o.BuildLine, o.Build)
	}
	return r.workers[worker].Failure(problem, r.setup.Module.Test, o.Test)
}

// LeaveOut has every later command skip the tests that failed in some output, and names them. It returns
// nil if that cannot be done. No worker may be running.
func (r *Runner) LeaveOut(output string) []string {
	names, change := preset.LeaveOut(output)
	if names == nil {
		return nil
	}
	for _, w := range r.workers {
		w.Changes = append(w.Changes, change)
	}
	return names
}

// Coverage runs the module's command for it on the first worker, unless the test command has written a report.
// found is nil if there is none. failure is set if the command failed.
func (r *Runner) Coverage(ctx context.Context) (found *host.Measured, failure *host.Failure, err error) {
	line, w := r.setup.Module.Coverage, r.workers[0]
	if r.measured != nil || line == "" {
		return r.measured, nil, nil
	}
	res, found, err := w.Measure(ctx, line, host.Limits{})
	if err == nil && !res.OK() {
		res.Output = host.LastLines(res.Output, 8)
		failure = &host.Failure{Problem: "the coverage command fails; check that its tool is installed", Command: line, Dir: w.Dir(), Result: res}
	}
	return found, failure, err
}
