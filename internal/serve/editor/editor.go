// Package editor speaks Stryker's Mutation Server Protocol, so that its extension for VS Code can run Cerebrum in any language.
//
// The protocol names files from the server's working directory, and counts columns in UTF-16 units from 1. The built-in
// rules write the bugs, and no run is stored.
package editor

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"slices"
	"sync"

	"cerebrum/internal/event"
	"cerebrum/internal/mutant"
	"cerebrum/internal/project"
	"cerebrum/internal/report"
	"cerebrum/internal/run"
	"cerebrum/internal/serve"
	"cerebrum/internal/session"
)

// protocolVersion must be exactly the one that the extension expects.
const protocolVersion = "0.4.0"

// Server serves any number of clients, whose requests take turns.
type Server struct {
	project *serve.Project
	// configure names the config that is read from then on, or with "" the command line's.
	configure func(path string)
}

// New starts nothing.
func New(load serve.Load, configure func(path string)) *Server {
	return &Server{serve.New(load), configure}
}

// Serve answers one client, until its input or ctx ends.
func (s *Server) Serve(ctx context.Context, in io.Reader, out io.Writer) error {
	c := &connection{out: out}
	return c.serve(ctx, in, func(r request) func(context.Context) (any, error) {
		var p params
		if err := json.Unmarshal(r.Params, &p); err != nil && r.Params != nil {
			return ready(nil, rpcError{badParams, err.Error()})
		}
		switch r.Method {
		case "configure":
			s.configure(p.ConfigFilePath)
			return ready(map[string]string{"version": protocolVersion}, nil)
		case "discover":
			return func(ctx context.Context) (any, error) { return s.discover(ctx, p) }
		case "mutationTest":
			return func(ctx context.Context) (any, error) { return s.test(ctx, c, p) }
		}
		return ready(nil, rpcError{unknownMethod, fmt.Sprintf("%.80q is no method; they are configure, discover and mutationTest", r.Method)})
	})
}

func ready(result any, err error) func(context.Context) (any, error) {
	return func(context.Context) (any, error) { return result, err }
}

// Listen serves each client that connects, until ctx ends.
func (s *Server) Listen(ctx context.Context, listener net.Listener, events event.Sink) error {
	var clients sync.WaitGroup
	defer clients.Wait()
	defer context.AfterFunc(ctx, func() { _ = listener.Close() })()
	for {
		client, err := listener.Accept()
		if err != nil {
			return err
		}
		clients.Go(func() {
			if err := errors.Join(s.Serve(ctx, client, client), client.Close()); err != nil && ctx.Err() == nil {
				events.Warn("a client was dropped: " + err.Error())
			}
		})
	}
}

type params struct {
	ConfigFilePath string
	// Files is nil for all. Mutants, if set, takes its place.
	Files   []fileRange
	Mutants map[string]file
}

type file struct {
	Mutants []report.StrykerMutant `json:"mutants"`
}

type result struct {
	Files map[string]*file `json:"files"`
}

func (r result) add(name string, mutants ...report.StrykerMutant) {
	if r.Files[name] == nil {
		r.Files[name] = &file{Mutants: []report.StrykerMutant{}}
	}
	r.Files[name].Mutants = append(r.Files[name].Mutants, mutants...)
}

func (s *Server) discover(ctx context.Context, asked params) (result, error) {
	found := result{map[string]*file{}}
	return found, s.project.Turn(ctx, func(event.Event) {}, func(p *project.Project, opts session.Options) error {
		open, err := s.project.Session(ctx, p, opts)
		if err != nil {
			return err
		}
		sources, err := list(open, asked)
		for _, source := range sources {
			found.add(source.name)
			for _, m := range source.mutants {
				found.add(source.name, report.ForStryker(mutant.Record{Proposal: m}, source.text))
			}
		}
		return err
	})
}

func (s *Server) test(ctx context.Context, c *connection, asked params) (result, error) {
	found, sources := result{map[string]*file{}}, map[string]source{}
	add := func(to result, r mutant.Record) result {
		m := report.ForStryker(r, sources[r.File].text)
		if r.KilledBy != "" {
			m.KilledBy = []string{r.KilledBy}
		} else if r.Observed != "" {
			m.StatusReason = &r.Observed
		}
		to.add(sources[r.File].name, m)
		return to
	}
	progress := func(e event.Event) {
		if judged, is := e.(event.Judged); is {
			c.send(map[string]any{"method": "reportMutationTestProgress", "params": add(result{map[string]*file{}}, judged.Record)})
		}
	}
	return found, s.project.Turn(ctx, progress, func(p *project.Project, opts session.Options) (err error) {
		open, err := s.project.Session(ctx, p, opts)
		if err != nil {
			return err
		}
		if sources, err = list(open, asked); err != nil {
			return err
		}
		open.Want.Given = []mutant.Proposal{}
		for _, name := range slices.Sorted(maps.Keys(sources)) {
			open.Want.Given = append(open.Want.Given, sources[name].mutants...)
		}
		records, err := run.Try(ctx, open)
		for _, r := range records {
			add(found, r)
		}
		addVanished(found, asked.Mutants)
		return err
	})
}

// addVanished answers for the mutants that were asked for, and that the code no longer has.
func addVanished(found result, asked map[string]file) {
	tested := map[string]bool{}
	for _, f := range found.Files {
		for _, m := range f.Mutants {
			tested[m.ID] = true
		}
	}
	for name, f := range asked {
		for _, m := range f.Mutants {
			if !tested[m.ID] {
				m.Status, m.StatusReason = "Ignored", new(mutant.ErrChanged.Error())
				found.add(name, m)
			}
		}
	}
}
