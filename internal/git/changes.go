package git

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"
)

// Range is the value of --diff: "A", "A..B" or "A...B".
type Range struct {
	From string
	// To is "" for the files on disk.
	To string
	// Exact says that From is the merge base, which a shallow clone could not work out.
	Exact bool
}

// ParseRange checks a range's form, not whether its commits exist.
func ParseRange(text string) (Range, error) {
	from, to, dotted := strings.Cut(text, "..")
	to = strings.TrimPrefix(to, ".")
	if from == "" || strings.HasPrefix(from, "-") || strings.HasPrefix(to, "-") || strings.HasPrefix(to, ".") || strings.Contains(to, "..") {
		return Range{}, fmt.Errorf("%q is not a range; write BASE, BASE..HEAD or BASE...HEAD", text)
	}
	if dotted {
		to = cmp.Or(to, "HEAD")
	}
	return Range{From: from, To: to}, nil
}

// Changes holds the lines that a range added or changed.
type Changes struct {
	MergeBase string
	// Commit is the commit to test, or "" for the files on disk.
	Commit string
	// Files lists those that were added, changed or deleted, a renamed one under both of its names.
	Files []string
	// lines is keyed by path from the repository's root. A nil set stands for a whole new file.
	lines map[string]map[int]bool
	// Hunks holds, by path, those of each file that the base has too.
	Hunks map[string][]Hunk
}

// Hunk is some whole lines that stand in the place of others. Line is the first of New, or if that is empty the one after it.
type Hunk struct {
	Line     int
	Old, New string
}

func hunksOf(f *gitdiff.File) (hunks []Hunk) {
	for _, fragment := range f.TextFragments {
		texts := map[gitdiff.LineOp][]string{}
		for _, l := range fragment.Lines {
			texts[l.Op] = append(texts[l.Op], l.Line)
		}
		h := Hunk{int(fragment.NewPosition), strings.Join(texts[gitdiff.OpDelete], ""), strings.Join(texts[gitdiff.OpAdd], "")}
		if h.New == "" {
			h.Line++
		}
		hunks = append(hunks, h)
	}
	return hunks
}

// Touches reports whether the file has an added or changed line.
func (c *Changes) Touches(file string) bool {
	_, ok := c.lines[file]
	return ok
}

// Has reports whether the line was added or changed.
func (c *Changes) Has(file string, line int) bool {
	set, ok := c.lines[file]
	return ok && (set == nil || set[line])
}

var plainPatch = []string{"-p", "-U0", "--text", "--no-color", "--no-ext-diff", "--no-textconv"}

// Changes finds what the range changed since its merge base. skip is as for List.
func (r Repo) Changes(ctx context.Context, span Range, skip []string) (*Changes, error) {
	if r.Plain {
		return nil, fmt.Errorf("--diff needs a git repository, and %s is not in one", r.Root)
	}
	tip, base, err := r.mergeBase(ctx, span)
	if err != nil {
		return nil, err
	}
	c := &Changes{MergeBase: base, lines: map[string]map[int]bool{}, Hunks: map[string][]Hunk{}}
	options := slices.Concat(plainPatch, []string{"-M", "-l0", "--ignore-submodules=all", base})
	args := append([]string{"diff-index"}, options...)
	if span.To != "" {
		c.Commit, args = tip, append(append([]string{"diff-tree", "-r"}, options...), tip)
	} else {
		untracked, err := r.lsFiles(ctx, skip, "--others")
		if err != nil {
			return nil, err
		}
		for _, name := range untracked {
			c.lines[name], c.Files = nil, append(c.Files, name)
		}
	}
	patch, err := r.run(ctx, nil, nil, append(args, "--")...)
	if err != nil {
		return nil, err
	}
	files, _, err := gitdiff.Parse(bytes.NewReader(patch))
	if err != nil {
		return nil, fmt.Errorf("read git's diff: %w", err)
	}
	for _, f := range files {
		if c.set(f.NewName, addedIn(f)); !f.IsNew {
			c.Hunks[f.NewName] = hunksOf(f)
		}
		c.Files = append(c.Files, slices.DeleteFunc([]string{f.OldName, f.NewName}, func(name string) bool { return name == "" })...)
	}
	files, err = r.withFilter(ctx, files)
	for _, f := range files {
		c.set(f.NewName, r.filteredLines(ctx, f, base, c.Commit))
	}
	return c, cmp.Or(err, ctx.Err())
}

func (c *Changes) set(file string, lines map[int]bool) {
	if lines == nil || len(lines) > 0 {
		c.lines[file] = lines
	} else if c.lines[file] != nil {
		delete(c.lines, file)
	}
}

func addedIn(f *gitdiff.File) map[int]bool {
	added := map[int]bool{}
	for _, fragment := range f.TextFragments {
		line := int(fragment.NewPosition)
		for _, l := range fragment.Lines {
			if l.Op == gitdiff.OpAdd {
				added[line] = true
			}
			if l.New() {
				line++
			}
		}
	}
	return added
}

func (r Repo) mergeBase(ctx context.Context, span Range) (tip, base string, err error) {
	var commits []string
	for _, revision := range []string{span.From, cmp.Or(span.To, "HEAD")} {
		commit, err := r.commit(ctx, revision)
		if err != nil {
			return "", "", err
		}
		if commit == "" {
			problem := r.missing(ctx, revision, fmt.Sprintf("--diff: no commit is named %q", revision))
			if other := r.similar(ctx, revision); other != "" {
				problem = fmt.Errorf("%w\ndid you mean %s?", problem, other) //nolint:revive // A question ends in its mark.
			}
			return "", "", problem
		}
		commits = append(commits, commit)
	}
	if span.Exact {
		return commits[1], commits[0], nil
	}
	base, err = r.line(ctx, "merge-base", commits[0], commits[1])
	if exitedWith1(err) {
		err = r.missing(ctx, span.From, fmt.Sprintf("--diff: %s and %s have no common ancestor", span.From, cmp.Or(span.To, "HEAD")))
	}
	return commits[1], base, err
}

// similar names a revision that exists and is likely to be meant by one that does not: the same
// branch with or without a remote, or the main branch under another of its usual names.
func (r Repo) similar(ctx context.Context, revision string) string {
	name, _, _ := strings.Cut(strings.ReplaceAll(revision, "^", "~"), "~")
	ancestry := revision[len(name):]
	remotes, _ := r.line(ctx, "remote")
	places := []string{"", "origin/"}
	for _, remote := range strings.Fields(remotes) {
		places = append(places, remote+"/")
	}
	for _, place := range places[1:] {
		if branch, ok := strings.CutPrefix(name, place); ok {
			name, places = branch, append([]string{place}, places...)
			break
		}
	}
	branches := []string{name}
	if usual := []string{"main", "master", "trunk", "develop"}; slices.Contains(usual, name) {
		branches = append(branches, usual...)
	}
	for _, branch := range branches {
		for _, place := range places {
			if commit, _ := r.commit(ctx, place+branch+ancestry); commit != "" {
				return place + branch + ancestry
			}
		}
	}
	return ""
}

// missing adds to a problem the command that mends it, if the cause is a shallow clone.
func (r Repo) missing(ctx context.Context, revision, problem string) error {
	if shallow, _ := r.line(ctx, "rev-parse", "--is-shallow-repository"); shallow != "true" {
		return errors.New(problem)
	}
	// A shallow clone usually follows one branch only, so the base's branch must be named.
	name, _, _ := strings.Cut(strings.ReplaceAll(revision, "^", "~"), "~")
	fetch := "git fetch --unshallow origin"
	if branch, remote := strings.CutPrefix(name, "origin/"); remote {
		fetch += fmt.Sprintf(" +refs/heads/%s:refs/remotes/origin/%[1]s", branch)
	} else if known, _ := r.commit(ctx, name); known == "" && strings.Trim(name, "0123456789abcdef") != "" {
		fetch += fmt.Sprintf(" %s:%[1]s", name)
	}
	return fmt.Errorf("%s in this shallow clone; fetch the base with:\n  %s", problem, fetch)
}

// Trunk names the branch from which others start, as far as this clone knows, or else gives HEAD.
func (r Repo) Trunk(ctx context.Context) string {
	for _, name := range []string{"origin/HEAD", "origin/main", "origin/master", "main", "master"} {
		if _, err := r.line(ctx, "merge-base", name, "HEAD"); err == nil {
			return name
		}
	}
	return "HEAD"
}
