package host

import (
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"cerebrum/internal/coverage"
	"cerebrum/internal/proc"
)

// Measured is the coverage that a command wrote. Err says why it cannot be read.
type Measured struct {
	Report *coverage.Report
	Err    error
}

// Measure runs a command line that writes the module's coverage, and restores the worktree. found is nil if it wrote none.
func (w *Worker) Measure(ctx context.Context, line string, l Limits) (res proc.Result, found *Measured, err error) {
	if err := w.RemoveReports(); err != nil {
		return res, nil, err
	}
	if res, err = w.runFreely(ctx, line, l); err != nil {
		return res, nil, err
	}
	found = w.ReadReports()
	return res, found, w.Restore(ctx)
}

// reports lists the files at coverage_path, from the worktree's root if they lie in it.
func (w *Worker) reports() []string {
	setup := w.options.Setup
	pattern := filepath.ToSlash(setup.Module.CoveragePath)
	if filepath.IsAbs(pattern) {
		found, _ := doublestar.FilepathGlob(pattern, doublestar.WithFilesOnly())
		return found
	}
	found, _ := doublestar.Glob(os.DirFS(w.Tree.Root), path.Join(setup.Dir.Path, pattern), doublestar.WithFilesOnly(), doublestar.WithNoFollow())
	return found
}

// RemoveReports makes sure that a report found later is of this code.
func (w *Worker) RemoveReports() error {
	for _, name := range w.reports() {
		if filepath.IsLocal(name) {
			if err := w.Tree.Remove(name); err != nil {
				return err
			}
		}
	}
	return nil
}

// ReadReports returns nil if there are none. One outside the worktree is not ours to remove, so
// it counts only if it was written since the worker started.
func (w *Worker) ReadReports() *Measured {
	setup, snapshot := w.options.Setup, w.options.Snapshot
	var paths []string
	for _, name := range w.reports() {
		if filepath.IsLocal(name) {
			paths = append(paths, filepath.Join(w.Tree.Root, name))
		} else if info, err := os.Stat(name); err == nil && info.ModTime().After(w.started) {
			paths = append(paths, name)
		}
	}
	if paths == nil {
		return nil
	}
	report, err := coverage.Load(paths, setup.Module.CoverageFormat, coverage.Tree{
		Root: w.Tree.Root, Module: setup.Dir.Path, Files: snapshot.Files(), Read: snapshot.Read,
	})
	if err != nil {
		// The user knows the report by its path in the config, not by that of the copy.
		err = errors.New(strings.ReplaceAll(err.Error(), w.Dir()+string(filepath.Separator), ""))
	}
	return &Measured{report, err}
}
