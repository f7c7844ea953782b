package gotest

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"cerebrum/internal/runner/gotest/gocall"

	"cerebrum/internal/proc"
	"cerebrum/internal/runner"
	"cerebrum/internal/runner/host"
)

// goCommand runs the go command as the module's test command would.
type goCommand struct {
	inv       *gocall.Call
	toolchain toolchain
	// exports gives the export file of each package that has been compiled for its types.
	exports map[string]string
	// vetChecks are the flags that `go test` gives to vet, once that has been asked.
	vetChecks []string
}

// run runs it in the module's root.
func (c *goCommand) run(ctx context.Context, w *host.Worker, args ...string) (proc.Result, error) {
	// The shell finds go on the module's own PATH.
	return w.ExecWriting(ctx, proc.Cmd{
		Args: append([]string{"/bin/sh", "-c", `exec go "$@"`, "go"}, args...), Dir: w.Dir(),
		Env: w.Env().With(c.inv.Env).List(), KeepStdout: true,
	}, w.Tree.Common)
}

// goQuery decodes the JSON values that a go command prints.
func goQuery[T any](ctx context.Context, c *goCommand, w *host.Worker, args ...string) ([]*T, error) {
	res, err := c.run(ctx, w, args...)
	if err != nil {
		return nil, err
	} else if !res.OK() {
		return nil, runner.Unfitf("`go %s` fails: %s", args[0], firstLine(res.Output))
	}
	var values []*T
	for decoder := json.NewDecoder(bytes.NewReader(res.Stdout)); decoder.More(); {
		values = append(values, new(T))
		if err := decoder.Decode(values[len(values)-1]); err != nil {
			return nil, runner.Unfitf("the answer of `go %s` cannot be read: %w", args[0], err)
		}
	}
	if values == nil {
		return nil, runner.Unfitf("`go %s` finds nothing", args[0])
	}
	return values, nil
}

func firstLine(output string) string {
	for line := range strings.Lines(output) {
		if line = strings.TrimSpace(line); line != "" && !strings.HasPrefix(line, "#") && !strings.HasPrefix(line, "go: downloading") {
			return line
		}
	}
	return ""
}

// flags are the build flags of every go command.
func (c *goCommand) flags() []string {
	return append(slices.Clone(c.inv.BuildFlags), "-tags="+strings.Join(c.inv.Tags, ","))
}

// compileImports has the go command compile what the packages import.
func (c *goCommand) compileImports(ctx context.Context, w *host.Worker, packages []*goPackage) error {
	var wanted []string
	for _, p := range packages {
		for _, name := range p.Imports {
			if name != "unsafe" && c.exports[name] == "" && !slices.Contains(wanted, name) {
				wanted = append(wanted, name)
			}
		}
	}
	if wanted == nil {
		return nil
	}
	listed, err := goQuery[goPackage](ctx, c, w, slices.Concat([]string{"list", "-export", "-json=ImportPath,Export"}, c.flags(), wanted)...)
	for _, p := range listed {
		c.exports[p.ImportPath] = p.Export
	}
	return err
}
