package store

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cerebrum/internal/atomicfile"
	"cerebrum/internal/mutant"
)

// Records returns a run's records in its order. For a run whose directory is gone, the error
// wraps fs.ErrNotExist.
func (s Store) Records(runID string) ([]mutant.Record, error) {
	records, err := readRecords(filepath.Join(s.RunDir(runID), recordsName))
	// In a run that was killed they stand as they were judged, and some stand twice.
	var latest []mutant.Record
	at := map[int]int{}
	for _, r := range records {
		if i, again := at[r.Position]; again && r.Position != 0 {
			latest[i] = r
		} else {
			at[r.Position], latest = len(latest), append(latest, r)
		}
	}
	slices.SortStableFunc(latest, func(a, b mutant.Record) int { return a.Position - b.Position })
	return latest, err
}

// ErrDamaged says that a run has lost records.
var ErrDamaged = errors.New("do not match its summary")

// RecordsOf is Records for a run whose summary is known. If some are lost it returns the rest, with an error
// that wraps ErrDamaged.
func (s Store) RecordsOf(run Run) ([]mutant.Record, error) {
	records, err := s.Records(run.ID)
	if err != nil {
		return records, fmt.Errorf("the mutants of run %s cannot be read: %w", run.ID, err)
	}
	found := mutant.NewScore(records, nil)
	// cerebrum-engine, which stored no seed, counted mutants of which it kept no record.
	if found.Caught() < run.Caught() || found.Survived < run.Survived || run.Seed != nil && found.Total() < run.Total() {
		err = fmt.Errorf("the records of run %s %w: %s holds %d of its %d mutants, as after a full disk or a cut-off copy; restore it, or start a new run",
			run.ID, ErrDamaged, filepath.Join(s.RunDir(run.ID), recordsName), found.Total(), run.Total())
	}
	return records, err
}

func readRecords(path string) ([]mutant.Record, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var records []mutant.Record
	number := 0
	for line := range bytes.Lines(data) {
		number++
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		r, err := decodeRecord(line)
		if err != nil && !bytes.HasSuffix(line, []byte("\n")) {
			break // The writer was killed in mid-line, and never showed this verdict.
		} else if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", path, number, err)
		}
		records = append(records, r)
	}
	return records, nil
}

// decodeRecord gives a record of cerebrum-engine's an id, so that it can be named.
func decodeRecord(line []byte) (r mutant.Record, err error) {
	err = json.Unmarshal(line, &r)
	if r.ID == "" {
		sum := sha256.Sum256(fmt.Appendf(nil, "%q %d %q", r.File, r.Line, r.Diff))
		r.ID, r.Origin = fmt.Sprintf("%x", sum[:6]), cmp.Or(r.Origin, mutant.FromModel)
	}
	r.File = strings.ReplaceAll(r.File, `\`, "/")
	return r, err
}

// Run returns one run. A run that was killed has no row in the history, and is summed up from its
// directory.
func (s Store) Run(id string) (Run, error) {
	runs, err := s.Runs()
	if err != nil {
		return Run{}, err
	}
	if i := slices.IndexFunc(runs, func(r Run) bool { return r.ID == id }); i >= 0 {
		return runs[i], nil
	}
	r, err := load[Run](filepath.Join(s.RunDir(filepath.Base(id)), "run.json"))
	if err != nil || r.ID != id || id == "" {
		return Run{}, fmt.Errorf("no run is named %q; `cerebrum report --trend` lists them", id)
	}
	if r.Shard != "" && r.Complete {
		return r, nil
	}
	records, err := s.Records(id)
	r.Score, r.Complete = mutant.NewScore(mutant.Prefix(records), nil), false
	return r, err
}

// Found is a stored mutant.
type Found struct {
	mutant.Record
	// RunID is "" for a mutant of `mutate`.
	RunID string `json:"run_id"`
	// Output is "" once the run's logs are pruned.
	Output string `json:"output"`
	// Proof is nil unless `kill` has worked on it.
	Proof *mutant.Proof `json:"proof,omitempty"`
}

// ErrUnknownID is part of Find's error if nothing fits.
var ErrUnknownID = errors.New("no stored mutant has the id")

// minIDLength is the shortest start of an id that may stand for it.
const minIDLength = 4

// Find returns the latest record of the mutant whose id is, or starts with, id.
func (s Store) Find(id string) (Found, error) {
	dirs, err := s.journalsNewestFirst()
	if err != nil {
		return Found{}, err
	}
	for _, dir := range dirs {
		records, err := readRecords(filepath.Join(dir, recordsName))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return Found{}, err
		}
		records = slices.DeleteFunc(records, func(r mutant.Record) bool { return len(id) < minIDLength || !strings.HasPrefix(r.ID, id) })
		if len(records) == 0 {
			continue
		}
		found := Found{Record: records[0]}
		for _, r := range records {
			if r.ID != found.ID {
				return Found{}, fmt.Errorf("%q starts the ids of several mutants, such as %s and %s", id, found.ID, r.ID)
			}
			// A later record is a newer verdict, unless it is that of a repeated line of a mutants file.
			if r.Position == found.Position || dir == s.dir {
				found.Record = r
			}
		}
		if dir != s.dir {
			found.Record = found.WithFinding()
			found.RunID = filepath.Base(dir)
		}
		output, _ := os.ReadFile(logPath(dir, found.ID))
		found.Output = string(output)
		proofs, err := s.Proofs(found.RunID)
		if proof, tried := proofs[found.ID]; tried {
			found.Proof = &proof
		}
		return found, err
	}
	return Found{}, fmt.Errorf("%w %q; `cerebrum report --survivors` lists ids", ErrUnknownID, id)
}

// FindGap returns the survivors of the gap whose id is, or starts with, id, in the latest run that has it. It returns nil if none does.
func (s Store) FindGap(id string) (members []Found, err error) {
	dirs, err := s.journalsNewestFirst()
	for _, dir := range dirs {
		if len(id) < minIDLength || dir == s.dir || members != nil {
			continue
		}
		records, _ := s.Records(filepath.Base(dir)) // Find says what is wrong with a run.
		for _, r := range records {
			if r = r.WithFinding(); !strings.HasPrefix(r.Gap, id) {
				continue
			} else if members != nil && members[0].Gap != r.Gap {
				return nil, fmt.Errorf("%q starts the ids of several gaps, such as %s and %s", id, members[0].Gap, r.Gap)
			}
			members = append(members, Found{Record: r, RunID: filepath.Base(dir)})
		}
	}
	return members, err
}

// FindAll is Find for several ids, of which a gap's stands for its survivors. Each mutant comes once.
func (s Store) FindAll(ids []string) (all []Found, err error) {
	for _, id := range ids {
		found, err := s.Find(id)
		named := []Found{found}
		if errors.Is(err, ErrUnknownID) {
			if members, failure := s.FindGap(id); members != nil || failure != nil {
				named, err = members, failure
			}
		}
		if err != nil {
			return nil, err
		}
		for _, found := range named {
			if !slices.ContainsFunc(all, func(other Found) bool { return other.ID == found.ID }) {
				all = append(all, found)
			}
		}
	}
	return all, nil
}

// journalsNewestFirst lists the directories that hold records, by when each was last begun or,
// for `mutate`, added to.
func (s Store) journalsNewestFirst() ([]string, error) {
	ids, err := s.runIDs()
	dirs := []string{s.dir}
	for _, id := range ids {
		dirs = append(dirs, s.RunDir(id))
	}
	written := map[string]int64{}
	for _, dir := range dirs {
		marker := filepath.Join(dir, "run.json")
		if dir == s.dir {
			marker = filepath.Join(dir, recordsName)
		}
		if info, err := os.Stat(marker); err == nil {
			written[dir] = info.ModTime().UnixNano()
		}
	}
	slices.SortFunc(dirs, func(a, b string) int { return cmp.Or(cmp.Compare(written[b], written[a]), cmp.Compare(b, a)) })
	return dirs, err
}

// SaveSuggestions adds suggested tests, by mutant id, to a run's records. Every other byte of the
// file stays as it is, whoever wrote it.
func (s Store) SaveSuggestions(runID string, tests map[string]string) error {
	path := filepath.Join(s.RunDir(runID), recordsName)
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var out []byte
	for line := range bytes.Lines(data) {
		if r, err := decodeRecord(line); err == nil && r.Status == mutant.Survived && r.SuggestedTest == "" && tests[r.ID] != "" {
			test, _ := json.Marshal(tests[r.ID]) // A string always encodes.
			line = slices.Concat(line[:bytes.LastIndexByte(line, '}')], []byte(`,"suggested_test":`), test, []byte("}\n"))
		}
		out = append(out, line...)
	}
	return atomicfile.Write(path, out)
}
