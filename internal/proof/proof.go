// Package proof shows that a new test is right, and that it kills a survivor by what the code does. It believes nothing that it has not run.
//
// The test runs alone, where the test tool allows that and it passes so. The caller must then have the judge confirm
// the kill with the whole suite, and with all new tests in place.
package proof

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"cerebrum/internal/judge"
	"cerebrum/internal/mutant"
	"cerebrum/internal/preset"
	"cerebrum/internal/project"
	"cerebrum/internal/syntax"
)

// Files holds content that takes the place of the snapshot's, by path from the repository's root. nil stands for no file.
type Files map[string][]byte

// With is a copy that has one more file.
func (f Files) With(name string, content []byte) Files {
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

// Test is a new test, or several that are proved as one.
type Test struct {
	// Path is from the repository's root. Titles are as in evidence.Test, and with none it is all of the file.
	Path   string
	Titles []string
	// With and Without make the suite have it, and not.
	With, Without Files
}

// Refusal is why a test is not proved. Reason is a clause about the test.
type Refusal struct {
	Reason, Output string
	// Final is set if no other test could do better.
	Final bool
}

func (r Refusal) Error() string { return r.Reason }

// The reasons that callers also give, or look for.
const (
	Blind = "it passes with the bug too, so choose an input for which the two differ"
	Wrong = "it fails on the original code"
	Flaky = "it is flaky: it both passed and failed on the original code"
)

// Prover works in one module. It is safe for concurrent use. An error that is no Refusal is fatal.
type Prover struct {
	Module *project.Module
	Judge  *judge.Judge
	// Usual is about how long the suite takes, or 0.
	Usual time.Duration
}

// run runs the whole suite, or the line that is given.
func (p Prover) run(ctx context.Context, s Survivor, source []byte, tests Files, line string) (judge.Trial, error) {
	trial, err := p.Judge.Try(ctx, judge.Experiment{Files: tests.With(s.Source.Path, source), Source: s.Source.Path, Line: line, Usual: p.Usual})
	trial.Output = p.Module.Project.Secrets.Redact(ansi.Strip(trial.Output))
	return trial, err
}

// OnOriginal runs the whole suite without a survivor.
func (p Prover) OnOriginal(ctx context.Context, s Survivor, tests Files) (judge.Trial, error) {
	return p.run(ctx, s, s.Source.Src, tests, "")
}

// OnMutant runs it with one.
func (p Prover) OnMutant(ctx context.Context, s Survivor, tests Files) (judge.Trial, error) {
	return p.run(ctx, s, s.Apply(s.Source.Src), tests, "")
}

// Prove gives the first of some survivors that a test kills. sample is any mutant of the module.
func (p Prover) Prove(ctx context.Context, t Test, sample Survivor, survivors []Survivor) (killed int, err error) {
	line := judge.Alone(p.Module.Setup, t.Path, t.Titles)
	if line, err = p.passes(ctx, t, sample, line); err != nil {
		return 0, err
	}
	first := error(Refusal{Reason: Blind})
	for i, s := range survivors {
		err := p.kills(ctx, t, s, line)
		if err == nil {
			return i, p.passesAgain(ctx, t, s, line)
		} else if refusal, refused := errors.AsType[Refusal](err); !refused || refusal.Reason != Blind && !refusal.Final && !isAboutTheBug(refusal) {
			return i, err
		} else if errors.Is(first, Refusal{Reason: Blind}) {
			first = err
		}
	}
	return 0, first
}

// passesAgain is for a test that has passed on the original before.
func (p Prover) passesAgain(ctx context.Context, t Test, s Survivor, line string) error {
	trial, err := p.run(ctx, s, s.Source.Src, t.With, line)
	if err == nil && !trial.Passed {
		return Refusal{Reason: Flaky, Output: trial.Output}
	}
	return err
}

// Kills is for a test that has been proved on another survivor.
func (p Prover) Kills(ctx context.Context, t Test, s Survivor) error {
	return p.kills(ctx, t, s, judge.Alone(p.Module.Setup, t.Path, t.Titles))
}

// passes checks a test on the original. It returns the line with which that passed, which is "" for the whole suite.
func (p Prover) passes(ctx context.Context, t Test, s Survivor, line string) (string, error) {
	trial, err := p.run(ctx, s, s.Source.Src, t.With, line)
	if err == nil && !trial.Passed && line != "" {
		// It may need something of the others, or of the whole command.
		return p.passes(ctx, t, s, "")
	}
	if err == nil && trial.Altered != nil {
		// What the suite does without the test is not the test's fault.
		var usual judge.Trial
		usual, err = p.OnOriginal(ctx, s, t.Without)
		trial.Altered = slices.DeleteFunc(trial.Altered, func(name string) bool { return slices.Contains(usual.Altered, name) })
	}
	switch {
	case err != nil:
		return "", err
	case len(trial.Altered) > 0:
		name, _ := preset.Below(p.Module.Setup.Dir.Path, trial.Altered[0])
		return "", Refusal{Reason: fmt.Sprintf("it edits %s when it runs", name)}
	case trial.CutShort:
		return "", Refusal{Reason: "it takes too much time or memory on the original code", Output: trial.Output}
	case !trial.Passed:
		return "", Refusal{Reason: Wrong, Output: trial.Output}
	}
	return line, nil
}

// kills has a test fail on one text of a disguise, and then pass on the other.
func (p Prover) kills(ctx context.Context, t Test, s Survivor, line string) error {
	refusal := Refusal{Reason: "it cannot be shown not to read the source, since no comment could be added to that", Final: true}
	for _, d := range disguises(s) {
		onMutant, err := p.run(ctx, s, d.mutated, t.With, line)
		if err != nil {
			return err
		} else if onMutant.Passed {
			return p.whyPassed(ctx, t, s, line)
		}
		onOriginal, err := p.run(ctx, s, d.original, t.With, line)
		if err != nil {
			return err
		} else if onOriginal.Passed {
			return p.repeats(ctx, t, s, line, onMutant)
		}
		if err := p.passesAgain(ctx, t, s, line); err != nil {
			return err
		}
		usual, err := p.run(ctx, s, d.original, t.Without, "")
		if err != nil || usual.Passed {
			return cmp.Or(err, error(Refusal{Reason: reads, Output: onOriginal.Output}))
		}
		refusal = Refusal{"it cannot be shown not to read the source, since the suite fails once a comment is added to that", usual.Output, true}
	}
	return refusal
}

const reads = "it reads the source text, or is flaky: its result changed when code that never runs was added"

// whyPassed is for a test that has passed with the bug in disguise.
func (p Prover) whyPassed(ctx context.Context, t Test, s Survivor, line string) error {
	plain, err := p.run(ctx, s, s.Apply(s.Source.Src), t.With, line)
	if err != nil || plain.Passed {
		return cmp.Or(err, error(Refusal{Reason: Blind}))
	}
	return Refusal{Reason: reads}
}

// repeats checks a failure with the bug. Where the whole suite is flaky, it must come again.
func (p Prover) repeats(ctx context.Context, t Test, s Survivor, line string, trial judge.Trial) (err error) {
	err = testFailed(s, t, trial)
	for n := p.Judge.Repeats(); n > 0 && err == nil; n-- {
		if trial, err = p.run(ctx, s, s.Apply(s.Source.Src), t.With, line); err == nil && trial.Passed {
			return Refusal{Reason: "its failure with the bug did not repeat"}
		}
	}
	return err
}

const withTheBug = "with the bug it "

func isAboutTheBug(r Refusal) bool { return strings.HasPrefix(r.Reason, withTheBug) }

// testFailed returns a refusal unless a test ran and failed.
func testFailed(s Survivor, t Test, trial judge.Trial) error {
	switch {
	case trial.CutShort:
		return Refusal{Reason: withTheBug + "runs out of time or memory, and no assertion fails", Output: trial.Output}
	case trial.BuildFailed || preset.CompileFailure(trial.Output, s.Source.Path) != "" || preset.CompileFailure(trial.Output, t.Path) != "" || preset.LoadFailure(trial.Output):
		return Refusal{Reason: withTheBug + "fails to compile or load, and no test fails; move all work into the test's body", Output: trial.Output}
	}
	return nil
}
