// Package agent is a Model Context Protocol server, through which a coding agent finds what its tests miss and proves new ones.
//
// The agent is the model, so the built-in rules write the bugs and no key is needed. No tool takes a command or writes the
// checkout. Calls take turns in one warm session, which holds the project's lock only during a call.
package agent

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"cerebrum/internal/kill"
	"cerebrum/internal/project"
	"cerebrum/internal/runner/host"
	"cerebrum/internal/serve"
	"cerebrum/internal/session"
	"cerebrum/internal/store"
	"cerebrum/internal/words"
)

const instructions = `Cerebrum shows whether tests would notice a bug. It plants small bugs in a copy of the project, one at a time, and runs the tests on each.
A bug that no test notices is a survivor, and a gap is a group of those, mostly in one function.
After you change code: check_change, write a test for each gap, prove_tests, and check_change again. Each answer ends with the next step.`

type server struct {
	project *serve.Project
	// The rest is guarded by the project's turn.
	// pages holds each tool's last answer, and replaced the runs that its next one makes needless.
	pages    map[string][]answer
	replaced map[string][]string
	// tried holds the agent's own mutants that have survived.
	tried []kill.Wanted
}

// call is one of a tool, in its turn.
type call struct {
	tool    string
	project *project.Project
	options session.Options
}

// Serve answers one client, until its input or ctx ends.
func Serve(ctx context.Context, load serve.Load, version string, in io.Reader, out io.Writer) error {
	ctx, gone := context.WithCancel(ctx)
	defer gone()
	s := &server{project: serve.New(load), pages: map[string][]answer{}, replaced: map[string][]string{}}
	tools := mcp.NewServer(&mcp.Implementation{Name: "cerebrum", Version: version}, &mcp.ServerOptions{Instructions: instructions})
	add(ctx, s, tools, "check_change", checkChangeHelp, s.checkChange)
	add(ctx, s, tools, "list_gaps", listGapsHelp, s.listGaps)
	add(ctx, s, tools, "try_mutants", tryMutantsHelp, s.tryMutants)
	add(ctx, s, tools, "prove_tests", proveTestsHelp, s.proveTests)
	err := tools.Run(ctx, &mcp.IOTransport{Reader: io.NopCloser(ending{in, gone}), Writer: unclosed{out}})
	if ctx.Err() != nil {
		return nil
	}
	return err
}

// ending stops the call that is under way when the client is gone.
type ending struct {
	in   io.Reader
	stop func()
}

func (e ending) Read(p []byte) (int, error) {
	n, err := e.in.Read(p)
	if err != nil {
		e.stop()
	}
	return n, err
}

type unclosed struct{ io.Writer }

func (unclosed) Close() error { return nil }

func add[In interface{ paging() Paging }](life context.Context, s *server, tools *mcp.Server, name, help string, do func(context.Context, call, In) (answer, error)) {
	tool := &mcp.Tool{Name: name, Description: help, Annotations: &mcp.ToolAnnotations{DestructiveHint: new(false), IdempotentHint: true, OpenWorldHint: new(false)}}
	mcp.AddTool(tools, tool, func(ctx context.Context, request *mcp.CallToolRequest, in In) (_ *mcp.CallToolResult, page answer, err error) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(life, cancel)()
		progress := startProgress(ctx, request)
		defer progress.stop()
		err = s.project.Turn(ctx, progress.handle, func(p *project.Project, opts session.Options) error {
			if in.paging().Page <= 1 {
				whole, err := do(ctx, call{name, p, opts}, in)
				if err != nil {
					return errors.New(advice(err))
				}
				whole.Warnings = progress.warnings()
				s.pages[name] = whole.paged(name, in.paging().MaxTokens)
			}
			if n := max(1, in.paging().Page); n <= len(s.pages[name]) {
				page = s.pages[name][n-1]
				return nil
			}
			return fmt.Errorf("the last answer of %s has %s; call it without `page` for a new one", name, words.Count(len(s.pages[name]), "page"))
		})
		if err != nil {
			err = errors.New(clipped(words.Plain(err.Error()), longestError))
		}
		return nil, page, err
	})
}

// advice is an error with what to do about it. Most say that themselves.
func advice(err error) string {
	switch {
	case errors.As(err, new(*host.Failure)):
		return err.Error() + "\nMake the tests pass on the code as it is, then call this again."
	case errors.As(err, new(store.LockedError)):
		return err.Error() + ", then call this again."
	}
	return err.Error()
}

func (s *server) take(ctx context.Context, c call) (*session.Session, error) {
	return s.project.Session(ctx, c.project, c.options)
}
