package store

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"cerebrum/internal/atomicfile"
)

// The files of a grade's directory.
const (
	GradeCases  = "cases.json"
	GradeResult = "grade.json"
)

func (s Store) gradePath(id, name string) string {
	return filepath.Join(s.dir, "grades", filepath.Base(id), name)
}

// SaveGrade writes one of a grade's files.
func (s Store) SaveGrade(id, name string, value any) error {
	return writeJSON(s.gradePath(id, name), value)
}

// LoadGrade reads one of a grade's files, and reports whether it is there.
func (s Store) LoadGrade(id, name string, into any) (bool, error) {
	if _, err := os.Stat(s.gradePath(id, name)); err != nil {
		return false, nil
	}
	return true, readJSON(s.gradePath(id, name), into)
}

// GradeIDs lists the grades, newest first.
func (s Store) GradeIDs() []string {
	var ids []string
	for _, dir := range slices.Backward(oldestFirst(filepath.Join(s.dir, "grades"))) {
		ids = append(ids, filepath.Base(dir))
	}
	return ids
}

// AddAnswer appends to a grade's answers.
func (s Store) AddAnswer(id string, answer any) error {
	line, err := json.Marshal(answer)
	if err != nil {
		return err
	}
	f, err := os.OpenFile(s.gradePath(id, "answers.jsonl"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	// The line starts with its own break, since a killed grade may have left half of one.
	_, err = f.Write(append([]byte("\n"), line...))
	return errors.Join(err, f.Close())
}

// Answers reads what AddAnswer wrote.
func Answers[T any](s Store, id string) (answers []T) {
	data, _ := os.ReadFile(s.gradePath(id, "answers.jsonl"))
	for line := range bytes.Lines(data) {
		var answer T
		if json.Unmarshal(line, &answer) == nil {
			answers = append(answers, answer)
		}
	}
	return answers
}

func (s Store) blobPath(hash string) string {
	return filepath.Join(s.dir, "blobs", filepath.Base(hash))
}

// PutBlob keeps a file's content, once however often it is given. The hash of nil is "".
func (s Store) PutBlob(content []byte) (hash string, err error) {
	if content == nil {
		return "", nil
	}
	hash = fmt.Sprintf("%x", sha256.Sum256(content))[:32]
	if _, err := os.Stat(s.blobPath(hash)); err == nil {
		return hash, nil
	}
	var packed bytes.Buffer
	w, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed) // The level is valid.
	_, err = w.Write(content)
	return hash, errors.Join(err, w.Close(), atomicfile.Write(s.blobPath(hash), packed.Bytes()))
}

// Blob returns what PutBlob was given.
func (s Store) Blob(hash string) ([]byte, error) {
	if hash == "" {
		return nil, nil
	}
	packed, err := os.ReadFile(s.blobPath(hash))
	if err != nil {
		return nil, err
	}
	r, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.blobPath(hash), err)
	}
	return io.ReadAll(r)
}

// GradeRow is one reviewer's line of a finished grade in the history.
type GradeRow struct {
	ID             string   `json:"grade_id"`
	StartedAt      string   `json:"started_at"`
	CasesOf        string   `json:"cases_of"`
	Kind           string   `json:"kind"`
	Reviewer       string   `json:"reviewer"`
	Bugs           int      `json:"bugs"`
	Controls       int      `json:"controls"`
	Errors         int      `json:"errors"`
	Detection      *float64 `json:"detection_rate"`
	FalsePositives *float64 `json:"false_positive_rate"`
	CostUSD        float64  `json:"cost_usd"`
}

func addGrades(ctx context.Context, tx *sql.Tx) error {
	_, err := tx.ExecContext(ctx, `CREATE TABLE IF NOT EXISTS grades (
		grade_id TEXT NOT NULL, started_at TEXT NOT NULL, cases_of TEXT NOT NULL, kind TEXT NOT NULL, reviewer TEXT NOT NULL,
		bugs INTEGER NOT NULL, controls INTEGER NOT NULL, errors INTEGER NOT NULL, detection_rate REAL, false_positive_rate REAL,
		cost_usd REAL NOT NULL, PRIMARY KEY (grade_id, reviewer))`)
	return err
}

// AddGrades adds rows to the history.
func (s Store) AddGrades(rows []GradeRow) error {
	return s.transact(func(ctx context.Context, tx *sql.Tx) error {
		err := migrate(ctx, tx)
		for _, r := range rows {
			if err == nil {
				_, err = tx.ExecContext(ctx, "INSERT OR REPLACE INTO grades VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
					r.ID, r.StartedAt, r.CasesOf, r.Kind, r.Reviewer, r.Bugs, r.Controls, r.Errors, r.Detection, r.FalsePositives, r.CostUSD)
			}
		}
		return err
	})
}

// Grades lists the history's rows, oldest first.
func (s Store) Grades() ([]GradeRow, error) {
	return query[GradeRow](s, "grades", "ORDER BY started_at, rowid")
}
