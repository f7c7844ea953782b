// Package helper drives the processes that a runner keeps alive in each worker, and the requests that
// the helpers for pytest and JavaScript share.
package helper

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"cerebrum/internal/proc"
	"cerebrum/internal/runner"
	"cerebrum/internal/runner/host"
)

// goodbye is how long a helper may take to end by itself once it has been told to.
const goodbye = 3 * time.Second

// Process is a helper that answers requests: JSON Lines over two named pipes, in the directory that
// $CEREBRUM_PIPES names. It runs under a supervisor, like any command.
type Process struct {
	requests *os.File
	replies  chan json.RawMessage
	kill     context.CancelFunc
	// ended is closed once result is set.
	ended  chan struct{}
	result proc.Result
}

// Ended is the error of a helper that gave no answer.
type Ended struct {
	proc.Result
	// Late is set if it was still at work when its time was up.
	Late bool
}

func (e Ended) Error() string {
	_, refusal, refused := strings.Cut(e.Output, "\ncerebrum-unfit: ")
	switch refusal, _, _ = strings.Cut(refusal, "\n"); {
	case refused:
		return refusal
	case e.Late || e.OutOfMemory:
		return "the tests took far more time or memory than usual"
	}
	output := strings.TrimSpace(e.Output)
	return strings.TrimSuffix(fmt.Sprintf("the test process exited with %d: %.200s", e.ExitCode, output[strings.LastIndexByte(output, '\n')+1:]), ": ")
}

// Unwrap makes it a reason to hand a mutant over.
func (e Ended) Unwrap() error { return runner.Unsure(e.Error()) }

// Unpack writes a runner's helper files into a worker's scratch directory, and returns where.
func Unpack(w *host.Worker, files fs.FS) (string, error) {
	dir := filepath.Join(w.Tree.Scratch, "helper")
	if _, err := os.Stat(dir); err == nil {
		return dir, nil
	}
	return dir, os.CopyFS(dir, files)
}

// Start runs a command line from the module's root. memory bounds its whole tree.
func Start(w *host.Worker, line string, env proc.Env, memory int64) (*Process, error) {
	dir, err := os.MkdirTemp(w.Tree.Scratch, "pipes-")
	if err != nil {
		return nil, err
	}
	requests, err := proc.NamedPipe(filepath.Join(dir, "requests"))
	if err != nil {
		return nil, err
	}
	replies, err := proc.NamedPipe(filepath.Join(dir, "replies"))
	if err != nil {
		return nil, errors.Join(err, requests.Close())
	}
	// It outlives the call that starts it.
	ctx, kill := context.WithCancel(context.Background())
	p := &Process{requests: requests, replies: make(chan json.RawMessage, 1), kill: kill, ended: make(chan struct{})}
	cmd := w.Confine(proc.Cmd{Shell: line, Dir: w.Dir(), Env: env.With(map[string]string{"CEREBRUM_PIPES": dir}).List(), MemoryLimit: memory})
	var reading sync.WaitGroup
	reading.Go(func() {
		defer close(p.replies)
		for in := json.NewDecoder(replies); ; {
			var reply json.RawMessage
			if in.Decode(&reply) != nil {
				return
			}
			p.replies <- reply
		}
	})
	go func() {
		p.result, _ = proc.Run(ctx, cmd) // A helper that did not start gives no answer either.
		close(p.ended)
		// This side holds the pipe open too, so only something that is no JSON ends the reading.
		_, _ = replies.WriteString("\x00\n")
		reading.Wait()
		_, _, _ = replies.Close(), requests.Close(), os.RemoveAll(dir)
	}()
	return p, nil
}

// Call sends a request and reads its reply, with no time limit if that is 0. After an error the
// helper has gone.
func (p *Process) Call(ctx context.Context, request, reply any, limit time.Duration) error {
	data, err := json.Marshal(request)
	if err != nil {
		return err
	}
	// A long request would wait for ever on a helper that has died.
	go func() { _, _ = p.requests.Write(append(data, '\n')) }()
	var late <-chan time.Time
	if limit > 0 {
		late = time.After(limit)
	}
	select {
	case raw, answered := <-p.replies:
		if answered && json.Unmarshal(raw, reply) == nil {
			return nil
		}
		p.Kill()
		return Ended{Result: p.result}
	case <-late:
		p.Kill()
		return Ended{Late: true}
	case <-ctx.Done():
		p.Kill()
		return ctx.Err()
	}
}

// Kill ends the helper and all that it has started.
func (p *Process) Kill() {
	p.kill()
	<-p.ended
}

// Close lets the helper clean up before it is ended.
func (p *Process) Close() {
	_ = p.requests.Close()
	select {
	case <-p.ended:
	case <-time.After(goodbye):
	}
	p.Kill()
}
