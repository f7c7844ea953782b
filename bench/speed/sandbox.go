package main

import (
	"errors"
	"fmt"
	"log"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/goccy/go-yaml"

	"cerebrum/bench/internal/subject"

	"cerebrum/internal/config"
	"cerebrum/internal/mutant"
)

// pairs holds, for each pair of runs with the same mutants, the logarithm of the time inside the sandbox over that outside.
type pairs struct {
	logs             []float64
	verdicts, differ int
}

// String gives the geometric mean, with two standard errors.
func (p pairs) String() string {
	var mean, variance float64
	n := float64(len(p.logs))
	for _, x := range p.logs {
		mean += x / n
	}
	for _, x := range p.logs {
		variance += (x - mean) * (x - mean) / max(1, n-1)
	}
	return fmt.Sprintf("%d | %d | %d | %.3f ± %.3f", len(p.logs), p.verdicts, p.differ, math.Exp(mean), 2*math.Sqrt(variance/n))
}

// compareSandbox runs Cerebrum inside the sandbox and outside it.
func (b bench) compareSandbox(dirs []string) error {
	fmt.Println("| Project | Pairs of runs | Verdicts | Differ | Time inside over time outside |\n|---|--:|--:|--:|---|")
	var all pairs
	for _, dir := range dirs {
		p, err := b.pairUp(dir)
		if err != nil {
			return fmt.Errorf("%s: %w", dir, err)
		}
		fmt.Printf("| %s | %v |\n", filepath.Base(dir), p)
		all = pairs{append(all.logs, p.logs...), all.verdicts + p.verdicts, all.differ + p.differ}
	}
	fmt.Printf("| All | %v |\n", all)
	return nil
}

func (b bench) pairUp(dir string) (p pairs, err error) {
	if err := b.prepare(dir); err != nil {
		return p, err
	}
	// This fills the caches of the dependencies.
	if _, _, err := b.runWith(config.SandboxRequire, "--max-mutants", "1"); err != nil {
		return p, err
	}
	settings := []string{config.SandboxRequire, config.SandboxOff}
	for i := range *runs {
		seconds, records := map[string]float64{}, map[string][]mutant.Record{}
		// Neither side is always first.
		slices.Reverse(settings)
		for _, setting := range settings {
			if seconds[setting], records[setting], err = b.runWith(setting, "--seed", strconv.Itoa(i+1), "--max-mutants", strconv.Itoa(*sandboxed)); err != nil {
				return p, err
			}
		}
		inside := map[string]mutant.Status{}
		for _, r := range records[config.SandboxRequire] {
			inside[r.ID] = r.Status
		}
		for _, r := range records[config.SandboxOff] {
			if p.verdicts++; !r.Status.Agrees(inside[r.ID]) {
				p.differ++
				log.Printf("%s:%d, %q to %q: %s inside, and %s outside", r.File, r.Line, r.Original, r.Replacement, inside[r.ID], r.Status)
			}
		}
		log.Printf("%s, pair %d: %.2f s inside, and %.2f s outside", filepath.Base(dir), i+1, seconds[config.SandboxRequire], seconds[config.SandboxOff])
		p.logs = append(p.logs, math.Log(seconds[config.SandboxRequire]/seconds[config.SandboxOff]))
	}
	return p, nil
}

// runWith runs the prepared project with a value of runtime.sandbox.
func (b bench) runWith(setting string, flags ...string) (seconds float64, records []mutant.Record, err error) {
	if err := setSandbox(b.prepared(), setting); err != nil {
		return 0, nil, err
	}
	res, err := b.runOnCopy(b.prepared(), b.call(flags...), nil, func(project string) (err error) {
		records, err = recordsOf(project)
		return err
	})
	return res.Duration.Seconds(), records, err
}

func setSandbox(project, setting string) error {
	name := filepath.Join(project, config.FileName)
	if _, err := os.Stat(name); err != nil {
		if _, err := subject.Run(project, []string{*cerebrum, "init"}, nil); err != nil {
			return err
		}
	}
	var file map[string]any
	text, err := os.ReadFile(name)
	if err = errors.Join(err, yaml.Unmarshal(text, &file)); err != nil {
		return err
	}
	runtime, has := file["runtime"].(map[string]any)
	if !has {
		runtime = map[string]any{}
	}
	runtime["sandbox"], file["runtime"] = setting, runtime
	if text, err = yaml.Marshal(file); err != nil {
		return err
	}
	return os.WriteFile(name, text, 0o644)
}
