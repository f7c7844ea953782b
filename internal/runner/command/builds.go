package command

import "context"

// Builds runs only the build command on a mutant, and needs no baseline. It is true also where there
// is no build, or where that fails without the mutant.
func (r *Runner) Builds(ctx context.Context, job Job) (ok bool, err error) {
	line := r.buildLine(job.Path)
	if line == "" {
		return true, nil
	}
	err = r.Borrow(ctx, func(l Loan) (err error) {
		if ok, err = l.build(ctx, line, job); ok || err != nil {
			return err
		}
		unmutated, known := r.buildsUnmutated.Load(job.Path)
		if !known {
			if unmutated, err = l.build(ctx, line, Job{Path: job.Path}); err != nil {
				return err
			}
			r.buildsUnmutated.Store(job.Path, unmutated)
		}
		ok = unmutated == false
		return nil
	})
	return ok, err
}
