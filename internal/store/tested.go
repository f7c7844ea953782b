package store

import (
	"errors"
	"os"
	"path/filepath"
)

// tested says which test files a module's last run had.
type tested struct{ Run, Digest string }

func (s Store) testedPath(module, extension string) string {
	return filepath.Join(s.dir, "tested", Digest(module)+extension)
}

// SaveTests keeps the test files of a module's newest run, by path from the repository's root, for `prove`. digest changes
// with any of them, and read is called only if it has.
func (s Store) SaveTests(run Run, digest string, read func() map[string][]byte) error {
	if last, _ := load[tested](s.testedPath(run.Module, ".json")); last.Digest != digest {
		if err := errors.Join(os.RemoveAll(s.testedPath(run.Module, ".json")), writeJSON(s.testedPath(run.Module, ".json.gz"), read())); err != nil {
			return err
		}
	}
	return writeJSON(s.testedPath(run.Module, ".json"), tested{run.ID, digest})
}

// Tests gives what SaveTests kept of a run, or nil if it has nothing of that one.
func (s Store) Tests(run Run) (map[string][]byte, error) {
	if last, err := load[tested](s.testedPath(run.Module, ".json")); err != nil || last.Run != run.ID {
		return nil, err
	}
	return load[map[string][]byte](s.testedPath(run.Module, ".json.gz"))
}
