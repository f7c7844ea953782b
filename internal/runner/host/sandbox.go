package host

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cerebrum/internal/proc"
	"cerebrum/internal/proc/guard"
)

// WritableVariable lists more paths that commands may change, as PATH does, for what holds on one machine.
const WritableVariable = "CEREBRUM_WRITABLE"

// SetConfined says whether the commands that start from now on run in the sandbox.
func (w *Worker) SetConfined(confined bool) { w.confined.Store(confined) }

// DropGuard has those run with no watch on their system calls, if they can.
func (w *Worker) DropGuard() { w.unguarded.Store(true) }

// Confine is for a command that may run mutated code, or a model's.
func (w *Worker) Confine(c proc.Cmd) proc.Cmd {
	if w.confined.Load() {
		c.Confined = new(*w.policy())
		c.Confined.NoGuard = w.unguarded.Load() && c.Confined.Stems == nil
	}
	return c
}

// Exec runs such a command.
func (w *Worker) Exec(ctx context.Context, c proc.Cmd) (proc.Result, error) {
	return w.ExecWriting(ctx, c)
}

// ExecWriting is Exec for one that may change some more paths.
func (w *Worker) ExecWriting(ctx context.Context, c proc.Cmd, paths ...string) (proc.Result, error) {
	if c = w.Confine(c); c.Confined != nil {
		c.Confined.Writable = slices.Concat(c.Confined.Writable, paths)
	}
	return proc.Run(ctx, c)
}

// TakeDenied gives what the sandbox has refused its commands since the last call.
func (w *Worker) TakeDenied() guard.Denied {
	if !w.confined.Load() {
		return guard.Denied{}
	}
	return w.policy().TakeDenied()
}

func (w *Worker) makePolicy() *guard.Policy {
	env, setup, own := w.options.Hidden.With(w.Env()), w.options.Setup, filepath.Dir(w.Tree.Root)
	p := setup.Policy(env)
	// Most toolchains are not installed, and the variable of one may name anything.
	p.Writable = slices.DeleteFunc(p.Writable, func(cache string) bool {
		_, err := os.Stat(cache)
		return err != nil || holds(cache, setup.Dir.Repo) || holds(cache, env["HOME"]) || holds(cache, own)
	})
	warn := func(entry, problem string) {
		if w.Number == 0 {
			w.options.Warn(fmt.Sprintf("the writable path %s %s", entry, problem))
		}
	}
	for _, entry := range append(filepath.SplitList(env[WritableVariable]), setup.Module.Writable...) {
		path, err := readyPath(entry, env)
		if err != nil {
			warn(entry, "is not allowed, since "+err.Error())
		} else if path != "" {
			if p.Writable = append(p.Writable, path); holds(path, setup.Dir.Repo) {
				warn(entry, "holds your checkout, which a mutant can so change")
			}
		}
	}
	p.Writable, p.Log = append(p.Writable, own), filepath.Join(own, ".denied")
	p.TakeDenied() // An earlier run may have left some.
	return &p
}

func holds(dir, path string) bool {
	rel, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(rel)
}

// readyPath expands an entry of `writable`, and makes a missing directory, since only what is there can be allowed. It is "" for a
// relative one, which is in the copy.
func readyPath(entry string, env proc.Env) (path string, err error) {
	if entry == "~" || strings.HasPrefix(entry, "~/") {
		entry = "${HOME}" + entry[1:]
	}
	// What is left without a variable's part may be far wider than was meant.
	path = os.Expand(entry, func(name string) string {
		if env[name] == "" {
			err = fmt.Errorf("%s is not set", name)
		}
		return env[name]
	})
	if err != nil || !filepath.IsAbs(path) {
		return "", err
	}
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	if name := strings.TrimPrefix(filepath.Base(path), "."); strings.Contains(name, ".") && !strings.HasSuffix(path, "/") {
		return "", errors.New("it is not there: list the directory of a file that tests make, or end a directory's name with a slash")
	}
	return path, os.MkdirAll(path, 0o755)
}
