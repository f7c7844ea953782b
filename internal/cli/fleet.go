package cli

import (
	"cmp"
	"context"
	"io"
	"time"

	"github.com/spf13/cobra"

	"cerebrum/internal/engine"
	"cerebrum/internal/git"
)

// Backend is how a fleet's machines reach each other. It is passed in, so that only the program
// that needs it links it.
type Backend struct {
	Dial  func(context.Context, engine.FleetSettings) (engine.Fleet, error)
	Serve func(context.Context, engine.FleetSettings, engine.OpenDesk) error
}

// fleetFlags are those that both sides have.
type fleetFlags struct {
	engine.FleetSettings
	remote string
}

func (f *fleetFlags) settings(a *app, remote git.Remote) engine.FleetSettings {
	s := f.FleetSettings
	s.Queue, s.Emit = cmp.Or(s.Queue, engine.QueueOf(remote)), a.progress.handle
	return s
}

// FleetMain is Main for cerebrum-fleet.
func FleetMain(ctx context.Context, args []string, stdout, stderr io.Writer, backend Backend) int {
	a := newApp(stdout, stderr)
	root := a.bare()
	root.Use, root.Short = "cerebrum-fleet", "Spread a Cerebrum run over many machines with Temporal"
	root.Long = `Workers test the mutants of a pushed commit, each in its own clone. The client proposes them
and stores the run, which ` + "`cerebrum report`" + ` then shows like any other.

Whoever can reach the task queue can run code on the workers.
Temporal's usual variables and temporal.toml set the address, namespace, TLS and API key.`
	root.Example = `  cerebrum-fleet worker   # in a clone on each machine
  cerebrum-fleet run      # in any clone; the same command attaches again`
	var f fleetFlags
	flags := root.PersistentFlags()
	flags.StringVar(&f.Address, "address", "", "Temporal's `HOST:PORT` (default: TEMPORAL_ADDRESS, else localhost:7233)")
	flags.StringVar(&f.Namespace, "namespace", "", "Temporal's `NAMESPACE` (default: TEMPORAL_NAMESPACE, else default)")
	flags.StringVar(&f.Profile, "profile", "", "the `NAME` of a profile in temporal.toml")
	flags.StringVar(&f.Queue, "task-queue", "", "the `NAME` of the queue (default: made from the remote's URL)")
	flags.StringVar(&f.remote, "remote", "", "the `NAME` of the git remote (default: origin)")
	root.AddCommand(a.fleetRunCommand(&f, backend), a.workerCommand(&f, backend))
	return a.execute(ctx, root, args)
}

func (a *app) fleetRunCommand(f *fleetFlags, backend Backend) *cobra.Command {
	cmd := a.sweepCommand(func(ctx context.Context, p *engine.Project, opts *engine.Options) (err error) {
		if opts.Remote, err = p.Remote(ctx, f.remote); err != nil {
			return err
		}
		// Nobody sets up a fleet for a quick look.
		opts.DefaultMaxTime = 0
		opts.Fleet, err = backend.Dial(ctx, f.settings(a, opts.Remote))
		return err
	})
	cmd.Long = `Run is ` + "`cerebrum run`" + ` with the tests on the workers. Ctrl-C cancels the run. If the client ends in
any other way the run goes on, and the same command on the same commit attaches to it.`
	cmd.Example = `  cerebrum-fleet run
  cerebrum-fleet run --diff origin/main --max-survivors 0`
	flags := cmd.Flags()
	flags.Lookup("jobs").Usage = "test at most `N` mutants at once on each worker"
	flags.Lookup("max-time").Usage = "stop after this `TIME`, such as 10m, and score the sample"
	flags.DurationVar(&f.Patience, "patience", 30*time.Second, "once every worker has refused the run, wait this `TIME` for another")
	return cmd
}

func (a *app) workerCommand(f *fleetFlags, backend Backend) *cobra.Command {
	var job jobFlags
	cmd := &cobra.Command{
		Use:   "worker",
		Short: "Test mutants of this repository until stopped",
		Long: `Worker fetches each run's commit from this clone's remote, and tests it in copies. The clone lends
what git ignores, such as installed packages. Its files and branches stay as they are.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if a.configPath != "" || a.module != "" {
				return engine.Usagef("a worker takes the config and the module from each run")
			}
			opts, err := job.apply(cmd, nil, a.options(cmd))
			if err != nil {
				return err
			}
			clone, err := engine.Clone(cmd.Context(), f.remote)
			if err != nil {
				return err
			}
			a.progress.live = false
			return backend.Serve(cmd.Context(), f.settings(a, clone), engine.Stations(clone, opts))
		},
	}
	job.addJobs(cmd)
	return cmd
}
