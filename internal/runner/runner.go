// Package runner is the contract between the judge and a fast runner. A runner knows one test tool. It
// reports what the tests did, and decides nothing: package judge holds every rule for believing it.
//
//	Trace once -> Prepare each batch -> Plan each mutant -> Run its parts, and controls -> Close
//
// A runner may take any short cut that gives what the module's test command would. Where it cannot be sure
// of that it returns an Unsure or an Unfit, and the command runner takes the mutant or the module.
package runner

import (
	"context"
	"errors"
	"fmt"
	"time"

	"cerebrum/internal/coverage"
	"cerebrum/internal/evidence"
	"cerebrum/internal/mutant"
	"cerebrum/internal/preset"
	"cerebrum/internal/runner/host"
	"cerebrum/internal/syntax"
	"cerebrum/internal/workspace"
)

// Kind describes a runner before it has a module.
type Kind struct {
	// Name is its name in records. Title, if set, takes that one's place in messages.
	Name, Title string
	// Call completes the sentence "the test command is a plain", as in "call of pytest".
	Call string
	// Fits returns nil if it understands all of a module's test command. It returns ErrOtherTool if the
	// command is not for it, and else says what it does not understand.
	Fits func(*preset.Setup) error
	// Builds, if set, reports that Plan checks all that the module's own `build` does. Otherwise the judge runs that.
	Builds func(*preset.Setup) bool
	// Alone, if set, rewrites the test command to run only the tests of a file that have some titles, or with none all. The file is named
	// from the module's root. It may run more, and gives "" if it cannot do better than all.
	Alone func(setup *preset.Setup, file string, titles []string) string
	// Open makes a runner for a module that Fits. It starts nothing yet.
	Open func(Module) Runner
}

// ErrOtherTool is what Fits says of the command of another tool.
var ErrOtherTool = errors.New("it is for another runner")

// Module is what a runner works on. Paths are from the repository's root.
type Module struct {
	Snapshot *workspace.Snapshot
	Setup    *preset.Setup
	// Workers are the copies of the project. Other calls name one by its index here.
	Workers []*host.Worker
	// Sources are the files that may be mutated. Narrow is set if they are only a part of the module.
	Sources []string
	Narrow  bool
	// Brief is set if the evidence will not be kept, so that a trace need only serve the trials.
	Brief bool
	// Wants reports whether the job is about a line of one.
	Wants func(name string, line int) bool
	// Parse gives nil for a source that is not to be mutated.
	Parse func(name string) *syntax.File
	// Step, Note and Warn report progress, facts and trouble. They may be called concurrently.
	Step, Note, Warn func(text string)
	// MemoryCap is the limit that the user has set for any run of the tests, or 0.
	MemoryCap int64
	Rules     Rules
}

// Rules are those of the judge that a runner needs in the middle of its work.
type Rules interface {
	// TimeLimit is how long tests may take that usually take a time, or with 0 the whole suite. A control gets
	// more. It is 0, for no limit, while neither time is known.
	TimeLimit(usual time.Duration, control bool) time.Duration
	// MemoryLimit is the limit for tests that were seen to take peak bytes.
	MemoryLimit(peak int64) int64
	// Prove runs unmutated tests during Trace. It repeats a failure, and sets a flaky test aside. It returns
	// the last outcome, which has passed unless the failure lasts.
	Prove(worker int, run func() (Outcome, error)) (Outcome, error)
}

// Runner runs the tests of one module. Trace and Prepare have every worker to themselves. Plan and Run
// are called for several workers at once, and never twice at once for the same one.
type Runner interface {
	// Trace runs the unmutated suite on every worker at once, and finds what each test does.
	Trace(context.Context) (Trace, error)
	// Prepare does the work that a batch of mutants shares, and returns what more that has shown.
	Prepare(context.Context, []Mutant) (Trace, error)
	// Plan says which tests can notice a mutant. Its trials follow on the same worker, before the next Plan there.
	Plan(ctx context.Context, worker int, m Mutant) (Plan, error)
	// Run runs some tests in the suite's own order, up to the first failure. It ends with the worker's Tidy.
	Run(ctx context.Context, worker int, t Trial) (Outcome, error)
	// Close ends every process that the runner keeps. It may come at any time, and again.
	Close()
}

// Measurer is a Runner whose trace gives no coverage, but which can run the module's command for it sooner.
type Measurer interface {
	// Measure has every worker to itself. The report is nil if the command fails. likely lists the mutants
	// that may come, if they are known and few.
	Measure(ctx context.Context, likely func() []Mutant) (*coverage.Report, error)
}

// Rerunner is a Runner that can run the whole suite on other sources much sooner than the test command can.
type Rerunner interface {
	Rerun(ctx context.Context, worker int, sources map[string][]byte) (Outcome, error)
}

// Narrower is a Runner that can cut the test command down to the tests that can reach some source files.
type Narrower interface {
	TestsOf(sources []string) (line string)
}

// Ranker is a Runner that is quicker if mutants come in an order.
type Ranker interface {
	// Rank is lower for a mutant that should come sooner. It is called after Prepare.
	Rank(Mutant) int
}

// TypeChecker is a Runner that tells which mutants compile without building each.
type TypeChecker interface {
	// TypeCheck says of each mutant why it does not compile, or "".
	TypeCheck(ctx context.Context, worker int, mutants []Mutant) ([]string, error)
}

// Mutant is an edit to a file, which is named from the repository's root.
type Mutant struct {
	Path string
	Edit mutant.Edit
}

// Unfit says why a runner cannot take a module. It should also say what the user can change.
type Unfit struct{ Why error }

func (u Unfit) Error() string { return u.Why.Error() }

// Unfitf formats an Unfit.
func Unfitf(format string, args ...any) error { return Unfit{fmt.Errorf(format, args...)} }

// Unsure says why a runner cannot tell what the test command would make of one mutant.
type Unsure string

func (u Unsure) Error() string { return string(u) }

// NotLoaded is for a mutant that no test fails, where the tests may have run another copy of its file.
const NotLoaded = Unsure("no test was seen to load its file")

// DefaultBuildFails is the warning for a preset's build command that is left out.
func DefaultBuildFails(line string) string {
	return fmt.Sprintf("the default build check (%s) fails on unmutated code and is left out; set `build` to a command that passes", line)
}

// Trace is what a runner has seen of the unmutated suite. Every field may be left out.
type Trace struct {
	// Tests have passed on every worker. They are in the order in which they run.
	Tests []evidence.Test
	// Watched, AllLoads, OneProcess and ByFunction are as in evidence.Suite. Without Watched, no verdict is reused after an edit.
	Watched                          []string
	AllLoads, OneProcess, ByFunction bool
	// Took is about how long the test command takes.
	Took time.Duration
	// Coverage is nil if tests run code where the trace cannot follow. Unmeasurable is set if a coverage
	// tool could not either.
	Coverage     *coverage.Report
	Unmeasurable bool
	// Flaky lists tests that both failed and passed, other than under Prove.
	Flaky []evidence.TestID
	// Doubt says why the suite was not seen to pass as a whole. Then the runner only finds kills.
	Doubt string
	// Untested names the tool if Cerebrum's own tests do not cover its version, as in "Vitest 6.0.1".
	Untested string
}
