package engine

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"cerebrum/internal/mutant"
	"cerebrum/internal/target"
)

// weigh has the model rate the lines of the files that get a share, for the strategy llm-risk.
func (p *picker) weigh(ctx context.Context, limit int) error {
	files, err := p.filesToWeigh(limit)
	if len(files) == 0 || err != nil || p.opts.Estimate {
		return err
	}
	p.emit(Step{fmt.Sprintf("asking %s for the risky lines of %d files", p.client.Name(), len(files))})
	rated, failure := p.operator(1).Risks(ctx, files)
	if failure != nil && ctx.Err() == nil {
		p.warn(fmt.Sprintf("%d of %d files have no rating of risk, and are weighted evenly: %v", len(files)-len(rated), len(files), failure))
	}
	p.weights, p.weighted = target.Weights{}, true
	for file, weights := range rated {
		p.weights[p.inRepo(file)] = weights
	}
	return ctx.Err()
}

// filesToWeigh lists the files of which some targets are taken and not all. In any other there is
// nothing to choose.
func (p *picker) filesToWeigh(limit int) ([]string, error) {
	if p.Targeting.Strategy != strategyRisk || p.client == nil || limit == 0 || p.line != 0 {
		return nil, nil
	}
	files := map[string]bool{}
	for operator, share := range p.shares(limit) {
		if operator == mutant.FromModel {
			share = p.targetsFor(share)
		}
		deck := target.NewDeck(p.seed, p.files, func(name string) ([]mutant.Mutant, error) { return p.list(operator, name, false) },
			func(m mutant.Mutant) int { return m.Line })
		dealt, err := collect(take(deck.All(), share))
		if err != nil {
			return nil, err
		}
		taken := map[string]int{}
		for _, m := range dealt {
			taken[m.File]++
		}
		for file, n := range taken {
			if n < deck.Size(p.inRepo(file)) {
				files[file] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(files)), nil
}

// rateSurvivors has a model that writes mutants beside the rules also rate the rules' survivors.
func (m *module) rateSurvivors(ctx context.Context, records []mutant.Record) {
	var survivors []mutant.Proposal
	for _, r := range records {
		if r.Status == mutant.Survived && r.Origin == mutant.FromRules {
			survivors = append(survivors, r.Proposal)
		}
	}
	if !m.modelWrites() || survivors == nil {
		return
	}
	m.emit(Step{fmt.Sprintf("asking %s for the severity of %d survivors", m.client.Name(), len(survivors))})
	severities, failure := m.operator(1).Rate(ctx, survivors)
	if failure != nil && ctx.Err() == nil {
		m.warn(fmt.Sprintf("%d survivors keep the rules' own severity: %v", len(survivors)-len(severities), failure))
	}
	for i, r := range records {
		if severity := severities[r.ID]; severity != "" {
			records[i].Severity, records[i].SeveritySource = severity, "model"
		}
	}
}
