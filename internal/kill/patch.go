package kill

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"cerebrum/internal/mutant"
	"cerebrum/internal/project"
	"cerebrum/internal/store"
	"cerebrum/internal/workspace"
)

// Patch is the result of Kill. Its paths are from the project's root.
type Patch struct {
	// Diff adds the tests, and is "" if none was proved.
	Diff      string       `json:"patch"`
	Tests     []AddedTest  `json:"tests"`
	Survivors []Attempt    `json:"survivors"`
	Runs      []Gain       `json:"runs"`
	Model     *store.Usage `json:"model"`
	CostUSD   float64      `json:"cost_usd"`
}

// AddedTest is a proved test, with the ids of the survivors that it kills.
type AddedTest struct {
	File  string   `json:"file"`
	Code  string   `json:"test"`
	Kills []string `json:"kills"`
}

// Gain is a run's score, and what its mutants would score with the patch.
type Gain struct {
	RunID  string   `json:"run_id"`
	Module string   `json:"module"`
	Before *float64 `json:"mutation_score"`
	After  *float64 `json:"mutation_score_with_patch"`
}

// pendingPatch is a patch that has not been applied.
type pendingPatch struct {
	Patch
	// Job says which survivors it was made for.
	Job     []string           `json:"job"`
	Changes []workspace.Change `json:"changes"`
	// exact is Diff in the files' own encoding.
	exact string
}

func jobOf(survivors []Wanted) (job []string) {
	for _, w := range survivors {
		if w.Asked {
			job = append(job, w.RunID+" "+w.ID)
		}
	}
	return job
}

func emptyPatch() Patch { return Patch{Tests: []AddedTest{}, Survivors: []Attempt{}, Runs: []Gain{}} }

func (a *additions) patch(in *project.Project, attempts []Attempt, survivors []Wanted) pendingPatch {
	p := pendingPatch{Patch: emptyPatch(), Job: jobOf(survivors)}
	p.Survivors = attempts
	changes := map[string]workspace.Change{}
	for name, content := range a.files(a.tests) {
		changes[name] = workspace.Change{Name: name, Before: a.originals[name], After: content}
	}
	for _, t := range a.tests {
		added := AddedTest{File: in.InProject(t.path), Code: t.code, Kills: []string{}}
		for _, attempt := range attempts {
			if i := slices.IndexFunc(t.kills, func(m placed) bool { return m.ID == attempt.ID }); i >= 0 {
				// The proofs are of the mutated files as they are, so those must not change either.
				source := t.kills[i].survivor.Source
				added.Kills, changes[source.Path] = append(added.Kills, attempt.ID), workspace.Change{Name: source.Path, Before: source.Src}
			}
		}
		p.Tests = append(p.Tests, added)
	}
	for _, name := range slices.Sorted(maps.Keys(changes)) {
		c := changes[name]
		if p.Changes = append(p.Changes, c); c.After != nil {
			p.exact += mutant.FileDiff(in.InProject(name), c.Before, c.After)
		}
	}
	p.Diff = mutant.Text([]byte(p.exact))
	return p
}

// save stores the outcomes with their runs, and then the patch with what it gains.
func (p *pendingPatch) save(s store.Store) error {
	byRun := map[string]map[string]mutant.Proof{}
	for _, a := range p.Survivors {
		if byRun[a.RunID] == nil {
			byRun[a.RunID] = map[string]mutant.Proof{}
		}
		byRun[a.RunID][a.ID] = a.Proof
	}
	delete(byRun, "")
	for _, runID := range slices.Sorted(maps.Keys(byRun)) {
		gain, err := gainOf(s, runID, byRun[runID])
		if err = errors.Join(err, s.SaveProofs(runID, byRun[runID])); err != nil {
			return err
		}
		p.Runs = append(p.Runs, gain)
	}
	return s.SavePatch([]byte(p.exact), p)
}

func gainOf(s store.Store, runID string, proofs map[string]mutant.Proof) (Gain, error) {
	run, err := s.Run(runID)
	if err != nil {
		return Gain{}, err
	}
	records, err := s.Records(runID)
	records = mutant.Prefix(records)
	for i, r := range records {
		if outcome := proofs[r.ID].Outcome; r.Status == mutant.Survived && (outcome == mutant.Proved || outcome == mutant.AlreadyCaught) {
			records[i].Status = mutant.Killed
		}
	}
	return Gain{runID, run.Module, run.MutationScore, mutant.NewScore(records, nil).MutationScore}, err
}

// WritePatch applies the stored patch to the checkout, if it was made for the same survivors and has
// not been applied. With orFewer, one for some of them will do. It returns nil if there is none.
func WritePatch(p *project.Project, command string, survivors []Wanted, orFewer bool) (_ *Patch, err error) {
	unlock, err := p.Store().Lock(command)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, unlock()) }()
	var pending pendingPatch
	if err := p.Store().Pending(&pending); err != nil || pending.Changes == nil {
		return nil, err
	}
	job := jobOf(survivors)
	if !orFewer && len(job) != len(pending.Job) || slices.ContainsFunc(pending.Job, func(id string) bool { return !slices.Contains(job, id) }) {
		return nil, nil
	}
	if err := workspace.Apply(p.Repo.Root, pending.Changes); err != nil {
		return nil, fmt.Errorf("nothing was written: %w; `cerebrum kill` proves them again", err)
	}
	return &pending.Patch, p.Store().DropPending()
}
