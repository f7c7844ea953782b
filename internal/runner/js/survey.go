package js

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"cerebrum/internal/runner"
	"cerebrum/internal/runner/helper"
)

// survey is what one worker has seen of the unmutated suite.
type survey struct {
	suite
	// first ran with every probe. second followed it in the same process, with one at the end of each file.
	first, second tracedRun
	elsewhere     map[int]bool
	startUp       time.Duration
}

// tracedRun is the sum of some trials that have passed.
type tracedRun struct {
	helper.Reply
	spans []*span
}

// add runs one more, and repeats it if it fails. when completes the sentence "its tests fail".
func (t *tool) add(ctx context.Context, r *tracedRun, w *helper.Server, request helper.Request, when string) error {
	var o helper.Reply
	again := false
	_, err := t.module.Rules.Prove(w.Worker.Number, func() (_ runner.Outcome, err error) {
		if again && when == whenTraced {
			err = t.renew(ctx, w) // Probes must see what runs only once in a process.
		} else if again && when == whenRepeated && !w.Used {
			err = failsError(when, o) // In a new process it would show nothing.
		}
		again = true
		if err == nil {
			o, err = t.run(ctx, w, request)
		}
		return o.Outcome(testID(o.Current, o.File)), err
	})
	if err != nil {
		return err
	}
	if !o.Passed() || o.Odd != "" {
		return failsError(when, o)
	}
	var spans []*span
	if err := json.Unmarshal(o.Trace, &spans); err != nil {
		return runner.Unfit{Why: err}
	}
	r.spans = append(r.spans, spans...)
	r.Shared = o.Shared
	r.Ran += o.Ran
	r.Duration += o.Duration
	r.Stale, r.Spent, r.Left, r.Lingers = r.Stale || o.Stale, o.Spent, cmp.Or(r.Left, o.Left), max(r.Lingers, o.Lingers)
	return nil
}

func failsError(when string, o helper.Reply) error {
	return runner.Unfitf("its tests fail %s (%.200s); mend that test, or leave it out of `test`", when, firstLines(cmp.Or(o.Output, o.Odd)))
}

const (
	whenTraced   = "when they are traced"
	whenRepeated = "when they run again in one process"
)

// withProbes is a trial with a probe at every site. dir is where the worker's helpers are.
func (t *tool) withProbes(w *helper.Server, files map[string]*probed) (r helper.Request, dir string, err error) {
	dir, err = helper.Unpack(w.Worker, helpers)
	r = helper.Request{Trace: true, Nonce: int(t.nonces.Add(1)), Sources: map[string][]byte{}}
	for name, p := range files {
		r.Sources[name] = p.traced(r.Nonce, filepath.Join(dir, "helpers", "elsewhere.cjs"))
	}
	return r, dir, err
}

func (t *tool) survey(ctx context.Context, w *helper.Server, files map[string]*probed) (s survey, err error) {
	probes, dir, err := t.withProbes(w, files)
	if err != nil {
		return s, err
	}
	markers := helper.Request{Trace: true, Nonce: int(t.nonces.Add(1)), Sources: map[string][]byte{}}
	for name, p := range files {
		markers.Sources[name] = p.render(p.file.Src, nil, markers.Nonce)
	}
	if err := t.add(ctx, &s.first, w, probes, whenTraced); err != nil {
		return s, err
	}
	if s.suite, err = t.greet(ctx, w, s.first.Spent); err != nil {
		return s, err
	}
	if err := t.repeat(ctx, &s, w, probes, markers); err != nil {
		return s, err
	}
	s.startUp = max(0, s.first.Duration-s.second.Duration)
	if s.GlobalSetup {
		// A fresh trial ends with the teardown, which may run source too.
		probes.Fresh = true
		if err := t.add(ctx, new(tracedRun), w, probes, "with their global teardown"); err != nil {
			return s, err
		}
	}
	s.elsewhere, err = readSites(filepath.Join(dir, "helpers", "elsewhere.log"))
	return s, err
}

// greet asks a helper about its suite, after a trial that may have spent it.
func (t *tool) greet(ctx context.Context, w *helper.Server, spent bool) (s suite, err error) {
	err = w.Call(ctx, helper.Request{Op: "greet"}, &s, 0)
	if spent && errors.As(err, new(helper.Ended)) {
		err = w.Call(ctx, helper.Request{Op: "greet"}, &s, 0) // One with a global set-up does not replace itself.
	}
	if err != nil || !s.GlobalSetup {
		return s, err
	}
	t.restarts.Store(true)
	w.Respawns = false
	if !s.FollowsChildren {
		return s, runner.Unfitf("what its global set-up runs cannot be seen in this Node.js; use 20.16, 22.3 or a later one")
	}
	return s, nil
}

// repeat runs each file with markers, in a process that has just run it with probes.
func (t *tool) repeat(ctx context.Context, s *survey, w *helper.Server, probes, markers helper.Request) error {
	if len(s.Groups) < 2 {
		return t.add(ctx, &s.second, w, markers, whenRepeated)
	}
	for _, files := range s.Groups {
		probes.Files, markers.Files = files, files
		if err := t.add(ctx, new(tracedRun), w, probes, whenTraced); err != nil {
			return err
		} else if err := t.add(ctx, &s.second, w, markers, whenRepeated); err != nil {
			return err
		}
	}
	return nil
}

// readSites reads a file with a number on each line, if it is there.
func readSites(file string) (map[int]bool, error) {
	data, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	sites := map[int]bool{}
	for line := range strings.FieldsSeq(string(data)) {
		site, err := strconv.Atoi(line)
		if err != nil {
			return nil, runner.Unfit{Why: err}
		}
		sites[site] = true
	}
	return sites, err
}
