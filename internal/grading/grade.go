// Package grading is the job behind `cerebrum grade`. It builds cases from a session's mutants or loads stored
// ones, has each reviewer answer them, and stores the result. Package grade holds the rules of all three.
//
// Every answer is on disk before it counts, so the same command carries on after a stop.
package grading

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"cerebrum/internal/accept"
	"cerebrum/internal/event"
	"cerebrum/internal/grade"
	"cerebrum/internal/model"
	"cerebrum/internal/mutant"
	"cerebrum/internal/project"
	"cerebrum/internal/propose"
	"cerebrum/internal/session"
	"cerebrum/internal/store"
	"cerebrum/internal/usage"
)

// Options are the flags that only `grade` has.
type Options struct {
	Choices []Choice
	// Kind is "" for the default, and Cases 0.
	Kind          string
	Cases, Repeat int
	// Fixes is how many real bugs are added to the planted ones.
	Fixes   int
	NoTests bool
	// Replay is the id of a grade whose cases are used.
	Replay, Export string
	// MutantsFile is where the session's mutants came from, as an absolute path.
	MutantsFile string
}

// job is the state of one Grade.
type job struct {
	session *session.Session
	project *project.Project
	opts    Options
	// root is that of a case's repository, and hidden holds the files that would give answers away.
	root   string
	hidden []string
	// reader is the model that reads prose, or nil.
	reader *model.Client
	proofs map[string]mutant.Proof
	// hasControls is set if the mutants file has some.
	hasControls bool
}

// storedGrade is a result with what tells whether a later command is the same.
type storedGrade struct {
	grade.Result
	Job string `json:"job"`
}

type storedAnswer struct {
	Reviewer string `json:"reviewer"`
	grade.Answer
}

// latest stands for the newest grade's id.
const latest = "latest"

// Stored reads a grade's result.
func Stored(s store.Store, id string) (result grade.Result, err error) {
	if ids := s.GradeIDs(); id == latest && ids != nil {
		id = ids[0]
	}
	if found, err := s.LoadGrade(id, store.GradeResult, &result); found {
		return result, err
	}
	return result, fmt.Errorf("no grade is stored as %q; `cerebrum grade --trend` lists them", id)
}

// Grade has reviewers answer cases, and stores the result. It returns that also with an error, once
// there are cases.
func Grade(ctx context.Context, p *project.Project, opts session.Options, own Options) (_ *grade.Result, err error) {
	if own.Export != "" {
		if err := checkExport(own.Export); err != nil {
			return nil, err
		}
	}
	// Cases have their own way to pick lines.
	byCoverage, cfg := *p, *p.Config
	byCoverage.Config, cfg.Targeting.Strategy = &cfg, project.StrategyCoverage
	answered := slices.ContainsFunc(own.Choices, func(c Choice) bool { return c.Answers != "" })
	s, err := session.Open(ctx, &byCoverage, opts, session.Use{Propose: own.Replay == "" && !answered, Cache: true})
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, s.Close()) }()
	j := &job{session: s, project: s.Project, opts: own}
	if err := j.fillIn(); err != nil {
		return nil, err
	}
	reviewers, err := j.chooseReviewers(ctx)
	if err != nil {
		return nil, err
	}
	state, set, err := j.begin(ctx, reviewers)
	if err != nil {
		return nil, err
	}
	if j.opts.Export != "" {
		j.session.Events.Step("exporting the cases")
		if err := set.export(ctx, j.opts.Export, j.project.Config.Runtime.Parallelism); err != nil {
			return nil, err
		}
	}
	answers, err := j.ask(ctx, state.ID, set, reviewers)
	return &state.Result, errors.Join(err, j.finish(state, set, reviewers, answers, err == nil))
}

// fillIn fills in the defaults.
func (j *job) fillIn() error {
	j.hasControls = slices.ContainsFunc(j.session.Want.Given, func(p mutant.Proposal) bool { return p.Control })
	if j.hasControls && j.opts.Kind != "" && j.opts.Kind != grade.Edit {
		return usage.Errorf("the mutants file has controls, which are for --kind edit; a commit is its own control")
	} else if j.hasControls {
		j.opts.Kind = grade.Edit
	}
	j.opts.Kind, j.opts.Repeat, j.root = cmp.Or(j.opts.Kind, grade.Commit), max(1, j.opts.Repeat), j.project.Dir.Path
	for _, m := range j.session.View.Modules {
		if !project.Within(j.root, m.Setup.Dir.Path) {
			j.root = "."
		}
	}
	j.hidden = []string{j.project.InRepo(accept.FileName)}
	if name, inside := j.project.Locate(j.opts.MutantsFile); inside && j.opts.MutantsFile != "" {
		j.hidden = append(j.hidden, name)
	}
	models := j.session.Models
	j.reader = j.session.Want.Client
	if j.reader == nil && models.Named {
		j.reader, _ = models.Connect(models.Own) // Without a key, prose is an error of its own.
	}
	runs, err := j.project.Store().Runs()
	j.proofs = map[string]mutant.Proof{}
	for _, run := range store.Recent(runs) {
		proofs, _ := j.project.Store().Proofs(run.ID) // Those that cannot be read make no bug certain.
		maps.Copy(j.proofs, proofs)
	}
	return err
}

// begin finds the cases: those of the same command if that was stopped, those named, or new ones.
func (j *job) begin(ctx context.Context, reviewers []*reviewer) (state *storedGrade, set *caseSet, err error) {
	state = &storedGrade{Job: j.identity(reviewers)}
	for _, id := range j.project.Store().GradeIDs() {
		var earlier storedGrade
		if _, err := j.project.Store().LoadGrade(id, store.GradeResult, &earlier); err == nil && earlier.Job == state.Job && !earlier.Complete && !j.session.Options.NoCache {
			j.session.Events.Note("resuming grade " + id + ", which did not finish")
			set, err = loadCases(j.project.Store(), id)
			return &earlier, set, err
		}
	}
	run := store.NewRun("")
	state.ID, state.StartedAt, state.Repeat = run.ID, run.StartedAt, j.opts.Repeat
	if set, err = j.cases(ctx, run.ID, reviewers); err != nil {
		return nil, nil, err
	}
	for _, r := range reviewers {
		if err := r.checkAnswers(set); err != nil {
			return nil, nil, err
		}
	}
	state.CasesOf, state.Kind, state.Seed, state.Cases = set.id, set.kind, set.seed, grade.Describe(set.cases)
	return state, set, j.project.Store().SaveGrade(state.ID, store.GradeResult, state)
}

func (j *job) identity(reviewers []*reviewer) string {
	opts := j.session.Options
	parts := []any{j.opts.Kind, j.opts.Cases, j.opts.Repeat, j.opts.NoTests, j.opts.Replay,
		opts.Scope.Module, opts.Scope.Paths, opts.Seed, j.session.Want.Operators, opts.Model, propose.PlanID(opts.Mutants)}
	if j.opts.Fixes > 0 {
		parts = append(parts, j.opts.Fixes)
	}
	// The config is left out, so that a larger budget carries on.
	for _, name := range j.session.View.Snapshot.Files() {
		if name != j.project.ConfigName() {
			parts = append(parts, name, j.session.View.Snapshot.Hash(name))
		}
	}
	for _, r := range reviewers {
		parts = append(parts, r.Reviewer, j.project.Config.AccessOf(r.Reviewer), r.outputs)
	}
	data, _ := json.Marshal(parts) // These are plain values.
	return fmt.Sprintf("%x", sha256.Sum256(data))
}

func (j *job) cases(ctx context.Context, id string, reviewers []*reviewer) (_ *caseSet, err error) {
	for _, r := range reviewers {
		if j.opts.Replay != "" || r.outputs == nil {
			continue
		}
		name := slices.Min(slices.Collect(maps.Keys(r.outputs)))
		j.opts.Replay = gradeWith(j.project.Store(), name)
		if j.opts.Replay == "" {
			return nil, fmt.Errorf("the answers of %s name %.40q, which is no case of any grade stored here", r.Name, name)
		}
	}
	if j.opts.Replay != "" {
		return loadCases(j.project.Store(), j.opts.Replay)
	}
	set := &caseSet{id: id, kind: j.opts.Kind, seed: j.session.Want.Seed}
	if set.cases, err = j.buildCases(ctx); err != nil {
		return nil, err
	}
	if set.project, err = j.files(); err != nil {
		return nil, err
	}
	content, _ := json.Marshal(set.cases)
	grade.Shuffle(set.cases, j.session.Want.Seed, fmt.Sprintf("%x", sha256.Sum256(content)))
	return set, set.save(j.project.Store())
}

// ask returns each reviewer's answers, also with an error. Each is on disk before it counts.
func (j *job) ask(ctx context.Context, id string, set *caseSet, reviewers []*reviewer) (map[string][]grade.Answer, error) {
	type question struct {
		reviewer, name string
		take           int
	}
	var mu sync.Mutex
	answers, known := map[string][]grade.Answer{}, map[question]bool{}
	for _, a := range store.Answers[storedAnswer](j.project.Store(), id) {
		if q := (question{a.Reviewer, a.Case, a.Take}); a.Error == "" && !known[q] {
			answers[a.Reviewer], known[q] = append(answers[a.Reviewer], a.Answer), true
		}
	}
	defer j.session.Events(event.Finished{})
	for _, r := range reviewers {
		review, atOnce := j.review(r, set)
		total := len(set.cases) * j.opts.Repeat
		if r.outputs != nil {
			total = len(set.cases)
		}
		group, gctx := errgroup.WithContext(ctx)
		group.SetLimit(atOnce)
		for i := range total {
			c, take := set.cases[i%len(set.cases)], i/len(set.cases)
			if known[question{r.Name, c.Name, take}] {
				continue
			}
			group.Go(func() error {
				if i%max(1, total/10) == 0 && gctx.Err() == nil {
					j.session.Events.Step(fmt.Sprintf("%s: review %d of %d", r.Name, i+1, total))
				}
				a, err := grade.Answer{}, gctx.Err()
				if err == nil {
					a, err = review(gctx, grade.Question{Case: c.Name, Take: take, Change: c.Change})
				}
				if err = cmp.Or(gctx.Err(), err); err != nil {
					return fmt.Errorf("reviewer %s: %w", r.Name, err)
				}
				a.Case, a.Take = c.Name, take
				j.redact(&a)
				mu.Lock()
				defer mu.Unlock()
				answers[r.Name] = append(answers[r.Name], a)
				return j.project.Store().AddAnswer(id, storedAnswer{r.Name, a})
			})
		}
		if err := group.Wait(); err != nil {
			return answers, err
		}
	}
	return answers, nil
}

func (j *job) redact(a *grade.Answer) {
	a.Remark, a.Error = j.project.Secrets.Redact(a.Remark), j.project.Secrets.Redact(a.Error)
	for i := range a.Findings {
		a.Findings[i].Message = j.project.Secrets.Redact(a.Findings[i].Message)
	}
}

// finish scores the answers. Only a complete grade goes into the history.
func (j *job) finish(state *storedGrade, set *caseSet, reviewers []*reviewer, answers map[string][]grade.Answer, complete bool) (err error) {
	state.Reviewers, state.References = []grade.Score{}, nil
	var rows []store.GradeRow
	for _, r := range reviewers {
		s := grade.Scored(r.Name, set.cases, answers[r.Name], r.least())
		state.Reviewers = append(state.Reviewers, s)
		rows = append(rows, store.GradeRow{
			ID: state.ID, StartedAt: state.StartedAt, CasesOf: set.id, Kind: set.kind, Reviewer: r.Name, Bugs: s.Bugs, Controls: s.Controls,
			Errors: s.Errors, Detection: s.Detection, FalsePositives: s.FalsePositives, CostUSD: s.CostUSD,
		})
		if slices.ContainsFunc(answers[r.Name], func(a grade.Answer) bool { return a.OverBudget }) {
			err = errors.New("the budget ran out before every case was reviewed; the same command carries on, with a new mutation.budget_usd to spend")
		}
	}
	for _, reference := range grade.References(set.cases) {
		state.References = append(state.References, grade.Scored(reference.Name, set.cases, reference.Answers(set.cases), ""))
	}
	state.Comparisons, state.Complete, state.CostUSD = grade.Compare(set.cases, state.Reviewers), complete && err == nil, state.CostUSD+j.session.Models.Budget.Spent()
	if err = errors.Join(err, j.project.Store().SaveGrade(state.ID, store.GradeResult, state)); err == nil && complete && rows != nil {
		err = j.project.Store().AddGrades(rows)
	}
	return err
}
