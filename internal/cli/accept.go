package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"cerebrum/internal/accept"
	"cerebrum/internal/mutant"
	"cerebrum/internal/project"
	"cerebrum/internal/report"
	"cerebrum/internal/usage"
	"cerebrum/internal/words"
)

func (a *app) acceptCommand() *cobra.Command {
	var reason string
	var all bool
	cmd := &cobra.Command{
		Use:   "accept ID... --reason TEXT",
		Short: "Take survivors out of the gate, in a file that you commit",
		Example: `  cerebrum accept 3fa9c1d07b52 --reason "only changes a buffer's size"
  cerebrum accept --all --reason "there before the gate"`,
		ValidArgsFunction: a.completeSurvivors,
		RunE: func(cmd *cobra.Command, ids []string) error {
			if strings.TrimSpace(reason) == "" {
				return usage.Errorf("--reason must say why the survivors need no test")
			} else if all == (len(ids) > 0) {
				return usage.Errorf("accept needs either the ids of survivors or --all")
			}
			p, err := a.loadStored(cmd.Context())
			if err != nil {
				return err
			}
			survivors, err := a.toAccept(p, ids)
			if err != nil {
				return err
			}
			return a.accept(p, cmd.CommandPath(), survivors, strings.TrimSpace(reason))
		},
	}
	cmd.Flags().StringVar(&reason, "reason", "", "the `TEXT` that says why")
	cmd.Flags().BoolVar(&all, "all", false, "every survivor of the last run that is not accepted yet")
	return cmd
}

func (a *app) toAccept(p *project.Project, ids []string) (survivors []mutant.Proposal, err error) {
	if len(ids) == 0 {
		return a.latestSurvivors(p)
	}
	named, err := p.Store().FindAll(ids)
	for _, found := range named {
		if found.Status != mutant.Survived {
			return nil, fmt.Errorf("%s is %s, and only a survivor can be accepted", found.ID, found.Status)
		}
		survivors = append(survivors, found.Proposal)
	}
	return survivors, err
}

func (a *app) accept(p *project.Project, command string, survivors []mutant.Proposal, reason string) error {
	unlock, err := p.Store().Lock(command)
	if err != nil {
		return err
	}
	defer func() { _ = unlock() }()
	list, err := p.Accepted()
	if err != nil {
		return err
	}
	list.Add(survivors, reason, p.OnDisk)
	ids := []string{}
	for _, s := range survivors {
		ids = append(ids, s.ID)
	}
	if len(ids) > 0 {
		if err := list.Save(p.Config.Root); err != nil {
			return err
		}
	}
	a.document = map[string]any{"file": accept.FileName, "accepted": ids}
	return a.print(func(page *report.Page) {
		if len(ids) == 0 {
			page.Linef("The last run has no survivor to accept.")
		} else {
			page.Linef("Accepted %s in %s. Commit that file.", words.Count(len(ids), "survivor"), accept.FileName)
		}
	})
}
