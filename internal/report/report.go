// Package report turns stored runs into text and JSON. It reads only the store.
package report

import (
	"cmp"
	"errors"
	"io/fs"
	"slices"

	"cerebrum/internal/mutant"
	"cerebrum/internal/store"
)

// Run is a stored run with what the history says of it. It is also a run's form in JSON.
type Run struct {
	store.Run
	// Survivors are worst first.
	Survivors []Survivor `json:"survivors"`
	// Previous is the latest earlier run that measured the same thing.
	Previous *store.Run      `json:"-"`
	Records  []mutant.Record `json:"-"`
}

// Survivor is a survivor's record, and the number of runs in a row that it has survived.
type Survivor struct {
	mutant.Record
	Streak int `json:"consecutive_runs"`
	// Proof is nil unless `kill` has worked on it. TestProved says whether SuggestedTest is proved.
	Proof      *mutant.Proof `json:"proof,omitempty"`
	TestProved bool          `json:"test_proved"`
}

// Load reads the details of runs.
func Load(s store.Store, runs []store.Run) ([]Run, error) {
	history, err := s.Runs()
	if err != nil {
		return nil, err
	}
	loaded := make([]Run, len(runs))
	for i, run := range runs {
		var earlier []store.Run
		for _, r := range slices.Backward(history) {
			if r.Module == run.Module && r.ID != run.ID && r.StartedAt <= run.StartedAt {
				earlier = append(earlier, r)
			}
		}
		if loaded[i], err = load(s, run, earlier); err != nil {
			return nil, err
		}
	}
	return loaded, nil
}

// load takes the module's earlier runs newest first.
func load(s store.Store, run store.Run, earlier []store.Run) (r Run, err error) {
	r = Run{Run: run, Survivors: []Survivor{}}
	if r.Records, err = s.Records(run.ID); errors.Is(err, fs.ErrNotExist) {
		r.Records, err = s.Survivors(run.ID)
	}
	if err != nil {
		return r, err
	}
	for _, record := range mutant.Survivors(r.Records) {
		r.Survivors = append(r.Survivors, Survivor{Record: record, Streak: 1})
	}
	if err := addProofs(s, r, earlier); err != nil {
		return r, err
	}
	if i := slices.IndexFunc(earlier, func(e store.Run) bool { return run.Comparable(e) && e.EstimatedScore != nil }); i >= 0 {
		r.Previous = &earlier[i]
	}
	return r, countStreaks(s, r.Survivors, earlier)
}

// opinionRuns is through how many runs a model's opinion of a survivor is carried.
const opinionRuns = 20

// addProofs puts the survivors that are probably equivalent last. A proof holds only for the run
// that it was made for, since the code may have changed.
func addProofs(s store.Store, r Run, earlier []store.Run) error {
	for n, run := range append([]store.Run{r.Run}, earlier[:min(len(earlier), opinionRuns)]...) {
		proofs, err := s.Proofs(run.ID)
		if err != nil {
			return err
		}
		for i := range r.Survivors {
			v := &r.Survivors[i]
			if proof, tried := proofs[v.ID]; tried && v.Proof == nil && (n == 0 || proof.Outcome == mutant.ProbablyEquivalent) {
				v.Proof, v.TestProved, v.SuggestedTest = &proof, proof.Outcome == mutant.Proved, cmp.Or(proof.Code, v.SuggestedTest)
			}
		}
	}
	last := func(v Survivor) int {
		if v.Proof != nil && v.Proof.Outcome == mutant.ProbablyEquivalent {
			return 1
		}
		return 0
	}
	slices.SortStableFunc(r.Survivors, func(a, b Survivor) int { return last(a) - last(b) })
	return nil
}

// countStreaks goes back through the runs until no survivor is left in them. A run of only a part
// of the module ends no streak. cerebrum-engine stored no ids, so its survivors match by place.
func countStreaks(s store.Store, survivors []Survivor, earlier []store.Run) error {
	type place struct {
		file string
		line int
		kind mutant.Type
	}
	open := make([]*Survivor, len(survivors))
	for i := range survivors {
		open[i] = &survivors[i]
	}
	for _, run := range earlier {
		if len(open) == 0 {
			break
		}
		rows, err := s.Survivors(run.ID)
		if err != nil {
			return err
		}
		ids, places := map[string]bool{}, map[place]bool{}
		for _, row := range rows {
			if ids[row.ID] = row.ID != ""; row.ID == "" {
				places[place{row.File, row.Line, row.Type}] = true
			}
		}
		partial := !run.Complete || run.Strategy == "changed" || run.Paths != nil
		open = slices.DeleteFunc(open, func(v *Survivor) bool {
			if ids[v.ID] || places[place{v.File, v.Line, v.Type}] {
				v.Streak++
				return false
			}
			return !partial
		})
	}
	return nil
}
