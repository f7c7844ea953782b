package judge

import (
	"math"
	"slices"
	"sync"

	"cerebrum/internal/evidence"
	"cerebrum/internal/judge/traced"
)

const (
	// falseKillRisk is the chance, for each kill under a flaky suite, that confirmation accepts.
	falseKillRisk = 0.001
	maxRepeats    = 12
)

// trust is what the controls have shown of the suite.
type trust struct {
	// controls counts those by the commands, and failures those of them that failed.
	controls, failures int
	// flaky: it has failed and then passed, with nothing changed.
	flaky bool
	// fragile: a mutant has left a worktree in a state that failed it.
	fragile bool
	// unsteady: a control by the commands has failed, for no known cause.
	unsteady bool
}

// repeats is how many more times a mutant must fail before flakiness is ruled out as the cause.
func (t trust) repeats() int {
	if !t.flaky {
		return 0
	}
	// The few controls of a short run can flatter a suite, so assume one failure in three at best.
	rate := max(1.0/3, float64(t.failures+1)/float64(t.controls+2))
	return min(maxRepeats, int(math.Ceil(math.Log(falseKillRisk)/math.Log(rate)))-1)
}

// ledger holds every kill that a later control could still take back, with what the controls have shown.
// Looking and noting are one step here, so that no kill slips past a control that fails meanwhile.
type ledger struct {
	mu    sync.Mutex
	known trust
	// failures were taken for verdicts on one run of the commands.
	failures []Job
	// kills are those of the fast runner.
	kills []Job
	// setAside lists the tests that have both failed and passed under the fast runner.
	setAside []evidence.TestID
	// stumbled names the tests that have failed in a control by the commands.
	stumbled []string
	// retired is set once the fast runner has lost the module.
	retired bool
	// doubted must be judged again.
	doubted []Job
}

func (l *ledger) trust() trust {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.known
}

// learn changes what is known, and returns what was.
func (l *ledger) learn(change func(*trust)) (before trust) {
	l.mu.Lock()
	defer l.mu.Unlock()
	before = l.known
	change(&l.known)
	if l.known.flaky {
		l.doubted, l.failures = append(l.doubted, l.failures...), nil
	}
	return before
}

// count notes a control by the commands.
func (l *ledger) count(passed bool) {
	l.learn(func(t *trust) {
		t.controls++
		if !passed {
			t.failures++
		}
	})
}

// noteFailure reports false if one failure of the commands is not enough for a verdict.
func (l *ledger) noteFailure(job Job) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.known.flaky || l.known.fragile {
		return false
	}
	l.failures = append(l.failures, job)
	return true
}

// noteKill reports false if a kill by the fast runner cannot stand.
func (l *ledger) noteKill(test evidence.TestID, job Job) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.retired || slices.Contains(l.setAside, test) {
		return false
	}
	l.kills = append(l.kills, job)
	return true
}

// putAside refuses any more kills by a flaky test, and reports whether that is news. If so it takes back all
// kills, since whatever failed that test may have failed others too.
func (l *ledger) putAside(test evidence.TestID) bool {
	l.learn(func(t *trust) { t.flaky = true })
	l.mu.Lock()
	defer l.mu.Unlock()
	if slices.Contains(l.setAside, test) {
		return false
	}
	l.setAside = append(l.setAside, test)
	l.doubted, l.kills = append(l.doubted, l.kills...), nil
	return true
}

func (l *ledger) isAside(test evidence.TestID) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Contains(l.setAside, test)
}

// excuses reports whether a test that has been set aside may be the one that a command's output shows as failed.
// shown is "" if it shows none.
func (l *ledger) excuses(shown string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.ContainsFunc(l.setAside, func(test evidence.TestID) bool { return shown == "" || traced.Shows(shown, test) })
}

// retire takes back every kill of the fast runner, and refuses any more. It reports whether that is news.
func (l *ledger) retire() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	news := !l.retired
	l.retired = true
	l.doubted, l.kills = append(l.doubted, l.kills...), nil
	return news
}

func (l *ledger) isRetired() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.retired
}

func (l *ledger) doubt(jobs []Job) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.doubted = append(l.doubted, jobs...)
}

// takeDoubted hands over, in order, each doubted job that can be revised.
func (l *ledger) takeDoubted() []Job {
	l.mu.Lock()
	defer l.mu.Unlock()
	jobs := slices.DeleteFunc(l.doubted, func(job Job) bool { return job.Key == 0 })
	l.doubted = nil
	slices.SortFunc(jobs, func(a, b Job) int { return a.Key - b.Key })
	return slices.Compact(jobs)
}

func (l *ledger) noteStumble(test string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.stumbled = append(l.stumbled, test)
}

func (l *ledger) forgetStumbles() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.stumbled = nil
}

// Stumbled names the tests that have been seen to fail on unmutated code.
func (j *Judge) Stumbled() []string {
	j.ledger.mu.Lock()
	defer j.ledger.mu.Unlock()
	names := slices.Clone(j.ledger.stumbled)
	for _, test := range j.ledger.setAside {
		names = append(names, test.Name)
	}
	return names
}
