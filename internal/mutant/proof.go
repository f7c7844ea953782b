package mutant

// Outcome is what came of looking for a test that kills a survivor. None changes a stored score.
type Outcome string

// The outcomes.
const (
	// Proved has a test that passes on the original and fails on the mutant.
	Proved   Outcome = "proved"
	Unproved Outcome = "unproved"
	// ProbablyEquivalent is a model's opinion that no test can tell the two apart.
	ProbablyEquivalent Outcome = "probably-equivalent"
	// AlreadyCaught fails the tests that are on disk now, and Stale has no place in the code any more.
	AlreadyCaught Outcome = "already-caught"
	Stale         Outcome = "stale"
)

// Proof is an outcome with its evidence.
type Proof struct {
	Outcome Outcome `json:"outcome"`
	// Reason is why there is no proved test, or the model's argument.
	Reason string `json:"reason,omitempty"`
	// Code is the proved test or the last one tried, and TestFile where a proved one goes.
	Code     string `json:"test,omitempty"`
	TestFile string `json:"test_file,omitempty"`
	// Output is the end of what a refused test printed.
	Output string `json:"output,omitempty"`
	// Gap is the one that a proved test is for.
	Gap string `json:"gap,omitempty"`
	// Rounds counts the replies that were asked for. It is 0 if another survivor's test kills it.
	Rounds int `json:"rounds"`
}
