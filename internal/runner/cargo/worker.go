package cargo

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"cerebrum/internal/proc"
	"cerebrum/internal/runner"
	"cerebrum/internal/runner/helper"
	"cerebrum/internal/runner/host"
	"cerebrum/internal/shell"
)

// worker has its own build of the batch.
type worker struct {
	host  *host.Worker
	call  call
	rules runner.Rules
	// apart is set if it needs a build directory of its own.
	apart bool
	built built
	// suites are by name. atBuild has the functions that ran in the compiler or in a build script.
	suites  []*suite
	atBuild map[int]bool
}

// file is one of the helpers, or one that they share with the runner.
func (w *worker) file(name string) string { return filepath.Join(w.host.Tree.Scratch, "helper", name) }

// variables keep this build apart from that of the command runner, which would overwrite its programs. Under a wrapper, cargo gives
// the workspace's crates other names, so the dependencies can be shared. That does not hold for a program, which needs another directory.
func (w *worker) variables() []string {
	all := []string{"CEREBRUM_BUILDING=1", "CARGO_INCREMENTAL=0", "CEREBRUM_PROBE=" + shell.Quote(w.file(""))}
	if !w.apart {
		return append(all, "RUSTC_WORKSPACE_WRAPPER=/usr/bin/env")
	}
	target := shell.Quote(filepath.Join(cmp.Or(w.host.Env()["CARGO_TARGET_DIR"], w.host.Tree.Scratch), "cerebrum"))
	return append(all, "CARGO_TARGET_DIR="+target, "CARGO_BUILD_BUILD_DIR="+target)
}

func (w *worker) inRepository(file string) string {
	root, _ := filepath.EvalSymlinks(w.host.Tree.Root) // Cargo resolves them.
	name, _ := filepath.Rel(root, file)                // Both are absolute.
	return name
}

// ask runs cargo. A first build has as long as its dependencies need.
func (w *worker) ask(ctx context.Context, line string) (proc.Result, error) {
	return proc.Run(ctx, proc.Cmd{Shell: line, Dir: w.host.Dir(), Env: w.host.Env().List(), KeepStdout: true})
}

// reset makes ready for a batch.
func (w *worker) reset() error {
	files, _ := fs.Sub(helpers, "helpers") // It is embedded.
	_, err := helper.Unpack(w.host, files)
	return errors.Join(err, os.Chmod(w.file("notice.sh"), 0o755), w.set(0, 0, 0))
}

func (w *worker) write(files map[string][]byte) error {
	for name, text := range files {
		if err := w.host.Tree.Write(name, text); err != nil {
			return err
		}
	}
	return nil
}

// set writes the probe's Setting, and empties its log.
func (w *worker) set(mutant, function int, limit uint64) error {
	setting, err := binary.Append(nil, binary.LittleEndian, []uint64{uint64(mutant), uint64(function), limit})
	return errors.Join(err, os.WriteFile(w.file("setting"), setting, 0o644), os.WriteFile(w.file("log"), nil, 0o644))
}

// sighting is a line of the probe's log.
type sighting struct {
	what     string
	function int
	turns    uint64
	thread   string
}

func (w *worker) sightings() (all []sighting, err error) {
	log, err := os.ReadFile(w.file("log"))
	for line := range bytes.Lines(log) {
		var s sighting
		if fields := strings.SplitN(strings.TrimSuffix(string(line), "\n"), " ", 4); len(fields) == 4 {
			if _, err := fmt.Sscan(string(line), &s.what, &s.function, &s.turns); err == nil {
				s.thread = fields[3]
				all = append(all, s)
			}
		}
	}
	return all, err
}
