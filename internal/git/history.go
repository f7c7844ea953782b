package git

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// Commit is a commit with one parent, and the files that it changed.
type Commit struct {
	Hash, Subject string
	Files         []ChangedFile
}

// ChangedFile names a file's blobs in a commit's parent and in the commit. One is "" if the file is
// not there. Path follows the file through later moves. Plain is false for a link or a submodule.
type ChangedFile struct {
	Path, Old, New string
	Plain          bool
}

// History lists up to n of HEAD's commits, newest first. It is empty where there is no repository.
func (r Repo) History(ctx context.Context, n int) ([]Commit, error) {
	if head, err := r.Head(ctx); head == "" {
		return nil, err
	}
	listed, err := r.run(ctx, nil, nil, "rev-list", "--min-parents=1", "--max-parents=1", "--max-count="+strconv.Itoa(n), "--format=%x00%s%x00", "HEAD", "--")
	if err != nil {
		return nil, err
	}
	var hashes []byte
	subjects, moved := map[string]string{}, map[string]string{}
	for fields := strings.Split(string(listed), "\x00"); len(fields) > 1; fields = fields[2:] {
		hash := strings.TrimPrefix(strings.TrimSpace(fields[0]), "commit ")
		hashes, subjects[hash] = append(hashes, hash+"\n"...), fields[1]
	}
	// A move that changes nothing is found without reading any file, which a partial clone may lack.
	out, err := r.run(ctx, nil, hashes, "diff-tree", "--stdin", "-r", "--raw", "-z", "--find-renames=100%")
	var commits []Commit
	for fields := splitNUL(out); len(fields) > 0; fields = fields[1:] {
		raw := strings.Fields(fields[0]) // ":old-mode new-mode old-blob new-blob status"
		if len(raw) == 1 {
			commits = append(commits, Commit{Hash: raw[0], Subject: subjects[raw[0]]})
			continue
		} else if raw[4][0] == 'R' {
			moved[fields[1]], fields = cmp.Or(moved[fields[2]], fields[2]), fields[2:]
			continue
		}
		fields = fields[1:]
		f := ChangedFile{Path: cmp.Or(moved[fields[0]], fields[0]), Plain: true}
		for i, blob := range []*string{&f.Old, &f.New} {
			if mode := strings.TrimPrefix(raw[i], ":"); mode != "000000" {
				*blob, f.Plain = raw[2+i], f.Plain && strings.HasPrefix(mode, "100")
			}
		}
		commits[len(commits)-1].Files = append(commits[len(commits)-1].Files, f)
	}
	return commits, err
}

// Revert takes what is left of a commit's change back out of a file as it is now. nil stands for no file, in now and in the
// result. whole is false if later commits have changed some of it, which then stays.
func (r Repo) Revert(ctx context.Context, f ChangedFile, now []byte) (reverted []byte, whole bool, err error) {
	if !f.Plain {
		return now, false, nil
	}
	var versions [2][]byte
	for i, blob := range []string{f.Old, f.New} {
		if blob == "" {
			continue
		}
		if versions[i], err = r.filtered(ctx, blob, f.Path); err != nil {
			return now, false, ctx.Err() // A partial clone may lack it.
		}
	}
	before, after := versions[0], versions[1]
	switch {
	case (now == nil) == (after == nil) && bytes.Equal(now, after):
		return before, true, nil
	case before == nil:
		return nil, false, nil
	case now == nil || after == nil:
		return now, false, nil
	}
	dir, err := tempFiles(now, after, before)
	if err != nil {
		return nil, false, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	merged, err := Repo{Root: dir}.run(ctx, nil, nil, "merge-file", "--stdout", "--quiet", "0", "1", "2")
	if whole = err == nil; errors.As(err, new(*exitError)) {
		merged, err = Repo{Root: dir}.run(ctx, nil, nil, "merge-file", "--stdout", "--quiet", "--ours", "0", "1", "2")
	}
	if errors.As(err, new(*exitError)) { // It is no text.
		return now, false, nil
	}
	return append([]byte{}, merged...), whole, err
}

// tempFiles writes the contents to the files 0, 1 and so on of a new directory, which the caller removes.
func tempFiles(contents ...[]byte) (string, error) {
	dir, err := os.MkdirTemp("", "cerebrum-git-")
	if err != nil {
		return "", err
	}
	for i, content := range contents {
		if err := os.WriteFile(filepath.Join(dir, strconv.Itoa(i)), content, 0o600); err != nil {
			return "", errors.Join(err, os.RemoveAll(dir))
		}
	}
	return dir, nil
}

// LastVersion is what a file that is gone held when it was last committed, or nil if this clone does not know.
func (r Repo) LastVersion(ctx context.Context, name string) []byte {
	if r.Plain || r.Root == "" {
		return nil
	}
	commit, err := r.line(ctx, "rev-list", "-1", "HEAD", "--", ":(top,literal)"+name)
	if err != nil || commit == "" {
		return nil
	}
	// That commit either deleted it, or still has it.
	for _, revision := range []string{commit, commit + "^"} {
		if text, err := r.run(ctx, nil, nil, "cat-file", "blob", revision+":"+name); err == nil {
			return text
		}
	}
	return nil
}
