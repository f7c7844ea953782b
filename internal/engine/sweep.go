package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"cerebrum/internal/model"
	"cerebrum/internal/mutant"
	"cerebrum/internal/proc"
	"cerebrum/internal/runner/command"
	"cerebrum/internal/store"
)

// Run sweeps each module in turn, and stores a run for each that has something to mutate. It
// returns those runs, also with an error.
func Run(ctx context.Context, p *Project, opts Options) (runs []store.Run, err error) {
	began := time.Now()
	s, err := open(ctx, p, opts, true)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, s.close()) }()
	s.caches = true
	if err := s.resume(); err != nil {
		return nil, err
	}
	given, limit := s.assign(opts.Mutants), s.timeLimit()
	var ids []string
	err = s.each(ctx, func(m *module) error {
		timed, cancel := ctx, func() {}
		if limit > 0 {
			// Each module gets an equal share of the time that is left.
			timed, cancel = context.WithTimeout(ctx, (limit-time.Since(began))/time.Duration(len(s.modules)-slices.Index(s.modules, m)))
		}
		defer cancel()
		run, err := m.sweep(ctx, timed, given[m])
		if run == nil {
			return err
		}
		if runs, ids = append(runs, *run), append(ids, run.ID); ctx.Err() == nil {
			s.afterRun(ctx, run.ID)
		}
		return err
	})
	if ctx.Err() == nil && !slices.ContainsFunc(runs, func(r store.Run) bool { return !r.Complete }) {
		err = errors.Join(err, s.Store().SetUnfinished("", 0))
	}
	return runs, errors.Join(err, s.Store().PruneLogs(ids))
}

// timeLimit is 0 for none.
func (s *session) timeLimit() time.Duration {
	if s.opts.MaxTime > 0 || s.opts.DefaultMaxTime == 0 || s.opts.Mutants != nil || (&picker{module: s.modules[0]}).limit() > 0 {
		return s.opts.MaxTime
	}
	s.emit(Note{fmt.Sprintf("With no cap, this run stops after %.0f minutes and scores its sample; --max-time changes that, and 0 lifts it.", s.opts.DefaultMaxTime.Minutes())})
	return s.opts.DefaultMaxTime
}

// begin readies a module for a job that takes its mutants from the operators, or from given if
// the session has a mutants file. It returns nil, before any install, if there are none.
func (m *module) begin(ctx context.Context, p *picker, given []mutant.Proposal, workers, rounds int) (*supply, error) {
	if m.opts.Mutants != nil && len(given) == 0 {
		m.emit(Note{m.config.Name + ": no mutant of the file is for this module; skipped"})
		return nil, nil
	}
	if err := m.requireSources(); err != nil {
		return nil, err
	}
	if m.opts.Mutants != nil {
		limit := 0
		if m.opts.MaxMutants != nil {
			limit = *m.opts.MaxMutants
		}
		m.emit(Started{Module: m.config.Name})
		from := m.given(given, limit, false)
		return &from, m.start(ctx, min(workers, capped(len(given), limit)), rounds)
	}
	if found, err := p.hasTarget(); !found || err != nil {
		m.emit(Note{m.config.Name + ": " + m.whyNoTarget() + "; skipped"})
		return nil, err
	}
	m.emit(Started{Module: m.config.Name, Seed: &m.seed})
	if err := m.start(ctx, capped(workers, p.limit()), rounds); err != nil {
		return nil, err
	}
	from, err := p.propose(ctx, p.limit())
	if m.coverage != nil && m.Targeting.Strategy == strategyAll {
		from.candidates = then(from.candidates, p.neverRun())
	}
	return &from, err
}

func (m *module) whyNoTarget() string {
	why := "nothing to mutate"
	if m.changes != nil {
		why = "no mutable line was changed"
	}
	if files := m.skippedFiles(); len(files) > 0 {
		why += " (files passed over: " + store.Causes(files) + ")"
	}
	return why
}

func (m *module) skippedFiles() map[string]int {
	m.mu.Lock()
	defer m.mu.Unlock()
	counts := map[string]int{}
	for cause := range maps.Values(m.passedOver) {
		counts[cause]++
	}
	return counts
}

// sweep returns nil unless it added a run to the history.
func (m *module) sweep(ctx, timed context.Context, given []mutant.Proposal) (*store.Run, error) {
	began, run, spent := time.Now(), store.NewRun(m.config.Name), m.usage()
	p := &picker{module: m, skipped: map[string]int{}}
	m.likely = func() []command.Job { return p.foresee(given) }
	from, err := m.begin(timed, p, given, math.MaxInt, command.Rounds)
	if err != nil && timed.Err() != nil && ctx.Err() == nil {
		return nil, errNoTime
	} else if from == nil || err != nil {
		return nil, err
	}
	if m.coverage == nil && m.Targeting.Strategy != strategyAll {
		m.warn("there is no coverage, so a survivor may be uncovered: code that no test runs")
	}
	if err := m.describe(&run, p); err != nil {
		return nil, err
	}
	if m.opts.Mutants != nil {
		run.Plan = planID(given)
	}
	journal, err := m.Store().Begin(run)
	if err != nil {
		return nil, err
	}
	e := &execution{module: m, journal: journal, skipped: p.skipped}
	records, err := e.run(ctx, timed, *from)
	if err == nil && !e.outOfTime {
		m.rateSurvivors(ctx, records)
	}
	if err == nil && e.outOfTime && len(mutant.Prefix(records)) == 0 {
		return nil, errors.Join(errNoTime, journal.Discard())
	} else if err == nil && len(records) == 0 && len(p.skipped) > 0 {
		err = fmt.Errorf("the model gave no usable mutant (%s)", store.Causes(p.skipped))
	}
	switch {
	case err != nil && len(records) == 0:
		return nil, errors.Join(err, journal.Discard())
	case err != nil && ctx.Err() == nil:
		return nil, errors.Join(fmt.Errorf("%w\nThe %d verdicts so far are kept: cerebrum report --run-id %s", err, len(records), run.ID), journal.Close())
	}

	if e.outOfTime {
		m.emit(Note{"The time is up. The same command carries on from here."})
	}
	run.Runner, run.Audit = m.runnerName(), e.audited
	run.Complete = err == nil && !e.outOfTime && p.skipped[string(model.Budget)] == 0
	run.Skipped, run.SkippedFiles, run.Duration = p.skipped, m.skippedFiles(), time.Since(began).Seconds()
	m.account(&run, spent)
	run.Yield = p.yield(records, run.CostUSD)
	scored := mutant.Prefix(records)
	var eligible map[string]int
	if e.capped || !run.Complete {
		eligible = map[string]int{}
		for _, r := range scored {
			eligible[r.File] = from.eligible(r.File)
		}
	}
	run.Score = mutant.NewScore(scored, eligible)
	if storeErr := journal.Finish(run, records, mutant.Survivors(scored), m.fileRows(scored)); storeErr != nil {
		return nil, errors.Join(err, storeErr)
	}
	if a := run.Audit; a != nil && len(a.Disagreed) > 0 {
		err = errors.Join(err, fmt.Errorf("the audit found %d of %d verdicts wrong; use `runner: command` for this module", len(a.Disagreed), a.Checked))
	}
	return &run, errors.Join(err, m.keepBaseline())
}

var errNoTime = errors.New("the time ran out before the first verdict; raise --max-time")

// describe fills in what is known of a run before its first mutant.
func (m *module) describe(run *store.Run, p *picker) (err error) {
	run.Strategy, run.Seed, run.Runner, run.Operator = m.Targeting.Strategy, &m.seed, m.runnerName(), string(mutant.FromFile)
	switch {
	case m.changes != nil:
		run.Strategy = strategyChanged
		run.Uncovered, err = p.uncoveredLines()
	case m.coverage == nil:
		run.Strategy = strategyAll
	case run.Strategy != strategyAll && !p.weighted:
		run.Strategy = strategyCoverage
	}
	if m.operators != nil {
		names := make([]string, len(m.operators))
		for i, operator := range m.operators {
			names[i] = string(operator)
		}
		run.Operator = strings.Join(names, ",")
	}
	if m.commit != "" {
		run.Commit = &m.commit
	}
	for _, abs := range m.opts.Paths {
		name, _ := m.locate(abs)
		run.Paths = append(run.Paths, m.inProject(name))
	}
	if m.coverage != nil {
		covered, instrumented := m.lineCounts()
		run.CoveredLines, run.InstrumentedLines = &covered, &instrumented
		run.Coverage = mutant.Ratio(float64(covered), float64(instrumented))
	}
	return err
}

func (m *module) lineCounts() (covered, instrumented int) {
	for _, name := range m.all {
		c, i := m.coverage.Files[name].Counts()
		covered, instrumented = covered+c, instrumented+i
	}
	return covered, instrumented
}

func (s *session) usage() model.Usage {
	if s.client == nil {
		return model.Usage{}
	}
	return s.client.Usage()
}

// account charges a run with what the model was asked since before.
func (s *session) account(run *store.Run, before model.Usage) {
	if s.client == nil {
		return
	}
	now := s.usage()
	run.CostUSD = now.CostUSD - before.CostUSD
	run.Model = &store.Usage{
		Name: s.client.Name(), Calls: now.Calls - before.Calls, CachedCalls: now.CachedCalls - before.CachedCalls,
		InputTokens: now.InputTokens - before.InputTokens, OutputTokens: now.OutputTokens - before.OutputTokens,
	}
}

// fileRows has a row for each source file that was measured or mutated.
func (m *module) fileRows(records []mutant.Record) []store.FileRow {
	byFile := map[string][]mutant.Record{}
	for _, r := range records {
		if r.Status.Scored() {
			byFile[r.File] = append(byFile[r.File], r)
		}
	}
	rows := []store.FileRow{}
	for _, name := range m.all {
		row := store.FileRow{File: m.inProject(name)}
		if m.coverage != nil {
			row.CoveredLines, row.InstrumentedLines = m.coverage.Files[name].Counts()
			row.Coverage = mutant.Ratio(float64(row.CoveredLines), float64(row.InstrumentedLines))
		}
		tested := byFile[row.File]
		survivors := mutant.Survivors(tested)
		row.MutantsTested, row.MutantCount, row.SurvivorCount = len(tested), len(tested), len(survivors)
		if len(survivors) > 0 {
			row.MaxSeverity = &survivors[0].Severity
		}
		if row.InstrumentedLines > 0 || len(tested) > 0 {
			rows = append(rows, row)
		}
	}
	return rows
}

// afterRun runs the user's hook. It is theirs, so it gets their whole environment.
func (s *session) afterRun(ctx context.Context, runID string) {
	if s.AfterRun == "" {
		return
	}
	s.emit(Step{"after_run: " + s.AfterRun})
	env := proc.Environ().With(map[string]string{"CEREBRUM_RUN_ID": runID, "PWD": s.Root})
	res, err := proc.Run(ctx, proc.Cmd{Shell: s.AfterRun, Dir: s.Root, Env: env.List()})
	if output := strings.TrimSpace(res.Output); output != "" {
		s.emit(Note{s.secrets.Redact(output)})
	}
	if err == nil && !res.OK() {
		err = fmt.Errorf("exit %d", res.ExitCode)
	}
	if err != nil {
		s.warn(fmt.Sprintf("after_run failed (%v); the run is stored all the same", err))
	}
}
