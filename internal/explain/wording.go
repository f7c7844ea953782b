package explain

import (
	"cmp"
	"fmt"
	"go/constant"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"cerebrum/internal/mutant"
	"cerebrum/internal/operator/builtin"
	"cerebrum/internal/syntax"
)

// wording puts what was seen of a survivor into a sentence.
type wording struct {
	question question
	redact   func(string) string
	// line lies on the line whose names may give a secret away.
	line *syntax.Node
}

const (
	longestCode, longestValue = 60, 40
	// mostNamed is how many parts of an expression are shown, and mostShown how many values of each.
	mostNamed, mostShown = 3, 4
)

func cut(text string, most int) string {
	if letters := []rune(mutant.Text([]byte(text))); len(letters) > most {
		return string(letters[:most-1]) + "…"
	}
	return mutant.Text([]byte(text))
}

// shown is a node's code for a sentence: short, on one line and without comments.
func shown(f *syntax.File, n *syntax.Node) string {
	code := []byte(f.Text(n))
	for _, c := range f.Comments() {
		if n.Contains(c.Start) && c.End <= n.End {
			syntax.Fill(code[c.Start-n.Start:c.End-n.Start], ' ')
		}
	}
	return cut(strings.TrimSuffix(strings.Join(strings.Fields(string(code)), " "), ";"), longestCode)
}

func (w wording) quote(n *syntax.Node) string { return "`" + shown(w.question.file, n) + "`" }

var (
	secretName = regexp.MustCompile(`(?i)key|token|secret|passw|credential|auth|salt|cookie`)
	// secretLike matches a long word with a digit in it, and a password in a URL.
	secretLike = regexp.MustCompile(`[\w+/=-]{12}[\w+/=-]*\d|\d[\w+/=-]{12}|://[^/\s]*@`)
)

// show gives no string that may be a secret, by its looks or by the names on its line.
func (w wording) show(v value) string {
	f := w.question.file
	line := f.WholeLines(w.line.Span)
	switch holds, _ := v.holds(); {
	case v.kind() == boolean:
		return strconv.FormatBool(holds)
	case v.kind() == number && v.number().Kind() == constant.Float:
		n, _ := constant.Float64Val(v.number())
		return strconv.FormatFloat(n, 'g', -1, 64)
	case v.kind() == text && holds && (secretName.Match(f.Src[line.Start:line.End]) || secretLike.MatchString(v.text()) || w.redact(v.text()) != v.text()):
		return map[bool]string{false: "some string", true: "some bytes"}[v.text()[0] == 'b']
	}
	return cut(v.text(), longestValue)
}

// operands gives the slots that are no operations. If the edit lies within one comparison, they are only its own.
func (w wording) operands() (slots []int, around *syntax.Node) {
	q := w.question
	start, end := q.survivor.Edit.Changed()
	around = q.subject
	for n := range q.subject.Within(syntax.Span{Start: start, End: max(end, start+1)}) {
		if n.Is(syntax.Binary) && n.Start <= q.survivor.Edit.Offset && q.survivor.Edit.End() <= n.End && isComparison(q.file, n) {
			around = n
		}
	}
	seen := map[string]bool{}
	for i, n := range q.site.slots {
		if code := codeOf(q.file, n); around.Contains(n.Start) && !isOperation(q.file, n) && !seen[code] && !constantName.MatchString(code) && q.site.target == nil {
			slots, seen[code] = append(slots, i), true
		}
	}
	return slots[:min(len(slots), mostNamed)], around
}

// constantName matches a name in capitals, and a literal that had to be watched.
var constantName = regexp.MustCompile(`^([A-Z][A-Z\d_]+|[a-z]?["'/].*["'/][a-z]*)$`)

func isComparison(f *syntax.File, n *syntax.Node) bool {
	return orderings[f.Operator(n)] != 0 || negations[f.Operator(n)] != ""
}

func testName(name string) string {
	if name == "" {
		return "a test"
	}
	return "`" + cut(name, 2*longestCode) + "`"
}

// difference tells of a pass in which the mutant would have given another value.
func (w wording) difference(p pass, was, would value) string {
	q := w.question
	var given []string
	slots, _ := w.operands()
	for _, i := range slots {
		if i < len(p.Slots) && p.Slots[i].isPlain() && q.site.slots[i] != q.site.root {
			given = append(given, w.quote(q.site.slots[i])+" is "+w.show(p.Slots[i]))
		}
	}
	where := ""
	if given != nil {
		where = ", where " + list(given) + ","
	}
	effect, values := "gives ", w.show(would)+" in place of "+w.show(was)
	if q.site.target != nil {
		effect = "leaves " + w.quote(q.site.target) + " at "
	} else if q.subject.Outer().Role == syntax.Condition {
		effect = "makes the condition "
	}
	if w.show(would) == w.show(was) {
		values = "another value"
	}
	return fmt.Sprintf("In %s%s the bug %s, and no test fails.", testName(p.Test), where, effect+values)
}

// unnoticed is for a deletion or a literal, which differs whenever it runs.
func (w wording) unnoticed(test string) string {
	switch q := w.question; {
	case q.deletes:
		return fmt.Sprintf("%s runs in %s, and no test fails without it.", w.quote(q.subject), testName(test))
	case q.inFunction():
		return fmt.Sprintf("The line runs in %s, and no test fails with `%s` in place of %s.", testName(test), shown(q.mutated, q.twin), w.quote(q.subject))
	default:
		return fmt.Sprintf("No test fails with `%s` in place of %s.", shown(q.mutated, q.twin), w.quote(q.subject))
	}
}

// tried tells what the tests did try, in passes in which the mutant made no difference.
func (w wording) tried(passes []pass) string {
	q := w.question
	if passes == nil {
		return ""
	} else if q.site.target != nil && q.deletes {
		return fmt.Sprintf("%s already had the value that it was given: %s.", w.quote(q.site.target), w.values(passes, 0, missing))
	}
	if needed := w.clauseNeeds(passes); needed != "" {
		return needed
	}
	slots, around := w.operands()
	edge, edgeCode, meets := w.edge(around, passes)
	var facts []string
	never := "never " + w.show(edge)
	for _, i := range slots {
		if !meets && edge != missing && len(slots) == 2 && codeOf(q.file, q.site.slots[i]) == edgeCode {
			never += ", which is " + w.quote(q.site.slots[i])
		} else if values := w.values(passes, i, edge); values != "" {
			if slices.ContainsFunc(passes, func(p pass) bool { return i >= len(p.Slots) || p.Slots[i] == missing }) {
				values += " when it was reached"
			}
			facts = append(facts, w.quote(q.site.slots[i])+" was "+values)
		}
	}
	outcomes := map[string]bool{}
	for _, p := range passes {
		was, _ := q.outcomes(p)
		outcomes[w.show(was)] = true
	}
	switch {
	case w.source(passes) != nil:
		return w.quote(w.source(passes)) + " never failed."
	case !meets && strings.HasPrefix(edgeCode, "'") && q.site.watch.Typed:
		return "The sides of " + w.quote(around) + " were never equal." // Characters are logged as numbers.
	case !meets && edge != missing && len(facts) == 1:
		facts = append(facts, never)
	case !meets:
		facts = append(facts, "the sides of "+w.quote(around)+" were never equal")
	case len(outcomes) == 1 && !slices.ContainsFunc(slots, func(i int) bool { return q.site.slots[i] == q.subject }) && (facts == nil || builtin.IsLogical(q.file, q.subject) || len(slots) > 1):
		was, _ := q.outcomes(passes[0])
		facts = slices.Insert(facts, 0, w.quote(q.subject)+" was always "+w.show(was))
	}
	if facts == nil {
		return ""
	}
	return strings.Join(facts, "; ") + "."
}

// clauseNeeds is for a mutant that keeps only one side of an and or an or, and otherwise "".
func (w wording) clauseNeeds(passes []pass) string {
	q, e := w.question, w.question.survivor.Edit
	n := exactly(q.file, syntax.Span{Start: e.Offset, End: e.End()}, false)
	if !builtin.IsLogical(q.file, n) {
		return ""
	}
	dropped, kept := n.Children[0], n.Last()
	if q.file.Text(dropped) == e.Replacement {
		dropped, kept = kept, dropped
	}
	reached := func(p pass) bool {
		logged, _ := q.site.byCode(p)
		return evaluation{q.file, q.site.watch.Typed, logged, false}.of(dropped) != missing
	}
	if q.file.Text(kept) != e.Replacement || !slices.ContainsFunc(passes, reached) {
		return ""
	}
	and := isAnd(q.file, n)
	return fmt.Sprintf("No test made %s %t while %s was %t%s.", w.quote(dropped), !and, w.quote(kept), and, map[bool]string{false: " and the rest let that count"}[n.Inner() == q.subject])
}

// source gives the call that an error comes from, for a subject that only tests for one and never had any. It is nil for any other.
func (w wording) source(passes []pass) *syntax.Node {
	q := w.question
	check := q.subject.Parent
	if !q.site.watch.Typed || codeOf(q.file, q.subject) != "err != nil" || !check.Is(syntax.If) || w.values(passes, 1, missing) != "always nil" {
		return nil
	}
	assignment := check.Prelude()
	if call := assignment.Child(syntax.Right); call.Is(syntax.Call) && q.file.Mentions(assignment, q.subject.Children[0]) {
		return call
	}
	return nil
}

// edge gives the side of a comparison that is always the same, if one is, with its code. meets is false if the sides were never equal.
func (w wording) edge(n *syntax.Node, passes []pass) (edge value, code string, meets bool) {
	q := w.question
	if !n.Is(syntax.Binary) || len(n.Children) != 3 || !isComparison(q.file, n) || strings.HasSuffix(q.file.Operator(n), "in") {
		return missing, "", true
	}
	sides := [2]map[value]bool{{}, {}}
	for _, p := range passes {
		logged, _ := q.site.byCode(p)
		e := evaluation{q.file, q.site.watch.Typed, logged, false}
		left, right := e.of(n.Children[0]), e.of(n.Last())
		if left == missing || right == missing {
			continue
		}
		equal, known := left.equals(right)
		meets, sides[0][left], sides[1][right] = meets || equal || !known, true, true
	}
	for i, side := range sides {
		for v := range side {
			if len(side) == 1 {
				edge, code = v, codeOf(q.file, n.Children[2*i])
			}
		}
	}
	return edge, code, meets || len(sides[0]) == 0
}

// values lists a few of a slot's, with the numbers that are nearest to an edge.
func (w wording) values(passes []pass, slot int, edge value) string {
	var all []value
	seen := map[string]bool{}
	for _, p := range passes {
		if slot < len(p.Slots) && p.Slots[slot] != missing && !seen[w.show(p.Slots[slot])] {
			all, seen[w.show(p.Slots[slot])] = append(all, p.Slots[slot]), true
		}
	}
	size := func(v value) float64 {
		n, _ := constant.Float64Val(v.number())
		return n
	}
	slices.SortFunc(all, func(a, b value) int {
		return cmp.Or(cmp.Compare(math.Abs(size(a)-size(edge)), math.Abs(size(b)-size(edge))), len(a)-len(b), cmp.Compare(a, b))
	})
	if edge == missing && len(all) > mostShown && !slices.ContainsFunc(all, func(v value) bool { return v.kind() != number }) {
		bySize := func(a, b value) int { return cmp.Compare(size(a), size(b)) }
		return fmt.Sprintf("between %s and %s", w.show(slices.MinFunc(all, bySize)), w.show(slices.MaxFunc(all, bySize)))
	}
	few := all[:min(len(all), mostShown)]
	slices.SortStableFunc(few, func(a, b value) int { return cmp.Compare(size(a), size(b)) })
	var texts []string
	for _, v := range few {
		texts = append(texts, w.show(v))
	}
	if len(all) == 1 {
		return "always " + texts[0]
	} else if len(all) > len(few) {
		texts = append(texts, fmt.Sprintf("%d more", len(all)-len(few)))
	}
	return list(texts)
}

func list(items []string) string {
	if len(items) < 2 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:len(items)-1], ", ") + " and " + items[len(items)-1]
}
