package schema

import (
	"bytes"
	"cmp"
	"fmt"
	"go/ast"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	// prefix starts every name that is added. By itself it names the probe package.
	prefix = "cerebrum_"
	// CopiedLoop is the probe that all loops in mutants' own code share. Probe 0 is never passed.
	CopiedLoop = 1
	// FirstProbe is the first that Render gives out.
	FirstProbe = 2
)

func pass(probe int) string { return fmt.Sprintf("%s.At(%d)", prefix, probe) }

// Rendering is a file with its mutants in place. Line directives keep each line's number.
type Rendering struct {
	Name string
	Text []byte
	// Labelled is the same code, whose directives name the mutants, for Blame to find them by.
	Labelled []byte
}

// junction is a site with its mutants. A probe that only counts is a body with none.
type junction struct {
	site
	probe   int
	mutants []*Mutant
	// items is set for the index of a lookup in a table, which has that many probes from probe on.
	items int
}

// Render rewrites the package's files. It numbers probes from *next on, and imports them from
// probePath.
func (p *Package) Render(mutants []*Mutant, probePath string, next *int) []Rendering {
	var all []Rendering
	p.Loaded, *next = *next, *next+1
	tables := p.watchTables(mutants, next)
	for _, f := range p.files {
		if f.frozen {
			continue
		}
		own := slices.DeleteFunc(slices.Clone(mutants), func(m *Mutant) bool { return m.File != f.Name || !m.Placed() })
		counters := append(f.counters(own, tables.users, next), tables.lookups[f]...)
		junctions := append(arrange(own), counters...)
		for _, j := range junctions[:len(junctions)-len(counters)] {
			j.probe, *next = *next, *next+1
			for _, m := range j.mutants {
				if m.Probe, m.Reach = j.probe, []int{j.probe}; m.places[0].constant && tables.reach[m] != nil {
					m.Reach = tables.reach[m]
				}
			}
		}
		if len(junctions) == 0 {
			continue
		}
		slices.SortStableFunc(junctions, func(a, b *junction) int { return outerFirst(a.site, b.site) })
		all = append(all, Rendering{f.Name, p.write(f, junctions, probePath, false), p.write(f, junctions, probePath, true)})
	}
	return all
}

func outerFirst(a, b site) int {
	if a.start == b.start && (a.kind == body) != (b.kind == body) {
		return cmp.Compare(a.kind, b.kind)
	}
	return cmp.Or(a.start-b.start, b.end-a.end, cmp.Compare(a.kind, b.kind))
}

// counters puts a probe into each loop, and at the start of each function that calls itself. It
// also places the watched functions' probes.
func (f *file) counters(mutants []*Mutant, watched map[ast.Node]int, next *int) []*junction {
	var found []*junction
	probes := map[ast.Node][]int{}
	for _, unit := range units(f.ast) {
		add := func(block *ast.BlockStmt) {
			at := f.interior(block).start
			found, probes[unit] = append(found, &junction{site: site{body, span{at, at}}, probe: *next}), append(probes[unit], *next)
			*next++
		}
		fn, _ := unit.(*ast.FuncDecl)
		recursive := false
		for n := range ast.Preorder(unit) {
			if block := loopBody(n); block != nil {
				add(block)
			} else if id, ok := n.(*ast.Ident); ok && fn != nil && f.info.Uses[id] == f.info.Defs[fn.Name] {
				recursive = true
			}
		}
		if recursive && fn.Body != nil {
			add(fn.Body)
		}
		if probe := watched[unit]; probe != 0 {
			at := f.interior(fn.Body).start
			found = append(found, &junction{site: site{body, span{at, at}}, probe: probe})
		}
	}
	for _, m := range mutants {
		m.Loops = probes[m.unit]
	}
	return found
}

// arrange groups mutants by site. Sites must nest, so one that straddles another's edge is widened.
func arrange(mutants []*Mutant) []*junction {
	var all []*junction
	bySite := map[site]*junction{}
	for _, m := range mutants {
		straddles := func(j *junction) bool {
			a, b := j.span, m.places[0].span
			return a.start < b.end && b.start < a.end && !a.holds(b) && !b.holds(a)
		}
		for m.Placed() && slices.ContainsFunc(all, straddles) {
			m.Widen("it overlaps another mutant")
		}
		if !m.Placed() {
			continue
		}
		s := m.places[0].site
		if bySite[s] == nil {
			bySite[s] = &junction{site: s}
			all = append(all, bySite[s])
		}
		bySite[s].mutants = append(bySite[s].mutants, m)
	}
	return all
}

// writer copies a file, and adds to it on the way.
type writer struct {
	bytes.Buffer
	pkg      *Package
	file     *file
	labelled bool
	// done is how much of the file has been copied.
	done int
}

// insert copies up to at, adds text, and goes on at resume with that place's own line and column.
func (w *writer) insert(at int, text string, resume int) {
	w.Write(w.file.Text[w.done:at])
	name, tokens := "", w.pkg.fset.File(w.file.ast.FileStart)
	if w.labelled {
		name = path.Base(w.file.Name)
	}
	position := tokens.Position(tokens.Pos(resume))
	fmt.Fprintf(&w.Buffer, "%s/*line %s:%d:%d*/", text, name, position.Line, position.Column)
	w.done = resume
}

func (p *Package) write(f *file, junctions []*junction, probePath string, labelled bool) []byte {
	w := &writer{pkg: p, file: f, labelled: labelled}
	clause := f.offset(f.ast.Name.End())
	w.insert(clause, fmt.Sprintf("; import %s %q", prefix, probePath), clause)
	var open []change
	closeUpTo := func(offset int) {
		for n := len(open); n > 0 && open[n-1].end <= offset; n-- {
			w.insert(open[n-1].end, open[n-1].text, open[n-1].end)
			open = open[:n-1]
		}
	}
	for _, j := range junctions {
		closeUpTo(j.start)
		before, after := w.around(j)
		resume := j.start
		if j.kind == definition {
			resume = j.mutants[0].places[0].right
		}
		if w.insert(j.start, before, resume); after != "" {
			open = append(open, change{j.span, after})
		}
	}
	closeUpTo(len(f.Text))
	w.Write(f.Text[w.done:])
	fmt.Fprintf(&w.Buffer, "\nfunc init() { %s }\n", pass(p.Loaded))
	return w.Bytes()
}

// around returns the code that goes before and after a site's original text.
func (w *writer) around(j *junction) (before, after string) {
	if j.items > 0 {
		return fmt.Sprintf("%s.Item(%d, %d, int(", prefix, j.probe, j.items), "))"
	} else if j.mutants == nil {
		return pass(j.probe) + ";", ""
	}
	first := j.mutants[0].places[0]
	switch j.kind {
	case body:
		return w.branches(j, "") + ";", ""
	case statements:
		return w.branches(j, "") + " else {", "}"
	case value:
		return "func() " + first.types[0] + " {" + w.branches(j, "return ") + "; return ", "}()"
	case definition:
		var targets, names, values []string
		for i, name := range first.names {
			temporary := "_"
			if name != "_" {
				temporary = fmt.Sprintf("%s%d_%d", prefix, j.probe, i)
				before += "var " + temporary + " " + first.types[i] + "; "
				names, values = append(names, name), append(values, temporary)
			}
			targets = append(targets, temporary)
		}
		assign := strings.Join(targets, ", ") + " = "
		return before + w.branches(j, assign) + " else {" + assign, "}; " + strings.Join(names, ", ") + " := " + strings.Join(values, ", ")
	}
	// The comparison makes a plain bool of a named one, and keeps vet from reading across our operators.
	const plain = ") == (0 == 0)"
	var choices []string
	for _, m := range j.mutants {
		choices = append(choices, fmt.Sprintf("%s.Active == %d && %s(%s%s", prefix, m.ID, w.label(m), m.places[0].code, plain))
	}
	return fmt.Sprintf("(%s && (%s) || %s.Site != %d && (", pass(j.probe), strings.Join(choices, " || "), prefix, j.probe), plain + ")"
}

// branches is an if statement that runs the active mutant's code, after lead, if it stands here.
func (w *writer) branches(j *junction, lead string) string {
	var b strings.Builder
	b.WriteString("if " + pass(j.probe) + " {")
	for i, m := range j.mutants {
		if i < len(j.mutants)-1 {
			fmt.Fprintf(&b, "if %s.Active == %d ", prefix, m.ID)
		}
		b.WriteString("{" + w.label(m) + lead + m.places[0].code + "}")
		if i < len(j.mutants)-1 {
			b.WriteString(" else ")
		}
	}
	return b.String() + "}"
}

func (w *writer) label(m *Mutant) string {
	name := ""
	if w.labelled {
		name = fmt.Sprint(prefix, m.ID, ".go")
	}
	return fmt.Sprintf("/*line %s:%d:1*/", name, m.places[0].line)
}

var labelName = regexp.MustCompile(`^` + prefix + `(\d+)\.go$`)

// Blame returns the mutants that may have caused a complaint about a labelled rendering, at a line
// of the file of a base name. exact says that it is about one mutant's own code.
func (p *Package) Blame(mutants []*Mutant, base string, line int) (blamed []*Mutant, exact bool) {
	id := 0
	if m := labelName.FindStringSubmatch(base); m != nil {
		id, _ = strconv.Atoi(m[1])
	}
	for _, m := range mutants {
		if !m.Placed() {
			continue
		}
		first, last := p.fset.Position(m.unit.Pos()).Line, p.fset.Position(m.unit.End()).Line
		if m.ID == id || path.Base(m.File) == base && first <= line && line <= last {
			blamed = append(blamed, m)
		}
	}
	return blamed, id != 0
}
