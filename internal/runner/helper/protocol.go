package helper

import (
	"encoding/json"
	"fmt"
	"time"

	"cerebrum/internal/evidence"
	"cerebrum/internal/runner"
)

// Request is what a helper is asked. For Server.Run it is one run of some tests.
type Request struct {
	Op string `json:"op"`
	// Tests and Files are nil for all. Until names the last test to run.
	Tests []string `json:"tests"`
	Files []string `json:"files"`
	Until string   `json:"until,omitempty"`
	// Shared lists the modules to load before those files. With OnlyLoads the files load them, and no test runs.
	Shared    []string `json:"shared,omitempty"`
	OnlyLoads bool     `json:"onlyLoads,omitempty"`
	// Fresh says that the process has not loaded the project, and will serve no other trial.
	Fresh bool `json:"fresh,omitempty"`
	// Stage is the process to fork it from, for a helper that has several.
	Stage string `json:"stage,omitempty"`
	// From is how many of the suite's tests that process has run already.
	From  int  `json:"from,omitempty"`
	Trace bool `json:"trace,omitempty"`
	// State asks for a digest of what the tests leave behind, and Restore for undoing that.
	State   bool `json:"state,omitempty"`
	Restore bool `json:"restore,omitempty"`
	Mutated bool `json:"mutated,omitempty"`
	// Strict counts an unmutated trial's loops, against a tenth of their limits. Uncounted lists the
	// tests whose loops have no limit, with "" for what runs outside all.
	Strict    bool     `json:"strict,omitempty"`
	Uncounted []string `json:"uncounted,omitempty"`
	// Followed lists the tests of which the reply is to have the Trail.
	Followed []string `json:"followed,omitempty"`
	// Seconds is when a helper that can end a trial does so. Server.Run sets it.
	Seconds float64 `json:"seconds,omitempty"`
	// Nonce is the version of the source, and Changed lists the files that differ from the last trial's.
	Nonce   int      `json:"nonce,omitempty"`
	Changed []string `json:"changed,omitempty"`
	// Switch is the number of a mutant that is already in the source.
	Switch int `json:"switch,omitempty"`

	// Sources are put in the worktree for this trial, by path from its root.
	Sources map[string][]byte `json:"-"`
	// Usual is how long its tests take without a mutant.
	Usual time.Duration `json:"-"`
}

// Unmutated is the same trial without its mutant.
func (r Request) Unmutated() Request {
	r.Sources, r.Followed, r.Mutated, r.Nonce, r.Switch = nil, nil, false, 0, 0
	return r
}

// Reply is how a trial went.
type Reply struct {
	// Runaway is set if a loop passed its limit. A trial that Hung was ended, and may be Deadlocked.
	Failed, Runaway, Hung, Deadlocked bool
	Exit                              int
	// Current is the test that failed or hung, File its file, and Ran how many were started.
	Current, File string
	Ran           int
	Output        string
	// Missing is set if a test that was asked for was not found.
	Missing bool
	// State is the digest that was asked for, and Process tells whose forks it holds among.
	State   string
	Process int
	Trace   json.RawMessage
	// Shared lists the project's modules that traced test files have loaded, if each of those might run without the others.
	Shared []string
	// Trail is nil if a followed test was lost from sight. Sites are for a helper that knows only its probes.
	Trail *evidence.Trail
	Sites map[int]bool
	// Loaded is set if this trial's version of the source was loaded, and Stale if an earlier one ran.
	Loaded, Stale bool
	// Left names something that the tests left in the process, and Odd an error outside them.
	Left, Odd string
	// Lingers is 1 if the tests left something that would delay the end of their process, and 2 if
	// it might never come.
	Lingers int
	// Spent is set if the process takes no more trials.
	Spent bool

	Duration time.Duration `json:"-"`
	Damaged  bool          `json:"-"`
}

// Passed reports whether every test ran to its end and passed.
func (r Reply) Passed() bool { return !r.Failed && !r.Runaway && !r.Hung && r.Exit == 0 }

// Outcome is the reply in the contract's terms. test is the id of its Current.
func (r Reply) Outcome(test evidence.TestID) runner.Outcome {
	o := runner.Outcome{End: runner.Failed, Test: test, Exit: r.Exit, Output: r.Output, Loaded: r.Loaded, Damaged: r.Damaged}
	switch {
	case r.Passed():
		o.End, o.Test = runner.Passed, evidence.TestID{}
	case r.Runaway:
		o.End = runner.Looped
	case r.Deadlocked:
		o.End = runner.Deadlocked
	case r.Hung:
		o.End = runner.CutShort
	case r.Current != "":
		o.Reason = "a test failed"
	case r.Failed:
		o.Reason = "the tests failed to load or to finish"
	default:
		o.Reason = fmt.Sprintf("no test failed, but their process exited with %d", r.Exit)
	}
	return o
}
