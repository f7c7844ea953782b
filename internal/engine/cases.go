package engine

import (
	"context"
	"fmt"
	"iter"
	"path"
	"slices"

	"cerebrum/internal/git"
	"cerebrum/internal/grade"
	"cerebrum/internal/mutant"
	"cerebrum/internal/operator/llm"
	"cerebrum/internal/preset"
	"cerebrum/internal/syntax"
)

const (
	defaultCases = 50
	// commitsRead is how far back the history is searched.
	commitsRead = 5000
	// picksEach bounds the bugs that are tried for each one wanted.
	picksEach = 4
)

// buildCases builds each module's share of the cases.
func (g *grading) buildCases(ctx context.Context) (cases []grade.Case, err error) {
	history, err := g.history(ctx)
	if err != nil {
		return nil, err
	}
	given, left := g.assign(g.opts.Mutants), g.Cases
	if left == 0 && g.opts.Mutants == nil {
		left = defaultCases
	} else if left == 0 {
		left = len(g.opts.Mutants)
	}
	wanted := left
	err = g.each(ctx, func(m *module) error {
		share := left
		if modules := len(g.modules) - slices.Index(g.modules, m); g.opts.Mutants == nil {
			share = (left + modules - 1) / modules
		}
		if share == 0 || g.opts.Mutants != nil && given[m] == nil {
			return nil
		}
		c := &casting{picker: &picker{module: m, skipped: map[string]int{}}, grading: g, share: share, statuses: map[editOf]mutant.Status{}}
		built, err := c.build(ctx, history, given[m])
		cases, left = append(cases, built...), left-grade.Describe(built).Bugs
		return err
	})
	switch {
	case err == nil && left == wanted:
		err = fmt.Errorf("no valid bug was found for a case of kind %s; `cerebrum validate` counts the source files", g.Kind)
	case err == nil && left > 0 && g.opts.Mutants == nil:
		g.warn(fmt.Sprintf("only %d of %d bugs were found", wanted-left, wanted))
	}
	return cases, err
}

// history has only the files that cases show, by their paths there.
func (g *grading) history(ctx context.Context) ([]git.Commit, error) {
	if g.Kind != grade.Commit {
		return nil, nil
	}
	commits, err := g.repo.History(ctx, commitsRead)
	for i, commit := range commits {
		commits[i].Files = nil
		for _, f := range commit.Files {
			if f.Path = g.shown(f.Path); f.Path != "" {
				commits[i].Files = append(commits[i].Files, f)
			}
		}
	}
	return commits, err
}

// shown turns a path from the repository's root into one of a case's repository, or "" if it is left out.
func (g *grading) shown(name string) string {
	if rel, inside := preset.Below(g.root, name); inside && !slices.Contains(g.hidden, name) {
		return rel
	}
	return ""
}

type editOf struct {
	file string
	edit mutant.Edit
}

// casting builds the cases of one module. Its mutants have the paths of a case's repository.
type casting struct {
	*picker
	grading *grading
	builder *grade.Builder
	// share is how many bugs are wanted. exhausted is set once the builder has no more.
	share     int
	exhausted bool
	picks     []grade.Pick
	// statuses holds what each edit that passed the gate came to. That is "" if no test was run.
	statuses map[editOf]mutant.Status
}

func (c *casting) inRepo(file string) string { return path.Join(c.grading.root, file) }

func (c *casting) build(ctx context.Context, history []git.Commit, given []mutant.Proposal) ([]grade.Case, error) {
	if err := c.requireSources(); err != nil {
		return nil, err
	}
	c.emit(Started{Module: c.config.Name, Seed: &c.seed})
	c.emit(Step{"finding places for bugs"})
	c.builder = &grade.Builder{Kind: c.grading.Kind, Seed: c.seed, Repo: c.repo, History: history, Parse: c.parse, Mutants: c.mutants, Read: func(file string) []byte {
		content, _ := c.snapshot.Read(c.inRepo(file))
		return content
	}}
	for _, name := range c.files {
		c.builder.Files = append(c.builder.Files, c.grading.shown(name))
	}
	from := supply{count: func(context.Context) (int, bool, error) { return c.share, false, nil }}
	var controls []mutant.Mutant
	var err error
	if given != nil {
		controls, err = c.placeGiven(ctx, given)
		from.candidates = c.candidates(c.picks, controls)
	} else {
		from.candidates, from.refill = c.more(ctx, c.share), func(all []judged) iter.Seq2[candidate, error] { return c.refill(ctx, all) }
	}
	if err != nil {
		return nil, err
	}
	all, err := c.vet(ctx, from, !c.grading.NoTests)
	c.note(all)
	return c.cases(controls, given != nil), err
}

func (c *casting) parse(file string) *syntax.File {
	f, _, _ := c.mutable(c.inRepo(file)) // A file that cannot be read has no bugs.
	if f == nil {
		return nil
	}
	renamed := *f
	renamed.Path = file
	return &renamed
}

// mutants leaves out those that a model has argued to be no bugs.
func (c *casting) mutants(file string) (all []mutant.Mutant) {
	for _, operator := range c.operators {
		found, _ := c.list(operator, c.inRepo(file), false)
		for _, m := range found {
			if c.outcome(m, file) != mutant.ProbablyEquivalent {
				m.File = file
				all = append(all, m)
			}
		}
	}
	return all
}

// outcome is what `kill` found for a mutant, if anything.
func (c *casting) outcome(m mutant.Mutant, file string) mutant.Outcome {
	if len(c.grading.proofs) == 0 || m.Original == "" {
		return ""
	}
	return c.grading.proofs[m.Edit.ID(c.inProject(c.inRepo(file)), c.parse(file).Src)].Outcome
}

// placeGiven makes a pick of each bug of a mutants file, and returns its controls.
func (c *casting) placeGiven(ctx context.Context, given []mutant.Proposal) (controls []mutant.Mutant, err error) {
	hasControls := slices.ContainsFunc(c.opts.Mutants, func(p mutant.Proposal) bool { return p.Control })
	for _, p := range given {
		placed, err := c.place(p, false)
		if err != nil {
			return nil, err
		} else if !placed.placed {
			c.warn(fmt.Sprintf("the mutant for %s:%d is invalid: %s", p.File, p.Line, placed.verdict.Reason))
			continue
		}
		m := placed.Mutant
		if m.File = c.grading.shown(c.module.inRepo(m.File)); p.Control {
			m.Rule = grade.KindOfControl(c.parse(m.File), m)
			controls = append(controls, m)
			continue
		}
		pick, err := c.builder.Place(ctx, m, !hasControls)
		if c.picks = append(c.picks, pick); err != nil {
			return nil, err
		}
	}
	return controls, nil
}

func (c *casting) candidates(picks []grade.Pick, edits []mutant.Mutant) iter.Seq2[candidate, error] {
	edits = slices.Clone(edits)
	for _, p := range picks {
		if edits = append(edits, p.Bug); p.Control != nil {
			edits = append(edits, *p.Control)
		}
	}
	return func(yield func(candidate, error) bool) {
		for _, m := range edits {
			if m.File = c.inProject(c.inRepo(m.File)); !yield(candidate{Mutant: m, placed: true, watched: true}, nil) {
				return
			}
		}
	}
}

// more picks bugs, and has the model write those that it is to.
func (c *casting) more(ctx context.Context, n int) iter.Seq2[candidate, error] {
	return func(yield func(candidate, error) bool) {
		picks, err := c.builder.Next(ctx, n)
		c.picks, c.exhausted = append(c.picks, picks...), len(picks) < n
		if picks = c.picks[len(c.picks)-len(picks):]; err == nil {
			err = c.write(ctx, picks)
		}
		if err != nil {
			yield(candidate{}, err)
			return
		}
		c.candidates(slices.DeleteFunc(slices.Clone(picks), func(p grade.Pick) bool { return p.Bug.Original == "" }), nil)(yield)
	}
}

// write leaves a pick without an edit if the model gives none that fits.
func (c *casting) write(ctx context.Context, picks []grade.Pick) error {
	var targets []llm.Target
	var open []*grade.Pick
	for i, p := range picks {
		if p.Bug.Original != "" {
			continue
		}
		statements, err := c.statements(c.inRepo(p.Bug.File), false)
		if err != nil {
			return err
		}
		at := slices.IndexFunc(statements, func(t llm.Target) bool { return t.Line == p.Bug.Line })
		targets, open = append(targets, statements[at]), append(open, &picks[i])
	}
	if targets == nil {
		return nil
	}
	for proposal, err := range c.operator(1).Propose(ctx, targets) {
		if err != nil {
			return modelError{err}
		}
		c.count(proposal)
		for _, m := range proposal.Mutants {
			m.File = open[0].Bug.File
			open[0].Fill(m)
		}
		open = open[1:]
	}
	return nil
}

func (c *casting) note(all []judged) {
	for _, j := range all {
		c.statuses[editOf{c.grading.shown(c.module.inRepo(j.File)), j.Edit}] = j.status
	}
}

func (c *casting) refill(ctx context.Context, all []judged) iter.Seq2[candidate, error] {
	c.note(all)
	missing := c.share
	for _, p := range c.picks {
		if c.isBug(p.Bug) && (p.Control == nil || c.isHarmless(*p.Control)) {
			missing--
		}
	}
	if missing <= 0 || c.exhausted || len(c.picks) >= picksEach*(c.share+2) {
		return nil
	}
	// A round costs a build, so it asks for some to spare.
	return c.more(ctx, missing+missing/3+1)
}

func (c *casting) isBug(m mutant.Mutant) bool {
	status, passed := c.statuses[editOf{m.File, m.Edit}]
	return passed && (status == "" || status.Scored())
}

func (c *casting) isHarmless(m mutant.Mutant) bool {
	status, passed := c.statuses[editOf{m.File, m.Edit}]
	return passed && (status == "" || status == mutant.Survived || status == mutant.Equivalent)
}

// cases makes those of the valid picks. Where the user gave the bugs, each that is dropped is named.
func (c *casting) cases(controls []mutant.Mutant, given bool) (cases []grade.Case) {
	name := func() string { return fmt.Sprint(c.config.Name, len(cases)) }
	drop := func(m mutant.Mutant, what string) {
		if status := c.statuses[editOf{m.File, m.Edit}]; given && status == "" {
			c.warn(fmt.Sprintf("the %s for %s:%d repeats another, and is left out", what, m.File, m.Line))
		} else if given {
			c.warn(fmt.Sprintf("the %s for %s:%d is %s, and is left out", what, m.File, m.Line, status))
		}
	}
	twins := map[string]string{}
	for i, m := range controls {
		if !c.isHarmless(m) || slices.ContainsFunc(controls[:i], func(other mutant.Mutant) bool { return other.File == m.File && other.Edit == m.Edit }) {
			drop(m, "control")
			continue
		}
		cases = append(cases, c.builder.EditCase(m, name()))
		twins[cases[len(cases)-1].Group] = cases[len(cases)-1].Name
	}
	bugs := 0
	for _, p := range c.picks {
		harmful := p.Control != nil && !c.isHarmless(*p.Control)
		if !c.isBug(p.Bug) || harmful && !given {
			drop(p.Bug, "bug")
			continue
		} else if bugs++; bugs > c.share {
			break
		} else if harmful {
			p.Control = nil
		}
		made := c.builder.Cases(p, name(), c.tests(p.Bug))
		if len(made) == 1 {
			made[0].Twin = twins[made[0].Group]
		}
		cases = append(cases, made...)
		delete(c.statuses, editOf{p.Bug.File, p.Bug.Edit})
	}
	return cases
}

func (c *casting) tests(m mutant.Mutant) string {
	switch status := c.statuses[editOf{m.File, m.Edit}]; {
	case status == "":
		return ""
	case status.Caught():
		return grade.Killed
	case c.outcome(m, m.File) == mutant.Proved:
		return grade.MissedProved
	}
	return grade.Missed
}
