// Package proc runs commands and makes sure that nothing they start outlives them.
//
// Every command runs under a supervisor: a long-lived copy of this program, in a session of its own,
// that takes one command at a time over a pipe. The supervisor holds the deadline and the memory
// limit, and ends the command's whole process tree when the command exits. When the pipe closes,
// as it does even if Cerebrum is killed outright, the supervisor ends the tree and exits. A Ctrl-C at
// the terminal never reaches a test, so it cannot pass for a failure.
package proc

import (
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"cerebrum/internal/proc/guard"
)

// Cmd is a command to run.
type Cmd struct {
	// Shell is a command line for the system's shell. If it is empty, Args is run directly.
	Shell string
	Args  []string
	Dir   string
	// Env is the whole environment.
	Env   []string
	Stdin []byte
	// Timeout and MemoryLimit (bytes, for the whole tree) are off when 0.
	Timeout     time.Duration
	MemoryLimit int64
	// WakeGo is for a Go program, whose runtime can sleep until a stopped timer was due and miss a
	// deadlock meanwhile. It is woken whenever it is idle.
	WakeGo bool
	// KeepStdout returns standard output whole, apart from Output.
	KeepStdout bool
	// Confined, unless it is nil, says all that the command may change. It can then signal only its own processes.
	Confined *guard.Policy
}

// Result is how a command ended.
type Result struct {
	// ExitCode is 128 plus the signal's number if a signal ended the command.
	ExitCode    int
	TimedOut    bool
	OutOfMemory bool
	// Output is the head and the tail of what the command printed.
	Output   string
	Stdout   []byte
	Duration time.Duration
	// PeakMemory is the most that the tree was seen to hold. CPU is the time that it had used when
	// last seen. Both are 0 for a command too quick to be sampled.
	PeakMemory int64
	CPU        time.Duration
}

// OK reports whether the command ran to its end and exited with 0.
func (r Result) OK() bool { return r.ExitCode == 0 && !r.CutShort() }

// CutShort reports whether a limit ended the command.
func (r Result) CutShort() bool { return r.TimedOut || r.OutOfMemory }

type reply struct {
	Result Result
	Err    string
}

// supervisor is this side of the pipe to a supervisor process.
type supervisor struct {
	cmd      *exec.Cmd
	stdin    io.WriteCloser
	requests *gob.Encoder
	replies  *gob.Decoder
	// log tells the policy of its last confined command from others.
	log string
}

// idle holds supervisors between commands. They exit by themselves when this process does.
var idle struct {
	mu          sync.Mutex
	supervisors []*supervisor
}

// Run runs a command to its end. A command that fails is a Result; the error is for one that
// could not start, or for a cancelled ctx. In every case its processes are gone on return.
func Run(ctx context.Context, c Cmd) (Result, error) {
	if err := ctx.Err(); err != nil {
		return Result{}, err
	}
	log := slog.With("command", cmp.Or(c.Shell, strings.Join(c.Args, " ")), "dir", c.Dir)
	// One that hangs, or a helper that lives long, is in the log before it ends.
	defer time.AfterFunc(time.Second, func() { log.Debug("running") }).Stop()
	began := time.Now()
	r, err := delegate(ctx, c)
	took := time.Since(began)
	switch {
	case err != nil:
		log.Debug("ran", "took", took, "error", err)
	case r.CutShort():
		log.Debug("ran", "took", took, "exit", r.ExitCode, "timed_out", r.TimedOut, "out_of_memory", r.OutOfMemory)
	default:
		log.Debug("ran", "took", took, "exit", r.ExitCode)
	}
	return r, err
}

// delegate hands a command to a supervisor.
func delegate(ctx context.Context, c Cmd) (Result, error) {
	s, err := takeSupervisor(c.Confined)
	if err != nil {
		return Result{}, fmt.Errorf("start a process supervisor: %w", err)
	}
	if c.Confined != nil {
		s.log = c.Confined.Log
	}
	stop := context.AfterFunc(ctx, func() { _ = s.stdin.Close() })
	var r reply
	if err = s.requests.Encode(c); err == nil {
		err = s.replies.Decode(&r)
	}
	if cancelled := !stop(); cancelled || err != nil {
		_ = s.stdin.Close()
		_ = s.cmd.Wait()
		if cancelled {
			return Result{}, ctx.Err()
		}
		return Result{}, fmt.Errorf("the process supervisor died: %w", err)
	}
	idle.mu.Lock()
	idle.supervisors = append(idle.supervisors, s)
	idle.mu.Unlock()
	if r.Err != "" {
		return Result{}, errors.New(r.Err)
	}
	return r.Result, nil
}

// takeSupervisor gives an idle one, or starts one. It prefers the one that last had a policy, which is ready for that.
func takeSupervisor(p *guard.Policy) (*supervisor, error) {
	idle.mu.Lock()
	if i := len(idle.supervisors) - 1; i >= 0 {
		if ready := slices.IndexFunc(idle.supervisors, func(s *supervisor) bool { return p != nil && s.log == p.Log }); ready >= 0 {
			i = ready
		}
		s := idle.supervisors[i]
		idle.supervisors = slices.Delete(idle.supervisors, i, i+1)
		idle.mu.Unlock()
		return s, nil
	}
	idle.mu.Unlock()

	self, err := executable()
	if err != nil {
		return nil, err
	}
	cmd := &exec.Cmd{Path: self, Args: []string{supervisorName}, Env: append(os.Environ(), supervisorEnv+"=1")}
	detach(cmd)
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return &supervisor{cmd: cmd, stdin: stdin, requests: gob.NewEncoder(stdin), replies: gob.NewDecoder(stdout)}, nil
}
