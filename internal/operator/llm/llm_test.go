package llm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"testing"

	"cerebrum/internal/model"
	"cerebrum/internal/model/modeltest"
	"cerebrum/internal/mutant"
	"cerebrum/internal/syntax"
)

const shop = `package shop

func Total(price, count int) int {
	if count < 0 {
		return 0
	}
	fee := 2 // cerebrum:ignore set by contract
	total := price*count +
		fee*count
	return total + total/10
}
`

// operator asks a loopback server about files that all hold src.
func operator(t *testing.T, src string, handler modeltest.Handler) (*Operator, *modeltest.Server) {
	t.Helper()
	s := modeltest.Start(modeltest.Config{}, handler)
	t.Cleanup(s.Close)
	return &Operator{
		Client: model.New(model.Options{APIKey: "dummy-key", BaseURL: s.URL, BudgetUSD: 5, CacheDir: t.TempDir()}),
		Open:   func(file string) (*syntax.File, error) { return syntax.Parse(file, []byte(src)), nil },
	}, s
}

func says(text string) modeltest.Handler {
	return func(modeltest.Request) modeltest.Reply { return modeltest.Reply{Text: text} }
}

// target is the first occurrence of statement in src.
func target(file, src, statement string) Target {
	at := strings.Index(src, statement)
	return Target{File: file, Line: 1 + strings.Count(src[:at], "\n"), Start: at, End: at + len(statement)}
}

func shopTargets() []Target {
	return []Target{
		target("shop.go", shop, "return total + total/10"),
		target("shop.go", shop, "if count < 0"),
		target("shop.go", shop, "total := price*count +\n\t\tfee*count"),
	}
}

func propose(t *testing.T, o *Operator, targets []Target) []Proposal {
	t.Helper()
	var proposals []Proposal
	for p, err := range o.Propose(t.Context(), targets) {
		if err != nil {
			t.Fatal(err)
		}
		proposals = append(proposals, p)
	}
	if !slices.EqualFunc(proposals, targets, func(p Proposal, want Target) bool { return p.Target == want }) {
		t.Fatalf("proposals are not in the targets' order: %+v", proposals)
	}
	return proposals
}

func edit(line int, original, replacement string) string {
	return fmt.Sprintf(`{"line": %d, "original": %q, "replacement": %q}`, line, original, replacement)
}

func TestWhatBecomesOfEachEdit(t *testing.T) {
	boundary := edit(4, "<", "<=")
	for name, tc := range map[string]struct {
		items []string
		want  string
	}{
		"good":                 {[]string{boundary}, "4:mutant"},
		"dropped guard":        {[]string{edit(4, "if count < 0 {\n\t\treturn 0\n\t}", "")}, "4:mutant"},
		"second line":          {[]string{edit(9, "fee*count", "fee")}, "8:mutant"},
		"insertion at edge":    {[]string{edit(10, "/10", "/10 + 1")}, "10:mutant"},
		"elsewhere":            {[]string{edit(5, "return 0", "return 1")}, "4:off-target"},
		"target only quoted":   {[]string{edit(4, "count < 0 {\n\t\treturn 0", "count < 0 {\n\t\treturn 1")}, "4:off-target"},
		"reaches ignored code": {[]string{edit(7, "2 // cerebrum:ignore set by contract\n\ttotal := price", "3\n\ttotal := fee")}, "8:ignored"},
		"not in the file":      {[]string{edit(4, "count > 9", "true")}, "4:invalid"},
		"not there, off":       {[]string{edit(99, "count > 9", "true")}, "10:off-target"},
		"ambiguous":            {[]string{edit(10, "total", "price")}, "10:invalid"},
		"chosen by column":     {[]string{`{"line": 10, "column": 9, "original": "total", "replacement": "price"}`}, "10:mutant"},
		"miscounted column":    {[]string{`{"line": 4, "column": 1, "original": "<", "replacement": ">"}`}, "4:mutant"},
		"repeat":               {[]string{boundary, edit(4, "count < 0", "count <= 0")}, "4:mutant 4:duplicate"},
		"too many":             {[]string{edit(4, "nothing", ""), boundary, edit(4, "0", "1")}, "4:mutant 4:surplus 4:surplus"},
		"bad items":            {[]string{`7`, `{"line": 10, "original": "/10"}`, boundary}, "10:malformed 4:mutant 4:malformed"},
	} {
		t.Run(name, func(t *testing.T) {
			o, _ := operator(t, shop, says(`{"mutants": [`+strings.Join(tc.items, ",")+`]}`))
			var got []string
			for _, p := range propose(t, o, shopTargets()) {
				fates := slices.Concat(slices.Repeat([]string{"mutant"}, len(p.Mutants)), slices.Repeat([]string{"invalid"}, len(p.Invalid)), p.Skipped)
				if !slices.Equal(fates, []string{"no-mutant"}) {
					got = append(got, fmt.Sprint(p.Target.Line, ":", strings.Join(fates, fmt.Sprint(" ", p.Target.Line, ":"))))
				}
			}
			if strings.Join(got, " ") != tc.want {
				t.Errorf("got %q, want %q", got, tc.want)
			}
		})
	}
}

func TestLabels(t *testing.T) {
	o, _ := operator(t, shop, says(`{"mutants": [
		{"line": 4, "original": "<", "replacement": "<=", "mutation_type": "Return_Value", "severity": "High", "rationale": "Zero\n is\u001b lost."},
		{"line": 4, "original": "0", "replacement": "1", "mutation_type": 3, "severity": "dire"}]}`))
	o.PerTarget = 2
	less := strings.Index(shop, "<")
	want := []mutant.Mutant{{
		Edit: mutant.NewEdit([]byte(shop), less, less+1, "<="), File: "shop.go", Origin: mutant.FromModel,
		Type: mutant.ReturnValue, Severity: mutant.High, SeveritySource: "model", Rationale: "Zero is lost.",
	}, {
		Edit: mutant.NewEdit([]byte(shop), less+2, less+3, "1"), File: "shop.go", Origin: mutant.FromModel,
		Type: mutant.Other, Severity: mutant.Medium, SeveritySource: "default",
	}}
	if got := propose(t, o, shopTargets())[1].Mutants; !slices.Equal(got, want) {
		t.Errorf("got %+v\nwant %+v", got, want)
	}
}

func TestLatin1WithCRLF(t *testing.T) {
	const src = "name = 'caf\xe9'\r\nsize = 1\r\n"
	o, s := operator(t, src, says(`{"mutants": [`+edit(1, "'café'\nsize", "'thé'\nsize")+`]}`))
	got := propose(t, o, []Target{target("menu.txt", src, "name = 'caf\xe9'")})[0]
	if len(got.Mutants) != 1 || string(got.Mutants[0].Apply([]byte(src))) != "name = 'th\xe9'\r\nsize = 1\r\n" {
		t.Errorf("got %+v", got)
	}
	if prompt := s.Requests()[0].Prompt; !strings.Contains(prompt, "1 | name = 'café'\n") {
		t.Errorf("the prompt is %q", prompt)
	}
}

// dealt returns a source of the given length and a target on each line of each file, round-robin.
func dealt(lines int, files ...string) (src string, targets []Target) {
	for line := 1; line <= lines; line++ {
		statement := fmt.Sprintf("x = %d;", line)
		src += statement + "\n"
		for _, file := range files {
			targets = append(targets, target(file, src, statement))
		}
	}
	return src, targets
}

func TestFailedCallSkipsOnlyItsTargetsAndARepeatIsFree(t *testing.T) {
	src, targets := dealt(batchTargets+1, "refusal", "truncated", "malformed", "no-mutant")
	o, s := operator(t, src, modeltest.Rules(
		modeltest.Rule{Match: "File: refusal", Reply: modeltest.Reply{StopReason: "refusal"}},
		modeltest.Rule{Match: "File: truncated", Reply: modeltest.Reply{StopReason: "max_tokens", Text: `{"mutants": [`}},
		modeltest.Rule{Match: "File: malformed", Reply: modeltest.Reply{Text: `{"bugs": []}`}},
		modeltest.Rule{Reply: modeltest.Reply{Text: `{"mutants": []}`}},
	))
	for range 2 {
		for _, p := range propose(t, o, targets) {
			if !slices.Equal(p.Skipped, []string{p.Target.File}) || (p.Failure == nil) != (p.Target.File == "no-mutant") {
				t.Errorf("got %+v", p)
			}
		}
		if s.Calls() != 8 {
			t.Errorf("made %d calls, want two for each file", s.Calls())
		}
	}
}

func TestCallsRunAheadAndBreakingOutCancelsThem(t *testing.T) {
	src, targets := dealt(1, "first", "b", "c", "d", "e", "f")
	arrived, cancelled := make(chan bool, len(targets)), make(chan bool, len(targets))
	o, s := operator(t, src, func(r modeltest.Request) modeltest.Reply {
		if strings.Contains(r.Prompt, "File: first") {
			for range len(targets) - 3 {
				select {
				case <-arrived:
				case <-r.Gone:
				}
			}
		} else {
			arrived <- true
			<-r.Gone
			cancelled <- true
		}
		return modeltest.Reply{Text: `{"mutants": []}`}
	})
	for _, err := range o.Propose(t.Context(), targets) {
		if err != nil {
			t.Fatal(err)
		}
		break
	}
	for range len(targets) - 3 {
		<-cancelled
	}
	if s.Calls() != o.Client.Parallelism() || o.Client.Usage().Calls != 1 {
		t.Errorf("made %d calls, with usage %+v", s.Calls(), o.Client.Usage())
	}
}

func TestFatalErrorEndsTheSequence(t *testing.T) {
	src, targets := dealt(1, "a", "b", "c")
	revoked, _ := operator(t, src, modeltest.Rules(
		modeltest.Rule{Match: "File: b", Reply: modeltest.Reply{Status: 401}},
		modeltest.Rule{Reply: modeltest.Reply{Text: `{"mutants": []}`}},
	))
	unreadable := &Operator{Client: revoked.Client, Open: func(string) (*syntax.File, error) { return nil, fs.ErrNotExist }}
	interrupted, cancel := context.WithCancel(t.Context())
	cancel()
	for _, tc := range []struct {
		o      *Operator
		ctx    context.Context
		yields int
		want   string
	}{{revoked, t.Context(), 2, "rejected the key"}, {unreadable, t.Context(), 1, "does not exist"}, {revoked, interrupted, 1, "canceled"}} {
		var errs []error
		for _, err := range tc.o.Propose(tc.ctx, targets) {
			errs = append(errs, err)
		}
		err := cmp.Or(errors.Join(errs...), errors.New("no error"))
		if _, skippable := model.CauseOf(err); skippable || len(errs) != tc.yields || !strings.Contains(err.Error(), tc.want) {
			t.Errorf("got %v, want %q as yield %d", errs, tc.want, tc.yields)
		}
	}
}
