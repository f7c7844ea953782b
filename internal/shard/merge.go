package shard

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"cerebrum/internal/config"
	"cerebrum/internal/event"
	"cerebrum/internal/mutant"
	"cerebrum/internal/project"
	"cerebrum/internal/propose"
	"cerebrum/internal/store"
)

// Merged is one module's shards, read whole.
type Merged struct {
	shards  []store.ShardDir
	records []mutant.Record
	// from gives the shard of each position.
	from    map[int]*store.ShardDir
	sources map[string]store.Source
	rows    map[string]store.FileRow
}

// join takes the shards in order.
func join(shards []store.ShardDir) (*Merged, error) {
	m := &Merged{shards: shards, from: map[int]*store.ShardDir{}, sources: map[string]store.Source{}, rows: map[string]store.FileRow{}}
	for i, d := range slices.Backward(shards) {
		records, err := d.Records()
		if err != nil {
			return nil, err
		}
		sources, badSources := d.Sources()
		rows, badRows := d.Files()
		if err := errors.Join(badSources, badRows); err != nil {
			return nil, fmt.Errorf("%s is damaged: %w", d.Path, err)
		}
		m.records = append(m.records, records...)
		maps.Copy(m.sources, sources)
		for _, r := range records {
			m.from[r.Position] = &shards[i]
		}
		for _, row := range rows {
			m.rows[row.File] = row
		}
	}
	slices.SortFunc(m.records, func(a, b mutant.Record) int { return a.Position - b.Position })
	if total := shards[0].Total; len(mutant.Prefix(m.records)) != total || m.from[0] != nil || len(m.records) != total {
		return nil, fmt.Errorf("the shards of module %s do not hold each of its %d mutants once; one has been edited or damaged", shards[0].Run.Module, total)
	}
	return m, nil
}

// summary is the run's, with a new id.
func (m *Merged) summary(withUncovered bool) store.Run {
	first := m.shards[0]
	run, fresh := first.Run, store.NewRun(first.Run.Module)
	run.ID, run.StartedAt, run.Shard, run.Audit, run.SkippedFiles, run.Uncovered = fresh.ID, fresh.StartedAt, "", nil, map[string]int{}, nil
	if withUncovered || first.Diff {
		run.Uncovered = first.Uncovered
	}
	for _, d := range m.shards {
		run.Merged = append(run.Merged, d.Run.ID)
		run.Duration, run.Runner = max(run.Duration, d.Run.Duration), cmp.Or(run.Runner, d.Run.Runner)
		if run.Sandbox = cmp.Or(run.Sandbox, d.Run.Sandbox); run.Sandbox != d.Run.Sandbox {
			run.Sandbox = config.SandboxOff
		}
		for cause, n := range d.Run.SkippedFiles {
			run.SkippedFiles[cause] = max(run.SkippedFiles[cause], n)
		}
		if a := d.Run.Audit; a != nil {
			run.Audit = cmp.Or(run.Audit, &store.Audit{Disagreed: []string{}})
			run.Audit.Checked, run.Audit.Disagreed = run.Audit.Checked+a.Checked, append(run.Audit.Disagreed, a.Disagreed...)
		}
	}
	run.Score = mutant.NewScore(m.records, first.Eligible)
	return run
}

// Store adds the run to the history. Shards that were merged before give the run that they gave then, so that a
// retried job adds no second point to the trend.
func (m *Merged) Store(p *project.Project, events event.Sink) (run store.Run, isNew bool, err error) {
	run = m.summary(p.Config.Gate.FailUncovered)
	for _, module := range p.Config.Modules {
		if moduleKey(p.Config, module) == m.shards[0].Module {
			run.Module = module.Name
		}
	}
	history, err := p.Store().Runs()
	if err != nil {
		return run, false, err
	}
	if i := slices.IndexFunc(history, func(r store.Run) bool { return slices.Equal(r.Merged, run.Merged) }); i >= 0 {
		events.Note("these shards are already merged, as run " + history[i].ID)
		history[i].Uncovered = run.Uncovered
		return history[i], false, nil
	}
	return run, true, m.write(p.Store(), run, events)
}

func (m *Merged) write(s store.Store, run store.Run, events event.Sink) error {
	earlier, err := propose.NewFollowUp(s, run, events.Warn)
	if err != nil {
		return err
	}
	for _, d := range m.shards {
		maps.Copy(earlier.SameAs, d.SameAs)
		maps.Copy(earlier.Retested, d.Retested)
	}
	journal, err := s.Begin(run)
	if err != nil {
		return err
	}
	for _, r := range m.records {
		if err := journal.Add(r, m.from[r.Position].Output(r.ID)); err != nil {
			return errors.Join(err, journal.Discard())
		}
	}
	if err := errors.Join(journal.SaveSources(m.sources), journal.SaveEarlier(earlier.Fates(m.records))); err != nil {
		return errors.Join(err, journal.Discard())
	}
	rows := slices.SortedFunc(maps.Values(m.rows), func(a, b store.FileRow) int { return cmp.Compare(a.File, b.File) })
	return journal.Finish(run, m.records, mutant.Survivors(m.records), store.WithVerdicts(rows, m.records))
}
