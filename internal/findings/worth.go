package findings

import (
	"math"
	"regexp"
	"strings"

	"cerebrum/internal/git"
	"cerebrum/internal/lang"
	"cerebrum/internal/mutant"
	"cerebrum/internal/operator/builtin"
	"cerebrum/internal/syntax"
)

// recentCommits is how much of the history is read.
const recentCommits = 100

// worth guesses how much a maintainer would want a test for a survivor. docs/gaps.md lists what counts.
func worth(s *survivor, tests int, history []git.Touch) float64 {
	w := harm(s) * likelyReal(s) * (1 + min(0.3, math.Log10(1+float64(tests))/6))
	if s.isPublic() {
		w *= 1.4
	}
	return math.Round(100*w*churn(s.name(), history)) / 100
}

// name is its function's, without any class or receiver.
func (s *survivor) name() string {
	return s.record.Function[strings.LastIndexByte(s.record.Function, '.')+1:]
}

func (s *survivor) isPublic() bool {
	isPublic := lang.Named(s.file.Language).IsPublic
	return isPublic == nil || s.name() != "" && isPublic(s.file, s.name())
}

// harm goes by the kind of bug. A rule's own severity does not count, since that goes by words.
func harm(s *survivor) float64 {
	r := s.record
	switch {
	case r.Origin != mutant.FromRules:
		return float64(r.Severity.Weight())
	case s.isResult(), r.Rule == builtin.UndoRule:
		return 5
	case r.Rule == "constant-change":
		return 1.5
	case r.Type == mutant.Exception || r.Type == mutant.ReturnValue || r.Type == mutant.Arithmetic:
		return 3
	}
	return 2.5
}

// churn is higher for a function that recent commits have changed, and more so if they fixed bugs.
func churn(function string, history []git.Touch) float64 {
	if function == "" {
		return 1
	}
	named, sum := regexp.MustCompile(`\b`+regexp.QuoteMeta(function)+`\b`), 0.0
	for _, touch := range history {
		if strings.Contains(touch.Hunks, function) && named.MatchString(touch.Hunks) {
			sum += map[bool]float64{false: 0.1, true: 0.25}[touch.Fix] / (1 + float64(touch.Age)/10)
		}
	}
	return 1 + min(0.5, sum)
}

// isResult reports a survivor that empties what its function returns in the end, and was seen to.
func (s *survivor) isResult() bool {
	r := s.record
	if r.Type != mutant.ReturnValue || r.Why != mutant.Unchecked {
		return false
	}
	body := s.owner.Child(syntax.Body).Branch()
	return len(body) > 0 && body[len(body)-1].Is(syntax.Return) && body[len(body)-1].Contains(s.edit.Offset)
}
