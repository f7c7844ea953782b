// Package js tests JavaScript and TypeScript mutants inside one warm process of Vitest, Jest or Mocha.
// The scripts in helpers take over from the project's own test command, and load the source and the
// tests afresh for each trial. docs/javascript-runner.md says which trials settle a mutant, and what is
// handed to the command runner.
//
// Each worker first runs the suite twice in one process, which finds what each test reaches and proves that it can be run again.
// Under Vitest and Jest a batch's mutants are compiled in once, behind switches. A mutant is written to its file where no switch
// holds it, where a switch would hide a type error, where tests start a process or have projects, and always under Mocha.
package js

import (
	"context"
	"embed"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"cerebrum/internal/evidence"
	"cerebrum/internal/preset"
	"cerebrum/internal/runner"
	"cerebrum/internal/runner/helper"
	"cerebrum/internal/shell"
)

//go:embed helpers
var helpers embed.FS

// The names in records.
const (
	vitest = "vitest"
	jest   = "jest"
	mocha  = "mocha"
)

// These describe the runner, for each of its tools.
var (
	Vitest = kind(vitest)
	Jest   = kind(jest)
	Mocha  = kind(mocha)
)

func kind(name string) runner.Kind {
	fits := func(s *preset.Setup) error {
		if called, _ := parse(s); called != name {
			return runner.ErrOtherTool
		}
		return nil
	}
	builds := func(s *preset.Setup) bool { return tscArguments(s) != nil }
	return runner.Kind{Name: name, Call: "call of " + name, Fits: fits, Builds: builds, Alone: alone, Open: open}
}

// alone adds to the command's own filters. Mocha would run a file that is named beside those of its config, so it gets only titles.
func alone(s *preset.Setup, file string, titles []string) string {
	name, line := parse(s)
	if name != mocha {
		line.Words = append(line.Words, shell.Quote(file))
	}
	if titles != nil && !slices.ContainsFunc(titles, func(title string) bool { return strings.ContainsAny(title, `\$`) }) {
		quoted := make([]string, len(titles))
		for i, title := range titles {
			quoted[i] = regexp.QuoteMeta(title)
		}
		line.Words = append(line.Words, map[bool]string{true: "--grep", false: "-t"}[name == mocha], shell.Quote("("+strings.Join(quoted, "|")+")"))
	}
	return line.With()
}

// launcher matches what may stand before a package's program.
const launcher = `^(?:cross-env (?:\w+=\S+ )+)?(?:npx (?:--no(?:-install)? )?|(?:pnpm|yarn) (?:exec |run )?|npm exec (?:-- )?|node (?:--\S+ )*)?(?:\S*/)?`

var call = regexp.MustCompile(launcher + `_?(vitest|jest|mocha)(?:\.m?js)?(?: |$)`)

// parse reads a test command, or the package's script that it runs. name is "" unless that is one call of a tool.
func parse(s *preset.Setup) (name string, line shell.Call) {
	// Both streams go to one place anyway.
	line, err := shell.ParseCall(strings.ReplaceAll(s.Script(s.Module.Test), " 2>&1", ""))
	if m := call.FindStringSubmatch(line.Text()); err == nil && m != nil {
		return m[1], line
	}
	return "", line
}

// tool is the runner.Runner.
type tool struct {
	module  runner.Module
	name    string
	line    shell.Call
	servers []*helper.Server
	// planned holds each worker's present mutant.
	planned []*planned
	types   *typeChecker
	nonces  atomic.Int64
	// restarts is set once the suite is known to have a global set-up.
	restarts atomic.Bool
	trace    *trace
	// switches numbers the batch's mutants that are behind one, and switched holds the sources with them.
	// overlaid lists the files of which Vitest has been given such a version.
	switches map[runner.Mutant]int
	switched map[string][]byte
	overlaid []string
	// apart is set if Mocha's files need not all run, and triedApart once that is known.
	apart      *apart
	triedApart bool
}

func open(m runner.Module) runner.Runner {
	t := &tool{module: m, planned: make([]*planned, len(m.Workers)), types: newTypeChecker(m)}
	t.name, t.line = parse(m.Setup)
	t.servers = helper.Servers(m, t.start)
	return t
}

// start runs the project's own test command, with the helpers loaded first.
func (t *tool) start(_ context.Context, s *helper.Server, first helper.Request) (*helper.Process, error) {
	dir, err := helper.Unpack(s.Worker, helpers)
	if err != nil {
		return nil, err
	}
	env, tmp := s.Worker.Env(), filepath.Join(dir, "tmp")
	if err := os.MkdirAll(tmp, 0o700); err != nil {
		return nil, err
	}
	env = env.With(map[string]string{
		"CEREBRUM_PRELOAD": "--require " + strconv.Quote(filepath.Join(dir, "helpers", "preload.cjs")),
		"CEREBRUM_NONCE":   strconv.Itoa(first.Nonce), "CEREBRUM_TMP": env["TMPDIR"], "TMPDIR": tmp, "TMP": tmp, "TEMP": tmp,
	})
	// Only a new command repeats a global set-up.
	s.Respawns = t.name == vitest && !t.restarts.Load()
	return helper.Start(s.Worker, t.line.With(`NODE_OPTIONS="$NODE_OPTIONS $CEREBRUM_PRELOAD"`), env, t.module.Rules.MemoryLimit(0))
}

// renew replaces a worker's process, unless it has run nothing. One with a global teardown runs that first.
func (t *tool) renew(ctx context.Context, s *helper.Server) error {
	if !s.Used {
		return nil
	}
	s.Used = false
	if !s.Respawns && !t.restarts.Load() {
		s.Stop()
		return nil
	}
	err := s.Call(ctx, helper.Request{Op: "leave"}, new(struct{}), time.Minute)
	if errors.As(err, new(helper.Ended)) {
		return nil // The next call starts another.
	}
	return err
}

// run runs a trial, in a new process if it asks for that.
func (t *tool) run(ctx context.Context, s *helper.Server, r helper.Request) (helper.Reply, error) {
	if r.Fresh {
		if err := t.renew(ctx, s); err != nil {
			return helper.Reply{}, err
		}
	}
	return s.Run(ctx, r)
}

func (t *tool) Close() {
	helper.Close(t.servers)
	t.types.close()
}

// testID takes a test's name, which starts with its file's. With no name it is of that file as a whole.
func testID(name, file string) evidence.TestID {
	if name != "" {
		file, _, _ = strings.Cut(name, " > ")
	}
	return evidence.TestID{Suite: file, Name: name}
}
