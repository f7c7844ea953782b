package builtin

import (
	"regexp"

	"cerebrum/internal/syntax"
)

// Dialect is how a language spells what the rules read and write. The zero value suits any language
// that has no parser: it changes operators and constants, and leaves conditions and statements whole.
type Dialect struct {
	// Data says that the language is one of data, markup or prose. NoRules says that it holds programs
	// whose signs the rules would misread.
	Data, NoRules bool
	// Logic lets the rules force and negate conditions.
	Logic Logic
	// Null is the empty value that any function may return.
	Null string
	// Tokens serves where no parser reads a file. The fields after it serve where one does.
	Tokens Tokens

	// Nothing stands in for a deleted statement.
	Nothing string
	// Disabled is a format for a statement that must stay in sight of the compiler, but never run.
	Disabled string
	// FallThrough stands in for the statement that ended a case.
	FallThrough string
	// Groups says that the compiler wants parentheses where && meets ||, or & meets |.
	Groups bool
	// Bitwise says that & and | work on numbers, rather than mostly on sets and types.
	Bitwise bool
	// Declares says that a variable is declared apart from assigning to it.
	Declares bool
	// BreaksItself says that a case ends without a break, and FallsThrough that it needs one. With
	// neither, a break in a case leaves the loop around it.
	BreaksItself, FallsThrough bool
	// BareConditions says that the compiler warns of parentheses around a condition, and BareCalls that
	// a call needs none around its arguments.
	BareConditions, BareCalls bool
	// GenericCasts says that a < after a cast starts the arguments of its type.
	GenericCasts bool
	// Narrows says that a condition narrows the types in its branch.
	Narrows bool
	// ShiftAppends says that << mostly appends.
	ShiftAppends bool
	// Failing matches the statements, other than a throw, that report an error.
	Failing *regexp.Regexp
	// Effect matches the statements that do something, though they are no call or assignment.
	Effect *regexp.Regexp
	// Essential matches the calls whose deletion could only crash or hang.
	Essential *regexp.Regexp
	// TidyingMethod matches the names of the methods, and TidyingFunction those of the functions, that return their
	// receiver or their first argument in a tidier form.
	TidyingMethod, TidyingFunction *regexp.Regexp
	// DropsClauses says that a side of an and or an or can be left out.
	DropsClauses bool
	// Pattern matches a regular expression, or the call that compiles one, from its start to its end. Its groups are the anchors that it has there.
	Pattern *regexp.Regexp
	// Check amends the Checker of one file with what the language's compiler would refuse.
	Check func(c *Checker)
	// Extend adds, by a rule's name, the changes that only this language has.
	Extend map[string]func(c *Checker, n *syntax.Node) []Change
}

// Logic holds a language's words for truth. Not includes any space that must follow it.
type Logic struct{ And, Or, Not, True, False string }

// CLogic is that of most languages that descend from C, and NumberLogic that of those without booleans.
var (
	CLogic      = Logic{And: "&&", Or: "||", Not: "!", True: "true", False: "false"}
	NumberLogic = Logic{And: "&&", Or: "||", Not: "!", True: "1", False: "0"}
)

// always and never go before a condition to force it. The condition stays, so that the names in it
// are still used.
func (l Logic) always() string { return l.True + " " + l.Or + " " }
func (l Logic) never() string  { return l.False + " " + l.And + " " }

// Tokens is what the token rules need to know beyond that.
type Tokens struct {
	// Equal and Unequal are the comparisons, where they are not == and !=.
	Equal, Unequal string
	// Identity says that there are === and !== too.
	Identity bool
	// Prefix says that an operator comes first, and Tight that it needs no spaces to be one.
	Prefix, Tight bool
	// ConditionEnd matches what follows the condition of an "if". Without it, a condition is in parentheses.
	ConditionEnd *regexp.Regexp
	// Deletable matches the lines within a function that may be deleted, unless Kept does too. Blank replaces
	// one, and is "{}" if it is not set. docs/languages.md says how a function is found.
	Deletable, Kept *regexp.Regexp
	Blank           string
	// Commands says that the language is a shell's: a condition is a list of commands, a status other
	// than 0 is an error, and the statements outside functions count too.
	Commands bool
	// Change, if set, takes the place of the rules for the single tokens of a line.
	Change func(l *Line)
}

// CallLine is a pattern for a line that starts with a call.
const CallLine = `^(await )?[$@]?[A-Za-z_]([\w.:$]|->)*\(.*\)`

// CallStatement suits Tokens.Deletable, and OpenBrace Tokens.ConditionEnd.
var (
	CallStatement = regexp.MustCompile(CallLine + `;$`)
	OpenBrace     = regexp.MustCompile(`\s*\{$`)
)

// dialects is filled by Register before main starts, and is only read after that.
var dialects = map[string]Dialect{}

// Register adds a language. Only lang.Install calls it.
func Register(language string, d Dialect) {
	for name := range d.Extend {
		rankOf(name) // It refuses a name that no rule has.
	}
	dialects[language] = d
}
