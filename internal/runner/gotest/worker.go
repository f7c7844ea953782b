package gotest

import (
	"context"
	bin "encoding/binary"
	"errors"
	"math"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"cerebrum/internal/evidence"
	"cerebrum/internal/proc"
	"cerebrum/internal/runner"
	"cerebrum/internal/runner/gotest/schema"
	"cerebrum/internal/runner/host"
)

// The header of the state file, as the probe package reads it.
const (
	siteWord = iota
	activeWord
	ranAwayWord
	parkedWord
	usualWord
	forgetWord
	traceWord
	headerWords
)

// worker runs a batch's test binaries in one worktree. It has a link to each, or a copy, with the state
// file beside it.
type worker struct {
	batch *batch
	host  *host.Worker
	env   proc.Env
}

func (b *batch) newWorker(ctx context.Context, h *host.Worker) (*worker, error) {
	w := &worker{batch: b, host: h, env: h.Env().With(b.goCmd.inv.Env)}
	// The go command does this for the tests that it runs.
	w.env["PATH"] = filepath.Join(b.goCmd.toolchain.GOROOT, "bin") + string(os.PathListSeparator) + w.env["PATH"]
	return w, w.supply(ctx)
}

func (w *worker) dir() string { return filepath.Join(w.batch.dir, "w"+strconv.Itoa(w.host.Number)) }

func (w *worker) program(b *binary) string { return filepath.Join(w.dir(), b.file) }

// trial is one run of a test binary.
type trial struct {
	binary *binary
	// test is the one test to run, or nil for all but those skipped.
	test    *test
	skipped []*test
	// mutant is nil for unmutated code.
	mutant *schema.Mutant
	flags  []string
	// traced runs have no limits, and report their counts.
	traced, onStubs bool
	// withLeftOut also runs the tests that decide nothing here.
	withLeftOut bool
	// withoutReaders leaves those out, and watchesFiles asks for leftFiles.
	withoutReaders, watchesFiles bool
}

// result is how a trial ended.
type result struct {
	proc.Result
	// ranAway is set if a test's own goroutine looped without end, and parked if another did.
	ranAway, parked bool
	damaged         bool
	// leftFiles is set if the worktree or its temporary directory is not as it was.
	leftFiles bool
	// counts holds, by probe, how often it was passed.
	counts []int64
	// entered lists the functions that ran in the tests which reached a mutant, from there on.
	entered []entry
	// opened lists the files of the worktree that a traced run opened.
	opened []string
}

func (r result) passed() bool { return r.OK() && !r.ranAway && !r.parked }

func (r result) deadlocked() bool {
	return !r.OK() && strings.Contains(r.Output, "fatal error: all goroutines are asleep - deadlock!")
}

// hung reports that the tests were stopped in mid-course.
func (r result) hung() bool { return r.CutShort() || r.ranAway || r.deadlocked() }

var failedTest = regexp.MustCompile(`(?m)^--- FAIL: (\S+)`)

func (r result) failedTests() []string {
	var names []string
	for _, m := range failedTest.FindAllStringSubmatch(r.Output, -1) {
		names = append(names, m[1])
	}
	return names
}

// buildTime is about what a test takes to build a program with a mutant. Its usual time came from the build cache.
const buildTime = 2 * time.Second

// run runs a trial and restores the worktree. It passes no -test.timeout unless the user did, since
// that timer would keep the Go runtime from noticing a deadlock.
func (w *worker) run(ctx context.Context, t trial) (r result, err error) {
	program, dir := w.program(t.binary), filepath.Join(w.host.Tree.Root, t.binary.Dir)
	if t.mutant != nil && !t.mutant.Placed() {
		program = filepath.Join(w.dir(), aloneDir, t.binary.file)
	}
	if err := errors.Join(w.setSource(t), overwrite(program+".state", w.state(t))); err != nil {
		return r, err
	}
	env := w.env.With(map[string]string{"PWD": dir})
	if t.onStubs {
		env["PATH"] = w.batch.shim() + string(os.PathListSeparator) + env["PATH"]
	}
	cmd := proc.Cmd{Args: slices.Concat([]string{program, "-test.paniconexit0"}, w.batch.goCmd.inv.TestFlags, w.selection(t), t.flags), Dir: dir, Env: env.List(), WakeGo: true}
	cmd.Timeout, cmd.MemoryLimit = 10*time.Minute, w.batch.module.MemoryCap
	if t.binary.whole != nil {
		usual := t.cost()
		if t.needsSource() {
			usual += buildTime
		}
		rules := w.batch.module.Rules
		cmd.Timeout, cmd.MemoryLimit = rules.TimeLimit(usual, t.mutant == nil && !t.traced), rules.MemoryLimit(t.binary.peak)
	}
	if t.traced {
		cmd.Args = append(cmd.Args, "-test.testlogfile="+program+".log")
	}
	var before []string
	if t.watchesFiles {
		before = filesIn(w.host.Tree.Root, w.host.Tree.Tmp)
	}
	if r.Result, err = w.host.ExecWriting(ctx, cmd, w.dir(), w.batch.marks()); err != nil {
		return r, err
	}
	r.leftFiles = t.watchesFiles && !slices.Equal(before, filesIn(w.host.Tree.Root, w.host.Tree.Tmp))
	if t.traced {
		r.opened = openedFiles(program+".log", w.host.Tree.Root, dir)
	}
	if err := w.readState(program, t, &r); err != nil {
		return r, err
	}
	r.damaged, err = w.host.Tidy(ctx, host.Ran{Mutated: t.mutant != nil, Passed: r.passed(), CutShort: r.hung()})
	return r, err
}

// openedFiles reads and removes the log of a test binary that started in dir. It names the files from root.
func openedFiles(logFile, root, dir string) (names []string) {
	log, _ := os.ReadFile(logFile) // A binary that ends early leaves none.
	_ = os.Remove(logFile)
	for line := range strings.Lines(string(log)) {
		verb, name, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		if !path.IsAbs(name) {
			name = path.Join(dir, name)
		}
		if rel, inside := strings.CutPrefix(name, root+"/"); verb == "open" && inside {
			names = append(names, rel)
		} else if verb == "chdir" {
			dir = name
		}
	}
	return evidence.Union(names)
}

// overwrite keeps the file's blocks. ext4 flushes a file that is truncated and written again.
func overwrite(name string, data []byte) error {
	f, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	return errors.Join(err, f.Close())
}

func (t trial) needsSource() bool {
	return t.binary.readsSource || slices.Contains(t.binary.readers, t.test) || t.withReaders()
}

// withReaders reports whether the suite's readers run among its other tests. The trace keeps them apart.
func (t trial) withReaders() bool {
	return t.test == nil && !t.traced && !t.withoutReaders && t.binary.readers != nil
}

// cost is how long the trial took on unmutated code.
func (t trial) cost() time.Duration {
	if t.test != nil && t.test.cost > 0 {
		return t.test.cost
	}
	cost := t.binary.cost
	for _, test := range t.skipped {
		cost -= test.share
	}
	for _, test := range t.binary.readers {
		if !t.withoutReaders {
			cost += test.cost
		}
	}
	return max(cost, min(t.binary.cost, bystanderTime))
}

func (w *worker) selection(t trial) []string {
	if t.test != nil {
		return []string{"-test.run=^" + regexp.QuoteMeta(t.test.name) + "$"}
	}
	var skipped []string
	if w.batch.goCmd.inv.Skip != "" {
		skipped = append(skipped, w.batch.goCmd.inv.Skip)
	}
	names := testNames(t.skipped)
	if !t.withLeftOut {
		names = append(names, t.binary.leftOut...)
	}
	if !t.withReaders() {
		names = append(names, testNames(t.binary.readers)...)
	}
	// Without the brackets, package testing would compile each name's pattern anew for every subtest.
	if len(names) > 0 {
		skipped = append(skipped, "^("+strings.Join(names, "|")+")$")
	}
	if skipped == nil {
		return nil
	}
	return []string{"-test.skip=" + strings.Join(skipped, "|")}
}

// loopFloor is how often a probe may be passed, however seldom it is without a mutant. The probe package
// adds its own grace to that.
const loopFloor = 10_000

func (w *worker) state(t trial) []byte {
	words := make([]int64, headerWords+w.batch.probes)
	allowed := words[headerWords:]
	for p := range allowed {
		if allowed[p] = math.MaxInt64; t.mutant != nil {
			allowed[p] = max(loopFloor, runner.LoopFactor*t.binary.most[p])
		}
	}
	if t.traced {
		words[traceWord] = 1
	}
	if m := t.mutant; m != nil && m.Placed() {
		words[siteWord], words[activeWord], words[usualWord] = int64(m.Probe), int64(m.ID), int64(t.cost())
		if t.binary.contains(m) {
			words[forgetWord] = 1
		}
		for _, e := range w.batch.entries {
			allowed[e.probe] = math.MaxInt64
		}
		// The mutant's copies of its function's loops share a probe.
		allowed[schema.CopiedLoop] = allowed[m.Probe]
		for _, loop := range m.Loops {
			allowed[schema.CopiedLoop] += allowed[loop]
		}
	}
	data, _ := bin.Append(nil, bin.NativeEndian, words) // Numbers always encode.
	return data
}

func (w *worker) readState(program string, t trial, r *result) error {
	data, _ := os.ReadFile(program + ".state") // One that is gone does not decode.
	words := make([]int64, headerWords+w.batch.probes)
	if _, err := bin.Decode(data, bin.NativeEndian, words); err != nil {
		return runner.Unfitf("a test changed the file beside its binary")
	}
	r.ranAway, r.parked = words[ranAwayWord] != 0, words[parkedWord] != 0
	if t.mutant != nil {
		r.entered = slices.DeleteFunc(slices.Clone(w.batch.entries), func(e entry) bool { return words[headerWords+e.probe] == math.MaxInt64 })
	}
	if t.traced {
		r.counts = words[headerWords:]
		for p, left := range r.counts {
			r.counts[p] = math.MaxInt64 - left
		}
	}
	return nil
}
