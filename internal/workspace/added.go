package workspace

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"cerebrum/internal/atomicfile"
)

// CanAdd says why a path that is no file of the snapshot cannot become one.
func (s *Snapshot) CanAdd(ctx context.Context, name string) error {
	_, isDir := slices.BinarySearch(s.dirs, name)
	if !filepath.IsLocal(name) || inRepository(name) || isDir || s.has(name) || slices.ContainsFunc(ancestors(name), s.has) {
		return errors.New("that is no place for a new file")
	}
	if _, err := os.Lstat(filepath.Join(s.pool.repo.Root, name)); !errors.Is(err, fs.ErrNotExist) {
		return errors.New("something else is there")
	}
	ignored, err := s.pool.repo.AreIgnored(ctx, []string{name})
	if err == nil && (len(ignored) > 0 || slices.ContainsFunc(ancestors(name), func(dir string) bool { return slices.Contains(s.skip, filepath.Base(dir)) })) {
		err = errors.New("git ignores it")
	}
	return err
}

// Put is Write, also for a path that the snapshot CanAdd. With nil it removes the file, until Restore.
func (t *Tree) Put(name string, content []byte) error {
	if content == nil {
		return t.Remove(name)
	} else if t.snapshot.Hash(name) != "" {
		return t.Write(name, content)
	}
	for _, dir := range ancestors(name) {
		if _, err := ensureDir(t.path(dir)); err != nil {
			return err
		}
	}
	return t.replace(name, entry{}, t.nextTime(name), func(file string) error { return create(file, bytes.NewReader(content), 0o644) })
}

// Altered lists the snapshot's files that a command has written or deleted since the last Restore.
func (t *Tree) Altered() (names []string) {
	for _, name := range t.snapshot.paths {
		if now, err := lstat(t.path(name)); !inRepository(name) && (err != nil || now != t.state.Files[name].Stamp) {
			names = append(names, name)
		}
	}
	return names
}

// Change is new content for a file of the user's checkout.
type Change struct {
	// Name is from the repository's root.
	Name string `json:"name"`
	// Before is nil for a new file. After is nil for a file that must only be unchanged.
	Before []byte `json:"before"`
	After  []byte `json:"after"`
}

// Apply makes changes in the checkout at root, as the user has asked. It makes none if a file is
// not as it was, or is reached through a link.
func Apply(root string, changes []Change) error {
	for _, c := range changes {
		if !filepath.IsLocal(c.Name) || inRepository(c.Name) {
			return fmt.Errorf("%s is outside the project", c.Name)
		}
		for _, name := range append(ancestors(c.Name), c.Name) {
			if info, err := os.Lstat(filepath.Join(root, name)); err == nil && info.Mode()&fs.ModeSymlink != 0 {
				return fmt.Errorf("%s is a link", name)
			}
		}
		now, err := os.ReadFile(filepath.Join(root, c.Name))
		if missing := errors.Is(err, fs.ErrNotExist); err != nil && !missing {
			return err
		} else if missing != (c.Before == nil) || !bytes.Equal(now, c.Before) {
			return fmt.Errorf("%s has changed since the tests were proved", c.Name)
		}
	}
	for _, c := range changes {
		if c.After == nil {
			continue
		}
		file := filepath.Join(root, c.Name)
		old, missing := os.Stat(file)
		err := atomicfile.Write(file, c.After)
		if err == nil && missing == nil {
			err = os.Chmod(file, old.Mode().Perm())
		}
		if err != nil {
			return err
		}
	}
	return nil
}
