package store

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"cerebrum/internal/atomicfile"
)

const sourcesName = "sources.json.gz"

// Source is a file as a run tested it.
type Source struct {
	Text []byte `json:"text"`
	// Coverage has a letter for each line: c if a test runs it, u if none does, and else a dot.
	Coverage string `json:"coverage"`
}

// SaveSources keeps a run's files, by path from the project root, for as long as its logs.
func (j *Journal) SaveSources(sources map[string]Source) error {
	var b bytes.Buffer
	w, _ := gzip.NewWriterLevel(&b, gzip.BestSpeed) // The level is valid.
	if err := errors.Join(json.NewEncoder(w).Encode(sources), w.Close()); err != nil {
		return err
	}
	return atomicfile.Write(filepath.Join(j.dir, sourcesName), b.Bytes())
}

// Sources returns what SaveSources was given, or nothing if that is gone.
func (s Store) Sources(runID string) (map[string]Source, error) { return readSources(s.runDir(runID)) }

func readSources(dir string) (map[string]Source, error) {
	sources := map[string]Source{}
	data, err := os.ReadFile(filepath.Join(dir, sourcesName))
	if errors.Is(err, fs.ErrNotExist) {
		return sources, nil
	} else if err != nil {
		return nil, err
	}
	r, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	return sources, json.NewDecoder(r).Decode(&sources)
}

// Files returns the rows of a run's coverage.json.
func (s Store) Files(runID string) (rows []FileRow, err error) {
	err = readJSON(filepath.Join(s.runDir(runID), "coverage.json"), &rows)
	return rows, err
}
