package grade

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"

	"cerebrum/internal/mutant"
	"cerebrum/internal/prompt"
)

// Finding is one thing that a reviewer objects to. Line is 0 if it has no place, and Severity ""
// if it has none that is known.
type Finding struct {
	File     string          `json:"file,omitempty"`
	Line     int             `json:"line,omitempty"`
	LastLine int             `json:"end_line,omitempty"`
	Message  string          `json:"message"`
	Severity mutant.Severity `json:"severity,omitempty"`
}

// Answer is what a reviewer said of one case, once. A plain "yes" is one finding with no place.
type Answer struct {
	Case string `json:"case"`
	// Take counts from 0.
	Take     int       `json:"take"`
	Findings []Finding `json:"findings"`
	// Remark is what it said beside a plain "no".
	Remark string `json:"remark,omitempty"`
	// Extracted is set if a model made the findings from prose.
	Extracted bool `json:"extracted,omitempty"`
	// Error is why there is no answer. OverBudget is set if the reviewer was not even asked.
	Error      string  `json:"error,omitempty"`
	OverBudget bool    `json:"over_budget,omitempty"`
	Seconds    float64 `json:"seconds"`
	CostUSD    float64 `json:"cost_usd"`
}

// errProse says that output is in none of the formats.
var errProse = errors.New("its output is not has_bug or findings JSON, SARIF or rdjson")

// Parse reads a reviewer's output. dir is the directory that it ran in.
func Parse(output []byte, dir string) (a Answer, err error) {
	output = bytes.TrimSpace(bytes.TrimPrefix(output, []byte("\ufeff")))
	if len(output) == 0 {
		return a, errors.New("it printed nothing")
	}
	bare := output[0] == '{'
	if _, fenced, found := bytes.Cut(output, []byte("```json")); found && !bare {
		output, _, _ = bytes.Cut(fenced, []byte("```"))
	} else if at := bytes.Index(output, []byte("\n{")); at >= 0 && !bare && output[0] != '[' {
		output = output[at:] // A tool's banner came first.
	}
	for decoder := json.NewDecoder(bytes.NewReader(output)); decoder.More(); {
		var raw json.RawMessage
		var fields map[string]json.RawMessage
		if decoder.Decode(&raw) != nil || json.Unmarshal(raw, &fields) != nil {
			if a.Findings != nil {
				break // A summary may follow the findings.
			} else if bare {
				return a, errors.New("its JSON is broken or cut short")
			}
			return a, errProse
		}
		if err := a.add(raw, fields); err != nil {
			return Answer{}, err
		}
	}
	if a.Findings == nil {
		return a, errProse
	}
	for i, f := range a.Findings {
		a.Findings[i].File, a.Findings[i].Message = localPath(f.File, dir), fmt.Sprintf("%.2000s", f.Message)
		a.Findings[i].LastLine = max(f.Line, f.LastLine)
	}
	return a, nil
}

func (a *Answer) add(raw json.RawMessage, fields map[string]json.RawMessage) error {
	has := func(name string) bool { return fields[name] != nil && string(fields[name]) != "null" }
	var found []Finding
	var err error
	switch {
	case fields["findings"] != nil && !has("error") || has("has_bug"):
		found, a.Remark, err = readOwn(raw)
	case has("runs") && (has("version") || has("$schema")):
		found, err = readSARIF(raw)
	case has("diagnostics") || has("source") && !has("message"):
		var result struct {
			Diagnostics []diagnostic
			Severity    any
		}
		err = json.Unmarshal(raw, &result)
		for _, d := range result.Diagnostics {
			found = append(found, d.finding(result.Severity))
		}
	case has("message") && has("location"):
		var d diagnostic
		err = json.Unmarshal(raw, &d)
		found = append(found, d.finding(nil))
	default:
		return errProse
	}
	if wrong := new(*json.UnmarshalTypeError); errors.As(err, wrong) {
		return fmt.Errorf("its %q has the wrong type", (*wrong).Field)
	}
	a.Findings = append(append([]Finding{}, a.Findings...), found...)
	return err
}

// readOwn reads has_bug and findings. Where there are both, they must not contradict each other.
func readOwn(raw json.RawMessage) (found []Finding, remark string, err error) {
	var own struct {
		HasBug      *bool `json:"has_bug"`
		Explanation string
		Severity    any
		Findings    []struct {
			File, Message string
			Line          json.Number
			EndLine       json.Number `json:"end_line"`
			Severity      any
		}
	}
	if err := json.Unmarshal(raw, &own); err != nil {
		return nil, "", err
	}
	if own.HasBug != nil && !*own.HasBug {
		return nil, fmt.Sprintf("%.2000s", own.Explanation), nil
	}
	for _, f := range own.Findings {
		line, _ := f.Line.Int64()
		last, _ := f.EndLine.Int64()
		found = append(found, Finding{f.File, int(line), int(last), f.Message, severityOf(f.Severity)})
	}
	if own.HasBug != nil && found == nil {
		return []Finding{{Message: own.Explanation, Severity: severityOf(own.Severity)}}, "", nil
	}
	return found, fmt.Sprintf("%.2000s", own.Explanation), nil
}

type diagnostic struct {
	Message  string
	Severity any
	Location struct {
		Path  string
		Range struct{ Start, End struct{ Line int } }
	}
}

func (d diagnostic) finding(usual any) Finding {
	return Finding{d.Location.Path, d.Location.Range.Start.Line, d.Location.Range.End.Line, d.Message, cmp.Or(severityOf(d.Severity), severityOf(usual))}
}

func readSARIF(raw json.RawMessage) (found []Finding, err error) {
	type rule struct {
		ID                   string
		DefaultConfiguration struct{ Level string }
	}
	var log struct {
		Runs []struct {
			Tool        struct{ Driver struct{ Rules []rule } }
			Invocations []struct{ ExecutionSuccessful *bool }
			Results     *[]struct {
				RuleID, Level, Kind, BaselineState string
				Message                            struct{ Text string }
				Suppressions                       []struct{ Status string }
				Locations                          []struct {
					PhysicalLocation struct {
						ArtifactLocation struct{ URI string }
						Region           struct{ StartLine, EndLine int }
					}
				}
			}
		}
	}
	if err := json.Unmarshal(raw, &log); err != nil {
		return nil, err
	}
	failed := len(log.Runs) == 0
	for _, run := range log.Runs {
		for _, invocation := range run.Invocations {
			failed = failed || invocation.ExecutionSuccessful != nil && !*invocation.ExecutionSuccessful
		}
		// The format leaves out results where the tool could not start.
		if failed = failed || run.Results == nil; run.Results == nil {
			continue
		}
		for _, r := range *run.Results {
			if len(r.Suppressions) > 0 && r.Suppressions[0].Status != "rejected" || r.BaselineState == "absent" || !slices.Contains([]string{"", "fail", "review", "open"}, r.Kind) {
				continue
			}
			if i := slices.IndexFunc(run.Tool.Driver.Rules, func(known rule) bool { return known.ID == r.RuleID }); i >= 0 {
				r.Level = cmp.Or(r.Level, run.Tool.Driver.Rules[i].DefaultConfiguration.Level)
			}
			f := Finding{Message: strings.TrimSpace(r.RuleID + " " + r.Message.Text), Severity: severityOf(cmp.Or(r.Level, "warning"))}
			if len(r.Locations) > 0 {
				at := r.Locations[0].PhysicalLocation
				f.File, f.Line, f.LastLine = at.ArtifactLocation.URI, at.Region.StartLine, at.Region.EndLine
				if u, err := url.Parse(f.File); err == nil {
					f.File = u.Path
				}
			}
			found = append(found, f)
		}
	}
	if failed && found == nil {
		return nil, errors.New("its SARIF says that the analysis did not run")
	}
	return found, nil
}

// otherSeverities are the words of SARIF, rdjson and common reviewers.
var otherSeverities = map[string]mutant.Severity{
	"none": mutant.Low, "note": mutant.Low, "info": mutant.Low, "nit": mutant.Low, "minor": mutant.Low,
	"warning": mutant.Medium, "error": mutant.High, "major": mutant.High, "blocker": mutant.Critical,
}

func severityOf(value any) mutant.Severity {
	if number, isEnum := value.(float64); isEnum {
		value = map[float64]string{1: "error", 2: "warning", 3: "info"}[number] // As rdjson may have it.
	}
	word, _ := value.(string)
	return cmp.Or(prompt.Label(word, mutant.Severities()), otherSeverities[strings.ToLower(word)])
}

func localPath(name, dir string) string {
	if name == "" {
		return ""
	}
	name = path.Clean(strings.ReplaceAll(name, `\`, "/"))
	if dir != "" {
		name = strings.TrimPrefix(name, strings.ReplaceAll(dir, `\`, "/")+"/")
	}
	return name
}
