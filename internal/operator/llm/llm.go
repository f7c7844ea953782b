// Package llm is the operator that asks a model for mutants, and for tests that would catch them.
//
// A reply is untrusted data. The model gives old and new text; this package finds that text in the
// file and keeps the edit only if it changes a statement that was asked about, so a model cannot
// reach uncovered, unchanged or ignored code.
package llm

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"cerebrum/internal/model"
	"cerebrum/internal/mutant"
	"cerebrum/internal/syntax"
)

const (
	// A call serves up to batchTargets targets, and fewer if that would ask for over batchMutants.
	batchTargets = 8
	batchMutants = 16
	// bytesPerTarget keeps the source around a call's targets within a small context.
	bytesPerTarget = 3 << 10
)

// Why a target or an edit was skipped, besides the causes of a model.Failure.
const (
	offTarget = "off-target"
	ignored   = "ignored"
	surplus   = "surplus"
	noMutant  = "no-mutant"
)

// Duplicate is the cause for an edit that repeats another.
const Duplicate = "duplicate"

// Target is a line to plant a bug in.
type Target struct {
	// File is relative to the project root.
	File string
	Line int
	// Start and End are the byte span of the line's statement.
	Start, End int
	// Failed, if not nil, is an earlier mutant of the line that the model is to repair.
	Failed *Invalid
}

// Operator proposes mutants.
type Operator struct {
	Client *model.Client
	// PerTarget is the most mutants, valid or not, kept for a target. Below 1 it means 1.
	PerTarget int
	// Focus is the user's sentence on the bugs that matter.
	Focus string
	// Open parses a target's file. It is called only on the goroutine that ranges over Propose.
	Open func(file string) (*syntax.File, error)
}

// Proposal is what came of one target. At least one of Mutants, Invalid and Skipped is not empty.
type Proposal struct {
	Target  Target
	Mutants []mutant.Mutant
	Invalid []Invalid
	// Edits counts all that the model wrote for the target, kept or not.
	Edits int
	// Skipped has a cause for each edit that was dropped, or one for the target if it got none.
	Skipped []string
	// Failure is set if the target's call failed, and says why in words for the user.
	Failure error
}

// Invalid is an edit that was aimed at a target's lines but cannot be placed there.
type Invalid struct {
	// Mutant is as the model gave it, with no Offset.
	Mutant mutant.Mutant
	Reason string
}

// Propose yields one Proposal for each target, in order. An error is fatal and ends the sequence.
// Calls run ahead of the consumer; when it stops they are cancelled, and have ended before Propose
// returns, so the client's usage is final.
func (o *Operator) Propose(ctx context.Context, targets []Target) iter.Seq2[Proposal, error] {
	return func(yield func(Proposal, error) bool) {
		batches, seats := o.deal(targets)
		ctx, cancel := context.WithCancel(ctx)
		defer func() {
			cancel()
			for _, b := range batches {
				if b.call != nil {
					<-b.call.Done()
				}
			}
		}()
		started := 0
		for _, seat := range seats {
			// That also bounds what is paid for in vain if the consumer stops.
			for ; started < min(len(batches), seat.batch+o.Client.Parallelism()); started++ {
				o.start(ctx, batches[started])
			}
			b := batches[seat.batch]
			if b.call != nil {
				o.finish(b)
			}
			if err := cmp.Or(ctx.Err(), b.err); err != nil {
				yield(Proposal{}, err)
				return
			}
			if !yield(b.proposals[seat.index], nil) {
				return
			}
		}
	}
}

func (o *Operator) perTarget() int { return max(1, o.PerTarget) }

// batch is the targets of one call, all in one file.
type batch struct {
	targets []Target
	// alone is set if no other batch is of the same file.
	alone bool
	// file and call are set from start to finish. After that, proposals or err is.
	file      *syntax.File
	call      *model.Call
	proposals []Proposal
	err       error
}

// seat is where a target went: which batch, and which place in it.
type seat struct{ batch, index int }

// deal fills batches, ordered by their first targets.
func (o *Operator) deal(targets []Target) ([]*batch, []seat) {
	size := max(1, min(batchTargets, batchMutants/o.perTarget(), o.Client.SourceBytes()/bytesPerTarget))
	var batches []*batch
	var seats []seat
	filling := map[string]int{}
	for _, t := range targets {
		n, ok := filling[t.File]
		// Two repairs of one line could not be told apart in a reply.
		if !ok || len(batches[n].targets) == size || slices.ContainsFunc(batches[n].targets, func(other Target) bool { return t.Failed != nil && other.Line == t.Line }) {
			if ok {
				batches[n].alone = false
			}
			n, batches = len(batches), append(batches, &batch{alone: !ok})
			filling[t.File] = n
		}
		seats = append(seats, seat{n, len(batches[n].targets)})
		batches[n].targets = append(batches[n].targets, t)
	}
	return batches, seats
}

func (o *Operator) request(b *batch) (request model.Request, err error) {
	if b.file, err = o.Open(b.targets[0].File); err != nil {
		return request, err
	}
	return o.mutateRequest(b.file, b.targets, b.alone)
}

func (o *Operator) start(ctx context.Context, b *batch) {
	var request model.Request
	if request, b.err = o.request(b); b.err == nil {
		b.call = o.Client.Start(ctx, request)
	}
}

func (o *Operator) finish(b *batch) {
	r, err := wait(b.call)
	switch cause, skippable := model.CauseOf(err); {
	case err == nil:
		b.proposals = r.proposals(b.file, b.targets, o.perTarget())
	case skippable:
		for _, t := range b.targets {
			b.proposals = append(b.proposals, Proposal{Target: t, Skipped: []string{cause}, Failure: err})
		}
	default:
		b.err = err
	}
	b.file, b.call = nil, nil
}
