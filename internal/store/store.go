// Package store keeps a project's results in its .cerebrum directory:
//
//	history.sqlite             a row for each run, and its survivors
//	runs/<id>/mutants.jsonl    a record for each mutant, appended as it is judged
//	runs/<id>/coverage.json    a row for each source file
//	runs/<id>/run.json         the run's summary; written first, so that a killed run can be read
//	runs/<id>/logs/            the tests' output, for recent runs
//	runs/<id>/sources.json.gz  the mutated files as they were, for recent runs
//	runs/<id>/evidence.json.gz what each test did, and which reached and killed each mutant; likewise
//	runs/<id>/earlier.json     what became of earlier runs' survivors
//	runs/<id>/shard.json       what `merge` needs of a shard
//	last.json                  the runs and the gate of the last `run`
//	runs/<id>/proofs.json      what `kill` found for its survivors
//	tested/                    the test files of each module's newest run, for `prove`
//	kill.patch, kill.json      the last proved tests, and what `kill --write` needs
//	mutants.jsonl, logs/       the results of `mutate`
//	grades/<id>/               a grade's cases, answers and result
//	blobs/                     the files that stored cases show, by hash
//	workers/<n>/               a store for each of a fleet's workers that runs in this clone
//	schema.json                the JSON Schema of cerebrum.yaml, for editors
//	debug.log, debug.log.1     the debug log
//	cache/                     what `clean` may remove
//
// Reading takes no lock and changes nothing. Writing needs Lock.
package store

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"cerebrum/internal/atomicfile"
)

// DirName is the name of a store's directory.
const DirName = ".cerebrum"

// Store is a project's .cerebrum directory, which need not exist yet.
type Store struct{ dir string }

// At returns the store of the project at root.
func At(root string) Store { return Store{filepath.Join(root, DirName)} }

// Exists reports whether anything was ever stored.
func (s Store) Exists() bool {
	_, err := os.Stat(s.dir)
	return err == nil
}

// CacheDir is where answers that can be had again are kept.
func (s Store) CacheDir() string { return filepath.Join(s.dir, "cache") }

// ReportPath is where a page goes that is only to be opened.
func (s Store) ReportPath() string { return filepath.Join(s.dir, "report.html") }

// Create makes the directory, and has git ignore it.
func (s Store) Create() error {
	ignore := filepath.Join(s.dir, ".gitignore")
	if _, err := os.Stat(ignore); err == nil {
		return nil
	}
	if err := atomicfile.Write(ignore, []byte("*\n")); err != nil {
		return fmt.Errorf("results cannot be stored: %w", err)
	}
	return nil
}

// KeepSchema writes that of the config, for editors, unless it is there.
func (s Store) KeepSchema(text []byte) error {
	path := filepath.Join(s.dir, "schema.json")
	if old, _ := os.ReadFile(path); bytes.Equal(old, text) {
		return nil
	}
	return errors.Join(s.Create(), atomicfile.WriteUnsynced(path, text))
}

// DropCache removes the cache, and reports whether there was one.
func (s Store) DropCache() (bool, error) {
	if _, err := os.Lstat(s.CacheDir()); errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return true, os.RemoveAll(s.CacheDir())
}

// RunDir is where a run's files are.
func (s Store) RunDir(id string) string { return filepath.Join(s.dir, "runs", id) }
