package runner

import (
	"time"

	"cerebrum/internal/evidence"
)

// LoopFactor is how many times as often as without a mutant a loop must run to count as endless.
const LoopFactor = 1000

// Plan is a runner's word on one mutant.
type Plan struct {
	// Invalid says why it does not compile, as in "it does not compile: no such name". Output is all
	// that the compiler said. The other fields then count for nothing.
	Invalid, Output string
	// Equivalent is set if it compiles to the same code as the original. The same then holds.
	Equivalent bool
	// Parts must all pass before it survives. There are none if no test can notice it.
	Parts []Part
	// Shortcuts are tried before those. They are cheaper, and only a failure of theirs counts.
	Shortcuts []Part
	// Doubt says why passing every part would not make it a survivor.
	Doubt string
	// Function names the function around it, if that is known. Neighbours tend to have the same killers.
	Function string
	// AtLoad is set if it takes effect as the source loads, so that a test which never runs it may well fail.
	AtLoad bool
}

// Part is some tests that run together, and apart from the others: a package, a file or the whole suite.
type Part struct {
	// Name is the same for parts that run the same tests in the same way. It is not "".
	Name string
	// Reached lists those of its tests that can see the mutant. Where they cannot be told apart, it has
	// one id with no name.
	Reached []evidence.TestID
	// Took is its usual time.
	Took time.Duration
	// Traced is set if the trace ran it in just this way, and Apart if each of its tests also passed alone.
	Traced, Apart bool
	// Same is set if the trace has shown that the mutant gives the original's value in all of its tests. It need not be run.
	Same bool
}

// Trial is one run of some tests.
type Trial struct {
	// Mutant is nil for a control, which runs unmutated code.
	Mutant *Mutant
	// Part names one of a plan's. It is "" for a closing control, which only has to run Tests somehow.
	Part string
	// Tests, if not nil, are all that a control is about. The runner may leave others out where these
	// pass without them. An id with no name stands for all of its suite.
	Tests []evidence.TestID
}

// Ending is how a trial ended.
type Ending int

// The endings.
const (
	// Passed: every test ran to its end and passed.
	Passed Ending = iota + 1
	// Failed: a test failed, or their process did.
	Failed
	// Looped: a loop or a recursion ran over LoopFactor times as often as usual, and was ended.
	Looped
	// Deadlocked: the tests are known to wait for ever.
	Deadlocked
	// CutShort: they reached the limit of time or memory.
	CutShort
)

// Outcome is what a trial showed.
type Outcome struct {
	End Ending
	// Test is the one that failed or hung. It has no name if none was running.
	Test evidence.TestID
	// Reason says in a few words how the tests failed, and Exit is their process's exit code.
	Reason string
	Exit   int
	Output string
	// Loaded is set if the tests are known to have loaded the mutated code, and not another copy of it.
	// Without that in one of its parts, no mutant survives here.
	Loaded bool
	// Damaged is what the worker's Tidy said.
	Damaged bool
	// Checked is set if the same tests have also just passed without the mutant.
	Checked bool
	// Trail, if the runner can follow a mutant's tests, lets their verdict outlast more edits.
	Trail *evidence.Trail
	// Part is set if the runner had to go on with another one, in which the failure came.
	Part string
}
