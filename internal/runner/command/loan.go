package command

import (
	"context"
	"path/filepath"
	"time"

	"cerebrum/internal/proc"
	"cerebrum/internal/workspace"
)

// Loan is a worker in the hands of a fast runner. The two runners share the workers, so that what
// the tests tie to $CEREBRUM_WORKER is never used twice at once.
type Loan struct{ w *worker }

// Borrow waits for a free worker, and lends it to do.
func (r *Runner) Borrow(ctx context.Context, do func(Loan) error) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case w := <-r.free:
		defer func() { r.free <- w }()
		defer w.occupy()()
		err := w.recover(ctx)
		if err == nil {
			err = do(Loan{w})
		}
		w.interrupted = err != nil
		return err
	}
}

// BorrowAll waits until every worker is free, and lends them all.
func (r *Runner) BorrowAll(ctx context.Context, do func([]Loan) error) error {
	r.proving.Lock()
	defer r.proving.Unlock()
	return r.takeAll(ctx, func() error {
		var loans []Loan
		for _, w := range r.workers {
			loans = append(loans, Loan{w})
		}
		return do(loans)
	})
}

// takeAll needs r.proving. do may drop workers.
func (r *Runner) takeAll(ctx context.Context, do func() error) (err error) {
	// A worker that is out comes back at once when ctx ends.
	for range r.workers {
		<-r.free
	}
	defer func() {
		for _, w := range r.workers {
			w.interrupted = err != nil
			r.free <- w
		}
	}()
	for _, w := range r.workers {
		if err := w.recover(ctx); err != nil {
			return err
		}
	}
	return do()
}

// Number is the worker's, from 0.
func (l Loan) Number() int { return l.w.number }

// Tree is its worktree.
func (l Loan) Tree() *workspace.Tree { return l.w.tree }

// Dir is the module's root there.
func (l Loan) Dir() string { return l.w.dir() }

// Path is where a file of the snapshot lies there.
func (l Loan) Path(name string) string { return filepath.Join(l.w.tree.Root, name) }

// Env is the environment of its commands.
func (l Loan) Env() proc.Env { return l.w.env() }

// Cleared notes that the unmutated suite has passed in the worktree.
func (l Loan) Cleared() { l.w.abandoned = false }

// Tidy restores the worktree after tests. It returns how many files they deleted.
func (l Loan) Tidy(ctx context.Context, passed, cutShort bool) (lost int, err error) {
	l.w.lent = true
	return l.w.tidy(ctx, passed, cutShort)
}

// Build runs the module's own build command on a mutant. ok is false if that fails,
// which it is then for Judge to explain.
func (l Loan) Build(ctx context.Context, job Job) (ok bool, err error) {
	return l.build(ctx, l.w.runner.Setup.Module.Build, job)
}

// BuildAsUsual does so with the default build, if the module names none.
func (l Loan) BuildAsUsual(ctx context.Context, job Job) (ok bool, err error) {
	return l.build(ctx, l.w.runner.buildLine(job.Path), job)
}

func (l Loan) build(ctx context.Context, line string, job Job) (ok bool, err error) {
	r := l.w.runner
	src, err := r.Snapshot.Read(job.Path)
	if err == nil {
		err = l.w.tree.Write(job.Path, job.Edit.Apply(src))
	}
	if err != nil {
		return false, err
	}
	res, err := l.w.run(ctx, line, job.Path, buildTimeFloor, buildMemoryFloor)
	if err == nil {
		_, err = l.w.tree.Restore(ctx)
	}
	return res.OK(), err
}

// Distrust tells the runner that the suite is flaky, so that it confirms each kill.
func (r *Runner) Distrust() {
	r.update(func(t *trust) {
		t.flaky, t.doubted, t.unconfirmed = true, append(t.doubted, t.unconfirmed...), nil
	})
}

// Unsteady reports that one of this runner's controls has failed: the suite is flaky, workers collide
// or a mutant left something behind. That casts doubt on a fast runner's kills too.
func (r *Runner) Unsteady() bool { return r.trusted().unsteady }

// MemoryLimit is the limit for tests that were seen to take peak bytes.
func (r *Runner) MemoryLimit(peak int64) int64 {
	return limits{}.covering(outcome{test: proc.Result{PeakMemory: peak}}, r.Runtime).memory
}

// TimeLimit is the limit for tests that were seen to take a time.
func (r *Runner) TimeLimit(took time.Duration) time.Duration {
	return limits{}.covering(outcome{test: proc.Result{Duration: took}}, r.Runtime).test
}

// Doubt has Settle judge mutants again.
func (r *Runner) Doubt(jobs []Job) {
	r.update(func(t *trust) { t.doubted = append(t.doubted, jobs...) })
}
