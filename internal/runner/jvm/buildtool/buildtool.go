// Package buildtool runs the tests through Maven or Gradle once, and learns from that how javac and the tests' JVMs are started.
// It changes no file of the build.
package buildtool

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"cerebrum/internal/proc"
	"cerebrum/internal/runner"
	"cerebrum/internal/runner/host"
	"cerebrum/internal/shell"
)

//go:embed helpers
var helpers embed.FS

// Unit is one call of javac. Its Options lack what the other fields give. Paths are absolute, here and in Suite.
type Unit struct {
	Options   []string `json:"options"`
	ClassPath []string `json:"classPath"`
	Output    string   `json:"output"`
	Sources   []string `json:"sources"`
}

// The frameworks that a build tool may run its tests with.
const (
	Platform = "platform"
	JUnit4   = "junit4"
	TestNG   = "testng"
)

// Suite is the tests that share a JVM.
type Suite struct {
	Name, Java, Dir, Framework string
	Options, ClassPath         []string
	Env                        proc.Env
	// Classes are in the order in which the framework gets them.
	Classes                    []string
	IncludedTags, ExcludedTags []string
	// Parameters are the JUnit Platform's. Properties are the system's that are set only once the JVM has started.
	Parameters, Properties map[string]string
	// Unfit says what about it cannot be copied.
	Unfit string
}

// Build is what one run of the tests has shown.
type Build struct {
	// Units come after those that they need.
	Units  []Unit
	Suites []Suite
	// Passed counts the tests that did.
	Passed int
	// Others names the steps that are not known to leave the classes alone.
	Others []string
}

// Tool is a test command that calls Maven or Gradle.
type Tool struct {
	Name    string
	call    shell.Call
	program []string
	// options has each with its value, if that is a word of its own.
	options [][]string
	goals   []string
	dialect dialect
}

// dialect is what differs between the two. home is a directory that has the helpers.
type dialect struct {
	takesValue []string
	runsTests  func(goal string) bool
	// recording gives the words of a call that leaves a record in home, and read takes that in.
	recording func(t Tool, home string) []string
	read      func(home, output string) (Build, error)
	// fetching gives those of a call that puts some artifacts into a directory.
	fetching func(t Tool, home string, artifacts []string, into string) ([]string, error)
}

// Parse takes a test command apart.
func Parse(line string) (t Tool, err error) {
	if t.call, err = shell.ParseCall(line); err != nil || len(t.call.Words) < 2 {
		return t, runner.ErrOtherTool
	}
	words := t.call.Words
	at := 1
	if words[0] == "sh" {
		at = 2
	}
	switch t.program = words[:at]; path.Base(words[at-1]) {
	case "mvn", "mvnw":
		t.Name, t.dialect = "Maven", maven
	case "gradle", "gradlew":
		t.Name, t.dialect = "Gradle", gradle
	default:
		return t, runner.ErrOtherTool
	}
	for ; at < len(words); at++ {
		switch word := words[at]; {
		case slices.Contains(t.dialect.takesValue, word) && at+1 < len(words):
			t.options = append(t.options, words[at:at+2])
			at++
		case strings.HasPrefix(strings.TrimLeft(word, `"'`), "-"):
			t.options = append(t.options, []string{word})
		case word == "clean" || t.dialect.runsTests(word):
			t.goals = append(t.goals, word)
		default:
			return t, fmt.Errorf("the JVM runner takes %s's `test`, and not `%s`", t.Name, word)
		}
	}
	if !slices.ContainsFunc(t.goals, t.dialect.runsTests) {
		return t, runner.ErrOtherTool
	}
	return t, nil
}

// optionsWhere gives the words of some options, which it tells by their first.
func (t Tool) optionsWhere(keeps func(option string) bool) (words []string) {
	for _, option := range t.options {
		if keeps(option[0]) {
			words = append(words, option...)
		}
	}
	return words
}

func (t Tool) run(ctx context.Context, w *host.Worker, home string, words []string) (proc.Result, error) {
	call := shell.Call{Assignments: t.call.Assignments, Words: slices.Concat(t.program, words)}
	env := w.Env().With(map[string]string{"CEREBRUM_RECORD": home})
	return w.Exec(ctx, proc.Cmd{Shell: call.With(), Dir: w.Dir(), Env: env.List(), KeepStdout: true})
}

// unpack makes a new home.
func unpack(w *host.Worker) (home string, err error) {
	files, _ := fs.Sub(helpers, "helpers") // It is embedded.
	if home, err = os.MkdirTemp(w.Tree.Scratch, "build-"); err != nil {
		return "", err
	}
	return home, os.CopyFS(home, files)
}

// Record runs the tests. javaHome is the JDK that the tool finds. The build is nil if they fail.
func (t Tool) Record(ctx context.Context, w *host.Worker, javaHome string) (b *Build, output string, err error) {
	home, err := unpack(w)
	if err != nil {
		return nil, "", err
	}
	// A record holds the environment, which may hold secrets.
	defer func() { err = errors.Join(err, os.RemoveAll(home)) }()
	if err := standInForJDK(home, javaHome); err != nil {
		return nil, "", err
	}
	res, err := t.run(ctx, w, home, t.dialect.recording(t, home))
	if output = string(res.Stdout) + res.Output; err != nil || !res.OK() {
		return nil, output, err
	}
	found, err := t.dialect.read(home, output)
	return &found, output, err
}

// Fetch has the tool put some artifacts, each named as group:artifact:version, into a directory.
func (t Tool) Fetch(ctx context.Context, w *host.Worker, artifacts []string, into string) (err error) {
	home, err := unpack(w)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(home)) }()
	words, err := t.dialect.fetching(t, home, artifacts, into)
	if err != nil {
		return err
	}
	res, err := t.run(ctx, w, home, words)
	if err == nil && !res.OK() {
		return runner.Unfitf("%s cannot fetch %s: %s", t.Name, strings.Join(artifacts, ", "), host.LastLines(string(res.Stdout)+res.Output, 3))
	}
	return err
}

func quoted(option, home, name string) string { return shell.Quote(option + filepath.Join(home, name)) }
