package buildtool

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cerebrum/internal/runner"
	"cerebrum/internal/shell"
)

var gradle = dialect{
	takesValue: []string{"-I", "--init-script", "-p", "--project-dir", "-x", "--exclude-task", "-g", "--gradle-user-home", "--tests", "--console", "--max-workers", "-P", "-D"},
	runsTests:  func(task string) bool { return task == "test" || strings.HasSuffix(task, ":test") },
	recording:  gradleRecording, read: readGradle, fetching: gradleFetching,
}

func withScript(home string) []string {
	return []string{"-I", quoted("", home, "record.gradle"), "--no-configuration-cache"}
}

// gradleRecording puts the options last, since some belong to the task before them.
func gradleRecording(t Tool, home string) []string {
	return slices.Concat(t.goals, slices.Concat(t.options...), withScript(home))
}

func readGradle(home, _ string) (b Build, err error) {
	calls, _ := os.ReadFile(filepath.Join(home, "calls")) // It is missing if there were none.
	for line := range bytes.Lines(calls) {
		var call struct {
			Unit   *Unit
			Suite  *Suite
			Passed int
			Other  string
		}
		switch err := json.Unmarshal(line, &call); {
		case err != nil:
			return b, runner.Unfitf("a task of Gradle cannot be read: %v", err)
		case call.Unit != nil:
			b.Units = append(b.Units, *call.Unit)
		case call.Suite != nil:
			b.Suites, b.Passed = append(b.Suites, *call.Suite), b.Passed+call.Passed
		default:
			b.Others = append(b.Others, call.Other)
		}
	}
	return b, nil
}

func gradleFetching(t Tool, home string, artifacts []string, into string) ([]string, error) {
	return slices.Concat(t.optionsWhere(func(option string) bool { return !strings.HasPrefix(option, "--tests") && option != "--fail-fast" }), withScript(home),
		[]string{"-q", ":cerebrumFetch", shell.Quote("-PcerebrumArtifacts=" + strings.Join(artifacts, ",")), shell.Quote("-PcerebrumInto=" + into)}), nil
}
