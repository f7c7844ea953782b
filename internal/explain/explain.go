// Package explain says why survivors went unnoticed: no test made one differ from the original, or no test checked the difference.
//
// The unmutated suite runs once more, after every verdict, with a call around each part of the expressions that survivors
// change. The call logs a value and returns it, so nothing is worked out twice. Here the original and the mutant are then both
// worked out from those parts. Whatever that cannot settle is unknown.
package explain

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strings"

	"cerebrum/internal/lang"
	"cerebrum/internal/mutant"
	"cerebrum/internal/syntax"
)

// Survivor is one to explain.
type Survivor struct {
	File   *syntax.File
	Edit   mutant.Edit
	Origin mutant.Origin
	// Same is set if its verdict has shown that it never differs. Ran is set if a test is known to run it.
	Same, Ran bool
}

// Inquiry explains some survivors.
type Inquiry struct {
	questions []question
	sites     []*site
}

// pass is a line of the log: the values of a site's slots so far. With none, the site has stopped logging.
type pass struct {
	Site  int
	Test  string
	Slots []value
}

// New works out what has to be watched.
func New(survivors []Survivor) *Inquiry {
	in, shared := &Inquiry{}, map[place]*site{}
	for _, s := range survivors {
		q, watch := ask(s), lang.Named(s.File.Language).Watch
		siteAt := func(wanted place) *site {
			if wanted.root != nil && shared[wanted] == nil {
				shared[wanted] = in.add(&site{place: wanted, file: q.file, watch: watch})
			}
			return shared[wanted]
		}
		if q.pattern = q.patternOf(watch.Patterns); q.pattern != nil {
			for i, u := range q.pattern.uses {
				q.pattern.uses[i].site = siteAt(place{root: u.text})
			}
		} else if q.subject != nil && watch.Call != "" && q.inFunction() {
			q.site = siteAt(q.place(watch.Typed))
		}
		in.questions = append(in.questions, q)
	}
	return in
}

func (in *Inquiry) add(s *site) *site {
	switch s.number, in.sites = len(in.sites), append(in.sites, s); {
	case s.marks:
		before, after := s.log(s.root, nil)
		s.wraps = []wrap{{Span: s.root.Span, before: before + "0" + after + "; "}}
	case s.target != nil:
		s.watchAssignment()
	default:
		s.watchExpression(s.root, false)
	}
	return s
}

// Files gives the watched sources, and what they need, by path. They append to log, which must exist. read is as in lang.Watch.
func (in *Inquiry) Files(log string, read func(name string) []byte) map[string][]byte {
	wraps, files := map[*syntax.File][]wrap{}, map[string][]byte{}
	for _, s := range in.sites {
		if !s.dropped && s.wraps != nil {
			wraps[s.file] = append(wraps[s.file], s.wraps...)
		}
	}
	for f, own := range wraps {
		maps.Copy(files, lang.Named(f.Language).Watch.Supply(f, rewrite(f.Src, own), log, read))
	}
	return files
}

// Drop gives up the sites on the lines that a compiler's output names, and reports whether there are any.
func (in *Inquiry) Drop(output string) (some bool) {
	for _, s := range in.sites {
		first, _ := s.file.Position(s.root.Start)
		last, _ := s.file.Position(s.root.End)
		for line := first; line <= last && !s.dropped; line++ {
			if strings.Contains(output, fmt.Sprintf("%s:%d:", path.Base(s.file.Path), line)) {
				s.dropped, some = true, true
			}
		}
	}
	return some
}

// mostLogged bounds the bytes that are read of a log.
const mostLogged = 32 << 20

// Read takes in a log. whole says that every test ran and passed.
func (in *Inquiry) Read(log io.Reader, whole bool) {
	limited := &io.LimitedReader{R: log, N: mostLogged}
	for decoder := json.NewDecoder(limited); decoder.More(); {
		var p pass
		if decoder.Decode(&p) != nil || p.Site < 0 || p.Site >= len(in.sites) {
			whole = false
			break
		}
		if s := in.sites[p.Site]; p.Slots == nil {
			s.cut = true
		} else {
			s.passes = append(s.passes, p)
		}
	}
	for _, s := range in.sites {
		s.cut = s.cut || !whole || limited.N == 0
	}
}

// Answer is the explanation of a survivor.
type Answer struct {
	Why mutant.Why
	// Subject and Observed are as in mutant.Finding. Test is the one that saw a difference, if that is known.
	Subject, Observed, Test string
}

// Answers are in the survivors' order. redact takes secrets out of a value.
func (in *Inquiry) Answers(redact func(string) string) (all []Answer) {
	for _, q := range in.questions {
		a := q.answer(wording{q, redact, q.subject})
		if q.subject != nil {
			a.Subject = shown(q.file, q.subject)
		}
		all = append(all, a)
	}
	return all
}

func (q question) answer(w wording) Answer {
	if q.pattern != nil && !q.survivor.Same {
		return q.pattern.answer(w, lang.Named(q.file.Language).Watch.Patterns)
	} else if q.alwaysDiffers() {
		switch passes := q.passes(); {
		case q.survivor.Same:
			return Answer{Why: mutant.SameValue}
		case passes != nil:
			return Answer{Why: mutant.Unchecked, Test: passes[0].Test, Observed: w.unnoticed(passes[0].Test)}
		case q.survivor.Ran:
			return Answer{Why: mutant.Unchecked, Observed: w.unnoticed("")}
		}
	}
	var finished []pass
	alike := q.site != nil && !q.site.cut
	for _, p := range q.passes() {
		was, would := q.outcomes(p)
		equal, known := was.equals(would)
		if known && !equal && !q.survivor.Same {
			return Answer{Why: mutant.Unchecked, Test: p.Test, Observed: w.difference(p, was, would)}
		} else if was != missing {
			finished, alike = append(finished, p), alike && known
		}
	}
	if q.survivor.Same || alike && finished != nil && !q.hasOtherTargets() {
		return Answer{Why: mutant.SameValue, Observed: w.tried(finished)}
	}
	return Answer{Why: mutant.Unknown}
}

func (q question) passes() []pass {
	if q.site == nil {
		return nil
	}
	return q.site.passes
}

// hasOtherTargets reports an assignment to more than the one that is watched.
func (q question) hasOtherTargets() bool {
	target := q.site.target
	return target != nil && slices.ContainsFunc(target.Parent.Children, func(c *syntax.Node) bool {
		return c != target && c.Role == syntax.Left && q.file.Text(c) != "_"
	})
}
