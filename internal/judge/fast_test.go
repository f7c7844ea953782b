package judge

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"cerebrum/internal/evidence"
	"cerebrum/internal/mutant"
	"cerebrum/internal/runner"
	"cerebrum/internal/runner/command"
)

func TestVerdictsCarryTheirEvidence(t *testing.T) {
	w := newWorld(t)
	w.plan = func(name string, p *runner.Plan) error {
		switch name {
		case "invalid":
			p.Invalid = "it does not compile"
		case "unreached":
			p.Parts = nil
		}
		return nil
	}
	w.expect("KILLED fake, SURVIVED fake, BUILD_ERROR fake, SURVIVED fake", "kills A", "harmless", "invalid", "unreached")
	if v := w.current[1]; v.Killer != testA || v.KilledBy != "A" || !slices.Equal(v.Reached, []evidence.TestID{testA}) || v.CoveringTests != "A" {
		t.Errorf("the kill is %+v", v)
	}
	if reason := w.current[4].Reason; reason != "no test runs the code that it changes" {
		t.Errorf("the unreached survivor's reason is %q", reason)
	}
	if found := w.judge.Evidence(); found.Runner != "fake" || len(found.Tests) != 3 {
		t.Errorf("the evidence is %+v", found)
	}
	w.expectRuns("command", 0)
}

func TestWhatIsHandedOver(t *testing.T) {
	for reason, c := range map[string]struct {
		unsure  error
		doubt   string
		outcome runner.Outcome
	}{
		"beyond me":                   {unsure: runner.Unsure("beyond me")},
		"in doubt":                    {doubt: "in doubt", outcome: runner.Outcome{End: runner.Passed, Loaded: true}},
		"no test was seen to load":    {outcome: runner.Outcome{End: runner.Passed}},
		"far more time than usual":    {outcome: runner.Outcome{End: runner.CutShort}},
		"took far more time":          {outcome: runner.Outcome{End: runner.Failed, Output: "Test timed out in 5000ms"}},
		"the machine may have failed": {outcome: runner.Outcome{End: runner.Failed, Exit: 137}},
	} {
		t.Run(reason, func(t *testing.T) {
			w := newWorld(t)
			w.plan = func(_ string, p *runner.Plan) error {
				p.Doubt = c.doubt
				return c.unsure
			}
			w.outcome = func(trial runner.Trial, o *runner.Outcome) error {
				if trial.Mutant != nil {
					*o = c.outcome
				}
				return nil
			}
			w.expect("SURVIVED command", "harmless")
			if got := w.current[1].Reason; !strings.Contains(got, "the fake runner handed it over") || !strings.Contains(got, reason) || w.judge.Name() != "fake" {
				t.Errorf("the reason is %q, and %s has the module", got, w.judge.Name())
			}
		})
	}
}

func TestLoopsAndDeadlocksAreTimeoutsAfterAControl(t *testing.T) {
	for _, end := range []runner.Ending{runner.Looped, runner.Deadlocked} {
		w := newWorld(t)
		w.outcome = func(trial runner.Trial, o *runner.Outcome) error {
			if trial.Mutant != nil {
				o.End = end
			}
			return nil
		}
		w.expect("TIMEOUT fake, TIMEOUT fake, TIMEOUT fake", "x", "y", "z")
		w.expectRuns("m", 3)
	}
}

func TestAnOutcomeWithNoEndingIsNoKill(t *testing.T) {
	w := newWorld(t)
	w.outcome = func(trial runner.Trial, o *runner.Outcome) error {
		if trial.Mutant != nil {
			o.End = 0
		}
		return nil
	}
	w.expect("SURVIVED command", "harmless")
}

func TestTheModulesOwnBuildRunsForEachMutant(t *testing.T) {
	w := newWorld(t)
	w.options.Setup.Module.Build = "make"
	w.command = func(name string, o *command.Outcome) {
		if name == "unbuildable" {
			o.Build.ExitCode = 1
		}
	}
	w.expect("BUILD_ERROR command, KILLED fake", "unbuildable", "kills A")
}

func TestControlsFollowTheFirstKillsAndThenEvery25th(t *testing.T) {
	w := newWorld(t)
	if _, err := w.try(slices.Repeat([]string{"kills A"}, 60)...); err != nil {
		t.Fatal(err)
	}
	w.expectRuns("m", 4)
	w.expectRuns("closing", 1)
}

func TestADearControlWaitsForTheEndOnlyIfTheTraceRanItsTests(t *testing.T) {
	for traced, controls := range map[bool]int{true: 0, false: 1} {
		w := newWorld(t)
		w.plan = func(_ string, p *runner.Plan) error {
			p.Parts[0].Took, p.Parts[0].Traced = time.Minute, traced
			return nil
		}
		w.expect("KILLED fake, KILLED fake", "kills A", "kills A")
		w.expectRuns("m", controls)
		w.expectRuns("closing", 1)
	}
}

func TestABystandersFailureMustRepeat(t *testing.T) {
	w := newWorld(t)
	w.fails = failsOn("B", 2)
	w.expect("SURVIVED command, KILLED fake", "harmless", "kills B")
	w.expectRuns("m kills B", 2)
	if reason := w.current[1].Reason; !strings.Contains(reason, "the failure of B did not repeat") {
		t.Errorf("the reason is %q", reason)
	}
}

func TestAFlakyTestIsSetAside(t *testing.T) {
	w := newWorld(t)
	w.fails = failsOn("A", 2, 3) // With the first mutant, and in its control.
	w.expect("SURVIVED command, KILLED fake, SURVIVED fake, KILLED command", "harmless", "kills B", "harmless", "kills A")
	w.expectSaid("A both failed and passed")
	if w.judge.Name() != "fake" || w.current[4].Killer != testA {
		t.Errorf("%s has the module, and the last killer is %v", w.judge.Name(), w.current[4].Killer)
	}
	w.expectRuns("command kills A", 7) // A kill under a flaky suite must repeat.
}

func TestTheKillsOfATestThatTurnsOutFlakyAreTakenBack(t *testing.T) {
	w := newWorld(t)
	w.fails = failsOn("A", 2, 4) // With the mutant, and in the closing control.
	w.expect("SURVIVED fake", "harmless")
	w.expectRuns("m harmless", 2)
}

func TestAnOutageThatFailsAnotherTestInTheControlTakesAKillBack(t *testing.T) {
	w := newWorld(t)
	w.fails = func(run int, _ string) string { return map[int]string{2: "A", 4: "B"}[run] }
	w.expect("SURVIVED fake", "harmless")
}

func TestAClosingControlThatWasCancelledIsRunAgain(t *testing.T) {
	w := newWorld(t)
	w.outcome = func(runner.Trial, *runner.Outcome) error {
		if w.runs == 4 {
			return context.DeadlineExceeded
		}
		return nil
	}
	w.expectError(context.DeadlineExceeded.Error(), "kills A")
	if err := w.settle(t.Context()); err != nil {
		t.Fatal(err)
	}
	w.expectRuns("closing", 2)
}

func TestAFlakyTestOfTheTraceMakesWorkersTakeTurns(t *testing.T) {
	w := newWorld(t)
	w.options.Workers, w.trace.Flaky = 2, []evidence.TestID{testB}
	w.expect("KILLED fake", "kills A")
	w.expectSaid("B did not fail again when it ran alone")
}

func TestARunnerIsNotTracedOnWorkersThatTheBaselineGaveUp(t *testing.T) {
	w := newWorld(t)
	w.options.Workers, w.rounds, w.fails = 2, Rounds+2, failsOn("A", 1)
	w.expect("KILLED command", "kills A")
	w.expectRuns("trace", 0)
}

func TestAFlakyBystanderCostsOnlyAnotherRun(t *testing.T) {
	w := newWorld(t)
	w.fails = failsOn("B", 1, 3, 4) // In the trace, and twice with the mutant.
	w.expect("SURVIVED fake", "harmless")
	w.expectRuns("command", 0)
}

func TestATestThatIsSetAsideMayFailTheCommandsControlsToo(t *testing.T) {
	w := newWorld(t)
	w.fails = failsOn("A", 1, 4, 5) // In the trace, and twice in the baseline.
	w.plan = func(_ string, p *runner.Plan) error {
		p.Doubt = "in doubt"
		return nil
	}
	w.expect("SURVIVED command, KILLED fake", "harmless", "kills B")
}

func TestAnotherFlakyTestUnderTheCommandsCostsTheModule(t *testing.T) {
	w := newWorld(t)
	w.fails = failsOn("B", 5) // In the baseline, which follows a kill and its control.
	w.plan = func(_ string, p *runner.Plan) error {
		p.Doubt = "in doubt"
		return nil
	}
	w.expect("KILLED command, SURVIVED command", "kills A", "harmless")
	w.expectSaid("its tests do not always pass")
}

func TestFlakinessOutsideAnyTestCostsTheModule(t *testing.T) {
	w := newWorld(t)
	w.fails = failsOn("no test", 2, 3)
	w.expect("SURVIVED command", "harmless")
	w.expectSaid("cannot take this module: its tests both failed and passed")
}

func TestWorkersTakeTurnsUnlessAFlakyTestAlsoFailsAlone(t *testing.T) {
	for name, c := range map[string]struct {
		failing []int
		serial  bool
	}{"only beside others": {[]int{4}, true}, "alone too": {[]int{4, 6}, false}} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.options.Workers, w.fails = 2, failsOn("B", c.failing...) // From the closing control on.
			w.expect("KILLED fake", "kills A")
			if w.judge.pool.serial.Load() != c.serial {
				t.Errorf("taking turns is not %v", c.serial)
			}
		})
	}
}

func TestKillsAfterALeftoverAreJudgedAgainByTheCommands(t *testing.T) {
	w := newWorld(t)
	w.spoils("rebuild")
	w.expect("KILLED command, KILLED command, SURVIVED fake, SURVIVED command", "kills A", "kills A", "spoiler", "harmless")
	w.expectSaid("now fail on unmutated code")
	if !w.closed || w.judge.Name() != Command {
		t.Errorf("the runner is closed: %v; %s has the module", w.closed, w.judge.Name())
	}
}

func TestAnUnfitRunner(t *testing.T) {
	w := newWorld(t)
	w.traceErr = runner.Unfitf("it has an option")
	w.expect("KILLED command", "kills A")
	w.expectSaid("runner: command, since the fake runner cannot take this module: it has an option")

	w = newWorld(t)
	w.traceErr, w.options.Runner = runner.Unsure("its process ended"), Fast
	w.expectError("the fake runner cannot take this module: its process ended")

	w = newWorld(t)
	w.spoilt = "nothing helps"
	w.expectError("the tests fail on unmutated code")
}

func TestAnUntestedToolIsChecked(t *testing.T) {
	w := newWorld(t)
	w.trace.Untested = "Fake 9"
	w.expect("KILLED fake, KILLED fake, KILLED fake, KILLED fake", "kills A", "kills A", "kills A", "kills A")
	w.expectSaid("has not been tested with Fake 9")
	w.expectRuns("command kills A", 3)

	w = newWorld(t)
	w.trace.Untested = "Fake 9"
	w.outcome = func(_ runner.Trial, o *runner.Outcome) error {
		o.End = runner.Passed
		return nil
	}
	w.expect("SURVIVED command, KILLED command", "harmless", "kills A")
	w.expectSaid("under Fake 9 it found a mutant of m.go:3 SURVIVED, and the test command finds it KILLED")
}

func twoParts(_ string, p *runner.Plan) error {
	p.Parts[0].Took = time.Millisecond
	p.Parts = append(p.Parts, runner.Part{Name: "other", Reached: []evidence.TestID{testC}, Took: 2 * time.Millisecond})
	return nil
}

func TestThePartThatKilledANeighbourGoesFirst(t *testing.T) {
	w := newWorld(t)
	w.plan = twoParts
	w.expect("KILLED fake, KILLED fake, KILLED fake, SURVIVED fake", "kills C", "kills C", "kills C", "harmless")
	w.expectRuns("m kills C", 1)
	w.expectRuns("m harmless", 1)
	w.expectRuns("other harmless", 1)
}

func TestTheLastKillersPartGoesFirst(t *testing.T) {
	w := newWorld(t)
	w.plan = twoParts
	again := job(1, "kills C")
	again.LastKiller = "C"
	if err := w.start(); err != nil {
		t.Fatal(err)
	}
	if v, err := w.judge.Judge(t.Context(), again); err != nil || v.Killer != testC {
		t.Fatal(v, err)
	}
	w.expectRuns("m kills C", 0)
}

func TestOnlyAShortcutsFailureCounts(t *testing.T) {
	w := newWorld(t)
	w.plan = func(_ string, p *runner.Plan) error {
		p.Shortcuts = []runner.Part{{Name: "short", Reached: p.Parts[0].Reached}}
		return nil
	}
	w.outcome = func(trial runner.Trial, o *runner.Outcome) error {
		o.Checked, o.Loaded = trial.Part == "short", trial.Part == "short"
		return nil
	}
	w.expect("KILLED fake, SURVIVED command", "kills A", "harmless")
	w.expectRuns("m kills A", 0)
	w.expectRuns("short", 0)
}

func TestManyWorkersUnderAFlakyTest(t *testing.T) {
	w := newWorld(t)
	w.options.Workers = 8
	w.fails = func(run int, _ string) string { return map[bool]string{true: "B"}[run%7 < 2] }
	if err := w.start(); err != nil {
		t.Fatal(err)
	}
	names, verdicts := []string{"kills A", "harmless"}, make([]mutant.Verdict, 400)
	var g errgroup.Group
	for i := range verdicts {
		g.Go(func() (err error) {
			verdicts[i], err = w.judge.Judge(t.Context(), job(i+1, names[i%2]))
			return err
		})
	}
	err := g.Wait()
	if err = cmp.Or(err, w.settle(t.Context())); err != nil {
		t.Fatal(err)
	}
	for i, v := range verdicts {
		if revised, found := w.current[i+1]; found {
			v = revised
		}
		if v.Status.Caught() != (i%2 == 0) {
			t.Errorf("%s is %s: %s", names[i%2], v.Status, v.Reason)
		}
	}
}
