package project

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"cerebrum/internal/config"
	"cerebrum/internal/git"
	"cerebrum/internal/model"
	"cerebrum/internal/operator/builtin"
	"cerebrum/internal/preset"
)

// Load reads the config at path. With "" it reads the nearest one, or else detects a project.
func Load(ctx context.Context, path string) (*Project, error) {
	if path == "" {
		found, ok := config.Find(".")
		if !ok {
			return detect(ctx)
		}
		path = FromHere(found)
	}
	cfg, err := config.Load(path)
	if err != nil {
		return nil, err
	}
	for _, name := range cfg.Mutation.SkipRules {
		if !slices.Contains(builtin.Names(), name) {
			return nil, fmt.Errorf("%s: skip_rules names %q, and the rules are %s", path, name, strings.Join(builtin.Names(), ", "))
		}
	}
	p, err := Checkout(ctx, cfg.Root)
	if err != nil {
		return nil, err
	}
	p.configure(cfg)
	return p, nil
}

// Bare is a project of which only the store is known.
func Bare(root string) *Project {
	p := &Project{}
	p.configure(&config.Config{Root: root})
	return p
}

// Checkout lists the checkout around dir. The project has no config yet.
func Checkout(ctx context.Context, dir string) (*Project, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if dir, err = filepath.EvalSymlinks(dir); err != nil {
		return nil, err
	}
	repo, err := git.Open(ctx, dir)
	if err != nil {
		return nil, err
	}
	rel, err := filepath.Rel(repo.Root, dir)
	if err != nil {
		return nil, err
	}
	p := &Project{Repo: repo, Dir: preset.Dir{Repo: repo.Root, Path: filepath.ToSlash(rel)}}
	return p, p.List(ctx)
}

// List finds which files the checkout has now, or the commit that the project was loaded from.
func (p *Project) List(ctx context.Context) error {
	if p.commit != "" {
		return p.listCommit(ctx, p.commit)
	}
	return p.listDisk(ctx)
}

func (p *Project) listDisk(ctx context.Context) error {
	listing, err := p.Repo.List(ctx, preset.Untracked())
	if err != nil {
		return err
	}
	p.Dir.All = slices.DeleteFunc(listing.Files, func(name string) bool {
		info, err := os.Lstat(filepath.Join(p.Repo.Root, name))
		return err != nil || !info.Mode().IsRegular()
	})
	slices.Sort(p.Dir.All)
	p.Dir.Ignored, err = p.Repo.Ignored(ctx, preset.Untracked())
	return err
}

func (p *Project) root() string { return filepath.Join(p.Repo.Root, p.Dir.Path) }

func (p *Project) configure(cfg *config.Config) {
	p.Config, p.Home, p.Secrets = cfg, cfg.Root, secretsOf(cfg)
}

// NothingDetectedError says that no preset fits a directory.
type NothingDetectedError struct{ Dir string }

func (e NothingDetectedError) Error() string {
	return fmt.Sprintf("%s has no %s, and no project with tests was recognised there; `cerebrum init` writes a config to fill in", e.Dir, config.FileName)
}

// detect works out a config for the project around the working directory.
func detect(ctx context.Context) (*Project, error) {
	p, err := Checkout(ctx, ".")
	if err != nil {
		return nil, err
	}
	p.Dir = preset.ProjectRoot(p.Dir)
	return p, p.detectModules(ctx)
}

func (p *Project) detectModules(ctx context.Context) error {
	modules := preset.Detect(ctx, p.Dir)
	if len(modules) == 0 {
		return NothingDetectedError{p.root()}
	}
	p.Notes = map[string][]string{}
	for _, m := range modules {
		p.Notes[m.Name] = m.Notes
	}
	cfg, err := config.Parse("the detected config", preset.Config(filepath.Base(p.root()), modules, model.DefaultModel), p.root())
	if err == nil {
		p.configure(cfg)
	}
	return err
}

// Draft returns the text of a config for the project in dir, and the names of its modules: all
// that are detected, or only the named one. With none, the text is a form to fill in.
func Draft(ctx context.Context, dir, only string) (text []byte, names []string, err error) {
	p, err := Checkout(ctx, dir)
	if err != nil {
		return nil, nil, err
	}
	modules := slices.DeleteFunc(preset.Detect(ctx, p.Dir), func(m preset.Module) bool { return only != "" && m.Name != only })
	names = []string{}
	for _, m := range modules {
		names = append(names, m.Name)
	}
	if len(modules) == 0 {
		modules = []preset.Module{preset.Blank(p.Dir, cmp.Or(only, filepath.Base(p.root())))}
	}
	return preset.Config(filepath.Base(p.root()), modules, model.DefaultModel), names, nil
}

// LoadCommit is Load for the project at root as a commit has it. The checkout lends only what git ignores,
// such as installed packages. With no configFile the modules are detected, and named as in a directory called alias.
func LoadCommit(ctx context.Context, repo git.Repo, commit, root, configFile, alias string) (*Project, error) {
	p := &Project{Repo: repo, Dir: preset.Dir{Repo: repo.Root, Path: path.Clean(root), Alias: alias}, commit: commit}
	if err := p.listCommit(ctx, commit); err != nil {
		return nil, err
	}
	if configFile == "" {
		return p, p.detectModules(ctx)
	}
	name := p.InRepo(configFile)
	if !p.Lists(name) {
		return nil, fmt.Errorf("commit %.10s has no %s", commit, name)
	}
	text, changed := p.Dir.Instead[name]
	if !changed {
		text = p.OnDisk(configFile)
	}
	cfg, err := config.Parse(name, text, p.root())
	if err != nil {
		return nil, err
	}
	cfg.Path = filepath.Join(p.root(), configFile)
	p.configure(cfg)
	return p, nil
}

// At is the project with the config and the manifests that a commit has. It is p itself if those cannot be read, or
// lack one of its modules.
func (p *Project) At(ctx context.Context, commit string) *Project {
	configFile := ""
	if p.Config.Path != "" {
		configFile = filepath.Base(p.Config.Path)
	}
	then, err := LoadCommit(ctx, p.Repo, commit, p.Dir.Path, configFile, p.Dir.Alias)
	if err != nil || slices.ContainsFunc(p.Config.Modules, func(m config.Module) bool { _, err := then.Select(m.Name); return err != nil }) {
		return p
	}
	then.Home, then.Secrets = p.Home, p.Secrets
	return then
}

// listCommit lays a commit's files over those on disk.
func (p *Project) listCommit(ctx context.Context, commit string) error {
	if err := p.listDisk(ctx); err != nil {
		return err
	}
	versions, err := p.Repo.Differences(ctx, commit, preset.Untracked())
	all, instead := p.Dir.All, map[string][]byte{}
	for _, v := range versions {
		switch {
		case v.Absent:
			instead[v.Path] = nil
		case v.Symlink:
			delete(instead, v.Path)
		default:
			instead[v.Path] = append([]byte{}, v.Content...)
			all = append(all, v.Path)
		}
	}
	all = slices.DeleteFunc(all, func(name string) bool {
		text, changed := instead[name]
		return changed && text == nil
	})
	slices.Sort(all)
	p.Dir.All, p.Dir.Instead = slices.Compact(all), instead
	return err
}
