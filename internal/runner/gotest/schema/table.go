package schema

import (
	"bytes"
	"go/ast"
	"go/types"
	"slices"
)

// usersOf lists the functions that use a table: a private variable that is set to plain data. Every
// test runs its initializer, and only those that pass through these can see a change to it. ok is
// false if the variable is no such table, or if other code may use it.
func (p *Package) usersOf(f *file, spec *ast.ValueSpec) (users []*ast.FuncDecl, ok bool) {
	name := spec.Names[0]
	if len(spec.Names) > 1 || name.IsExported() || bytes.Contains(p.config.Tests, []byte(name.Name)) || !f.isData(spec) {
		return nil, false
	}
	for _, other := range p.files {
		for _, unit := range units(other.ast) {
			if !other.uses(unit, f.info.Defs[name]) {
				continue
			}
			fn, _ := unit.(*ast.FuncDecl)
			if fn == nil || fn.Body == nil || other.frozen {
				return nil, false
			}
			users = append(users, fn)
		}
	}
	return users, true
}

// isData reports whether code calls nothing. A conversion is no call.
func (f *file) isData(code ast.Node) bool {
	for n := range ast.Preorder(code) {
		if call, ok := n.(*ast.CallExpr); ok && !f.info.Types[call.Fun].IsType() {
			return false
		}
	}
	return true
}

func (f *file) uses(code ast.Node, object types.Object) bool {
	for n := range ast.Preorder(code) {
		if id, ok := n.(*ast.Ident); ok && f.info.Uses[id] == object {
			return true
		}
	}
	return false
}

// watch holds the probes that tell which tests can see a change to a table.
type watch struct {
	// users gives the probe at the start of each function that uses a table.
	users map[ast.Node]int
	// lookups are the probes around the indexes of tables that are only ever looked up in.
	lookups map[*file][]*junction
	// reach gives the probes that a test must pass to see a mutant.
	reach map[*Mutant][]int
}

// watchTables numbers the probes of the mutated tables from *next on.
func (p *Package) watchTables(mutants []*Mutant, next *int) watch {
	w := watch{map[ast.Node]int{}, map[*file][]*junction{}, map[*Mutant][]int{}}
	reachOf := map[ast.Node]func(span) []int{}
	for _, m := range mutants {
		if !m.Placed() || !m.places[0].constant {
			continue
		}
		if reachOf[m.unit] == nil {
			reachOf[m.unit] = w.add(p, p.file(m.File), m.unit.(*ast.ValueSpec), next)
		}
		w.reach[m] = reachOf[m.unit](m.places[0].span)
	}
	return w
}

// add watches one variable. It returns the reach of a change to a part of it, which is nil if any
// test may see that.
func (w watch) add(p *Package, f *file, spec *ast.ValueSpec, next *int) func(span) []int {
	users, ok := p.usersOf(f, spec)
	if !ok {
		return func(span) []int { return nil }
	}
	if items, lookups := p.lookupsOf(f, spec); lookups != nil {
		first := *next
		*next += len(items)
		for other, indexes := range lookups {
			for _, index := range indexes {
				w.lookups[other] = append(w.lookups[other], &junction{site: site{value, index}, probe: first, items: len(items)})
			}
		}
		return func(changed span) []int {
			return []int{first + slices.IndexFunc(items, func(item ast.Expr) bool { return f.span(item).holds(changed) })}
		}
	}
	probes := []int{}
	for _, fn := range users {
		if w.users[fn] == 0 {
			w.users[fn], *next = *next, *next+1
		}
		probes = append(probes, w.users[fn])
	}
	return func(span) []int { return probes }
}

// mostItems bounds the probes of one table, since every process is given a count for each.
const mostItems = 4096

// lookupsOf finds the index in every use of a table. It returns nil unless the table is a plain list,
// and is used in no other way than as table[i].
func (p *Package) lookupsOf(f *file, spec *ast.ValueSpec) (items []ast.Expr, lookups map[*file][]span) {
	list, _ := spec.Values[0].(*ast.CompositeLit)
	keyed := func(e ast.Expr) bool { _, ok := e.(*ast.KeyValueExpr); return ok }
	if list == nil || len(list.Elts) > mostItems || slices.ContainsFunc(list.Elts, keyed) {
		return nil, nil
	}
	table, plain := f.info.Defs[spec.Names[0]], true
	lookups = map[*file][]span{}
	for _, other := range p.files {
		ast.PreorderStack(other.ast, nil, func(n ast.Node, stack []ast.Node) bool {
			if id, ok := n.(*ast.Ident); ok && other.info.Uses[id] == table {
				lookup, _ := stack[len(stack)-1].(*ast.IndexExpr)
				// A probe is a call, and beside another call it could change the order of evaluation.
				plain = plain && lookup != nil && lookup.X == n && other.info.Types[lookup.Index].Value == nil &&
					other.isData(evaluatedWith(stack)) && p.spell(other, n.Pos(), types.Typ[types.Int]) != ""
				if plain {
					lookups[other] = append(lookups[other], other.span(lookup.Index))
				}
			}
			return plain
		})
	}
	if !plain {
		return nil, nil
	}
	return list.Elts, lookups
}

// evaluatedWith returns the whole expression or simple statement that the last of the nodes is part of.
func evaluatedWith(stack []ast.Node) ast.Node {
	for i, n := range slices.Backward(stack) {
		switch n.(type) {
		case ast.Expr:
		case *ast.AssignStmt, *ast.ReturnStmt, *ast.SendStmt, *ast.ValueSpec:
			return n
		default:
			return stack[i+1]
		}
	}
	return nil
}
