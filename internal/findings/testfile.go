package findings

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"cerebrum/internal/evidence"
	"cerebrum/internal/project"
)

// testFiles finds where a new test belongs.
type testFiles struct {
	module *project.Module
	tests  map[evidence.TestID]evidence.Test
	// homes holds the file of each test that has been looked for, and all lists the module's test files.
	homes map[evidence.TestID]string
	all   []string
}

func newTestFiles(m *project.Module, suite *evidence.Suite) *testFiles {
	t := &testFiles{module: m, tests: map[evidence.TestID]evidence.Test{}, homes: map[evidence.TestID]string{}, all: m.TestFiles()}
	if suite != nil {
		for _, test := range suite.Tests {
			t.tests[test.ID] = test
		}
	}
	return t
}

var testWords = regexp.MustCompile(`(?i)^(tests?_|_+)|[._-](tests?|spec)$`)

func topic(name string) string {
	return strings.ToLower(testWords.ReplaceAllString(strings.TrimSuffix(path.Base(name), path.Ext(name)), ""))
}

// best is the file of the tests that reach a survivor: the one named after its source, or else that of the test which saw
// it differ, or else the one with the most. With no such test it goes by the name alone, and may be "".
func (t *testFiles) best(source string, reached []evidence.TestID, witness string) string {
	votes := map[string]int{}
	for _, id := range reached {
		if home := t.home(id); home != "" && witness != "" && strings.HasSuffix(id.Name, witness) {
			votes[home] += len(reached)
		} else if home != "" {
			votes[home]++
		}
	}
	for _, name := range t.all {
		if _, reaches := votes[name]; topic(name) == topic(source) && (reaches || reached == nil || path.Dir(name) == path.Dir(source)) {
			return t.module.Project.InProject(name)
		}
	}
	if len(votes) == 0 {
		return ""
	}
	return t.module.Project.InProject(slices.MaxFunc(slices.Sorted(maps.Keys(votes)), func(a, b string) int { return votes[a] - votes[b] }))
}

// home is the one of a test's files that declares it.
func (t *testFiles) home(id evidence.TestID) string {
	home, known := t.homes[id]
	if test := t.tests[id]; !known {
		for _, name := range test.Files {
			if f, _ := t.module.View.Parse(name); f != nil && f.Exact() && (len(test.Files) == 1 || f.Functions(test.Title) != nil) {
				home = name
			}
		}
		t.homes[id] = home
	}
	return home
}
