package pipeline

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"

	"cerebrum/internal/event"
	"cerebrum/internal/lang"
	"cerebrum/internal/mutant"
	"cerebrum/internal/operator/llm"
	"cerebrum/internal/project"
	"cerebrum/internal/propose"
	"cerebrum/internal/syntax"
)

// refusalsShown is how many invalid given mutants get a warning. All have their reason stored.
const refusalsShown = 5

// validity decides what can be decided without running anything. Nothing after it knows where a
// mutant came from. It is not safe for concurrent use.
type validity struct {
	module  *project.Module
	events  event.Sink
	skipped map[string]int
	// seen maps what a mutant makes of its file to the mutant's id.
	seen map[[sha256.Size]byte]string
	// sameAs gives the id under which each earlier survivor gets its record.
	sameAs map[string]string
	// position is the last one given out, and refused counts the invalid mutants of a file of them.
	position, refused int
}

func newValidity(from propose.Supply, events event.Sink) *validity {
	return &validity{module: from.Module, events: events, skipped: from.Skipped, seen: map[[sha256.Size]byte]string{}}
}

// ticket is a mutant that has been through the check. Positions count from 1.
type ticket struct {
	candidate propose.Candidate
	proposal  mutant.Proposal
	position  int
}

func (t ticket) judged(v mutant.Verdict) mutant.Record {
	r := t.proposal.Judged(v)
	r.Position, r.HunkPosition, r.CaughtAtBase = t.position, t.candidate.HunkPosition, t.candidate.CaughtAtBase
	return r
}

// check gives a candidate its id, its stored form and, if it is invalid, its verdict. repeats
// is the id of an earlier mutant that makes the same file, or "".
func (v *validity) check(c *propose.Candidate) (p mutant.Proposal, repeats string, err error) {
	if !c.Placed {
		p = c.Propose(nil)
		if c.Stored != nil {
			p.Diff, p.DiffBase64 = c.Stored.Diff, c.Stored.DiffBase64
		}
		sum := sha256.Sum256(fmt.Appendf(nil, "%q %d %q %q %q", p.File, p.Line, p.Original, p.Replacement, p.Diff))
		p.ID = cmp.Or(c.ID, fmt.Sprintf("%x", sum[:6]))
		return p, "", nil
	}
	f, err := v.module.View.Parse(v.module.Project.InRepo(c.File))
	if err != nil {
		return p, "", err
	}
	c.ID = cmp.Or(c.ID, c.Edit.ID(c.File, f.Src))
	p = c.Propose(f.Src)
	if c.Verdict != nil {
		return p, "", nil
	}
	mutated := c.Apply(f.Src)
	if repeats = v.see(c.File, mutated, c.ID); repeats != "" {
		c.Verdict = propose.Rejected("it repeats mutant " + repeats)
	} else if same, err := f.Compare(mutated); err != nil {
		c.Verdict = propose.Rejected("it does not parse: " + err.Error())
	} else if same {
		c.Verdict = &mutant.Verdict{Status: mutant.Equivalent, Reason: "it changes only comments or spacing"}
	} else if rewrites := lang.Named(f.Language).Rewrites; rewrites.Code && f.IsNeverRead(syntax.Span{Start: c.Offset, End: c.End()}, c.Replacement, rewrites.AssignmentDeclares) {
		c.Verdict = &mutant.Verdict{Status: mutant.Equivalent, Reason: "it changes a value that is never read"}
	}
	return p, repeats, nil
}

// see remembers what a mutant makes of its file, and returns the id of an earlier one that made the same.
func (v *validity) see(file string, mutated []byte, id string) (first string) {
	key := sha256.Sum256(append([]byte(file+"\x00"), mutated...))
	first = v.seen[key]
	v.seen[key] = cmp.Or(first, id)
	return first
}

// admit checks candidates and gives them positions. An operator's duplicates are counted in skipped and
// dropped; a given one keeps its place, since every line of a mutants file gets a record.
func (v *validity) admit(candidates propose.Candidates, yield func(ticket) error) error {
	for c, err := range candidates {
		if err != nil {
			return err
		}
		if c.Foreign {
			src := v.module.View.Read(c.File)
			v.see(c.File, c.Apply(src), c.Edit.ID(c.File, src))
			continue
		}
		proposal, first, err := v.check(&c)
		switch {
		case err != nil:
			return err
		case c.Earlier != "":
			v.sameAs[c.Earlier] = cmp.Or(first, proposal.ID)
			if first != "" {
				continue
			}
		case c.Stored == nil && first != "":
			v.skipped[llm.Duplicate]++
			if c.Replaces == 0 {
				v.events(event.Skipped{Count: 1})
			}
			continue
		case c.Stored != nil && c.Verdict != nil && c.Verdict.Status == mutant.BuildError && v.refused < refusalsShown:
			v.refused++
			v.events.Warn(fmt.Sprintf("the mutant for %s:%d is invalid: %s", c.File, c.Line, c.Verdict.Reason))
		}
		if c.Replaces == 0 {
			v.position++
		}
		if err := yield(ticket{c, proposal, cmp.Or(c.Replaces, v.position)}); err != nil {
			return err
		}
	}
	return nil
}

// Sift checks a whole supply and runs no test, so only the check's own rejections are made up for, and
// those of builds. That is nil, or gets each wave's mutants that passed.
func Sift(ctx context.Context, from propose.Supply, events event.Sink, builds func(context.Context, []mutant.Mutant) ([]bool, error)) (all []propose.Outcome, err error) {
	check := newValidity(from, events)
	for wave := from.Candidates; wave != nil; wave = from.Refill(all) {
		var passed []mutant.Mutant
		var positions []int
		err := check.admit(wave, func(t ticket) error {
			if t.candidate.Replaces == 0 {
				all = append(all, propose.Outcome{})
			}
			all[t.position-1] = propose.Outcome{Candidate: t.candidate, Record: t.judged(*cmp.Or(t.candidate.Verdict, &mutant.Verdict{}))}
			if t.candidate.Verdict == nil {
				passed, positions = append(passed, t.candidate.Mutant), append(positions, t.position)
			}
			return ctx.Err()
		})
		var built []bool
		if err == nil && builds != nil {
			built, err = builds(ctx, passed)
		}
		for i, ok := range built {
			if !ok {
				all[positions[i]-1].Record.Status = mutant.BuildError
			}
		}
		if err != nil || from.Refill == nil {
			return all, err
		}
	}
	return all, nil
}
