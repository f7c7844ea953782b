package kill

import (
	"fmt"
	"strings"
	"sync"

	"github.com/charmbracelet/x/ansi"

	"cerebrum/internal/mutant"
	"cerebrum/internal/proof"
	"cerebrum/internal/runner/host"
	"cerebrum/internal/session"
)

// Attempt is a survivor with what was found for it.
type Attempt struct {
	ID    string `json:"id"`
	RunID string `json:"run_id"`
	File  string `json:"file"`
	Line  int    `json:"line"`
	mutant.Proof
}

// outputKept is how many lines of a refused test's output are.
const outputKept = 25

// outcomes holds what has become of each survivor. It is safe for concurrent use.
type outcomes struct {
	redact func(string) string
	mu     sync.Mutex
	byID   map[string]Attempt
}

func newOutcomes(s *session.Session) *outcomes {
	return &outcomes{redact: s.Project.Secrets.Redact, byID: map[string]Attempt{}}
}

// note puts an outcome in the place of any earlier one.
func (o *outcomes) note(w Wanted, p mutant.Proof) {
	o.mu.Lock()
	defer o.mu.Unlock()
	p.Reason, p.Output = o.redact(p.Reason), lastLines(o.redact(p.Output))
	o.byID[w.ID] = Attempt{w.ID, w.RunID, w.File, w.Line, p}
}

func lastLines(output string) string {
	return fmt.Sprintf("%.4000s", host.LastLines(ansi.Strip(output), outputKept))
}

func (o *outcomes) has(id string) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	_, found := o.byID[id]
	return found
}

// refuse leaves unproved those of a gap's survivors that have no outcome.
func (o *outcomes) refuse(gap []placed, code string, rounds int, why proof.Refusal) {
	for _, m := range gap {
		if !o.has(m.ID) {
			o.note(m.Wanted, mutant.Proof{Outcome: mutant.Unproved, Reason: why.Reason, Output: why.Output, Code: code, Rounds: rounds})
		}
	}
}

// list is in the order of the survivors.
func (o *outcomes) list(wanted []Wanted) []Attempt {
	all := []Attempt{}
	for _, w := range wanted {
		if a, found := o.byID[w.ID]; found {
			all = append(all, a)
		}
	}
	return all
}

// notASurvivor is the outcome for one on which the judge now gives another verdict.
func notASurvivor(v mutant.Verdict) mutant.Proof {
	switch {
	case v.Status.Caught():
		return mutant.Proof{Outcome: mutant.AlreadyCaught, Reason: "the tests on disk already fail with it"}
	case v.Status == mutant.BuildError:
		return mutant.Proof{Outcome: mutant.Stale, Reason: "it no longer builds"}
	}
	return mutant.Proof{Outcome: mutant.Unproved, Reason: strings.TrimSpace("it is no survivor now. " + v.Reason)}
}
