// Package grade measures code reviewers on planted bugs.
//
//	build cases -> each reviewer answers each -> score
//
// Each bug has a harmless twin, since a reviewer that flags everything catches everything. A
// reviewer is given a Change, which holds no label. Everyone, the references without skill too, is
// scored by the same rule, and a failure to answer is never read as "no bug".
package grade

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"cerebrum/internal/mutant"
)

// The kinds of case. A commit case falls back to a function that is presented as new. So is one whose past fix is undone.
const (
	Edit     = "edit"
	Commit   = "commit"
	Function = "new-function"
	Fix      = "fix"
)

// What the tests make of a bug.
const (
	Killed = "killed"
	Missed = "missed"
	// MissedProved is a missed bug for which a test has been proved, so that it is certainly one.
	MissedProved = "missed-proved"
)

// Versions is a file before and after a change. nil stands for no file.
type Versions struct {
	Before []byte `json:"before"`
	After  []byte `json:"after"`
}

// Change is all that a reviewer learns of a case, beside the project's other files. Its paths are
// from the root of the case's repository.
type Change map[string]Versions

// Label is what a reviewer must not learn.
type Label struct {
	Name string `json:"case"`
	Bug  bool   `json:"bug"`
	Kind string `json:"kind"`
	// Operator is the kind of a bug, or of a control's rewrite.
	Operator  string          `json:"operator"`
	Severity  mutant.Severity `json:"severity,omitempty"`
	Rationale string          `json:"rationale,omitempty"`
	// Tests is "" for a control, or if none were run.
	Tests string `json:"tests,omitempty"`
	// Doubtful marks a bug that no test kills, and that was not seen to make any value differ. It counts in no rate but its own.
	Doubtful bool `json:"doubtful,omitempty"`
	// Subject is that of its commit.
	Subject string `json:"subject,omitempty"`
	// Group is the commit or the function. Cases that share one are not independent.
	Group string `json:"group"`
	// Twin names a bug's control, if it has one.
	Twin string `json:"twin,omitempty"`
	// File, Line and LastLine are where the edit lies, in the new version. Diff is that edit alone.
	File     string `json:"file"`
	Line     int    `json:"line"`
	LastLine int    `json:"last_line"`
	Diff     string `json:"diff,omitempty"`
}

// Case is a change with its label.
type Case struct {
	Label
	Change Change `json:"change"`
}

// Shuffle puts cases in an order, and gives them names, that say nothing of them. The salt keeps
// the names of one set of cases from those of another.
func Shuffle(cases []Case, seed int64, salt string) {
	rand.New(rand.NewPCG(uint64(seed), 1)).Shuffle(len(cases), func(i, j int) { cases[i], cases[j] = cases[j], cases[i] })
	names := map[string]string{}
	for i, c := range cases {
		sum := sha256.Sum256(fmt.Appendf(nil, "%d %s %d", seed, salt, i))
		names[c.Name] = fmt.Sprintf("case-%x", sum[:5])
	}
	for i, c := range cases {
		cases[i].Name, cases[i].Twin = names[c.Name], names[c.Twin]
	}
}

// Distinct leaves one of each set of controls that are the same change, and makes that the twin of all their bugs.
func Distinct(cases []Case) (kept []Case) {
	first, names := map[[sha256.Size]byte]string{}, map[string]string{}
	for _, c := range cases {
		if !c.Bug {
			text, _ := json.Marshal(c.Change) // Bytes always encode.
			sum := sha256.Sum256(text)
			first[sum] = cmp.Or(first[sum], c.Name)
			names[c.Name] = first[sum]
		}
	}
	for _, c := range cases {
		if c.Twin = names[c.Twin]; c.Bug || names[c.Name] == c.Name {
			kept = append(kept, c)
		}
	}
	return kept
}

// counted are the cases that make a reviewer's rates.
func counted(cases []Case) []Case {
	return slices.DeleteFunc(Distinct(cases), func(c Case) bool { return c.Doubtful })
}

// Paths lists the changed files in order.
func (c Change) Paths() []string { return slices.Sorted(maps.Keys(c)) }

// Diff is the change as a unified diff.
func (c Change) Diff() string {
	var b strings.Builder
	for _, name := range c.Paths() {
		b.WriteString(mutant.FileDiff(name, c[name].Before, c[name].After))
	}
	return b.String()
}

// lines says which lines a change adds to a file and which it removes, by their numbers.
type lines struct{ added, removed map[int]string }

func (v Versions) lines() lines {
	l := lines{map[int]string{}, map[int]string{}}
	before := string(v.Before)
	diff, _ := udiff.ToUnifiedDiff("", "", before, udiff.Lines(before, string(v.After)), 0) // The edits are its own.
	shift := 0
	for _, hunk := range diff.Hunks {
		old := hunk.FromLine
		for _, line := range hunk.Lines {
			switch line.Kind {
			case udiff.Insert:
				l.added[old+shift], shift = line.Content, shift+1
			case udiff.Delete:
				l.removed[old], old, shift = line.Content, old+1, shift-1
			default:
				old++
			}
		}
	}
	return l
}

// size is the bytes of all lines that are added or removed.
func (c Change) size() (size int) {
	for _, v := range c {
		l := v.lines()
		for _, text := range slices.Concat(slices.Collect(maps.Values(l.added)), slices.Collect(maps.Values(l.removed))) {
			size += len(text)
		}
	}
	return size
}
