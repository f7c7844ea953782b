package fleet

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"strings"
	"time"

	"cerebrum/internal/config"
	"cerebrum/internal/coverage"
	"cerebrum/internal/mutant"
)

// Assignment says which code a run tests, and how. It holds no command and no address: a worker
// takes those from the commit and from its own clone.
type Assignment struct {
	Commit string
	// Dir is the project's root in the repository, and Config the name of its config there, if any.
	Dir, Config string
	// Alias is the name of the client's directory, after which detected modules are named.
	Alias  string
	Module string
	// Paths, from the project's root, and the merge base Base narrow the run.
	Paths   []string
	Base    string
	Runner  string
	Jobs    int
	NoCache bool
}

// Baseline is what a worker's baseline has found of a module.
type Baseline struct {
	Coverage        *coverage.Report
	Runner, Sandbox string
	// Shares is set if the runner shares a build or a trace between the mutants of a batch.
	Shares bool
	// Jobs is how many mutants the worker tests at once, and Machines how many workers there are.
	Jobs, Machines int
	Pace           time.Duration
}

// Task is a mutant for a worker.
type Task struct {
	Module string
	// Path is from the repository's root, and Hash identifies the text that Edit is for.
	Path, Hash string
	ID         string
	Edit       mutant.Edit
	Uncovered  bool
	// Audits, if set, is a verdict to check with the command runner. The answer has no status if it holds.
	Audits mutant.Status
}

// Key identifies a task in its run.
func (t Task) Key() uint64 {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %d %q %q %t %q", t.Module, t.Path, t.Edit.Offset, t.Edit.Original, t.Edit.Replacement, t.Uncovered, t.Audits))
	return binary.BigEndian.Uint64(sum[:])
}

// Answer is a task's verdict.
type Answer struct {
	Key     uint64
	Verdict mutant.Verdict
	// Revised marks one that replaces a kill on which a later control cast doubt.
	Revised bool
	// Retired says that the worker's fast runner has handed over the whole module.
	Retired bool
}

// masks gives two replacers: one puts words in the place of a module's commands, which no text between machines
// may hold, and one puts the commands back.
func masks(m config.Module) (mask, unmask func(string) string) {
	var there, back []string
	for _, c := range [][2]string{{m.Coverage, "coverage"}, {m.Install, "install"}, {m.Test, "test"}, {m.Build, "build"}, {m.Reset, "reset"}} {
		if command := strings.TrimSpace(c[0]); command != "" {
			words := "‹" + c[1] + " command›"
			there, back = append(there, command, words), append(back, words, command)
		}
	}
	return strings.NewReplacer(there...).Replace, strings.NewReplacer(back...).Replace
}

// namesShown is how many files a message lists.
const namesShown = 5
