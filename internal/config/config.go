// Package config reads cerebrum.yaml.
//
// The YAML syntax tree is first reduced to plain values that keep their line
// and written text, with aliases and merge keys resolved. A table of keys then
// says how to read each one. Scalars are typed by their key and not by their
// look, so `test: true` is a command and `parallelism: "4"` is a number.
//
// The library's own decoder is not used. It lets a merged key beat the mapping's own, refuses a list of
// merges, and gives an alias the last anchor of its name in the file.
package config

import (
	"os"
	"path/filepath"
	"time"
)

// FileName is the name under which Find looks for a config.
const FileName = "cerebrum.yaml"

// Config is a checked cerebrum.yaml with its defaults filled in.
type Config struct {
	// Path is the file as it was given to Load, and empty for a preset.
	Path string
	// Root is the project root: absolute, with symlinks resolved.
	Root      string
	Version   int
	Project   string
	Runtime   Runtime
	Baseline  Baseline
	Modules   []Module
	Targeting Targeting
	Mutation  Mutation
	Gate      Gate
	Reviewers []Reviewer
	AfterRun  string
	// Warnings name what was accepted but is probably a mistake, each with
	// its file and line.
	Warnings []string
}

// Runtime bounds the resources that tests get.
type Runtime struct {
	Parallelism       int
	TimeoutMultiplier float64
	TimeoutFloor      time.Duration
	// MemoryLimit is in bytes. Zero means that it follows the baseline.
	MemoryLimit int64
	// Sandbox is one of the three below.
	Sandbox string
}

// The values of runtime.sandbox.
const (
	SandboxAuto    = "auto"
	SandboxRequire = "require"
	SandboxOff     = "off"
)

// Baseline says what the unmutated suite must do.
type Baseline struct {
	RequireGreen bool
}

// Module is a part of the project with its own sources and test command.
type Module struct {
	Name string
	// Root is clean, with slashes and relative to Config.Root. It may start
	// with "../".
	Root     string
	Language string
	Install  string
	Build    string
	// BuildSet tells `build: ""`, which turns the default gate off, from no
	// build at all.
	BuildSet       bool
	Test           string
	Coverage       string
	CoverageFormat string
	CoveragePath   string
	Source         []string
	Exclude        []string
	Copy           []string
	// Env holds values as written, with ${VAR} not yet expanded.
	Env   map[string]string
	Reset string
	// Writable holds paths as written, with ~ and ${VAR} not yet expanded.
	Writable []string
	// Runner is "auto", "fast" or "command". Empty means auto.
	Runner string
}

// Targeting says which lines are mutated.
type Targeting struct {
	Strategy string
	// MaxMutants is nil when unset. Zero means no cap.
	MaxMutants *int
	// MaxEarlier bounds the earlier survivors that are tested again. It is nil when unset.
	MaxEarlier *int
}

// Mutation says where mutants come from.
type Mutation struct {
	// Operators holds "llm", "builtin" or both, in the order written.
	Operators []string
	Access
	BudgetUSD        float64
	MutantsPerTarget int
	// Focus is a sentence on the bugs that matter.
	Focus string
	// SkipRules names the built-in rules that are switched off.
	SkipRules []string
	// RulesWithoutKey is on_missing_key: builtin.
	RulesWithoutKey bool
	// Prices is keyed by model.
	Prices map[string]Price
}

// Price is what a model costs, in dollars per million tokens.
type Price struct{ Input, Output float64 }

// Find returns the config nearest to dir, looking there and then upward.
func Find(dir string) (path string, ok bool) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", false
	}
	for {
		path := filepath.Join(dir, FileName)
		// Lstat, so that a broken link is reported by Load and not passed over.
		if _, err := os.Lstat(path); err == nil {
			return path, true
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			return "", false
		}
		dir = parent
	}
}
