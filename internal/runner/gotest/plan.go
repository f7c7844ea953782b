package gotest

import (
	"cmp"
	"slices"
	"time"

	"cerebrum/internal/runner/fast"
	"cerebrum/internal/runner/gotest/schema"
)

const (
	// singlesShare bounds the time spent on single tests, as a share of that of the suites after them.
	singlesShare = 0.4
	// bystanderTime is how long the tests that do not reach a mutant may always take.
	bystanderTime = 100 * time.Millisecond
	// mostSkipped keeps the list of skipped tests within what one argument can hold.
	mostSkipped = 1000
)

var failFast = []string{"-test.failfast"}

// reach is what a suite's trace says of one mutant.
type reach struct {
	// whole and apart are as in binary.
	whole, apart int64
	tests        []*test
}

func (bin *binary) reach(m *schema.Mutant) (r reach) {
	for _, probe := range m.Reach {
		if r.whole += bin.whole[probe]; bin.tests == nil {
			continue
		}
		r.apart += bin.apart[probe]
		for _, t := range bin.reaching[probe] {
			if len(m.Reach) == 1 || !slices.Contains(r.tests, t) {
				r.tests = append(r.tests, t)
			}
		}
	}
	return r
}

// plan lists the trials for a mutant: the likeliest killers alone, then each suite that reaches it,
// in its own order, and last the tests that build or read the source.
// doubt says why passing them all would not make it a survivor.
func (b *batch) plan(m *schema.Mutant, lastKiller string) (trials []trial, doubt string) {
	var singles, suites, readers []trial
	var budget time.Duration
	doubt = b.blind
	for _, bin := range b.binaries {
		leftOut, r := b.leftOut(bin), bin.reach(m)
		if len(leftOut) > 0 && bin.mayReach(leftOut, r) {
			doubt = cmp.Or(doubt, "a flaky test reaches it")
		}
		for _, t := range bin.readers {
			if slices.Contains(leftOut, t.name) {
				doubt = cmp.Or(doubt, "a flaky test may reach it")
			} else {
				readers = append(readers, trial{binary: bin, test: t, mutant: m, flags: failFast})
			}
		}
		if bin.readsSource {
			readers = append(readers, trial{binary: bin, mutant: m, flags: failFast})
		}
		if bin.readsSource || r.whole == 0 {
			continue
		}
		suite := trial{binary: bin, mutant: m, flags: failFast, skipped: bin.slowBystanders(m, r)}
		suites, budget = append(suites, suite), budget+time.Duration(singlesShare*float64(suite.cost()))
		for _, t := range r.tests {
			// Where the counts differ, what a test does here depends on the tests before it.
			if t.alone && r.whole == r.apart && !m.SetsGlobal && !slices.Contains(leftOut, t.name) {
				singles = append(singles, trial{binary: bin, test: t, mutant: m, flags: failFast})
			}
		}
	}
	b.rank(singles, lastKiller)
	for _, t := range singles {
		if t.cost() <= budget || t.test.name == lastKiller {
			trials, budget = append(trials, t), budget-t.cost()
		}
	}
	slices.SortStableFunc(suites, func(x, y trial) int { return cmp.Compare(x.cost(), y.cost()) })
	return slices.Concat(trials, suites, readers), doubt
}

// slowBystanders lists the tests that are not run for a mutant. A test that does not reach it can
// still fail from what it left behind in an earlier one. So the quick ones are run all the same,
// and every one is if there is a sign of such state: in the mutant's function, or in the trace.
func (bin *binary) slowBystanders(m *schema.Mutant, r reach) []*test {
	if bin.tests == nil || m.LeavesState || r.whole > r.apart {
		return nil
	}
	return bin.slowOthers(r.tests)
}

// slowOthers lists the tests, apart from the wanted ones, that are too slow to run in passing. There
// are none if any test needs another to run first.
func (bin *binary) slowOthers(wanted []*test) (slow []*test) {
	var spent time.Duration
	kept := map[*test]bool{}
	for _, t := range wanted {
		kept[t] = true
	}
	for _, t := range bin.tests { // Quickest first.
		if !t.alone {
			return nil
		}
		if !kept[t] {
			if spent += t.share; spent > bystanderTime {
				slow = append(slow, t)
			}
		}
	}
	return slow[max(0, len(slow)-mostSkipped):]
}

// mayReach reports whether one of the named tests reaches a mutant, or is not known not to.
func (bin *binary) mayReach(names []string, r reach) bool {
	return bin.tests == nil || slices.ContainsFunc(bin.tests, func(t *test) bool {
		return slices.Contains(names, t.name) && (!t.alone || slices.Contains(r.tests, t))
	})
}

type attemptKey struct {
	function any
	test     *test
}

type attempts struct{ runs, kills int }

// rank sorts tests by their chance to kill for the time that they take. The chance is the test's
// record on the same function's mutants.
func (b *batch) rank(singles []trial, lastKiller string) {
	b.learning.Lock()
	defer b.learning.Unlock()
	worth := map[*test]float64{}
	for _, t := range singles {
		past := b.record[attemptKey{t.mutant.Function(), t.test}]
		if worth[t.test] = (float64(past.kills) + 0.3) / float64(past.runs+1) / t.cost().Seconds(); t.test.name == lastKiller {
			worth[t.test] = 1e12
		}
	}
	slices.SortStableFunc(singles, func(x, y trial) int { return cmp.Compare(worth[y.test], worth[x.test]) })
}

// learn notes whether a test killed a mutant.
func (b *batch) learn(m *schema.Mutant, t *test, killed bool) {
	b.learning.Lock()
	defer b.learning.Unlock()
	key := attemptKey{m.Function(), t}
	past := b.record[key]
	if past.runs++; killed {
		past.kills++
	}
	b.record[key] = past
}

// covering names the tests that reach a mutant, or the package where its tests run as one.
func (b *batch) covering(m *schema.Mutant) string {
	var names []string
	for _, bin := range b.binaries {
		r := bin.reach(m)
		names = slices.Concat(names, testNames(r.tests), testNames(bin.readers))
		if bin.readsSource || r.tests == nil && r.whole > 0 {
			names = append(names, bin.ImportPath)
		}
	}
	return fast.Covering(names)
}

// pace assumes that one mutant in four survives, and that one which is handed over takes a second
// more than the suites do.
func (b *batch) pace() time.Duration {
	var total time.Duration
	for _, m := range b.byEdit {
		if m.Unplaced != "" {
			total += time.Second
		}
		for _, bin := range b.binaries {
			for _, t := range bin.readers {
				total += t.cost / 4
			}
			if m.Unplaced != "" {
				total += bin.cost
			} else if r := bin.reach(m); m.Placed() && r.whole > 0 {
				total += 5*time.Millisecond + trial{binary: bin, skipped: bin.slowBystanders(m, r)}.cost()/4
			}
		}
	}
	return total / time.Duration(max(1, len(b.byEdit)))
}
