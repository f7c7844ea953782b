package judge

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"cerebrum/internal/evidence"
	"cerebrum/internal/proc/guard"
	"cerebrum/internal/runner"
	"cerebrum/internal/runner/host"
)

// worktree is what the judge itself does with a worker's copy of the project. A *host.Worker is one.
type worktree interface {
	Restore(context.Context) error
	Reset(context.Context) error
	ResetFreely(context.Context) error
	Rebuild(context.Context) error
	SetInUse(bool) error
	TakeDenied() guard.Denied
}

// worker is a worktree, with how far it can be trusted. Only the goroutine that has borrowed it may use it.
type worker struct {
	number int
	tree   worktree
	// exclusive is set while the worker has the machine to itself.
	exclusive bool
	// suspect is set when a mutant may have broken the worktree or something outside it.
	suspect bool
	// abandoned is set until a control has cleared a worktree that an unfinished run left, and
	// interrupted while the worktree is as a cancelled command left it.
	abandoned, interrupted bool
	// lent is set once a fast runner has run tests here.
	lent bool
	// provisional holds the commands' failures since their last control, and judged counts all their mutants since.
	provisional []Job
	judged      int
	// killers holds, by part, the tests that have killed under the fast runner since that part last passed here.
	killers map[string][]evidence.TestID
	// recent holds its last few mutants. Any goroutine may read it.
	recent atomic.Pointer[[]Job]
}

func (w *worker) recentJobs() []Job { return *cmp.Or(w.recent.Load(), new([]Job)) }

func (w *worker) note(job Job) {
	last := w.recentJobs()
	w.recent.Store(new(slices.Concat(last[max(0, len(last)-2):], []Job{job})))
}

// recover clears up after a command that was cancelled, as at a run's time limit.
func (w *worker) recover(ctx context.Context) error {
	if !w.interrupted {
		return nil
	}
	if err := w.tree.Restore(ctx); err != nil {
		return err
	}
	w.interrupted, w.suspect = false, true
	return w.tree.Reset(ctx)
}

// pool lends the workers out.
type pool struct {
	free chan *worker
	// machine is held for reading while a worker runs, and for writing by one that runs alone.
	machine sync.RWMutex
	// serial is set once workers may disturb each other. They then take turns.
	serial atomic.Bool

	// all is held by whoever borrows every worker. Only that one may change workers.
	all     sync.Mutex
	workers []*worker
}

func newPool(workers []*worker) *pool {
	p := &pool{workers: workers, free: make(chan *worker, len(workers))}
	for _, w := range workers {
		w.killers = map[string][]evidence.TestID{}
		p.free <- w
	}
	return p
}

func (p *pool) size() int {
	p.all.Lock()
	defer p.all.Unlock()
	return len(p.workers)
}

// borrow waits for a free worker, and lends it to do.
func (p *pool) borrow(ctx context.Context, do func(*worker) error) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case w := <-p.free:
		defer func() { p.free <- w }()
		defer p.occupy(w)()
		err := w.recover(ctx)
		if err == nil {
			err = do(w)
		}
		w.tree.TakeDenied() // What is left is not the next borrower's.
		// A reason to hand a mutant over is no failure of the worker's.
		w.interrupted = err != nil && !is[runner.Unsure](err)
		return err
	}
}

// borrowAll waits until every worker is free, and has do use them.
func (p *pool) borrowAll(ctx context.Context, do func() error) (err error) {
	p.all.Lock()
	defer p.all.Unlock()
	// A worker that is out comes back at once when ctx ends.
	for range p.workers {
		<-p.free
	}
	defer func() {
		for _, w := range p.workers {
			w.interrupted = err != nil
			p.free <- w
		}
	}()
	for _, w := range p.workers {
		if err := w.recover(ctx); err != nil {
			return err
		}
	}
	return do()
}

// each has every worker do something, at once unless they take turns. They must all be borrowed.
func (p *pool) each(do func(*worker) error) error {
	return host.Each(p.workers, func(w *worker) error {
		defer p.occupy(w)()
		return do(w)
	})
}

// occupy takes a share of the machine, or all of it if workers take turns.
func (p *pool) occupy(w *worker) (release func()) {
	if w.exclusive = p.serial.Load(); w.exclusive {
		p.machine.Lock()
		return func() { w.exclusive = false; p.machine.Unlock() }
	}
	p.machine.RLock()
	return p.machine.RUnlock
}

// alone runs do while no other worker runs anything. The worker must occupy the machine.
func (p *pool) alone(w *worker, do func() error) error {
	if w.exclusive {
		return do()
	}
	p.machine.RUnlock()
	p.machine.Lock()
	w.exclusive = true
	defer func() {
		w.exclusive = false
		p.machine.Unlock()
		p.machine.RLock()
	}()
	return do()
}

// keepOne gives up every worker but the first. They must all be borrowed.
func (p *pool) keepOne() error {
	for _, w := range p.workers[1:] {
		if err := w.tree.SetInUse(false); err != nil {
			return err
		}
	}
	p.workers = p.workers[:1]
	return nil
}

// setInUse marks the worktrees for the next run to check. One whose last tests were cut short stays marked.
func (p *pool) setInUse(inUse bool) (err error) {
	for _, w := range p.workers {
		err = errors.Join(err, w.tree.SetInUse(inUse || w.suspect || w.interrupted || w.abandoned))
	}
	return err
}

func is[E error](err error) bool {
	_, found := errors.AsType[E](err)
	return found
}
