package fleet

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"cerebrum/internal/coverage"
	"cerebrum/internal/evidence"
	"cerebrum/internal/judge"
	"cerebrum/internal/pipeline"
	"cerebrum/internal/project"
)

// tester is the pipeline.Tester that asks the workers, so the client needs none of the project's tools.
type tester struct {
	client   *runClient
	module   *project.Module
	unmask   func(string) string
	baseline Baseline

	mu sync.Mutex
	// sent holds each task by its key in the run.
	sent map[uint64]pipeline.Task
	// retired is set once a worker's fast runner has handed over the whole module.
	retired bool
}

func newTester(c *runClient, m *project.Module) *tester {
	t := &tester{client: c, module: m, sent: map[uint64]pipeline.Task{}}
	_, t.unmask = masks(m.Config)
	return t
}

func (t *tester) Baseline(ctx context.Context) (_ *coverage.Report, err error) {
	t.client.link.events.Step("waiting for a worker's baseline")
	if t.baseline, err = t.client.baseline(ctx, t.module.Config.Name); err != nil {
		return nil, t.unmasked(err)
	}
	t.client.link.events.Note("runner: " + t.baseline.Runner + ", on the fleet")
	return t.baseline.Coverage, nil
}

// Test hands over every mutant as soon as it is known, so that the run needs the client no longer.
func (t *tester) Test(ctx context.Context, tasks <-chan pipeline.Task, paced func(), deliver pipeline.Deliver) error {
	paced()
	return t.ask(ctx, deliver, func(r *round) error {
		for {
			select {
			case <-r.ctx.Done():
				return r.ctx.Err()
			case first, more := <-tasks:
				if !more {
					return nil
				}
				batch, last := pipeline.Gather(first, tasks)
				if err := r.sendTasks(t.baseline, t.toSend(batch), last); err != nil {
					return err
				}
			}
		}
	})
}

func (t *tester) Audit(ctx context.Context, tasks []pipeline.Task, deliver pipeline.Deliver) error {
	t.client.link.events.Step(fmt.Sprintf("audit: %d verdicts", len(tasks)))
	byCommand := t.baseline
	byCommand.Shares = false
	return t.ask(ctx, deliver, func(r *round) error { return r.sendTasks(byCommand, t.toSend(tasks), true) })
}

func (t *tester) toSend(tasks []pipeline.Task) (all []Task) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, own := range tasks {
		task := Task{
			Module: t.module.Config.Name, Path: own.Path, Hash: t.module.View.Snapshot.Hash(own.Path),
			ID: own.ID, Edit: own.Edit, Uncovered: own.Uncovered, Audits: own.Audits,
		}
		t.sent[task.Key()], all = own, append(all, task)
	}
	return all
}

func (t *tester) ask(ctx context.Context, deliver pipeline.Deliver, submit func(*round) error) error {
	return t.unmasked(t.client.ask(ctx, func(a answer) error {
		t.mu.Lock()
		task, ours := t.sent[a.Key]
		t.retired = t.retired || ours && a.Retired && task.Audits == ""
		t.mu.Unlock()
		if !ours {
			return nil
		}
		return deliver(task, pipeline.Reworded(a.Verdict, t.unmask))
	}, submit))
}

func (t *tester) unmasked(err error) error {
	if err == nil || t.unmask(err.Error()) == err.Error() {
		return err
	}
	return errors.New(t.unmask(err.Error()))
}

// Settle has nothing to do, since a worker answers a batch only after that batch's closing controls.
func (t *tester) Settle(context.Context, pipeline.Deliver) error { return nil }

func (t *tester) Status() pipeline.Status {
	t.mu.Lock()
	defer t.mu.Unlock()
	s := pipeline.Status{Runner: t.baseline.Runner, Sandbox: t.baseline.Sandbox, Workers: max(1, t.baseline.Jobs*t.baseline.Machines), Pace: t.baseline.Pace}
	if t.retired {
		s.Runner = judge.Command
	}
	return s
}

// Evidence stays with the workers, since it would outweigh the verdicts in Temporal's histories.
func (t *tester) Evidence() *evidence.Suite { return nil }
