// Package pipeline takes a supply of mutants to a record for each.
//
//	supply -> validity check -> Tester -> records -> audit
//
// A Tester is where verdicts come from: the judge on this machine, the cache in front of that, or a
// fleet. The pipeline does not know which it has.
package pipeline

import (
	"context"
	"time"

	"cerebrum/internal/coverage"
	"cerebrum/internal/evidence"
	"cerebrum/internal/mutant"
)

// Tester gives the verdicts of one module. Baseline comes first, and no two calls overlap.
type Tester interface {
	// Baseline returns the module's coverage, or nil if it has none.
	Baseline(context.Context) (*coverage.Report, error)
	// Test returns once the tasks have ended and each has had its verdict. It may call paced, and then
	// Status, as soon as that tells the pace.
	Test(ctx context.Context, tasks <-chan Task, paced func(), deliver Deliver) error
	// Audit has the command runner judge tasks again. A verdict has no status if the task's own holds.
	Audit(ctx context.Context, tasks []Task, deliver Deliver) error
	// Settle runs the closing controls, and revises the verdicts that they cast doubt on. If ctx is
	// done it only takes those back.
	Settle(ctx context.Context, deliver Deliver) error
	Status() Status
	// Evidence is nil if the tests were not traced. It is whole after Settle.
	Evidence() *evidence.Suite
}

// Task is a mutant to be judged.
type Task struct {
	// Position is for the one who asks.
	Position int
	// Path is from the repository's root.
	Path, ID  string
	Edit      mutant.Edit
	Uncovered bool
	// LastKiller is the test that killed it in an earlier run.
	LastKiller string
	// Audits is the status that an audit checks.
	Audits mutant.Status
	// SuiteTime, if set, makes that a spot check, which needs no baseline.
	SuiteTime time.Duration
}

// Deliver takes a task's verdict, or a later one that replaces it. It may be called concurrently.
type Deliver func(Task, mutant.Verdict) error

// Status is what a tester knows of itself so far.
type Status struct {
	// Runner judges most of the module's mutants, and Sandbox confines them.
	Runner, Sandbox string
	Workers         int
	// Pace is about how long a mutant takes, or 0 where the baseline does not tell that.
	Pace time.Duration
}

const (
	// BatchSize is the most mutants that a fast runner prepares at once.
	BatchSize = 4000
	// batchPatience is how long a batch waits for a model's next reply before it goes as it is.
	batchPatience = 5 * time.Second
)

// Gather takes a batch. last says that the tasks have ended.
func Gather(first Task, tasks <-chan Task) (batch []Task, last bool) {
	batch = []Task{first}
	for len(batch) < BatchSize {
		select {
		case t, more := <-tasks:
			if !more {
				return batch, true
			}
			batch = append(batch, t)
		case <-time.After(batchPatience):
			return batch, false
		}
	}
	return batch, false
}

// Send passes a task on, unless ctx ends first.
func Send(ctx context.Context, tasks chan<- Task, t Task) error {
	select {
	case tasks <- t:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Settle is t.Settle after work that may have failed. It returns that failure if there was one.
func Settle(ctx context.Context, t Tester, deliver Deliver, failure error) error {
	if failure == nil {
		return t.Settle(ctx, deliver)
	}
	stopped, stop := context.WithCancel(ctx)
	stop()
	_ = t.Settle(stopped, deliver) // It can only report that it was stopped.
	return failure
}

// Reworded passes each text of a verdict through change.
func Reworded(v mutant.Verdict, change func(string) string) mutant.Verdict {
	v.Reason, v.CoveringTests, v.KilledBy, v.Output = change(v.Reason), change(v.CoveringTests), change(v.KilledBy), change(v.Output)
	return v
}
