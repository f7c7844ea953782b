// Package runnertest is the conformance suite: it puts a runner through the same cases as every other, under the
// real judge and with the runner's real tool.
//
// A runner's test gives it a sample project as a txtar archive. That holds a cerebrum.yaml with one module and one
// source file, a file data.txt, and these tests, in this order. Under NamesTests each has its word in its name:
//
//	double   checks a function against data.txt, which it reads
//	loose    calls a function, and checks nothing of its result
//	count    checks a function that has a loop
//	first    calls a function that keeps its first result for later calls
//	second   checks a call of that with another argument, and passes with or without the first
//	shaky    calls a function, and then fails if it can remove a file from the directory $FLAKES
//
// Its file `mutants` has a line "case | original | replacement" for each of these, where the original occurs once:
//
//	killed     makes double fail
//	survived   changes what loose ignores
//	unreached  is in a function that no test calls
//	invalid    does not compile; the runner may leave it to the commands
//	endless    keeps the loop of count from ending
//	hidden     changes what second would get if it ran alone, and nothing else
//	shaky      changes what shaky ignores
package runnertest

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"cerebrum/internal/event"
	"cerebrum/internal/evidence"
	"cerebrum/internal/judge"
	_ "cerebrum/internal/lang/all" // A sample may be in any language.
	"cerebrum/internal/mutant"
	"cerebrum/internal/proc"
	"cerebrum/internal/project"
	"cerebrum/internal/testenv"
	"cerebrum/internal/workspace"
)

// Sample is a project for one runner.
type Sample struct {
	// Runner is the name of the one that must take it.
	Runner string
	// Archive is the txtar file.
	Archive string
	// NamesTests is set if the trace lists the tests and an outcome names the one that failed. The runner
	// must then keep a module that has a flaky test.
	NamesTests bool
	// Traces is set if a part's Reached holds only the tests that run the mutant, and each test of the trace has
	// Executed, Loaded and Read.
	Traces bool
	// EndsLoops is set if the runner reports Looped. Otherwise it may leave an endless mutant to the commands.
	EndsLoops bool
	// Needs, if set, is a program or a path without which the test is skipped, or fails under CI.
	Needs string
	// SetUp, if set, is a shell command that is run in the project before anything else. $TOOLS is the
	// directory of the test tools, whose Python is first on the PATH.
	SetUp string
}

// Run runs every case. It sets variables of the environment, so its test cannot be parallel.
func Run(t *testing.T, s Sample) {
	p := unpack(t, s)
	t.Run("verdicts and evidence", func(t *testing.T) { p.start(t).checkVerdicts(s) })
	t.Run("flaky from the start", func(t *testing.T) {
		p.flake(t, 1)
		p.start(t).checkFlaky(s)
	})
	t.Run("flaky with a mutant", func(t *testing.T) {
		r := p.start(t)
		p.flake(t, 2)
		r.checkFlaky(s)
	})
}

func (r *run) checkVerdicts(s Sample) {
	want := map[string]mutant.Status{
		"killed": mutant.Killed, "survived": mutant.Survived, "unreached": mutant.Survived,
		"invalid": mutant.BuildError, "endless": mutant.Timeout, "hidden": mutant.Survived,
	}
	verdicts := r.judgeAll("killed", "survived", "unreached", "invalid", "endless", "hidden")
	for c, status := range want {
		v, mayHandOver := verdicts[c], c == "invalid" || c == "endless" && !s.EndsLoops
		if v.Status != status {
			r.t.Errorf("%s is %s by %s (%s); want %s. A runner that cannot tell must return an Unsure", c, v.Status, v.Runner, v.Reason, status)
		} else if v.Runner != s.Runner && !mayHandOver {
			r.t.Errorf("%s was judged by %s (%s); want %s", c, v.Runner, v.Reason, s.Runner)
		}
	}
	if killer := verdicts["killed"].Killer; s.NamesTests && !named(killer, "double") {
		r.t.Errorf("Outcome.Test is %q; want the test with \"double\" in its name", killer)
	}
	if s.Traces {
		r.checkEvidence(verdicts["killed"], verdicts["unreached"])
	}
}

func (r *run) checkEvidence(kill, unreached mutant.Verdict) {
	expect := func(holds bool, field string, got, want any) {
		if !holds {
			r.t.Errorf("%s is %v; want %v", field, got, want)
		}
	}
	expect(slices.Equal(kill.Reached, []evidence.TestID{kill.Killer}), "Reached, for killed,", kill.Reached, "only its killer")
	expect(unreached.Reached == nil, "Reached, for unreached,", unreached.Reached, "none")
	tests := cmp.Or(r.judge.Evidence(), new(evidence.Suite)).Tests
	i := slices.IndexFunc(tests, func(test evidence.Test) bool { return test.ID == kill.Killer })
	if i < 0 {
		r.t.Fatalf("Trace.Tests lacks the killer %#v: %+v", kill.Killer, tests)
	}
	test, file := tests[i], r.jobs["killed"].Path
	ran := func(c string) bool { return slices.Contains(test.Executed[file], r.jobs[c].Edit.Line) }
	expect(ran("killed") && !ran("survived"), "the killer's Executed", test.Executed, "the line of killed, and not that of survived")
	expect(slices.Contains(test.Loaded, file), "the killer's Loaded", test.Loaded, file+" in it")
	expect(slices.Equal(test.Read, []string{"data.txt"}), "the killer's Read", test.Read, "only data.txt")
	expect(!test.Opaque, "the killer's Opaque", test.Opaque, false)
}

func (r *run) checkFlaky(s Sample) {
	if v := r.judgeAll("shaky")["shaky"]; v.Status != mutant.Survived && v.Status != mutant.Flaky {
		r.t.Errorf("the mutant that the flaky test ignores is %s: %s", v.Status, v.Reason)
	}
	verdicts := r.judgeAll("killed", "survived")
	if verdicts["killed"].Status != mutant.Killed || verdicts["survived"].Status != mutant.Survived {
		r.t.Errorf("the verdicts are %+v", verdicts)
	}
	if s.NamesTests && (verdicts["killed"].Runner != s.Runner || r.judge.Name() != s.Runner) {
		r.t.Errorf("one flaky test has cost %s the module", s.Runner)
	}
}

func named(id evidence.TestID, word string) bool {
	return strings.Contains(strings.ToLower(id.Name), word)
}

// unpacked is a sample on disk.
type unpacked struct {
	root, flakes, runner string
	// cases is the file of mutants.
	cases string
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func unpack(t *testing.T, s Sample) unpacked {
	p := unpacked{root: t.TempDir(), flakes: t.TempDir(), runner: judge.Auto}
	if s.Runner == judge.Command {
		p.runner = judge.Command
	}
	t.Setenv("FLAKES", p.flakes)
	t.Setenv("CEREBRUM_WRITABLE", p.flakes)
	t.Setenv("GOFLAGS", "") // Those of this test are not for the sample's.
	t.Setenv("CEREBRUM_CACHE_DIR", t.TempDir())
	t.Setenv("TOOLS", testenv.Tools())
	t.Setenv("PATH", filepath.Join(testenv.Tools(), "python", "bin")+string(os.PathListSeparator)+os.Getenv("PATH"))
	sh := func(line string) proc.Result {
		res, err := proc.Run(t.Context(), proc.Cmd{Shell: line, Dir: p.root, Env: proc.Environ().List()})
		must(t, err)
		return res
	}
	if s.Needs != "" && !sh(fmt.Sprintf(`test -e "%s" || command -v "%[1]s"`, s.Needs)).OK() {
		testenv.Missing(t, s.Needs)
	}
	archive, err := txtar.ParseFile(s.Archive)
	must(t, err)
	must(t, txtar.Write(archive, p.root))
	if res := sh("git init -q && " + cmp.Or(s.SetUp, "true")); !res.OK() {
		t.Fatal(res.Output)
	}
	cases, err := os.ReadFile(filepath.Join(p.root, "mutants"))
	must(t, err)
	p.cases = string(cases)
	return p
}

// flake makes the shaky test fail the next few times.
func (p unpacked) flake(t *testing.T, times int) {
	for n := range times {
		must(t, os.WriteFile(filepath.Join(p.flakes, strconv.Itoa(n)), nil, 0o644))
	}
	t.Cleanup(func() {
		if left, _ := os.ReadDir(p.flakes); len(left) > 0 {
			t.Errorf("the shaky test did not fail %d times", times)
		}
	})
}

// run is a judge that is ready for a sample's mutants.
type run struct {
	t     *testing.T
	judge *judge.Judge
	jobs  map[string]judge.Job
}

func (p unpacked) start(t *testing.T) *run {
	ctx, events := t.Context(), event.Sink(func(e event.Event) { t.Logf("%+v", e) })
	loaded, err := project.Load(ctx, filepath.Join(p.root, "cerebrum.yaml"))
	must(t, err)
	view, err := project.NewView(ctx, loaded, project.Scope{}, events)
	must(t, err)
	pool, err := workspace.Open(loaded.Repo, loaded.Home)
	must(t, err)
	t.Cleanup(func() { must(t, pool.Close()) })
	must(t, view.Take(ctx, pool, new(project.Parses)))
	m := view.Modules[0]
	must(t, m.RequireSources())
	mirrors, err := m.Mirrors()
	must(t, err)
	j, err := judge.Start(ctx, judge.Options{
		Snapshot: view.Snapshot, Mirrors: mirrors, Setup: m.Setup, Runtime: loaded.Config.Runtime, RequireGreen: true, Workers: 1, Runner: p.runner,
		Sources: m.Sources, Mutated: m.Sources, Parse: m.Parse, Shown: loaded.InProject, Env: loaded.Secrets.Environ(), Hidden: proc.Environ(),
		Step: events.Step, Note: events.Note, Warn: events.Warn,
	})
	must(t, err)
	t.Cleanup(j.Close)
	src, err := view.Snapshot.Read(m.Sources[0])
	must(t, err)
	r := &run{t, j, parseCases(t, p.cases, m.Sources[0], src)}
	must(t, j.Begin(ctx, judge.Rounds))
	must(t, j.Prepare(ctx, slices.Collect(maps.Values(r.jobs))))
	return r
}

func parseCases(t *testing.T, cases, file string, src []byte) map[string]judge.Job {
	jobs := map[string]judge.Job{}
	for line := range strings.Lines(cases) {
		fields := strings.Split(strings.TrimSpace(line), " | ")
		if len(fields) != 3 || bytes.Count(src, []byte(fields[1])) != 1 {
			t.Fatalf("%q is not \"case | original | replacement\", with an original that %s has once", line, file)
		}
		at := bytes.Index(src, []byte(fields[1]))
		jobs[fields[0]] = judge.Job{Key: len(jobs) + 1, Path: file, Edit: mutant.NewEdit(src, at, at+len(fields[1]), fields[2])}
	}
	return jobs
}

// judgeAll gives the verdicts of some cases, as they stand after the closing controls.
func (r *run) judgeAll(cases ...string) map[string]mutant.Verdict {
	verdicts, byKey := map[string]mutant.Verdict{}, map[int]string{}
	for _, c := range cases {
		job, given := r.jobs[c]
		if !given {
			r.t.Fatalf("the sample has no mutant for the case %s", c)
		}
		v, err := r.judge.Judge(r.t.Context(), job)
		must(r.t, err)
		verdicts[c], byKey[job.Key] = v, c
	}
	must(r.t, r.judge.Settle(r.t.Context(), func(key int, v mutant.Verdict) error {
		verdicts[byKey[key]] = v
		return nil
	}))
	return verdicts
}
