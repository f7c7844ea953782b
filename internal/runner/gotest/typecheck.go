package gotest

import (
	"context"
	"errors"

	"cerebrum/internal/runner/command"
	"cerebrum/internal/runner/fast"
)

// TypeCheck says of each mutant why it does not compile, or "". It runs no test, and returns nil if
// this runner cannot read the module.
func (r *Runner) TypeCheck(ctx context.Context, jobs []command.Job) (faults []string, err error) {
	b := newBatch(r, jobs)
	err = r.Borrow(ctx, func(l command.Loan) error {
		if r.graph == nil {
			if err := r.survey(ctx, l); err != nil {
				return err
			}
		}
		return b.check(ctx, l)
	})
	if errors.As(err, new(fast.Unfit)) {
		return nil, nil
	}
	for _, job := range jobs {
		faults = append(faults, b.byEdit[keyOf(job)].Invalid)
	}
	return faults, err
}
