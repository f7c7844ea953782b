// Package propose says which mutants a job tests, and in what order.
//
// They come from the built-in rules, a model, a mutants file, or the survivors of earlier runs. Each
// is a Supply, and nothing that takes one knows which it has. A supply is a stream, so model calls
// overlap test runs, and its order follows from the seed and the code alone.
package propose

import (
	"context"
	"fmt"
	"iter"
	"slices"

	"cerebrum/internal/model"
	"cerebrum/internal/mutant"
	"cerebrum/internal/operator/llm"
	"cerebrum/internal/project"
	"cerebrum/internal/store"
)

// Request says which mutants a job wants, in every module.
type Request struct {
	Operators []mutant.Origin
	// Client is nil unless the job asks a model.
	Client *model.Client
	// Given, if not nil, take the place of the operators, and Shard takes a part of them.
	Given      []mutant.Proposal
	Shard      Shard
	MaxMutants *int
	Seed       int64
	// Focus takes the place of the config's.
	Focus string
	// Estimate is set for a job that only counts what a model would be asked.
	Estimate bool
}

// ModelWrites reports whether a model is one of the operators.
func (r Request) ModelWrites() bool { return slices.Contains(r.Operators, mutant.FromModel) }

// Omissions names what in a module gave no mutant. With thorough it first reads the files that a sample
// has not come to. A job that is about a list of mutants, and not about any part of the source, omits nothing.
func (r Request) Omissions(m *project.Module, thorough bool) (store.Omissions, error) {
	by := project.Authors{Model: r.ModelWrites()}
	if r.Given != nil {
		if m.View.Changes == nil && r.Shard.Count == 0 {
			return store.JoinOmissions(), nil
		}
		by.Given = CountByFile(r.Given)
	}
	if thorough {
		if err := m.ReadTheRest(); err != nil {
			return store.JoinOmissions(), err
		}
	}
	return m.Omissions(by)
}

// Shard is one of Count parts of a plan. Index counts from 1. The zero Shard is the whole plan.
type Shard struct{ Index, Count int }

func (s Shard) String() string {
	if s.Count == 0 {
		return ""
	}
	return fmt.Sprintf("%d/%d", s.Index, s.Count)
}

// has reports whether the entry of a list at an index, from 0, is this shard's.
func (s Shard) has(index int) bool { return s.Count == 0 || index%s.Count == s.Index-1 }

// Candidate is a mutant that has not been checked yet.
type Candidate struct {
	mutant.Mutant
	// Verdict is set for one whose fate is already known.
	Verdict *mutant.Verdict
	// Placed says that its edit has a place in the file.
	Placed bool
	// Stored is the form that it was read in, for a mutant that was given and not proposed.
	Stored       *mutant.Proposal
	HunkPosition string
	// Uncovered marks a given mutant on a line that coverage says no test runs.
	Uncovered bool
	// CaughtAtBase is as in a record.
	CaughtAtBase *bool
	// Replaces is the position of the mutant that it repairs.
	Replaces int
	// Foreign marks another shard's mutant. It is not tested, but one that repeats it is refused.
	Foreign bool
	// Earlier is the stored id of an earlier run's survivor, which has no part in this run's records.
	Earlier string

	// target is what a model wrote it for.
	target *llm.Target
}

// Rejected is the verdict on an invalid mutant.
func Rejected(reason string) *mutant.Verdict {
	return &mutant.Verdict{Status: mutant.BuildError, Reason: reason}
}

func noCoverage() *mutant.Verdict {
	return &mutant.Verdict{Status: mutant.NoCoverage, Reason: mutant.NoTestRunsIt}
}

// Candidates is a stream that ends at its first error.
type Candidates = iter.Seq2[Candidate, error]

// Outcome is a candidate with its record, whose status is "" where no test was run for it.
type Outcome struct {
	Candidate Candidate
	Record    mutant.Record
}

// Supply is one module's candidates in their order.
type Supply struct {
	Module     *project.Module
	Candidates Candidates
	// Count returns how many there will be at most, and whether a cap left others out.
	Count func(context.Context) (total int, capped bool, err error)
	// Eligible returns the number of targets in a file that has given a candidate.
	Eligible func(file string) int
	// Refill, if not nil, is told what became of the candidates so far, and returns the next or nil.
	Refill func([]Outcome) Candidates
	// Skipped counts the targets that gave no mutant, by cause. Only the stream's reader adds to it.
	Skipped map[string]int
}

// ModelError is a failure of the model that every module would meet.
type ModelError struct{ Err error }

func (e ModelError) Error() string { return e.Err.Error() }
