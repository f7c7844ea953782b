package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"cerebrum/internal/config"
	"cerebrum/internal/evidence"
	"cerebrum/internal/findings"
	"cerebrum/internal/model"
	"cerebrum/internal/mutant"
	"cerebrum/internal/pipeline"
	"cerebrum/internal/project"
	"cerebrum/internal/propose"
	"cerebrum/internal/store"
)

var errNoTime = errors.New("the time ran out before the first verdict; raise --max-time")

func noUsableMutant(skipped map[string]int) error {
	return fmt.Errorf("the model gave no usable mutant (%s)", store.Causes(skipped))
}

// testModule returns nil unless it added a run to the history.
func (j *job) testModule(ctx, timed context.Context, pick *propose.Picker) (*store.Run, error) {
	s, m := j.session, pick.Module
	began, run, spent := time.Now(), store.NewRun(m.Config.Name), s.Meter()
	from, err := s.Discover(timed, pick, pipeline.Needs{Likely: pick.Foresee, First: cmp.Or(j.opts.Round, &Round{}).First})
	if err != nil && timed.Err() != nil && ctx.Err() == nil {
		return nil, errNoTime
	} else if from == nil || err != nil {
		return nil, err
	}
	if m.Coverage == nil && s.Project.Config.Targeting.Strategy != project.StrategyAll {
		s.Events.Warn("there is no coverage, so a survivor may be uncovered: code that no test runs")
	}
	journal, earlier, err := j.begin(&run, pick)
	if err != nil {
		return nil, err
	}

	reached := map[string][]evidence.TestID{}
	keep := func(r mutant.Record, v mutant.Verdict) error {
		if v.Status == mutant.Survived {
			reached[r.ID] = v.Reached
		}
		return journal.AddVerdict(r, v)
	}
	tested, err := s.Test(ctx, timed, *from, pipeline.Options{Keep: keep, Earlier: earlier, Audit: j.opts.Audit})
	storing.RLock()
	defer storing.RUnlock()
	records, scored := tested.Records, mutant.Prefix(tested.Records)
	switch {
	case j.opts.Round != nil && (tested.OutOfTime || ctx.Err() != nil):
		return nil, errors.Join(ErrStopped, journal.Discard())
	case err == nil && tested.OutOfTime && len(scored) == 0:
		return nil, errors.Join(errNoTime, journal.Discard())
	case err == nil && len(records) == 0 && len(pick.Skipped) > 0 && !s.Project.Config.Gate.On():
		return nil, errors.Join(noUsableMutant(pick.Skipped), journal.Discard())
	case err != nil && (len(records) == 0 || j.place.Outlives && errors.Is(context.Cause(ctx), ErrDetached)):
		return nil, errors.Join(err, journal.Discard())
	case err != nil && ctx.Err() == nil:
		return nil, errors.Join(fmt.Errorf("%w\nThe %d verdicts so far are kept: cerebrum report --run-id %s", err, len(records), run.ID), journal.Close())
	case tested.OutOfTime:
		s.Events.Note(j.place.TimeUp)
	case err == nil:
		pick.RateSurvivors(ctx, records)
	}

	found := findings.Run{Module: m, Suite: s.Tester.Evidence(), Reached: reached, Events: s.Events}
	if err == nil && !tested.OutOfTime {
		found.Local = s.Local
	}
	if failure := found.Add(ctx, records); failure != nil && ctx.Err() == nil {
		s.Events.Warn("the survivors are not all explained: " + failure.Error())
	}

	status := s.Tester.Status()
	run.Runner, run.Sandbox, run.Audit = status.Runner, cmp.Or(status.Sandbox, config.SandboxOff), tested.Audit
	run.Complete = err == nil && !tested.OutOfTime && pick.Skipped[string(model.OverBudget)] == 0
	run.Skipped, run.Duration = pick.Skipped, time.Since(began).Seconds()
	run.Model, run.CostUSD = spent()
	run.Yield = pick.Yield(records, run.CostUSD)
	var eligible map[string]int
	if (tested.Capped || !run.Complete) && !pick.Hunts() {
		eligible = map[string]int{}
		for _, r := range scored {
			eligible[r.File] = from.Eligible(r.File)
		}
	}
	run.Score = mutant.NewScore(scored, eligible)
	if failure := j.finish(&run, m, journal, records, earlier); failure != nil {
		return nil, errors.Join(err, failure)
	}
	return &run, errors.Join(err, run.Audit.Failure())
}

// storing is held for reading from the end of a module's tests until its run is stored.
var storing sync.RWMutex

// AwaitStoring is for a process that is about to exit. It returns once no run is being stored, and lets none begin.
func AwaitStoring() { storing.Lock() }

// begin stores what is known of a run before its first mutant.
func (j *job) begin(run *store.Run, pick *propose.Picker) (*store.Journal, *propose.FollowUp, error) {
	if err := j.describe(run, pick); err != nil {
		return nil, nil, err
	}
	earlier, err := pick.FollowUp(*run)
	if err != nil {
		return nil, nil, err
	}
	journal, err := j.session.Project.Store().Begin(*run)
	if err != nil || j.marks == nil {
		return journal, earlier, err
	}
	if err := j.marks.Begin(run.ID, pick, earlier); err != nil {
		return nil, nil, errors.Join(err, journal.Discard())
	}
	return journal, earlier, nil
}

func (j *job) describe(run *store.Run, pick *propose.Picker) (err error) {
	s, m, cfg := j.session, pick.Module, j.session.Project.Config
	run.Seed, run.Runner, run.Paths, run.Workflow = &s.Want.Seed, s.Tester.Status().Runner, s.View.Paths, j.place.Workflow
	switch {
	case s.View.Changes != nil:
		run.Strategy = project.StrategyChanged
	case pick.Hunts():
		run.Strategy = project.StrategyHunt
	case m.Coverage == nil || cfg.Targeting.Strategy == project.StrategyAll:
		run.Strategy = project.StrategyAll
	case pick.Weights != nil:
		run.Strategy = project.StrategyRisk
	default:
		run.Strategy = project.StrategyCoverage
	}
	run.Hunt, run.Focus = pick.Hunts(), s.Want.Focus
	var operators []string
	for _, operator := range s.Want.Operators {
		operators = append(operators, string(operator))
	}
	run.Operator = strings.Join(operators, ",")
	if s.Want.Given != nil {
		run.Operator, run.Plan, run.Shard = string(mutant.FromFile), propose.PlanID(pick.Given), s.Want.Shard.String()
	}
	if s.View.Commit != "" {
		run.Commit = &s.View.Commit
	}
	if s.View.Changes != nil || cfg.Gate.FailUncovered {
		run.Uncovered, err = pick.UncoveredLines()
	}
	if pick.CoverageTells() {
		covered, instrumented := m.LineCounts()
		run.CoveredLines, run.InstrumentedLines = &covered, &instrumented
		run.Coverage = mutant.Ratio(float64(covered), float64(instrumented))
	}
	return err
}

// finish stores the rest of a run.
func (j *job) finish(run *store.Run, m *project.Module, journal *store.Journal, records []mutant.Record, earlier *propose.FollowUp) (err error) {
	run.Omissions, err = j.session.Want.Omissions(m, j.thorough())
	run.SkippedFiles = m.SkippedFiles()
	sources, unread := sourcesOf(m, *run, records)
	scored := mutant.Prefix(records)
	return errors.Join(
		err, unread,
		journal.SaveSources(sources),
		saveTests(m, *run),
		journal.SaveEvidence(j.session.Tester.Evidence()),
		journal.SaveEarlier(earlier.Fates(records)),
		journal.Finish(*run, records, mutant.Survivors(scored), fileRows(m, scored)),
	)
}

func saveTests(m *project.Module, run store.Run) error {
	hashes := m.TestCode()
	return m.Project.Store().SaveTests(run, store.Digest(hashes), func() map[string][]byte {
		files := map[string][]byte{}
		for name := range hashes {
			files[name] = m.View.Read(m.Project.InProject(name))
		}
		return files
	})
}

// fileRows has a row for each source file that was measured or mutated.
func fileRows(m *project.Module, records []mutant.Record) []store.FileRow {
	rows := make([]store.FileRow, len(m.Sources))
	for i, name := range m.Sources {
		row := store.FileRow{File: m.Project.InProject(name)}
		if m.Coverage != nil {
			row.CoveredLines, row.InstrumentedLines = m.Coverage.Files[name].Counts()
			row.Coverage = mutant.Ratio(float64(row.CoveredLines), float64(row.InstrumentedLines))
		}
		rows[i] = row
	}
	return store.WithVerdicts(rows, records)
}

// sourcesOf keeps the files that a report of the run will show.
func sourcesOf(m *project.Module, run store.Run, records []mutant.Record) (map[string]store.Source, error) {
	shown := map[string]bool{}
	for _, r := range records {
		shown[r.File] = true
	}
	for _, l := range run.Uncovered {
		shown[l.File] = true
	}
	sources := map[string]store.Source{}
	for file := range shown {
		name := m.Project.InRepo(file)
		if !m.Owns(name) {
			continue
		}
		text, err := m.View.Snapshot.Read(name)
		if err != nil {
			return nil, fmt.Errorf("keep %s: %w", file, err)
		}
		source := store.Source{Text: text}
		if m.Coverage != nil {
			source.Coverage = m.Coverage.Files[name].Letters(text)
		}
		sources[file] = source
	}
	return sources, nil
}
