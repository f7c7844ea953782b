package rust

import (
	"context"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"cerebrum/internal/config"
	"cerebrum/internal/preset"
	"cerebrum/internal/proc"
)

var ecosystem = preset.Ecosystem{
	Names: []string{"rs"}, Markers: []string{"Cargo.toml"}, Locks: []string{"Cargo.lock"},
	Writes: map[string][]preset.Cache{
		"cargo":   {{Variable: "CARGO_HOME", Usual: "~/.cargo", Parts: []string{"registry/", "git/", ".package-cache", ".package-cache-mutate", ".global-cache"}}, {Variable: "CARGO_TARGET_DIR"}},
		"sccache": {{Variable: "SCCACHE_DIR", Usual: "$CACHE/sccache"}},
	},
	Member: inCargoWorkspace, Detect: detect, Adapt: adapt, Versions: "rustc -vV",
	Tests:           []string{preset.InnerTestDir, `(^|/|_)tests?\.rs$`, `(^|/)test_?(utils?|helpers?|support)(\.rs$|/)`},
	Aside:           []string{`^(target|xtask)/`, `(^|/)build\.rs$|^([^/]+/){1,2}(benches|fuzz)/.*\.rs$`},
	CompileFailures: []string{`^error: could not compile `}, CompileFailure: docTestFailure,
	FailedTests: []string{`^test (.+?)(?: - should panic)? \.\.\. FAILED$`, `^(\S+) --- FAILED$`},
}

var (
	rustTest    = regexp.MustCompile(`#\[(cfg\(test\)|(\w+::)?test\b)`)
	rustDocTest = regexp.MustCompile("//[/!] *```|\\bdoc *= *include_str!")
)

// workspaceOf returns the root of the workspace that a crate belongs to, or the crate itself.
func workspaceOf(crate preset.Dir) preset.Dir {
	for _, d := range crate.Upward() {
		if d.TOMLAt("Cargo.toml", "workspace") == nil {
			continue
		}
		excluded := slices.ContainsFunc(preset.LeadingStrings(d.TOMLAt("Cargo.toml", "workspace", "exclude")), func(dir string) bool {
			_, inside := preset.Below(path.Join(d.Path, dir), crate.Path+"/")
			return inside
		})
		if !excluded {
			return d
		}
	}
	return crate
}

func inCargoWorkspace(d preset.Dir) bool { return workspaceOf(d).Path != d.Path }

func detect(ctx context.Context, d preset.Dir) (preset.Module, bool) {
	if !d.Has("Cargo.toml") || inCargoWorkspace(d) {
		return preset.Module{}, false
	}
	docTests := slices.ContainsFunc(d.Files(".rs"), func(name string) bool { return rustDocTest.MatchString(d.Text(name)) })
	tested := func(name string) bool { return preset.IsTest(name) || rustTest.MatchString(d.Text(name)) }
	if !docTests && !slices.ContainsFunc(d.Files(".rs"), tested) {
		return preset.Module{}, false
	}
	scope := ""
	if d.TOMLAt("Cargo.toml", "workspace") != nil {
		scope = " --workspace"
	}
	m := preset.Module{Module: config.Module{Language: "rust", Test: "cargo test" + scope}}
	for _, name := range preset.OwnCode(d.Files(".toml")) {
		if crate := d.Below(path.Dir(name)); path.Base(name) == "Cargo.toml" && workspaceOf(crate).Path == d.Path {
			m.Source = append(m.Source, globsIn(path.Dir(name), crateGlobs(crate))...)
		}
	}
	m.ExcludeMatching(d, "build.rs")
	for _, name := range d.Files(".rs") {
		if m.Owns(name) && !preset.IsTest(name) && declaredOnly(d, name, forTestsAlone) {
			m.Exclude = append(m.Exclude, preset.EscapeGlob(name))
		}
	}
	if preset.Ask(ctx, d, "cargo", "llvm-cov", "--version") == "" {
		m.NoCoverage("cargo install cargo-llvm-cov && rustup component add llvm-tools")
		return m, true
	}
	m.CoveragePath = preset.CoverageFile + ".lcov"
	m.Coverage = "cargo llvm-cov" + scope + " --lcov --output-path " + m.CoveragePath
	if docTests {
		// Measuring doc tests takes options of rustdoc that a stable toolchain has only with this variable.
		m.Coverage = preset.WithVariable("RUSTC_BOOTSTRAP", "1", m.Coverage+" --doctests")
	}
	return m, true
}

var (
	rustModule  = regexp.MustCompile(`(?m)^[ \t]*((?:#\[.*\]\s*(?://.*\s*)*)*)(?:pub(?:\([^)]*\))? +)?mod +(?:r#)?(\w+) *;`)
	rustTestCfg = regexp.MustCompile(`#\[(cfg\((test|all\(test,.*\))\)\]|[^\]]*\bmutants::skip\b)`)
)

// longestCondition is in bytes. A longer one is not known to hold.
const longestCondition = 2048

func forTestsAlone(_, attributes string) bool { return rustTestCfg.MatchString(attributes) }

// declaredOnly reports whether a file is a module, or part of one, whose every declaration has attributes of some kind.
func declaredOnly(d preset.Dir, name string, with func(file, attributes string) bool) bool {
	module := strings.TrimSuffix(strings.TrimSuffix(name, ".rs"), "/mod")
	dir, declared := path.Dir(module), false
	for _, parent := range []string{dir + ".rs", path.Join(dir, "mod.rs"), path.Join(dir, "lib.rs"), path.Join(dir, "main.rs")} {
		for _, m := range rustModule.FindAllStringSubmatch(d.Text(parent), -1) {
			if m[2] != path.Base(module) {
				continue
			}
			nested := dir != "." && (parent == dir+".rs" || path.Base(parent) == "mod.rs")
			if !with(parent, m[1]) && (!nested || !declaredOnly(d, parent, with)) {
				return false
			}
			declared = true
		}
	}
	return declared
}

func crateGlobs(crate preset.Dir) []string {
	if crate.Has("src") {
		return []string{"src/**/*.rs"}
	}
	if crate.TOMLAt("Cargo.toml", "package") == nil {
		return nil
	}
	return preset.SourceGlobs(preset.OwnCode(crate.Files(".rs")))
}

// cargoTest matches a lone `cargo test`, and captures it without the arguments of the test binaries.
var cargoTest = regexp.MustCompile(`^(cargo (?:\+\S+ )?(?:test|nextest run)(?: [^;&|<>\n]*?)??)(?: -- [^;&|<>\n]*)?$`)

func adapt(ctx context.Context, s *preset.Setup, own bool) {
	crate, found := s.Dir.Nearest("Cargo.toml")
	if !own && !found && !slices.ContainsFunc(s.Dir.Files(".toml"), func(name string) bool { return path.Base(name) == "Cargo.toml" }) {
		return
	}
	workspace := workspaceOf(crate)
	s.KeepIgnored(workspace, "Cargo.lock", ".cargo/config.toml")
	s.AdaptEnv(ownTargetDir(s, workspace))
	if !own {
		return
	}
	s.AddTests(s.Dir, cargoTests(s.Dir))
	leftOut := forTestsAlone
	if cargoTest.MatchString(strings.TrimSpace(s.Module.Test)) {
		c := newConfiguration(ctx, s)
		s.Holds = func(name string, text []byte) bool {
			return path.Ext(name) == ".rs" && c.holds(name, string(text[:min(len(text), longestCondition)])) == yes
		}
		leftOut = func(file, attributes string) bool {
			_, condition, found := strings.Cut(attributes, "#[cfg(")
			return forTestsAlone(file, attributes) || found && c.holds(file, condition) == no
		}
	}
	s.LeavesOut = func(name string, _ []byte) bool {
		return path.Ext(name) == ".rs" && declaredOnly(s.Dir.At("."), name, leftOut)
	}
	if m := cargoTest.FindStringSubmatch(strings.TrimSpace(s.Module.Test)); m != nil && !strings.Contains(m[1], " --doc") {
		s.Build = m[1] + " --no-run"
	} else if found {
		s.Build = "cargo test --no-run"
	}
	for _, d := range crate.Upward() {
		for _, target := range preset.ValuesOf[string](d.TOMLAt("Cargo.toml"), "path") {
			s.NoteOutside(d, "Cargo.toml", target)
		}
	}
}

var (
	ignoresTarget = regexp.MustCompile(`(?m)^(/|\*\*/)?target/?\s*$`)
	fixedTarget   = regexp.MustCompile(`(--target-dir[= ]|CARGO_TARGET_DIR=)["']?(/|~|\$\{?HOME)\S*`)
)

// ownTargetDir gives each copy a build directory. In a shared one, a worker would run the binary
// that another has just built. These variables outrank cargo's config files.
func ownTargetDir(s *preset.Setup, workspace preset.Dir) func(proc.Env, string) {
	commands := strings.Join([]string{s.Module.Install, s.Module.Build, s.Module.Test, s.Module.Coverage}, "\n")
	if fixed := fixedTarget.FindString(commands); fixed != "" && !strings.Contains(fixed, "CEREBRUM_") {
		s.Warnings = append(s.Warnings, fixed+" makes the workers share a build directory, so one may test another's mutant; "+
			"leave it out, and each gets its own")
	}
	// The usual place outlasts the run, but only if git ignores it.
	inTree := s.Mentions("target/") ||
		slices.ContainsFunc(workspace.Upward(), func(d preset.Dir) bool { return ignoresTarget.MatchString(d.Text(".gitignore")) })
	chosen := s.Module.Env["CARGO_TARGET_DIR"]
	private := strings.Contains(chosen, "CEREBRUM_") || filepath.IsLocal(chosen) && !strings.ContainsAny(chosen, "$~")
	return func(env proc.Env, tree string) {
		switch {
		case private:
		case inTree:
			env["CARGO_TARGET_DIR"] = filepath.Join(tree, workspace.Path, "target")
		default:
			env["CARGO_TARGET_DIR"] = filepath.Join(env[preset.ScratchVariable], "target")
		}
		env["CARGO_BUILD_BUILD_DIR"] = env["CARGO_TARGET_DIR"]
		delete(env, "CARGO_LLVM_COV_TARGET_DIR")
		delete(env, "CARGO_LLVM_COV_BUILD_DIR")
		// Left to itself, cargo-llvm-cov adds components to the user's toolchain.
		if env["CARGO_LLVM_COV_SETUP"] == "" {
			env["CARGO_LLVM_COV_SETUP"] = "no"
		}
	}
}

// globsIn moves globs into a directory.
func globsIn(dir string, globs []string) []string {
	for i, glob := range globs {
		globs[i] = path.Join(preset.EscapeGlob(dir), glob)
	}
	return globs
}

// cargoTests lists the tests, benchmarks and examples to which the manifests below d give a path.
func cargoTests(d preset.Dir) (names []string) {
	for _, manifest := range d.Matching([]string{"**/Cargo.toml"}) {
		for _, kind := range []string{"test", "bench", "example"} {
			for _, target := range preset.ValuesOf[string](d.TOMLAt(manifest, kind), "path") {
				names = append(names, path.Join(path.Dir(manifest), target))
			}
		}
	}
	return names
}

var (
	rustFailure = regexp.MustCompile(`(?m)^---- .+ stdout ----$`)
	docTestName = regexp.MustCompile(`\(line \d+\)( - compile)? stdout ----$`)
)

// docTestFailure finds doc tests that did not compile, which `cargo test --no-run` does not build.
// If any test ran and failed, the words may be its own, and the mutant is killed anyway.
func docTestFailure(output string) string {
	const words = "Couldn't compile the test."
	names := rustFailure.FindAllString(output, -1)
	if names == nil || !strings.Contains(output, "\nerror: doctest failed") {
		return ""
	}
	for i, report := range rustFailure.Split(output, -1)[1:] {
		if !docTestName.MatchString(names[i]) || !strings.Contains(report, "\n"+words) || strings.HasPrefix(report, "\nTest executable failed") {
			return ""
		}
	}
	return words
}
