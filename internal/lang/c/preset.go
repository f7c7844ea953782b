package c

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"cerebrum/internal/config"
	"cerebrum/internal/preset"
	"cerebrum/internal/proc"
)

var (
	// CppExtensions are those of C++.
	CppExtensions = []string{".cc", ".cpp", ".cxx", ".hh", ".hpp", ".hxx"}
	extensions    = append([]string{".c", ".h"}, CppExtensions...)
)

var ecosystem = preset.Ecosystem{
	Names: []string{"c++", "cpp", "cxx"}, Extensions: extensions, Family: extensions,
	Writes: map[string][]preset.Cache{
		"ccache": {{Variable: "CCACHE_DIR", Usual: "$CACHE/ccache"}, {Usual: "~/.ccache"}},
	},
	Code: []string{".c", ".cc", ".cpp"}, Companions: []string{".cu", ".m", ".mm"},
	// A Makefile is no marker: projects in every language have them, in any directory.
	Markers: []string{"CMakeLists.txt"},
	Member:  inCMakeProject, Detect: detect, Adapt: adapt, Refuse: configuredBuild,
	Tests: []string{
		preset.InnerTestDir, `(^|/)tests?\.(c|cc|cpp|cxx)$`,
		`((^|/)(test[-_][^/]*|Tests?([A-Z_][^/]*)?|([Rr]un|[Aa]ll|[Uu]nit|[Rr]unall)tests?)|[-_.](unit)?tests?|[a-z0-9]Tests?)\.\w+$`,
	},
	Aside: []string{
		`^(cmake|cmake-build-[^/]*|subprojects)/`, `(^|/)CMakeFiles/`,
		`^(deps|extern|external|contrib)/.*(\.(c|cc|cpp|cxx|h|hh|hpp|hxx)|/CMakeLists\.txt|/Makefile)$`,
	},
	CompileFailures: []string{
		`^collect2: error: ld returned`, `^cc1(plus)?: (all|some) warnings being treated as errors$`,
		`^g?make(\[\d+\])?: \*\*\* \[.*\.o\] Error \d+$`,
	},
	CompileFailure: compilerFailure,
	// CTest.
	FailedTests: []string{`^\t *\d+ - (.+) \((?:Failed|SEGFAULT|Timeout|ILLEGAL|NUMERICAL|OTHER_FAULT|\w+ (?:aborted|killed))\)`},
}

func inCMakeProject(d preset.Dir) bool {
	return slices.ContainsFunc(d.Upward()[1:], func(above preset.Dir) bool { return above.Has("CMakeLists.txt") })
}

func detect(_ context.Context, d preset.Dir) (preset.Module, bool) {
	sources := preset.OwnCode(d.Files(extensions...))
	if len(sources) == 0 || d.Has("CMakeLists.txt") && inCMakeProject(d) {
		return preset.Module{}, false
	}
	m, ok := cmakeModule(d)
	if !ok {
		m, ok = makeModule(d)
	}
	if !ok {
		return preset.Module{}, false
	}
	m.Language, m.Source = "c", preset.SourceGlobs(sources)
	if slices.ContainsFunc(sources, isCpp) {
		m.Language = "cpp"
	}
	m.ExcludeMatching(d, "*/**/{deps,extern,external}/**")
	m.CoveragePath = preset.CoverageFile + ".xml"
	if !proc.OnPath("gcovr") {
		m.Coverage, m.CoveragePath = "", ""
		m.NoCoverage("pip install gcovr")
	}
	return m, true
}

func isCpp(name string) bool { return slices.Contains(CppExtensions, path.Ext(name)) }

// gcovr fails if nothing was measured, as when a build ignores the flags that it is given.
const gcovr = "gcovr --root . --delete --fail-under-line 0.001 --xml " + preset.CoverageFile + ".xml"

// lintName matches the name of a target that judges the source's text.
const lintName = `(?:lint|cpplint|cppcheck|(?:clang[-_])?(?:format|tidy)|fmt|style|check[-_](?:format|fmt|style)|(?:format|fmt|style)[-_]check)`

var (
	cmakeTests  = regexp.MustCompile(`(?i)\benable_testing\s*\(|\binclude\s*\(\s*CTest\b`)
	cmakeOption = regexp.MustCompile(`(?i)option\s*\(\s*((?:\w+_)?(?:BUILD|ENABLE|WITH)_(?:UNIT_?)?TEST(?:S|ING)?)\s`)
	// A test named `format` may well test a formatter that the project implements, so the command decides.
	cmakeLint = regexp.MustCompile(`(?i)\badd_test\s*\(\s*(?:NAME\s+)?([\w-]+)\s+(?:COMMAND\s+)?\S*(?:clang[-_](?:format|tidy)|cppcheck|cpplint)`)
)

func cmakeModule(d preset.Dir) (preset.Module, bool) {
	scripts := slices.DeleteFunc(d.Files(".txt", ".cmake"), func(name string) bool {
		return preset.IsVendored(name) || path.Ext(name) == ".txt" && path.Base(name) != "CMakeLists.txt"
	})
	all := preset.HashComment.ReplaceAllString(d.Text(scripts...), "")
	if !d.Has("CMakeLists.txt") || !cmakeTests.MatchString(all) {
		return preset.Module{}, false
	}
	var options, leaveOut string
	for _, name := range preset.Captures(cmakeOption, preset.HashComment.ReplaceAllString(d.Text("CMakeLists.txt"), "")) {
		options += " -D" + name + "=ON"
	}
	if strings.Contains(all, "FetchContent") {
		options += " -DFETCHCONTENT_UPDATES_DISCONNECTED=ON"
	}
	if names := preset.Captures(cmakeLint, all); names != nil {
		leaveOut = ` -E "^(` + strings.Join(names, "|") + `)$"`
	}
	// Configuring each time brings back what it writes among the source, which a restore removes.
	build := func(dir, flags string) string {
		return "cmake -S . -B " + dir + options + flags + " && cmake --build " + dir
	}
	test := func(dir string) string {
		return "ctest --test-dir " + dir + " --no-tests=error --output-on-failure" + leaveOut
	}
	plain, measured := preset.Variable(preset.ScratchVariable, "/build"), preset.Variable(preset.ScratchVariable, "/coverage")
	// Projects often overwrite CMAKE_C_FLAGS, and seldom the flags of one build type.
	const instrument = " -DCMAKE_BUILD_TYPE=Debug -DCMAKE_C_FLAGS_DEBUG=--coverage -DCMAKE_CXX_FLAGS_DEBUG=--coverage"
	return preset.Module{Module: config.Module{
		Build: build(plain, ""), Test: test(plain) + " --stop-on-failure",
		Coverage: build(measured, instrument) + " && " + test(measured) + " && " + gcovr + " " + measured,
	}}, true
}

var cStandard = regexp.MustCompile(`-std=(?:c|gnu)(?:\+\+)?\w\w\b`)

// adapt checks one file as the default build, since a Makefile has no target that is sure to build the
// tests and not run them. What only the real flags or the linker reject shows in the test's output.
func adapt(_ context.Context, s *preset.Setup, own bool) {
	if !own || !proc.OnPath("cc") {
		return
	}
	// cc tells C++ by a file's extension, which fails only for the .h files of a project with no C.
	compiler := "cc"
	cpp := slices.ContainsFunc(s.Sources, isCpp) && !slices.ContainsFunc(s.Sources, func(name string) bool { return path.Ext(name) == ".c" })
	if cpp {
		compiler = "c++"
	}
	for _, standard := range cStandard.FindAllString(s.Dir.Text("GNUmakefile", "Makefile"), -1) {
		if strings.Contains(standard, "++") == cpp {
			compiler += " " + standard
			break
		}
	}
	s.Build = compiler + " -fsyntax-only -w -I. -Iinclude -Isrc " + preset.Variable("CEREBRUM_FILE", "")
}

var (
	cmakeProducts = []string{"CMakeCache.txt", "CTestTestfile.cmake", "Makefile", "build.ninja"}
	cmakeBuildDir = regexp.MustCompile(`(?m)^(?:# For build in directory:|# Build directory:|CMAKE_BINARY_DIR =|cmake_ninja_workdir =) "?([^"\r\n]+)`)
	callsBuild    = regexp.MustCompile(`\b(g?make|cmake|ctest|ninja)\b`)
)

// configuredBuild objects to a CMake build tree that the copy would hold. Its files name the
// checkout by absolute paths, so make and ctest would build, test and write there.
func configuredBuild(s *preset.Setup) string {
	m := s.Module
	commands := strings.Join([]string{m.Install, m.Build, m.Test, m.Coverage, m.Reset}, "\n")
	isC := func(name string) bool { return slices.Contains(extensions, path.Ext(name)) }
	if strings.Contains(m.Test, preset.ScratchVariable) && strings.Contains(commands, "cmake ") ||
		!callsBuild.MatchString(commands) && !slices.ContainsFunc(s.Sources, isC) {
		return ""
	}
	copied := slices.Concat(s.Dir.All, s.Extra)
	for _, dir := range s.Extra {
		copied = append(copied, path.Join(dir, "CMakeCache.txt"))
	}
	for _, name := range copied {
		if !slices.Contains(cmakeProducts, path.Base(name)) {
			continue
		}
		_, inside := preset.Below(s.Dir.Path, name)
		if !inside && !strings.Contains(commands, "..") {
			continue
		}
		for _, dir := range preset.Captures(cmakeBuildDir, s.Dir.At(".").Text(name)) {
			if _, err := os.Stat(dir); err == nil && filepath.IsAbs(dir) {
				return name + " was written by CMake and names " + dir + ", so a copy would build and write there; " +
					"remove CMake's products, or have git ignore them and leave them out of `copy`, and run cmake in `build`"
			}
		}
	}
	return ""
}

var (
	cError = regexp.MustCompile(`^\S.*\.\w+:\d+:\d+: (fatal )?error: `)
	// cExcerpt is what GCC and Clang add to an error, and test frameworks that borrow its form do not.
	cExcerpt    = regexp.MustCompile(`(?m)^ +\d+ \| |^\d+ (warnings? and \d+ )?errors? generated\.$`)
	cDiagnostic = regexp.MustCompile(`^(\s|In file included from |compilation terminated\.|\d+ .* generated\.$|cc1\w*: |` +
		`\S.*\.\w+(:\d+:\d+: |: (In|At) )|/\S+:\d+:\d+: )`)
	cCompiling = regexp.MustCompile(`^(ccache )?(\S*[/-])?(g?cc|[cg]\+\+|clang(\+\+)?)(-[\d.]+)? |^\W*(CC|CXX|LD|[Cc]ompiling|Building)\b|^\[[ \d%/]+\] Building `)
	makeSays   = regexp.MustCompile(`^(g?make(\[\d+\])?|ninja): `)
)

// compilerFailure finds a C or C++ error in any file, since a mutant in a header breaks the files
// that include it. A test may print such an error too, so the diagnostics must end the output, and
// follow nothing but a compiler's call.
func compilerFailure(output string) string {
	if preset.FailedTest(output) != "" {
		return ""
	}
	lines := slices.DeleteFunc(strings.Split(output, "\n"), func(line string) bool { return line == "" || makeSays.MatchString(line) })
	first := slices.IndexFunc(lines, cError.MatchString)
	if first < 0 || !cExcerpt.MatchString(output) || !cDiagnostic.MatchString(lines[len(lines)-1]) {
		return ""
	}
	for _, line := range slices.Backward(lines[:first]) {
		if cCompiling.MatchString(line) {
			break
		}
		if !cDiagnostic.MatchString(line) {
			return ""
		}
	}
	return lines[first]
}
