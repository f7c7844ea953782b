package store

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"cerebrum/internal/mutant"
)

// Run is the summary of one module's run. A nil field is one that the run has no value for.
type Run struct {
	ID        string  `json:"run_id"`
	StartedAt string  `json:"started_at"`
	Module    string  `json:"module"`
	Strategy  string  `json:"strategy"`
	Commit    *string `json:"commit_hash"`
	mutant.Score
	CoveredLines      *int     `json:"covered_lines"`
	InstrumentedLines *int     `json:"instrumented_lines"`
	Coverage          *float64 `json:"coverage_pct"`
	Duration          float64  `json:"duration_seconds"`

	Seed   *int64 `json:"seed"`
	Runner string `json:"runner"`
	// Sandbox is the mechanism that confined its mutants, or "off".
	Sandbox string `json:"sandbox"`
	// Operator is "llm", "builtin", both joined by a comma, or "file".
	Operator string `json:"operator"`
	// Hunt is set if a model aimed its mutants at what the tests miss, so that the score says nothing of the rest.
	Hunt bool `json:"hunt,omitempty"`
	// Focus is that of the command line.
	Focus string `json:"focus,omitempty"`
	// Plan identifies the mutants that a file gave.
	Plan string `json:"plan,omitempty"`
	// Shard is "K/N" for a run of one part of a plan, which has no row in the history.
	Shard string `json:"shard,omitempty"`
	// Merged holds the ids of the shards' runs that this one was made from.
	Merged []string `json:"merged,omitempty"`
	// Workflow is Temporal's run id, for a run on a fleet.
	Workflow string `json:"workflow_run_id,omitempty"`
	// Paths are the files and directories that the run was narrowed to.
	Paths []string `json:"paths,omitempty"`
	// Complete is false for a run that was stopped, or that ran out of budget.
	Complete bool    `json:"complete"`
	CostUSD  float64 `json:"cost_usd"`
	Model    *Usage  `json:"model,omitempty"`
	// Yield is nil unless a model wrote mutants.
	Yield *Yield `json:"yield,omitempty"`
	// Skipped counts, by cause, the targets and the files that gave no mutant.
	Skipped      map[string]int `json:"skipped,omitempty"`
	SkippedFiles map[string]int `json:"skipped_files,omitempty"`
	Omissions
	// Audit is nil unless one was asked for.
	Audit *Audit `json:"audit,omitempty"`
	// Uncovered lists the changed lines that no test runs. Only a run of a diff has it, or one
	// whose gate asks, which lists every such line.
	Uncovered []Line `json:"uncovered,omitzero"`
}

// Usage is what a run asked of a model.
type Usage struct {
	Name         string `json:"name"`
	Calls        int    `json:"calls"`
	CachedCalls  int    `json:"cached_calls"`
	InputTokens  int64  `json:"input_tokens"`
	OutputTokens int64  `json:"output_tokens"`
}

// Yield is what came of a model's mutants.
type Yield struct {
	// Proposed counts every edit that it wrote, repairs too.
	Proposed  int `json:"proposed"`
	Valid     int `json:"valid"`
	Duplicate int `json:"duplicate"`
	// Repaired counts the valid ones that took a second try.
	Repaired     int      `json:"repaired"`
	CostPerValid *float64 `json:"cost_per_valid_usd"`
}

// Audit is what judging verdicts again with the command runner found.
type Audit struct {
	Checked int `json:"checked"`
	// Disagreed holds the ids of the mutants whose verdict was replaced.
	Disagreed []string `json:"disagreed"`
}

// Failure is nil unless an audit has found a verdict wrong.
func (a *Audit) Failure() error {
	if a == nil || len(a.Disagreed) == 0 {
		return nil
	}
	return fmt.Errorf("the audit found %d of %d verdicts wrong; use `runner: command` for this module", len(a.Disagreed), a.Checked)
}

// Line is a line of a file, from the project root.
type Line struct {
	File string `json:"file"`
	Line int    `json:"line"`
}

// Omission is a source file, or with Lines a part of one, that gave no mutant.
type Omission struct {
	File   string `json:"file"`
	Lines  []int  `json:"lines,omitempty"`
	Reason string `json:"reason"`
}

// Omissions name the source that a job was about and did not mutate.
type Omissions struct {
	// Unread could not be read, so no gate passes on it.
	Unread []Omission `json:"unread,omitzero"`
	// NotMutated is left alone on purpose.
	NotMutated []Omission `json:"not_mutated,omitzero"`
}

// JoinOmissions gives both lists, neither of them nil.
func JoinOmissions(parts ...Omissions) Omissions {
	all := Omissions{[]Omission{}, []Omission{}}
	for _, o := range parts {
		all.Unread, all.NotMutated = append(all.Unread, o.Unread...), append(all.NotMutated, o.NotMutated...)
	}
	return all
}

// Recent bounds a search through runs, oldest first, for what a model was already paid for.
func Recent(runs []Run) []Run { return runs[max(0, len(runs)-20):] }

// Digest identifies plain data.
func Digest(values ...any) string {
	text, _ := json.Marshal(values)
	return shortHash(string(text))[:16]
}

// NewRun names a run that starts now.
func NewRun(module string) Run {
	now := time.Now().UTC()
	var suffix [3]byte
	_, _ = rand.Read(suffix[:]) // It never fails.
	return Run{
		ID:        fmt.Sprintf("%s-%x", now.Format("20060102T150405Z"), suffix),
		StartedAt: now.Format("2006-01-02T15:04:05.000000+00:00"),
		Module:    module,
	}
}

// Comparable reports whether two runs measured the same thing, so that their scores may differ
// only by chance or because the project changed.
func (r Run) Comparable(other Run) bool {
	return r.Complete && other.Complete && r.Shard == "" && r.Module == other.Module && r.Strategy == other.Strategy &&
		r.Strategy != "changed" && !r.Hunt && r.Focus == other.Focus && r.Operator == other.Operator && r.writer() == other.writer() && r.Plan == other.Plan && slices.Equal(r.Paths, other.Paths)
}

// writer is the model that wrote the run's mutants, where that is known.
func (r Run) writer() string {
	if r.Model == nil || !strings.Contains(r.Operator, string(mutant.FromModel)) {
		return ""
	}
	return r.Model.Name
}

// FileRow is one row of coverage.json.
type FileRow struct {
	File              string           `json:"file"`
	CoveredLines      int              `json:"covered_lines"`
	InstrumentedLines int              `json:"instrumented_lines"`
	Coverage          *float64         `json:"coverage_pct"`
	SurvivorCount     int              `json:"survivor_count"`
	MaxSeverity       *mutant.Severity `json:"max_severity"`
	MutantsTested     int              `json:"mutants_tested"`
	// MutantCount is MutantsTested under the name that cerebrum-engine gives it.
	MutantCount int `json:"mutant_count"`
}

// WithVerdicts counts records into rows, and drops those that then say nothing.
func WithVerdicts(rows []FileRow, records []mutant.Record) []FileRow {
	byFile := map[string][]mutant.Record{}
	for _, r := range records {
		if r.Status.Scored() {
			byFile[r.File] = append(byFile[r.File], r)
		}
	}
	kept := []FileRow{}
	for _, row := range rows {
		tested := byFile[row.File]
		survivors := mutant.Survivors(tested)
		row.MutantsTested, row.MutantCount, row.SurvivorCount, row.MaxSeverity = len(tested), len(tested), len(survivors), nil
		if len(survivors) > 0 {
			row.MaxSeverity = &survivors[0].Severity
		}
		if row.InstrumentedLines > 0 || len(tested) > 0 {
			kept = append(kept, row)
		}
	}
	return kept
}

// Causes spells out counts by cause, in a fixed order.
func Causes(counts map[string]int) string {
	var parts []string
	for _, cause := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprintf("%d %s", counts[cause], cause))
	}
	return strings.Join(parts, ", ")
}

// LastOfEach keeps the last n runs of each module.
func LastOfEach(runs []Run, n int) (kept []Run) {
	for _, module := range ByModule(runs) {
		kept = append(kept, module[max(0, len(module)-n):]...)
	}
	return kept
}

// ByModule groups runs, and keeps their order.
func ByModule(runs []Run) [][]Run {
	var groups [][]Run
	for _, run := range runs {
		if i := slices.IndexFunc(groups, func(g []Run) bool { return g[0].Module == run.Module }); i >= 0 {
			groups[i] = append(groups[i], run)
		} else {
			groups = append(groups, []Run{run})
		}
	}
	return groups
}
