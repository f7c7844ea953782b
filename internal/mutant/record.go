package mutant

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// Proposal is a mutant as a line of a mutants file: an edit, a diff, or both. JSON cannot hold
// text that is not UTF-8, so the base64 fields then carry the exact bytes.
type Proposal struct {
	File              string   `json:"file"`
	Line              int      `json:"line"`
	Column            int      `json:"column,omitempty"`
	Original          string   `json:"original"`
	Replacement       string   `json:"replacement"`
	OriginalBase64    []byte   `json:"original_base64,omitempty"`
	ReplacementBase64 []byte   `json:"replacement_base64,omitempty"`
	Diff              string   `json:"diff"`
	DiffBase64        []byte   `json:"diff_base64,omitempty"`
	Type              Type     `json:"mutation_type"`
	Severity          Severity `json:"severity"`
	Rationale         string   `json:"rationale"`
	ID                string   `json:"id"`
	Origin            Origin   `json:"origin"`
	Rule              string   `json:"rule"`
	SeveritySource    string   `json:"severity_source"`
	// Control marks a harmless edit, for grading reviewers.
	Control bool `json:"control,omitempty"`
}

// Record is a mutant with its verdict: one line of a run's mutants.jsonl.
type Record struct {
	Proposal
	Status        Status  `json:"status"`
	Reason        string  `json:"reason"`
	Runner        string  `json:"runner"`
	CoveringTests string  `json:"covering_tests"`
	KilledBy      string  `json:"killed_by"`
	Cached        bool    `json:"cached"`
	Duration      float64 `json:"duration_seconds"`
	// CaughtAtBase is set for a mutant that only a changed test has brought into a diff's run. It says
	// whether the tests of the diff's base caught it.
	CaughtAtBase *bool `json:"caught_at_base,omitempty"`
	// Position is the mutant's place in the run's order, from 1. A later record with the same
	// position replaces an earlier one.
	Position int `json:"position,omitempty"`
	// HunkPosition says what is wrong with the start line of a diff that could not be placed.
	HunkPosition  string `json:"hunk_position,omitempty"`
	SuggestedTest string `json:"suggested_test,omitempty"`
	Finding
}

// Propose gives the mutant its stored form. The diff is left out when src is nil, for a mutant
// that has no place in a file.
func (m Mutant) Propose(src []byte) Proposal {
	p := Proposal{
		File: m.File, Line: m.Line, Column: m.Column, ID: m.ID, Type: m.Type, Severity: m.Severity,
		Rationale: m.Rationale, Origin: m.Origin, Rule: m.Rule, SeveritySource: m.SeveritySource,
	}
	p.Original, p.OriginalBase64 = storable(m.Original)
	p.Replacement, p.ReplacementBase64 = storable(m.Replacement)
	if src != nil {
		p.Diff, p.DiffBase64 = storable(m.Diff(m.File, src))
	}
	return p
}

func storable(s string) (text string, exact []byte) {
	if utf8.ValidString(s) {
		return s, nil
	}
	return Text([]byte(s)), []byte(s)
}

func exact(text string, raw []byte) string { return cmp.Or(string(raw), text) }

// longestRationale is in characters.
const longestRationale = 2000

// Brief cuts a rationale short at its limit.
func Brief(rationale string) string {
	if cut := fmt.Sprintf("%.*s", longestRationale, rationale); len(cut) < len(rationale) {
		return cut + "…"
	}
	return rationale
}

// Mutant is the proposal with its metadata and no offset yet; Place finds that.
func (p Proposal) Mutant() Mutant {
	m := Mutant{
		Edit: Edit{
			Line: p.Line, Column: p.Column,
			Original: exact(p.Original, p.OriginalBase64), Replacement: exact(p.Replacement, p.ReplacementBase64),
		},
		File: p.File, Type: cmp.Or(p.Type, Other), Severity: p.Severity, Rationale: Brief(p.Rationale),
		Origin: cmp.Or(p.Origin, FromFile), Rule: p.Rule, SeveritySource: cmp.Or(p.SeveritySource, "file"),
	}
	if m.Severity == "" {
		m.Severity, m.SeveritySource = Medium, "default"
	}
	return m
}

// Place finds the proposal's edit in src. The edit wins where there is also a diff.
func (p Proposal) Place(src []byte) (Edit, error) {
	if e := p.Mutant().Edit; e.Original != "" || p.Diff == "" {
		return Locate(src, e.Line, e.Column, e.Original, e.Replacement)
	}
	return FromDiff(src, exact(p.Diff, p.DiffBase64))
}

// ErrChanged says that a stored mutant has no place in its file any more.
var ErrChanged = errors.New("the code that it changed is no longer in the file")

// Follow is Place for a file that may have changed since the proposal was stored. It looks for
// the same id, since other code may now stand on the old line. Failing that, it takes the old
// place if its line is the same up to the end of the edit, as after a comment was added.
func (p Proposal) Follow(src []byte) (Edit, error) {
	m := p.Mutant()
	if p.ID == "" || m.Original == "" {
		return p.Place(src)
	}
	inPlace, err := Edit{}, ErrChanged
	for _, at := range occurrences(src, 0, len(src), 0, m.Original) {
		e := NewEdit(src, at, at+len(m.Original), m.Replacement)
		if e.ID(p.File, src) == p.ID {
			return e, nil
		}
		start := "\n-" + string(src[LineStart(src, at):min(e.End(), lineEnd(src, at))])
		if e.Line == p.Line && e.Column == p.Column && strings.Contains(exact(p.Diff, p.DiffBase64), start) {
			inPlace, err = e, nil
		}
	}
	return inPlace, err
}

// Judged joins a proposal and its verdict.
func (p Proposal) Judged(v Verdict) Record {
	return Record{
		Proposal: p, Status: v.Status, Reason: v.Reason, Runner: v.Runner,
		CoveringTests: v.CoveringTests, KilledBy: v.KilledBy, Duration: v.Duration.Seconds(), Cached: v.Cached,
	}
}

// Gated is false for a mutant that a gate does not count: the change has neither written it nor let it through.
func (r Record) Gated() bool { return r.CaughtAtBase == nil || *r.CaughtAtBase }

// Survivors returns the records that survived, worst first.
func Survivors(records []Record) []Record {
	found := []Record{}
	for _, r := range records {
		if r.Status == Survived {
			found = append(found, r)
		}
	}
	slices.SortStableFunc(found, func(a, b Record) int {
		return cmp.Or(b.Severity.Weight()-a.Severity.Weight(), cmp.Compare(a.File, b.File), a.Line-b.Line, a.Column-b.Column)
	})
	return found
}

// Prefix returns the records, which are in order, up to the first position that has none. Only
// those are a fair sample of a run that was stopped: quick kills finish before slow survivors.
func Prefix(records []Record) []Record {
	for i, r := range records {
		if r.Position != i+1 && r.Position != 0 {
			return records[:i]
		}
	}
	return records
}
