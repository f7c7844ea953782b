package llm

import (
	"embed"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"cerebrum/internal/model"
	"cerebrum/internal/mutant"
	"cerebrum/internal/prompt"
	"cerebrum/internal/syntax"
)

//go:embed prompts
var promptFiles embed.FS

var prompts = prompt.Embedded(promptFiles)

// about is what every prompt says of a file.
type about struct{ File, Source, Focus string }

// mutateRequest lists the targets in source order, so that the same set, however it was dealt,
// finds its cached reply. alone says that no other call is planned for the file.
func (o *Operator) mutateRequest(f *syntax.File, targets []Target, alone bool) (model.Request, error) {
	type shownTarget struct {
		Line, LastLine     int
		Text, Edit, Reason string
	}
	data := struct {
		about
		PerTarget       int
		Targets, Failed []shownTarget
	}{PerTarget: o.perTarget()}
	var lines []int
	source := prompt.List(f.Src)
	for _, t := range slices.SortedStableFunc(slices.Values(targets), func(a, b Target) int { return a.Line - b.Line }) {
		shown := shownTarget{Line: t.Line, LastLine: source.LineAt(t.End - 1), Text: fmt.Sprintf("%.200s", strings.TrimSpace(source.Text(t.Line)))}
		if lines = append(lines, t.Line); t.Failed == nil {
			data.Targets = append(data.Targets, shown)
			continue
		}
		shown.Edit, shown.Reason = showEdit(t.Failed.Mutant.Edit), fmt.Sprintf("%.500s", prompt.Sentence(t.Failed.Reason))
		data.Failed = append(data.Failed, shown)
	}
	data.about = about{targets[0].File, prompt.Excerpt(f, o.Client.SourceBytes(), lines...), o.Focus}
	request, err := prompts.Render("mutate", data)
	request.Shared, request.MostItems = !alone && len(f.Src) <= o.Client.SourceBytes(), len(targets)*o.perTarget()
	return request, err
}

// showEdit is an edit on one line, in the form in which the model writes it.
func showEdit(e mutant.Edit) string {
	var b strings.Builder
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	_ = enc.Encode(struct { // Strings and numbers always encode.
		Line        int    `json:"line"`
		Original    string `json:"original"`
		Replacement string `json:"replacement"`
	}{e.Line, fmt.Sprintf("%.600s", e.Original), fmt.Sprintf("%.600s", e.Replacement)})
	return strings.TrimSpace(b.String())
}
