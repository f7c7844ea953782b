package js

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"cerebrum/internal/coverage"
	"cerebrum/internal/runner"
	"cerebrum/internal/runner/helper"
	"cerebrum/internal/runner/host"
	"cerebrum/internal/syntax"
)

// loopFloor is how often a site may be passed in one test, however seldom it is without a mutant.
const loopFloor = 200_000

// span is one test, or with no name something that a file does outside its tests.
type span struct {
	Name, File string
	Seconds    float64
	// Hits counts each site.
	Hits map[int]int
	// Blind is set if a process or a thread was started, whose code counts for no one test.
	Blind bool
	// Reads lists the files that were opened, by their absolute paths.
	Reads []string
}

// suite is a helper's answer to a greeting.
type suite struct {
	Version string
	// Files are in their order. A file that a second project runs is there again, with that project's name.
	Files []string
	// Groups divides them, if one process cannot run all.
	Groups [][]string
	// Isolated is set if each file runs apart from the others, and Projects if Vitest has such.
	Isolated, Projects bool
	// Impure says what may carry state from one trial to the next.
	Impure      string
	GlobalSetup bool
	// LastWord names what can fail the test command after its tests, and takes no part in a trial.
	LastWord string
	// TypeTests names the tsconfig.json of Vitest's type tests, if it has any.
	TypeTests string
	// ReloadsPackages is set if each trial has its own copy of what `require` finds in node_modules.
	ReloadsPackages bool
	// FollowsChildren is set if probes report from other processes and threads.
	FollowsChildren bool
}

type trace struct {
	suite
	files map[string]*probed
	// unprobed are the sources that take no probes, such as a .vue file.
	unprobed []string
	spans    []*span
	// most holds each site's highest count in one span.
	most map[int]int
	// elsewhere holds the sites that another process or thread has passed.
	elsewhere map[int]bool
	// took is the time of each test file, and startUp what a new process adds.
	took    map[string]time.Duration
	startUp time.Duration
	// impure says what may carry state from one trial to the next, where it cannot be undone. Then
	// each shortcut gets a control first, and a survivor a new process.
	impure string
	// sticky is set if some source is loaded only once in a process.
	sticky bool
	// lingers is what the unmutated tests give as their outcome's Lingers.
	lingers int
	// shared lists the project's modules that Mocha's test files load. It is nil if those cannot run apart.
	shared []string
	places map[int]place
	// loads holds the sites that each test file passes. importsLate is set if a mutant could make one load more.
	loads       map[string]map[int]bool
	importsLate bool
}

// Trace runs the suite twice on every worker: with probes, and then in the same process with only
// one at the end of each file. That proves the loop, and shows which files are loaded again.
func (t *tool) Trace(ctx context.Context) (s runner.Trace, err error) {
	t.module.Step("tracing the tests")
	found := &trace{files: map[string]*probed{}, most: map[int]int{}, took: map[string]time.Duration{}}
	sites := 0
	for _, name := range t.module.Sources {
		if f := t.module.Parse(name); f != nil && f.Exact() && (f.Language == "javascript" || f.Language == "typescript") {
			found.files[name] = findSites(f, sites)
			sites += len(found.files[name].sites)
		} else if f != nil {
			found.unprobed = append(found.unprobed, name)
		}
	}
	if sites == 0 {
		return s, runner.Unfitf("none of its source could be parsed as JavaScript or TypeScript; check `source`, and that Cerebrum was built with cgo")
	}
	var seen survey
	err = host.Each(t.servers, func(w *helper.Server) error {
		own, err := t.survey(ctx, w, found.files)
		if err != nil {
			return err
		} else if w.Worker.Number == 0 {
			seen = own
		}
		return t.types.prove(ctx, w.Worker)
	})
	if err == nil {
		err = found.read(seen)
	}
	if err == nil && found.sticky {
		err = host.Each(t.servers, func(w *helper.Server) error { return t.renew(ctx, w) })
	}
	if err != nil {
		return s, err
	}
	found.impure = cmp.Or(found.impure, t.thirdParty(found))
	t.trace = found
	s = runner.Trace{Tests: found.evidence(seen.second.spans, t.module), Took: seen.first.Duration, Coverage: found.coverage(), Unmeasurable: true}
	found.noteLoads()
	s.OneProcess = !found.Isolated
	// What a config or a global set-up runs counts for no test, and what is loaded only once for just one.
	if !found.sticky && (len(found.elsewhere) == 0 || found.blind() && !found.GlobalSetup) {
		s.Watched = slices.Collect(maps.Keys(found.files))
	}
	if !isTested(t.name, found.Version) {
		s.Untested = t.name + " " + found.Version
	}
	if found.LastWord != "" {
		t.module.Note("the command runner confirms each survivor, since " + found.LastWord + " may fail a run in which every test passes; leave it out of `test` for a faster run")
	} else if found.impure != "" {
		t.module.Note("each survivor is confirmed in a new process, since " + found.impure)
	}
	return s, nil
}

func (s *span) duration() time.Duration { return time.Duration(s.Seconds * float64(time.Second)) }

// read takes what the tests reach from the first run, and their costs from the second.
func (t *trace) read(seen survey) error {
	first, second := seen.first, seen.second
	t.suite, t.spans, t.elsewhere, t.startUp = seen.suite, first.spans, seen.elsewhere, seen.startUp
	if len(second.Shared) > 0 {
		t.shared = second.Shared
	}
	for _, s := range second.spans {
		t.took[s.File] += s.duration()
	}
	for _, s := range t.spans {
		for site, count := range s.Hits {
			t.most[site] = max(t.most[site], count)
		}
	}
	if len(t.most)+len(t.elsewhere) == 0 {
		return runner.Unfitf("no test was seen to load its source; if they load a build of it, point them at the source")
	} else if first.Ran != second.Ran {
		return runner.Unfitf("it has %d tests the first time that they are loaded, and %d the second; keep their list from depending on earlier runs", first.Ran, second.Ran)
	}
	t.sticky, t.lingers, t.impure = second.Stale, max(first.Lingers, second.Lingers), t.Impure
	before, after := totals(t.spans), totals(second.spans)
	for _, p := range t.files {
		t.sticky = t.sticky || after[p.first] < before[p.first]
	}
	switch left := cmp.Or(first.Left, second.Left); {
	case t.sticky:
		t.impure = "some of the source is loaded only once"
	case t.GlobalSetup:
		t.impure = "the tests share a global set-up"
	case left != "":
		t.impure = "the tests change " + left + " for the whole process"
	}
	return nil
}

// cost is how long some test files take, or with none named, all.
func (t *trace) cost(files []string) (sum time.Duration) {
	for file, took := range t.took {
		if files == nil || slices.Contains(files, file) {
			sum += took
		}
	}
	return sum
}

// blind reports whether the tests start a process or a thread.
func (t *trace) blind() bool {
	return slices.ContainsFunc(t.spans, func(s *span) bool { return s.Blind })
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
func (t *trace) limit(site int) int {
	return min(max(loopFloor, runner.LoopFactor*t.most[site]), 1<<31)
}

// coverage is nil if some code ran unseen.
func (t *trace) coverage() *coverage.Report {
	if t.blind() && !t.FollowsChildren {
		return nil
	}
	report := &coverage.Report{Files: map[string]*coverage.File{}}
	for _, name := range t.unprobed {
		report.Files[name] = coverage.FromRanges(nil) // It knows nothing, so all of the file is mutated.
	}
	for name, p := range t.files {
		var ranges []coverage.Range
		add := func(s syntax.Span, site int, uncounted bool) {
			r := coverage.Range{Hit: t.most[site] > 0 || t.elsewhere[site], Uncounted: uncounted}
			r.Line, r.Column = p.file.Position(s.Start)
			r.EndLine, r.EndColumn = p.file.Position(s.End)
			ranges = append(ranges, r)
		}
		for i, s := range p.sites {
			add(s.Span, p.first+i, s.kind != statement && s.kind != value)
		}
		for _, n := range p.file.Root().Children {
			if !hasNoCode(n) {
				add(n.Span, p.first, false)
			}
		}
		report.Files[name] = coverage.FromRanges(ranges)
	}
	return report
}

// hasNoCode reports a top-level statement that runs no code of its own, exported or not.
func hasNoCode(n *syntax.Node) bool {
	if n.Is(syntax.Wrapper) && len(n.Children) == 1 {
		n = n.Children[0]
	}
	return n.Is(syntax.Type, syntax.Import)
}
