package golang

import (
	"go/ast"
	"go/constant"
	"go/parser"
	"go/token"
	"go/types"
	"slices"
	"sort"
	"strings"

	"cerebrum/internal/operator/builtin"
	"cerebrum/internal/syntax"
)

// checker knows what go/types can tell from one file. Imports and the package's other files are
// missing, so many types are unknown.
type checker struct {
	file *syntax.File
	// guess serves where a type is unknown.
	guess func(*syntax.Node) builtin.Class
	base  token.Pos
	info  types.Info
	exprs map[syntax.Span]ast.Expr
	// results holds the declared type of each returned expression.
	results map[syntax.Span]ast.Expr
	// hasResults is keyed by the end of a function.
	hasResults map[int]bool
	// uses lists, in order, the uses of the names that must be used: locals, imports and labels.
	uses []use
}

type use struct {
	at int
	// all spans the first to the last use of the same name.
	all *syntax.Span
}

func check(c *builtin.Checker) {
	g := &checker{
		file: c.File, guess: c.ClassOfOperands,
		info:       types.Info{Types: map[ast.Expr]types.TypeAndValue{}, Uses: map[*ast.Ident]types.Object{}},
		exprs:      map[syntax.Span]ast.Expr{},
		results:    map[syntax.Span]ast.Expr{},
		hasResults: map[int]bool{},
	}
	// The file parsed before, and errors of type are expected.
	fset := token.NewFileSet()
	file, _ := parser.ParseFile(fset, "", c.File.Src, parser.SkipObjectResolution)
	file.Decls = slices.DeleteFunc(file.Decls, isTooDeep)
	config := types.Config{Error: func(error) {}, FakeImportC: true}
	_, _ = config.Check("p", fset, []*ast.File{file}, &g.info)
	g.base = file.FileStart

	names := map[any]*syntax.Span{}
	ast.PreorderStack(file, nil, func(n ast.Node, stack []ast.Node) bool {
		switch n := n.(type) {
		case *ast.FuncDecl:
			g.hasResults[g.span(n).End] = n.Type.Results != nil
		case *ast.FuncLit:
			g.hasResults[g.span(n).End] = n.Type.Results != nil
		case *ast.ReturnStmt:
			g.noteResults(n, stack)
		case *ast.Ident:
			g.noteUse(n, stack[len(stack)-1], names)
		}
		if e, ok := n.(ast.Expr); ok {
			g.exprs[g.span(e)] = e
		}
		return true
	})
	c.AllowsArithmetic, c.AllowsConstant, c.AllowsRemoval, c.Result = g.allowsArithmetic, g.allowsConstant, g.allowsRemoval, g.result
}

// isTooDeep reports a declaration whose types would take time by the square of its depth. The rules then guess them.
func isTooDeep(d ast.Decl) (deep bool) {
	ast.PreorderStack(d, nil, func(_ ast.Node, stack []ast.Node) bool {
		deep = deep || len(stack) > 10*syntax.MaxDepth
		return !deep
	})
	return deep
}

func (g *checker) span(n ast.Node) syntax.Span {
	return syntax.Span{Start: int(n.Pos() - g.base), End: int(n.End() - g.base)}
}

func (g *checker) noteResults(ret *ast.ReturnStmt, stack []ast.Node) {
	var signature *ast.FuncType
	for _, n := range stack {
		switch n := n.(type) {
		case *ast.FuncDecl:
			signature = n.Type
		case *ast.FuncLit:
			signature = n.Type
		}
	}
	if len(ret.Results) == 0 || signature.Results.NumFields() != len(ret.Results) {
		return
	}
	rest := ret.Results
	for _, field := range signature.Results.List {
		for range max(1, len(field.Names)) {
			g.results[g.span(rest[0])], rest = field.Type, rest[1:]
		}
	}
}

func (g *checker) noteUse(id *ast.Ident, parent ast.Node, names map[any]*syntax.Span) {
	if assign, ok := parent.(*ast.AssignStmt); ok && id.Pos() < assign.TokPos {
		return
	}
	var key any
	switch object := g.info.Uses[id].(type) {
	case *types.Var:
		if object.Kind() == types.LocalVar {
			key = object.Pos() // shared by the variables of a type switch's clauses
		}
	case *types.Label:
		key = object.Pos()
	case *types.PkgName, nil:
		// A package whose name differs from its path's last element does not resolve.
		if selector, ok := parent.(*ast.SelectorExpr); ok && selector.X == id {
			key = id.Name
		}
	}
	if key == nil {
		return
	}
	at := g.span(id)
	if names[key] == nil {
		names[key] = &syntax.Span{Start: at.Start}
	}
	names[key].End = at.End
	g.uses = append(g.uses, use{at.Start, names[key]})
}

func (g *checker) allowsRemoval(n *syntax.Node) bool {
	if n.Is(syntax.Throw, syntax.Return) && n.IsLastOf(syntax.Function) && g.hasResults[n.Enclosing(syntax.Function).End] {
		return false
	}
	for i := sort.Search(len(g.uses), func(i int) bool { return g.uses[i].at >= n.Start }); i < len(g.uses) && g.uses[i].at < n.End; i++ {
		if all := g.uses[i].all; n.Start <= all.Start && all.End <= n.End {
			return false
		}
	}
	return true
}

func (g *checker) typeOf(n *syntax.Node) types.TypeAndValue {
	if n == nil {
		return types.TypeAndValue{}
	}
	return g.info.Types[g.exprs[n.Span]]
}

func classOfType(t types.Type) builtin.Class {
	if t == nil {
		return builtin.Unknown
	}
	basic, ok := t.Underlying().(*types.Basic)
	switch {
	case !ok:
		return builtin.Unknown
	case basic.Info()&types.IsNumeric != 0:
		return builtin.Numeric
	case basic.Info()&types.IsString != 0:
		return builtin.Sequence
	case basic.Info()&types.IsBoolean != 0:
		return builtin.Boolean
	}
	return builtin.Unknown
}

func (g *checker) allowsArithmetic(n *syntax.Node, op string) bool {
	left, right := n.Operands()
	l, r := g.typeOf(left), g.typeOf(right)
	if op == "-" {
		kind := max(classOfType(l.Type), classOfType(r.Type))
		if kind == builtin.Unknown {
			kind = g.guess(n)
		}
		if kind != builtin.Numeric {
			return false
		}
	}
	if r.Value != nil && isReal(r.Value) && op == "/" && constant.Sign(r.Value) == 0 {
		return false
	}
	if l.Value == nil || r.Value == nil || !isReal(l.Value) || !isReal(r.Value) {
		return true
	}
	if g.inLabel(n) {
		return false
	}
	// A constant that becomes zero or negative may be a divisor, a size or unsigned.
	switch op {
	case "-", "/":
		return constant.Compare(l.Value, token.GTR, r.Value)
	case ">>", "<<", "&":
		return false
	}
	return !strings.Contains(g.file.Text(n), "<<")
}

func isReal(v constant.Value) bool { return v.Kind() == constant.Int || v.Kind() == constant.Float }

// inLabel reports whether n is part of a case's constant, which must differ from the other cases'.
func (g *checker) inLabel(n *syntax.Node) bool {
	for n.Parent.Is(syntax.Binary, syntax.Paren, syntax.Unary) && g.typeOf(n.Parent).Value != nil {
		n = n.Parent
	}
	return n.Parent.Is(syntax.Case) || n.Parent.Is(syntax.Pair) && n.Role == syntax.Left
}

func (g *checker) allowsConstant(n *syntax.Node, text string) bool {
	parent := n.Parent
	switch {
	case g.inLabel(n), parent.Is(syntax.Binary) && g.file.Operator(parent) == "<<" && g.typeOf(parent).Value != nil:
		return false
	case parent.Is(syntax.Call) && strings.HasPrefix(g.file.CalleeName(parent), "strconv."):
		return g.file.Text(n) != "10" && g.file.Text(n) != "32" && g.file.Text(n) != "64" // the usual base and bit sizes
	case parent.Is(syntax.Index):
		if t := g.typeOf(parent.Children[0]).Type; t != nil {
			array, ok := t.Underlying().(*types.Array)
			return !ok || constant.Compare(constant.MakeFromLiteral(text, token.INT, 0), token.LSS, constant.MakeInt64(array.Len()))
		}
	case parent.Is(syntax.Variable):
		// Two constants of an enumeration with one value would be duplicate cases.
		next := parent.Next()
		return n.Is(syntax.Bool) || next == nil || g.file.Text(next.Child(syntax.Value)) != text
	}
	return true
}

func (g *checker) result(value *syntax.Node) (builtin.Class, string) {
	declared := g.results[value.Span]
	switch declared := declared.(type) {
	case nil:
		return builtin.Unknown, ""
	case *ast.StarExpr, *ast.MapType, *ast.FuncType, *ast.ChanType, *ast.InterfaceType:
		return builtin.Unknown, "nil"
	case *ast.ArrayType:
		if declared.Len == nil {
			return builtin.Unknown, "nil"
		}
	case *ast.Ident:
		if declared.Name == "error" {
			return builtin.Failure, "nil"
		}
	case *ast.SelectorExpr:
		if declared.Sel.Name == "Duration" {
			return builtin.Numeric, "0"
		}
	}
	t := g.info.Types[declared].Type
	kind, constantValue := classOfType(t), g.typeOf(value).Value
	switch _, isParameter := t.(*types.TypeParam); {
	case kind == builtin.Numeric && (constantValue == nil || constantValue.String() != "0"):
		return kind, "0"
	case kind == builtin.Sequence:
		return kind, `""`
	case t != nil && !isParameter && types.IsInterface(t):
		return kind, "nil"
	}
	return kind, ""
}
