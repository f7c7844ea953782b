package engine

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"

	"cerebrum/internal/config"
	"cerebrum/internal/git"
	"cerebrum/internal/preset"
)

// loadCommit is Load for the project as an assignment's commit has it. The clone lends only what
// git ignores, such as installed packages.
func loadCommit(ctx context.Context, clone git.Remote, a Assignment) (*Project, error) {
	if !filepath.IsLocal(a.Dir) || a.Config != "" && filepath.Base(a.Config) != a.Config {
		return nil, fmt.Errorf("the run's project, %q, is outside the repository", path.Join(a.Dir, a.Config))
	}
	if err := clone.Fetch(ctx, a.Commit); err != nil {
		return nil, err
	} else if a.Base != "" {
		if err := clone.Fetch(ctx, a.Base); err != nil {
			return nil, err
		}
	}
	if others, err := clone.OtherSubmodules(ctx, a.Commit); err != nil {
		return nil, err
	} else if others != nil {
		return nil, fmt.Errorf("this worker's submodule %s is not as commit %.10s has it; update the clone", some(others), a.Commit)
	}
	if edited, absent, err := clone.Hidden(ctx); err != nil {
		return nil, err
	} else if hidden := slices.Concat(edited, absent); len(hidden) > 0 {
		return nil, fmt.Errorf("this worker's clone hides changes to %s from git, by a sparse checkout, skip-worktree or assume-unchanged; use a plain clone", some(hidden))
	}
	root := filepath.Join(clone.Root, a.Dir)
	if resolved, err := filepath.EvalSymlinks(root); err != nil || resolved != root {
		return nil, fmt.Errorf("this worker's clone has no directory %s; update it", a.Dir)
	}
	p := &Project{repo: clone.Repo, Notes: map[string][]string{}, secrets: UsualSecrets()}
	var err error
	if p.dir, err = dirAt(ctx, clone.Repo, a); err != nil {
		return nil, err
	}
	if a.Config == "" {
		return p, p.detectModules(ctx)
	}
	name := path.Join(p.dir.Path, a.Config)
	text, changed := p.dir.Instead[name]
	if _, committed := slices.BinarySearch(p.dir.All, name); !committed {
		return nil, fmt.Errorf("commit %.10s has no %s", a.Commit, name)
	} else if !changed {
		if text, err = os.ReadFile(filepath.Join(clone.Root, name)); err != nil {
			return nil, err
		}
	}
	if p.Config, err = config.Parse(name, text, root); err != nil {
		return nil, err
	}
	p.Path, p.secrets = filepath.Join(root, a.Config), secretsOf(p.Config)
	return p, nil
}

// dirAt lays a commit's files over those on disk.
func dirAt(ctx context.Context, repo git.Repo, a Assignment) (preset.Dir, error) {
	_, dir, err := survey(ctx, repo.Root)
	if err != nil {
		return dir, err
	}
	versions, err := repo.Differences(ctx, a.Commit, preset.Untracked())
	dir.Path, dir.Alias, dir.Instead = path.Clean(a.Dir), a.Alias, map[string][]byte{}
	for _, v := range versions {
		switch {
		case v.Absent:
			dir.Instead[v.Path] = nil
		case v.Symlink:
			delete(dir.Instead, v.Path)
		default:
			dir.Instead[v.Path], dir.All = append([]byte{}, v.Content...), append(dir.All, v.Path)
		}
	}
	dir.All = slices.DeleteFunc(dir.All, func(name string) bool {
		text, changed := dir.Instead[name]
		return changed && text == nil
	})
	slices.Sort(dir.All)
	dir.All = slices.Compact(dir.All)
	return dir, err
}
