// Package pytest tests Python mutants without starting pytest for each. The plugin in cerebrum_pytest
// imports and collects once in each worker, and forks for each trial. docs/pytest-runner.md says which
// trials settle a mutant, and what is handed to the command runner.
//
// A mutant in a function's body is forked from after collection, with the function's code replaced. One that runs at import is
// forked from before collection, or from before any conftest.py if one imports its file. A worker keeps one more process, which has
// run the tests before the mutant's first unmutated, and takes mutants in an order that lets it move forward. A kill counts only
// if no test before its killer was left out.
package pytest

import (
	"cmp"
	"context"
	"embed"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"cerebrum/internal/evidence"
	"cerebrum/internal/preset"
	"cerebrum/internal/runner"
	"cerebrum/internal/runner/helper"
	"cerebrum/internal/runner/host"
	"cerebrum/internal/shell"
)

// Kind describes this runner.
var Kind = runner.Kind{Name: "pytest", Call: "call of pytest", Fits: fits, Alone: alone, Open: open}

//go:embed cerebrum_pytest/*.py
var plugin embed.FS

var call = regexp.MustCompile(`^((uv|poetry|pdm|pipenv) run (--(frozen|locked|no-sync) )*)?(\S*/)?(python[\d.]*( -[bBu]+| -[WX] ?\S+)* -m pytest|pytest|py\.test)( |$)`)

func fits(setup *preset.Setup) error {
	line, err := shell.ParseCall(setup.Module.Test)
	if err != nil || !call.MatchString(line.Text()) {
		return runner.ErrOtherTool
	}
	return nil
}

// alone names the file in the place of the command's own paths.
func alone(setup *preset.Setup, file string, titles []string) string {
	line, _ := shell.ParseCall(setup.Module.Test) // It fits.
	program := len(strings.Fields(call.FindString(line.Text())))
	words := slices.Clone(line.Words[:program])
	for i, word := range line.Words[program:] {
		before := line.Words[program+i-1]
		isValue := strings.HasPrefix(before, "-") && !takesNoValue.MatchString(before)
		if name, _ := shell.Unquote(word); isValue || strings.HasPrefix(word, "-") || !setup.Dir.Has(name) {
			words = append(words, word)
		}
	}
	line.Words = slices.Concat(words, []string{shell.Quote("./" + file)})
	if titles != nil {
		line.Words = append(line.Words, "-k", shell.Quote(strings.Join(titles, " or ")))
	}
	return line.With()
}

var takesNoValue = regexp.MustCompile(`=|^-[qvxsl]+$|^--(no-|strict|quiet|verbose|exitfirst|doctest-modules)`)

// tool is the runner.Runner.
type tool struct {
	module  runner.Module
	line    shell.Call
	servers []*helper.Server
	// planned holds each worker's present mutant.
	planned []*planned
	// untested is what the first worker's plugin calls a version that is.
	untested string

	// These are set by Trace. took is how long the test command takes.
	stages stages
	trace  *trace
	took   time.Duration

	// states holds the outcome of each selection of tests without a mutant.
	states sync.Map
	// busy holds the tests whose loops come near their limits without a mutant.
	busy sync.Map
	// proved holds each test that is resumed, and neverResumes is set once one has failed so.
	proved       sync.Map
	neverResumes atomic.Bool
}

func open(m runner.Module) runner.Runner {
	t := &tool{module: m, planned: make([]*planned, len(m.Workers))}
	t.line, _ = shell.ParseCall(m.Setup.Module.Test) // It fits.
	t.servers = helper.Servers(m, t.start)
	return t
}

func (t *tool) Prepare(context.Context, []runner.Mutant) (runner.Trace, error) {
	return runner.Trace{}, nil
}

func (t *tool) Close() { helper.Close(t.servers) }

// testID takes a node id, or "" for no test.
func testID(name string) evidence.TestID {
	file, _, _ := strings.Cut(name, "::")
	return evidence.TestID{Suite: file, Name: name}
}

// The stages at which the plugin stops pytest, and from which a trial can be forked.
const (
	started    = "started"
	configured = "configured"
	collected  = "collected"
)

// stages is what the plugin says of the later stages.
type stages struct {
	// Cold says why trials cannot be forked from them, or is "".
	Cold string
	// Early lists the sources that are imported before collection.
	Early []string
	// Finishes is set if the project or a plugin has a say in how a session ends.
	Finishes bool
}

// advance starts the later stages, as far as they can serve.
func advance(call func(request, reply any) error) (s stages, err error) {
	for range 2 {
		if err = call(helper.Request{Op: "advance"}, &s); err != nil || s.Cold != "" {
			break
		}
	}
	return s, err
}

// start starts pytest. Once the tests are traced, it also has them collected.
func (t *tool) start(ctx context.Context, s *helper.Server, first helper.Request) (*helper.Process, error) {
	if first.Mutated && t.stages.Cold == "" {
		return nil, runner.Unsure("the test process had ended")
	}
	w := s.Worker
	dir, err := helper.Unpack(w, plugin)
	if err != nil {
		return nil, err
	}
	line := t.line.With(`PYTHONPATH="${PYTHONPATH:+$PYTHONPATH:}$CEREBRUM_HELPERS"`, `PYTEST_ADDOPTS="-p cerebrum_pytest $PYTEST_ADDOPTS"`)
	p, err := helper.Start(w, line, w.Env().With(map[string]string{"CEREBRUM_HELPERS": dir}), t.module.Rules.MemoryLimit(0))
	if err != nil {
		return nil, err
	}
	sources := map[string]string{}
	for _, name := range t.module.Sources {
		sources[w.Path(name)] = name
	}
	ask := func(request, reply any) error { return p.Call(ctx, request, reply, 0) }
	var greeting struct{ Unfit, Untested string }
	if err := ask(map[string]any{"sources": sources, "copy": w.Tree.Root}, &greeting); err != nil {
		return nil, err
	}
	if greeting.Unfit != "" {
		p.Kill()
		return nil, runner.Unfitf("%s", greeting.Unfit)
	}
	if t.trace == nil {
		if w.Number == 0 {
			t.untested = greeting.Untested
		}
		return p, nil
	}
	if t.stages.Cold == "" {
		if _, err := advance(ask); err != nil {
			return nil, err
		}
	}
	return p, ask(t.trace.lesson(), new(struct{}))
}

// Trace runs the suite on every worker at once: on the first as pytest usually does, with a tracer,
// and on the others in a fork that has collected the tests.
func (t *tool) Trace(ctx context.Context) (runner.Trace, error) {
	t.module.Step("tracing the tests")
	var traced helper.Reply
	forked := make([]forkedRun, len(t.servers))
	err := host.Each(t.servers, func(s *helper.Server) (err error) {
		// Collection comes first, since it compiles the tests, which is slow under a tracer.
		n := s.Worker.Number
		if forked[n], err = t.fork(ctx, s, n > 0 || len(t.servers) == 1); forked[n].Cold != "" {
			s.Stop()
		}
		if err == nil && n == 0 {
			traced, err = t.prove(ctx, s, helper.Request{Stage: started, Trace: true})
		}
		return err
	})
	if err == nil {
		err = t.takeIn(traced, forked)
	}
	if err == nil {
		err = t.getReady(ctx)
	}
	if err != nil {
		return runner.Trace{}, err
	}
	return runner.Trace{
		Tests: t.trace.evidence(t.module.Snapshot), Took: t.took, Untested: t.untested, Watched: t.module.Sources, AllLoads: true, OneProcess: true,
		Coverage: t.trace.coverage(t.module.Sources), Unmeasurable: t.trace.Children == nil,
	}, nil
}

// prove runs the unmutated suite. The reply has passed unless its failure lasts.
func (t *tool) prove(ctx context.Context, s *helper.Server, r helper.Request) (reply helper.Reply, err error) {
	_, err = t.module.Rules.Prove(s.Worker.Number, func() (_ runner.Outcome, err error) {
		reply, err = s.Run(ctx, r)
		return reply.Outcome(testID(reply.Current)), err
	})
	return reply, err
}

func failsWhenTraced(name string) error {
	return runner.Unfitf("its tests fail when they are traced; leave this out of `test`: %s", cmp.Or(name, "what fails outside the tests"))
}

// takeIn keeps what the workers have found, and tells the user what will cost time.
func (t *tool) takeIn(traced helper.Reply, forked []forkedRun) (err error) {
	if !traced.Passed() {
		return failsWhenTraced(traced.Current)
	}
	if t.trace, err = readTrace(traced.Trace); err != nil {
		return runner.Unfit{Why: err}
	}
	t.took = traced.Duration
	for _, run := range forked {
		if t.stages.Cold == "" {
			t.stages = run.stages
		}
		if run.Cold == "" && run.took > 0 {
			t.took = run.took
		}
	}
	if names := t.trace.spoilt(); names != nil && t.stages.Cold != "" {
		return failsWhenTraced(names[0])
	} else if names != nil {
		t.module.Note(fmt.Sprintf("every line is mutated, since %s fails when it is traced", names[0]))
		for _, name := range names {
			t.busy.Store(name, true) // Counting its loops would slow it down as well.
		}
	}
	if t.trace.Children == nil {
		t.module.Note("every line is mutated, since a test starts Python with -I, -E, -S or an environment of its own, where no trace can follow")
	}
	return nil
}

// getReady teaches every worker's plugin the trace. Where the later stages cannot serve, it starts without them.
func (t *tool) getReady(ctx context.Context) error {
	if t.stages.Cold == "" {
		return host.Each(t.servers, func(s *helper.Server) error { return s.Call(ctx, t.trace.lesson(), new(struct{}), 0) })
	}
	t.Close()
	t.module.Note("each mutant imports the project afresh, since " + t.stages.Cold)
	return host.Each(t.servers, func(s *helper.Server) error {
		reply, err := t.prove(ctx, s, helper.Request{Stage: started})
		if err == nil && !reply.Passed() {
			return runner.Unfitf("its tests passed, and now fail on unmutated code")
		}
		return err
	})
}

type forkedRun struct {
	stages
	// took is the time of collection and the tests together, if they were run.
	took time.Duration
}

// fork starts a worker's later stages, and with run has a fork of the last run the suite.
func (t *tool) fork(ctx context.Context, s *helper.Server, run bool) (f forkedRun, err error) {
	began := time.Now()
	if f.stages, err = advance(func(request, reply any) error { return s.Call(ctx, request, reply, 0) }); err != nil {
		return f, err
	}
	// Every later trial runs without the files that collection has made.
	if err := s.Worker.Restore(ctx); err != nil || f.Cold != "" || !run {
		return f, err
	}
	collection := time.Since(began)
	reply, err := t.prove(ctx, s, helper.Request{Stage: collected})
	f.took = collection + reply.Duration
	if !reply.Passed() {
		f.Cold = "the tests fail in a fork of the process that collected them"
	}
	return f, err
}
