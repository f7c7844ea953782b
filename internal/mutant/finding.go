package mutant

import (
	"cmp"
	"crypto/sha256"
	"fmt"
)

// Why says at which step a survivor went unnoticed.
type Why string

// The answers.
const (
	// SameValue: no test made it differ from the original, so the tests need another input.
	SameValue Why = "same-value"
	// Unchecked: it differed, and every test passed, so they need an assertion.
	Unchecked Why = "unchecked"
	Unknown   Why = "unknown"
)

// The reasons of survivors that needed no trial.
const (
	NotReached   = "no test runs the code that it changes"
	NeverDiffers = "no test makes it differ from the original"
)

// Finding is what a run has found out about a survivor.
type Finding struct {
	Why Why `json:"why,omitempty"`
	// Observed says in a sentence what the tests did there, and Subject is the code that it is about.
	Observed string `json:"observed,omitempty"`
	Subject  string `json:"subject,omitempty"`
	// Function names the function or the declaration around it, and TestFile is where a test of that belongs.
	Function string `json:"function,omitempty"`
	TestFile string `json:"test_file,omitempty"`
	// Gap is the id of its gap, and Worth how much it counts for that gap's rank.
	Gap   string  `json:"gap,omitempty"`
	Worth float64 `json:"worth,omitempty"`
}

// GapID makes the id of a gap from what its survivors share.
func GapID(shared ...any) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendln(nil, shared...)))[:12]
}

// WithFinding fills in what a survivor lacks if its run was stopped, or was made by an earlier release. Its line is then its gap.
func (r Record) WithFinding() Record {
	if r.Status == Survived {
		r.Why, r.Gap = cmp.Or(r.Why, Unknown), cmp.Or(r.Gap, GapID(r.File, r.Line))
		r.Worth = cmp.Or(r.Worth, float64(r.Severity.Weight()))
	}
	return r
}
