package kill

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"cerebrum/internal/event"
	"cerebrum/internal/model"
	"cerebrum/internal/mutant"
	"cerebrum/internal/preset"
	"cerebrum/internal/project"
	"cerebrum/internal/proof"
	"cerebrum/internal/testedit"
)

const (
	// rounds is how many of the model's tests are refused before a gap is given up, and bugsShown how many of its survivors a prompt has.
	rounds    = 3
	bugsShown = 8
)

// writer gets tests from the model. It is safe for concurrent use.
type writer struct {
	client   *model.Client
	prover   proof.Prover
	added    *additions
	outcomes *outcomes
	events   event.Sink
}

// write returns a test that kills one of some survivors, or else settles at least one of them. An error is fatal.
func (w *writer) write(ctx context.Context, gap []placed) (*test, error) {
	if t, err := w.paidFor(ctx, gap); t != nil || err != nil {
		return t, err
	}
	var rejected []rejection
	var last rejection
	for round := 1; round <= rounds; round++ {
		w.events.Step(fmt.Sprintf("%s:%d: asking for a test, round %d of %d", gap[0].File, gap[0].Line, round, rounds))
		d, err := w.ask(ctx, gap, rejected, round-1)
		switch cause, skippable := model.CauseOf(err); {
		case skippable && cause != string(model.Malformed) && cause != string(model.Truncated):
			w.outcomes.refuse(gap, last.Code, round-1, proof.Refusal{Reason: err.Error()})
			return nil, nil
		case skippable:
			last.Refusal = proof.Refusal{Reason: err.Error()}
			continue
		case err != nil:
			return nil, err
		}
		var t *test
		if last.draft = d; d.Code != "" {
			t, err = w.try(ctx, d, d.arguedLast(gap))
		}
		if err != nil && !errors.As(err, &last.Refusal) {
			return nil, err
		}
		argued := d.argued(gap)
		for _, m := range argued {
			w.outcomes.note(m.Wanted, mutant.Proof{Outcome: mutant.ProbablyEquivalent, Reason: d.Difference, Rounds: round})
		}
		if t != nil {
			t.rounds = round
		}
		if t != nil || argued != nil {
			return t, nil
		} else if rejected = append(rejected, last); last.Final || round == rounds {
			w.outcomes.refuse(gap, d.Code, round, last.Refusal)
			return nil, nil
		}
	}
	w.outcomes.refuse(gap, last.Code, rounds, last.Refusal)
	return nil, nil
}

// paidFor tries a test that an earlier release has proved for one of the survivors. Its prompt was another, so the reply cache cannot give it.
func (w *writer) paidFor(ctx context.Context, gap []placed) (*test, error) {
	i := slices.IndexFunc(gap, func(m placed) bool { return m.Proof.Outcome == mutant.Proved && m.Proof.Gap == "" })
	if i < 0 {
		return nil, nil
	}
	stored := gap[i].Proof
	t, err := w.try(ctx, draft{Code: stored.Code, File: w.fromModule(w.prover.Module.Project.InRepo(stored.TestFile))}, gap[i:i+1])
	if errors.As(err, new(proof.Refusal)) {
		return nil, nil
	}
	return t, err
}

// try places a draft, and proves it on one of some survivors.
func (w *writer) try(ctx context.Context, d draft, gap []placed) (*test, error) {
	m := w.prover.Module
	w.events.Step(fmt.Sprintf("%s:%d: proving the test", gap[0].File, gap[0].Line))
	rel := path.Clean(strings.ReplaceAll(strings.TrimSpace(d.File), `\`, "/"))
	if !filepath.IsLocal(rel) || !preset.HoldsTests(rel, gap[0].survivor.Source.Path) {
		return nil, proof.Refusal{Reason: fmt.Sprintf("it would edit %.200q, which is no test file; only tests may be added", d.File)}
	}
	t := &test{path: path.Join(m.Setup.Dir.Path, rel), gap: gap}
	if m.View.Snapshot.Hash(t.path) == "" {
		if err := m.View.Snapshot.CanAdd(ctx, t.path); err != nil {
			return nil, proof.Refusal{Reason: fmt.Sprintf("it cannot go in %.200q: %v", d.File, err)}
		}
	}
	old := w.added.original(m, t.path)
	t.draft = testedit.Draft{Code: d.Code, Beside: firstWord(old, d.Beside), Inherited: inherited(m, gap[0].survivor.Source.Path, t.path)}
	var err error
	if t.content, t.code, err = testedit.Add(t.path, old, t.draft); err != nil {
		return nil, proof.Refusal{Reason: err.Error()}
	}
	t.titles = titlesOf(t.path, old, t.content)
	survivors := make([]proof.Survivor, len(gap))
	for i, member := range gap {
		survivors[i] = member.survivor
	}
	killed, err := w.prover.Prove(ctx, w.added.alone(m.View, t), survivors[0], survivors)
	if err != nil {
		return nil, err
	}
	t.killed = gap[killed]
	return t, nil
}

// firstWord is the offset at which a line's code starts, or 0 if there is no such line.
func firstWord(src []byte, line int) int {
	at, exists := mutant.LineOffset(src, line)
	if !exists {
		return 0
	}
	return len(src) - len(bytes.TrimLeft(src[at:], " \t"))
}

// inherited reports the functions that a source's test files declare, but for one. It reads them now, since the view may move on.
func inherited(m *project.Module, source, except string) func(string) bool {
	const searched = 200
	declared := map[string]bool{}
	names := slices.DeleteFunc(m.TestFiles(), func(name string) bool { return name == except || path.Ext(name) != path.Ext(source) })
	for _, name := range names[:min(len(names), searched)] {
		text, _ := m.View.Snapshot.Read(name) // It is listed.
		for _, found := range method.FindAllSubmatch(text, -1) {
			declared[string(found[1])] = true
		}
	}
	return func(name string) bool { return declared[name] }
}

var method = regexp.MustCompile(`(?m)^\s+(?:async )?def (\w+)`)
