package proc

import (
	"bytes"
	"encoding/gob"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"sync"
	"syscall"
	"time"
)

const (
	supervisorName = "cerebrum-supervisor"
	supervisorEnv  = "CEREBRUM_SUPERVISOR"

	sampleEvery = 50 * time.Millisecond
	// pipeGrace bounds the wait for a pipe that a process outside the tree was handed.
	pipeGrace = time.Second
)

// A supervisor is this same program. Taking over here, rather than in main, makes any program that
// links this package its own supervisor, test binaries included.
func init() {
	if len(os.Args) == 1 && os.Args[0] == supervisorName && os.Getenv(supervisorEnv) != "" {
		serve()
		os.Exit(0)
	}
}

// serve runs commands from standard input until that closes or the supervisor is told to stop.
func serve() {
	adoptOrphans()
	requests, stop := make(chan Cmd), make(chan os.Signal, 1)
	signal.Notify(stop, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	go func() {
		for in := gob.NewDecoder(os.Stdin); ; {
			var c Cmd
			if in.Decode(&c) != nil {
				stop <- os.Interrupt
				return
			}
			requests <- c
		}
	}()
	for out := gob.NewEncoder(os.Stdout); ; {
		select {
		case <-stop:
			return
		case c := <-requests:
			result, stopped, err := supervise(c, stop)
			r := reply{Result: result}
			if err != nil {
				r.Err = err.Error()
			}
			if stopped || out.Encode(r) != nil {
				return
			}
		}
	}
}

func supervise(c Cmd, stop <-chan os.Signal) (r Result, stopped bool, err error) {
	var cmd *exec.Cmd
	if c.Shell != "" || len(c.Args) == 0 {
		cmd = shell(c.Shell)
	} else {
		cmd = exec.Command(c.Args[0], c.Args[1:]...)
	}
	cmd.Dir, cmd.Env, cmd.WaitDelay = c.Dir, append([]string{}, c.Env...), pipeGrace
	if c.Stdin != nil {
		cmd.Stdin = bytes.NewReader(c.Stdin)
	}
	var output clip
	var stdout bytes.Buffer
	var pipes pipes
	defer pipes.close()
	if cmd.Stderr, err = pipes.open(&output); err != nil {
		return r, false, err
	}
	if cmd.Stdout = cmd.Stderr; c.KeepStdout {
		if cmd.Stdout, err = pipes.open(&stdout); err != nil {
			return r, false, err
		}
	}
	var t *tree
	if c.Confined == nil {
		t, err = start(cmd)
	} else {
		t, err = startConfined(cmd, *c.Confined)
	}
	if err != nil {
		return r, false, err
	}
	r, stopped = watch(cmd, t, c, stop)
	t.end()
	pipes.close()
	r.Output, r.Stdout = output.String(), stdout.Bytes()
	return r, stopped, nil
}

// watch waits for the command's first process, which it kills at a limit or on stop.
func watch(cmd *exec.Cmd, t *tree, c Cmd, stop <-chan os.Signal) (r Result, stopped bool) {
	began := time.Now()
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait() // The outcome is read from ProcessState.
		close(exited)
	}()
	var deadline <-chan time.Time
	if c.Timeout > 0 {
		deadline = time.After(c.Timeout)
	}
	samples := time.NewTimer(sampleEvery)
	defer samples.Stop()
	for {
		select {
		case <-exited:
			r.Duration, r.ExitCode = time.Since(began), exitCode(cmd.ProcessState)
			return r, stopped
		case <-stop:
			stopped = true
		case <-deadline:
			r.TimedOut = !r.OutOfMemory
		case <-samples.C:
			sampling := time.Now()
			memory, cpu := t.usage()
			// Where looking is slow, it must not take the tests' share of the machine.
			samples.Reset(min(max(sampleEvery, 50*time.Since(sampling)), 5*sampleEvery))
			if c.WakeGo && cpu == r.CPU {
				wakeGo(cmd.Process.Pid)
			}
			r.PeakMemory, r.CPU = max(r.PeakMemory, memory), max(r.CPU, cpu)
			if c.MemoryLimit == 0 || memory <= c.MemoryLimit || r.TimedOut {
				continue
			}
			r.OutOfMemory = true
		}
		t.kill()
	}
}

// pipes carries a command's output. The supervisor owns them, because exec's own pipes would make
// Wait block on a child that the command left behind.
type pipes struct {
	readers, writers []*os.File
	copying          sync.WaitGroup
}

func (p *pipes) open(to io.Writer) (*os.File, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	p.readers, p.writers = append(p.readers, r), append(p.writers, w)
	p.copying.Go(func() { _, _ = io.Copy(to, r) })
	return w, nil
}

func (p *pipes) close() {
	for _, w := range p.writers {
		_ = w.Close()
	}
	for _, r := range p.readers {
		_ = r.SetReadDeadline(time.Now().Add(pipeGrace))
	}
	p.copying.Wait()
	for _, r := range p.readers {
		_ = r.Close()
	}
	p.readers, p.writers = nil, nil
}
