package grading

import (
	"cerebrum/internal/findings"
	"cerebrum/internal/git"
	"cerebrum/internal/grade"
	"cerebrum/internal/mutant"
	"cerebrum/internal/operator/llm"
	"cerebrum/internal/pipeline"
	"cerebrum/internal/propose"
	"cerebrum/internal/syntax"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
)

type editOf struct {
	file string
	edit mutant.Edit
}

func keyOf(m mutant.Mutant) editOf { return editOf{m.File, m.Edit} }

// moduleCases builds the cases of one module. Its mutants have the paths of a case's repository.
type moduleCases struct {
	job     *job
	picker  *propose.Picker
	builder *grade.Builder
	// share and fixes are how many planted and real bugs are wanted. exhausted is set, by whether they are real, once the builder has no more.
	share, fixes int
	exhausted    map[bool]bool
	picks        []grade.Pick
	// statuses holds what each edit that passed the gate came to. That is "" if no test was run.
	statuses map[editOf]mutant.Status
	// differs holds, for each bug that the tests miss and that has been watched, whether it made a value differ.
	differs map[editOf]bool
	// returned marks the picks that the builder has taken back.
	returned map[editOf]bool
}

func (c *moduleCases) inRepo(file string) string { return path.Join(c.job.root, file) }

// inProject turns the path in a case into one from the project's root, and inCase does the reverse.
func (c *moduleCases) inProject(file string) string { return c.job.project.InProject(c.inRepo(file)) }
func (c *moduleCases) inCase(file string) string    { return c.job.shown(c.job.project.InRepo(file)) }

func (c *moduleCases) build(ctx context.Context, history []git.Commit) (_ []grade.Case, err error) {
	s, m := c.job.session, c.picker.Module
	if err := s.Announce(m, &s.Want.Seed); err != nil {
		return nil, err
	}
	s.Events.Step("finding places for bugs")
	layout := &formatter{module: m, events: s.Events, lines: map[string]string{}}
	c.builder = &grade.Builder{
		Format: func(m mutant.Mutant) mutant.Edit {
			return layout.format(ctx, c.inRepo(m.File), c.parse(m.File), m.Edit)
		},
		Kind: c.job.opts.Kind, Seed: s.Want.Seed, Repo: s.Project.Repo, History: history, Parse: c.parse, Mutants: c.mutants,
		Read: func(file string) []byte { return s.View.Read(c.inProject(file)) },
	}
	for _, name := range m.Files {
		c.builder.Files = append(c.builder.Files, c.job.shown(name))
	}
	from := propose.Supply{Module: m, Skipped: map[string]int{}, Count: func(context.Context) (int, bool, error) { return c.share + c.fixes, false, nil }}
	if c.picker.Given != nil {
		controls, err := c.placeGiven(ctx)
		if err != nil {
			return nil, err
		}
		from.Candidates = c.candidates(c.picks, controls)
		err = c.vet(ctx, from)
		return c.cases(controls, true), err
	}
	from.Refill = func(all []propose.Outcome) propose.Candidates { return c.refill(ctx, all) }
	// Each round replaces the bugs that the last has left in doubt.
	for round := 0; round < doubtRounds && err == nil; round++ {
		if from.Candidates = c.refill(ctx, nil); from.Candidates == nil {
			break
		}
		if err = c.vet(ctx, from); err == nil {
			err = c.watchMissed(ctx)
		}
	}
	return c.cases(nil, false), err
}

// vet finds out what becomes of each edit.
func (c *moduleCases) vet(ctx context.Context, from propose.Supply) error {
	s := c.job.session
	if c.job.opts.NoTests {
		all, err := s.Vet(ctx, from)
		c.note(all)
		return err
	}
	if len(c.statuses) == 0 {
		if err := s.Start(ctx, from.Module, pipeline.Needs{SuiteOnly: true}); err != nil {
			return err
		}
	}
	tested, err := s.Test(ctx, ctx, from, pipeline.Options{})
	c.note(tested.Outcomes)
	return err
}

// watchMissed looks for evidence that the bugs which the tests miss change anything.
func (c *moduleCases) watchMissed(ctx context.Context) error {
	var keys []editOf
	var missed []mutant.Mutant
	for _, p := range c.picks {
		if _, watched := c.differs[keyOf(p.Bug)]; !watched && c.isBug(p.Bug) && c.tests(p) == grade.Missed {
			p.Plain.File = c.inProject(p.Plain.File)
			keys, missed = append(keys, keyOf(p.Bug)), append(missed, p.Plain)
		}
	}
	if missed == nil {
		return nil
	}
	s := c.job.session
	differs, err := findings.Run{Module: c.picker.Module, Local: s.Local, Suite: s.Tester.Evidence(), Events: s.Events}.Differs(ctx, missed)
	for i, found := range differs {
		c.differs[keys[i]] = found
	}
	return err
}

func (c *moduleCases) isDoubtful(p grade.Pick) bool {
	differs, watched := c.differs[keyOf(p.Bug)]
	return watched && !differs
}

func (c *moduleCases) parse(file string) *syntax.File {
	f, _ := c.picker.Module.Parse(c.inRepo(file)) // A file that cannot be read has no bugs.
	if f == nil {
		return nil
	}
	renamed := *f
	renamed.Path = file
	return &renamed
}

// mutants leaves out those that a model has argued to be no bugs.
func (c *moduleCases) mutants(file string) (all []mutant.Mutant) {
	for _, operator := range c.job.session.Want.Operators {
		found, _ := c.picker.List(operator, c.inRepo(file))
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
func (c *moduleCases) outcome(m mutant.Mutant, file string) mutant.Outcome {
	if len(c.job.proofs) == 0 || m.Original == "" {
		return ""
	}
	return c.job.proofs[m.Edit.ID(c.inProject(file), c.parse(file).Src)].Outcome
}

// placeGiven makes a pick of each bug of a mutants file, and returns its controls.
func (c *moduleCases) placeGiven(ctx context.Context) (controls []mutant.Mutant, err error) {
	for _, p := range c.picker.Given {
		placed, err := c.picker.Place(p, false)
		if err != nil {
			return nil, err
		} else if !placed.Placed {
			c.job.session.Events.Warn(fmt.Sprintf("the mutant for %s:%d is invalid: %s", p.File, p.Line, placed.Verdict.Reason))
			continue
		}
		m := placed.Mutant
		m.File = c.inCase(m.File)
		if p.Control {
			m.Rule, m.Edit = grade.KindOfControl(c.parse(m.File), m), c.builder.Format(m)
			controls = append(controls, m)
			continue
		}
		pick, err := c.builder.Place(ctx, m, !c.job.hasControls)
		if err != nil {
			return nil, err
		}
		c.picks = append(c.picks, pick)
	}
	return controls, nil
}

func (c *moduleCases) candidates(picks []grade.Pick, edits []mutant.Mutant) propose.Candidates {
	edits = slices.Clone(edits)
	for _, p := range picks {
		edits = append(edits, p.Bug)
		if p.Control != nil {
			edits = append(edits, *p.Control)
		}
	}
	return func(yield func(propose.Candidate, error) bool) {
		for _, m := range edits {
			m.File = c.inProject(m.File)
			if !yield(propose.Candidate{Mutant: m, Placed: true}, nil) {
				return
			}
		}
	}
}

// more picks planted and real bugs, and has the model write those that it is to.
func (c *moduleCases) more(ctx context.Context, planted, fixes int) propose.Candidates {
	return func(yield func(propose.Candidate, error) bool) {
		picks, err := c.builder.Next(ctx, planted)
		undone, failure := c.builder.NextFixes(ctx, fixes)
		if err = errors.Join(err, failure); err == nil {
			err = c.write(ctx, picks)
		}
		c.exhausted[false], c.exhausted[true] = c.exhausted[false] || len(picks) < planted, c.exhausted[true] || len(undone) < fixes
		picks = append(picks, undone...)
		c.picks = append(c.picks, picks...)
		if err != nil {
			yield(propose.Candidate{}, err)
			return
		}
		c.candidates(slices.DeleteFunc(picks, func(p grade.Pick) bool { return p.Bug.Original == "" }), nil)(yield)
	}
}

// write leaves a pick without an edit if the model gives none that fits.
func (c *moduleCases) write(ctx context.Context, picks []grade.Pick) error {
	var targets []llm.Target
	var open []*grade.Pick
	for i, p := range picks {
		if p.Bug.Original != "" {
			continue
		}
		statements, err := c.picker.Statements(c.inRepo(p.Bug.File))
		if err != nil {
			return err
		}
		at := slices.IndexFunc(statements, func(t llm.Target) bool { return t.Line == p.Bug.Line })
		targets, open = append(targets, statements[at]), append(open, &picks[i])
	}
	if targets == nil {
		return nil
	}
	for proposal, err := range c.picker.Write(ctx, targets, 1) {
		if err != nil {
			return err
		}
		for _, m := range proposal.Mutants {
			m.File = open[0].Bug.File
			c.builder.Fill(open[0], m)
		}
		open = open[1:]
	}
	return nil
}

func (c *moduleCases) note(all []propose.Outcome) {
	for _, o := range all {
		c.statuses[editOf{c.inCase(o.Candidate.File), o.Candidate.Edit}] = o.Record.Status
	}
}

func (c *moduleCases) refill(ctx context.Context, all []propose.Outcome) propose.Candidates {
	c.note(all)
	missing, tried := map[bool]int{false: c.share, true: c.fixes}, map[bool]int{}
	for _, p := range c.picks {
		if tried[p.IsReal()]++; c.isBug(p.Bug) && (p.Control == nil || c.isHarmless(*p.Control)) && !c.isDoubtful(p) {
			missing[p.IsReal()]--
		} else if !c.returned[keyOf(p.Bug)] {
			c.returned[keyOf(p.Bug)] = true
			c.builder.Return(p)
		}
	}
	next := func(isReal bool, wanted int) int {
		switch n := missing[isReal]; {
		case n <= 0 || c.exhausted[isReal] || tried[isReal] >= picksEach*(wanted+2):
			return 0
		case tried[isReal] > 0:
			return n + n/3 + 1 // A round costs a build, so it asks for some to spare.
		}
		return wanted
	}
	if planted, fixes := next(false, c.share), next(true, c.fixes); planted+fixes > 0 {
		return c.more(ctx, planted, fixes)
	}
	return nil
}

func (c *moduleCases) isBug(m mutant.Mutant) bool {
	status, passed := c.statuses[keyOf(m)]
	return passed && (status == "" || status.Scored())
}

func (c *moduleCases) isHarmless(m mutant.Mutant) bool {
	status, passed := c.statuses[keyOf(m)]
	return passed && (status == "" || status == mutant.Survived || status == mutant.Equivalent)
}

// cases makes those of the valid picks. Where the user gave the bugs, each that is dropped is named.
func (c *moduleCases) cases(controls []mutant.Mutant, given bool) (cases []grade.Case) {
	name := func() string { return fmt.Sprint(c.picker.Module.Config.Name, len(cases)) }
	drop := func(m mutant.Mutant, what string) {
		if status := c.statuses[keyOf(m)]; given && status == "" {
			c.job.session.Events.Warn(fmt.Sprintf("the %s for %s:%d repeats another, and is left out", what, m.File, m.Line))
		} else if given {
			c.job.session.Events.Warn(fmt.Sprintf("the %s for %s:%d is %s, and is left out", what, m.File, m.Line, status))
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
	left := map[bool]int{false: c.share, true: c.fixes}
	// A doubtful bug is taken only where there is no other.
	sure := slices.DeleteFunc(slices.Clone(c.picks), c.isDoubtful)
	for _, p := range append(sure, slices.DeleteFunc(slices.Clone(c.picks), func(p grade.Pick) bool { return !c.isDoubtful(p) })...) {
		harmful := p.Control != nil && !c.isHarmless(*p.Control)
		if !c.isBug(p.Bug) || harmful && !given {
			drop(p.Bug, "bug")
			continue
		}
		if left[p.IsReal()]--; left[p.IsReal()] < 0 {
			continue
		} else if harmful {
			p.Control = nil
		}
		made := c.builder.Cases(p, name(), c.tests(p), c.isDoubtful(p))
		if len(made) == 1 {
			made[0].Twin = twins[made[0].Group]
		}
		cases = append(cases, made...)
		delete(c.statuses, keyOf(p.Bug))
	}
	return cases
}

func (c *moduleCases) tests(p grade.Pick) string {
	switch status := c.statuses[keyOf(p.Bug)]; {
	case status == "":
		return ""
	case status.Caught():
		return grade.Killed
	case c.outcome(p.Plain, p.Plain.File) == mutant.Proved:
		return grade.MissedProved
	}
	return grade.Missed
}
