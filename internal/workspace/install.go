package workspace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Install runs step unless it has already run in this copy with the same fingerprint. What the
// step adds to the copy is kept from then on; what it changes of the snapshot is restored.
func (t *Tree) Install(ctx context.Context, name, fingerprint string, step func() error) error {
	if t.state.Installed[name] == fingerprint {
		return nil
	}
	// A step that is cut short must not pass for its finished forerunner.
	delete(t.state.Installed, name)
	if err := t.save(); err != nil {
		return err
	}
	before, err := t.allStrays(ctx)
	if err != nil {
		return err
	}
	if err := step(); err != nil {
		return err
	}
	if err := unshare(ctx, t.Root); err != nil {
		return fmt.Errorf("copy the files that the install has linked: %w", err)
	}
	after, err := t.allStrays(ctx)
	if err != nil {
		return err
	}
	for _, added := range after {
		if !inRepository(added) && !slices.Contains(before, added) {
			t.keep(strings.TrimSuffix(added, "/"))
		}
	}
	if t.state.Installed == nil {
		t.state.Installed = map[string]string{}
	}
	t.state.Installed[name] = fingerprint
	clear(t.listed)
	return t.save()
}

// unshare replaces each hard link by a copy. Package managers link from a store, to which the checkout is linked too, and no sandbox can
// tell a write through one name from a write through another.
func unshare(ctx context.Context, root string) error {
	return filepath.WalkDir(root, func(path string, d fs.DirEntry, err error) error {
		if err != nil || !d.Type().IsRegular() {
			return ctx.Err() // An installer may leave what we cannot read.
		}
		info, err := d.Info()
		if err != nil || !hasOtherNames(info) {
			return err
		}
		if err := replaceByCopy(path, info); !errors.Is(err, fs.ErrPermission) {
			return err
		}
		return nil // What we may not read, a mutant hardly may write.
	})
}

func replaceByCopy(path string, info fs.FileInfo) (err error) {
	dir := filepath.Dir(path)
	if held, failure := os.Stat(dir); failure == nil && held.Mode().Perm()&0o200 == 0 && os.Chmod(dir, held.Mode()|0o200) == nil {
		defer func() { err = errors.Join(err, os.Chmod(dir, held.Mode())) }()
	}
	own := filepath.Join(dir, ".cerebrum-copy")
	if err := errors.Join(removeAll(own), copyFile(path, own, info.Mode().Perm())); err != nil {
		return err
	}
	return errors.Join(os.Chtimes(own, info.ModTime(), info.ModTime()), os.Rename(own, path))
}

// allStrays restores the snapshot's files and lists every directory afresh.
func (t *Tree) allStrays(ctx context.Context) ([]string, error) {
	clear(t.listed)
	strays, _, err := t.restore(ctx)
	return strays, err
}

func (t *Tree) keep(name string) {
	if t.state.Kept == nil {
		t.state.Kept = map[string]bool{}
	}
	t.state.Kept[name] = true
}
