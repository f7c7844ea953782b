package kill

import (
	"bytes"
	"context"
	"embed"
	"path"
	"slices"
	"strconv"
	"strings"

	"cerebrum/internal/model"
	"cerebrum/internal/mutant"
	"cerebrum/internal/outline"
	"cerebrum/internal/preset"
	"cerebrum/internal/prompt"
	"cerebrum/internal/proof"
	"cerebrum/internal/syntax"
)

//go:embed prompts
var promptFiles embed.FS

var prompts = prompt.Embedded(promptFiles)

// draft is a model's reply. File is from the module's root, and Beside is a line of it.
type draft struct {
	Difference string `json:"difference"`
	Code       string `json:"test"`
	File       string `json:"file"`
	Beside     int    `json:"beside"`
	// Equivalent lists bugs by their numbers. true stands for the first, as when a prompt had only one.
	Equivalent any `json:"equivalent"`
}

// argued gives the survivors that no test can tell from the original, by the model's argument.
func (d draft) argued(gap []placed) (found []placed) {
	numbers, _ := d.Equivalent.([]any)
	for i, m := range gap {
		if d.Difference != "" && (i == 0 && d.Equivalent == true || slices.Contains(numbers, any(float64(i+1)))) {
			found = append(found, m)
		}
	}
	return found
}

// arguedLast puts those behind the others.
func (d draft) arguedLast(gap []placed) []placed {
	argued := d.argued(gap)
	return append(slices.DeleteFunc(slices.Clone(gap), func(m placed) bool {
		return slices.ContainsFunc(argued, func(other placed) bool { return other.ID == m.ID })
	}), argued...)
}

type rejection struct {
	draft
	proof.Refusal
}

// examples is how many tests are shown from a large test file.
const examples = 3

var causes = map[mutant.Why]string{
	mutant.SameValue: "No test gives an input for which it differs, so find one.",
	mutant.Unchecked: "A test makes it differ, and nothing checks the effect.",
}

func (w *writer) ask(ctx context.Context, gap []placed, rejected []rejection, round int) (d draft, err error) {
	type bug struct {
		Number, Line                                  int
		Function, Rationale, Cause, Original, Mutated string
	}
	type refused struct{ File, Code, Reason, Output string }
	size, source := w.client.SourceBytes(), gap[0].survivor.Source
	data := struct {
		TestCommand, File, Source, TestFile, Tests string
		Bugs                                       []bug
		Rejected                                   []refused
	}{TestCommand: w.prover.Module.Config.Test, File: w.fromModule(source.Path)}
	var lines []int
	for i, m := range gap {
		original, mutated := m.survivor.Readable().Lines()
		quote := func(code string) string { return prompt.Quote(mutant.Text([]byte(code)), size/4/len(gap)+200) }
		cause := prompt.Sentence(causes[m.Why] + " " + m.Observed)
		data.Bugs = append(data.Bugs, bug{i + 1, m.survivor.Line, prompt.Sentence(m.Function), prompt.Sentence(m.Rationale), cause, quote(original), quote(mutated)})
		lines = append(lines, m.survivor.Line)
	}
	data.Source = prompt.Excerpt(source, size, lines...)
	if home := w.testFile(gap[0]); home != "" {
		tests := syntax.Parse(home, w.added.original(w.prover.Module, home))
		data.TestFile, data.Tests = w.fromModule(home), prompt.Excerpt(tests, size*2/3, linesToShow(tests, gap[0])...)
	}
	for _, r := range rejected {
		data.Rejected = append(data.Rejected, refused{prompt.Sentence(r.File), prompt.Quote(r.Code, size/4), r.Reason, prompt.Quote(r.Output, size/6)})
	}
	request, err := prompts.Render("test", data)
	if err != nil {
		return d, err
	}
	// After a reply that could not be read the question is the same, and its answer must not be.
	request.Shared = true
	if round > len(rejected) {
		request.Take = strconv.Itoa(round)
	}
	if err := w.client.Ask(ctx, request, &d); err != nil {
		return d, err
	}
	d.Code, d.Difference = prompt.Code(d.Code), prompt.Sentence(d.Difference)
	if strings.TrimSpace(d.Code) == "" && d.argued(gap) == nil {
		return d, &model.Failure{Cause: model.Malformed, Message: "the model's reply holds no test"}
	}
	if strings.TrimSpace(d.File) == "" {
		d.File = data.TestFile
	}
	return d, nil
}

func (w *writer) fromModule(name string) string {
	rel, _ := preset.Below(w.prover.Module.Setup.Dir.Path, name)
	return rel
}

// testFile is the one that the run found from its trace. Without that, it prefers a file that names the mutated function to
// one that is only named like its file.
func (w *writer) testFile(m placed) string {
	const searched = 200
	module, source := w.prover.Module, m.survivor.Source.Path
	if traced := module.Project.InRepo(m.TestFile); m.TestFile != "" && preset.HoldsTests(w.fromModule(traced), source) && w.added.original(module, traced) != nil {
		return traced
	}
	candidates, function := preset.NearTests(module.Setup.Dir, source), []byte(functionName(m))
	for _, name := range candidates[:min(len(candidates), searched)] {
		text, _ := module.View.Snapshot.Read(name) // It need not be there.
		if stem := strings.TrimSuffix(path.Base(source), path.Ext(source)); strings.Contains(path.Base(name), stem) || len(function) > 0 && bytes.Contains(text, function) {
			return name
		}
	}
	if len(candidates) == 0 {
		return ""
	}
	return candidates[0]
}

// functionName is that of the function around a survivor, without its class, or "".
func functionName(m placed) string {
	name, _ := m.survivor.Source.Owner(m.survivor.Offset)
	return name[strings.LastIndexByte(name, '.')+1:]
}

// linesToShow are those of the tests that reach a survivor, then the first uses of its function, and the start of the file's last declaration.
func linesToShow(tests *syntax.File, m placed) (lines []int) {
	show := func(offset int) {
		if line, _ := tests.Position(offset); len(lines) < examples {
			lines = append(lines, line)
		}
	}
	for title, n := range outline.DeclaredTests(tests) {
		if slices.Contains(m.ReachedBy, title) && len(lines) < examples-1 {
			show(n.Start)
		}
	}
	function := functionName(m)
	for n := range tests.Root().All() {
		if n.Is(syntax.Call) && function != "" && strings.HasSuffix(tests.Text(n.Child(syntax.Callee)), function) {
			show(n.Start)
		}
	}
	if top := tests.Root().Children; len(top) > 0 {
		show(top[len(top)-1].End - 1)
	}
	return lines
}
