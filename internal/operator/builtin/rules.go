package builtin

import (
	"slices"

	"cerebrum/internal/mutant"
	"cerebrum/internal/syntax"
)

// rule plants one kind of bug.
type rule struct {
	name     string
	kind     mutant.Type
	severity mutant.Severity
	apply    func(s *source, n *syntax.Node) []Change
	// counterparts are the mutators of StrykerJS, Stryker.NET and go-mutesting that plant the same kind
	// of bug. A comment that switches off one of them switches off the rule.
	counterparts string
	// summary, spares and example make the rule's entry in docs/rules.md. The example is the body
	// of a Go function.
	summary, spares, example string
}

// rules is in order of how much a survivor tells, which is the order of mutants within a line.
var rules = []rule{
	{
		name: "boundary-shift", kind: mutant.Boundary, severity: mutant.Medium, apply: shiftBoundary,
		counterparts: "EqualityOperator Equality expression/comparison",
		summary:      "Swaps `<` with `<=`, and `>` with `>=`.",
		spares:       "A minimum, a maximum or a clamp, where both sides give the same value at the boundary.",
		example:      "if a >= 100 { use(a) }",
	},
	{
		name: "swallowed-error", kind: mutant.Exception, severity: mutant.High, apply: swallowError,
		counterparts: "ConditionalExpression BlockStatement Block Statement branch/if",
		summary:      "Returns `nil` for an error, deletes a `raise`, `throw` or `panic`, drops the `?` after a Rust call, or disables a check that does nothing but fail. In C that is one that ends in `return -1`, `return err` or `goto fail`.",
		spares:       "`raise NotImplementedError`, and a `panic` or `throw` that the compiler needs in place of a `return`.",
		example:      "if err := save(a); err != nil { return 0, err }",
	},
	{
		name: "guard-deletion", kind: mutant.Conditional, severity: mutant.High, apply: deleteGuard,
		counterparts: "ConditionalExpression BlockStatement Block branch/if",
		summary:      "Disables an `if` that has no `else` and ends by leaving the function or the loop.",
		spares:       "A condition that binds a name.",
		example:      "if a == b { return 1, nil }",
	},
	{
		name: "and-or-swap", kind: mutant.Logic, severity: mutant.Medium, apply: swapAndOr,
		counterparts: "LogicalOperator Logical expression/remove",
		summary:      "Swaps logical and with logical or.",
		spares:       "A swap that makes the condition constant, as in `x == 1 && x == 2`.",
		example:      "use(a > 0 && b > 0)",
	},
	{
		name: "arithmetic-replacement", kind: mutant.Arithmetic, severity: mutant.High, apply: replaceArithmetic,
		counterparts: "ArithmeticOperator AssignmentOperator UpdateOperator Arithmetic Assignment Update Bitwise arithmetic/base arithmetic/bitwise arithmetic/assign_invert arithmetic/assignment",
		summary:      "Swaps `+` with `-`, `*` with `/`, `<<` with `>>`, `&` with `|` and `++` with `--`, and turns `%` into `*`. Assignments such as `+=` change in the same way.",
		spares:       "Operators on strings and lists, adding 0, multiplying by 1, and the step of a loop.",
		example:      "use(a + b)",
	},
	{
		name: "condition-forcing", kind: mutant.Conditional, severity: mutant.Medium, apply: forceCondition,
		counterparts: "ConditionalExpression Conditional branch/if branch/else",
		summary:      "Makes the condition of an `if` or of a conditional expression always false, and always true.",
		spares:       "Loops, guards (which have their own rules), and a condition that binds a name.",
		example:      "if ready(a) { use(b) }",
	},
	{
		name: "relational-replacement", kind: mutant.Conditional, severity: mutant.Medium, apply: replaceRelation,
		counterparts: "EqualityOperator Equality conditional/negated",
		summary:      "Turns a comparison into its opposite: `==` into `!=`, `<` into `>=`, `in` into `not in`, `is` into `is not`.",
		spares:       "A whole condition that is also forced both ways, since a test that kills either of those kills this one.",
		example:      "use(a == b)",
	},
	{
		name: "condition-negation", kind: mutant.Conditional, severity: mutant.Medium, apply: negateCondition,
		counterparts: "BooleanLiteral ConditionalExpression Boolean conditional/negated",
		summary:      "Negates a condition, or drops a negation.",
		spares:       "Comparisons, conditions joined by and or or, and a whole condition that is also forced both ways.",
		example:      "for ready(a) { use(b) }",
	},
	{
		name: "return-value", kind: mutant.ReturnValue, severity: mutant.High, apply: changeReturn,
		counterparts: "BlockStatement Block",
		summary:      "Returns the opposite truth value, or an empty value: `0`, `\"\"`, `nil`, `None`, `NULL` or `undefined`.",
		spares:       "The placeholder values that Go returns beside an error, and a Go slice that is empty already.",
		example:      "return a, nil",
	},
	{
		name: "statement-deletion", kind: mutant.Other, severity: mutant.Medium, apply: deleteStatement,
		counterparts: "BlockStatement Block Statement statement/remove",
		summary:      "Deletes a call, an assignment, a `defer`, a `break`, a `continue` or an early `return` in a function.",
		spares:       "A name's first assignment, the only statement of an `if` without `else`, a jump that changes nothing, a loop's counter, taking or releasing a lock in Go, Java or C, and C's `free`.",
		example:      "use(a)",
	},
	{
		name: "dropped-call", kind: mutant.Logic, severity: mutant.Medium, apply: dropCall,
		counterparts: "MethodExpression",
		summary:      "Drops a call that only tidies a value: one that trims it, changes its case, sorts it, copies it or takes its sign away. It is for Go, Python, JavaScript and TypeScript.",
		spares:       "A call whose result is not used.",
		example:      "use(strings.ToLower(strings.TrimSpace(name)))",
	},
	{
		name: "loosened-pattern", kind: mutant.Logic, severity: mutant.Medium, apply: loosenPattern,
		counterparts: "Regex",
		summary:      "Drops the `^` at the start of a regular expression, or the `$` at its end. It is for the same languages.",
		spares:       "A `^` in Python, where `match` needs none, and an anchor beside `.*`.",
		example:      "use(regexp.MustCompile(`^v\\d+$`))",
	},
	{
		name: "dropped-clause", kind: mutant.Logic, severity: mutant.Medium, apply: dropClause,
		counterparts: "ConditionalExpression LogicalOperator expression/remove",
		summary:      "Drops one side of a logical and or or. It is for the same languages.",
		spares:       "A default such as `x || \"\"`, and a clause that only guards the next, as in `x && x.ready`.",
		example:      "if a > 0 && b > 0 { use(a) }",
	},
	{
		name: "constant-change", kind: mutant.Other, severity: mutant.Low, apply: changeConstant,
		counterparts: "numbers/incrementer numbers/decrementer",
		summary:      "Moves a decimal number by one, or flips a boolean.",
		spares:       "Strings, `case` labels, keys, hexadecimal and octal numbers, a move that repeats the boundary shift, a `-1` that is passed or returned as a signal, and the `0` in `x || 0`.",
		example:      "use(a, 30)",
	},
}

// Names lists the rules.
func Names() (names []string) {
	for _, r := range rules {
		names = append(names, r.name)
	}
	return append(names, UndoRule)
}

// rankOf is a rule's place in the table. Only a mistake in a language's own code can make it panic.
func rankOf(name string) int {
	rank := slices.IndexFunc(rules, func(r rule) bool { return r.name == name })
	if rank < 0 {
		panic("no built-in rule is named " + name)
	}
	return rank
}
