package engine

import (
	"fmt"

	"cerebrum/internal/mutant"
	"cerebrum/internal/store"
)

// fileRows has a row for each source file that was measured or mutated.
func (m *module) fileRows(records []mutant.Record) []store.FileRow {
	rows := make([]store.FileRow, len(m.all))
	for i, name := range m.all {
		row := store.FileRow{File: m.inProject(name)}
		if m.coverage != nil {
			row.CoveredLines, row.InstrumentedLines = m.coverage.Files[name].Counts()
			row.Coverage = mutant.Ratio(float64(row.CoveredLines), float64(row.InstrumentedLines))
		}
		rows[i] = row
	}
	return withVerdicts(rows, records)
}

// withVerdicts counts records into rows, and drops those that then say nothing.
func withVerdicts(rows []store.FileRow, records []mutant.Record) []store.FileRow {
	byFile := map[string][]mutant.Record{}
	for _, r := range records {
		if r.Status.Scored() {
			byFile[r.File] = append(byFile[r.File], r)
		}
	}
	kept := []store.FileRow{}
	for _, row := range rows {
		tested := byFile[row.File]
		survivors := mutant.Survivors(tested)
		row.MutantsTested, row.MutantCount, row.SurvivorCount, row.MaxSeverity = len(tested), len(tested), len(survivors), nil
		if len(survivors) > 0 {
			row.MaxSeverity = &survivors[0].Severity
		}
		if row.InstrumentedLines > 0 || len(tested) > 0 {
			kept = append(kept, row)
		}
	}
	return kept
}

// sourcesOf keeps the files that a report of the run will show.
func (m *module) sourcesOf(run store.Run, records []mutant.Record) (map[string]store.Source, error) {
	var files []string
	for _, r := range records {
		files = append(files, r.File)
	}
	for _, l := range run.Uncovered {
		files = append(files, l.File)
	}
	sources := map[string]store.Source{}
	for _, file := range files {
		if _, kept := sources[file]; kept || !m.owns(m.inRepo(file)) {
			continue
		}
		text, err := m.snapshot.Read(m.inRepo(file))
		if err != nil {
			return nil, fmt.Errorf("keep %s: %w", file, err)
		}
		source := store.Source{Text: text}
		if m.coverage != nil {
			source.Coverage = m.coverage.Files[m.inRepo(file)].Letters(text)
		}
		sources[file] = source
	}
	return sources, nil
}
