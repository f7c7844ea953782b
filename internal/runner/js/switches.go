package js

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"cerebrum/internal/mutant"
	"cerebrum/internal/runner"
	"cerebrum/internal/runner/helper"
	"cerebrum/internal/runner/host"
	"cerebrum/internal/syntax"
)

const (
	// fewestSwitches is the smallest batch that repays one more run of the suite.
	fewestSwitches = 4
	// mostAdded is how many bytes of switches a file may get. Vite takes over 1 GB for twice as many.
	mostAdded = 256 << 10
)

// Prepare has a batch's mutants compiled into the source once, each behind a switch, since transforming
// a file can take several times as long as running a test file. Mocha mostly transforms nothing, and there it
// finds out whether the test files can run apart.
func (t *tool) Prepare(ctx context.Context, mutants []runner.Mutant) (runner.Trace, error) {
	if t.name == mocha && len(mutants) >= fewestApart {
		return runner.Trace{}, t.separate(ctx)
	}
	return runner.Trace{}, t.makeSwitches(ctx, mutants)
}

func (t *tool) makeSwitches(ctx context.Context, mutants []runner.Mutant) error {
	// Code that is loaded only once, or in another process, would not follow the switch.
	// Vitest's projects take no plugin from outside, which is how it gets the switches.
	if t.name == mocha || t.trace.sticky || t.trace.blind() || len(t.trace.elsewhere) > 0 || t.trace.Projects {
		return nil
	}
	t.switches = map[runner.Mutant]int{}
	byFile := map[string][]insertion{}
	for _, m := range mutants {
		if p := t.trace.files[m.Path]; p != nil {
			if both := p.switchFor(m.Edit, len(t.switches)+1, t.trace.limit); both != nil {
				t.switches[m] = len(t.switches) + 1
				byFile[m.Path] = append(byFile[m.Path], both...)
			}
		}
	}
	t.switched = map[string][]byte{}
	for name, switches := range byFile {
		if text := t.trace.files[name].switched(switches, t.trace.limit); len(text)-len(t.trace.files[name].file.Src) <= mostAdded {
			t.switched[name] = text
		} else {
			maps.DeleteFunc(t.switches, func(m runner.Mutant, _ int) bool { return m.Path == name })
			t.module.Note("each mutant of " + name + " is transformed by itself, since there are too many for switches")
		}
	}
	if len(t.switches) >= fewestSwitches {
		if passes, err := t.proveSwitches(ctx); passes || err != nil {
			return err
		}
		t.module.Note("each mutant is transformed by itself, since the tests check types or fail with all mutants behind switches")
	}
	if t.switches, t.switched = nil, nil; t.overlaid == nil {
		return nil
	}
	_, err := t.proveSwitches(ctx)
	return err
}

// overlay gives Vitest the switched sources to load in the place of the worktree's, and lists what it must
// load anew. Jest needs none: it finds a file's transform by its content.
func (t *tool) overlay(w *host.Worker) (changed []string, err error) {
	dir, err := helper.Unpack(w, helpers)
	dir = filepath.Join(dir, "helpers", "switched")
	err = errors.Join(err, os.RemoveAll(dir))
	for name, text := range t.switched {
		file := filepath.Join(dir, w.Path(name))
		err = errors.Join(err, os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, text, 0o644))
	}
	for _, name := range t.overlaid {
		changed = append(changed, w.Path(name))
	}
	return changed, err
}

// proveSwitches reports whether the suite passes with every switch off. The workers share it.
func (t *tool) proveSwitches(ctx context.Context) (passes bool, err error) {
	if t.name == vitest {
		t.overlaid = slices.AppendSeq(t.overlaid, maps.Keys(t.switched))
	}
	outcomes := make([]helper.Reply, len(t.servers))
	err = host.Each(t.servers, func(w *helper.Server) (err error) {
		control := helper.Request{Restore: t.trace.impure == ""}
		if t.name == vitest {
			control.Changed, err = t.overlay(w.Worker)
		} else {
			control.Sources = t.switched
		}
		if control.Files = t.shareOf(w); err == nil {
			outcomes[w.Worker.Number], err = w.Run(ctx, control)
		}
		if errors.As(err, new(helper.Ended)) {
			outcomes[w.Worker.Number].Failed, err = true, nil
		}
		return err
	})
	return !slices.ContainsFunc(outcomes, func(o helper.Reply) bool { return !o.Passed() }), err
}

// shareOf gives a worker its part of the test files, or nil for all of them.
func (t *tool) shareOf(w *helper.Server) (files []string) {
	for i := w.Worker.Number; !t.trace.GlobalSetup && i < max(len(t.trace.Files), len(t.servers)); i += len(t.servers) {
		files = append(files, t.trace.Files[i%len(t.trace.Files)])
	}
	return files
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
	text := p.render(p.file.Src, slices.Concat(ends, p.counters(mutant.Edit{}, p.file.Root().Span, limit), starts), p.nonce())
	if p.file.Language == "typescript" {
		// A transformer that checks types must see each mutant as it is, so this makes it refuse the switches.
		text = append(text, "((unchecked: number) => unchecked)(\"\");\n"...)
	}
	return text
}

// contextual matches the words that mean something else, or nothing, in a copy that is never run.
var contextual = regexp.MustCompile(`\b(var|await|yield|break|continue|super|function|class|eval)\b`)

// switchFor returns what goes before and after the smallest statement, value or function body of
// which a mutated copy can stand behind a switch. It returns nil if there is none.
func (p *probed) switchFor(e mutant.Edit, number int, limit func(site int) int) []insertion {
	if slices.ContainsFunc(contextual.FindAllString(e.Replacement, -1), func(word string) bool {
		return strings.Count(e.Replacement, word) > strings.Count(e.Original, word)
	}) {
		return nil
	}
	start, end := e.Changed()
	mutated, on := e.Apply(p.file.Src), fmt.Sprint("globalThis.__cerebrum.active === ", number)
	growth := len(mutated) - len(p.file.Src)
	for _, n := range slices.Backward(slices.Collect(p.file.Root().Within(syntax.Span{Start: start, End: max(end, start+1)}))) {
		span, isBody := n.Span, n.Is(syntax.Block) && n.Parent.Is(syntax.Function)
		if isBody {
			span = syntax.Span{Start: n.Start + 1, End: n.End - 1}
		}
		if start < span.Start || end > span.End || !isBody && !isSwitchable(n) && !isValue(n) ||
			slices.ContainsFunc(n.Branch(), p.mustLead) || !p.standsAlone(n, string(mutated[n.Start:n.End+growth])) {
			continue
		}
		copied := insert(mutated[:span.End+growth], p.counters(e, span, limit))[span.Start:]
		if isValue(n) {
			return []insertion{{span.Start, fmt.Sprintf("(%s ? (%s\n) : ", on, copied)}, {span.End, ")"}}
		}
		return []insertion{{span.Start, fmt.Sprintf("{if (%s) {%s\n} else {", on, copied)}, {span.End, "}}"}}
	}
	return nil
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

// standsAlone reports whether a text is one statement, value or block that joins with none of its neighbours.
func (p *probed) standsAlone(n *syntax.Node, text string) bool {
	old := p.file.Text(n)
	if text == "" || strings.Contains(text, "//") && !strings.Contains(old, "//") {
		return false
	}
	if isValue(n) {
		f := syntax.Parse(p.file.Path, []byte("f("+text+"\n)"))
		arguments := f.Root().Find(syntax.Arguments)
		return len(f.Root().Children) == 1 && arguments != nil && len(arguments.Children) == 1 && arguments.End == len(f.Src) &&
			f.Root().Find(syntax.Broken) == nil && (text[0] != '{' || old[0] == '{')
	}
	const joins, closes = "([`+-/*<", ";}"
	if text[0] != old[0] && strings.IndexByte(joins, text[0]) >= 0 || !strings.ContainsAny(text[len(text)-1:], closes) && text[len(text)-1] != old[len(old)-1] {
		return false
	}
	root := syntax.Parse(p.file.Path, []byte(text)).Root()
	// An else that follows would belong to a new if.
	return len(root.Children) == 1 && root.Find(syntax.Broken) == nil && (isSwitchable(root.Children[0]) || root.Children[0].Is(syntax.Empty, syntax.Block)) &&
		(n.Parent.Is(syntax.Block, syntax.Case, syntax.Function) || root.Children[0].Kind == n.Kind || root.Find(syntax.If) == nil)
}
