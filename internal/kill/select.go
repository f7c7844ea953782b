package kill

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"cerebrum/internal/judge"
	"cerebrum/internal/mutant"
	"cerebrum/internal/operator/builtin"
	"cerebrum/internal/project"
	"cerebrum/internal/store"
	"cerebrum/internal/syntax"
)

// Wanted is a mutant of a stored run. A survivor that is not Asked is only tried with others' tests,
// and a mutant that was killed must stay so.
type Wanted struct {
	mutant.Record
	RunID string
	Asked bool
	// Proof is what was last found for it.
	Proof mutant.Proof
	// ReachedBy holds the titles of the tests that ran it, and SuiteTime is how long all took. Neither need be known.
	ReachedBy []string
	SuiteTime time.Duration
}

func (w Wanted) isGuard() bool { return w.Status == mutant.Killed }

// Select lists the survivors of runs, or the named ones, worst first. Beside those asked for come the others
// in their files, which the same tests may well kill, and some killed ones there.
func Select(p *project.Project, runs []store.Run, ids []string, limit int) ([]Wanted, error) {
	accepted, err := p.Accepted()
	if err != nil {
		return nil, err
	}
	var all, killed []Wanted
	for _, run := range runs {
		records, err := p.Store().RecordsOf(run)
		if err != nil {
			return nil, err
		}
		for _, r := range records {
			if r.Status == mutant.Killed {
				killed = append(killed, Wanted{Record: r, RunID: run.ID})
			}
		}
		for _, r := range mutant.Survivors(records) {
			all = append(all, Wanted{Record: r, RunID: run.ID, Asked: len(ids) == 0 && accepted[r.ID].ID == ""})
		}
	}
	named, err := p.Store().FindAll(ids)
	if err != nil {
		return nil, err
	}
	for _, found := range named {
		if found.Status != mutant.Survived {
			return nil, fmt.Errorf("%s is %s, and only a survivor needs a test", found.ID, found.Status)
		}
		all = append(slices.DeleteFunc(all, func(w Wanted) bool { return w.ID == found.ID }), Wanted{Record: found.Record, RunID: found.RunID, Asked: true})
	}
	slices.SortStableFunc(all, func(a, b Wanted) int { return b.Severity.Weight() - a.Severity.Weight() })
	files, asked := map[string]bool{}, 0
	for i, w := range all {
		all[i].Asked = w.Asked && (limit == 0 || asked < limit)
		if all[i].Asked {
			files[w.File], asked = true, asked+1
		}
	}
	elsewhere := func(w Wanted) bool { return !files[w.File] }
	all = append(slices.DeleteFunc(all, elsewhere), guards(slices.DeleteFunc(killed, elsewhere))...)
	byRun := map[string][]*Wanted{}
	for i, w := range all {
		all[i].Record, byRun[w.RunID] = w.WithFinding(), append(byRun[w.RunID], &all[i])
	}
	for id, own := range byRun {
		recall(p.Store(), id, own)
	}
	return all, nil
}

// SelectAll is Select for tests that may be about any of the survivors. With ids, only those are Asked. It has
// every killed mutant too, since any test may have changed.
func SelectAll(p *project.Project, runs []store.Run, ids []string) ([]Wanted, error) {
	all, err := Select(p, runs, nil, 0)
	all = slices.DeleteFunc(all, Wanted.isGuard)
	for _, run := range runs {
		records, failure := p.Store().RecordsOf(run)
		for _, r := range records {
			if r.Status == mutant.Killed {
				all = append(all, Wanted{Record: r, RunID: run.ID})
			}
		}
		all, err = append(all, neverRun(p, run)...), errors.Join(err, failure)
	}
	if err != nil || len(ids) == 0 {
		return all, err
	}
	named, err := Select(p, runs, ids, 0)
	listed := map[string]bool{}
	for _, w := range named {
		listed[w.ID] = true
	}
	for _, w := range all {
		if w.Asked = false; !listed[w.ID] {
			named = append(named, w)
		}
	}
	return named, err
}

// neverRun gives the rules' mutants on the lines that no test of a run ran, since a new test may be for those.
func neverRun(p *project.Project, run store.Run) (found []Wanted) {
	most := map[bool]int{false: 500, true: 30}[run.Runner == judge.Command]
	sources, _ := p.Store().Sources(run.ID) // Without them, only survivors count.
	for _, file := range slices.Sorted(maps.Keys(sources)) {
		source := sources[file]
		if !strings.Contains(source.Coverage, "u") {
			continue
		}
		for _, m := range builtin.Mutants(syntax.Parse(file, source.Text)) {
			missed := m.Line <= len(source.Coverage) && source.Coverage[m.Line-1] == 'u'
			if missed && len(found) < most && (run.Uncovered == nil || slices.Contains(run.Uncovered, store.Line{File: file, Line: m.Line})) {
				m.ID = m.Edit.ID(file, source.Text)
				found = append(found, Wanted{Record: m.Propose(source.Text).Judged(mutant.Verdict{Status: mutant.NoCoverage}), RunID: run.ID})
			}
		}
	}
	return found
}

// recall adds what else a run has stored of some of its mutants. What cannot be read is done without.
func recall(s store.Store, runID string, wanted []*Wanted) {
	proofs, _ := s.Proofs(runID)
	traced, _ := s.Evidence(runID)
	traced = cmp.Or(traced, &store.Evidence{})
	var took time.Duration
	for _, test := range traced.Tests {
		took += test.Took
	}
	reached := map[string][]int{}
	for _, trace := range traced.Mutants {
		reached[trace.ID] = trace.Reached
	}
	for _, w := range wanted {
		w.Proof, w.SuiteTime = proofs[w.ID], took
		for _, n := range reached[w.ID] {
			if 0 <= n && n < len(traced.Tests) {
				w.ReachedBy = append(w.ReachedBy, traced.Tests[n].Title)
			}
		}
	}
}

// guards picks the killed mutants that are tried again with a patch, each by a test of its own if that can be.
func guards(killed []Wanted) []Wanted {
	const most = 10
	ranks, kills := map[string]int{}, map[string]int{}
	for _, w := range killed {
		ranks[w.ID] = kills[w.KilledBy]
		kills[w.KilledBy]++
	}
	slices.SortStableFunc(killed, func(a, b Wanted) int { return ranks[a.ID] - ranks[b.ID] })
	return killed[:min(most, len(killed))]
}
