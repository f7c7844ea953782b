// Package report turns stored runs and grades into text, JSON, Markdown, HTML and the formats of other
// tools. It reads only the store.
package report

import (
	"cmp"
	"errors"
	"io/fs"
	"slices"

	"cerebrum/internal/accept"
	"cerebrum/internal/gaps"
	"cerebrum/internal/mutant"
	"cerebrum/internal/store"
)

// Run is a stored run with what the history says of it. It is also a run's form in JSON.
type Run struct {
	store.Run
	// Survivors are worst first.
	Survivors []Survivor `json:"survivors"`
	// Gaps are best first. Every survivor is in one.
	Gaps []gaps.Gap `json:"gaps"`
	// Earlier says what became of the survivors that were open when it began.
	Earlier []store.Earlier `json:"earlier_survivors"`
	// Change is from the latest earlier run that measured the same thing, or nil.
	Change  *Change         `json:"change"`
	Records []mutant.Record `json:"-"`
	// Alike holds the earlier runs that measured the same thing, newest first.
	Alike []store.Run `json:"-"`
	// untested holds the ids of the survivors that earlier runs passed over.
	untested map[string]bool
}

// Survivor is a survivor's record, and the number of runs in a row that it has survived.
type Survivor struct {
	mutant.Record
	Streak int `json:"consecutive_runs"`
	// Proof is nil unless `kill` has worked on it. TestProved says whether SuggestedTest is proved.
	Proof      *mutant.Proof `json:"proof,omitempty"`
	TestProved bool          `json:"test_proved"`
	// Accepted is the reason for which it was.
	Accepted string `json:"accepted,omitempty"`
}

func (s Survivor) equivalent() bool {
	return s.Proof != nil && s.Proof.Outcome == mutant.ProbablyEquivalent
}

// rank puts the accepted survivors after the others, and those that are probably equivalent last.
func (s Survivor) rank() int {
	if s.equivalent() {
		return 2
	} else if s.Accepted != "" {
		return 1
	}
	return 0
}

// Load reads the details of runs.
func Load(s store.Store, runs []store.Run, accepted accept.List) ([]Run, error) {
	history, err := s.Runs()
	if err != nil {
		return nil, err
	}
	loaded := make([]Run, len(runs))
	for i, run := range runs {
		if loaded[i], err = load(s, run, store.Before(history, run), accepted); err != nil {
			return nil, err
		}
	}
	return loaded, nil
}

// load takes the module's earlier runs newest first.
func load(s store.Store, run store.Run, earlier []store.Run, accepted accept.List) (r Run, err error) {
	r = Run{Run: run, Survivors: []Survivor{}}
	if r.Records, err = s.RecordsOf(run); errors.Is(err, fs.ErrNotExist) {
		r.Records, err = s.Survivors(run.ID)
	}
	if err != nil {
		return r, err
	}
	survivors := mutant.Survivors(r.Records)
	streaks, err := s.Streaks(run, survivors, earlier)
	if err != nil {
		return r, err
	}
	for i, record := range survivors {
		r.Survivors = append(r.Survivors, Survivor{Record: record.WithFinding(), Streak: streaks[i], Accepted: accepted[record.ID].Reason})
	}
	r.Alike = slices.DeleteFunc(slices.Clone(earlier), func(e store.Run) bool { return !run.Comparable(e) || e.EstimatedScore == nil })
	if len(r.Alike) > 0 && run.EstimatedScore != nil {
		last := r.Alike[0]
		if sampled(last) || sampled(run) {
			before, _ := s.Records(last.ID) // Without them, the intervals decide.
			r.Change = changeOnShared(last.ID, before, r.Records)
		}
		r.Change = cmp.Or(r.Change, new(changeFrom(last, run)))
	}
	r.untested = untestedBefore(s, run, survivors, earlier)
	handed, err := s.Earlier(run.ID)
	r.Earlier = append([]store.Earlier{}, handed...)
	err = errors.Join(err, addProofs(s, r, earlier))
	r.findGaps()
	return r, err
}

func (r *Run) findGaps() {
	records, settled := make([]mutant.Record, len(r.Survivors)), map[string]bool{}
	for i, s := range r.Survivors {
		records[i], settled[s.ID] = s.Record, s.rank() > 0
	}
	r.Gaps = gaps.Of(records, func(id string) bool { return settled[id] })
}

// opinionRuns is through how many runs a model's opinion of a survivor is carried.
const opinionRuns = 20

// addProofs also sorts the survivors. A proof holds only for the run that it was made for, since the
// code may have changed.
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
	slices.SortStableFunc(r.Survivors, func(a, b Survivor) int { return a.rank() - b.rank() })
	return nil
}

// KeepSurvivors drops the others from its lists, those of earlier runs too. Its counts and scores stay those of the whole run.
func (r *Run) KeepSurvivors(wanted func(mutant.Proposal) bool) {
	r.Survivors = slices.DeleteFunc(r.Survivors, func(s Survivor) bool { return !wanted(s.Proposal) })
	r.Earlier = slices.DeleteFunc(r.Earlier, func(e store.Earlier) bool { return !wanted(e.Proposal) })
	r.findGaps()
}

// beside lists the earlier survivors of one fate that are not among the run's own survivors.
func (r Run) beside(fate string) []store.Earlier {
	own := map[string]bool{}
	for _, s := range r.Survivors {
		own[s.ID] = true
	}
	return slices.DeleteFunc(slices.Clone(r.Earlier), func(e store.Earlier) bool { return e.Fate != fate || own[e.ID] })
}

// Results is what one report is about.
type Results struct {
	Project string
	Runs    []Run
	// Command is nil unless the runs are those of the last `run`.
	Command *store.Command
	Store   store.Store
	// Self is the start of a command for the project, and Prefix the project's path in its repository.
	Self, Prefix string
	Version      string
	// FailureFollows is set where the command's error will say why the gate did not pass.
	FailureFollows bool
	// OnDisk reads a file of the project as it is now, or gives nil.
	OnDisk func(file string) []byte
}

// Format is a form of Results besides text and JSON. Name is its value of --format.
type Format struct {
	Name  string
	Write func(Results) ([]byte, error)
}

// Formats lists them, in the order of the help.
func Formats() []Format {
	return []Format{
		{"markdown", Results.Markdown},
		{"html", Results.HTML},
		{"sarif", Results.SARIF},
		{"stryker", Results.Stryker},
		{"github", Results.Annotations},
	}
}

// OpenGaps lists those of some runs that want a test, best first, and counts their survivors that do.
func OpenGaps(runs ...Run) (open []gaps.Gap, survivors int) {
	for _, r := range runs {
		for _, g := range r.Gaps {
			if g.Open > 0 {
				open, survivors = append(open, g), survivors+g.Open
			}
		}
	}
	gaps.Sort(open)
	return open, survivors
}

// sources gives a run's files as they were tested. For a run that has none stored, a file on disk
// stands in if all its mutants still fit it.
func (rs Results) sources(r Run) (map[string]store.Source, error) {
	sources, err := rs.Store.Sources(r.ID)
	if err != nil || len(sources) > 0 {
		return sources, err
	}
	changed := map[string]bool{}
	for _, record := range r.Records {
		if _, read := sources[record.File]; !read && !changed[record.File] {
			sources[record.File] = store.Source{Text: rs.OnDisk(record.File)}
		}
		text := sources[record.File].Text
		if _, err := record.Place(text); text == nil || err != nil && record.Status.Scored() {
			changed[record.File] = true
			delete(sources, record.File)
		}
	}
	return sources, nil
}
