package main

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"cerebrum/bench/internal/subject"

	"cerebrum/internal/mutant"
)

const cargoMutantsVersion = "27.1.0"

type cargoMutants struct{ bench }

// install takes one that is there already, since compiling it takes minutes.
func (b cargoMutants) install(string) error {
	if res, err := subject.Run(b.scratch, []string{"cargo", "mutants", "--version"}, nil); err == nil && strings.Contains(string(res.Stdout), cargoMutantsVersion) {
		return nil
	}
	_, err := subject.Run(b.scratch, []string{"cargo", "install", "--locked", "--root", b.scratch, "cargo-mutants@" + cargoMutantsVersion}, nil)
	return err
}

// place counts characters from 1.
type place struct{ Line, Column int }

func (p place) offset(src []byte) int {
	start, _ := mutant.LineOffset(src, p.Line)
	line, _, _ := bytes.Cut(src[start:], []byte("\n"))
	return start + len(string([]rune(string(line))[:p.Column-1]))
}

// run uses its defaults. Its exit code is not 0 if a mutant is missed.
func (b cargoMutants) run(dir, list string) (sample, error) {
	script := `PATH="$0/bin:$PATH" cargo mutants --workspace --test-workspace true --jobs "$1" --output "$0" || [ $? -le 3 ]`
	res, err := b.runOnCopy(dir, []string{"sh", "-c", script, b.scratch, strconv.Itoa(*workers)}, nil, nil)
	if err != nil {
		return sample{}, err
	}
	var all []struct {
		File, Replacement string
		Span              struct{ Start, End place }
	}
	var totals struct{ Unviable int }
	for name, into := range map[string]any{"mutants.json": &all, "outcomes.json": &totals} {
		if err := readJSON(filepath.Join(b.scratch, "mutants.out", name), into); err != nil {
			return sample{}, err
		}
	}
	var edits bytes.Buffer
	for _, m := range all {
		src, err := os.ReadFile(filepath.Join(dir, m.File))
		if err != nil {
			return sample{}, err
		}
		start, end := m.Span.Start.offset(src), m.Span.End.offset(src)
		edit := map[string]any{"file": m.File, "line": m.Span.Start.Line, "column": start - bytes.LastIndexByte(src[:start], '\n'), "original": string(src[start:end]), "replacement": m.Replacement}
		if err := json.NewEncoder(&edits).Encode(edit); err != nil {
			return sample{}, err
		}
	}
	return sample{tested: len(all) - totals.Unviable, invalid: totals.Unviable, time: res.Duration, memory: res.PeakMemory}, os.WriteFile(list, edits.Bytes(), 0o644)
}
