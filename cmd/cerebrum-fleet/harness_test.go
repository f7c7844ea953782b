//go:build unix

package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"cerebrum/internal/cli"
	"cerebrum/internal/fleet"
	"cerebrum/internal/fleet/fleettest"
	"cerebrum/internal/mutant"
	"cerebrum/internal/store"
	"cerebrum/internal/testenv"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){
		"cerebrum-fleet": func() {
			fleet.SkipPauses()
			main()
		},
		"cerebrum": func() { os.Exit(cli.Main(cli.Interruptible(cli.Patience), os.Args[1:], os.Stdout, os.Stderr)) },
	})
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func startServer(t *testing.T) *fleettest.Server {
	t.Helper()
	program, err := exec.LookPath(filepath.Join(testenv.Tools(), "temporal/bin/temporal"))
	if err != nil {
		program, err = exec.LookPath("temporal")
	}
	if err != nil {
		testenv.Missing(t, "temporal")
	}
	s, err := fleettest.Start(program, t.TempDir())
	check(t, err)
	t.Cleanup(s.Kill)
	return s
}

// team is a remote repository, and the clone "client" that has pushed to it.
type team struct {
	*testing.T
	server *fleettest.Server
	dir    string
}

func newTeam(t *testing.T, server *fleettest.Server, files map[string]string) *team {
	t.Helper()
	tm := &team{t, server, t.TempDir()}
	tm.sh(".", "git init -q --bare -b main origin.git && git clone -q origin.git client")
	tm.push(files)
	return tm
}

func (tm *team) write(name, text string) {
	tm.Helper()
	path := filepath.Join(tm.dir, name)
	check(tm.T, errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)))
}

func (tm *team) push(files map[string]string) {
	tm.Helper()
	for name, text := range files {
		tm.write("client/"+name, text)
	}
	tm.sh("client", "git add -A && git commit -qm change && git push -q origin HEAD:main")
}

// process is a command that may still be running.
type process struct {
	*team
	cmd  *exec.Cmd
	log  string
	done chan struct{}
}

// start runs a shell command line in a directory of the team's. $TEAM is their parent.
func (tm *team) start(dir, line string) *process {
	tm.Helper()
	logs := tm.TempDir()
	p := &process{tm, exec.Command("sh", "-c", "exec >"+logs+"/out 2>"+logs+"/err; "+line), logs, make(chan struct{})}
	p.cmd.Dir = filepath.Join(tm.dir, dir)
	p.cmd.Env = append(tm.server.Environ(), "TEAM="+tm.dir, "CEREBRUM_WRITABLE="+tm.dir, "GOFLAGS=", "CGO_CFLAGS=", "CEREBRUM_CACHE_DIR="+filepath.Join(tm.dir, "cache"), "GIT_CONFIG_GLOBAL="+os.DevNull,
		"GIT_AUTHOR_NAME=Test", "GIT_AUTHOR_EMAIL=test@example.invalid", "GIT_COMMITTER_NAME=Test", "GIT_COMMITTER_EMAIL=test@example.invalid")
	check(tm.T, p.cmd.Start())
	go func() {
		_ = p.cmd.Wait()
		close(p.done)
	}()
	tm.Cleanup(func() {
		if p.stop(syscall.SIGTERM); tm.Failed() && strings.Contains(line, "cerebrum") {
			tm.Logf("%s: %s\n%s", dir, line, p.stderr())
		}
	})
	return p
}

func (tm *team) sh(dir, line string) *process {
	tm.Helper()
	return tm.start(dir, line).exits(0)
}

// worker starts one in a new clone, with the variables in env.
func (tm *team) worker(name, env string) *process {
	tm.Helper()
	tm.sh(".", "git clone -q origin.git "+name)
	return tm.start(name, "exec env WORKER="+name+" "+env+" cerebrum-fleet worker --jobs 1").says("serves the queue")
}

const patience = 150 * time.Second

func (p *process) read(name string) string {
	text, _ := os.ReadFile(filepath.Join(p.log, name))
	return string(text)
}

func (p *process) stderr() string { return p.read("err") }

func (p *process) stop(signal syscall.Signal) *process {
	_ = p.cmd.Process.Signal(signal) // It may have ended.
	select {
	case <-p.done:
	case <-time.After(patience):
		p.Errorf("%v did not end after %v", p.cmd.Args, signal)
		_ = p.cmd.Process.Kill()
	}
	return p
}

func (p *process) exits(code int) *process {
	p.Helper()
	select {
	case <-p.done:
	case <-time.After(patience):
		p.Fatalf("%v did not end", p.cmd.Args)
	}
	if got := p.cmd.ProcessState.ExitCode(); got != code {
		p.Fatalf("%v: exit code %d, want %d\n%s", p.cmd.Args, got, code, p.stderr())
	}
	return p
}

func (tm *team) await(what string, holds func() bool) {
	tm.Helper()
	for began := time.Now(); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Since(began) > patience {
			tm.Fatalf("waited in vain for %s", what)
		}
	}
}

// says waits for a pattern on standard error.
func (p *process) says(pattern string) *process {
	p.Helper()
	wanted := regexp.MustCompile(pattern)
	p.await(pattern, func() bool {
		select {
		case <-p.done:
			return true
		default:
			return wanted.MatchString(p.stderr())
		}
	})
	if !wanted.MatchString(p.stderr()) {
		p.Fatalf("%v ended without saying %q", p.cmd.Args, pattern)
	}
	return p
}

// workflow is the id of the client's run.
func (p *process) workflow() string {
	p.Helper()
	return regexp.MustCompile(`workflow (\S+)`).FindStringSubmatch(p.says(`workflow \S+\n`).stderr())[1]
}

// stored reads the runs that a command of the client's printed with --json.
func (p *process) stored() (runs []store.Run, records []mutant.Record) {
	p.Helper()
	var document struct{ Runs []store.Run }
	check(p.T, json.Unmarshal([]byte(p.read("out")), &document))
	for _, run := range document.Runs {
		found, err := store.At(filepath.Join(p.dir, "client")).Records(run.ID)
		check(p.T, err)
		records = append(records, found...)
	}
	return document.Runs, records
}

// outcome is all of a result that must not depend on where it was judged.
func (p *process) outcome() (lines []string) {
	p.Helper()
	runs, records := p.stored()
	for _, run := range runs {
		run.ID, run.StartedAt, run.Workflow, run.Duration, run.Audit = "", "", "", 0, nil
		text, _ := json.Marshal(run)
		lines = append(lines, string(text))
	}
	for _, r := range records {
		lines = append(lines, fmt.Sprintln(r.Position, r.ID, r.Status, r.Runner, r.CoveringTests))
	}
	return lines
}

func (p *process) agreesWith(local *process) {
	p.Helper()
	got, want := p.outcome(), local.outcome()
	if text := strings.Join(want, ""); !strings.Contains(text, "KILLED") || !strings.Contains(text, "SURVIVED") {
		p.Fatalf("the local run needs a kill and a survivor:\n%s", text)
	}
	if !slices.Equal(got, want) {
		p.Fatalf("the fleet gave\n%s\nand the local run\n%s", got, want)
	}
}

// met lists, sorted, a checksum of the mutated source for each time that a worker's tests ran on one.
func (tm *team) met(worker string) (sums []string) {
	text, _ := os.ReadFile(filepath.Join(tm.dir, "tested"))
	for line := range strings.Lines(string(text)) {
		if sum, theirs := strings.CutPrefix(line, worker+" "); theirs {
			sums = append(sums, sum)
		}
	}
	slices.Sort(sums)
	return sums
}

func (tm *team) tested(worker string) int { return len(tm.met(worker)) }
