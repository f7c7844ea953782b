package cargo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"cerebrum/internal/evidence"
	"cerebrum/internal/preset"
	"cerebrum/internal/runner"
	"cerebrum/internal/runner/host"
	"cerebrum/internal/shell"
)

// suite is one test program, or the doc tests of a crate, each of which is a program. Nextest starts a program once for each test.
type suite struct {
	name     string
	programs []*program
}

// program is one that `cargo test` has run.
type program struct {
	dir       string
	args, env []string
	// panics is set for a doc test that is meant to.
	panics bool
	// The rest is from the trace. reached gives the threads that entered each function, and turns at least half of its count.
	took    time.Duration
	memory  int64
	tests   []string
	reached map[int][]string
	turns   map[int]uint64
}

// record keeps each program that the test command runs.
func (w *worker) record(ctx context.Context) error {
	return w.withoutStalePrograms(func() error { return w.recordCalls(ctx) })
}

func (w *worker) recordCalls(ctx context.Context) error {
	// A runner of the user's own either outranks this one, so that nothing is recorded, or makes cargo refuse both.
	through := shell.Quote(fmt.Sprintf(`target."cfg(all())".runner=["bash", %s]`, strconv.Quote(w.file("record.sh"))))
	line := w.call.line(w.variables(), w.call.command, []string{"--config", through}, w.call.own, w.call.rest)
	o, err := w.rules.Prove(w.host.Number, func() (runner.Outcome, error) {
		if err := errors.Join(os.RemoveAll(w.file("calls")), os.Mkdir(w.file("calls"), 0o700)); err != nil {
			return runner.Outcome{}, err
		}
		res, err := w.host.Run(ctx, line, "", host.Limits{Time: recordLimit, Memory: max(host.BuildLimits.Memory, w.rules.MemoryLimit(0))})
		o := runner.Outcome{End: runner.Passed, Output: res.Output}
		if !res.OK() {
			o.End, o.Test = runner.Failed, evidence.TestID{Suite: w.built.lastRun(res.Output), Name: preset.FailedTest(res.Output)}
		}
		return o, err
	})
	if err != nil {
		return err
	} else if _, err = w.host.Tidy(ctx, host.Ran{Passed: o.End == runner.Passed}); err != nil {
		return err
	} else if o.End != runner.Passed {
		return runner.Unfitf("its tests fail with the switches in: %s", cmp.Or(o.Test.Name, host.LastLines(o.Output, 3)))
	} else if _, err := os.Stat(w.file("tests-build")); err == nil {
		return runner.Unfitf("its tests run cargo themselves")
	}
	seen, err := w.sightings()
	w.atBuild = map[int]bool{}
	for _, s := range seen {
		w.atBuild[s.function] = w.atBuild[s.function] || s.what == "built"
	}
	return errors.Join(err, w.readCalls())
}

// recordLimit only makes sure that the run ends, since the suite's time is not known yet.
const recordLimit = 30 * time.Minute

// lastRun is the suite that cargo was last seen to start.
func (b built) lastRun(output string) (name string) {
	last := -1
	for program, crate := range b.programs {
		if at := strings.LastIndex(output, filepath.Base(program)); at > last {
			last, name = at, crate
		}
	}
	return name
}

// readCalls takes what record.sh has kept.
func (w *worker) readCalls() error {
	calls, err := filepath.Glob(filepath.Join(w.file("calls"), "*"))
	if err != nil || calls == nil {
		return runner.Unfitf("cargo runs its tests through a runner of your own, or it has none")
	}
	w.suites = nil
	for _, call := range calls {
		var lists [3][]string
		for i, name := range []string{"args", "env", "exit"} {
			text, err := os.ReadFile(filepath.Join(call, name))
			// The environment may hold secrets.
			if err := errors.Join(err, os.Remove(filepath.Join(call, name))); err != nil {
				return runner.Unfitf("a test program was not recorded: %v", err)
			}
			lists[i] = strings.Split(strings.TrimSuffix(string(text), "\x00"), "\x00")
		}
		p := &program{dir: lists[0][0], args: lists[0][1:], env: lists[1], panics: lists[2][0] != "0\n"}
		name, isOwn := w.built.programs[p.args[0]]
		if exact := slices.Index(p.args, "--exact"); w.call.isNextest() && exact >= 0 && exact+1 < len(p.args) {
			p.tests = p.args[exact+1 : exact+2]
		}
		if !isOwn {
			name, p.args[0] = "the doc tests in "+w.inRepository(p.dir), filepath.Join(call, "program")
			// From the edition 2024 on, one program has them all, and starts itself for each by this name.
			p.env = append(p.env, "RUSTDOC_DOCTEST_BIN_PATH="+p.args[0])
		}
		if w.suite(name) == nil {
			w.suites = append(w.suites, &suite{name: name})
		}
		w.suite(name).programs = append(w.suite(name).programs, p)
	}
	for _, s := range w.suites {
		slices.SortStableFunc(s.programs, func(a, b *program) int { return slices.Compare(a.tests, b.tests) })
	}
	slices.SortFunc(w.suites, func(a, b *suite) int { return strings.Compare(a.name, b.name) })
	return nil
}

func (w *worker) suite(name string) *suite {
	if i := slices.IndexFunc(w.suites, func(s *suite) bool { return s.name == name }); i >= 0 {
		return w.suites[i]
	}
	return nil
}

var passedTest = regexp.MustCompile(`(?m)^test (\S+)(?: - should panic)? \.\.\. ok$`)

// trace runs each program by itself, as a trial will.
func (w *worker) trace(ctx context.Context) error {
	for _, s := range w.suites {
		for _, p := range s.programs {
			var r result
			o, err := w.rules.Prove(w.host.Number, func() (_ runner.Outcome, err error) {
				r, err = w.run(ctx, p, nil)
				return r.outcome(s, p), err
			})
			if err != nil {
				return err
			} else if o.End != runner.Passed {
				return runner.Unfitf("the tests of %s pass only under cargo: %s", s.name, host.LastLines(o.Output, 3))
			}
			p.learn(r)
		}
	}
	return nil
}

func (p *program) learn(r result) {
	p.took, p.memory, p.reached, p.turns = r.Duration, r.PeakMemory, map[int][]string{}, map[int]uint64{}
	for _, m := range passedTest.FindAllSubmatch(r.Stdout, -1) {
		p.tests = append(p.tests, string(m[1]))
	}
	p.tests = evidence.Union(p.tests)
	for _, s := range r.seen {
		if p.turns[s.function] = max(p.turns[s.function], s.turns); s.what == "entered" {
			p.reached[s.function] = append(p.reached[s.function], s.thread)
		}
	}
}

func (p *program) hasTest(name string) bool {
	_, found := slices.BinarySearch(p.tests, name)
	return found
}
