// Package cli is the command line: commands, flags and exit codes.
//
// Results go to standard output, and everything else to standard error. With --json, standard
// output is one JSON document, also when the command fails.
package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"runtime/debug"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"cerebrum/internal/debuglog"
	"cerebrum/internal/event"
	"cerebrum/internal/progress"
	"cerebrum/internal/project"
	"cerebrum/internal/report"
	"cerebrum/internal/session"
	"cerebrum/internal/shell"
	"cerebrum/internal/usage"
	"cerebrum/internal/words"
	"cerebrum/internal/workspace"
)

// Exit codes.
const (
	exitOK     = 0
	exitFailed = 1
	exitUsage  = 2
	exitGate   = 3
	// exitInterrupted is the code of a command that a signal stopped.
	exitInterrupted = 130
)

// gateError is a check that the user asked for and that did not hold.
type gateError struct{ error }

// app is one call of the program.
type app struct {
	stdout, stderr io.Writer
	configPath     string
	module         string
	json, debug    bool
	args           []string

	progress *progress.Display
	// log is nil until the command starts, and for shell completion.
	log *debuglog.Log
	// started is set once the command line has been accepted.
	started bool
	// document is what --json prints. oneLine is set for a command that prints several.
	document map[string]any
	oneLine  bool
}

var numberError = regexp.MustCompile(`strconv\.Parse(Int|Float).*`)

// Main runs the program and returns its exit code. Cancelling ctx interrupts it.
func Main(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	a := newApp(stdout, stderr)
	return a.execute(ctx, a.root(), args)
}

func newApp(stdout, stderr io.Writer) *app {
	return &app{stdout: stdout, stderr: stderr, progress: progress.New(stderr)}
}

func (a *app) execute(ctx context.Context, root *cobra.Command, args []string) int {
	stdout, stderr := a.stdout, a.stderr
	began := time.Now()
	a.args = args
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	cmd, err := root.ExecuteContextC(ctx)
	a.progress.Stop()

	code := exitFailed
	switch {
	case err == nil:
		code = exitOK
	case ctx.Err() != nil:
		code, err = exitInterrupted, errors.New("interrupted")
	case !a.started:
		a.json = a.json || slices.Contains(args, "--json") // Parsing may have stopped before it.
		code, err = exitUsage, fmt.Errorf("%s\nSee `%s --help`", numberError.ReplaceAllString(err.Error(), "it takes a number"), cmd.CommandPath())
	case errors.As(err, new(usage.Error)):
		code = exitUsage
	case errors.As(err, new(gateError)):
		code = exitGate
	}
	if a.log != nil {
		a.endLog(code, err, time.Since(began))
	}
	if err != nil {
		a.fail(workspace.Explain(err))
	}
	if a.json && a.document != nil {
		write := writeJSON
		if a.oneLine {
			write = writeLine
		}
		if err := write(stdout, a.document); err != nil {
			_, _ = fmt.Fprintln(stderr, "cerebrum:", err)
			return exitFailed
		}
	}
	return code
}

// fail shows an error, and adds it to the JSON document.
func (a *app) fail(err error) {
	message := words.Plain(a.progress.Redact(err.Error()))
	_, _ = fmt.Fprintln(a.stderr, "cerebrum: "+report.Inert(message))
	a.set("error", message)
}

// bare is the root command with its flags, and nothing below it.
func (a *app) bare() *cobra.Command {
	root := &cobra.Command{
		Use:   "cerebrum",
		Short: "Plant small bugs in your code, and see which ones your tests miss",
		Long: `Cerebrum plants small, realistic bugs in a copy of your project, one at a time, and runs
your tests on each. A bug that they miss is a survivor: a test waiting to be written.

Exit codes: 0 finished, 1 could not do the job, 2 bad usage, 3 a check failed, 130 interrupted.`,
		Example: `  cerebrum run                     # needs no config and no key
  cerebrum report --survivors      # what the tests missed
  cerebrum recheck                 # after you add a test`,
		Version: version(), SilenceErrors: true, SilenceUsage: true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			if err := cmd.ValidateRequiredFlags(); err != nil {
				return err
			}
			a.started = true
			if cmd.Name() != cobra.ShellCompRequestCmd {
				a.startLog()
			}
			return nil
		},
	}
	flags := root.PersistentFlags()
	flags.StringVarP(&a.configPath, "config", "c", "", "the `FILE` to read (default: the nearest cerebrum.yaml, else a detected preset)")
	flags.StringVar(&a.module, "module", "", "only the module of this `NAME`")
	flags.BoolVar(&a.json, "json", false, "print the result as one JSON document")
	flags.BoolVar(&a.debug, "debug", false, "also show the debug log, which has every command that is run, on standard error")
	_ = root.MarkPersistentFlagFilename("config", "yaml", "yml")
	_ = root.RegisterFlagCompletionFunc("module", a.completeModules)
	return root
}

func (a *app) root() *cobra.Command {
	root := a.bare()
	root.AddCommand(
		a.runCommand(), a.watchCommand(), a.reportCommand(), a.showCommand(), a.recheckCommand(), a.acceptCommand(), a.killCommand(), a.proveCommand(), a.gradeCommand(), a.initCommand(), a.validateCommand(),
		a.baselineCommand(), a.mutateCommand(), a.planCommand(), a.mergeCommand(), a.mcpCommand(), a.serveCommand(), a.schemaCommand(), a.cleanCommand(),
	)
	return root
}

// release is set by the linker, in a release's build.
var release string

func version() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "development"
}

// load reads the project and shows its config's warnings.
func (a *app) load(ctx context.Context) (*project.Project, error) {
	p, err := project.Load(ctx, a.configPath)
	if err != nil {
		return nil, err
	}
	a.progress.Hide(p.Secrets)
	a.logIn(p.Config.Root)
	for _, warning := range p.Config.Warnings {
		a.progress.Handle(event.Warning{Text: warning})
	}
	return p, nil
}

func (a *app) options(cmd *cobra.Command) session.Options {
	return session.Options{Scope: project.Scope{Module: a.module}, Command: cmd.CommandPath(), Events: a.progress.Handle}
}

// set adds a field to the JSON document.
func (a *app) set(field string, value any) {
	if a.document == nil {
		a.document = map[string]any{}
	}
	a.document[field] = value
}

// print writes a page to standard output, unless JSON was asked for.
func (a *app) print(fill func(*report.Page)) error {
	if a.json {
		return nil
	}
	a.progress.Stop()
	page := pageFor(a.stdout)
	fill(page)
	_, err := io.WriteString(a.stdout, page.String())
	return err
}

func pageFor(w io.Writer) *report.Page {
	width := progress.TerminalWidth(w)
	return &report.Page{Colour: width > 0 && os.Getenv("NO_COLOR") == "", Width: width}
}

func writeJSON(w io.Writer, value any) error {
	enc := json.NewEncoder(w)
	enc.SetEscapeHTML(false)
	enc.SetIndent("", "  ")
	return enc.Encode(value)
}

// self is the start of a command that works on the same project.
func (a *app) self() string {
	if a.configPath == "" {
		return "cerebrum"
	}
	return "cerebrum -c " + shell.Quote(a.configPath)
}
