package grade

import (
	"bytes"
	"cerebrum/internal/mutant"
	"maps"
	"slices"
)

// Cases makes a pick's bug and its control, if it has one. name must be unique. tests and doubtful are as in Label.
func (b *Builder) Cases(p Pick, name, tests string, doubtful bool) []Case {
	f := b.Parse(p.Bug.File)
	bug := b.EditCase(p.Bug, name)
	bug.Bug, bug.Severity, bug.Rationale, bug.Tests, bug.Doubtful = true, p.Bug.Severity, p.Bug.Rationale, tests, doubtful
	var control Case
	switch span := functionOf(f, p.Bug); {
	case p.Control != nil:
		control = b.EditCase(*p.Control, "")
	case b.Kind == Edit && !p.IsReal():
		return []Case{bug}
	case p.commit != nil:
		bug.Kind, bug.Group, bug.Subject, control.Change = Commit, p.commit.hash, p.commit.subject, p.commit.change
	default:
		bug.Kind, control.Change = Function, Change{f.Path: {append([]byte{}, slices.Concat(f.Src[:span.Start], f.Src[span.End:])...), f.Src}}
	}
	if p.IsReal() {
		bug.Kind, bug.Subject = Fix, p.fix.Subject
	}
	if p.Control == nil {
		control.Label = Label{Kind: bug.Kind, Operator: "unchanged-" + bug.Kind, Group: bug.Group, Subject: bug.Subject, File: bug.File, Line: bug.Line, LastLine: bug.LastLine}
		after := bug.Change[f.Path].After
		bug.Change = maps.Clone(control.Change)
		bug.Change[f.Path] = Versions{control.Change[f.Path].Before, after}
	}
	control.Name, bug.Twin = name+" twin", name+" twin"
	return []Case{bug, control}
}

// EditCase shows one edit by itself, and labels it as a control.
func (b *Builder) EditCase(m mutant.Mutant, name string) Case {
	f := b.Parse(m.File)
	after := m.Apply(f.Src)
	start, end := changed(m)
	end += len(after) - len(f.Src)
	label := Label{
		Name: name, Kind: Edit, Operator: operatorOf(m), Group: groupOf(f, m), File: m.File,
		Line: lineOf(after, start), LastLine: lineOf(after, max(start, end-1)), Diff: mutant.Text([]byte(m.Diff(m.File, f.Src))),
	}
	// The indentation that a deleted statement leaves would point at it.
	if from := bytes.LastIndexByte(after[:start], '\n') + 1; start == end && from < start {
		if rest, _, _ := bytes.Cut(after[from:], []byte("\n")); len(bytes.TrimSpace(rest)) == 0 {
			after = slices.Delete(after, from, from+len(bytes.TrimSuffix(rest, []byte("\r"))))
		}
	}
	return Case{label, Change{m.File: {f.Src, after}}}
}
