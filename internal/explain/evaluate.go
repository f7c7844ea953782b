package explain

import (
	"go/constant"
	"go/token"
	"strings"

	"cerebrum/internal/operator/builtin"
	"cerebrum/internal/syntax"
)

// evaluation works an expression out from the values that were logged for its parts.
type evaluation struct {
	file  *syntax.File
	typed bool
	// logged is by the code of each watched part, and has missing for those that this pass did not come to.
	logged map[string]value
	// ahead is set for a mutant, which may come to an operation that the original skipped. Its parts may be known from elsewhere.
	ahead bool
}

func codeOf(f *syntax.File, n *syntax.Node) string {
	return strings.Join(strings.Fields(f.Text(n)), " ")
}

func isSigned(f *syntax.File, n *syntax.Node) bool {
	return n.Is(syntax.Unary) && len(n.Children) > 0 && f.Src[n.Start] == '-'
}

// isOperation reports an expression whose value follows from those of its children.
func isOperation(f *syntax.File, n *syntax.Node) bool {
	return n.Is(syntax.Binary, syntax.Not, syntax.Ternary) && len(n.Children) > 0 || n.Is(syntax.Paren) && len(n.Children) == 1 || isSigned(f, n)
}

func (e evaluation) of(n *syntax.Node) value {
	if n = n.Inner(); n == nil {
		return opaque
	}
	code := codeOf(e.file, n)
	if v, watched := e.logged[code]; watched && (v != missing || !e.ahead || !isOperation(e.file, n)) {
		return v
	} else if v := literal(e.file, n, e.typed); v != missing {
		return v
	}
	switch {
	case code == "true as boolean" || code == "false as boolean":
		return truth(code[0] == 't')
	case !isOperation(e.file, n):
		return opaque
	case isSigned(e.file, n):
		return e.apply("-", "#0", e.of(n.Last()))
	case n.Is(syntax.Not):
		return e.choose(n.Last(), func(holds bool, _ value) value { return truth(!holds) })
	case n.Is(syntax.Ternary):
		return e.choose(n.Child(syntax.Condition), func(holds bool, _ value) value {
			return e.of(n.Child(map[bool]syntax.Role{true: syntax.Body, false: syntax.Alternative}[holds]))
		})
	case builtin.IsLogical(e.file, n):
		return e.choose(n.Children[0], func(holds bool, left value) value {
			if holds != isAnd(e.file, n) {
				return left
			}
			return e.of(n.Last())
		})
	}
	return e.chain(n)
}

// reaches says whether the right side of an and or an or is worked out.
func (e evaluation) reaches(n *syntax.Node) value {
	if !builtin.IsLogical(e.file, n) {
		return opaque
	}
	return e.choose(n.Children[0], func(holds bool, _ value) value { return truth(holds == isAnd(e.file, n)) })
}

func isAnd(f *syntax.File, n *syntax.Node) bool {
	return f.Operator(n) == "&&" || f.Operator(n) == "and"
}

// choose goes on by whether a condition holds.
func (e evaluation) choose(condition *syntax.Node, next func(holds bool, v value) value) value {
	v := e.of(condition)
	if holds, known := v.holds(); known {
		return next(holds, v)
	} else if v == missing {
		return missing
	}
	return opaque
}

var negations = map[string]string{"==": "!=", "!=": "==", "===": "!==", "!==": "===", "is": "is not", "is not": "is", "in": "not in", "not in": "in"}

// chain takes one operator, or Python's several comparisons.
func (e evaluation) chain(n *syntax.Node) (v value) {
	parts := n.Children
	if len(parts) < 3 || len(parts)%2 == 0 {
		return opaque
	}
	for i := 1; i < len(parts) && v != truth(false) && v != opaque; i += 2 {
		op := codeOf(e.file, parts[i])
		if opposite := e.logged[codeOf(e.file, parts[i-1])+" "+negations[op]+" "+codeOf(e.file, parts[i+1])]; opposite.kind() == boolean {
			holds, _ := opposite.holds()
			v = truth(!holds)
		} else if v = e.apply(op, e.of(parts[i-1]), e.of(parts[i+1])); v == missing {
			break
		}
	}
	return v
}

var (
	orderings  = map[string]token.Token{"<": token.LSS, "<=": token.LEQ, ">": token.GTR, ">=": token.GEQ}
	arithmetic = map[string]token.Token{"+": token.ADD, "-": token.SUB, "*": token.MUL, "/": token.QUO}
	onWhole    = map[string]token.Token{"&": token.AND, "|": token.OR, "^": token.XOR, "%": token.REM, "//": token.QUO_ASSIGN, "<<": token.SHL, ">>": token.SHR}
)

func (e evaluation) apply(op string, a, b value) value {
	switch {
	case a == missing || b == missing:
		return missing
	case negations[op] != "" && !strings.HasSuffix(op, "in"):
		// A loose comparison converts its sides.
		loose := len(op) == 2 && op != "is" && !e.typed && (a.kind() != b.kind() && a.kind() != null && b.kind() != null || a.kind() == null && b.kind() == null && a != b)
		if equal, known := a.equals(b); known && !loose {
			return truth(equal == (op[0] == '=' || op == "is"))
		}
	case a.kind() == text && b.kind() == text && orderings[op] != 0 && !strings.Contains(string(a+b), `\`):
		inside := func(v value) constant.Value { return constant.MakeString(string(v[:len(v)-1])) }
		return truth(constant.Compare(inside(a), orderings[op], inside(b)))
	case a.kind() == number && b.kind() == number && (orderings[op] != 0 || !isInfinite(a) && !isInfinite(b)):
		return e.calculate(op, a.number(), b.number())
	}
	return opaque
}

func (e evaluation) calculate(op string, a, b constant.Value) value {
	const widest = 64
	whole := a.Kind() == constant.Int && b.Kind() == constant.Int
	switch {
	case a.Kind() == constant.Unknown || b.Kind() == constant.Unknown:
	case orderings[op] != 0:
		return truth(constant.Compare(a, orderings[op], b))
	case constant.Sign(b) == 0 && (op == "/" || op == "//" || op == "%"):
	case op == "/" && whole && e.typed:
		return fromNumber(constant.BinaryOp(a, token.QUO_ASSIGN, b))
	case arithmetic[op] != 0:
		return fromNumber(constant.BinaryOp(a, arithmetic[op], b))
	case !whole || constant.Sign(a) < 0 || constant.Sign(b) < 0: // Languages differ on these.
	case op == "<<" || op == ">>":
		if by, exact := constant.Uint64Val(b); exact && by < widest {
			return fromNumber(constant.Shift(a, onWhole[op], uint(by)))
		}
	case onWhole[op] != 0:
		return fromNumber(constant.BinaryOp(a, onWhole[op], b))
	}
	return opaque
}
