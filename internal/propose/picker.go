package propose

import (
	"context"
	"fmt"
	"iter"
	"slices"

	"cerebrum/internal/coverage"
	"cerebrum/internal/event"
	"cerebrum/internal/hunt"
	"cerebrum/internal/mutant"
	"cerebrum/internal/operator/builtin"
	"cerebrum/internal/operator/llm"
	"cerebrum/internal/project"
	"cerebrum/internal/store"
	"cerebrum/internal/target"
)

// defaultModelCap is the cap on a run's mutants when a model writes them.
const defaultModelCap = 50

// Picker finds the mutants of one module, for one job.
type Picker struct {
	Module *project.Module
	// Given are the module's part of a mutants file. With Follow each is looked for by its id, since its
	// file may have changed.
	Given  []mutant.Proposal
	Follow bool
	// Single is set for a job of one mutant, which may be repaired and is not replaced. Line, if not 0, is
	// the only line to take it from.
	Single bool
	Line   int
	// Skipped is its supply's.
	Skipped map[string]int
	// Weights is nil unless a model was asked for them.
	Weights target.Weights
	// LeftOut counts the mutants that a cap has kept from being added.
	LeftOut int

	want    Request
	project *project.Project
	events  event.Sink
	// indexes gives the place of each of Given in the mutants file.
	indexes []int
	added   []Candidate
	// edits counts what the model wrote, and repaired marks the positions whose mutant it wrote again.
	edits    int
	repaired map[int]bool
	// weak is nil unless the model hunts.
	weak *hunt.Map
}

// NewPicker reads no file yet.
func NewPicker(m *project.Module, want Request, events event.Sink) *Picker {
	p := &Picker{Module: m, Skipped: map[string]int{}, want: want, project: m.Project, events: events, repaired: map[int]bool{}}
	p.takeGiven()
	return p
}

// HasMutants reports, before coverage is known, whether the module has anything for the job. It says why not.
func (p *Picker) HasMutants() (bool, error) {
	m := p.Module
	if p.want.Given != nil && len(p.Given) == 0 {
		p.events.Note(m.Config.Name + ": no mutant of the file is for this module; skipped")
		return false, nil
	}
	if err := m.RequireSources(); err != nil || p.want.Given != nil || p.added != nil {
		return err == nil, err
	}
	if err := p.requireRules(); err != nil {
		return false, err
	}
	if found, err := p.HasTarget(p.want.Operators...); found || err != nil {
		return err == nil, err
	}
	why := "nothing to mutate"
	if m.View.Changes != nil {
		why = "no mutable line was changed"
	}
	if files := m.SkippedFiles(); len(files) > 0 {
		why += " (files passed over: " + store.Causes(files) + ")"
	}
	p.events.Note(m.Config.Name + ": " + why + "; skipped")
	return false, nil
}

// requireRules fails for a module of which the rules can mutate no file, when no model stands in.
func (p *Picker) requireRules() error {
	if p.want.ModelWrites() || len(p.Module.Files) == 0 {
		return nil
	}
	var unknown []string
	passedOver, onlyData := false, true
	for _, name := range p.Module.Sources {
		f, err := p.Module.Parse(name)
		if err != nil || f != nil && builtin.Supports(f.Language) {
			return err
		}
		if f == nil {
			passedOver = true
			continue
		}
		unknown, onlyData = append(unknown, name), onlyData && project.IsData(f)
	}
	// Data beside code that is all generated is no sign of an unknown language.
	if passedOver && onlyData {
		return nil
	}
	example := unknown[max(0, slices.IndexFunc(unknown, p.Module.View.InScope))]
	return fmt.Errorf("the built-in rules do not know the language of %s; have a model write the bugs with --model, "+
		"or give your own with --mutants", p.project.InProject(example))
}

// HasTarget reports whether one of the operators has anything to mutate. It is true with an error.
func (p *Picker) HasTarget(operators ...mutant.Origin) (bool, error) {
	for _, name := range p.Module.Files {
		for _, operator := range operators {
			if found, err := p.List(operator, name); len(found) > 0 || err != nil {
				return true, err
			}
		}
	}
	return false, nil
}

func (p *Picker) wants(name string, line int) bool {
	return (p.Line == 0 || p.Line == line) && p.Module.View.HasLine(name, line)
}

func (p *Picker) skips(rule string) bool {
	return slices.Contains(p.project.Config.Mutation.SkipRules, rule)
}

// List gives an operator's targets in a file, where the tests run them. It asks no model, whose mutants
// have no edit.
func (p *Picker) List(operator mutant.Origin, name string) ([]mutant.Mutant, error) {
	return p.list(operator, name, false)
}

// list is List, or with uncovered the targets that no test runs.
func (p *Picker) list(operator mutant.Origin, name string, uncovered bool) (mutants []mutant.Mutant, err error) {
	if operator == mutant.FromModel {
		targets, err := p.statements(p.Module.Coverage, name, uncovered)
		for _, t := range targets {
			mutants = append(mutants, mutant.Proposal{File: t.File, Line: t.Line, Origin: operator}.Mutant())
		}
		return mutants, err
	}
	f, err := p.Module.Parse(name)
	if f == nil {
		return nil, err
	}
	reach, file := target.NewReach(p.Module.Coverage, name, f), p.project.InProject(name)
	mutants = builtin.Mutants(f)
	if changes := p.Module.View.Changes; changes != nil {
		mutants = builtin.WithUndone(mutants, f, changes.Hunks[name])
	}
	mutants = slices.DeleteFunc(mutants, func(m mutant.Mutant) bool {
		// Lines that were deleted have no line of their own.
		wanted := p.wants(name, m.Line) || m.Rule == builtin.UndoRule && p.Line == 0 && p.Module.View.Names(name, m.Line)
		return !wanted || reach.Misses(m.Edit) != uncovered || p.skips(m.Rule)
	})
	for i := range mutants {
		mutants[i].File = file
	}
	return mutants, nil
}

// Statements lists the lines of a file that a model may be asked about.
func (p *Picker) Statements(name string) ([]llm.Target, error) {
	return p.statements(p.Module.Coverage, name, false)
}

// statements takes, where only a later line of a statement is wanted, that line for the target.
func (p *Picker) statements(report *coverage.Report, name string, uncovered bool) ([]llm.Target, error) {
	f, err := p.Module.Parse(name)
	if f == nil {
		return nil, err
	}
	reach := target.NewReach(report, name, f)
	var targets []llm.Target
	for _, t := range f.Targets() {
		last, _ := f.Position(max(t.Span.Start, t.Span.End-1))
		for t.Line <= last && !p.wants(name, t.Line) {
			t.Line++
		}
		if t.Line <= last && reach.Uncovered(t.Span.Start) == uncovered {
			targets = append(targets, llm.Target{File: p.project.InProject(name), Line: t.Line, Start: t.Span.Start, End: t.Span.End})
		}
	}
	return targets, nil
}

// Limit is the cap on the module's mutants, or 0. The config's does not touch given ones.
func (p *Picker) Limit() int {
	switch configured := p.project.Config.Targeting.MaxMutants; {
	case p.want.MaxMutants != nil:
		return *p.want.MaxMutants
	case p.want.Given != nil:
		return 0
	case configured != nil:
		return *configured
	case p.want.ModelWrites():
		return defaultModelCap
	}
	return 0
}

// Supply starts the stream. Coverage must be known by now.
func (p *Picker) Supply(ctx context.Context) (from Supply, err error) {
	if p.want.Given != nil {
		from = p.fromFile()
	} else if from, err = p.fromOperators(ctx); err != nil {
		return from, err
	}
	if p.added != nil {
		from = p.withAdded(from)
	}
	if p.Single {
		from.Candidates = take(from.Candidates, 1)
	}
	from.Module, from.Skipped = p.Module, p.Skipped
	return from, nil
}

// fromOperators draws from each in turn.
func (p *Picker) fromOperators(ctx context.Context) (Supply, error) {
	if err := p.weigh(ctx); err != nil {
		return Supply{}, err
	}
	if p.weak != nil && !p.want.Estimate {
		if err := p.narrowToFocus(ctx); err != nil {
			return Supply{}, err
		}
	}
	var supplies []Supply
	for operator, share := range p.shares() {
		switch {
		case operator == mutant.FromRules:
			supplies = append(supplies, p.fromRules(share))
		case p.weak != nil:
			supplies = append(supplies, p.fromHunt(ctx, share))
		default:
			supplies = append(supplies, p.fromModel(ctx, share))
		}
	}
	from := supplies[0]
	if len(supplies) > 1 {
		from = alternate(from, supplies[1])
	}
	if p.Line != 0 || p.Module.Coverage != nil && p.project.Config.Targeting.Strategy == project.StrategyAll {
		from.Candidates = Then(from.Candidates, p.neverRun)
	}
	return from, nil
}

// shares yields each operator that gets a part of the cap, with that part. Two share it equally.
func (p *Picker) shares() iter.Seq2[mutant.Origin, int] {
	limit, operators := p.Limit(), p.want.Operators
	return func(yield func(mutant.Origin, int) bool) {
		for i, operator := range operators {
			share := (limit + len(operators) - 1 - i) / len(operators)
			if (limit == 0 || share > 0) && !yield(operator, share) {
				return
			}
		}
	}
}

func (p *Picker) sampler(operator mutant.Origin) *target.Sampler[mutant.Mutant] {
	list := func(name string) ([]mutant.Mutant, error) { return p.List(operator, name) }
	return target.NewSampler(p.want.Seed, p.Module.Files, list, func(m mutant.Mutant) int { return m.Line }, p.Weights)
}

func (p *Picker) fromRules(limit int) Supply {
	sampler := p.sampler(mutant.FromRules)
	return Supply{
		Candidates: func(yield func(Candidate, error) bool) {
			for m, err := range take(sampler.All(), limit) {
				if !yield(Candidate{Mutant: m, Placed: true}, err) {
					return
				}
			}
		},
		Count: func(ctx context.Context) (int, bool, error) {
			n, err := sampler.Count(ctx, limit)
			return capped(n, limit), limit > 0 && n > limit, err
		},
		Eligible: func(file string) int { return sampler.Size(p.project.InRepo(file)) },
	}
}

// neverRun yields the targets that no test runs, each with its verdict.
func (p *Picker) neverRun(yield func(Candidate, error) bool) {
	operator := mutant.FromModel
	if slices.Contains(p.want.Operators, mutant.FromRules) {
		operator = mutant.FromRules
	}
	for _, name := range p.Module.Files {
		mutants, err := p.list(operator, name, true)
		if err != nil {
			yield(Candidate{}, err)
			return
		}
		for _, m := range mutants {
			if !yield(Candidate{Mutant: m, Placed: m.Original != "", Verdict: noCoverage()}, nil) {
				return
			}
		}
	}
}

// Foresee lists a superset of the mutants before coverage is known. It returns nil if a cap or a model
// decides them, or if they are more than most.
func (p *Picker) Foresee(most int) (all []mutant.Mutant) {
	if p.want.ModelWrites() || p.Limit() > 0 || len(p.Given) > most {
		return nil
	}
	// The run itself will meet any error.
	if p.want.Given != nil {
		for _, position := range p.Positions() {
			if c, _ := p.Place(p.Given[position-1], false); c.Placed {
				all = append(all, c.Mutant)
			}
		}
		return all
	}
	for _, c := range p.added {
		all = append(all, c.Mutant)
	}
	for _, name := range p.Module.Files {
		mutants, _ := p.List(mutant.FromRules, name)
		all = append(all, mutants...)
		if len(all) > most {
			return nil
		}
	}
	return all
}

// UncoveredLines lists the wanted lines that hold a statement which no test runs.
func (p *Picker) UncoveredLines() ([]store.Line, error) {
	lines := []store.Line{}
	for _, name := range p.Module.Files {
		targets, err := p.statements(p.Module.Coverage, name, true)
		if err != nil {
			return nil, err
		}
		for _, t := range targets {
			lines = append(lines, store.Line{File: t.File, Line: t.Line})
		}
	}
	return lines, nil
}

// CoverageTells reports whether it is known of each wanted statement if a test runs it. Incomplete coverage
// tells that only where it has seen them all run.
func (p *Picker) CoverageTells() bool {
	report := p.Module.Coverage
	if report == nil || !report.Incomplete {
		return report != nil
	}
	hits := *report
	hits.Incomplete = false
	return !slices.ContainsFunc(p.Module.Files, func(name string) bool {
		unseen, err := p.statements(&hits, name, true)
		return len(unseen) > 0 || err != nil
	})
}
