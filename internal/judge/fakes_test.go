package judge

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"cerebrum/internal/config"
	"cerebrum/internal/evidence"
	_ "cerebrum/internal/lang/all"
	"cerebrum/internal/mutant"
	"cerebrum/internal/preset"
	"cerebrum/internal/proc"
	"cerebrum/internal/proc/guard"
	"cerebrum/internal/runner"
	"cerebrum/internal/runner/command"
	"cerebrum/internal/runner/host"
	"cerebrum/internal/syntax"
)

const source = "m.go"

var (
	testA = evidence.TestID{Suite: "m", Name: "A"}
	testB = evidence.TestID{Suite: "m", Name: "B"}
	testC = evidence.TestID{Suite: "other", Name: "C"}
)

// world is a project whose tests are scripted. A mutant is named by its replacement, and "" is none.
// One whose name starts with "kills " fails the test that the rest names. Canaries fail A.
type world struct {
	t *testing.T
	// fails, if set, may name a test that fails whatever the mutant is. run counts all runs of the tests, from 1.
	fails func(run int, mutant string) string
	// plan, outcome and command, if set, change what the runners report.
	plan    func(mutant string, p *runner.Plan) error
	outcome func(t runner.Trial, o *runner.Outcome) error
	command func(mutant string, o *command.Outcome)
	trace   runner.Trace
	// traceErr ends the trace.
	traceErr error
	options  Options
	// rounds of the baseline, if not Rounds.
	rounds int

	mu       sync.Mutex
	runs     int
	log      []string
	messages []string
	// spoilt says what it takes to make the tests pass again: "reset", "rebuild", "nothing helps" or "".
	spoilt  string
	inUse   map[int]bool
	closed  bool
	module  runner.Module
	judge   *Judge
	current map[int]mutant.Verdict
}

func newWorld(t *testing.T) *world {
	w := &world{t: t, inUse: map[int]bool{}, current: map[int]mutant.Verdict{}}
	w.trace = runner.Trace{Took: time.Second, Tests: []evidence.Test{{ID: testA}, {ID: testB}, {ID: testC}}}
	say := func(text string) {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.messages = append(w.messages, text)
	}
	w.options = Options{
		Setup:   &preset.Setup{Dir: preset.Dir{Repo: t.TempDir(), Path: "."}, Module: config.Module{Test: "test"}},
		Runtime: config.Runtime{TimeoutMultiplier: 3, TimeoutFloor: 10 * time.Second}, RequireGreen: true,
		Workers: 1, Runner: Auto, Sources: []string{source}, Step: func(string) {}, Note: say, Warn: say,
		Shown: func(name string) string { return name },
		Parse: func(name string) (*syntax.File, error) {
			return syntax.Parse(name, []byte("package m\n\nfunc One() int { return 1 }\n")), nil
		},
	}
	return w
}

// start makes the judge, with the fake fast runner unless the options ask for the commands.
func (w *world) start() error {
	workers := make([]*worker, w.options.Workers)
	for i := range workers {
		workers[i] = &worker{number: i, tree: fakeTree{w, i}}
	}
	w.judge = newJudge(w.options, fakeCommands{w}, workers)
	if w.options.Runner != Command {
		w.judge.useFast(runner.Kind{Name: "fake", Open: func(m runner.Module) runner.Runner {
			w.module = m
			return fakeRunner{w}
		}}, nil)
	}
	if err := w.judge.Begin(w.t.Context(), cmp.Or(w.rounds, Rounds)); err != nil {
		return err
	}
	return w.judge.Prepare(w.t.Context(), nil)
}

func job(key int, name string) Job {
	return Job{Key: key, Path: source, Edit: mutant.Edit{Line: 3, Original: "1", Replacement: name}}
}

// try judges mutants in order and settles. It gives each one's last status and runner.
func (w *world) try(names ...string) (string, error) {
	err := w.start()
	for i := 0; i < len(names) && err == nil; i++ {
		w.current[i+1], err = w.judge.Judge(w.t.Context(), job(i+1, names[i]))
	}
	if err == nil {
		err = w.settle(w.t.Context())
	}
	return w.verdicts(), err
}

func (w *world) settle(ctx context.Context) error {
	return w.judge.Settle(ctx, func(key int, v mutant.Verdict) error {
		w.current[key] = v
		return nil
	})
}

func (w *world) verdicts() string {
	var all []string
	for _, key := range slices.Sorted(maps.Keys(w.current)) {
		all = append(all, fmt.Sprint(w.current[key].Status, " ", w.current[key].Runner))
	}
	return strings.Join(all, ", ")
}

func (w *world) expect(want string, names ...string) {
	w.t.Helper()
	if got, err := w.try(names...); err != nil || got != want {
		w.t.Fatalf("got %q, %v; want %q\nruns: %q\nmessages: %q", got, err, want, w.log, w.messages)
	}
}

func (w *world) expectError(text string, names ...string) {
	w.t.Helper()
	if _, err := w.try(names...); err == nil || !strings.Contains(err.Error(), text) {
		w.t.Fatalf("got %v; want an error with %q\nruns: %q", err, text, w.log)
	}
}

func (w *world) expectSaid(text string) {
	w.t.Helper()
	if !strings.Contains(strings.Join(w.messages, "\n"), text) {
		w.t.Errorf("no message has %q: %q", text, w.messages)
	}
}

func (w *world) expectRuns(entry string, want int) {
	w.t.Helper()
	if got := len(slices.DeleteFunc(slices.Clone(w.log), func(e string) bool { return e != entry })); got != want {
		w.t.Errorf("%q came %d times, want %d: %q", entry, got, want, w.log)
	}
}

// runTests returns the name of the test that fails, or "".
func (w *world) runTests(how, name string) string {
	w.mu.Lock()
	defer w.mu.Unlock()
	if strings.Contains(name, "package m") {
		name = "canary"
	}
	w.runs++
	w.log = append(w.log, strings.TrimSpace(how+" "+name))
	if w.fails != nil {
		if test := w.fails(w.runs, name); test != "" {
			return test
		}
	}
	if test, kills := strings.CutPrefix(name, "kills "); kills {
		return test
	}
	if w.spoilt != "" || name == "canary" {
		return "A"
	}
	return ""
}

// failsOn makes a test fail on some runs.
func failsOn(test string, runs ...int) func(int, string) string {
	return func(run int, _ string) string {
		if slices.Contains(runs, run) {
			return test
		}
		return ""
	}
}

// spoils makes the mutant "spoiler" pass and leave the tests failing, until a remedy.
func (w *world) spoils(remedy string) {
	pending := false
	w.fails = func(_ int, name string) string {
		if pending {
			w.spoilt = remedy
		}
		pending = name == "spoiler"
		return ""
	}
}

type fakeTree struct {
	w      *world
	number int
}

func (t fakeTree) mend(remedies ...string) error {
	t.w.mu.Lock()
	defer t.w.mu.Unlock()
	if slices.Contains(remedies, t.w.spoilt) {
		t.w.spoilt = ""
	}
	return nil
}

func (t fakeTree) Restore(context.Context) error         { return nil }
func (t fakeTree) Reset(context.Context) error           { return t.mend("reset") }
func (t fakeTree) ResetFreely(ctx context.Context) error { return t.Reset(ctx) }
func (t fakeTree) Rebuild(context.Context) error         { return t.mend("reset", "rebuild") }

func (fakeTree) TakeDenied() guard.Denied { return guard.Denied{} }

func (t fakeTree) SetInUse(inUse bool) error {
	t.w.inUse[t.number] = inUse
	return nil
}

type fakeCommands struct{ w *world }

func (c fakeCommands) Run(_ context.Context, _ int, t command.Trial) (command.Outcome, error) {
	o := command.Outcome{Test: proc.Result{Duration: time.Second}}
	if test := c.w.runTests("command", t.Mutant.Edit.Replacement); test != "" {
		o.Test.ExitCode, o.Test.Output = 1, "--- FAIL: "+test
	}
	if c.w.command != nil {
		c.w.command(t.Mutant.Edit.Replacement, &o)
	}
	return o, nil
}

func (c fakeCommands) Failure(_ int, problem string, o command.Outcome) *host.Failure {
	return &host.Failure{Problem: problem, Result: o.Last()}
}

func (c fakeCommands) Build(_ context.Context, _ int, m runner.Mutant) (bool, error) {
	return m.Edit.Replacement != "unbuildable", nil
}

func (c fakeCommands) Rejects(ctx context.Context, worker int, m runner.Mutant) (bool, error) {
	passes, err := c.Build(ctx, worker, m)
	return !passes, err
}

func (fakeCommands) Coverage(context.Context) (*host.Measured, *host.Failure, error) {
	return nil, nil, nil
}
func (fakeCommands) LeaveOut(string) []string { return nil }
func (fakeCommands) BuildLine(string) string  { return "" }
func (fakeCommands) Waived() bool             { return false }
func (fakeCommands) ForgetBuilds()            {}
func (fakeCommands) Close()                   {}

// fakeRunner has one part, in which only A reaches the mutant.
type fakeRunner struct{ w *world }

func (r fakeRunner) Trace(ctx context.Context) (runner.Trace, error) {
	o, err := r.w.module.Rules.Prove(0, func() (runner.Outcome, error) { return r.Run(ctx, 0, runner.Trial{Part: "trace"}) })
	if err == nil && o.End != runner.Passed {
		err = runner.Unfitf("its tests fail")
	}
	return r.w.trace, cmp.Or(err, r.w.traceErr)
}

func (fakeRunner) Prepare(context.Context, []runner.Mutant) (runner.Trace, error) {
	return runner.Trace{}, nil
}

func (r fakeRunner) Plan(_ context.Context, _ int, m runner.Mutant) (p runner.Plan, err error) {
	p.Parts = []runner.Part{{Name: "m", Reached: []evidence.TestID{testA}, Traced: true}}
	if r.w.plan != nil {
		err = r.w.plan(m.Edit.Replacement, &p)
	}
	return p, err
}

func (r fakeRunner) Run(_ context.Context, _ int, t runner.Trial) (o runner.Outcome, err error) {
	name := ""
	if t.Mutant != nil {
		name = t.Mutant.Edit.Replacement
	}
	o = runner.Outcome{End: runner.Passed, Loaded: true}
	switch test := r.w.runTests(cmp.Or(t.Part, "closing"), name); {
	case test == "no test":
		o.End = runner.Failed
	case test == "C" && t.Part == "other":
		o.End, o.Test = runner.Failed, testC
	case test != "" && test != "C" && t.Part != "other":
		o.End, o.Test = runner.Failed, evidence.TestID{Suite: "m", Name: test}
	}
	if r.w.outcome != nil {
		err = r.w.outcome(t, &o)
	}
	return o, err
}

func (r fakeRunner) Close() {
	r.w.mu.Lock()
	defer r.w.mu.Unlock()
	r.w.closed = true
}
