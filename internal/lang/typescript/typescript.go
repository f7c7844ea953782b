// Package typescript is TypeScript. Its projects are detected by package javascript.
package typescript

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"cerebrum/internal/lang"
	"cerebrum/internal/lang/javascript"
	"cerebrum/internal/operator/builtin"
	"cerebrum/internal/preset"
	"cerebrum/internal/syntax"
)

var base = javascript.Language.Syntax

// Language is TypeScript.
var Language = lang.Language{
	Name:       "typescript",
	Extensions: javascript.TypedExtensions,
	Syntax:     syntax.Profile{Differs: base.Differs, Canary: base.Canary, InertCondition: base.InertCondition, InertStatement: base.InertStatement},
	Rules: builtin.Dialect{
		// After a bare literal tsc takes the rest for unreachable, and forgets its narrowed types.
		Logic:   builtin.Logic{And: "&&", Or: "||", Not: "!", True: "(true as boolean)", False: "(false as boolean)"},
		Nothing: ";", Bitwise: true, Declares: true, FallsThrough: true, Narrows: true, DropsClauses: true,
		Tokens:        javascript.Language.Rules.Tokens,
		TidyingMethod: javascript.Language.Rules.TidyingMethod, TidyingFunction: javascript.Language.Rules.TidyingFunction, Pattern: javascript.Language.Rules.Pattern,
		Check: check,
	},
	Preset:   preset.Ecosystem{Versions: javascript.Language.Preset.Versions},
	Rewrites: javascript.Language.Rewrites,
	Watch:    javascript.Language.Watch,
	IsPublic: javascript.Language.IsPublic,
}

// checker guesses from one file's annotations what strict tsc would refuse. Mostly that
// is a change to a condition on which later code relies to narrow a type.
type checker struct {
	file *syntax.File
	// primitive holds the names that the file only ever declares as a plain string, number or boolean.
	primitive map[string]bool
	// unset holds the variables that are declared without a value.
	unset map[string]bool
}

func check(c *builtin.Checker) {
	t := &checker{c.File, map[string]bool{}, map[string]bool{}}
	for n := range t.file.Root().All() {
		if n.Parent.Is(syntax.Variable) && n.Child(syntax.Value) == nil {
			t.unset[t.file.Text(n.Child(syntax.Label))] = true
		}
		if !n.Is(syntax.Type) || n.Role == syntax.Result || !n.Parent.Children[0].Is(syntax.Name) {
			continue
		}
		name, annotation := n.Parent.Children[0], t.annotation(n)
		kind := primitives[annotation].kind
		plain, seen := t.primitive[t.file.Text(name)]
		t.primitive[t.file.Text(name)] = (plain || !seen) && kind != builtin.Unknown && t.file.Src[n.Start-1] != '?'
		c.Note(name, kind)
	}
	c.AllowsConstant, c.AllowsRemoval, c.AllowsLogic, c.Result = t.allowsConstant, t.allowsRemoval, t.allowsLogic, t.result
	c.AllowsArithmetic = func(n *syntax.Node, _ string) bool { return c.ClassOfOperands(n) == builtin.Numeric }
}

var primitives = map[string]struct {
	kind  builtin.Class
	empty string
}{"number": {builtin.Numeric, "0"}, "string": {builtin.Sequence, `""`}, "boolean": {builtin.Boolean, ""}}

func (t *checker) annotation(n *syntax.Node) string {
	return strings.TrimSpace(strings.TrimPrefix(t.file.Text(n), ":"))
}

// resultType is the declared type of what the function around n returns, or "".
func (t *checker) resultType(n *syntax.Node) string {
	declared := t.annotation(n.Enclosing(syntax.Function).Child(syntax.Result))
	if inner, ok := strings.CutPrefix(declared, "Promise<"); ok && bytes.Contains(t.file.Src[n.Enclosing(syntax.Function).Start:n.Start], []byte("async")) {
		return strings.TrimSuffix(inner, ">")
	}
	return declared
}

var optionalType = regexp.MustCompile(`\|\s*(undefined|null)$`)

func (t *checker) result(value *syntax.Node) (builtin.Class, string) {
	declared := t.resultType(value)
	if m := optionalType.FindStringSubmatch(declared); m != nil {
		return builtin.Unknown, m[1]
	}
	switch {
	case declared == "any" || declared == "unknown":
		return builtin.Unknown, "undefined"
	case strings.HasSuffix(declared, "[]") && !strings.Contains(declared, "=>") && !strings.Contains(declared, " is "):
		return builtin.Sequence, "[]"
	case strings.Contains(declared, " is "):
		return builtin.Boolean, ""
	}
	return primitives[declared].kind, primitives[declared].empty
}

// allowsConstant holds back where a literal may be its own type, as in {ok: true} or "as const".
func (t *checker) allowsConstant(n *syntax.Node, _ string) bool {
	return !n.Is(syntax.Bool) || !n.Parent.Is(syntax.Pair) || !n.Parent.Parent.Parent.Is(syntax.Return)
}

func (t *checker) allowsRemoval(n *syntax.Node) bool {
	inner := n.Inner()
	switch {
	case n.Is(syntax.Throw, syntax.Return):
		declared := t.resultType(n)
		return (declared == "" || declared == "void") && !t.exitNarrows(n)
	case n.Is(syntax.Break, syntax.Continue):
		return !t.exitNarrows(n)
	case n.Is(syntax.If):
		// The branch may be what gives the tested name its type.
		for d := range n.Child(syntax.Body).All() {
			if d.Is(syntax.Assign) && t.file.Mentions(n.Tested(), d.Child(syntax.Left)) {
				return false
			}
		}
	case n.Statement && t.file.IsPlainAssignment(inner):
		target := inner.Child(syntax.Left)
		initializes := t.file.Text(n.Enclosing(syntax.Function).Child(syntax.Label)) == "constructor" && strings.HasPrefix(t.file.Text(target), "this.")
		tested := n.Enclosing(syntax.If)
		return !initializes && !t.unset[t.file.Text(target)] && (tested == nil || !t.file.Mentions(tested.Tested(), target))
	}
	return true
}

func (t *checker) exitNarrows(exit *syntax.Node) bool {
	guard := exit.Enclosing(syntax.If, syntax.Catch, syntax.Case, syntax.Function)
	return guard.Is(syntax.Catch, syntax.Case) && !exit.Is(syntax.Break) || guard.Is(syntax.If) && !t.allowsLogic(guard.Child(syntax.Condition))
}

func (t *checker) allowsLogic(n *syntax.Node) bool {
	n = n.Inner()
	if n.Is(syntax.Not) {
		operand := n.Last()
		// Outside a condition, the operand without its "!" must be a boolean itself.
		return (t.isTruthValue(n) || operand.Inner().Is(syntax.Call, syntax.Binary)) && t.allowsLogic(operand)
	}
	if !builtin.IsLogical(t.file, n) {
		return !t.narrows(n)
	}
	return !slices.ContainsFunc(builtin.Terms(t.file, n), func(term *syntax.Node) bool {
		return !t.allowsLogic(term) || !t.isTruthValue(n) && !builtin.IsComparison(t.file, term) && !term.Is(syntax.Not, syntax.Call)
	})
}

// isTruthValue reports whether only the truth of n counts, and not its type.
func (t *checker) isTruthValue(n *syntax.Node) bool {
	for n.Parent.Is(syntax.Paren) || builtin.IsLogical(t.file, n.Parent) {
		n = n.Parent
	}
	return n.Role == syntax.Condition || n.Parent.Is(syntax.Not)
}

var typeGuard = regexp.MustCompile(`(^|\.)is[A-Z]\w*$`)

// narrows reports whether a test narrows the type of something that is used after it.
func (t *checker) narrows(n *syntax.Node) bool {
	left, right := n.Operands()
	switch op := t.file.Operator(n); {
	case n.Is(syntax.Name, syntax.Member, syntax.Index):
		return t.isUsedAfter(n, n)
	case n.Is(syntax.Call):
		return typeGuard.MatchString(t.file.CalleeName(n)) && len(n.Arguments()) > 0 && t.isUsedAfter(n.Arguments()[0], n)
	case op == "instanceof":
		return t.isUsedAfter(left, n)
	case op == "in":
		return t.isUsedAfter(right, n)
	case !builtin.IsComparison(t.file, n) || builtin.IsOrdering(t.file, n):
		return false
	case t.file.Operator(left) == "typeof":
		return t.isUsedAfter(left.Last(), n)
	case right.Is(syntax.Null):
		return t.isUsedAfter(left, n)
	case left.Is(syntax.Member) && right.Is(syntax.String, syntax.Member, syntax.Bool):
		return t.isUsedAfter(left.Children[0], n) // the tag of a union
	case right.Is(syntax.String) && t.isUsedAfter(left, n):
		return true
	}
	// After x === 1 the type of x is 1, which cannot be compared with 2.
	rest := t.after(n)
	return right.Is(syntax.String, syntax.Number, syntax.Member) &&
		(bytes.Contains(rest, []byte(t.file.Text(left)+" ==")) || bytes.Contains(rest, []byte(t.file.Text(left)+" !=")))
}

// after returns the code that a test can narrow types in.
func (t *checker) after(test *syntax.Node) []byte {
	scope := test.Enclosing(syntax.Block, syntax.Ternary)
	return t.file.Src[test.End:scope.End]
}

func (t *checker) isUsedAfter(subject, test *syntax.Node) bool {
	subject = subject.Inner()
	if subject.Is(syntax.Assign) {
		subject = subject.Child(syntax.Left)
	}
	name, _, _ := strings.Cut(t.file.Text(subject), "?.")
	if t.primitive[name] || name == "" {
		return false
	}
	for rest := t.after(test); ; {
		before, tail, found := bytes.Cut(rest, []byte(name))
		if !found {
			return false
		}
		if (len(before) == 0 || !builtin.IsWordByte(before[len(before)-1])) && (len(tail) == 0 || !builtin.IsWordByte(tail[0])) {
			return true
		}
		rest = tail
	}
}
