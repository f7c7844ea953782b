package report

import (
	"cmp"
	"strings"

	"cerebrum/internal/kill"
	"cerebrum/internal/mutant"
	"cerebrum/internal/words"
)

// Patch adds a diff of whole files.
func (p *Page) Patch(diff string) {
	if diff != "" {
		p.diff("", strings.Split(strings.TrimSuffix(words.Plain(diff), "\n"), "\n"))
		p.Linef("")
	}
}

// Attempt adds what `kill` found for a survivor.
func (p *Page) Attempt(id, file string, line int, proof mutant.Proof) {
	style := yellow
	if proof.Outcome == mutant.Proved || proof.Outcome == mutant.AlreadyCaught {
		style = green
	}
	p.Linef("%s %s %s:%d  %s", p.paint(style, strings.ReplaceAll(string(proof.Outcome), "-", " ")), id, file, line, p.paint(faint, cmp.Or(proof.Reason, proof.TestFile)))
}

// Refused adds a test that was, with the end of its output.
func (p *Page) Refused(place string, proof mutant.Proof) {
	p.Linef("\n%s %s", p.paint(yellow, "Refused, for "+place+":"), proof.Reason)
	p.block("  ", proof.Code)
	if proof.Output != "" {
		p.Linef("  It printed:")
		p.block("  ", proof.Output)
	}
}

// OwnTest adds what `prove` found of a test.
func (p *Page) OwnTest(t kill.OwnTest) {
	if name := strings.TrimSpace(t.File + " " + t.Name); t.Proved {
		p.Linef("%s %s  %s", p.paint(green, "proved"), name, p.paint(faint, "kills "+mutant.Some(t.Kills, 3)))
	} else {
		p.Linef("%s %s: %s", p.paint(yellow, "refused"), name, t.Reason)
		p.block("  ", t.Output)
	}
}

// Gain adds a run's score with and without a patch.
func (p *Page) Gain(module string, before, after *float64) {
	p.Linef("%s: score %s, and %s with the patch", module, words.Percent(before), p.paint(bold, words.Percent(after)))
}

// suggestion adds a survivor's test, and says whether it is proved.
func (p *Page) suggestion(indent, test string, proof *mutant.Proof) {
	proof = cmp.Or(proof, &mutant.Proof{})
	switch {
	case proof.Outcome == mutant.ProbablyEquivalent:
		p.Linef("%s%s %s", indent, p.paint(yellow, "Probably equivalent, by the model's argument:"), proof.Reason)
		return
	case proof.Outcome == mutant.Proved:
		p.Linef("%s%s, for %s:", indent, p.paint(green, "Proved test"), proof.TestFile)
	case proof.Outcome == mutant.Unproved && proof.Code != "":
		p.Linef("%sSuggested test (not proved: %s):", indent, proof.Reason)
	case test != "":
		p.Linef("%sSuggested test (not run, so not proved):", indent)
	}
	p.block(indent, cmp.Or(proof.Code, test))
}
