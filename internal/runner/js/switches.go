package js

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"cerebrum/internal/mutant"
	"cerebrum/internal/runner/command"
	"cerebrum/internal/runner/warm"
	"cerebrum/internal/syntax"
)

// fewestSwitches is the smallest batch that repays one more run of the suite.
const fewestSwitches = 4

// placed identifies a mutant of a batch.
type placed struct {
	path string
	edit mutant.Edit
}

// Prepare has Vitest compile a batch's mutants into the source once, each behind a switch, since
// transforming a file takes it several times as long as running a test file. A mutant that gets no
// switch is written to its file.
func (t *tool) Prepare(ctx context.Context, workers []*warm.Worker, jobs []command.Job) error {
	// Code that is loaded only once, or in another process, would not follow the switch.
	if t.name != vitest || t.sticky || slices.ContainsFunc(t.spans, func(s *span) bool { return s.Blind }) {
		return nil
	}
	t.switches = map[placed]int{}
	byFile := map[string][]insertion{}
	for _, job := range jobs {
		if p := t.files[job.Path]; p != nil {
			if both := p.switchFor(job.Edit, len(t.switches)+1, t.limit); both != nil {
				t.switches[placed{job.Path, job.Edit}], byFile[job.Path] = len(t.switches)+1, append(byFile[job.Path], both...)
			}
		}
	}
	sources := map[string][]byte{}
	for name, switches := range byFile {
		sources[name] = t.files[name].switched(switches, t.limit)
	}
	if len(t.switches) >= fewestSwitches {
		if passes, err := t.overlay(ctx, workers, sources); passes || err != nil {
			return err
		}
		t.Note("each mutant is transformed by itself, since the tests fail with all of them behind switches")
	}
	t.switches = nil
	_, err := t.overlay(ctx, workers, nil)
	return err
}

// overlay gives Vitest sources to load in the place of the worktree's, and reports whether the suite passes so.
func (t *tool) overlay(ctx context.Context, workers []*warm.Worker, sources map[string][]byte) (passes bool, err error) {
	if len(sources) == 0 && t.overlaid == nil {
		return true, nil
	}
	for name := range sources {
		t.overlaid = append(t.overlaid, name)
	}
	outcomes := make([]warm.Outcome, len(workers))
	err = warm.Each(workers, func(w *warm.Worker) error {
		dir, err := warm.Unpack(w.Loan, helpers)
		dir = filepath.Join(dir, "helpers", "switched")
		err = errors.Join(err, os.RemoveAll(dir))
		control := warm.Trial{Restore: t.impure == ""}
		for _, name := range t.overlaid {
			control.Changed = append(control.Changed, w.Path(name))
		}
		for name, text := range sources {
			file := filepath.Join(dir, w.Path(name))
			err = errors.Join(err, os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, text, 0o644))
		}
		if err == nil {
			outcomes[w.Number()], err = w.Run(ctx, control)
		}
		if errors.As(err, new(warm.Ended)) {
			outcomes[w.Number()].Failed, err = true, nil
		}
		return err
	})
	return !slices.ContainsFunc(outcomes, func(o warm.Outcome) bool { return !o.Passed() }), err
}

// nonce is that of a file's switched version. Code with a negative one is never stale.
func (p *probed) nonce() int { return -1 - p.first }

// switched is the source with its switches, and with probes in its functions and loops.
func (p *probed) switched(switches []insertion, limit func(site int) int) []byte {
	// Switches come in pairs. Where they meet, ends come first, inner before outer, and then outer starts.
	var starts, ends []insertion
	pairs := slices.Collect(slices.Chunk(switches, 2))
	slices.SortStableFunc(pairs, func(a, b []insertion) int { return (b[1].at - b[0].at) - (a[1].at - a[0].at) })
	for _, pair := range pairs {
		starts, ends = append(starts, pair[0]), append(ends, pair[1])
	}
	slices.Reverse(ends)
	return p.render(p.Src, slices.Concat(ends, p.counters(mutant.Edit{}, p.Root().Span, limit), starts), p.nonce())
}

// contextual matches the words that mean something else, or nothing, in a copy that is never run.
var contextual = regexp.MustCompile(`\b(var|await|yield|break|continue|super|function|class|eval)\b`)

// switchFor returns what goes before and after the statement or the value that holds an edit, or nil
// if a copy of that behind a switch might not do what the edit itself would.
func (p *probed) switchFor(e mutant.Edit, number int, limit func(site int) int) []insertion {
	start, end := e.Changed()
	var n *syntax.Node
	for inner := range p.Root().Within(syntax.Span{Start: start, End: max(end, start+1)}) {
		if inner.Start <= start && end <= inner.End && (isSwitchable(inner) || isValue(inner)) {
			n = inner
		}
	}
	if n == nil || p.mustLead(n) || slices.ContainsFunc(contextual.FindAllString(e.Replacement, -1), func(word string) bool {
		return strings.Count(e.Replacement, word) > strings.Count(e.Original, word)
	}) {
		return nil
	}
	mutated := e.Apply(p.Src)
	last := n.End + len(mutated) - len(p.Src)
	if last < n.Start || !p.standsAlone(n, string(mutated[n.Start:last])) {
		return nil
	}
	copied := insert(mutated[:last], p.counters(e, n.Span, limit))[n.Start:]
	if n.Statement {
		return []insertion{{n.Start, fmt.Sprintf("{if (globalThis.__cerebrum.active === %d) {%s\n} else {", number, copied)}, {n.End, "}}"}}
	}
	return []insertion{{n.Start, fmt.Sprintf("(globalThis.__cerebrum.active === %d ? (%s\n) : ", number, copied)}, {n.End, ")"}}
}

func isSwitchable(n *syntax.Node) bool {
	return n.Statement && !n.Parent.Is(syntax.Wrapper) && n.Role != syntax.Condition &&
		n.Is(syntax.Expression, syntax.Return, syntax.Throw, syntax.If, syntax.Loop, syntax.Switch, syntax.Try, syntax.Break, syntax.Continue) &&
		!n.Inner().Is(syntax.Class, syntax.Type)
}

// isValue reports a variable's value, or an arrow function's. A function takes its name from where it stands.
func isValue(n *syntax.Node) bool {
	declared := n.Role == syntax.Value && n.Parent.Parent.Is(syntax.Variable)
	return (declared || n.Role == syntax.Body && n.Parent.Is(syntax.Function)) && !n.Inner().Is(syntax.Block, syntax.Function, syntax.Class)
}

// standsAlone reports whether a text is one statement, or one value, that joins with none of its neighbours.
func (p *probed) standsAlone(n *syntax.Node, text string) bool {
	old := p.Text(n)
	if text == "" || strings.Contains(text, "//") && !strings.Contains(old, "//") {
		return false
	}
	if !n.Statement {
		f := syntax.Parse(p.Path, []byte("f("+text+"\n)"))
		arguments := f.Root().Find(syntax.Arguments)
		return len(f.Root().Children) == 1 && arguments != nil && len(arguments.Children) == 1 && arguments.End == len(f.Src) &&
			f.Root().Find(syntax.Broken) == nil && (text[0] != '{' || old[0] == '{')
	}
	const joins, closes = "([`+-/*<", ";}"
	if text[0] != old[0] && strings.IndexByte(joins, text[0]) >= 0 || !strings.ContainsAny(text[len(text)-1:], closes) && text[len(text)-1] != old[len(old)-1] {
		return false
	}
	root := syntax.Parse(p.Path, []byte(text)).Root()
	// An else that follows would belong to a new if.
	return len(root.Children) == 1 && root.Find(syntax.Broken) == nil && (isSwitchable(root.Children[0]) || root.Children[0].Is(syntax.Empty, syntax.Block)) &&
		(n.Parent.Is(syntax.Block, syntax.Case) || root.Children[0].Kind == n.Kind || root.Find(syntax.If) == nil)
}
