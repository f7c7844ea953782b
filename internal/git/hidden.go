package git

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Hidden lists the changes that git has been told to overlook, by a sparse checkout, skip-worktree or
// assume-unchanged. Neither Uncommitted nor Differences sees them.
func (r Repo) Hidden(ctx context.Context) (edited, absent []string, err error) {
	out, err := r.run(ctx, nil, nil, "ls-files", "-z", "-v", "--stage")
	var overlooked strings.Builder
	for _, entry := range splitNUL(out) {
		if tag, rest, _ := strings.Cut(entry, " "); tag == "S" || tag != strings.ToUpper(tag) {
			overlooked.WriteString(rest + "\x00")
		}
	}
	if err != nil || overlooked.Len() == 0 {
		return nil, nil, err
	}
	dir, err := os.MkdirTemp("", "cerebrum-git-")
	if err != nil {
		return nil, nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	// In an index of their own, these files have no such marks.
	index := map[string]string{"GIT_INDEX_FILE": filepath.Join(dir, "index")}
	if _, err := r.run(ctx, index, []byte(overlooked.String()), "update-index", "-z", "--index-info"); err != nil {
		return nil, nil, err
	} else if _, err := r.run(ctx, index, nil, "update-index", "-q", "--refresh"); err != nil {
		return nil, nil, err
	}
	out, err = r.run(ctx, index, nil, "diff-files", "-z", "--name-status", "--no-renames")
	for pair := range slices.Chunk(splitNUL(out), 2) {
		if pair[0] == "D" {
			absent = append(absent, pair[1])
		} else {
			edited = append(edited, pair[1])
		}
	}
	return edited, absent, err
}
