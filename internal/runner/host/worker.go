// Package host gives runners their workers. A worker is a copy of the project with the module installed,
// and the environment in which its commands run. All runners share the workers, so that what the tests tie to
// $CEREBRUM_WORKER is never used twice at once.
package host

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"cerebrum/internal/mutant"
	"cerebrum/internal/preset"
	"cerebrum/internal/proc"
	"cerebrum/internal/proc/guard"
	"cerebrum/internal/workspace"
)

// Options describe one module.
type Options struct {
	Snapshot *workspace.Snapshot
	Mirrors  []*workspace.Mirror
	Setup    *preset.Setup
	Workers  int
	// Env is the environment that commands start from, and Hidden the one that the module's `env`
	// may also refer to.
	Env, Hidden proc.Env
	// Step and Warn report progress and trouble.
	Step, Warn func(text string)
	// Made, if set, is given the workers before any command runs.
	Made func([]*Worker) error
}

// Worker runs commands in one worktree, for one goroutine at a time.
type Worker struct {
	Number int
	Tree   *workspace.Tree
	// Abandoned is set if an unfinished run had left the worktree.
	Abandoned bool
	// Changes are made to the environment of every command.
	Changes []func(proc.Env)

	options Options
	started time.Time
	// usualLoss is how many files the unmutated tests delete.
	usualLoss int
	// policy is what its commands may change while it is confined.
	confined, unguarded atomic.Bool
	policy              func() *guard.Policy
}

// Start makes the worktrees, installs into them and marks them as in use.
func Start(ctx context.Context, o Options) ([]*Worker, error) {
	workers := make([]*Worker, o.Workers)
	o.Step("copying the project")
	g, gctx := errgroup.WithContext(ctx)
	for n := range workers {
		g.Go(func() error {
			tree, err := o.Snapshot.Tree(gctx, n)
			if err != nil {
				return err
			}
			workers[n] = &Worker{Number: n, Tree: tree, Abandoned: tree.Abandoned(), options: o, started: time.Now()}
			workers[n].policy = sync.OnceValue(workers[n].makePolicy)
			return workers[n].mirror(gctx)
		})
	}
	if err := g.Wait(); err != nil {
		return nil, err
	}
	if o.Made != nil {
		if err := o.Made(workers); err != nil {
			return nil, err
		}
	}
	// One at a time: package managers share caches, and some share an environment.
	for _, w := range workers {
		err := errors.Join(w.install(ctx), w.SetInUse(true))
		if err == nil && w.Abandoned {
			err = w.Reset(ctx)
		}
		if err != nil {
			return nil, err
		}
	}
	return workers, nil
}

// Each calls do for every worker at once. A failure cancels no other, which would leave its worktree as it is.
func Each[W any](workers []W, do func(W) error) error {
	var g errgroup.Group
	for _, w := range workers {
		g.Go(func() error { return do(w) })
	}
	return g.Wait()
}

// Dir is the module's root in the worktree.
func (w *Worker) Dir() string { return w.Path(w.options.Setup.Dir.Path) }

// Path is where a file of the snapshot lies there.
func (w *Worker) Path(name string) string { return filepath.Join(w.Tree.Root, name) }

// Env is the environment of the worker's commands.
func (w *Worker) Env() proc.Env {
	env := w.options.Env.With(map[string]string{
		"CEREBRUM_WORKER": strconv.Itoa(w.Number), "CEREBRUM_ROOT": w.Dir(), "CEREBRUM_SCRATCH": w.Tree.Scratch,
		"TMPDIR": w.Tree.Tmp, "TMP": w.Tree.Tmp, "TEMP": w.Tree.Tmp, "PWD": w.Dir(),
	})
	delete(env, "OLDPWD")
	known := w.options.Hidden.With(env)
	for name, value := range w.options.Setup.Module.Env {
		env[name] = expand(value, known)
	}
	w.options.Setup.Env(env, w.Tree.Root)
	if w.confined.Load() {
		for _, adapt := range w.options.Setup.Sandbox.Env {
			adapt(env)
		}
	}
	for _, change := range w.Changes {
		change(env)
	}
	return env
}

// expand replaces ${NAME} and $NAME. A dollar sign before a name that is not set stays as it is
// unless it has braces, so that a password can hold one.
func expand(value string, env proc.Env) string {
	return os.Expand(value, func(name string) string {
		if v, ok := env[name]; ok || strings.Contains(value, "${"+name+"}") {
			return v
		}
		return "$" + name
	})
}

// Limits bound a command. A zero is no bound.
type Limits struct {
	Time   time.Duration
	Memory int64
}

// BuildLimits are the least that a build gets. It has limits only so that it ends.
var BuildLimits = Limits{Time: 5 * time.Minute, Memory: 4 << 30}

// Run runs a command line from the module's root. file is the source file that it is about, or "".
func (w *Worker) Run(ctx context.Context, line, file string, l Limits) (proc.Result, error) {
	return w.Exec(ctx, w.command(line, file, l))
}

// runFreely is Run outside the sandbox, for a command that runs no mutant.
func (w *Worker) runFreely(ctx context.Context, line string, l Limits) (proc.Result, error) {
	return proc.Run(ctx, w.command(line, "", l))
}

func (w *Worker) command(line, file string, l Limits) proc.Cmd {
	env := w.Env()
	if file != "" {
		env["CEREBRUM_FILE"], _ = filepath.Rel(w.options.Setup.Dir.Path, file)
	}
	return proc.Cmd{Shell: line, Dir: w.Dir(), Env: env.List(), Timeout: l.Time, MemoryLimit: l.Memory}
}

// Write puts a source file into the worktree with an edit made, until the next Tidy or Restore.
func (w *Worker) Write(file string, e mutant.Edit) error {
	src, err := w.options.Snapshot.Read(file)
	if err != nil {
		return err
	}
	if !bytes.HasPrefix(src[min(e.Offset, len(src)):], []byte(e.Original)) {
		return fmt.Errorf("the stored copy of %s has changed in mid-run; run `cerebrum clean`", file)
	}
	return w.Tree.Write(file, e.Apply(src))
}

// Build reports whether a build command passes with an edit made.
func (w *Worker) Build(ctx context.Context, line, file string, e mutant.Edit) (ok bool, err error) {
	if err := w.Write(file, e); err != nil {
		return false, err
	}
	res, err := w.Run(ctx, line, file, BuildLimits)
	if err != nil {
		return false, err
	}
	return res.OK(), w.Restore(ctx)
}

// Ran says how some tests went.
type Ran struct{ Mutated, Passed, CutShort bool }

// Tidy restores the worktree after tests. damaged says that they deleted more files than they do without a mutant.
func (w *Worker) Tidy(ctx context.Context, r Ran) (damaged bool, err error) {
	if !r.Passed {
		if err := w.Tree.CheckSpace(); err != nil {
			return false, fmt.Errorf("the disk is full, so a failing test proves nothing: %w", err)
		}
	}
	lost, err := w.Tree.Restore(ctx)
	if r.Passed && !r.Mutated {
		w.usualLoss = max(w.usualLoss, lost)
	}
	if err == nil && r.CutShort {
		err = w.Reset(ctx)
	}
	return lost > w.usualLoss, err
}

// Restore undoes what a command has done to the project's files.
func (w *Worker) Restore(ctx context.Context) error {
	_, err := w.Tree.Restore(ctx)
	return err
}

// SetInUse marks the worktree as one that the next run must check, or takes that back.
func (w *Worker) SetInUse(inUse bool) error { return w.Tree.SetInUse(inUse) }

// Rebuild starts the worktree afresh.
func (w *Worker) Rebuild(ctx context.Context) error {
	if err := w.Tree.Rebuild(ctx); err != nil {
		return err
	}
	if err := w.mirror(ctx); err != nil {
		return err
	}
	if err := w.install(ctx); err != nil {
		return err
	}
	return w.SetInUse(true)
}

func (w *Worker) mirror(ctx context.Context) error {
	for _, mirror := range w.options.Mirrors {
		if err := w.Tree.Mirror(ctx, mirror); err != nil {
			return err
		}
	}
	return nil
}

func (w *Worker) install(ctx context.Context) error {
	module := w.options.Setup.Module
	if module.Install == "" {
		return nil
	}
	inputs := sha256.New()
	_, _ = fmt.Fprintln(inputs, module.Install, module.Root, module.Env, "with no hard link")
	for _, name := range w.options.Setup.Locks {
		_, _ = fmt.Fprintln(inputs, name, w.options.Snapshot.Hash(name))
	}
	return w.Tree.Install(ctx, "install "+module.Name, fmt.Sprintf("%x", inputs.Sum(nil)), func() error {
		w.options.Step(fmt.Sprintf("installing in worktree %d of %d", w.Number+1, w.options.Workers))
		res, err := w.runFreely(ctx, module.Install, Limits{})
		if err == nil && !res.OK() {
			return w.Failure("the install command fails", module.Install, res)
		}
		return err
	})
}
