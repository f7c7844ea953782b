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
	"time"

	"cerebrum/internal/proc"
	"cerebrum/internal/runner"
	"cerebrum/internal/runner/helper"
	"cerebrum/internal/runner/host"
	"cerebrum/internal/shell"
)

// worker runs the programs of a build of the batch, its own or the first worker's.
type worker struct {
	host    *host.Worker
	call    call
	rules   runner.Rules
	project *project
	built   built
	// suites are by name. atBuild has the functions that ran in the compiler or in a build script.
	suites  []*suite
	atBuild map[int]bool
	// functions is how many the batch has.
	functions int
}

// file is one of the helpers, or one that they share with the runner.
func (w *worker) file(name string) string { return filepath.Join(w.host.Tree.Scratch, "helper", name) }

// variables keep this build apart from that of the command runner, which would overwrite its programs. Under a wrapper, cargo gives
// the workspace's crates other names, so the dependencies can be shared. That does not hold for a program, which needs another directory.
func (w *worker) variables() []string {
	all := []string{"CEREBRUM_BUILDING=1", "CARGO_INCREMENTAL=0", "CEREBRUM_PROBE=" + shell.Quote(w.file(""))}
	if w.project.hasMacros {
		all = append(all, "RUSTC_WRAPPER=") // A compiler's cache would hide what the macros run.
	}
	if !w.project.strict {
		all = append(all, "CEREBRUM_LENIENT=1")
	}
	if !w.project.wrapped {
		all = append(all, "RUSTC_WORKSPACE_WRAPPER="+shell.Quote(w.file("quick.sh")))
	}
	if !w.project.isApart() {
		return all
	}
	target := shell.Quote(filepath.Join(cmp.Or(w.host.Env()["CARGO_TARGET_DIR"], w.host.Tree.Scratch), "cerebrum"))
	return append(all, "CARGO_TARGET_DIR="+target, "CARGO_BUILD_BUILD_DIR="+target)
}

// withoutStalePrograms hides the command runner's build meanwhile. A test that starts a program from there by its path would
// never see a mutant, and so must fail.
func (w *worker) withoutStalePrograms(do func() error) (err error) {
	if target := w.host.Env()["CARGO_TARGET_DIR"]; w.project.isApart() && target != "" {
		if !filepath.IsAbs(target) {
			target = filepath.Join(w.host.Dir(), target)
		}
		for _, profile := range []string{"debug", "release"} {
			dir, hidden := filepath.Join(target, profile), filepath.Join(target, "cerebrum-hidden-"+profile)
			if os.RemoveAll(hidden) == nil && os.Rename(dir, hidden) == nil {
				defer func() { err = errors.Join(err, os.RemoveAll(dir), os.Rename(hidden, dir)) }()
			}
		}
	}
	return do()
}

func (w *worker) inRepository(file string) string {
	root, _ := filepath.EvalSymlinks(w.host.Tree.Root) // Cargo resolves them.
	name, _ := filepath.Rel(root, file)                // Both are absolute.
	return name
}

// ask runs cargo. A first build has as long as its dependencies need.
func (w *worker) ask(ctx context.Context, line string) (proc.Result, error) {
	return w.host.Exec(ctx, proc.Cmd{Shell: line, Dir: w.host.Dir(), Env: w.host.Env().List(), KeepStdout: true})
}

// reset makes ready for a batch.
func (w *worker) reset(functions int) error {
	w.functions = functions
	files, _ := fs.Sub(helpers, "helpers") // It is embedded.
	_, err := helper.Unpack(w.host, files)
	return errors.Join(err, os.Chmod(w.file("notice.sh"), 0o755), os.Chmod(w.file("quick.sh"), 0o755), w.set(setting{}))
}

// write waits for the times of the files, which may lie ahead. Cargo would compile them again at its next call.
func (w *worker) write(files map[string][]byte) error {
	var newest time.Time
	defer func() { time.Sleep(min(time.Until(newest), 2*time.Second)) }()
	for name, text := range files {
		if err := w.host.Tree.Write(name, text); err != nil {
			return err
		} else if info, err := os.Stat(w.host.Path(name)); err == nil && info.ModTime().After(newest) {
			newest = info.ModTime()
		}
	}
	return nil
}

// setting is the probe's Setting, with the limit of each function's turns. Its patience is in milliseconds.
type setting struct {
	mutant, function, patience uint64
	limits                     []uint64
}

// set also empties the probe's log.
func (w *worker) set(s setting) error {
	packed, err := binary.Append(nil, binary.LittleEndian, append([]uint64{s.mutant, s.function, s.patience}, s.limits...))
	return errors.Join(err, os.WriteFile(w.file("setting"), packed, 0o644), os.WriteFile(w.file("log"), nil, 0o644))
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
