package engine

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"path"
	"regexp"
	"strings"
	"time"

	"cerebrum/internal/config"
	"cerebrum/internal/coverage"
	"cerebrum/internal/git"
	"cerebrum/internal/mutant"
)

// Fleet has mutants judged on other machines. The engine still proposes them and stores the run.
type Fleet interface {
	// Join starts the job's run, or attaches to it if it is under way, and returns that run's seed.
	Join(ctx context.Context, name string, a Assignment, seed int64, emit func(Event)) (int64, error)
	// RunID identifies the run that was joined.
	RunID() string
	Survey(ctx context.Context, module string) (Survey, error)
	// Judge returns once every task has had its answer. An answer comes again only if it is revised.
	Judge(ctx context.Context, s Survey, tasks <-chan Consignment, answer func(Answer) error) error
	// Leave ends the run as finished, or else cancels it.
	Leave(ctx context.Context, finished bool) error
}

// ErrDetached is the cause that stops a fleet's client and leaves its run going.
var ErrDetached = errors.New("detached")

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

// Survey is what a worker's baseline has found of a module.
type Survey struct {
	Coverage *coverage.Report
	Runner   string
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

// Consignment is tasks in their order. Last says that no more will follow.
type Consignment struct {
	Tasks []Task
	Last  bool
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

// FleetSettings say where a fleet meets. An empty field defers to Temporal's own settings.
type FleetSettings struct {
	Address, Namespace, Profile string
	Queue                       string
	// Patience is how long a client waits for another worker once all have refused its run.
	Patience time.Duration
	Emit     func(Event)
}

var notInName = regexp.MustCompile(`[^\w.-]+`)

// QueueOf names the task queue on which the clones of one repository meet.
func QueueOf(remote git.Remote) string {
	return fmt.Sprintf("cerebrum-%.40s-%.8s", notInName.ReplaceAllString(path.Base(remote.Place), "_"), digest(remote.Place))
}

// veils pairs each of a module's commands with the words that stand for it between machines.
func veils(m config.Module) (pairs [][2]string) {
	for _, c := range [][2]string{{m.Coverage, "coverage"}, {m.Install, "install"}, {m.Test, "test"}, {m.Build, "build"}, {m.Reset, "reset"}} {
		if command := strings.TrimSpace(c[0]); command != "" {
			pairs = append(pairs, [2]string{command, "‹" + c[1] + " command›"})
		}
	}
	return pairs
}

func veil(m config.Module, text string) string {
	var pairs []string
	for _, v := range veils(m) {
		pairs = append(pairs, v[0], v[1])
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

func unveil(m config.Module, text string) string {
	for _, v := range veils(m) {
		text = strings.ReplaceAll(text, v[1], v[0])
	}
	return text
}

func reworded(v mutant.Verdict, change func(string) string) mutant.Verdict {
	v.Reason, v.CoveringTests, v.KilledBy, v.Output = change(v.Reason), change(v.CoveringTests), change(v.KilledBy), change(v.Output)
	return v
}
