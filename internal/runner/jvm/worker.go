package jvm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"cerebrum/internal/evidence"
	"cerebrum/internal/preset"
	"cerebrum/internal/proc"
	"cerebrum/internal/runner"
	"cerebrum/internal/runner/helper"
	"cerebrum/internal/runner/host"
	"cerebrum/internal/runner/jvm/buildtool"
	"cerebrum/internal/shell"
	"cerebrum/internal/workspace"
)

// worker has its own build, trace and JVMs.
type worker struct {
	host     *host.Worker
	rules    runner.Rules
	snapshot *workspace.Snapshot

	build *buildtool.Build
	// took is the time of that build, and made lists the entries of its class paths that it has made.
	took     time.Duration
	made     []string
	products products

	kit      kit
	watched  []string
	compiler server
	index    index
	suites   []*suite
	// present is the mutant of the last plan.
	present planned
}

// server is a JVM that is started whenever it is needed. Only stop may be called beside another method.
type server struct {
	process atomic.Pointer[helper.Process]
	used    time.Time
}

func (s *server) stop() {
	if p := s.process.Swap(nil); p != nil {
		p.Kill()
	}
}

func (s *server) call(ctx context.Context, start func() (*helper.Process, error), request, reply any, limit time.Duration) (err error) {
	p := s.process.Load()
	if p == nil {
		if p, err = start(); err != nil {
			return err
		}
		s.process.Store(p)
		// Its first answer is also its slowest.
		limit *= 2
	}
	if s.used, err = time.Now(), p.Call(ctx, request, reply, limit); err != nil {
		s.process.Store(nil)
	}
	return err
}

func (w *worker) stop() {
	w.compiler.stop()
	for _, s := range w.suites {
		s.server.stop()
	}
}

func (w *worker) scratch(names ...string) string {
	return filepath.Join(append([]string{w.host.Tree.Scratch, "jvm"}, names...)...)
}

// named gives a file's name in the snapshot, or "" if it lies outside the worktree.
func (w *worker) named(file string) string {
	name, inside := strings.CutPrefix(filepath.Clean(file), w.host.Tree.Root+"/")
	if !inside {
		return ""
	}
	return name
}

// record runs the test command, with every source newer than its classes.
func (w *worker) record(ctx context.Context, builder buildtool.Tool, jdk string) error {
	o, err := w.rules.Prove(w.host.Number, func() (o runner.Outcome, err error) {
		if err := w.touchSources(); err != nil {
			return o, err
		}
		began := time.Now()
		if w.build, o.Output, err = builder.Record(ctx, w.host, jdk); err != nil {
			return o, errors.Join(err, w.host.Restore(ctx))
		}
		if w.took, o.End = time.Since(began), runner.Passed; w.build == nil {
			o.End, o.Test.Name = runner.Failed, preset.FailedTest(o.Output)
		} else if err := w.keep(); err != nil {
			return o, err
		}
		_, err = w.host.Tidy(ctx, host.Ran{Passed: w.build != nil})
		return o, err
	})
	switch {
	case err != nil:
		return err
	case w.build == nil:
		return runner.Unfitf("its build fails when it is recorded: %s", cmp.Or(o.Test.Name, host.LastLines(o.Output, 3)))
	case w.build.Suites == nil || w.build.Units == nil:
		return runner.Unfitf("%s was not seen to start javac and a JVM for the tests; the build may forbid a fork, or name its own", builder.Name)
	}
	for _, s := range w.build.Suites {
		if s.Unfit != "" {
			return runner.Unfitf("the tests of %s cannot run apart from %s, since %s", filepath.Base(s.Dir), builder.Name, s.Unfit)
		}
	}
	return nil
}

func (w *worker) touchSources() error {
	for _, name := range w.snapshot.Files() {
		if path.Ext(name) == ".java" && w.snapshot.Hash(name) != "" {
			text, err := w.snapshot.Read(name)
			if err := errors.Join(err, w.host.Tree.Write(name, text)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *worker) keep() (err error) {
	w.made = nil
	for _, u := range w.build.Units {
		w.made = evidence.Union(w.made, []string{u.Output}, w.madeAmong(u.ClassPath))
	}
	for _, s := range w.build.Suites {
		w.made = evidence.Union(w.made, w.madeAmong(s.ClassPath))
	}
	w.products, err = keepProducts(w.made, w.scratch("products"))
	for file := range w.products {
		if w.snapshot.Hash(w.named(file)) != "" {
			delete(w.products, file)
		}
	}
	return err
}

// madeAmong leaves out libraries, which a repository inside the project may hold too.
func (w *worker) madeAmong(classPath []string) []string {
	return slices.DeleteFunc(slices.Clone(classPath), func(entry string) bool {
		name := w.named(entry)
		return name == "" || w.snapshot.Hash(name) != "" || strings.Contains("/"+name, "/.")
	})
}

// mend comes before all that reads the build's products.
func (w *worker) mend() error {
	jar, err := w.products.mend()
	if jar {
		w.stop()
	}
	return err
}

// quickJVM suits code that is loaded anew all the time, and workers that take every core.
var quickJVM = []string{"-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData"}

// startJVM has its first request answered. The arguments go in a file, as a class path may be too long for a command.
func (w *worker) startJVM(ctx context.Context, dir string, env proc.Env, args []string, request, reply any) (*helper.Process, error) {
	var text strings.Builder
	escaped := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`)
	for _, arg := range args {
		fmt.Fprintf(&text, "\"%s\"\n", escaped.Replace(arg))
	}
	file := w.scratch("arguments")
	if err := os.WriteFile(file, []byte(text.String()), 0o600); err != nil {
		return nil, err
	}
	defer os.Remove(file) //nolint:errcheck // The scratch directory does not outlast the run.
	p, err := helper.Start(w.host, fmt.Sprintf("cd %s && exec %s %s", shell.Quote(dir), shell.Quote(w.kit.java), shell.Quote("@"+file)), env, w.rules.MemoryLimit(0))
	if err != nil {
		return nil, err
	}
	return p, p.Call(ctx, request, reply, host.BuildLimits.Time)
}

// index is what the compiler knows of the classes. Its paths are absolute.
type index struct {
	Sources map[string]source
	// UnitsIn gives the units whose classes each of the build's entries holds.
	UnitsIn map[string][]int
	Marks   int
}

// source is a file. The mark of a line is Base and its number. Entries has the first line of each method, and Idle those of empty constructors.
type source struct {
	Unit, Base           int
	Lines, Entries, Idle []int
	Classes              []string
}

func (w *worker) startCompiler(ctx context.Context) (*helper.Process, error) {
	args := slices.Concat(quickJVM, []string{"-cp", pathList(w.kit.classPath()), "cerebrum.compile.CompileServer"})
	setup := map[string]any{"units": w.build.Units, "entries": w.made, "watched": w.watched, "home": w.scratch()}
	return w.startJVM(ctx, w.host.Dir(), w.host.Env(), args, setup, &w.index)
}

// mostServers bounds the test JVMs of a worker.
const mostServers = 6

func (w *worker) startTests(ctx context.Context, s *suite) (*helper.Process, error) {
	live := slices.DeleteFunc(slices.Clone(w.suites), func(s *suite) bool { return s.server.process.Load() == nil })
	if len(live) >= mostServers {
		slices.MinFunc(live, func(a, b *suite) int { return a.server.used.Compare(b.server.used) }).server.stop()
	}
	// JaCoCo would keep state in every class.
	own := slices.DeleteFunc(slices.Clone(s.call.Options), func(option string) bool {
		return strings.HasPrefix(option, "-javaagent:") && strings.Contains(option, "jacoco") || strings.HasPrefix(option, "-XX:+Use") && strings.HasSuffix(option, "GC")
	})
	args := slices.Concat(quickJVM, own, []string{
		"-Djdk.attach.allowAttachSelf=true", // Mockito starts a process otherwise.
		"-Xbootclasspath/a:" + filepath.Join(w.kit.dir, "boot"), "-javaagent:" + filepath.Join(w.kit.dir, "agent.jar"),
		"-cp", pathList(w.kit.testClassPath(s.call)), "cerebrum.boot.Agent",
	}, w.kit.classPath())
	entries := []map[string]any{}
	for _, entry := range s.call.ClassPath {
		for _, unit := range w.index.UnitsIn[entry] {
			entries = append(entries, map[string]any{"unit": unit, "probed": w.scratch("probed", strconv.Itoa(unit)), "origin": entry})
		}
	}
	setup := map[string]any{
		"root": w.host.Tree.Root, "entries": entries, "marks": w.index.Marks, "single": s.single,
		"includedTags": append([]string{}, s.call.IncludedTags...), "excludedTags": append([]string{}, s.call.ExcludedTags...),
		"parameters": proc.Env{}.With(s.call.Parameters), "properties": proc.Env{}.With(s.call.Properties),
	}
	return w.startJVM(ctx, s.call.Dir, s.call.Env, args, setup, new(struct{}))
}
