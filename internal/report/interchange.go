package report

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
	"path"
	"strings"
	"unicode/utf16"

	"cerebrum/internal/mutant"
	"cerebrum/internal/syntax"
	"cerebrum/internal/words"
)

type object = map[string]any

func document(value any) ([]byte, error) {
	data, err := json.MarshalIndent(value, "", "  ")
	return append(data, '\n'), err
}

// Position counts from 1, and its column counts UTF-16 units, as both formats do.
type Position struct {
	Line   int `json:"line"`
	Column int `json:"column"`
}

func units(text string) int { return len(utf16.Encode([]rune(text))) }

func positionAt(src []byte, offset int) Position {
	start := bytes.LastIndexByte(src[:offset], '\n') + 1
	return Position{1 + bytes.Count(src[:start], []byte("\n")), 1 + units(mutant.Text(src[start:offset]))}
}

// extent is where a record's edit lies. One that has no place gets the start of its line.
func extent(r mutant.Record, src []byte) (start, end Position, replacement string, placed bool) {
	edit, err := r.Place(src)
	if err != nil {
		start = Position{max(1, r.Line), 1}
		return start, start, r.Replacement, false
	}
	return positionAt(src, edit.Offset), positionAt(src, edit.End()), mutant.Text([]byte(edit.Replacement)), true
}

func operator(r mutant.Record) string { return cmp.Or(r.Rule, string(r.Type), string(mutant.Other)) }

var strykerStatuses = map[mutant.Status]string{
	mutant.Killed: "Killed", mutant.Timeout: "Timeout", mutant.Survived: "Survived", mutant.BuildError: "CompileError",
	mutant.NoCoverage: "NoCoverage", mutant.Equivalent: "Ignored",
}

// StrykerMutant is a mutant in Stryker's report and in its protocol for editors.
type StrykerMutant struct {
	ID          string   `json:"id"`
	MutatorName string   `json:"mutatorName"`
	Replacement string   `json:"replacement"`
	Description string   `json:"description"`
	Location    Location `json:"location"`
	// The rest is left out for one that has no verdict.
	Status       string   `json:"status,omitempty"`
	StatusReason *string  `json:"statusReason,omitempty"`
	Duration     *float64 `json:"duration,omitempty"`
	KilledBy     []string `json:"killedBy,omitempty"`
}

// Location includes its start, and not its end.
type Location struct {
	Start Position `json:"start"`
	End   Position `json:"end"`
}

// ForStryker places a record in its file's text.
func ForStryker(r mutant.Record, src []byte) StrykerMutant {
	start, end, replacement, placed := extent(r, src)
	if _, exists := mutant.LineOffset(src, start.Line); !placed && !exists {
		start.Line, end.Line = 1, 1
	}
	m := StrykerMutant{ID: r.ID, MutatorName: operator(r), Replacement: replacement, Description: r.Rationale, Location: Location{start, end}}
	if r.Status != "" {
		m.Status, m.StatusReason, m.Duration = cmp.Or(strykerStatuses[r.Status], "RuntimeError"), new(cmp.Or(r.KilledBy, r.Reason)), new(1000*r.Duration)
	}
	return m
}

// Stryker follows the mutation-testing-report-schema. A file whose source is not known is left out.
func (rs Results) Stryker() ([]byte, error) {
	type file struct {
		Language string           `json:"language"`
		Source   string           `json:"source"`
		Mutants  []*StrykerMutant `json:"mutants"`
	}
	files, seen := map[string]*file{}, map[string]int{}
	for _, run := range rs.Runs {
		sources, err := rs.sources(run)
		if err != nil {
			return nil, err
		}
		for _, r := range run.Records {
			source, known := sources[r.File]
			switch {
			case !known && r.Status.Scored():
				return nil, fmt.Errorf("this format needs %s as run %s tested it, and that has changed and is no longer stored", r.File, run.ID)
			case !known:
				continue
			case files[r.File] == nil:
				files[r.File] = &file{Language: syntax.Language(r.File), Source: mutant.Text(source.Text)}
			}
			id := r.ID
			if seen[r.ID]++; seen[r.ID] > 1 {
				id = fmt.Sprint(id, "-", seen[r.ID])
			}
			m := ForStryker(r, source.Text)
			m.ID, files[r.File].Mutants = id, append(files[r.File].Mutants, &m)
		}
	}
	return document(object{
		"schemaVersion": "2", "thresholds": object{"high": 80, "low": 60}, "files": files,
		"framework": object{"name": "Cerebrum", "version": rs.Version},
	})
}

var (
	sarifLevels = map[mutant.Severity]string{mutant.Low: "note", mutant.Critical: "error"}
	// sarifText keeps brackets from making a link.
	sarifText = strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`)
)

// SARIF has a result for each gap that is not accepted: GitHub alerts on suppressed results too.
// Its fingerprints are its id and its example's, which outlast moved lines. GitHub's uploader computes
// primaryLocationLineHash itself, and warns of any other value.
func (rs Results) SARIF() ([]byte, error) {
	results, rules, indexes := []object{}, []object{}, map[string]int{}
	for _, run := range rs.Runs {
		sources, err := rs.sources(run)
		if err != nil {
			return nil, err
		}
		open, _ := OpenGaps(run)
		for _, g := range open {
			example := g.Example()
			rule := operator(example)
			if _, listed := indexes[rule]; !listed {
				indexes[rule] = len(rules)
				rules = append(rules, object{
					"id": rule, "shortDescription": object{"text": "No test notices a planted bug: " + rule},
					"help": object{"text": "Add a test that fails with this change, or accept it with `cerebrum accept`."},
				})
			}
			related := []object{}
			for i, r := range g.Members[1:g.Open] {
				location := rs.sarifLocations(r.File, sarifRegion(r, sources[r.File].Text))[0]
				location["id"], location["message"] = i, object{"text": sarifText.Replace(words.Plain(r.ID + ": " + r.Rationale))}
				related = append(related, location)
			}
			results = append(results, object{
				"ruleId": rule, "ruleIndex": indexes[rule], "level": cmp.Or(sarifLevels[g.Severity], "warning"),
				"message":             object{"text": sarifText.Replace(words.Plain(gapText(g)))},
				"locations":           rs.sarifLocations(g.File, sarifRegion(example, sources[g.File].Text)),
				"relatedLocations":    related,
				"partialFingerprints": object{"cerebrumMutantId/v1": example.ID, "cerebrumGapId/v1": g.ID},
				"properties":          object{"severity": g.Severity, "module": run.Module, "survivors": g.Survivors[:g.Open]},
			})
		}
	}
	return document(object{
		"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0",
		"runs": []object{{
			"tool":       object{"driver": object{"name": "Cerebrum", "version": rs.Version, "rules": rules}},
			"columnKind": "utf16CodeUnits", "results": results,
			"invocations": []object{{"executionSuccessful": true, "toolExecutionNotifications": rs.sarifUnread()}},
		}},
	})
}

func sarifRegion(r mutant.Record, src []byte) object {
	if start, end, _, placed := extent(r, src); placed {
		return object{"startLine": start.Line, "startColumn": start.Column, "endLine": end.Line, "endColumn": end.Column}
	}
	return object{"startLine": max(1, r.Line)}
}

func (rs Results) sarifLocations(file string, region object) []object {
	uri := (&url.URL{Path: path.Join(rs.Prefix, file)}).String()
	return []object{{"physicalLocation": object{"artifactLocation": object{"uri": uri}, "region": region}}}
}

// sarifUnread tells of the source that could not be read, which is no finding about the tests.
func (rs Results) sarifUnread() []object {
	notes := []object{}
	for _, o := range rs.omissions().Unread {
		notes = append(notes, object{
			"level": "warning", "message": object{"text": sarifText.Replace(words.Plain(unreadTitle + ": " + o.Reason))},
			"locations": rs.sarifLocations(o.File, object{"startLine": linesOf(o)[0].Line}),
		})
	}
	return notes
}
