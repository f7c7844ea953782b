// Package kill gets a test for a survivor from a model, and proves it.
//
// A reply is untrusted data. The model gives code and a path; this package adds the code to a test
// file, so that no existing line can change, and believes nothing that it has not run.
//
// Each test is proved with all earlier ones in place. A later one may still blind an earlier one, or
// one of the project's own, so kills are tried once more with the whole patch.
package kill

import (
	"context"
	"errors"
	"fmt"
	"maps"

	"cerebrum/internal/model"
	"cerebrum/internal/mutant"
	"cerebrum/internal/preset"
	"cerebrum/internal/syntax"
)

// rounds is how often the model is asked for one survivor.
const rounds = 3

// Files holds the content of test files, by path from the repository's root.
type Files map[string][]byte

func (f Files) with(name string, content []byte) Files {
	more := Files{}
	maps.Copy(more, f)
	more[name] = content
	return more
}

// Survivor is a mutant in the file as it is now.
type Survivor struct {
	mutant.Mutant
	// Source has its path from the repository's root.
	Source *syntax.File
}

// Test is a proved test.
type Test struct {
	// Path is from the repository's root.
	Path, Code string
	// Files are the test files with this test and all before it.
	Files Files
}

// Trial is one run of the build and test commands.
type Trial struct {
	Passed, BuildFailed, CutShort bool
	Output                        string
	// Altered lists the project's files that the commands changed or deleted.
	Altered []string
}

// Job works on the survivors of one module. Try is safe for concurrent use, and Kill is not.
type Job struct {
	Client *model.Client
	// Module is the module's root, and TestCommand its `test`.
	Module      preset.Dir
	TestCommand string
	// Read returns a file of the project, or nil if there is none.
	Read func(name string) []byte
	// CanCreate says why a file that is not there cannot be added.
	CanCreate func(ctx context.Context, name string) error
	// Run runs the suite with other files in place. source is the mutated one.
	Run func(ctx context.Context, files Files, source string) (Trial, error)
	// Repeats is how many more times a failure must repeat, because the suite is flaky.
	Repeats func() int
	Step    func(text string)

	// Tests grows with each proof.
	Tests []Test
}

// files are the test files with the first n tests.
func (j *Job) files(n int) Files {
	if n == 0 {
		return Files{}
	}
	return j.Tests[n-1].Files
}

// Result is what became of a survivor.
type Result struct {
	mutant.Proof
	// Test is the index of the test that kills it, if it is mutant.Proved.
	Test int
}

// Kill finds a test for a survivor: one of those proved so far, or else a new one. An error is fatal.
func (j *Job) Kill(ctx context.Context, s Survivor) (Result, error) {
	if r, settled, err := j.Try(ctx, s); settled || err != nil {
		return r, err
	}
	var rejected []rejection
	r := Result{Proof: mutant.Proof{Outcome: mutant.Unproved}}
	for r.Rounds < rounds {
		j.Step(fmt.Sprintf("%s:%d: asking for a test, round %d of %d", s.File, s.Line, r.Rounds+1, rounds))
		d, err := j.ask(ctx, s, rejected, r.Rounds)
		if cause, skippable := model.CauseOf(err); skippable && cause != string(model.Malformed) && cause != string(model.Truncated) {
			r.Reason = err.Error()
			return r, nil
		} else if r.Rounds++; skippable {
			r.Reason = err.Error()
			continue
		} else if err != nil {
			return r, err
		}
		var fault refusal
		if d.Code != "" {
			j.Step(fmt.Sprintf("%s:%d: proving the test", s.File, s.Line))
			if err := j.add(ctx, s, d); err == nil {
				return j.proved(len(j.Tests)-1, r.Rounds), nil
			} else if !errors.As(err, &fault) {
				return r, err
			}
		}
		if d.Equivalent {
			return Result{Proof: mutant.Proof{Outcome: mutant.ProbablyEquivalent, Reason: d.Difference, Rounds: r.Rounds}}, nil
		}
		if r.Reason, r.Code = fault.reason, d.Code; fault.final {
			break
		}
		rejected = append(rejected, rejection{d, fault})
	}
	return r, nil
}

func (j *Job) proved(test, rounds int) Result {
	return Result{mutant.Proof{Outcome: mutant.Proved, Code: j.Tests[test].Code, Rounds: rounds}, test}
}

// add proves a draft and keeps it. A refusal says why it did not.
func (j *Job) add(ctx context.Context, s Survivor, d draft) error {
	name, content, err := j.place(ctx, s, &d)
	if err != nil {
		return err
	}
	files := j.files(len(j.Tests)).with(name, content)
	if err := j.prove(ctx, s, files); err != nil {
		return err
	}
	j.Tests = append(j.Tests, Test{name, d.Code, files})
	return nil
}

// Try runs the suite on a survivor with the tests that are proved so far. settled is false if it
// survives those too.
func (j *Job) Try(ctx context.Context, s Survivor) (r Result, settled bool, err error) {
	failing := len(j.Tests)
	trial, err := j.onMutant(ctx, s, j.files(failing))
	if err != nil || trial.Passed {
		return r, false, err
	}
	// Tests only add, so the first one with which it fails can be found by halving.
	for passing := -1; failing-passing > 1; {
		middle := (passing + failing + 1) / 2
		t, err := j.onMutant(ctx, s, j.files(middle))
		if err != nil {
			return r, false, err
		}
		if t.Passed {
			passing = middle
		} else {
			failing, trial = middle, t
		}
	}
	for n := j.Repeats(); failing == 0 && n > 0; n-- {
		if again, err := j.onMutant(ctx, s, nil); err != nil || again.Passed {
			return r, false, err
		}
	}
	if failing == 0 && trial.BuildFailed {
		return Result{Proof: mutant.Proof{Outcome: mutant.Stale, Reason: "it no longer builds"}}, true, nil
	} else if failing == 0 {
		return Result{Proof: mutant.Proof{Outcome: mutant.AlreadyCaught, Reason: "the tests on disk already fail with it"}}, true, nil
	}
	var fault refusal
	if err = j.confirm(ctx, s, j.files(failing), trial); errors.As(err, &fault) {
		return Result{Proof: mutant.Proof{Outcome: mutant.Unproved, Reason: "another survivor's test stops it, but " + fault.reason}}, true, nil
	}
	return j.proved(failing-1, 0), true, err
}

// Undoer returns the index of the first test that lets a caught mutant through, or -1 if none does.
// The mutant was caught with that many tests in place.
func (j *Job) Undoer(ctx context.Context, s Survivor, caughtWith int) (int, error) {
	for n := len(j.Tests); n >= caughtWith; n-- {
		trial, err := j.onMutant(ctx, s, j.files(n))
		if err != nil || !trial.Passed && n == len(j.Tests) {
			return -1, err
		} else if !trial.Passed {
			return n, nil
		}
	}
	return caughtWith - 1, nil
}
