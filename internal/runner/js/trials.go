package js

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"cerebrum/internal/evidence"
	"cerebrum/internal/mutant"
	"cerebrum/internal/runner"
	"cerebrum/internal/runner/helper"
)

// planned is a worker's present mutant.
type planned struct {
	// request is what each of its trials starts from.
	request helper.Request
	// spoilt is set once a shortcut's tests have failed without it, even in a new process.
	spoilt bool
	// stretch lists the files of a Mocha suite that are tried before all of it.
	stretch []string
}

// A part's name is its test files, one on each line, or allFiles. That of a shortcut has inPassing before it.
const (
	allFiles  = "all files"
	inPassing = "in passing: "
)

// Plan gives a part for every test file that the mutant can affect, or for Mocha the whole suite. A file always
// runs from its start and in its own order, since an earlier test may hide the failure of a later one.
func (t *tool) Plan(ctx context.Context, worker int, m runner.Mutant) (plan runner.Plan, err error) {
	p := t.trace.files[m.Path]
	if p == nil {
		return plan, runner.Unsure("its file was not traced")
	}
	if fault, err := t.types.check(ctx, worker, m); err != nil {
		return plan, err
	} else if fault != "" {
		return runner.Plan{Invalid: "it does not type-check: " + firstLines(fault), Output: fault}, nil
	}
	reach := t.trace.reachOf(p, m.Edit)
	if reach.beyondTests {
		return plan, runner.Unsure("the config or a global set-up runs it")
	}
	t.planned[worker] = &planned{request: t.requestFor(p, m), stretch: t.apart.stretch(t.trace.Files, reach)}
	plan = runner.Plan{Function: strconv.Itoa(reach.function), AtLoad: reach.early}
	for _, files := range t.trace.divide(reach) {
		plan.Parts = append(plan.Parts, t.trace.part(files, reach.tests))
	}
	// Where a part needs a new process and that is dearer, a kill is first looked for in the present one.
	// Source that is loaded only once would be there both with and without the mutant.
	for _, part := range plan.Parts {
		if t.trace.impure != "" && !t.trace.sticky && part.Took <= t.trace.startUp {
			part.Name = inPassing + part.Name
			plan.Shortcuts = append(plan.Shortcuts, part)
		}
	}
	if t.trace.GlobalSetup && plan.Parts != nil {
		plan.Parts = []runner.Part{t.trace.part(reach.files, reach.tests)} // They share one set-up, and one teardown.
	}
	plan.Doubt = t.doubt(p, plan.Parts != nil)
	return plan, nil
}

func (t *tool) requestFor(p *probed, m runner.Mutant) helper.Request {
	r := helper.Request{Mutated: true, Nonce: p.nonce(), Switch: t.switches[m], Restore: t.trace.impure == ""}
	if r.Switch == 0 {
		r.Nonce = int(t.nonces.Add(1))
		r.Sources = map[string][]byte{m.Path: p.mutated(m.Edit, r.Nonce, t.trace.limit)}
	} else if t.name != vitest {
		r.Sources = map[string][]byte{m.Path: t.switched[m.Path]}
	}
	return r
}

// doubt says why a mutant of a file might fail the test command although every test passes.
func (t *tool) doubt(p *probed, reached bool) string {
	switch found := t.trace; {
	case !reached && found.most[p.first] == 0 && !found.elsewhere[p.first]:
		return string(runner.NotLoaded)
	case t.types.opaque:
		return "tests may load what the build command makes of it"
	case found.TypeTests != "" && !t.types.checks(found.TypeTests):
		return "the type tests may fail it"
	case reached && found.LastWord != "":
		return found.LastWord + " may fail a run in which every test passes"
	}
	return ""
}

// reach is what the trace says that a mutant can affect.
type reach struct {
	// function is the site of the one around it.
	function int
	// tests run it, and files are the test files that it can affect.
	tests []evidence.TestID
	files []string
	// early is set if it runs outside the tests, and beyondTests if in a process that outlasts them.
	early, beyondTests bool
	// any is set if its function runs in some trial.
	any bool
}

func (t *trace) reachOf(p *probed, e mutant.Edit) reach {
	start, end := e.Changed()
	// A declaration is hoisted, so an edit can matter to all of its function.
	outer, inner := p.around(start, end, function), p.around(start, end, function, statement, value)
	if !balanced(e.Original) || !balanced(e.Replacement) {
		outer = p.first
	}
	r := reach{function: outer, beyondTests: t.elsewhere[outer] && (t.GlobalSetup || !t.blind())}
	// What runs outside the tests is most likely checked by those that use its file.
	r.early = inner == p.first || slices.ContainsFunc(t.spans, func(s *span) bool { return s.Name == "" && s.Hits[inner] > 0 })
	for _, s := range t.spans {
		runs := s.Name != "" && (s.Blind || s.Hits[inner] > 0 || r.early && s.uses(p))
		if runs {
			r.tests = append(r.tests, testID(s.Name, s.File))
		}
		if !runs && !s.Blind && s.Hits[outer] == 0 {
			continue
		}
		r.any = true
		if s.File != "" && !slices.Contains(r.files, s.File) {
			r.files = append(r.files, s.File)
		}
	}
	return r
}

func (s *span) uses(p *probed) bool {
	for site := range s.Hits {
		if site >= p.first && site < p.first+len(p.sites) {
			return true
		}
	}
	return false
}

// balanced reports whether a text closes no brace that it has not opened.
func balanced(text string) bool {
	depth := 0
	for _, c := range text {
		switch c {
		case '{':
			depth++
		case '}':
			if depth--; depth < 0 {
				return false
			}
		}
	}
	return true
}

// divide cuts what a mutant can affect into what can run by itself: each file, or with nil the whole suite.
func (t *trace) divide(r reach) [][]string {
	if !t.Isolated && r.any {
		return [][]string{nil}
	}
	return slices.Collect(slices.Chunk(r.files, 1))
}

func (t *trace) part(files []string, reaching []evidence.TestID) runner.Part {
	reached := slices.DeleteFunc(slices.Clone(reaching), func(test evidence.TestID) bool { return files != nil && !slices.Contains(files, test.Suite) })
	return runner.Part{Name: cmp.Or(strings.Join(files, "\n"), allFiles), Reached: reached, Took: t.cost(files)}
}

// Run runs a part as the command would.
func (t *tool) Run(ctx context.Context, worker int, trial runner.Trial) (o runner.Outcome, err error) {
	s := t.servers[worker]
	switch {
	case trial.Mutant == nil:
		o, err = t.control(ctx, s, trial)
	case strings.HasPrefix(trial.Part, inPassing):
		o, err = t.tryInPassing(ctx, s, t.planned[worker], trial.Part)
	case t.planned[worker].stretch != nil:
		o, err = t.tryStretch(ctx, s, t.planned[worker])
	}
	if err == nil && o.End == 0 {
		_, o, err = t.try(ctx, s, t.forPart(t.planned[worker].request, trial.Part))
	}
	if err == nil && t.trace.sticky {
		err = t.renew(ctx, s)
	}
	return o, err
}

// Rerun implements runner.Rerunner.
func (t *tool) Rerun(ctx context.Context, worker int, sources map[string][]byte) (runner.Outcome, error) {
	r := t.forPart(helper.Request{Sources: sources, Nonce: int(t.nonces.Add(1))}, allFiles)
	reply, err := t.run(ctx, t.servers[worker], r)
	return reply.Outcome(testID(reply.Current, reply.File)), err
}

func (t *tool) forPart(r helper.Request, part string) helper.Request {
	files, shortcut := strings.CutPrefix(part, inPassing)
	if files != allFiles && files != "" {
		r.Files = strings.Split(files, "\n")
	}
	r.Fresh, r.Usual = t.trace.impure != "" && !shortcut, t.trace.startUp+t.trace.cost(r.Files)
	return r
}

// control runs a part, up to a test if one is named. A closing one runs the files of its tests.
func (t *tool) control(ctx context.Context, s *helper.Server, trial runner.Trial) (runner.Outcome, error) {
	r := t.forPart(helper.Request{Restore: t.trace.impure == ""}, strings.TrimPrefix(trial.Part, inPassing))
	if trial.Part != "" && len(trial.Tests) == 1 {
		r.Until = trial.Tests[0].Name
	}
	if t.apart != nil {
		r.Shared = t.trace.shared
	}
	if (trial.Part == "" && t.trace.Isolated || t.apart != nil && trial.Tests != nil) && !slices.ContainsFunc(trial.Tests, func(test evidence.TestID) bool { return test.Name == "" }) {
		r.Files = slices.DeleteFunc(slices.Clone(t.trace.Files), func(file string) bool {
			return !slices.ContainsFunc(trial.Tests, func(test evidence.TestID) bool { return test.Suite == file })
		})
	}
	reply, err := t.run(ctx, s, r)
	return reply.Outcome(testID(reply.Current, reply.File)), err
}

// tryInPassing runs a part in the present process, once it has passed there unmutated. If an earlier mutant has
// spoilt that process, it gets another.
func (t *tool) tryInPassing(ctx context.Context, s *helper.Server, p *planned, part string) (runner.Outcome, error) {
	r := t.forPart(p.request, part)
	for !p.spoilt {
		used := s.Used
		control, err := s.Run(ctx, r.Unmutated())
		if err == nil && control.Passed() && !control.Stale {
			_, o, err := t.try(ctx, s, r)
			o.Checked = true
			return o, err
		}
		if err == nil {
			err = t.renew(ctx, s)
		}
		if err != nil {
			return runner.Outcome{}, err
		}
		p.spoilt = !used
	}
	return runner.Outcome{End: runner.Passed}, nil // A shortcut's pass shows nothing.
}

// uncompiled matches what a parser or a compiler says of a file that it rejects.
var uncompiled = regexp.MustCompile(`SyntaxError|Transform failed|Parse(Error| failure)|PARSE_ERROR|Failed to parse|Unexpected token|\bTS\d{4}`)

var forcesExit = regexp.MustCompile(` --(exit|forceExit)\b`)

// try runs a trial of a mutant.
func (t *tool) try(ctx context.Context, s *helper.Server, r helper.Request) (reply helper.Reply, o runner.Outcome, err error) {
	reply, err = t.run(ctx, s, r)
	final := r.Fresh || t.trace.impure == ""
	switch {
	case err != nil:
		return reply, o, err
	case reply.Stale:
		return reply, o, cmp.Or[error](t.renew(ctx, s), runner.Unsure("code of an earlier mutant was still running"))
	case reply.Failed && !reply.Loaded && uncompiled.MatchString(reply.Output):
		return reply, o, runner.Unsure("it may not compile")
	case reply.Passed() && reply.Odd != "":
		return reply, o, runner.Unsure(reply.Odd)
	case reply.Passed() && final && reply.Lingers > t.trace.lingers && t.name != vitest && !forcesExit.MatchString(t.line.Text()):
		return reply, o, runner.Unsure("it leaves a timer or a connection that may keep the tests from ending")
	}
	o = reply.Outcome(testID(reply.Current, reply.File))
	if !t.trace.Isolated {
		r.Files = nil // It has loaded the modules of all.
	}
	o.Trail = t.trace.trail(r.Files, reply.Sites, func(name string) bool {
		return r.Sources[name] != nil || t.name == vitest && t.switched[name] != nil
	})
	return reply, o, nil
}

// firstLines shortens an error to one line.
func firstLines(text string) string {
	lines := strings.SplitN(strings.TrimSpace(text), "\n", 3)
	return strings.Join(lines[:min(2, len(lines))], ": ")
}
