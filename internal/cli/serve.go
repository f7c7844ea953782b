package cli

import (
	"cmp"
	"context"
	"net"
	"strconv"
	"sync/atomic"

	"github.com/spf13/cobra"

	"cerebrum/internal/event"
	"cerebrum/internal/project"
	"cerebrum/internal/serve"
	"cerebrum/internal/serve/agent"
	"cerebrum/internal/serve/editor"
	"cerebrum/internal/session"
	"cerebrum/internal/usage"
)

// served checks a server's flags. Its standard output is the protocol's.
func (a *app) served(cmd *cobra.Command, f *jobFlags) (serve.Load, error) {
	if a.json {
		return nil, usage.Errorf("a server takes no --json")
	}
	a.progress.Terse = true
	_, err := f.apply(cmd, session.Options{})
	return func(context.Context) (*project.Project, session.Options, error) { return a.job(cmd, f, nil) }, err
}

func (a *app) mcpCommand() *cobra.Command {
	var f jobFlags
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Serve a coding agent, by the Model Context Protocol",
		Long: `Mcp gives a coding agent the tools check_change, list_gaps, try_mutants and prove_tests, over
standard input and output. It needs no key, and never writes your files. Your client starts it.`,
		Example: `  cerebrum mcp
  cerebrum mcp -c /path/to/project/cerebrum.yaml`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			load, err := a.served(cmd, &f)
			if err != nil {
				return err
			}
			return agent.Serve(cmd.Context(), load, version(), cmd.InOrStdin(), a.stdout)
		},
	}
	f.addJobs(cmd)
	f.addRunner(cmd)
	return cmd
}

func (a *app) serveCommand() *cobra.Command {
	var f jobFlags
	var address string
	var port int
	cmd := &cobra.Command{
		Use:   "serve stdio|socket",
		Short: "Serve an editor, by Stryker's Mutation Server Protocol",
		Example: `  cerebrum serve stdio
  cerebrum serve socket --port 4711`,
		ValidArgs: []string{"stdio", "socket"},
		Args:      cobra.MatchAll(cobra.ExactArgs(1), cobra.OnlyValidArgs),
		RunE: func(cmd *cobra.Command, args []string) error {
			given, onSocket := cmd.Flags().Changed, args[0] == "socket"
			if given("port") != onSocket || given("address") && !onSocket || port < 0 || port > 65535 {
				return usage.Errorf("socket needs a --port from 0 to 65535, and stdio takes neither that nor --address")
			}
			load, err := a.served(cmd, &f)
			if err != nil {
				return err
			}
			var config atomic.Value
			own := a.configPath
			config.Store(own)
			server := editor.New(func(ctx context.Context) (*project.Project, session.Options, error) {
				a.configPath = config.Load().(string)
				return load(ctx)
			}, func(path string) { config.Store(cmp.Or(path, own)) })
			if !onSocket {
				return server.Serve(cmd.Context(), cmd.InOrStdin(), a.stdout)
			}
			listener, err := new(net.ListenConfig).Listen(cmd.Context(), "tcp", net.JoinHostPort(cmp.Or(address, loopback), strconv.Itoa(port)))
			if err != nil {
				return err
			}
			a.progress.Handle(event.Note{Text: "listening on " + listener.Addr().String()})
			return server.Listen(cmd.Context(), listener, a.progress.Handle)
		},
	}
	f.addJobs(cmd)
	f.addRunner(cmd)
	cmd.Flags().IntVar(&port, "port", 0, "the socket's `PORT`; 0 takes a free one")
	cmd.Flags().StringVar(&address, "address", loopback, "the socket's `HOST`; whoever can reach it can run your tests and read your source")
	return cmd
}

const loopback = "127.0.0.1"
