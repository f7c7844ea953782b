package js

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"cerebrum/internal/mutant"
	"cerebrum/internal/runner/command"
	"cerebrum/internal/runner/fast"
	"cerebrum/internal/runner/warm"
)

// hearing is the judging of one mutant.
type hearing struct {
	*tool
	w     *warm.Worker
	job   command.Job
	place warm.Place
	// mutated is what every trial starts from.
	mutated warm.Trial
	// reach holds the tests that run it, likeliest killer first, and files the test files that it can affect.
	reach []*warm.Test
	files []string
}

// Judge tries the likeliest killers, and then every test file that the mutant can affect, whole.
func (t *tool) Judge(ctx context.Context, w *warm.Worker, job command.Job) (v mutant.Verdict, err error) {
	p := t.files[job.Path]
	if p == nil {
		return v, fast.HandedOver("its file was not traced")
	}
	if fault, err := t.types.check(ctx, w, job); err != nil {
		return v, err
	} else if fault != "" {
		return mutant.Verdict{Status: mutant.BuildError, Reason: "it does not type-check: " + firstLines(fault), Output: fault}, nil
	}
	h := t.hear(w, job, p)
	if v, err = h.guess(ctx); err == nil && v.Status == "" {
		v, err = h.settle(ctx)
	}
	if t.sticky && err == nil {
		err = w.Renew(ctx)
	}
	v.CoveringTests = warm.Covering(h.reach)
	return v, err
}

func (t *tool) hear(w *warm.Worker, job command.Job, p *probed) *hearing {
	start, end := job.Edit.Changed()
	// A declaration is hoisted, so an edit can matter to all of its function.
	outer, inner := p.around(start, end, function), p.around(start, end, function, statement, value)
	if !balanced(job.Edit.Original) || !balanced(job.Edit.Replacement) {
		outer = p.first
	}
	h := &hearing{tool: t, w: w, job: job, place: warm.Place{job.Path, fmt.Sprint(outer), fmt.Sprint(outer, inner)}}
	h.mutated = warm.Trial{Mutated: true, Nonce: p.nonce(), Switch: t.switches[placed{job.Path, job.Edit}], Restore: t.impure == ""}
	if h.mutated.Switch == 0 {
		h.mutated.Nonce = int(t.nonces.Add(1))
		h.mutated.Sources = map[string][]byte{job.Path: p.mutated(job.Edit, h.mutated.Nonce, t.limit)}
	} else if t.name != vitest {
		h.mutated.Sources = map[string][]byte{job.Path: t.switched[job.Path]}
	}
	// What runs outside the tests is most likely checked by those that use its file.
	early := inner == p.first || slices.ContainsFunc(t.spans, func(s *span) bool { return s.Name == "" && s.Hits[inner] > 0 })
	for _, s := range t.tests {
		if s.Blind || s.Hits[inner] > 0 || early && s.uses(p) {
			h.reach = append(h.reach, &s.Test)
		}
	}
	h.reach = t.Rank(h.reach, h.place, job.LastKiller)
	h.files = filesOf(h.reach)
	for _, s := range t.spans {
		if (s.Blind || s.Hits[outer] > 0) && !slices.Contains(h.files, s.File) {
			h.files = append(h.files, s.File)
		}
	}
	return h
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

// guess runs some tests that reach the mutant, where that is much cheaper than settle.
func (h *hearing) guess(ctx context.Context) (v mutant.Verdict, err error) {
	for _, tests := range h.guesses() {
		trial := h.mutated
		trial.Tests, trial.Files = warm.Names(tests), h.toLoad(tests)
		if h.impure != "" {
			if trial.Checked, err = h.clean(ctx, trial.Unmutated()); err != nil {
				return v, err
			} else if !trial.Checked {
				continue
			}
		}
		if v, _, err = h.try(ctx, trial); err != nil || v.Status != "" {
			return v, err
		}
	}
	return v, nil
}

// guesses are the likeliest tests of the likeliest file, and where settle is dear, all the others.
func (h *hearing) guesses() (all [][]*warm.Test) {
	if len(h.reach) == 0 {
		return nil
	}
	file := h.reach[0].File
	var whole []*warm.Test
	for _, s := range h.tests {
		if s.File == file || !h.Isolated {
			whole = append(whole, &s.Test)
		}
	}
	first := warm.Within(slices.DeleteFunc(slices.Clone(h.reach), func(t *warm.Test) bool { return t.File != file }), h.overhead[file])
	rest := slices.DeleteFunc(slices.Clone(h.reach), func(t *warm.Test) bool { return slices.Contains(first, t) })
	if h.impure != "" || !h.Isolated || warm.Cost(whole) > h.overhead[file]+warm.Cost(first) {
		all = append(all, first)
	}
	if len(rest) > 0 && (h.impure != "" || !h.Isolated && warm.Cost(rest) < warm.Cost(whole)/3) {
		all = append(all, rest)
	}
	return all
}

// toLoad lists the files that some tests need. For Mocha, one without tests may hold everyone's hooks.
func (h *hearing) toLoad(tests []*warm.Test) []string {
	wanted := filesOf(tests)
	return slices.DeleteFunc(slices.Clone(h.Files), func(file string) bool {
		return !slices.Contains(wanted, file) && (h.Isolated || slices.ContainsFunc(h.tests, func(s *span) bool { return s.File == file }))
	})
}

// clean reports whether some tests pass unmutated, in a new process if an earlier mutant has spoilt this one.
func (h *hearing) clean(ctx context.Context, control warm.Trial) (bool, error) {
	for used := true; used; {
		used = h.w.Used
		if o, err := h.w.Run(ctx, control); err != nil || o.Passed() && !o.Stale {
			return err == nil, err
		} else if err := h.w.Renew(ctx); err != nil {
			return false, err
		}
	}
	return false, nil
}

// uncompiled matches what a parser or a compiler says of a file that it rejects.
var uncompiled = regexp.MustCompile(`SyntaxError|Transform failed|Parse(Error| failure)|PARSE_ERROR|Failed to parse|Unexpected token|\bTS\d{4}`)

// try gives no status if the trial settles nothing.
func (h *hearing) try(ctx context.Context, t warm.Trial) (v mutant.Verdict, o warm.Outcome, err error) {
	switch o, err = h.w.Run(ctx, t); {
	case err != nil:
		return v, o, err
	case o.Stale:
		return v, o, cmp.Or[error](h.w.Renew(ctx), fast.HandedOver("code of an earlier mutant was still running"))
	case o.Failed && !o.Loaded && uncompiled.MatchString(o.Output):
		return v, o, fast.HandedOver("it may not compile")
	case o.Passed() && o.Odd != "":
		return v, o, fast.HandedOver(o.Odd)
	case o.Passed():
		h.Learn(h.place, t.Tests, "")
		return v, o, nil
	}
	h.Learn(h.place, nil, o.Current)
	v, err = h.w.Confirm(ctx, h.job, t, o)
	return v, o, err
}

var forcesExit = regexp.MustCompile(` --(exit|forceExit)\b`)

// settle runs each file that the mutant can affect, or for Mocha the whole suite, as the command would.
func (h *hearing) settle(ctx context.Context) (v mutant.Verdict, err error) {
	groups := [][]string{nil}
	if h.Isolated || len(h.files) == 0 {
		groups = slices.Collect(slices.Chunk(slices.DeleteFunc(h.files, func(file string) bool { return file == "" }), 1))
	}
	loaded := len(groups) == 0 && h.most[h.trace.files[h.job.Path].first] > 0
	for _, files := range groups {
		trial := h.mutated
		trial.Files, trial.Fresh, trial.Proven = files, h.impure != "", true
		v, o, err := h.try(ctx, trial)
		if err != nil || v.Status != "" {
			return v, err
		} else if o.Lingers > h.lingers && h.name != vitest && !forcesExit.MatchString(h.line.Text()) {
			return v, fast.HandedOver("it leaves a timer or a connection that may keep the tests from ending")
		}
		loaded = loaded || o.Loaded
	}
	switch {
	case !loaded:
		return v, fast.HandedOver("no test was seen to load its file")
	case h.types.opaque:
		return v, fast.HandedOver("tests may load what the build command makes of it")
	case len(groups) == 0:
		v.Reason = "no test runs the code that it changes"
	}
	v.Status = mutant.Survived
	return v, nil
}

// firstLines shortens an error to one line.
func firstLines(text string) string {
	lines := strings.SplitN(strings.TrimSpace(text), "\n", 3)
	return strings.Join(lines[:min(2, len(lines))], ": ")
}
