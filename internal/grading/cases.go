package grading

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"cerebrum/internal/git"
	"cerebrum/internal/grade"
	"cerebrum/internal/mutant"
	"cerebrum/internal/preset"
	"cerebrum/internal/project"
)

const (
	defaultCases = 50
	// commitsRead is how far back the history is searched.
	commitsRead = 5000
	// picksEach bounds the bugs that are tried for each one wanted.
	picksEach = 4
	// doubtRounds bounds the times that the tests are watched.
	doubtRounds = 3
)

// buildCases builds each module's share of the cases.
func (j *job) buildCases(ctx context.Context) (cases []grade.Case, err error) {
	history, err := j.history(ctx)
	if err != nil {
		return nil, err
	}
	s, wanted := j.session, cmp.Or(j.opts.Cases, defaultCases)
	given := s.Want.Given != nil
	if given {
		wanted = cmp.Or(j.opts.Cases, len(s.Want.Given))
	}
	fixes := j.opts.Fixes
	if j.opts.Kind == grade.Fix {
		wanted, fixes = 0, wanted
	}
	left, fixesLeft := wanted, fixes
	err = s.Each(ctx, func(m *project.Module) error {
		c := &moduleCases{job: j, picker: s.Picker(m), share: left, fixes: fixesLeft, statuses: map[editOf]mutant.Status{}, differs: map[editOf]bool{}, returned: map[editOf]bool{}, exhausted: map[bool]bool{}}
		if !given {
			modules := len(s.View.Modules) - slices.Index(s.View.Modules, m)
			c.share = (left + modules - 1) / modules
		}
		if c.share+c.fixes == 0 || given && c.picker.Given == nil {
			return nil
		}
		built, err := c.build(ctx, history)
		made := grade.Describe(built)
		cases, left, fixesLeft = append(cases, built...), left-made.Bugs+made.Fixes, fixesLeft-made.Fixes
		return err
	})
	switch {
	case err == nil && cases == nil && j.opts.Kind == grade.Fix:
		err = errors.New("no past fix can be undone in today's code; one must change a single source file, and its subject speak of a fix or a bug")
	case err == nil && left == wanted && wanted > 0:
		err = fmt.Errorf("no valid bug was found for a case of kind %s; `cerebrum validate` counts the source files", j.opts.Kind)
	case err == nil && left > 0 && !given:
		j.session.Events.Warn(fmt.Sprintf("only %d of %d bugs were found", wanted-left, wanted))
	}
	if err == nil && fixesLeft > 0 {
		j.session.Events.Warn(fmt.Sprintf("only %d of %d past fixes could be undone", fixes-fixesLeft, fixes))
	}
	return grade.Distinct(cases), err
}

// history has only the files that cases show, by their paths there.
func (j *job) history(ctx context.Context) ([]git.Commit, error) {
	if j.opts.Kind == grade.Edit && j.opts.Fixes == 0 {
		return nil, nil
	}
	commits, err := j.project.Repo.History(ctx, commitsRead)
	for i, commit := range commits {
		commits[i].Files = nil
		for _, f := range commit.Files {
			f.Path = j.shown(f.Path)
			if f.Path != "" {
				commits[i].Files = append(commits[i].Files, f)
			}
		}
	}
	return commits, err
}

// shown turns a path from the repository's root into one of a case's repository, or "" if it is left out.
func (j *job) shown(name string) string {
	if rel, inside := preset.Below(j.root, name); inside && !slices.Contains(j.hidden, name) {
		return rel
	}
	return ""
}
