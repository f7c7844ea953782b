package main

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"cerebrum/bench/internal/subject"

	"cerebrum/internal/proc"
)

const (
	mutmutPackage = "mutmut==3.10.0"
	// noTests is the exit code that mutmut records for a mutant which no test reaches.
	noTests = 33
)

type mutmut struct{ bench }

func (b bench) packages() string { return filepath.Join(b.scratch, "packages") }

// pipInstall puts a peer beside the active Python's packages.
func (b bench) pipInstall(name string) error {
	_, err := subject.Run(b.scratch, []string{"python3", "-m", "pip", "install", "--quiet", "--upgrade", "--target", b.packages(), name}, nil)
	return err
}

// install also puts its settings in a copy of the project.
func (b mutmut) install(dir string) error {
	if err := b.prepare(dir); err != nil {
		return err
	}
	settings, _ := os.ReadFile(filepath.Join(dir, "setup.cfg")) // Most projects have none.
	settings = append(settings, "\n[mutmut]\nsource_paths=\n  "+strings.ReplaceAll(*source, ",", "\n  ")+"\n"...)
	if err := os.WriteFile(filepath.Join(b.prepared(), "setup.cfg"), settings, 0o644); err != nil {
		return err
	}
	return b.pipInstall(mutmutPackage)
}

// run lists no mutants, since mutmut stores each as a whole function in a rewritten file.
func (b mutmut) run(_, _ string) (s sample, err error) {
	args := []string{"python3", filepath.Join(b.packages(), "bin", "mutmut"), "run", "--max-children", strconv.Itoa(*workers)}
	res, err := b.runOnCopy(b.prepared(), args, proc.Env{"PYTHONPATH": b.packages()}, func(project string) error {
		return filepath.WalkDir(filepath.Join(project, "mutants"), func(name string, _ fs.DirEntry, err error) error {
			if err != nil || !strings.HasSuffix(name, ".py.meta") {
				return err
			}
			var meta struct {
				Exits map[string]*int `json:"exit_code_by_key"`
			}
			err = readJSON(name, &meta)
			for _, code := range meta.Exits {
				if code != nil && *code != noTests {
					s.tested++
				}
			}
			return err
		})
	})
	s.time, s.memory = res.Duration, res.PeakMemory
	return s, err
}

func readJSON(name string, into any) error {
	data, err := os.ReadFile(name)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, into)
}
