package reuse

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"cerebrum/internal/evidence"
	"cerebrum/internal/mutant"
	"cerebrum/internal/pipeline"
)

// A job rechecks one verdict from before an edit on each worker, within these bounds.
const fewestChecks, mostChecks = 2, 4

// sample draws kills and survivors in turn.
func sample(carried []pipeline.Task, size int) (drawn []pipeline.Task) {
	by := map[mutant.Status][]pipeline.Task{}
	for _, i := range rand.Perm(len(carried)) {
		by[carried[i].Audits] = append(by[carried[i].Audits], carried[i])
	}
	for round := range size {
		for _, status := range []mutant.Status{mutant.Killed, mutant.Survived} {
			if round < len(by[status]) && len(drawn) < size {
				drawn = append(drawn, by[status][round])
			}
		}
	}
	return drawn
}

// spotCheck judges a few of the verdicts that have outlasted an edit again. If one
// differs, something that no trace sees has changed, and all that were reused are judged again.
func (c *Cache) spotCheck(ctx context.Context, deliver pipeline.Deliver) error {
	tasks := sample(c.carried, min(max(fewestChecks, c.next.Status().Workers), mostChecks))
	reused := c.reused
	if c.reused, c.carried = nil, nil; tasks == nil {
		return nil
	}
	took := cmp.Or(c.Evidence(), &evidence.Suite{}).Took
	for i := range tasks {
		tasks[i].SuiteTime = cmp.Or(took, time.Second)
	}
	c.events.Step(fmt.Sprintf("rechecking %d of the reused verdicts", len(tasks)))
	var mu sync.Mutex
	mismatch := ""
	err := c.next.Audit(ctx, tasks, func(t pipeline.Task, v mutant.Verdict) error {
		mu.Lock()
		defer mu.Unlock()
		if v.Status != "" {
			mismatch = fmt.Sprintf("%s %s:%d was reused as %s, and is %s now", t.ID, c.module.Project.InProject(t.Path), t.Edit.Line, t.Audits, v.Status)
		}
		return nil
	})
	err = pipeline.Settle(ctx, c.next, c.keeping(deliver), err)
	switch {
	case mismatch != "":
		c.events.Warn(fmt.Sprintf("%s, so every reused verdict is discarded, and %d mutants are tested again; the tests may depend on something outside the project", mismatch, len(reused)))
		return errors.Join(err, c.retest(ctx, reused, deliver))
	case err != nil:
		return err
	}
	return c.stored.Save(c.checkedName(), true)
}

// retest starts the cache afresh, and replaces every verdict that came from it.
func (c *Cache) retest(ctx context.Context, stale []pipeline.Task, deliver pipeline.Deliver) error {
	tested := c.lasting
	c.fresh, c.known, c.lasting = true, baseline{}, map[pipeline.Task]mutant.Verdict{}
	c.suiteOnly = true // The coverage may be stale too, and is not kept.
	err := errors.Join(c.memory.forget(), c.stored.Drop(), c.open(c.ownState))
	for t, v := range tested {
		if err == nil && !v.Cached {
			err = c.store(t, v)
		}
	}
	tasks := make(chan pipeline.Task, len(stale))
	for _, t := range stale {
		tasks <- t
	}
	close(tasks)
	var judged sync.Map
	noting := c.keeping(func(t pipeline.Task, v mutant.Verdict) error {
		judged.Store(t.Position, true)
		return deliver(t, v)
	})
	if err == nil {
		err = pipeline.Settle(ctx, c.next, noting, c.next.Test(ctx, tasks, func() {}, noting))
	}
	for _, t := range stale {
		if _, done := judged.Load(t.Position); !done {
			err = errors.Join(err, deliver(t, mutant.Verdict{Status: mutant.Error, Reason: "its reused verdict was discarded, and it was not judged again"}))
		}
	}
	return err
}
