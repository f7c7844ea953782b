package jvm

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"time"
)

// products are the files that a build has put on the class paths, with a copy of each. The command runner builds mutants over
// them, and a worktree loses those that git does not ignore.
type products map[string]product

type product struct {
	copy     string
	size     int64
	modified time.Time
}

// keepProducts copies the files of some directories and jars into a new directory.
func keepProducts(entries []string, into string) (products, error) {
	kept := products{}
	if err := errors.Join(os.RemoveAll(into), os.MkdirAll(into, 0o755)); err != nil {
		return nil, err
	}
	for _, entry := range entries {
		err := filepath.Walk(entry, func(file string, info fs.FileInfo, err error) error {
			if err != nil || !info.Mode().IsRegular() {
				return err
			}
			p := product{filepath.Join(into, strconv.Itoa(len(kept))), info.Size(), info.ModTime()}
			if _, known := kept[file]; known {
				return nil
			}
			kept[file] = p
			return copyFile(file, p.copy, info.Mode())
		})
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return kept, nil
}

// mend puts back those that differ, with their old times, so that the next build does not take them for its own. A JVM that has
// read a jar must not outlive its mending.
func (all products) mend() (jar bool, err error) {
	for file, p := range all {
		if info, err := os.Stat(file); err == nil && info.Size() == p.size && info.ModTime().Equal(p.modified) {
			continue
		}
		jar = jar || filepath.Ext(file) == ".jar"
		info, err := os.Stat(p.copy)
		if err == nil {
			err = errors.Join(os.RemoveAll(file), os.MkdirAll(filepath.Dir(file), 0o755), copyFile(p.copy, file, info.Mode()), os.Chtimes(file, p.modified, p.modified))
		}
		if err != nil {
			return jar, err
		}
	}
	return jar, nil
}

func copyFile(from, to string, mode fs.FileMode) error {
	content, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return os.WriteFile(to, content, mode)
}
