// Package jvm tests Java mutants without starting Maven or Gradle for each:
//
//	record one build -> put probes into its classes -> trace the tests -> compile a mutant's file -> run the tests that reach what differs
//
// Each worker keeps a JVM for javac, and one for the tests of each module, in which every trial loads the project's classes anew. A test is
// left out only while the static state is what the trace had there, so that each finds what it would in the whole suite. docs/jvm-runner.md
// lists what is left to the command runner.
package jvm

import (
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"cerebrum/internal/preset"
	"cerebrum/internal/runner"
	"cerebrum/internal/runner/host"
	"cerebrum/internal/runner/jvm/buildtool"
)

// Kind describes this runner.
var Kind = runner.Kind{Name: "jvm", Title: "JVM", Call: "`mvn test` or `gradle test`", Fits: fits, Open: open}

var otherLanguage = regexp.MustCompile(`(^|/)src/\w+/(java|kotlin|scala|groovy)/.*\.(kt|scala|groovy)$`)

func fits(setup *preset.Setup) error {
	if _, err := buildtool.Parse(setup.Module.Test); err != nil {
		return err
	}
	for _, name := range setup.Dir.Files(".kt", ".scala", ".groovy") {
		if otherLanguage.MatchString(name) && !strings.HasPrefix(name, "buildSrc/") && !strings.HasPrefix(name, "build-logic/") {
			return fmt.Errorf("the JVM runner compiles only Java, and not %s", name)
		}
	}
	return nil
}

// tool is the runner.Runner.
type tool struct {
	module  runner.Module
	builder buildtool.Tool
	workers []*worker
}

func open(m runner.Module) runner.Runner {
	builder, _ := buildtool.Parse(m.Setup.Module.Test) // It fits.
	t := &tool{module: m, builder: builder}
	for _, w := range m.Workers {
		t.workers = append(t.workers, &worker{host: w, rules: m.Rules, snapshot: m.Snapshot})
	}
	return t
}

const oldest, newestTested = 17, 25

var (
	javaHome    = regexp.MustCompile(`(?m)^\s*java\.home = (.*)$`)
	javaVersion = regexp.MustCompile(`(?m)^\s*java\.specification\.version = (\d+)`)
)

// findJDK asks a java, which is a word for the shell.
func findJDK(ctx context.Context, w *host.Worker, java string) (home string, version int, err error) {
	res, err := w.Run(ctx, java+" -XshowSettings:properties -version", "", host.BuildLimits)
	if err != nil {
		return "", 0, err
	}
	at, number := javaHome.FindStringSubmatch(res.Output), javaVersion.FindStringSubmatch(res.Output)
	if at != nil && number != nil {
		home = at[1]
		version, _ = strconv.Atoi(number[1]) // It has only digits.
	}
	if version < oldest {
		return "", 0, runner.Unfitf("it needs a JDK of Java %d or later", oldest)
	}
	return home, version, nil
}

// Trace has each worker build for itself, since tests find their files by the paths of that build.
func (t *tool) Trace(ctx context.Context) (found runner.Trace, err error) {
	home, _, err := findJDK(ctx, t.workers[0].host, `"${JAVA_HOME:+$JAVA_HOME/bin/}java"`)
	if err != nil {
		return found, err
	}
	t.module.Step("asking " + t.builder.Name + " how it compiles and tests")
	sources := t.sources()
	if err := host.Each(t.workers, func(w *worker) error { return w.record(ctx, t.builder, home) }); err != nil {
		return found, err
	}
	first := t.workers[0]
	kit, err := equip(ctx, t.builder, first.host, first.build.Suites)
	if err != nil {
		return found, err
	}
	t.module.Step("tracing the tests")
	if err := host.Each(t.workers, func(w *worker) error { return w.trace(ctx, kit, sources) }); err != nil {
		return found, err
	}
	found = first.evidence(sources)
	if others := first.build.Others; others != nil {
		found.Doubt = "the build also runs " + others[0]
	}
	if kit.version > newestTested {
		found.Untested = fmt.Sprint("Java ", kit.version)
	}
	if slices.ContainsFunc(first.suites, func(s *suite) bool { return s.single }) {
		t.module.Note("each mutant gets a new JVM, since the tests do not run alike twice in one")
	}
	return found, nil
}

// sources lists all the module's Java, from the repository's root, since a mutant may lead its tests into any.
func (t *tool) sources() (names []string) {
	for _, name := range t.module.Setup.Sources {
		if path.Ext(name) == ".java" {
			names = append(names, path.Join(t.module.Setup.Dir.Path, name))
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(append(names, t.module.Sources...))))
}

func (t *tool) Prepare(context.Context, []runner.Mutant) (runner.Trace, error) {
	return runner.Trace{}, nil
}

func (t *tool) Close() {
	for _, w := range t.workers {
		w.stop()
	}
}
