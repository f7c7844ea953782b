package mutant

import (
	"fmt"
	"strings"
	"time"

	"cerebrum/internal/evidence"
)

// Status is the outcome of one mutant.
type Status string

// The outcomes. Killed and Timeout are caught, Survived is missed, and the rest have no part in
// a score.
const (
	Killed     Status = "KILLED"
	Timeout    Status = "TIMEOUT"
	Survived   Status = "SURVIVED"
	BuildError Status = "BUILD_ERROR"
	NoCoverage Status = "NO_COVERAGE"
	Equivalent Status = "EQUIVALENT"
	Flaky      Status = "FLAKY"
	Error      Status = "ERROR"
)

// NoTestRunsIt is the reason for NoCoverage.
const NoTestRunsIt = "no test runs this line"

// Caught reports whether the tests noticed the mutant.
func (s Status) Caught() bool { return s == Killed || s == Timeout }

// Scored reports whether the status counts toward a score.
func (s Status) Scored() bool { return s.Caught() || s == Survived }

// Agrees reports whether two statuses say the same of a mutant: caught, missed or invalid.
func (s Status) Agrees(other Status) bool {
	missed := func(s Status) bool { return s == Survived || s == NoCoverage || s == Equivalent }
	return s == other || s.Caught() && other.Caught() || missed(s) && missed(other)
}

// Verdict is a status with its evidence.
type Verdict struct {
	Status Status
	Reason string
	// Runner is empty when the mutant was judged without running anything.
	Runner        string
	CoveringTests string
	KilledBy      string
	// Reached and Killer are those two as data, where a trace tells the tests apart.
	Reached []evidence.TestID `json:"-"`
	Killer  evidence.TestID   `json:"-"`
	// Trail is nil unless a fast runner has followed the tests that decided it.
	Trail    *evidence.Trail `json:"-"`
	Output   string
	Duration time.Duration
	// Fleeting marks a verdict that must not be reused, such as a timeout that the clock decided.
	// Cached marks one from an earlier run.
	Fleeting, Cached bool
}

// Lasting reports whether the same code and tests would get the same verdict on any day.
func (v Verdict) Lasting() bool { return !v.Fleeting && v.Status != Flaky && v.Status != Error }

// Some lists the first few of many names, for a reason or a message.
func Some(names []string, shown int) string {
	if len(names) <= shown {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
}
