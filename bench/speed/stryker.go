package main

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf16"

	"cerebrum/bench/internal/subject"

	"cerebrum/internal/proc"
)

// strykerVersion is the last that runs on Node 20.
const strykerVersion = "9.6.1"

type stryker struct {
	bench
	runner string
}

// install adds Stryker, with its native runner and per-test coverage, to a copy of the project.
func (b stryker) install(dir string) error {
	plugins, checkers := []string{"@stryker-mutator/" + b.runner + "-runner"}, []string{}
	if *types {
		plugins, checkers = append(plugins, "@stryker-mutator/typescript-checker"), []string{"typescript"}
	}
	settings, err := json.Marshal(map[string]any{
		"testRunner": b.runner, "plugins": plugins, "checkers": checkers, "coverageAnalysis": "perTest", "concurrency": *workers,
		"mutate": strings.Split(*source, ","), "reporters": []string{"json"},
	})
	if err == nil {
		err = b.prepare(dir)
	}
	if err == nil {
		err = os.WriteFile(filepath.Join(b.prepared(), "stryker.conf.json"), settings, 0o644)
	}
	if err == nil {
		args := []string{"npm", "install", "--ignore-scripts", "--no-audit", "--legacy-peer-deps", "@stryker-mutator/core@" + strykerVersion}
		for _, plugin := range plugins {
			args = append(args, plugin+"@"+strykerVersion)
		}
		_, err = subject.Run(b.prepared(), args, nil)
	}
	return err
}

// position counts from 1, with columns in UTF-16 units.
type position struct{ Line, Column int }

func (p position) offset(src string) (offset, column int) {
	lines := strings.SplitAfter(src, "\n")
	column = len(string(utf16.Decode(utf16.Encode([]rune(lines[p.Line-1]))[:p.Column-1])))
	return len(strings.Join(lines[:p.Line-1], "")) + column, column + 1
}

// strykerReport is a format that other tools write too.
type strykerReport struct {
	Files map[string]struct {
		Source  string
		Mutants []struct {
			Status, Replacement string
			Location            struct{ Start, End position }
		}
	}
}

func (b stryker) run(_, list string) (sample, error) {
	var report strykerReport
	res, err := b.runOnCopy(b.prepared(), []string{"node", "node_modules/.bin/stryker", "run"}, nil, func(project string) error {
		return readJSON(filepath.Join(project, "reports", "mutation", "mutation.json"), &report)
	})
	if err != nil {
		return sample{}, err
	}
	return report.sample(res, list)
}

func wasTested(status string) bool {
	return slices.Contains([]string{"Killed", "Survived", "Timeout"}, status)
}

// sample also writes the mutants that were tested to list.
func (r strykerReport) sample(res proc.Result, list string) (sample, error) {
	var edits [][]byte
	for name, file := range r.Files {
		for _, m := range file.Mutants {
			if wasTested(m.Status) {
				start, column := m.Location.Start.offset(file.Source)
				end, _ := m.Location.End.offset(file.Source)
				edit, _ := json.Marshal(map[string]any{ // Strings and numbers cannot fail.
					"file": name, "line": m.Location.Start.Line, "column": column, "original": file.Source[start:end], "replacement": m.Replacement,
				})
				edits = append(edits, edit)
			}
		}
	}
	return sample{tested: len(edits), time: res.Duration, memory: res.PeakMemory}, os.WriteFile(list, bytes.Join(edits, []byte("\n")), 0o644)
}
