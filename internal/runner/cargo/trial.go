package cargo

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"cerebrum/internal/evidence"
	"cerebrum/internal/preset"
	"cerebrum/internal/proc"
	"cerebrum/internal/runner"
	"cerebrum/internal/runner/host"
)

// Plan goes by the function: every program that enters it runs.
func (t *tool) Plan(_ context.Context, worker int, m runner.Mutant) (plan runner.Plan, err error) {
	v := t.batch.mutants[m]
	switch {
	case v == nil:
		return plan, runner.Unsure("it was not compiled in")
	case v.invalid != nil:
		return runner.Plan{Invalid: "it does not compile: " + v.invalid.String(), Output: v.invalid.String()}, nil
	case v.unsure != "":
		return plan, v.unsure
	case t.workers[worker].atBuild[v.function.number]:
		return plan, runner.Unsure("its function runs during the build")
	}
	plan = runner.Plan{Function: v.function.name, Doubt: t.project.doubt}
	for _, s := range t.workers[worker].suites {
		part := runner.Part{Name: s.name, Traced: true}
		for _, p := range s.programs {
			if threads := p.reached[v.function.number]; threads != nil {
				part.Took += p.took
				for _, name := range p.testsOf(threads) {
					if id := (evidence.TestID{Suite: s.name, Name: name}); name != "" || !slices.Contains(part.Reached, id) {
						part.Reached = append(part.Reached, id)
					}
				}
			}
		}
		if part.Reached != nil {
			plan.Parts = append(plan.Parts, part)
		}
	}
	return plan, nil
}

// testsOf goes by the name that each test gives its thread. Any test may have started another one.
func (p *program) testsOf(threads []string) []string {
	switch {
	case p.tests == nil:
		return []string{""}
	case slices.ContainsFunc(threads, func(name string) bool { return !p.hasTest(name) }):
		return p.tests
	}
	return evidence.Union(threads)
}

// Run runs one suite, or for a closing control each that has one of its tests.
func (t *tool) Run(ctx context.Context, worker int, asked runner.Trial) (runner.Outcome, error) {
	w, all := t.workers[worker], runner.Outcome{End: runner.Passed}
	var v *variant
	if asked.Mutant != nil {
		v = t.batch.mutants[*asked.Mutant]
	}
	for _, s := range w.suites {
		if s.name != asked.Part && (asked.Part != "" || !slices.ContainsFunc(asked.Tests, func(id evidence.TestID) bool { return id.Suite == s.name })) {
			continue
		}
		for _, p := range s.programs {
			if v != nil && p.reached[v.function.number] == nil {
				continue
			}
			r, err := w.run(ctx, p, v)
			o := r.outcome(s, p)
			if err == nil && v != nil {
				err = r.doubt(p)
			}
			if err != nil || o.End != runner.Passed {
				return o, err
			}
			all.Output, all.Loaded, all.Damaged = o.Output, all.Loaded || o.Loaded, all.Damaged || o.Damaged
		}
	}
	return all, nil
}

// result is one run of a program.
type result struct {
	proc.Result
	seen    []sighting
	damaged bool
}

// mostNamed keeps a command short.
const mostNamed = 500

// leastTurns is how many any function may take, since few of them in the trace say little.
const leastTurns = 50_000

func (w *worker) run(ctx context.Context, p *program, v *variant) (r result, err error) {
	var s setting
	args := p.args
	if v != nil {
		if tests := p.testsOf(p.reached[v.function.number]); !w.project.shares && len(args) == 1 && len(tests) < len(p.tests) && len(tests) <= mostNamed {
			args = slices.Concat(args, []string{"--exact"}, tests)
		}
		// A loop that waits for another thread may turn far more often, and still end in its usual time.
		patience := 2*p.took + 200*time.Millisecond
		s = setting{mutant: uint64(v.number), function: uint64(v.function.number), patience: uint64(patience.Milliseconds())}
		for function := range w.functions {
			s.limits = append(s.limits, max(leastTurns, 2*runner.LoopFactor*p.turns[function]))
		}
	}
	if err := w.set(s); err != nil {
		return r, err
	}
	r.Result, err = w.host.Exec(ctx, proc.Cmd{
		Args: args, Dir: p.dir, Env: p.env, KeepStdout: p.reached == nil, Timeout: w.rules.TimeLimit(p.took, v == nil), MemoryLimit: w.rules.MemoryLimit(p.memory),
	})
	if err != nil {
		return r, err
	}
	var unread error
	r.seen, unread = w.sightings()
	r.damaged, err = w.host.Tidy(ctx, host.Ran{Mutated: v != nil, Passed: p.passes(r.Result), CutShort: r.CutShort() || r.looped() != nil})
	return r, errors.Join(unread, err)
}

func (p *program) passes(res proc.Result) bool { return !res.CutShort() && res.OK() != p.panics }

func (r result) looped() *sighting {
	if i := slices.IndexFunc(r.seen, func(s sighting) bool { return s.what == "looped" }); i >= 0 {
		return &r.seen[i]
	}
	return nil
}

// doubt is for an ending that the switches may have caused.
func (r result) doubt(p *program) error {
	if loop := r.looped(); loop != nil && !p.hasTest(loop.thread) && (loop.thread != "main" || p.tests != nil) {
		return runner.Unsure("a thread or a process loops for which no test may be waiting")
	} else if strings.Contains(r.Output, "has overflowed its stack") {
		return runner.Unsure("it overflows the stack, of which a function with switches takes more")
	}
	return nil
}

func (r result) outcome(s *suite, p *program) runner.Outcome {
	o := runner.Outcome{Test: evidence.TestID{Suite: s.name}, Exit: r.ExitCode, Output: r.Output + string(r.Stdout), Damaged: r.damaged, Loaded: r.seen != nil}
	switch loop := r.looped(); {
	case loop != nil:
		if o.End = runner.Looped; p.hasTest(loop.thread) {
			o.Test.Name = loop.thread
		}
	case r.CutShort():
		o.End = runner.CutShort
	case p.passes(r.Result):
		o.End, o.Test = runner.Passed, evidence.TestID{}
	default:
		o.End, o.Test.Name, o.Reason = runner.Failed, preset.FailedTest(o.Output), fmt.Sprintf("the test program exited with %d", r.ExitCode)
	}
	return o
}
