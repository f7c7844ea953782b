package host

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"cerebrum/internal/proc"
	"cerebrum/internal/proc/guard"
)

// writableVariable lists more paths that commands may change, as PATH does, for what holds on one machine.
const writableVariable = "CEREBRUM_WRITABLE"

// SetConfined says whether the commands that start from now on run in the sandbox.
func (w *Worker) SetConfined(confined bool) { w.confined.Store(confined) }

// Confine is for a command that may run mutated code, or a model's.
func (w *Worker) Confine(c proc.Cmd) proc.Cmd {
	if w.confined.Load() {
		c.Confined = w.policy()
	}
	return c
}

// Exec runs such a command.
func (w *Worker) Exec(ctx context.Context, c proc.Cmd) (proc.Result, error) {
	return proc.Run(ctx, w.Confine(c))
}

// TakeDenied gives what the sandbox has refused its commands since the last call.
func (w *Worker) TakeDenied() guard.Denied {
	if !w.confined.Load() {
		return guard.Denied{}
	}
	return w.policy().TakeDenied()
}

// makePolicy makes the directories that the user has named, since only what is there can be allowed.
func (w *Worker) makePolicy() *guard.Policy {
	env, setup, own := w.options.Hidden.With(w.Env()), w.options.Setup, filepath.Dir(w.Tree.Root)
	p := setup.Policy(env)
	p.Writable, p.Log = append(p.Writable, own, w.options.Snapshot.ScratchPath()), filepath.Join(own, ".denied")
	p.TakeDenied() // An earlier run may have left some.
	for _, named := range append(filepath.SplitList(env[writableVariable]), setup.Module.Writable...) {
		if rest, inHome := strings.CutPrefix(named+"/", "~/"); inHome {
			named = filepath.Join(env["HOME"], rest)
		}
		// A relative one is in the copy, as is what an unset variable leaves.
		if path := expand(named, env); filepath.IsAbs(path) && (filepath.Clean(path) != "/" || named == "/") {
			if _, err := os.Stat(path); err != nil {
				_ = os.MkdirAll(path, 0o755) // If this fails, so will the tests, and the run says where to look.
			}
			p.Writable = append(p.Writable, path)
		}
	}
	return &p
}
