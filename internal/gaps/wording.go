package gaps

import (
	"fmt"
	"slices"
	"strings"

	"cerebrum/internal/mutant"
)

const mostNamed = 4

// summary is a gap's sentence, by its example. functions are those that have it.
func summary(r mutant.Record, functions []string) string {
	if r.Subject == "" || r.Function == "" || rationaleSaysMore(r) {
		where := ""
		if r.Function != "" {
			where = " in `" + r.Function + "`"
		}
		return strings.TrimSuffix(fmt.Sprintf("No test notices this%s: %.300s", where, r.Rationale), ": ")
	}
	function := "`" + r.Function + "`"
	if len(functions) > 1 {
		var quoted []string
		for _, name := range functions {
			quoted = append(quoted, "`"+name+"`")
		}
		function = mutant.Some(quoted, mostNamed)
	}
	return strings.NewReplacer("FUNCTION", function, "CODE", "`"+r.Subject+"`").Replace(sentence(r))
}

// rationaleSaysMore is true where no sentence about the whole expression would say what is changed in it.
func rationaleSaysMore(r mutant.Record) bool {
	forced, _ := r.Forced()
	return r.Rationale != "" && (r.Origin != mutant.FromRules || r.Why == mutant.Unknown || forced == "" && strings.HasSuffix(r.Subject, "…") ||
		r.Rule == "undone-change" || r.Rule == "dropped-clause" || r.Rule == "dropped-call")
}

func sentence(r mutant.Record) string {
	forced, _ := r.Forced()
	switch r.Why {
	case mutant.SameValue:
		switch {
		case r.Type == mutant.Exception && forced == "false":
			return "No test makes FUNCTION fail on CODE."
		case forced != "":
			return "No test makes CODE " + map[string]string{"true": "false", "false": "true"}[forced] + " in FUNCTION."
		case r.Rule == "statement-deletion":
			return "No test gives FUNCTION an input for which CODE changes anything."
		case r.Type == mutant.Boundary:
			return "No test tries FUNCTION at the boundary of CODE."
		}
		return "No test gives FUNCTION an input that tells CODE from this bug."
	case mutant.Unchecked:
		switch {
		case r.Type == mutant.ReturnValue:
			return "No test checks what FUNCTION returns here."
		case r.Type == mutant.Exception && forced == "":
			return "Tests make FUNCTION fail, and none checks that error."
		case r.Rule == "statement-deletion":
			return "No test checks the effect of CODE in FUNCTION."
		case forced != "" || r.Type == mutant.Conditional || r.Type == mutant.Boundary:
			return "No test checks what CODE decides in FUNCTION."
		}
		if !strings.ContainsAny(r.Subject, " (") {
			return "No test checks what depends on the value CODE in FUNCTION."
		}
		return "No test checks what depends on CODE in FUNCTION."
	case mutant.Unknown:
	}
	return "No test notices a change to CODE in FUNCTION."
}

// remedy says what a gap's open survivors need between them.
func remedy(open []mutant.Record, testFile string) string {
	has := func(why mutant.Why) bool {
		return slices.ContainsFunc(open, func(r mutant.Record) bool { return r.Why == why })
	}
	what := "a test"
	switch {
	case has(mutant.SameValue) && has(mutant.Unchecked):
		what = "a test with the missing inputs, and a check of each result,"
	case has(mutant.SameValue):
		what = "a test with such an input"
	case has(mutant.Unchecked):
		what = "a check of its effect"
	}
	if testFile == "" {
		return "Add " + strings.TrimSuffix(what, ",") + "."
	}
	return "Add " + what + " to " + testFile + "."
}
