package hunt

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"cerebrum/internal/evidence"
	"cerebrum/internal/git"
	"cerebrum/internal/mutant"
	"cerebrum/internal/outline"
	"cerebrum/internal/preset"
	"cerebrum/internal/syntax"
)

const (
	// commitsRead is how far back fixes are looked for, and filesRead in how many test files a name is.
	commitsRead, filesRead = 500, 50
	mostOfEach             = 3
)

// describe adds their tests, their callers and their past fixes.
func (h *Map) describe(ctx context.Context, functions []*function) {
	if len(functions) == 0 {
		return
	}
	var paths []string
	for _, fn := range functions {
		paths = append(paths, fn.file.Path)
	}
	history := h.module.Project.Repo.Activity(ctx, commitsRead, evidence.Union(paths))
	for _, fn := range functions {
		fn.lead.Tests, fn.lead.Callers, fn.lead.Fixes = h.testsOf(fn), h.callersOf(fn.name()), fn.fixes(history[fn.file.Path])
	}
}

// name is without any class or receiver.
func (fn *function) name() string {
	return fn.lead.Function[strings.LastIndexByte(fn.lead.Function, '.')+1:]
}

// testsOf gives the code of the tests that name the function, and then of those that run the least beside it.
func (h *Map) testsOf(fn *function) []string {
	breadth := func(t *evidence.Test) (n int) {
		for _, lines := range t.Executed {
			n += len(lines)
		}
		return n
	}
	slices.SortStableFunc(fn.tests, func(a, b *evidence.Test) int { return breadth(a) - breadth(b) })
	var naming, others []string
	add := func(files []string, wanted func(title, code string) bool) {
		for _, name := range files {
			f, err := h.module.View.Parse(name)
			if err != nil {
				continue
			}
			for title, n := range outline.DeclaredTests(f) {
				switch code := mutant.Text([]byte(f.Text(n))); {
				case !wanted(title, code) || slices.Contains(naming, code) || slices.Contains(others, code):
				case strings.Contains(code, fn.name()):
					naming = append(naming, code)
				default:
					others = append(others, code)
				}
			}
		}
	}
	for _, test := range fn.tests[:min(len(fn.tests), filesRead)] {
		add(test.Files, func(title, _ string) bool { return title == test.Title })
	}
	if near := preset.NearTests(h.module.Setup.Dir, fn.file.Path); naming == nil && others == nil {
		add(near[:min(len(near), filesRead)], func(_, code string) bool { return strings.Contains(code, fn.name()+"(") })
	}
	all := slices.Concat(naming, others)
	return all[:min(len(all), mostOfEach)]
}

// callersOf gives lines of the module's source that call something of a name.
func (h *Map) callersOf(name string) []string {
	if h.callers != nil {
		return h.callers[name]
	}
	h.callers = map[string][]string{}
	for _, fn := range h.functions {
		h.callers[fn.name()] = nil
	}
	for _, source := range h.module.Sources {
		f, _ := h.module.Parse(source) // One that cannot be read calls nothing.
		if f == nil {
			continue
		}
		for n := range f.Root().All() {
			if !n.Is(syntax.Call) {
				continue
			}
			callee := f.CalleeName(n)
			callee = callee[strings.LastIndexByte(callee, '.')+1:]
			if known, wanted := h.callers[callee]; wanted && len(known) < mostOfEach {
				number, _ := f.Position(n.Start)
				line := f.LineAt(n.Start)
				h.callers[callee] = append(known, fmt.Sprintf("%s:%d: %.200s", h.module.Project.InProject(source), number, strings.TrimSpace(mutant.Text(f.Src[line.Start:line.End]))))
			}
		}
	}
	return h.callers[name]
}

// fixes gives the hunks of past fixes that added a line which the function still has.
func (fn *function) fixes(history []git.Touch) (found []string) {
	const shortest = 12 // A shorter line may stand anywhere.
	code := string(fn.file.Src[fn.lead.Span.Start:fn.lead.Span.End])
	remains := func(line string) bool {
		text, added := strings.CutPrefix(line, "+")
		return added && len(strings.TrimSpace(text)) >= shortest && strings.Contains(code, strings.TrimSpace(text))
	}
	for _, touch := range history {
		changes := ""
		for _, hunk := range strings.Split("\n"+touch.Hunks, "\n@@ ")[1:] {
			hunk, _, _ = strings.Cut(hunk, "\ndiff --git ")
			if lines := strings.Split(hunk, "\n")[1:]; touch.Fix && slices.ContainsFunc(lines, remains) {
				changes += "\n" + strings.Join(lines, "\n")
			}
		}
		if changes != "" && len(found) < mostOfEach {
			found = append(found, mutant.Text([]byte(touch.Subject+changes)))
		}
	}
	return found
}
