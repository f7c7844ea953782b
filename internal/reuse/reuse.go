// Package reuse spares a job the verdicts that an earlier one has given. It has three ways:
//
//   - The same state of a module has the same baseline and verdicts, under any runner.
//   - So has a state that differs only in documents which no test reads.
//   - After any other edit the tests are traced again, and a verdict stands if nothing that it rests on has changed.
//
// A few of those that outlast an edit are rechecked.
//
// A verdict that rests on a failure enters the cache only once a control has passed after it. A service
// that is down fails the tests too, and the cache would keep that mistake.
package reuse

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"cerebrum/internal/coverage"
	"cerebrum/internal/event"
	"cerebrum/internal/evidence"
	"cerebrum/internal/mutant"
	"cerebrum/internal/pipeline"
	"cerebrum/internal/project"
	"cerebrum/internal/store"
)

// Cache is a pipeline.Tester that asks another only what it does not know.
type Cache struct {
	next   pipeline.Tester
	stored *store.Cache
	// fresh is set if nothing is to be taken from it, and suiteOnly if the baseline measures nothing.
	fresh, suiteOnly bool
	module           *project.Module
	// known is the baseline that was cached, if one was.
	known  baseline
	events event.Sink
	memory *memory
	// ownState names today's state, and state the one whose cache is open. unchecked is set until a job
	// in today's has rechecked some verdicts.
	ownState, state string
	unchecked       bool

	mu          sync.Mutex
	unconfirmed map[pipeline.Task]mutant.Verdict
	// lasting holds the verdicts that this job has added to the cache.
	lasting map[pipeline.Task]mutant.Verdict
	// reused lists the tasks that were not tested, and carried those of them whose verdict, in Audits, has outlasted an edit.
	reused, carried []pipeline.Task
}

// baseline is what a run needs of one while all its verdicts are cached.
type baseline struct {
	Sandbox  string
	Coverage *coverage.Report
	Runner   string
	Evidence *evidence.Suite
}

const wholeBaseline = "baseline"

// Open finds the cache for a module's state. With fresh it drops that, and all that could outlast an edit.
func Open(ctx context.Context, m *project.Module, needs pipeline.Needs, fresh bool, next pipeline.Tester, events event.Sink) (*Cache, error) {
	setting, err := setting(ctx, m, needs.Runner)
	if err != nil {
		return nil, err
	}
	stored, name := m.Project.Store(), m.Config.Name
	c := &Cache{
		next: next, fresh: fresh, suiteOnly: needs.SuiteOnly, module: m, events: events, memory: newMemory(m, stored.Traces(name, setting)),
		ownState: setting + m.View.Fingerprint(), unconfirmed: map[pipeline.Task]mutant.Verdict{}, lasting: map[pipeline.Task]mutant.Verdict{},
	}
	if fresh {
		return c, errors.Join(c.memory.forget(), c.open(c.ownState))
	}
	usable := func(state string) bool { return stored.HasFact(name, state, wholeBaseline) }
	if usable(c.ownState) {
		return c, c.open(c.ownState)
	}
	return c, c.open(cmp.Or(c.memory.twin(usable), c.ownState))
}

func (c *Cache) open(state string) error {
	stored, err := c.module.Project.Store().OpenCache(c.module.Config.Name, state, c.fresh)
	if err == nil {
		c.stored, c.state, c.unchecked = stored, state, !stored.Load(c.checkedName(), new(bool))
	}
	return err
}

// Close forgets the failures that no control has confirmed.
func (c *Cache) Close() error { return c.stored.Close() }

// baselineName tells baselines apart whose coverage may be of different parts of the module.
func (c *Cache) baselineName() string {
	if c.module.Narrowed() {
		return "baseline " + strings.Join(c.module.Files, "\n")
	}
	return wholeBaseline
}

// checkedName is the fact that a job in today's state has rechecked some verdicts.
func (c *Cache) checkedName() string { return "checked " + c.ownState }

// Baseline implements pipeline.Tester.
func (c *Cache) Baseline(ctx context.Context) (*coverage.Report, error) {
	var known baseline
	if c.suiteOnly || !c.stored.Load(c.baselineName(), &known) {
		return c.next.Baseline(ctx)
	}
	c.known = known
	return known.Coverage, nil
}

// KeepBaseline is for a job in which the suite has passed.
func (c *Cache) KeepBaseline() error {
	runner := c.next.Status().Runner
	// Coverage that is configured and missing may work next time, and its warning must be repeated.
	keeps := !c.suiteOnly && runner != "" && (c.module.Coverage != nil || c.module.Config.CoveragePath == "")
	traced, state := c.next.Evidence(), ""
	if keeps && (traced != nil || c.known.Runner == "") {
		if err := c.stored.Save(c.baselineName(), baseline{Coverage: c.module.Coverage, Runner: runner, Evidence: c.Evidence(), Sandbox: c.next.Status().Sandbox}); err != nil {
			return err
		}
	}
	if traced == nil || traced.Partial {
		return nil
	}
	if keeps && !c.module.Narrowed() {
		state = c.state
	}
	return c.memory.keep(traced, state, c.lasting)
}

// Recall is for pipeline.Local.
func (c *Cache) Recall(t pipeline.Task, reach evidence.Reach, traced *evidence.Suite) (mutant.Verdict, bool) {
	return c.memory.recall(t, reach, traced)
}

// Has reports whether a task's verdict is cached.
func (c *Cache) Has(t pipeline.Task) bool {
	_, found := c.verdict(t)
	return found
}

func (c *Cache) verdict(t pipeline.Task) (mutant.Verdict, bool) {
	v, found := c.stored.Verdict(t.Path, t.Edit)
	return v, found && !c.fresh
}

// Test implements pipeline.Tester.
func (c *Cache) Test(ctx context.Context, tasks <-chan pipeline.Task, paced func(), deliver pipeline.Deliver) error {
	g, ctx := errgroup.WithContext(ctx)
	unknown := make(chan pipeline.Task)
	g.Go(func() error { return c.next.Test(ctx, unknown, paced, c.keeping(deliver)) })
	g.Go(func() (err error) {
		defer close(unknown)
		for t := range tasks {
			if v, found := c.verdict(t); found {
				c.noteReuse(t, v, c.unchecked && (c.state != c.ownState || c.stored.Outlasted(t.Path, t.Edit)))
				err = errors.Join(deliver(t, v), ctx.Err())
			} else {
				t.LastKiller = c.stored.LastKiller(t.ID)
				err = pipeline.Send(ctx, unknown, t)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	return g.Wait()
}

// Audit implements pipeline.Tester.
func (c *Cache) Audit(ctx context.Context, tasks []pipeline.Task, deliver pipeline.Deliver) error {
	return c.next.Audit(ctx, tasks, c.keeping(func(t pipeline.Task, v mutant.Verdict) (err error) {
		if v.Status != "" {
			err = c.memory.forget() // It would bring the wrong verdict back after the next edit.
		}
		return errors.Join(err, deliver(t, v))
	}))
}

func (c *Cache) noteReuse(t pipeline.Task, v mutant.Verdict, carried bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.reused = append(c.reused, t)
	if t.Audits = v.Status; carried {
		c.carried = append(c.carried, t)
	}
}

// Settle implements pipeline.Tester. The closing controls confirm every failure that they leave standing.
func (c *Cache) Settle(ctx context.Context, deliver pipeline.Deliver) error {
	if err := cmp.Or(c.next.Settle(ctx, c.keeping(deliver)), ctx.Err()); err != nil {
		return err
	}
	if err := c.confirmAll(); err != nil {
		return err
	}
	if err := c.spotCheck(ctx, deliver); err != nil {
		return err
	}
	return c.confirmAll()
}

func (c *Cache) confirmAll() error {
	for _, t := range slices.Collect(maps.Keys(c.unconfirmed)) {
		if err := c.Confirm(t); err != nil {
			return err
		}
	}
	return nil
}

func (c *Cache) keeping(deliver pipeline.Deliver) pipeline.Deliver {
	return func(t pipeline.Task, v mutant.Verdict) error {
		if v.Cached {
			c.noteReuse(t, v, true)
		}
		if v.Runner != "" {
			if err := c.put(t, v); err != nil {
				return err
			}
		}
		return deliver(t, v)
	}
}

// identity leaves of a task what makes it the same mutant.
func identity(t pipeline.Task) pipeline.Task {
	return pipeline.Task{Path: t.Path, ID: t.ID, Edit: t.Edit}
}

// put caches a verdict, or of a failure only the name of its killer.
func (c *Cache) put(t pipeline.Task, v mutant.Verdict) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.unconfirmed, identity(t))
	v.Output = store.ClipLog(v.Output)
	if v.Lasting() && !v.Cached && (v.Status.Caught() || v.Status == mutant.BuildError) {
		c.unconfirmed[identity(t)] = v
		v = mutant.Verdict{Status: v.Status, KilledBy: v.KilledBy, Fleeting: true}
	}
	return c.store(t, v)
}

func (c *Cache) store(t pipeline.Task, v mutant.Verdict) error {
	if delete(c.lasting, identity(t)); v.Lasting() {
		c.lasting[identity(t)] = v
	}
	return c.stored.Put(t.Path, t.Edit, t.ID, v)
}

// Confirm caches a failure after which a control has passed. It is safe for concurrent use.
func (c *Cache) Confirm(t pipeline.Task) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	v, held := c.unconfirmed[identity(t)]
	if !held {
		return nil
	}
	delete(c.unconfirmed, identity(t))
	return c.store(t, v)
}

// Status implements pipeline.Tester.
func (c *Cache) Status() pipeline.Status {
	s := c.next.Status()
	s.Runner, s.Sandbox = cmp.Or(s.Runner, c.known.Runner), cmp.Or(s.Sandbox, c.known.Sandbox)
	return s
}

// Evidence implements pipeline.Tester. A judge that has had only the mutants that were not cached may have
// traced only their tests and files, so that is added to what was known.
func (c *Cache) Evidence() *evidence.Suite {
	known, traced := c.known.Evidence, c.next.Evidence()
	if known == nil || traced == nil {
		return cmp.Or(traced, known)
	}
	all := &evidence.Suite{Runner: traced.Runner, Took: max(known.Took, traced.Took), Tests: slices.Clone(known.Tests)}
	at := map[evidence.TestID]int{}
	for i, test := range all.Tests {
		at[test.ID] = i
	}
	for _, test := range traced.Tests {
		i, seen := at[test.ID]
		if !seen {
			all.Tests = append(all.Tests, test)
			continue
		}
		all.Tests[i] = all.Tests[i].With(test)
	}
	return all
}
