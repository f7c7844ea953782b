package host

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"cerebrum/internal/proc"
)

// writableVariable lists more paths that commands may change, as PATH does, for what holds on one machine.
const writableVariable = "CEREBRUM_WRITABLE"

// SetConfined says whether the commands that start from now on run in the sandbox.
func (w *Worker) SetConfined(confined bool) { w.confined.Store(confined) }

// Confine is for a command that may run mutated code, or a model's.
func (w *Worker) Confine(c proc.Cmd) proc.Cmd {
	if w.confined.Load() {
		w.listing.Do(func() { w.writable = w.listWritable() })
		c.Writable = w.writable
	}
	return c
}

// Exec runs such a command.
func (w *Worker) Exec(ctx context.Context, c proc.Cmd) (proc.Result, error) {
	return proc.Run(ctx, w.Confine(c))
}

// listWritable makes the directories that the user has named, since only what is there can be allowed.
func (w *Worker) listWritable() []string {
	env, setup := w.options.Hidden.With(w.Env()), w.options.Setup
	paths := append(setup.Caches(env), filepath.Dir(w.Tree.Root), w.options.Snapshot.ScratchPath())
	for _, named := range append(filepath.SplitList(env[writableVariable]), setup.Module.Writable...) {
		if rest, inHome := strings.CutPrefix(named+"/", "~/"); inHome {
			named = filepath.Join(env["HOME"], rest)
		}
		// A relative one is in the copy, as is what an unset variable leaves.
		if path := expand(named, env); filepath.IsAbs(path) && (filepath.Clean(path) != "/" || named == "/") {
			if _, err := os.Stat(path); err != nil {
				_ = os.MkdirAll(path, 0o755) // If this fails, so will the tests, and the run says where to look.
			}
			paths = append(paths, path)
		}
	}
	return paths
}
