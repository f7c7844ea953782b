package engine

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"cerebrum/internal/mutant"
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

func (k *killing) patch(survivors []Wanted) pendingPatch {
	p := pendingPatch{Patch: Patch{Tests: []AddedTest{}, Survivors: append([]Attempt{}, k.attempts...), Runs: []Gain{}}, Job: jobOf(survivors)}
	if len(k.tests) == 0 {
		return p
	}
	for _, test := range k.tests {
		p.Tests = append(p.Tests, AddedTest{File: k.inProject(test.Path), Code: test.Code})
	}
	// The proofs are of the mutated files as they are, so those must not change either.
	files := maps.Clone(k.tests[len(k.tests)-1].Files)
	for _, a := range k.attempts {
		if test, proved := k.killers[a.ID]; proved {
			p.Tests[test].Kills, files[k.inRepo(a.File)] = append(p.Tests[test].Kills, a.ID), nil
		}
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		before, _ := k.snapshot.Read(name)
		p.Changes = append(p.Changes, workspace.Change{Name: name, Before: before, After: files[name]})
		if files[name] != nil {
			p.exact += mutant.FileDiff(k.inProject(name), before, files[name])
		}
	}
	p.Diff = mutant.Text([]byte(p.exact))
	return p
}

func (k *killing) gain(runID string, proofs map[string]mutant.Proof) (Gain, error) {
	run, err := k.Store().Run(runID)
	if err != nil {
		return Gain{}, err
	}
	records, err := k.Store().Records(runID)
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
func WritePatch(p *Project, opts Options, survivors []Wanted, orFewer bool) (_ *Patch, err error) {
	unlock, err := p.Store().Lock(opts.Command)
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
	if err := workspace.Apply(p.repo.Root, pending.Changes); err != nil {
		return nil, fmt.Errorf("nothing was written: %w; `cerebrum kill` proves them again", err)
	}
	return &pending.Patch, p.Store().DropPending()
}
