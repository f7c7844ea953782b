package explain

import (
	"go/constant"
	"go/token"
	"math"
	"strconv"
	"strings"

	"cerebrum/internal/syntax"
)

// value is as the log has it: a letter for its kind, and then its text.
type value string

// The kinds.
const (
	null    = '0'
	boolean = '?'
	number  = '#'
	text    = '"'
	// Of any other value only the type is known, and perhaps whether it counts as true.
	truthy, falsy, undecided = '+', '-', '~'
)

// missing is the value of an expression that has not been worked out, and opaque that of one which cannot be here.
const missing, opaque value = "", "~"

func (v value) kind() byte {
	if v == missing {
		return 0
	}
	return v[0]
}

func (v value) text() string { return string(v[min(1, len(v)):]) }

func (v value) isPlain() bool { return v != missing && strings.IndexByte(`0?#"`, v.kind()) >= 0 }

func truth(holds bool) value { return value("?" + strconv.FormatBool(holds)) }

// holds reports whether it counts as true, if that is known.
func (v value) holds() (holds, known bool) {
	switch v.kind() {
	case null, falsy:
		return false, true
	case truthy:
		return true, true
	case boolean:
		return strings.EqualFold(v.text(), "true"), true
	case number:
		n := v.number()
		return constant.Sign(n) != 0, n.Kind() != constant.Unknown
	case text:
		return len(strings.TrimPrefix(v.text(), "b")) > len(`""`), true
	}
	return false, false
}

// number is unknown for NaN. Infinity is a number beyond all that a program can hold.
func (v value) number() constant.Value {
	digits, negative := strings.CutPrefix(v.text(), "-")
	if isInfinite(v) {
		digits = "1e999"
	}
	n := constant.MakeFromLiteral(digits, token.INT, 0)
	if n.Kind() == constant.Unknown {
		n = constant.MakeFromLiteral(digits, token.FLOAT, 0)
	}
	if negative {
		return constant.UnaryOp(token.SUB, n, 0)
	}
	return n
}

func isInfinite(v value) bool { return strings.Contains(strings.ToLower(v.text()), "inf") }

func fromNumber(n constant.Value) value {
	switch f, _ := constant.Float64Val(n); {
	case n.Kind() == constant.Int:
		return value("#" + n.ExactString())
	case n.Kind() == constant.Unknown || math.IsInf(f, 0):
		return opaque
	default:
		return value("#" + strconv.FormatFloat(f, 'e', -1, 64))
	}
}

// equals compares two values strictly, if that can be done.
func (v value) equals(other value) (equal, known bool) {
	a, aKnown := v.holds()
	b, bKnown := other.holds()
	switch {
	case len(v) <= 1 || len(other) <= 1:
		return false, false
	case v.kind() == number && other.kind() == number:
		return constant.Compare(v.number(), token.EQL, other.number()), aKnown && bKnown
	case v.kind() == boolean && other.kind() == boolean:
		return a == b, true
	case v.isPlain() && other.isPlain():
		return v == other, true
	}
	return false, v.kind() == null || other.kind() == null || aKnown && bKnown && a != b
}

// literal gives the value of one, or missing.
func literal(f *syntax.File, n *syntax.Node, typed bool) value {
	code := f.Text(n)
	switch {
	case n.Is(syntax.Null):
		return value("0" + code)
	case n.Is(syntax.Bool):
		return value("?" + code)
	case n.Is(syntax.Number):
		return fromNumber(value("#" + code).number())
	case typed && len(n.Children) == 0 && strings.HasPrefix(code, "'"):
		return fromNumber(constant.MakeFromLiteral(code, token.CHAR, 0))
	case !n.Is(syntax.String):
		return missing
	}
	// Languages escape other characters in ways of their own.
	inside := code[1 : len(code)-1]
	if strings.IndexByte("\"'`", code[0]) >= 0 && !strings.ContainsFunc(inside, func(r rune) bool { return r < ' ' || r > '~' || strings.ContainsRune("\"'\\$", r) }) {
		return value(`""` + inside + `"`)
	}
	if typed {
		return opaque
	}
	return missing
}
