package preset

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"cerebrum/internal/proc"
	"cerebrum/internal/syntax"
)

// Ecosystem is what is known of a language's projects and tools. Every field may be left out. Paths
// are from a module's root, and patterns are regular expressions in which ^ and $ match at line ends.
type Ecosystem struct {
	// Names are the words for it in a config's `language`, besides the language's own name.
	Names []string
	// Extensions are those of a module's source files, if they are not the language's own.
	Extensions []string

	// Markers are the files that mark a project's directory.
	Markers []string
	// StandsAlone reports whether a file that is no marker makes its directory a project.
	StandsAlone func(d Dir, file string) bool
	// Member reports whether a directory with a marker is only a part of a build that starts further
	// up, as a crate of a workspace is. The whole build is one module, so that the tests of every part
	// count for every other.
	Member func(Dir) bool
	// Detect returns the default module for a directory, or false if that is no project with tests. It
	// is asked of each directory with a marker, and of the root even without one.
	Detect func(context.Context, Dir) (Module, bool)
	// CheckManifest says why a marker, given by its base name, does not parse. TOML and XML need none.
	CheckManifest func(name, text string) error

	// Adapt adds to any module what the tools need. own is set if the module is written in the
	// language; a module in another may still call its tools.
	Adapt func(ctx context.Context, s *Setup, own bool)
	// Refuse says why a module's commands must not be run from a copy, once all that it holds is known.
	Refuse func(s *Setup) string
	// Locks are globs for the files on which an install depends, besides the markers.
	Locks []string
	// PathVariables hold lists of paths, which must lead into the copy and not into the checkout.
	PathVariables []string
	// Unit is the directory that tests load as a whole with the files in d, if that is not their project's.
	Unit func(d Dir) Dir
	// Script returns the script of a manifest that a command starts, and whether that is all that it does.
	Script func(d Dir, command string) (script string, alone bool)
	// Threshold shows that a test command fails when coverage falls.
	Threshold Threshold
	// Versions is a command that tells which tools are in force, and Activate prepares its environment.
	// A version manager's program on PATH stays the same when what it starts does not.
	Versions string
	Activate func(ctx context.Context, d Dir, env proc.Env)

	// Tests are patterns for the paths of test code, tried on files with one of the Extensions.
	// TestData are tried on all files.
	Tests, TestData []string
	// Shipped are patterns for directories whose content is source, whatever its names are.
	Shipped []string
	// Support are patterns for what lies among tests and sets them up or feeds them, and Aside for
	// code that ships beside a project and is no part of it.
	Support, Aside []string
	// Vendored names the directories of other people's code, and Untracked what tools install or cache.
	Vendored, Untracked []string
	// Installed names the directories of packages, and Caches those at their top that need no copy.
	Installed, Caches []string
	// Writes gives the caches of each of its programs, by the program's name.
	Writes map[string][]Cache
	// Unneeded are parts of the paths that its programs write to if they can. The sandbox denies those without a word.
	Unneeded []string
	// Code are the extensions that show a project's own code, if they are not the Extensions.
	Code []string
	// Companions are those of the code in other languages that its projects hold beside their source.
	// HoldsCode is false for such a file that has none after all.
	Companions []string
	HoldsCode  func(name string, src []byte) bool
	// Family are the extensions whose files can test each other. TestSuffix ends the name of each
	// file that can hold tests.
	Family     []string
	TestSuffix string
	// Meddling are patterns for test code that reaches beyond its own test.
	Meddling []string

	// CompileFailures are patterns for what a test command prints when it could not compile the code.
	// FILE stands for the mutated file's base name. Anchor each, since test runners indent what a test
	// itself prints. CompileFailure finds the others, for a file with one of the Extensions.
	CompileFailures []string
	CompileFailure  func(output string) (line string)
	// LoadFailures are patterns for a test file that failed before any of its tests ran.
	LoadFailures []string
	// FailedTests are patterns whose first group names a failed test. LeaveOut changes an environment
	// so as to skip tests that the first pattern named.
	FailedTests []string
	LeaveOut    func(env proc.Env, names []string)

	language string
}

// Threshold describes the settings of a coverage tool.
type Threshold struct {
	// Set, Measures and Off are patterns for setting a threshold, and for switching coverage on and off.
	Set, Measures, Off string
	// Settings gives the options that config files add to a test command, and the text of those that
	// may set a threshold.
	Settings func(d Dir, command string) (options, settings string)
}

// registered is filled by Register before main starts, and is only read after that.
var registered []*Ecosystem

// Register adds a language. Only lang.Install calls it.
func Register(language string, extensions []string, e Ecosystem) {
	e.language = language
	e.Names = append([]string{language}, e.Names...)
	if e.Extensions == nil {
		e.Extensions = extensions
	}
	if e.Code == nil {
		e.Code = e.Extensions
	}
	registered = append(registered, &e)
}

func ecosystems() []*Ecosystem {
	syntax.RequireLanguages()
	return registered
}

// gather joins one list of every ecosystem to a general one.
func gather(list func(*Ecosystem) []string, general ...string) []string {
	for _, e := range ecosystems() {
		general = append(general, list(e)...)
	}
	return general
}

// union does that for patterns, when they are first needed.
func union(list func(*Ecosystem) []string, general ...string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return anyOf(gather(list, general...)) })
}

// anyOf passes over an empty pattern, which would match anything.
func anyOf(patterns []string) *regexp.Regexp {
	patterns = slices.DeleteFunc(slices.Clone(patterns), func(p string) bool { return p == "" })
	return regexp.MustCompile("(?m)" + strings.Join(patterns, "|"))
}

// Markers lists the files that mark a project's directory, in any language.
func Markers() []string { return gather(func(e *Ecosystem) []string { return e.Markers }) }

// marks reports whether a directory is the root of one of the ecosystem's projects.
func (e *Ecosystem) marks(d Dir) bool {
	return d.Has(e.Markers...) && (e.Member == nil || !e.Member(d))
}

// owns reports whether a file has one of the ecosystem's extensions.
func (e *Ecosystem) owns(name string) bool { return slices.Contains(e.Extensions, path.Ext(name)) }
