package js

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"time"

	"cerebrum/internal/coverage"
	"cerebrum/internal/runner/fast"
	"cerebrum/internal/runner/warm"
	"cerebrum/internal/syntax"
)

// loopFloor is how often a site may be passed in one test, however seldom it is without a mutant.
const loopFloor = 200_000

// span is one test, or with no name something that a file does outside its tests.
type span struct {
	warm.Test
	Seconds float64
	// Hits counts each site.
	Hits map[int]int
	// Blind is set if a process or a thread was started, whose code no probe sees.
	Blind bool
}

// suite is a helper's answer to a greeting.
type suite struct {
	Files []string
	// Isolated is set if each file runs apart from the others.
	Isolated bool
	Impure   string
	// ReloadsPackages is set if each trial has its own copy of what `require` finds in node_modules.
	ReloadsPackages bool
}

type trace struct {
	suite
	files map[string]*probed
	// spans are all, and tests those with a name.
	spans, tests []*span
	// most holds each site's highest count in one span.
	most map[int]int
	// overhead is what each test file takes outside its tests.
	overhead map[string]time.Duration
	// impure says what may carry state from one trial to the next, where it cannot be undone. Then
	// each guess gets a control first, and a survivor a new process.
	impure string
	// sticky is set if some source is loaded only once in a process.
	sticky bool
	// lingers is what the unmutated tests give as their outcome's Lingers.
	lingers int
}

// Trace runs the suite twice on every worker: with probes, and then in the same process with only
// one at the end of each file. That proves the loop, and shows which files are loaded again.
func (t *tool) Trace(ctx context.Context, workers []*warm.Worker) (s warm.Survey, err error) {
	found := &trace{files: map[string]*probed{}, most: map[int]int{}, overhead: map[string]time.Duration{}}
	probes := warm.Trial{Trace: true, Nonce: int(t.nonces.Add(1)), Sources: map[string][]byte{}}
	markers := warm.Trial{Trace: true, Nonce: int(t.nonces.Add(1)), Sources: map[string][]byte{}}
	sites := 0
	for _, name := range t.sources {
		if f := t.parse(name); f != nil && f.Exact() && (f.Language == "javascript" || f.Language == "typescript") {
			p := findSites(f, sites)
			found.files[name], probes.Sources[name], sites = p, p.traced(probes.Nonce), sites+len(p.sites)
			markers.Sources[name] = p.render(p.Src, nil, markers.Nonce)
		}
	}
	if sites == 0 {
		return s, fast.Unfitf("none of its source could be parsed as JavaScript or TypeScript")
	}
	var first, second warm.Outcome
	err = warm.Each(workers, func(w *warm.Worker) error {
		if err := t.types.prove(ctx, w); err != nil {
			return err
		}
		one, other, err := twice(ctx, w, probes, markers)
		if err == nil && w.Number() == 0 {
			first, second = one, other
			err = w.Call(ctx, warm.Trial{Op: "greet"}, &found.suite, 0)
		}
		return err
	})
	if err == nil {
		err = found.read(first, second)
	}
	if err == nil && found.sticky {
		err = warm.Each(workers, func(w *warm.Worker) error { return w.Renew(ctx) })
	}
	if err != nil {
		return s, err
	}
	found.impure = cmp.Or(found.impure, t.thirdParty(found))
	if t.trace = found; found.impure != "" {
		t.Note("each survivor is confirmed in a new process, since " + found.impure)
	}
	return warm.Survey{Coverage: found.coverage(), Suite: first.Duration, Pace: 10*time.Millisecond + second.Duration/5}, nil
}

func twice(ctx context.Context, w *warm.Worker, probes, markers warm.Trial) (first, second warm.Outcome, err error) {
	if first, err = w.Run(ctx, probes); err != nil {
		return first, second, err
	} else if !first.Passed() || first.Odd != "" {
		return first, second, fast.Unfitf("its tests fail when they are traced: %.200s", firstLines(cmp.Or(first.Output, first.Odd)))
	}
	if second, err = w.Run(ctx, markers); err == nil && (!second.Passed() || second.Odd != "") {
		err = fast.Unfitf("its tests fail when they run again in one process: %.200s", firstLines(cmp.Or(second.Output, second.Odd)))
	}
	return first, second, err
}

// read takes what the tests reach from the first run, and their costs from the second.
func (t *trace) read(first, second warm.Outcome) error {
	var warmed []*span
	if err := cmp.Or(json.Unmarshal(first.Trace, &t.spans), json.Unmarshal(second.Trace, &warmed)); err != nil {
		return fast.Unfit{Why: err}
	}
	costs := map[string]time.Duration{}
	for _, s := range warmed {
		if costs[s.Name] = time.Duration(s.Seconds * float64(time.Second)); s.Name == "" {
			t.overhead[s.File] += costs[s.Name]
		}
	}
	for _, s := range t.spans {
		for site, count := range s.Hits {
			t.most[site] = max(t.most[site], count)
		}
		if s.Name != "" {
			s.Breadth, s.Cost = len(s.Hits), costs[s.Name]
			t.tests = append(t.tests, s)
		}
	}
	if len(t.most) == 0 {
		return fast.Unfitf("no test was seen to load its source")
	} else if first.Ran != second.Ran {
		return fast.Unfitf("it has %d tests the first time that they are loaded, and %d the second", first.Ran, second.Ran)
	}
	t.sticky, t.lingers, t.impure = second.Stale, max(first.Lingers, second.Lingers), t.Impure
	before, after := totals(t.spans), totals(warmed)
	for _, p := range t.files {
		t.sticky = t.sticky || after[p.first] < before[p.first]
	}
	if left := cmp.Or(first.Left, second.Left); t.sticky {
		t.impure = "some of the source is loaded only once"
	} else if left != "" {
		t.impure = "the tests change " + left + " for the whole process"
	}
	return nil
}

func totals(spans []*span) map[int]int {
	sums := map[int]int{}
	for _, s := range spans {
		for site, count := range s.Hits {
			sums[site] += count
		}
	}
	return sums
}

// limit is how often a site may be passed in one test.
func (t *trace) limit(site int) int { return min(max(loopFloor, warm.LoopFactor*t.most[site]), 1<<31) }

// coverage is nil if some code ran unseen.
func (t *trace) coverage() *coverage.Report {
	if slices.ContainsFunc(t.spans, func(s *span) bool { return s.Blind }) {
		return nil
	}
	report := &coverage.Report{Files: map[string]*coverage.File{}}
	for name, p := range t.files {
		var ranges []coverage.Range
		add := func(s syntax.Span, site int, uncounted bool) {
			r := coverage.Range{Hit: t.most[site] > 0, Uncounted: uncounted}
			r.Line, r.Column = p.Position(s.Start)
			r.EndLine, r.EndColumn = p.Position(s.End)
			ranges = append(ranges, r)
		}
		for i, s := range p.sites {
			add(s.Span, p.first+i, s.kind != statement && s.kind != value)
		}
		for _, n := range p.Root().Children {
			if !n.Is(syntax.Type, syntax.Import) {
				add(n.Span, p.first, false)
			}
		}
		report.Files[name] = coverage.FromRanges(ranges)
	}
	return report
}

// filesOf lists the tests' files, in the order of their first tests.
func filesOf(tests []*warm.Test) []string {
	files := []string{}
	for _, t := range tests {
		if !slices.Contains(files, t.File) {
			files = append(files, t.File)
		}
	}
	return files
}
