// Package lang says what a language is to Cerebrum. Each directory below holds one Language, with all
// that is known of it, and package all lists them. docs/languages.md shows how to add one.
//
// The packages syntax, builtin and preset are mechanisms that know no language. Install hands each its
// part of every Language before main starts, and nothing changes after that. A program or a test gets
// the languages by importing package all; without them, those packages panic.
//
// A tree-sitter grammar needs cgo, so it lies in a file with that build tag, whose init sets Syntax.Parse.
package lang

import (
	"cmp"
	"regexp"

	"cerebrum/internal/operator/builtin"
	"cerebrum/internal/preset"
	"cerebrum/internal/syntax"
)

// Language is all that Cerebrum knows of one language. Only Name is required.
type Language struct {
	// Name is in lower case. If chroma has a lexer for the language, it is that lexer's name.
	Name string
	// Extensions, each with its dot, are those of its files. The patterns of chroma's lexer count too.
	Extensions []string
	// Syntax says how its files are read.
	Syntax syntax.Profile
	// Rules says how the built-in rules change them.
	Rules builtin.Dialect
	// Preset says how its projects are laid out, built and tested.
	Preset preset.Ecosystem
	// NewTests says how `kill` adds a test to one of its files.
	NewTests NewTests
	// Rewrites says which harmless edits `grade` may make.
	Rewrites Rewrites
	// Watch says how the values of its expressions are recorded, in order to explain a survivor.
	Watch Watch
	// IsPublic reports whether other code may call a function of a file. If it is nil, any may be.
	IsPublic func(f *syntax.File, name string) bool
	// LeavesNoRecord reports whether tests can depend on a file, of any language, that compiles to no
	// code of its own, so that no coverage tool lists it.
	LeavesNoRecord func(f *syntax.File) bool
}

// NewTests is how a model's test goes into a file. With the zero value it goes at the end, after a
// blank line, and its imports go below the file's own.
type NewTests struct {
	// Name matches that of a function which is a test. If it is nil, one starts with "test".
	Name *regexp.Regexp
	// InClass says that a test file holds one class, inside which a new test goes.
	InClass bool
	// TwoBlankLines says that so many go before it.
	TwoBlankLines bool
	// Format lays out code, where the language has one format.
	Format func(code string) string
	// Header returns what must go before a test's code for it to parse by itself.
	Header func(code string) string
	// Imports places a test's import statements.
	Imports func(f *syntax.File, imports []string) []syntax.Insertion
	// HasSideEffect reports whether a top-level call acts on something that all tests share.
	HasSideEffect func(call string) bool
	// Bindings gives, for each name that an import statement binds, what it stands for. It is needed
	// only where the language does not refuse a second meaning by itself. "*" stands for any name.
	Bindings func(statement string) map[string]string
}

// Rewrites is what is known to keep the behaviour of code. With the zero value only comments change.
type Rewrites struct {
	// Code says that comparisons may be mirrored, an if inverted and a local renamed. That does not hold
	// where one operand decides what a comparison means, as in C++ and Ruby.
	Code bool
	// SnakeCase says that the words of a name are joined by underscores.
	SnakeCase bool
	// Docstrings says that a string which stands alone is prose.
	Docstrings bool
	// Indented says that a block is made by its indentation.
	Indented bool
	// AssignmentDeclares says that a local is declared by assigning to it.
	AssignmentDeclares bool
	// UnbracketedConditions says that an if needs no parentheses.
	UnbracketedConditions bool
	// Formatter gives the command by which a project lays out a file, from its standard input to its output, or "". The file is named from the module's root.
	Formatter func(project preset.Dir, file string) string
	// WholeFile says that the parser needs a file's head, and is quick enough to read all of it each time.
	WholeFile bool
}

// Watch has a language's code report values. With the zero value it cannot. docs/languages.md gives the log's format.
type Watch struct {
	// Call names a function that takes a site, a slot and a value, logs them, and returns the value.
	Call string
	// Supply gives the files that declare it for a source which has been rewritten as text, with that source among
	// them. It returns nil if that cannot be done. read gives a file of the repository, or nil.
	Supply func(f *syntax.File, text []byte, log string, read func(name string) []byte) map[string][]byte
	// Typed says that a name may be a constant with no type of its own, that reading a field runs no code, and that whole
	// numbers divide to whole numbers. Call then takes further values, for the slots that follow.
	Typed bool
	// Patterns says how it spells regular expressions.
	Patterns Patterns
}

// Patterns lets both versions of a regular expression be tried on the texts that tests give it. With the zero value they are not.
type Patterns struct {
	// Literal matches the code that makes one. Its first group is the source, and any second the flags.
	Literal *regexp.Regexp
	// Methods matches those of its methods whose first argument is the text. TextMethods are the text's own that take it first.
	Methods     *regexp.Regexp
	TextMethods []string
	// AtStart is the method that only matches at the start of a text.
	AtStart string
	// Unicode says that its classes, such as \w, hold more than ASCII.
	Unicode bool
	// Shared reports whether other files may use a name of this one.
	Shared func(f *syntax.File, name string) bool
}

// installed is filled by Install before main starts, and is only read after that.
var installed = map[string]*Language{}

// Named returns the language that syntax.Language gives that name, or one of which nothing is known.
func Named(name string) *Language {
	syntax.RequireLanguages()
	return cmp.Or(installed[name], &Language{Name: name})
}

// LeavesNoRecord asks that of every language.
func LeavesNoRecord(f *syntax.File) bool {
	for _, l := range installed {
		if l.LeavesNoRecord != nil && l.LeavesNoRecord(f) {
			return true
		}
	}
	return false
}

// Install makes the languages known. Only package all calls it.
func Install(languages ...Language) {
	for _, l := range languages {
		if installed[l.Name] != nil {
			panic("two languages are named " + l.Name)
		}
		installed[l.Name] = &l
		syntax.Register(l.Name, l.Extensions, l.Syntax)
		builtin.Register(l.Name, l.Rules)
		preset.Register(l.Name, l.Extensions, l.Preset)
	}
}
