package jvm

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"cerebrum/internal/coverage"
	"cerebrum/internal/evidence"
	"cerebrum/internal/runner"
	"cerebrum/internal/runner/host"
	"cerebrum/internal/runner/jvm/buildtool"
)

// suite is the tests of one JVM.
type suite struct {
	name   string
	call   buildtool.Suite
	server server
	// single is set if each trial needs a new JVM, and entangled if no test can be left out.
	single, entangled bool
	// outside is all that runs before the first step and after the last.
	outside step
	steps   []step
	// files gives the source of each class, and ids the id of each test by JUnit's.
	files map[string]string
	ids   map[string]evidence.TestID
	// initial has the sums of what static initialisers leave, where that is the same each time.
	initial map[string]int64
	// sites has the limit of turns in one call, for the methods that have looped.
	sites map[int]int64
	// proved holds the tests that have passed with others left out.
	proved map[evidence.TestID]bool
}

// step is Trial.Traced: some tests that run or are left out as a whole.
type step struct {
	ID   string
	Step struct {
		Classes       []string
		Plain, Unseen bool
	}
	Tests        []test
	Nanos        time.Duration
	Turns, State int64
	// Marks and AtLoad are sorted. The second are those of static initialisers.
	Marks, AtLoad             []int
	Read                      []string
	ReachesOut, StartsProcess bool
	// Pollutes is set if it changes a library's state. No JVM outlasts such a step.
	Pollutes bool
	// leaves is set if the state is not the same after it.
	leaves bool
}

// unknownState is Observer.UNKNOWN.
const unknownState = 0

type test struct {
	ID, Type, Method, Name string
	Nanos                  time.Duration
}

// add takes in what another run of the step has done.
func (s *step) add(other step) {
	s.Marks, s.AtLoad, s.Read = evidence.Union(s.Marks, other.Marks), evidence.Union(s.AtLoad, other.AtLoad), evidence.Union(s.Read, other.Read)
	s.Turns, s.Nanos, s.StartsProcess = max(s.Turns, other.Turns), max(s.Nanos, other.Nanos), s.StartsProcess || other.StartsProcess
	s.Pollutes = s.Pollutes || other.Pollutes
}

func (w *worker) trace(ctx context.Context, k kit, sources []string) error {
	w.kit, w.watched = k, nil
	for _, name := range sources {
		w.watched = append(w.watched, w.host.Path(name))
	}
	if err := w.mend(); err != nil {
		return err
	}
	p, err := w.startCompiler(ctx)
	if err != nil {
		return err
	}
	w.compiler.process.Store(p)
	passed := 0
	for _, call := range w.build.Suites {
		s := &suite{name: cmp.Or(w.named(call.Name), call.Name), call: call, files: map[string]string{}, proved: map[evidence.TestID]bool{}}
		for file, src := range w.index.Sources {
			if !w.loads(s, src.Unit) {
				continue
			}
			for _, class := range src.Classes {
				s.files[strings.ReplaceAll(class, "/", ".")] = w.named(file)
			}
		}
		w.suites = append(w.suites, s)
		n, err := w.traceSuite(ctx, s)
		if passed += n; err != nil {
			return err
		}
	}
	if passed != w.build.Passed {
		return runner.Unfitf("it finds %d tests where the build runs %d", passed, w.build.Passed)
	}
	return nil
}

func (w *worker) loads(s *suite, unit int) bool {
	return slices.ContainsFunc(s.call.ClassPath, func(entry string) bool { return slices.Contains(w.index.UnitsIn[entry], unit) })
}

// traceSuite runs it twice in one JVM, since the second run is what trials are like. Unless both go well, it takes a new JVM each time.
func (w *worker) traceSuite(ctx context.Context, s *suite) (passed int, err error) {
	var runs []reply
	traced := func() (runner.Outcome, error) {
		r, err := w.ask(ctx, s, request{Classes: s.call.Classes}, 0)
		if err == nil && (r.Stale || r.Unsure != "") {
			err = runner.Unsure(cmp.Or(r.Unsure, "its tests load its classes by means of their own"))
		}
		o := s.outcome(r)
		if err == nil && o.End == runner.Passed {
			runs = append(runs, r)
		} else {
			s.server.stop()
		}
		return o, err
	}
	if !s.passesTwice(traced) {
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		s.single, runs = true, nil
		o, err := w.rules.Prove(w.host.Number, traced)
		if err != nil {
			return 0, err
		} else if o.End != runner.Passed {
			return 0, runner.Unfitf("its tests pass only under the build tool: %s", cmp.Or(o.Test.Name, host.LastLines(o.Output, 3)))
		}
	}
	first, last := runs[0], runs[len(runs)-1]
	if s.learn(first.Traced, last.Traced); last.Pollutes {
		s.server.stop()
	}
	s.initial, s.sites = last.Initial, last.Sites
	for site, turns := range s.sites {
		s.sites[site] = max(leastTurns, runner.LoopFactor*max(turns, first.Sites[site]))
	}
	maps.DeleteFunc(s.initial, func(class string, sum int64) bool { return first.Initial[class] != sum })
	return last.Passed, nil
}

// passesTwice allows for one flaky failure.
func (s *suite) passesTwice(run func() (runner.Outcome, error)) bool {
	for passes, failures := 0, 0; passes < 2; {
		o, err := run()
		if passes++; o.End != runner.Passed {
			passes, failures = 0, failures+1
		}
		if err != nil || failures == 2 {
			return false
		}
	}
	return true
}

func (s *suite) learn(first, second []step) {
	earlier := map[string]step{}
	var order []string
	for _, st := range first {
		if earlier[st.ID] = st; st.ID == "" {
			s.outside.add(st)
		} else {
			order = append(order, st.ID)
		}
	}
	state, taken := second[0].State, map[evidence.TestID]bool{}
	s.ids = map[string]evidence.TestID{}
	for _, st := range second {
		if st.ID == "" {
			s.outside.add(st)
			continue
		}
		st.add(earlier[st.ID])
		st.leaves, state = st.State != state || st.State == unknownState, st.State
		s.steps = append(s.steps, st)
		for _, t := range st.Tests {
			id := s.nameOf(t)
			for n := 2; taken[id]; n++ {
				id.Name = fmt.Sprint(s.nameOf(t).Name, " #", n)
			}
			s.ids[t.ID], taken[id] = id, true
		}
	}
	s.entangled = !slices.EqualFunc(order, s.steps, func(id string, st step) bool { return id == st.ID })
}

// nameOf is as Surefire names a test. Its suite is its file.
func (s *suite) nameOf(t test) evidence.TestID {
	return evidence.TestID{Suite: cmp.Or(s.files[t.Type], s.name), Name: strings.TrimPrefix(t.Type+"."+strings.TrimSuffix(t.Name, "()"), ".")}
}

func (s *suite) startsProcess() bool {
	return s.outside.StartsProcess || slices.ContainsFunc(s.steps, func(st step) bool { return st.StartsProcess })
}

// linesOf gives, by file, those of some lines whose marks are in a sorted list.
func (w *worker) linesOf(marks []int, among func(source) []int) map[string][]int {
	found := map[string][]int{}
	for file, src := range w.index.Sources {
		at, _ := slices.BinarySearch(marks, src.Base)
		if src.Base == 0 || at == len(marks) || len(src.Lines) == 0 || marks[at] > src.Base+src.Lines[len(src.Lines)-1] {
			continue
		}
		for _, line := range among(src) {
			if _, marked := slices.BinarySearch(marks[at:], src.Base+line); marked && line > 0 {
				found[w.named(file)] = append(found[w.named(file)], line)
			}
		}
	}
	return found
}

func allLines(src source) []int { return src.Lines }

// evidence has every test load every source, since javac copies a constant to wherever it is used.
func (w *worker) evidence(sources []string) runner.Trace {
	describe := func(st step) evidence.Test {
		t := evidence.Test{Executed: w.linesOf(st.Marks, allLines), Loaded: sources, Opaque: st.StartsProcess, Leaves: st.leaves}
		for _, file := range st.Read {
			if name := w.named(file); w.snapshot.Hash(name) != "" {
				t.Read = evidence.Union(t.Read, []string{name})
			}
		}
		return t
	}
	found := runner.Trace{Tests: make([]evidence.Test, 1), Watched: sources, OneProcess: true, Took: w.took}
	var outside, all step
	for _, s := range w.suites {
		outside.add(s.outside)
		for _, st := range s.steps {
			if all.add(st); len(st.Tests) == 0 {
				outside.add(st)
			}
			outside.AtLoad = evidence.Union(outside.AtLoad, st.AtLoad)
			for _, t := range st.Tests {
				test := describe(st)
				test.ID, test.Took, test.Title, test.Leaves = s.ids[t.ID], t.Nanos, t.Method, st.leaves || !st.Step.Plain || s.entangled
				if file := s.files[t.Type]; file != "" {
					test.Files = []string{file}
				}
				found.Tests = append(found.Tests, test)
			}
		}
	}
	outside.Marks = evidence.Union(outside.Marks, outside.AtLoad)
	found.Tests[0] = describe(outside)
	if all.add(outside); !all.StartsProcess {
		found.Coverage = w.coverage(all.Marks)
	}
	return found
}

func (w *worker) coverage(marks []int) *coverage.Report {
	report, ran := &coverage.Report{Files: map[string]*coverage.File{}}, w.linesOf(marks, allLines)
	for file, src := range w.index.Sources {
		if src.Base == 0 {
			continue
		}
		var ranges []coverage.Range
		for _, line := range src.Lines {
			if _, hit := slices.BinarySearch(ran[w.named(file)], line); line > 0 && (hit || !slices.Contains(src.Idle, line)) {
				ranges = append(ranges, coverage.Range{Line: line, Column: 1, EndLine: line, EndColumn: math.MaxInt32, Hit: hit})
			}
		}
		report.Files[w.named(file)] = coverage.FromRanges(ranges)
	}
	return report
}
