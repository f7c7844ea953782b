package propose

import (
	"maps"
	"slices"

	"cerebrum/internal/mutant"
	"cerebrum/internal/store"
)

// leastRetests is how many earlier survivors a capped run tests again, if its cap is lower.
const leastRetests = 100

// FollowUp tests the open survivors of earlier runs again, beside a run and outside its score.
// A sample seldom picks the same line twice, so only that gives a streak a meaning.
type FollowUp struct {
	Open []store.Earlier
	// SameAs gives each one's id in today's code, or that of the run's own mutant which it repeats.
	SameAs map[string]string
	// Retested holds their new records, by id.
	Retested map[string]mutant.Record
	// Candidates are those in the files and lines that the run was narrowed to.
	Candidates Candidates
	// Covered is set if an uncapped run has them all among its own mutants.
	Covered bool

	// renamed gives the id that each one has after any rename of its file.
	renamed map[string]string
}

// NewFollowUp finds the survivors that are open when a run begins. It has no Candidates.
func NewFollowUp(s store.Store, run store.Run, warn func(text string)) (*FollowUp, error) {
	open, err := s.OpenSurvivors(run, warn)
	return &FollowUp{Open: open, SameAs: map[string]string{}, Retested: map[string]mutant.Record{}, renamed: map[string]string{}}, err
}

// FollowUp is NewFollowUp for a run that tests them.
func (p *Picker) FollowUp(run store.Run) (*FollowUp, error) {
	f, err := NewFollowUp(p.project.Store(), run, p.events.Warn)
	f.Open = slices.DeleteFunc(f.Open, func(e store.Earlier) bool { return p.skips(e.Rule) })
	stored := make([]mutant.Proposal, len(f.Open))
	for i, e := range f.Open {
		stored[i] = e.Proposal
	}
	followed := p.Module.View.Tree().Follow(stored)
	for i, e := range f.Open {
		f.renamed[e.ID] = followed[i].ID
	}
	f.Candidates, f.Covered = p.retests(f.Open, followed), !p.want.ModelWrites() && p.want.Given == nil
	return f, err
}

func (p *Picker) retests(open []store.Earlier, followed []mutant.Proposal) Candidates {
	most := len(open)
	switch configured := p.project.Config.Targeting.MaxEarlier; {
	case configured != nil:
		most = *configured
	case p.want.Given != nil:
		most = 0
	case p.Limit() > 0:
		most = max(leastRetests, p.Limit())
	}
	return func(yield func(Candidate, error) bool) {
		left := most
		for i, e := range open {
			name := p.project.InRepo(followed[i].File)
			if p.Module.Owns(name) && !p.Module.View.InScope(name) || !p.want.Shard.has(i) {
				continue
			}
			c, err := p.Place(followed[i], true)
			c.Earlier = e.ID
			if c.Placed {
				if left == 0 || !p.wants(name, c.Line) {
					continue
				}
				left--
				if e.Original == "" {
					c.ID = "" // cerebrum-engine's records have no id that lasts.
				}
			}
			if !yield(c, err) {
				return
			}
		}
	}
}

// Fates says what became of each, given the run's own records.
func (f *FollowUp) Fates(own []mutant.Record) (all []store.Earlier) {
	records := maps.Clone(f.Retested)
	for _, r := range slices.Backward(own) {
		records[r.ID] = r
	}
	for _, e := range f.Open {
		now, tested := records[f.SameAs[e.ID]]
		if !tested {
			now, tested = records[f.renamed[e.ID]]
		}
		if !tested {
			now = records[e.ID]
		}
		switch {
		case now.Status == mutant.Survived:
			e.Record, e.Fate, e.Streak = now, store.Persisting, e.Streak+1
		case now.Status.Caught():
			e.Record, e.Fate = now, store.Fixed
		case now.Status == mutant.BuildError || now.Status == mutant.Equivalent:
			e.Fate = store.Gone
		default:
			e.Fate = store.Waiting
		}
		e.Position = 0
		all = append(all, e)
	}
	return all
}
