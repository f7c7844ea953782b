package helper

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"cerebrum/internal/runner"
	"cerebrum/internal/runner/host"
)

// Server is a worker's helper, which is started whenever it is needed. Only Close may be called beside
// another method.
type Server struct {
	Worker *host.Worker
	// Used is set once the present process has run a trial.
	Used bool
	// Respawns is set if the helper replaces a spent process by itself.
	Respawns bool

	rules runner.Rules
	start Starter
	// process is nil while none runs.
	process atomic.Pointer[Process]
	// written holds the files that the last trial had in place, and nonce their version.
	written []string
	nonce   int
}

// Starter starts a worker's helper. first is the trial that it is needed for, if any.
type Starter func(ctx context.Context, s *Server, first Request) (*Process, error)

// Servers makes one for each of a module's workers.
func Servers(m runner.Module, start Starter) []*Server {
	servers := make([]*Server, len(m.Workers))
	for i, w := range m.Workers {
		servers[i] = &Server{Worker: w, rules: m.Rules, start: start}
	}
	return servers
}

// Call sends a request, and starts the helper if need be.
func (s *Server) Call(ctx context.Context, request, reply any, limit time.Duration) (err error) {
	p := s.process.Load()
	if p == nil {
		first, _ := request.(Request)
		if p, err = s.start(ctx, s, first); err != nil {
			return err
		}
		s.Used = false
		s.process.Store(p)
	}
	if err = p.Call(ctx, request, reply, limit); err != nil {
		s.process.Store(nil)
	}
	return err
}

// Stop ends the helper at once, so that the next call starts another.
func (s *Server) Stop() {
	if p := s.process.Swap(nil); p != nil {
		p.Kill()
	}
	s.Used = false
}

// Close lets the helpers clean up before they are ended.
func Close(servers []*Server) {
	_ = host.Each(servers, func(s *Server) error {
		if p := s.process.Swap(nil); p != nil {
			p.Close()
		}
		return nil
	})
}

// grace is the time that a trial gets beyond its limit, in case a process has to start.
const grace = 2 * time.Second

// Run runs a trial, and restores the worktree.
func (s *Server) Run(ctx context.Context, r Request) (reply Reply, err error) {
	names := slices.Sorted(maps.Keys(r.Sources))
	for _, name := range names {
		if err := s.Worker.Tree.Write(name, r.Sources[name]); err != nil {
			return reply, err
		}
	}
	if r.Nonce != s.nonce {
		for _, name := range slices.Concat(s.written, names) {
			r.Changed = append(r.Changed, s.Worker.Path(name))
		}
	}
	s.written, s.nonce = names, r.Nonce
	limit := s.rules.TimeLimit(r.Usual, !r.Mutated)
	r.Op, r.Seconds = "trial", limit.Seconds()
	if limit > 0 {
		limit += grace
	}
	began := time.Now()
	err = s.Call(ctx, r, &reply, limit)
	reply.Duration, s.Used = time.Since(began), err == nil && !reply.Spent
	if reply.Spent && !s.Respawns {
		s.Stop()
	}
	if ctx.Err() != nil {
		return reply, ctx.Err()
	}
	damaged, failure := s.Worker.Tidy(ctx, host.Ran{Mutated: r.Mutated, Passed: err == nil && reply.Passed(), CutShort: err != nil || reply.Hung || reply.Runaway})
	reply.Damaged = damaged
	slog.Debug("a trial", "worker", s.Worker.Number, "stage", r.Stage, "from", r.From, "mutated", r.Mutated, "tests", len(r.Tests), "files", len(r.Files), "ran", reply.Ran, "passed", reply.Passed(), "took", reply.Duration, "tidy", time.Since(began)-reply.Duration)
	return reply, cmp.Or(failure, err)
}
