// Package workspace keeps the copies of a project in which mutants are tested. It is the only
// package that writes a source tree, and it never writes the user's.
//
// A project's pool lies in the user's cache directory and lasts between runs, so that installs
// and build caches are reused:
//
//	pools/<hash of the project's root>/
//	  project    the root that the pool belongs to; marks the directory as ours
//	  blobs/     the snapshot's files, by content hash
//	  shared/    what runners have compiled for themselves
//	  w0/<name>  worker 0's worktree, beside its tmp, scratch and state
//
// Nothing here trusts what it finds. Every file is checked by stat against the snapshot before
// it is used, which is also all the repair that a killed run needs.
package workspace

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"github.com/gofrs/flock"

	"cerebrum/internal/atomicfile"
	"cerebrum/internal/git"
)

const (
	markerName = "project"
	// maxIdle is how long an unused pool is kept.
	maxIdle = 30 * 24 * time.Hour
)

// Pool is one project's worktrees. It is locked while open.
type Pool struct {
	dir  string
	repo git.Repo
	lock *flock.Flock
}

// poolsDir is where every project's pool lies.
func poolsDir() (string, error) {
	dir := os.Getenv("CEREBRUM_CACHE_DIR")
	if dir == "" {
		cache, err := os.UserCacheDir()
		if err != nil {
			return "", fmt.Errorf("%w; set CEREBRUM_CACHE_DIR to a directory for the worktrees", err)
		}
		dir = filepath.Join(cache, "cerebrum")
	}
	dir, err := filepath.Abs(filepath.Join(dir, "pools"))
	if err == nil {
		err = os.MkdirAll(dir, 0o700)
	}
	if err != nil {
		return "", fmt.Errorf("%w; set CEREBRUM_CACHE_DIR to a directory that can be written", err)
	}
	return filepath.EvalSymlinks(dir)
}

func poolName(project string) string {
	sum := sha256.Sum256([]byte(project))
	return hex.EncodeToString(sum[:6])
}

// Open locks the pool of the project at root, which lies in repo. It also drops the pools of
// projects that are gone or long unused.
func Open(repo git.Repo, root string) (*Pool, error) {
	pools, err := poolsDir()
	if err != nil {
		return nil, err
	}
	p := &Pool{dir: filepath.Join(pools, poolName(root)), repo: repo}
	p.lock = flock.New(p.dir + ".lock")
	if held, err := p.lock.TryLock(); err != nil {
		return nil, err
	} else if !held {
		return nil, fmt.Errorf("another Cerebrum command is using the worktrees of %s", root)
	}
	// A CI job may keep the cache inside the checkout, where git must not list it.
	err = errors.Join(
		atomicfile.WriteUnsynced(filepath.Join(p.dir, markerName), []byte(root)),
		atomicfile.WriteUnsynced(filepath.Join(pools, ".gitignore"), []byte("*\n")),
	)
	if err != nil {
		return nil, errors.Join(err, p.Close())
	}
	// Another project's leftovers are no reason to stop this one.
	_, _ = removePools(pools, func(project string, used time.Time) bool {
		_, err := os.Stat(project)
		return errors.Is(err, fs.ErrNotExist) || time.Since(used) > maxIdle
	})
	return p, nil
}

// Explain gives the cause of an error that is about a file of a pool, where someone has deleted that.
func Explain(err error) error {
	missing, found := errors.AsType[*fs.PathError](err)
	if !found || !errors.Is(missing, fs.ErrNotExist) {
		return err
	}
	if m := inPool.FindString(missing.Path); m != "" {
		if _, gone := os.Stat(filepath.Join(m, markerName)); gone != nil {
			return fmt.Errorf("%w\nCerebrum's cache directory was deleted while it was in use. Run the command again, which makes it anew", err)
		}
	}
	return err
}

var inPool = regexp.MustCompile(`^.*[/\\]pools[/\\][0-9a-f]{12}`)

// Close unlocks the pool.
func (p *Pool) Close() error { return p.lock.Unlock() }

// Clean removes the pool of the project at root, or with "" every pool that is not in use. It
// returns the directories that it removed.
func Clean(root string) ([]string, error) {
	pools, err := poolsDir()
	if err != nil {
		return nil, err
	}
	return removePools(pools, func(project string, _ time.Time) bool { return root == "" || project == root })
}

// removePools touches only directories that carry our marker and whose lock is free.
func removePools(pools string, doomed func(project string, used time.Time) bool) ([]string, error) {
	entries, err := os.ReadDir(pools)
	removed := []string{}
	for _, entry := range entries {
		dir := filepath.Join(pools, entry.Name())
		marker := filepath.Join(dir, markerName)
		project, readErr := os.ReadFile(marker)
		info, statErr := os.Stat(marker)
		if !entry.IsDir() || readErr != nil || statErr != nil || poolName(string(project)) != entry.Name() ||
			!doomed(string(project), info.ModTime()) {
			continue
		}
		lock := flock.New(dir + ".lock")
		if held, _ := lock.TryLock(); !held {
			continue
		}
		// The marker goes last, so that a removal that is cut short can be finished later.
		failure := emptyDir(dir, markerName)
		if failure == nil {
			failure = errors.Join(removeAll(dir), os.Remove(lock.Path()))
			removed = append(removed, dir)
		}
		err = errors.Join(err, failure, lock.Unlock())
	}
	return removed, err
}
