package fleet

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"sync"

	"cerebrum/internal/event"
	"cerebrum/internal/git"
	"cerebrum/internal/judge"
	"cerebrum/internal/mutant"
	"cerebrum/internal/pipeline"
	"cerebrum/internal/project"
	"cerebrum/internal/session"
	"cerebrum/internal/store"
)

// Session is a worker's hold on one module of one run. Its texts name no command and hold no key.
type Session interface {
	Baseline() Baseline
	// Judge gives verdicts whose closing controls have passed, and all revisions so far. After an
	// error, with which only revisions come, the session must be closed.
	Judge(context.Context, []Task) ([]Answer, error)
	// Warnings are all those so far.
	Warnings() []string
	Close() error
}

// OpenSession runs a module's baseline at an assignment's commit.
type OpenSession func(ctx context.Context, a Assignment, module string) (Session, error)

// mostWorkers is how many can share a clone.
const mostWorkers = 64

// moduleSession is a Session with the ordinary pool and judge.
type moduleSession struct {
	session *session.Session
	module  *project.Module
	conceal func(string) string
	// sent holds the task at each position, from 1, and revised the answers that replace earlier ones.
	sent    []sentTask
	revised map[uint64]Answer

	mu       sync.Mutex
	warnings []string
}

// sentTask has the status that its task was last given.
type sentTask struct {
	key    uint64
	status mutant.Status
}

func openSession(ctx context.Context, clone git.Remote, a Assignment, name string, own session.Options) (Session, error) {
	p, err := loadAssigned(ctx, clone, a)
	if err != nil {
		return nil, errors.New(project.UsualSecrets().Redact(err.Error()))
	}
	w := &moduleSession{conceal: p.Secrets.Redact, revised: map[uint64]Answer{}}
	if modules, err := p.Select(name); err == nil {
		mask, _ := masks(modules[0])
		w.conceal = func(text string) string { return mask(p.Secrets.Redact(text)) }
	}
	if err := w.open(ctx, p, a, own); err != nil {
		return nil, errors.New(w.conceal(err.Error()))
	}
	if err := w.start(ctx, name, a.Jobs); err != nil {
		return nil, errors.New(w.conceal(errors.Join(err, w.Close()).Error()))
	}
	return w, nil
}

// loadAssigned fetches an assignment's commit, and checks that the clone can stand in for it.
func loadAssigned(ctx context.Context, clone git.Remote, a Assignment) (*project.Project, error) {
	if !filepath.IsLocal(a.Dir) || a.Config != "" && filepath.Base(a.Config) != a.Config {
		return nil, fmt.Errorf("the run's project, %q, is outside the repository", path.Join(a.Dir, a.Config))
	}
	if err := clone.Fetch(ctx, a.Commit); err != nil {
		return nil, err
	} else if a.Base != "" {
		if err := clone.Fetch(ctx, a.Base); err != nil {
			return nil, err
		}
	}
	if others, err := clone.OtherSubmodules(ctx, a.Commit); err != nil {
		return nil, err
	} else if others != nil {
		return nil, fmt.Errorf("this worker's submodule %s is not as commit %.10s has it; update the clone", mutant.Some(others, namesShown), a.Commit)
	}
	if edited, absent, err := clone.Hidden(ctx); err != nil {
		return nil, err
	} else if hidden := slices.Concat(edited, absent); len(hidden) > 0 {
		return nil, fmt.Errorf("this worker's clone hides changes to %s from git, by a sparse checkout, skip-worktree or assume-unchanged; use a plain clone", mutant.Some(hidden, namesShown))
	}
	root := filepath.Join(clone.Root, a.Dir)
	if resolved, err := filepath.EvalSymlinks(root); err != nil || resolved != root {
		return nil, fmt.Errorf("this worker's clone has no directory %s; update it", a.Dir)
	}
	return project.LoadCommit(ctx, clone.Repo, a.Commit, a.Dir, a.Config, a.Alias)
}

func (w *moduleSession) open(ctx context.Context, p *project.Project, a Assignment, own session.Options) (err error) {
	opts := session.Options{Scope: project.Scope{Module: a.Module, Commit: a.Commit}, Runner: a.Runner, NoCache: a.NoCache, Jobs: own.Jobs, Command: own.Command}
	opts.Events = func(e event.Event) {
		if warning, isWarning := e.(event.Warning); isWarning {
			w.mu.Lock()
			w.warnings = append(w.warnings, w.conceal(warning.Text))
			w.mu.Unlock()
		}
		own.Events(e)
	}
	for _, path := range a.Paths {
		opts.Scope.Paths = append(opts.Scope.Paths, filepath.Join(p.Config.Root, path))
	}
	if a.Base != "" {
		opts.Scope.Diff = &git.Range{From: a.Base, To: a.Commit, Exact: true}
	}
	// Each worker has a store and so a pool of its own, and never holds the lock that a client needs.
	for n := range mostWorkers {
		p.Home = filepath.Join(p.Config.Root, store.DirName, "workers", strconv.Itoa(n))
		if w.session, err = session.Open(ctx, p, opts, session.Use{Cache: true}); !errors.As(err, new(store.LockedError)) {
			break
		}
	}
	return err
}

func (w *moduleSession) start(ctx context.Context, name string, jobs int) error {
	modules := w.session.View.Modules
	i := slices.IndexFunc(modules, func(m *project.Module) bool { return m.Config.Name == name })
	if i < 0 {
		return fmt.Errorf("this worker finds no module named %q; commit a cerebrum.yaml, so that every machine sees the same ones", name)
	}
	w.module = modules[i]
	if err := w.module.RequireSources(); err != nil {
		return err
	}
	if err := w.session.Start(ctx, w.module, pipeline.Needs{Workers: max(0, jobs)}); err != nil {
		return err
	}
	return w.session.Local.Release()
}

func (w *moduleSession) Baseline() Baseline {
	status := w.session.Tester.Status()
	b := Baseline{Coverage: w.module.Coverage, Runner: status.Runner, Sandbox: status.Sandbox, Shares: status.Runner != judge.Command, Jobs: status.Workers}
	if started := w.session.Local.Judge; started != nil {
		b.Pace = started.Pace()
	}
	return b
}

func (w *moduleSession) Warnings() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.warnings)
}

func (w *moduleSession) Close() error { return w.session.Close() }

func (w *moduleSession) Judge(ctx context.Context, tasks []Task) (answers []Answer, err error) {
	first, verdicts := len(w.sent)+1, map[int]mutant.Verdict{}
	deliver := func(t pipeline.Task, v mutant.Verdict) error {
		v.Output = store.ClipLog(v.Output)
		w.mu.Lock()
		defer w.mu.Unlock()
		verdicts[t.Position] = pipeline.Reworded(v, w.conceal)
		return nil
	}
	if err = pipeline.Settle(ctx, w.session.Tester, deliver, w.test(ctx, tasks, deliver)); err == nil {
		err = w.session.KeepBaseline()
	}
	retired := w.session.Tester.Status().Runner == judge.Command
	for _, position := range slices.Sorted(maps.Keys(verdicts)) {
		task := &w.sent[position-1]
		a := Answer{Key: task.key, Verdict: verdicts[position], Revised: position < first, Retired: retired}
		if a.Revised && a.Verdict.Status != task.status {
			w.revised[a.Key] = a
		} else if !a.Revised && err == nil {
			answers = append(answers, a)
		}
		task.status = a.Verdict.Status
	}
	if err != nil {
		err = errors.New(w.conceal(err.Error()))
	}
	// A reply can be lost, so each carries them all.
	return slices.AppendSeq(answers, maps.Values(w.revised)), err
}

func (w *moduleSession) test(ctx context.Context, tasks []Task, deliver pipeline.Deliver) error {
	toTest := make(chan pipeline.Task, len(tasks))
	var toAudit []pipeline.Task
	for _, task := range tasks {
		if err := w.check(task); err != nil {
			return err
		}
		w.sent = append(w.sent, sentTask{key: task.Key()})
		own := pipeline.Task{Position: len(w.sent), Path: task.Path, ID: task.ID, Edit: task.Edit, Uncovered: task.Uncovered, Audits: task.Audits}
		if task.Audits != "" {
			toAudit = append(toAudit, own)
		} else {
			toTest <- own
		}
	}
	close(toTest)
	if err := w.session.Tester.Test(ctx, toTest, func() {}, deliver); err != nil || toAudit == nil {
		return err
	}
	return w.session.Tester.Audit(ctx, toAudit, deliver)
}

// check requires that a task is an edit of this worker's copy of a source file.
func (w *moduleSession) check(task Task) error {
	snapshot := w.module.View.Snapshot
	if !w.module.Owns(task.Path) || snapshot.Hash(task.Path) != task.Hash {
		return fmt.Errorf("this worker's copy of %s is not the source file that the client has; their line ends or git filters may differ", task.Path)
	}
	src, err := snapshot.Read(task.Path)
	if e := task.Edit; err == nil && (e.Offset < 0 || e.Offset > len(src) || e.End() > len(src) || string(src[e.Offset:e.End()]) != e.Original) {
		err = fmt.Errorf("mutant %s does not fit %s", task.ID, task.Path)
	}
	return err
}
