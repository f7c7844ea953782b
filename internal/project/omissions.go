package project

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"

	"cerebrum/internal/operator/builtin"
	"cerebrum/internal/preset"
	"cerebrum/internal/store"
	"cerebrum/internal/syntax"
)

// The causes for which a file of code cannot be read.
var (
	causeBinary, causeTooLarge = "binary or UTF-16", fmt.Sprintf("larger than %d MiB", maxSourceSize>>20)
	causeName                  = "its name is not UTF-8"
)

func (m *Module) passOver(name, cause string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.passedOver[name] = cause
}

// PassedOver gives the cause for a file for which Parse has given nil.
func (m *Module) PassedOver(name string) string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.passedOver[name]
}

// SkippedFiles counts, by cause, the files in scope that were passed over.
func (m *Module) SkippedFiles() map[string]int {
	m.mu.Lock()
	defer m.mu.Unlock()
	counts := map[string]int{}
	for name, cause := range m.passedOver {
		if m.View.InScope(name) {
			counts[cause]++
		}
	}
	return counts
}

// reading is what a file holds that gives no mutant.
type reading struct {
	language string
	// isData is set for a file that holds no program.
	isData              bool
	unread, conditional []int
}

// codeMark matches what programs have in most languages, and prose and tables seldom.
var codeMark = regexp.MustCompile(`\A#!|:=|[^=][=!<>]=[^=]|\b(if|while)\b.*\s[<>=]\s|\w\(.*\)\s*[;{]|\b(return|if)\b.*\w\s*[-+*/<>]\s*\d|\w\s*=\s*\w+\s[-+*/]\s\w`)

// IsData reports a file that holds no program. It goes by the content where the language is not known.
func IsData(f *syntax.File) bool {
	return builtin.IsData(f.Language) || len(f.Root().Children) == 0 || f.Language == "" && !codeMark.Match(f.Src)
}

func (m *Module) wasRead(name string) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	_, read := m.read[name]
	return read
}

// noteReading keeps a file's reading, and warns of what is amiss in it. It does so once.
func (m *Module) noteReading(name string, f *syntax.File) {
	if m.wasRead(name) {
		return
	}
	r := reading{language: f.Language, isData: IsData(f), unread: f.UnreadLines(), conditional: f.ConditionalLines()}
	m.mu.Lock()
	_, overtaken := m.read[name]
	m.read[name] = r
	m.mu.Unlock()
	if overtaken {
		return
	}
	file := m.Project.InProject(name)
	for _, line := range f.IgnoresWithoutReason() {
		m.View.events.Warn(fmt.Sprintf("%s:%d: cerebrum:ignore needs a reason after it, and exempts nothing without one", file, line))
	}
	if !f.Exact() && syntax.HasParser(f.Language) && m.View.InScope(name) {
		m.View.events.Warn(file + " has syntax that Cerebrum does not know, so it is read line by line and gets fewer mutants")
	}
}

// ReadTheRest looks at the files that a sample has not come to.
func (m *Module) ReadTheRest() error {
	for _, name := range m.Files {
		if m.wasRead(name) {
			continue
		}
		if _, err := m.Parse(name); err != nil {
			return err
		}
	}
	return nil
}

// Authors says who, besides the rules, wrote a job's mutants.
type Authors struct {
	Model bool
	// Given counts the mutants of a mutants file, by file. It is nil if there is none.
	Given map[string]int
}

// Omissions names what gave no mutant, in the files that were looked at.
func (m *Module) Omissions(by Authors) (store.Omissions, error) {
	o := store.JoinOmissions()
	add := func(list *[]store.Omission, name, reason string, lines ...int) {
		if m.View.InScope(name) {
			*list = append(*list, store.Omission{File: m.Project.InProject(name), Lines: lines, Reason: reason})
		}
	}
	addLines := func(list *[]store.Omission, name, reason string, lines []int) {
		lines = slices.DeleteFunc(slices.Clone(lines), func(line int) bool { return !m.View.HasLine(name, line) })
		if len(lines) > 0 {
			add(list, name, reason, lines...)
		}
	}
	m.mu.Lock()
	passedOver, read := maps.Clone(m.passedOver), maps.Clone(m.read)
	m.mu.Unlock()
	for _, name := range slices.Sorted(maps.Keys(passedOver)) {
		if cause := passedOver[name]; slices.Contains([]string{causeBinary, causeTooLarge, causeName}, cause) && builtin.Supports(syntax.Language(name)) {
			add(&o.Unread, name, cause+"; list it under `exclude` if it needs no tests")
		} else {
			add(&o.NotMutated, name, cause)
		}
	}
	diffByRules := m.View.Changes != nil && !by.Model && by.Given == nil
	for _, name := range slices.Sorted(maps.Keys(read)) {
		r := read[name]
		switch {
		case by.Model || builtin.Supports(r.language) || by.Given[m.Project.InProject(name)] > 0:
		case r.isData:
			add(&o.NotMutated, name, "data, and no program")
		default:
			add(&o.Unread, name, "no built-in rules for its language; name a model, or list it under `exclude`")
		}
		addLines(&o.Unread, name, "syntax that Cerebrum does not know; rewrite it, or exempt it with a cerebrum:ignore comment", r.unread)
		addLines(&o.NotMutated, name, "compiled only under some condition", r.conditional)
		if diffByRules && m.View.InScope(name) && builtin.Supports(r.language) {
			f, err := m.AsBuilt(name)
			if err != nil {
				return o, err
			}
			addLines(&o.NotMutated, name, "the built-in rules find nothing to change there", barrenLines(f))
		}
	}
	for _, name := range m.companions() {
		add(&o.Unread, name, fmt.Sprintf("%s files are outside `source`; add them to it, or to `exclude`", path.Ext(name)))
	}
	return o, nil
}

// barrenLines lists the statements in which the rules find nothing to change.
func barrenLines(f *syntax.File) (lines []int) {
	mutated := map[int]bool{}
	for _, m := range builtin.Mutants(f) {
		mutated[m.Line] = true
	}
	for _, t := range f.Targets() {
		line, _ := f.Position(max(t.Span.Start, t.Span.End-1))
		for line >= t.Line && !mutated[line] {
			line--
		}
		if line < t.Line {
			lines = append(lines, t.Line)
		}
	}
	return lines
}

// companions lists the code among the module's source that is of another kind, and that no module owns.
func (m *Module) companions() (names []string) {
	var files []string
	for _, name := range m.View.Snapshot.Files() {
		if rel, inside := preset.Below(m.Setup.Dir.Path, name); inside {
			files = append(files, rel)
		}
	}
	for _, rel := range preset.Companions(m.Config, files) {
		name := path.Join(m.Setup.Dir.Path, rel)
		src, _ := m.View.Snapshot.Read(name)
		if preset.HoldsCode(name, src) && !m.Project.anyModuleOwns(name) && m.View.nearest(name).Config.Root == m.Config.Root {
			names = append(names, name)
		}
	}
	return names
}

// Omissions joins those of every module, and adds the changed code that lies in none.
func (v *View) Omissions(ofModules []store.Omissions) store.Omissions {
	all := store.JoinOmissions(ofModules...)
	// Modules with one root can have the same companions.
	slices.SortStableFunc(all.Unread, func(a, b store.Omission) int { return cmp.Compare(a.File, b.File) })
	all.Unread = slices.CompactFunc(all.Unread, func(a, b store.Omission) bool { return a.File == b.File && a.Reason == b.Reason })
	if v.Changes == nil {
		return all
	}
	p := v.Project
	for _, name := range v.Snapshot.Files() {
		file, inside := preset.Below(p.Dir.Path, name)
		if inside && v.InScope(name) && preset.IsOwnCode(file) && !p.anyModuleOwns(name) && p.refusal(v.nearest(name).Config, name) != refusedTest &&
			!slices.ContainsFunc(all.Unread, func(o store.Omission) bool { return o.File == file }) {
			all.NotMutated = append(all.NotMutated, store.Omission{File: file, Reason: "outside every module's `source`"})
		}
	}
	return all
}
