// Package evidence is what a trace of the unmutated suite has shown of each test, in one shape for
// every language. It is data only. Paths are from the repository's root.
package evidence

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

// TestID names a test. Suite is its package or file, and Name is what its tool calls it. Name is ""
// for what runs outside every test, and for a suite whose tests cannot be told apart.
type TestID struct {
	Suite string `json:"suite"`
	Name  string `json:"name"`
}

// String is its name, or else its suite's.
func (id TestID) String() string { return cmp.Or(id.Name, id.Suite) }

// Test is what one test did without a mutant.
type Test struct {
	ID   TestID        `json:"id"`
	Took time.Duration `json:"nanoseconds"`
	// Files hold its own code, with that of its suite. Title is the name that it has there: that of its
	// function, or the text that it is declared with.
	Files []string `json:"files,omitempty"`
	Title string   `json:"title,omitempty"`
	// Executed gives, by watched file, the lines at which it was seen to run, in order. They include one in
	// each function that it entered.
	Executed map[string][]int `json:"executed,omitempty"`
	// Loaded lists the sources whose load-time code ran in its process before it ended, and Read
	// the files that it opened as data.
	Loaded []string `json:"loaded,omitempty"`
	Read   []string `json:"read,omitempty"`
	// Opaque is set if it may have done more than the trace saw, as by starting a process.
	Opaque bool `json:"opaque,omitempty"`
	// Leaves is set if it may leave something that a later test of its process could find.
	Leaves bool `json:"leaves,omitempty"`
	// Pure is set if, beyond that, none of the code that it ran even names something that could keep state unseen.
	Pure bool `json:"pure,omitempty"`
}

// With adds what another trace has seen of the same test.
func (t Test) With(more Test) Test {
	t.Executed, t.Opaque, t.Leaves = joined(t.Executed, more.Executed), t.Opaque || more.Opaque, t.Leaves || more.Leaves
	t.Loaded, t.Read = Union(t.Loaded, more.Loaded), Union(t.Read, more.Read)
	return t
}

func joined(a, b map[string][]int) map[string][]int {
	all := map[string][]int{}
	maps.Copy(all, a)
	for file, lines := range b {
		all[file] = Union(all[file], lines)
	}
	return all
}

// Union is the sorted set of all that some lists hold.
func Union[T cmp.Ordered](lists ...[]T) []T {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(lists...))))
}

// Suite is a module's tests, in the order in which they run.
type Suite struct {
	// Runner names the runner that traced them.
	Runner string `json:"runner"`
	Tests  []Test `json:"tests"`
	// Took is about how long the test command takes.
	Took time.Duration
	// Watched lists the sources of which Executed knows.
	Watched []string
	// AllLoads is set if Loaded also has the files that are not watched.
	AllLoads bool
	// OneProcess is set if all tests share a process. Otherwise those of each suite do.
	OneProcess bool
	// ByFunction is set if a test counts as reaching a mutant when it only enters its function.
	ByFunction bool
	// Partial is set if a verdict may rest on more than these tests show, such as a build of the module's own.
	Partial bool
}

// AnyLine stands, in Trail.Entered, for every function of a file.
const AnyLine = 0

// Trail is what the tests did with a mutant, which may have led them where no trace has been.
type Trail struct {
	// Entered gives, by watched file, a line of each function that ran in the tests that reached the mutant.
	Entered map[string][]int
	// Contained is set if it left nothing that another test could find.
	Contained bool
}

// With adds the trail of more tests. Nil stands for one that is not known.
func (t *Trail) With(more *Trail) *Trail {
	if t == nil || more == nil {
		return nil
	}
	return &Trail{joined(t.Entered, more.Entered), t.Contained && more.Contained}
}

// Reach is what a runner's plan says of one mutant.
type Reach struct {
	// Tests can see it.
	Tests []TestID
	// Wider is set if others may too, which the trace cannot name.
	Wider bool
}
