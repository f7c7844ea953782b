package pytest

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	"cerebrum/internal/evidence"
	"cerebrum/internal/runner"
	"cerebrum/internal/runner/helper"
)

// placement is the plugin's word on a mutant.
type placement struct {
	// Lines must run for it to matter, and Function are those of the function around it.
	Lines, Function lines
	// Fresh is set if it cannot be put into code that has been imported.
	Fresh bool
	// Same is set if it gives the original's bytecode.
	Same bool
	// Invalid is why it does not compile, or "".
	Invalid string
}

// planned is a worker's present mutant.
type planned struct {
	// request is what each of its trials starts from.
	request helper.Request
	reach   reach
	// loaded is set if the trace saw its file run.
	loaded bool
	// placing is the request that prepares it.
	placing map[string]any
}

// Plan gives one part, which is named after the latest stage that the mutant can be tried from.
func (t *tool) Plan(ctx context.Context, worker int, m runner.Mutant) (plan runner.Plan, err error) {
	if !slices.Contains(t.module.Sources, m.Path) {
		return plan, runner.Unsure("its file was not traced")
	}
	src, err := t.module.Snapshot.Read(m.Path)
	if err != nil {
		return plan, err
	}
	s, text := t.servers[worker], m.Edit.Apply(src)
	start, end := m.Edit.Changed()
	var p placement
	request := map[string]any{"op": "place", "file": s.Worker.Path(m.Path), "start": start, "end": end, "replacement": text[start : end+len(text)-len(src)]}
	if err := s.Call(ctx, request, &p, 0); err != nil {
		return plan, err
	}
	if p.Invalid != "" {
		return runner.Plan{Invalid: "it does not compile: " + p.Invalid}, nil
	}
	if p.Same && !slices.ContainsFunc(t.trace.spans(), func(s *span) bool { return slices.Contains(s.Reads, m.Path) }) {
		return runner.Plan{Equivalent: true}, nil
	}
	reach := t.trace.reachOf(m.Path, p, bytes.Count(text, []byte("\n")) != bytes.Count(src, []byte("\n")))
	stage := t.stageFor(m.Path, reach.imports)
	present := &planned{helper.Request{Mutated: true, Stage: stage, Sources: map[string][]byte{m.Path: text}}, reach, t.trace.loaded[m.Path], request}
	if stage == collected && reach.followable {
		for _, test := range reach.covering {
			present.request.Followed = append(present.request.Followed, test.Name)
		}
	}
	t.planned[worker], plan.AtLoad = present, reach.imports || !reach.contained
	switch {
	case len(reach.covering) > 0 || !t.canSelect(present):
		plan.Parts = []runner.Part{{Name: stage, Reached: reach.covering, Took: t.took}}
	case !present.loaded:
		return plan, runner.NotLoaded
	}
	return plan, nil
}

func (t *tool) stageFor(file string, imports bool) string {
	switch {
	case t.stages.Cold != "" || imports && slices.Contains(t.stages.Early, file):
		return started
	case imports:
		return configured
	}
	return collected
}

// canSelect reports whether the tests that reach a mutant can show what the whole suite would.
func (t *tool) canSelect(p *planned) bool {
	return p.request.Stage == collected && !t.stages.Finishes && p.reach.contained
}

// Run tries a mutant with the tests that reach it, where those are few, and with the whole suite unless they settle it.
func (t *tool) Run(ctx context.Context, worker int, trial runner.Trial) (o runner.Outcome, err error) {
	s, p := t.servers[worker], t.planned[worker]
	if trial.Mutant == nil {
		return t.control(ctx, s, trial)
	}
	ready, err := t.seek(ctx, s, p)
	if ready && err == nil {
		o, err = t.runFrom(ctx, s, p, p.reach.from)
		if err == nil && o.End != runner.Passed && o.Test.Name != "" {
			ready, err = t.passesResumed(ctx, s, p.reach.from, o.Test.Name)
		}
	}
	if err == nil && (!ready || o.End == 0) {
		o, err = t.runFrom(ctx, s, p, 0)
	}
	o.Loaded = p.loaded
	if o.Trail != nil {
		o.Trail.Contained = o.Trail.Contained && t.canSelect(p)
	}
	return o, err
}

// runFrom starts after some of the suite's tests. It gives no ending if no process is there.
func (t *tool) runFrom(ctx context.Context, s *helper.Server, p *planned, from int) (o runner.Outcome, err error) {
	r := p.request
	if r.From = from; t.canSelect(p) && p.reach.selection != nil {
		o, err = t.runSelection(ctx, s, r, t.trace.since(from, p.reach.selection))
	}
	if err == nil && o.End == 0 {
		o, err = t.runSuite(ctx, s, r)
	}
	return o, err
}

// control runs the suite from a stage, up to a test if one is named. A closing one tries its tests by themselves first.
func (t *tool) control(ctx context.Context, s *helper.Server, trial runner.Trial) (runner.Outcome, error) {
	r := helper.Request{Stage: cmp.Or(trial.Part, started)}
	if trial.Part == "" {
		reply, err := s.Run(ctx, t.byThemselves(trial.Tests))
		if ctx.Err() != nil || err == nil && reply.Passed() {
			return reply.Outcome(evidence.TestID{}), err
		}
	} else if len(trial.Tests) == 1 {
		r.Until = trial.Tests[0].Name
	}
	reply, err := s.Run(ctx, r)
	return reply.Outcome(testID(reply.Current)), err
}

func (t *tool) byThemselves(tests []evidence.TestID) helper.Request {
	r := helper.Request{Stage: collected, Tests: []string{}}
	if t.stages.Cold != "" || slices.Contains(tests, evidence.TestID{}) {
		r.Stage = started
	}
	for _, test := range t.trace.Tests {
		if slices.Contains(tests, testID(test.Name)) {
			r.Tests = append(r.Tests, test.Name)
		}
	}
	return r
}

// runSelection gives no ending unless some of the tests show what the whole suite would. Their failure does so
// only if no test before it was left out, since that may hide it through state which no digest can see.
func (t *tool) runSelection(ctx context.Context, s *helper.Server, r helper.Request, selection []*span) (runner.Outcome, error) {
	r.State, r.Usual = true, cost(selection)
	for _, test := range selection {
		r.Tests = append(r.Tests, test.Name)
	}
	reply, o, err := t.runCounted(ctx, s, r)
	switch {
	case err != nil || reply.Missing:
		return runner.Outcome{}, err
	case o.End == runner.CutShort, blamesTest(reply) && reply.Ran > 0 && t.trace.Tests[r.From+reply.Ran-1].Name == reply.Current:
		return o, nil
	case !reply.Passed() || reply.Lingers > 0 || reply.Ran != len(r.Tests):
		return runner.Outcome{}, nil
	}
	if usual, err := t.unmutated(ctx, s, r, reply.Process); err != nil || !usual.Passed() || usual.State != reply.State {
		return runner.Outcome{}, err
	}
	if o.Trail != nil {
		o.Trail.Contained = true
	}
	return o, nil
}

// unmutated is the outcome of a selection without the mutant. Its digest holds only among the forks of one process.
func (t *tool) unmutated(ctx context.Context, s *helper.Server, r helper.Request, process int) (helper.Reply, error) {
	key := sha256.Sum256(fmt.Append(nil, process, r.From, r.Tests))
	if known, ok := t.states.Load(key); ok {
		return known.(helper.Reply), nil
	}
	reply, err := s.Run(ctx, r.Unmutated())
	if err == nil {
		t.states.Store(key, reply)
	}
	return reply, err
}

// runSuite runs all tests up to the first failure, and then the whole command if its end could change the outcome.
func (t *tool) runSuite(ctx context.Context, s *helper.Server, r helper.Request) (runner.Outcome, error) {
	for _, r.Stage = range slices.Compact([]string{r.Stage, started}) {
		if r.Stage == started {
			r.From = 0
		}
		reply, o, err := t.runCounted(ctx, s, r)
		if reply.Missing {
			return runner.Outcome{}, err
		}
		if err != nil || reply.Passed() && reply.Lingers == 0 || blamesTest(reply) || !reply.Passed() && r.Stage == started {
			o.Part = r.Stage
			return o, err
		}
	}
	return runner.Outcome{}, runner.Unsure("its tests neither passed nor failed")
}

// blamesTest reports whether a trial was ended by one of its tests, and not by a crash or by the end of
// the session. Only the whole command can show what the exit code would be after those.
func blamesTest(r helper.Reply) bool { return r.Failed || r.Runaway || r.Hung }

// runCounted runs a trial, and reports a runaway only if the same tests stay far below the limits
// without the mutant. The trace may have seen too little of a test: one that fills a cache when it runs
// alone, or a benchmark that pauses tracing.
func (t *tool) runCounted(ctx context.Context, s *helper.Server, r helper.Request) (helper.Reply, runner.Outcome, error) {
	for {
		r.Uncounted = nil
		for test := range t.busy.Range {
			r.Uncounted = append(r.Uncounted, test.(string))
		}
		reply, err := s.Run(ctx, r)
		o := reply.Outcome(testID(reply.Current))
		if reply.Trail != nil && (reply.Passed() || reply.Current != "") {
			o.Trail = (&evidence.Trail{Contained: true}).With(reply.Trail)
		}
		if err == nil && reply.Failed && slices.Contains(t.trace.spoilt(), reply.Current) {
			err = runner.Unsure("the test that failed has also failed without a mutant")
		}
		if err != nil || !reply.Runaway {
			return reply, o, err
		}
		strict := r.Unmutated()
		strict.Strict, strict.State = true, false
		if i := slices.Index(r.Tests, reply.Current); i >= 0 {
			strict.Tests = r.Tests[:i+1]
		} else {
			strict.Until = reply.Current
		}
		control, err := s.Run(ctx, strict)
		if err != nil || !control.Runaway {
			o.Checked = control.Passed()
			return reply, o, err
		}
		if slices.Contains(r.Uncounted, control.Current) {
			return reply, o, runner.Unsure("its loops could not be counted")
		}
		t.busy.Store(control.Current, true)
	}
}
