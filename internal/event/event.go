// Package event is how a job tells a front end what it is doing. No job prints, and a verdict is on
// disk before its event.
package event

import (
	"sync/atomic"
	"time"

	"cerebrum/internal/mutant"
)

// Sink receives events. It must be safe for concurrent use.
type Sink func(Event)

// Step sends a Step.
func (s Sink) Step(text string) { s(Step{text}) }

// Note sends a Note.
func (s Sink) Note(text string) { s(Note{text}) }

// Warn sends a Warning.
func (s Sink) Warn(text string) { s(Warning{text}) }

// Aside is the sink for verdicts that are not the job's own. It shows only how far they have come, under a name.
func (s Sink) Aside(name string) Sink {
	var done, total atomic.Int64
	return func(e Event) {
		switch e := e.(type) {
		case Planned:
			total.Store(int64(e.Total))
		case Judged:
			if n := done.Add(1); n <= total.Load() {
				s(Counted{name, int(n), int(total.Load())})
			}
		case Step, Note, Warning:
			s(e)
		}
	}
}

// Event is one of the types below.
type Event any

// Step says what the job is busy with.
type Step struct{ Text string }

// Note is a fact worth a line of its own.
type Note struct{ Text string }

// Warning is trouble that does not stop the job.
type Warning struct{ Text string }

// Started opens a module's part of the job.
type Started struct {
	Module string
	// Seed is nil for a job that draws no targets.
	Seed *int64
}

// Planned gives the number of mutants, which for a model is the most there can be.
type Planned struct {
	Total, Workers int
	// Projected is 0 unless the baseline tells how long a mutant takes, which under a fast runner it does not.
	Projected time.Duration
	// Earlier counts the survivors of earlier runs that may be tested too, and EarlierTime is what they
	// took then, on one worker.
	Earlier     int
	EarlierTime time.Duration
}

// Retested says that one of those has been.
type Retested struct{}

// Counted is a Step that is one of many.
type Counted struct {
	Text        string
	Done, Total int
}

// Judged is a verdict. Replaces is the status that an earlier event gave the same mutant, if any.
type Judged struct {
	Record   mutant.Record
	Replaces mutant.Status
}

// Skipped says that planned mutants will not come, or if it is below 0 that others will.
type Skipped struct{ Count int }

// Finished closes a module's part of the job.
type Finished struct{}
