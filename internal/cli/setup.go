package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"cerebrum/internal/config"
	"cerebrum/internal/event"
	"cerebrum/internal/project"
	"cerebrum/internal/report"
	"cerebrum/internal/run"
	"cerebrum/internal/store"
	"cerebrum/internal/words"
)

func (a *app) initCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "init",
		Short: "Write a cerebrum.yaml for the project in this directory",
		Example: `  cerebrum init
  cerebrum init -c backend/cerebrum.yaml`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			path := cmp.Or(a.configPath, config.FileName)
			exists := fmt.Errorf("%s already exists, and init never overwrites it", path)
			if _, err := os.Lstat(path); err == nil {
				return exists
			}
			text, modules, err := project.Draft(cmd.Context(), filepath.Dir(path), a.module)
			if err != nil {
				return err
			}
			f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
			if errors.Is(err, fs.ErrExist) {
				return exists
			} else if err != nil {
				return err
			}
			_, err = f.Write(text)
			if err = errors.Join(err, f.Close()); err != nil {
				return errors.Join(err, os.Remove(path))
			}
			if err := store.At(filepath.Dir(path)).KeepSchema(config.Schema()); err != nil {
				return err
			}
			a.document = map[string]any{"file": path, "modules": modules}
			return a.print(func(page *report.Page) {
				if len(modules) == 0 {
					page.Linef("Wrote %s. No project with tests was recognised, so fill in `test` and `source`.", path)
				} else {
					page.Linef("Wrote %s with %s.", path, words.Count(len(modules), "module"))
				}
				page.Linef("Check the set-up: %s baseline", a.self())
			})
		},
	}
}

func (a *app) schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "schema",
		Short:   "Print the JSON Schema of cerebrum.yaml",
		Example: "  cerebrum schema > cerebrum.schema.json",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			_, err := a.stdout.Write(config.Schema())
			return err
		},
	}
}

type moduleSummary struct {
	Name        string `json:"name"`
	Root        string `json:"root"`
	Language    string `json:"language"`
	Test        string `json:"test"`
	SourceFiles int    `json:"source_files"`
}

func (a *app) validateCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "validate",
		Short: "Check the config, and count each module's source files",
		Example: `  cerebrum validate
  cerebrum validate -c ci/cerebrum.yaml --json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			p, err := a.load(cmd.Context())
			if err != nil {
				return err
			}
			selected, err := p.Select(a.module)
			if err != nil {
				return err
			}
			var modules []moduleSummary
			for _, m := range selected {
				modules = append(modules, moduleSummary{m.Name, m.Root, m.Language, m.Test, len(p.Sources(cmd.Context(), m))})
			}
			for _, m := range slices.DeleteFunc(slices.Clone(modules), func(m moduleSummary) bool { return m.SourceFiles > 0 }) {
				a.progress.Handle(event.Warning{Text: "module " + m.Name + " has no source file; its globs start at " + m.Root})
			}
			a.document = map[string]any{"config": p.Config.Path, "project": p.Config.Project, "modules": modules}
			return a.print(func(page *report.Page) {
				if p.Config.Path == "" {
					page.Linef("There is no %s. Detected in %s:", config.FileName, p.Config.Root)
				} else {
					page.Linef("%s is valid.", p.Config.Path)
				}
				for _, m := range modules {
					page.Linef("  %s: %s, tested by: %s", m.Name, words.Count(m.SourceFiles, "source file"), m.Test)
				}
			})
		},
	}
}

func (a *app) baselineCommand() *cobra.Command {
	var f jobFlags
	cmd := &cobra.Command{
		Use:   "baseline",
		Short: "Install, test and prove the set-up, without mutants",
		Long: `Baseline runs every check that verdicts rest on: that the tests pass in a copy, again and
again and side by side, that coverage can be read, and that it is the copy which they load.`,
		Example: `  cerebrum baseline
  cerebrum baseline --module backend`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			p, opts, err := a.job(cmd, &f, nil)
			if err != nil {
				return err
			}
			checked, err := run.Baseline(cmd.Context(), p, opts)
			a.set("modules", append([]run.Checked{}, checked...))
			return errors.Join(err, a.print(func(page *report.Page) {
				eachRun(page, checked, func(module run.Checked) {
					page.Linef("%s", module.Module)
					for _, finding := range module.Findings {
						page.Linef("  %-9s %s", finding.Check, finding.Found)
					}
				})
			}))
		},
	}
	f.addJobs(cmd)
	return cmd
}

func (a *app) cleanCommand() *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use:   "clean",
		Short: "Remove the project's worktrees and caches, never its history",
		Example: `  cerebrum clean
  cerebrum clean --all`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			p, err := a.loadStored(cmd.Context())
			if err != nil {
				return err
			}
			removed, err := run.Clean(p, all)
			a.set("removed", removed)
			return errors.Join(err, a.print(func(page *report.Page) {
				for _, dir := range removed {
					page.Linef("Removed %s", dir)
				}
				if len(removed) == 0 {
					page.Linef("Nothing to remove.")
				}
			}))
		},
	}
	cmd.Flags().BoolVar(&all, "all", false, "also remove the worktrees of every other project")
	return cmd
}
