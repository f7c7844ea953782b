// Package cargo tests Rust mutants without a build each. It takes them in batches:
//
//	copy each mutant's function body -> build, dropping those that do not compile -> record `cargo test` -> run its programs again
//
// A mutant gets a copy of the whole body, since the compiler checks each such copy just as it would the mutated function. A switch around
// less would lend the mutant the original's types. docs/cargo-runner.md lists what is left to the command runner.
package cargo

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"cerebrum/internal/preset"
	"cerebrum/internal/proc"
	"cerebrum/internal/runner"
	"cerebrum/internal/runner/host"
	"cerebrum/internal/shell"
)

// Kind describes this runner.
var Kind = runner.Kind{Name: "cargo", Title: "Cargo", Call: "`cargo test` or `cargo nextest run`", Fits: fits, Builds: builds, Open: open}

//go:embed helpers
var helpers embed.FS

// call is a `cargo test` or a `cargo nextest run`, taken apart.
type call struct {
	shell.Call
	// cargo is the program with its toolchain. own are the arguments of its command, and rest those from "--" on.
	cargo, command, own, rest []string
}

var unknownFlag = regexp.MustCompile(`^(--(target|target-dir|no-run|doc|config|message-format|manifest-path)(=|$)|-Z)`)

func parse(line string) (c call, err error) {
	if c.Call, err = shell.ParseCall(line); err != nil {
		return c, runner.ErrOtherTool
	}
	at := slices.IndexFunc(c.Words, func(word string) bool { return word == "test" || word == "nextest" })
	if at < 1 || c.Words[0] != "cargo" || at > 2 || at == 2 && !strings.HasPrefix(c.Words[1], "+") {
		return c, runner.ErrOtherTool
	}
	if c.cargo, c.command = c.Words[:at], []string{"test"}; c.Words[at] == "nextest" {
		if c.command = []string{"nextest", "run"}; !slices.Equal(c.Words[at:min(at+2, len(c.Words))], c.command) {
			return c, runner.ErrOtherTool
		}
	}
	c.own = c.Words[at+len(c.command):]
	if dashes := slices.Index(c.own, "--"); dashes >= 0 {
		c.own, c.rest = c.own[:dashes], c.own[dashes:]
	}
	for _, word := range c.own {
		if text, literal := shell.Unquote(word); !literal || unknownFlag.MatchString(text) {
			return c, fmt.Errorf("the Cargo runner does not take %s", word)
		}
	}
	return c, nil
}

func (c call) isNextest() bool { return c.command[0] == "nextest" }

var (
	nextestFlag   = regexp.MustCompile(`^--(no-)?(fail-fast|capture|hide-progress-bar)$`)
	nextestOption = regexp.MustCompile(`^(-[EPj]|--(profile|filterset|filter-expr|retries|test-threads|jobs|run-ignored|no-tests|(final-)?status-level|(failure|success)-output))(=|$)`)
)

// buildFlags are those of its arguments that `cargo test` takes too.
func (c call) buildFlags() (flags []string) {
	for i := 0; i < len(c.own); i++ {
		switch word := c.own[i]; {
		case !c.isNextest() || !nextestFlag.MatchString(word) && !nextestOption.MatchString(word):
			flags = append(flags, word)
		case nextestOption.MatchString(word) && !strings.Contains(word, "="):
			i++
		}
	}
	return flags
}

// line is a call of the same cargo, with some more variables.
func (c call) line(variables []string, words ...[]string) string {
	c.Words = slices.Concat(c.cargo, slices.Concat(words...))
	return c.With(variables...)
}

func fits(setup *preset.Setup) error {
	_, err := parse(setup.Module.Test)
	return err
}

func builds(setup *preset.Setup) bool { return setup.Module.Build == setup.Build }

// tool is the runner.Runner.
type tool struct {
	module  runner.Module
	call    call
	project project
	workers []*worker
	batch   *schema
}

func open(m runner.Module) runner.Runner {
	c, _ := parse(m.Setup.Module.Test) // It fits.
	t := &tool{module: m, call: c}
	for _, w := range m.Workers {
		t.workers = append(t.workers, &worker{host: w, call: c, rules: m.Rules, project: &t.project})
	}
	return t
}

// Cargo hands doc tests to a runner from Rust 1.89 on.
const oldest, newestTested = 89, 95

var release = regexp.MustCompile(`^cargo 1\.(\d+)\S*`)

// Trace only looks at the workspace. Its tests can be traced once a batch is compiled in.
func (t *tool) Trace(ctx context.Context) (found runner.Trace, err error) {
	res, err := t.workers[0].ask(ctx, t.call.line(nil, []string{"--version"}))
	if err != nil {
		return found, err
	}
	version, minor := release.FindStringSubmatch(string(res.Stdout)), 0
	if version != nil {
		minor, _ = strconv.Atoi(version[1]) // It has only digits.
	}
	if minor < oldest || !proc.OnPath("bash") {
		return found, runner.Unfitf("it needs bash, and Rust 1.%d or later", oldest)
	} else if minor > newestTested {
		found.Untested = version[0]
	}
	t.project, err = readProject(ctx, t.workers[0], t.module)
	return found, err
}

// Prepare builds once for all workers, unless the tests are tied to the worktree that they are built in.
func (t *tool) Prepare(ctx context.Context, mutants []runner.Mutant) (found runner.Trace, err error) {
	if t.batch, err = newSchema(t.module.Snapshot.Read, t.project, mutants); err != nil || !t.batch.holdsAny() {
		return found, err
	}
	t.module.Step(fmt.Sprintf("compiling %d mutants into the tests", len(mutants)))
	if err := host.Each(t.workers, func(w *worker) error { return w.reset(len(t.batch.functions)) }); err != nil {
		return found, err
	}
	first, others := t.workers[0], t.workers[1:]
	if err := t.sift(ctx, first); err != nil || !t.batch.holdsAny() {
		return found, err
	}
	if !t.project.tied {
		if err := first.record(ctx); err != nil {
			return found, err
		}
		if first.isPortable() {
			for _, w := range others {
				w.borrow(first)
			}
			if err := t.trace(ctx); !errors.As(err, new(runner.Unfit)) {
				return t.evidence(), err
			}
		}
	}
	err = host.Each(t.workers, func(w *worker) (err error) {
		if w != first || !t.project.tied {
			w.built, err = w.build(ctx, t.batch.render(w.file("probe.rs")).files)
		}
		if err != nil {
			return err
		}
		return w.record(ctx)
	})
	if err == nil {
		err = t.trace(ctx)
	}
	return t.evidence(), err
}

func (t *tool) trace(ctx context.Context) error {
	return host.Each(t.workers, func(w *worker) error { return w.trace(ctx) })
}

func (t *tool) Close() {}
