package javascript

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"cerebrum/internal/config"
	"cerebrum/internal/preset"
	"cerebrum/internal/proc"
	"cerebrum/internal/shell"
)

var (
	// TypedExtensions are those of TypeScript.
	TypedExtensions = []string{".ts", ".tsx", ".mts", ".cts"}
	// Extensions are those of both languages, in order.
	Extensions = slices.Sorted(slices.Values(slices.Concat(plainExtensions, TypedExtensions)))

	plainExtensions = []string{".js", ".jsx", ".mjs", ".cjs"}
	components      = []string{".vue", ".svelte", ".astro"}
	denoConfigs     = []string{"deno.json", "deno.jsonc"}
)

var ecosystem = preset.Ecosystem{
	Names: []string{"typescript", "js", "ts", "node"}, Extensions: Extensions, Family: Extensions,
	Writes: map[string][]preset.Cache{
		"npm": {{Variable: "npm_config_cache", Usual: "~/.npm"}}, "npx": {{Variable: "npm_config_cache", Usual: "~/.npm"}}, "corepack": {{Variable: "COREPACK_HOME", Usual: "~/.cache/node/corepack"}},
		"yarn": {{Variable: "YARN_CACHE_FOLDER", Usual: "$CACHE/yarn"}, {Usual: "~/.yarn/berry"}}, "pnpm": {{Usual: "$CACHE/pnpm"}, {Usual: "~/.local/state/pnpm"}},
		"deno": {{Variable: "DENO_DIR", Usual: "$CACHE/deno"}}, "bun": {{Variable: "BUN_INSTALL_CACHE_DIR", Usual: "~/.bun/install/cache"}},
		"vitest": {{Variable: "XDG_DATA_HOME", Usual: "~/.local/share", Parts: []string{"vitest/"}}},
	},
	Code: slices.Concat(Extensions, components), Companions: append([]string{".coffee"}, components...), HoldsCode: holdsCode,
	Markers: append([]string{"package.json"}, denoConfigs...), CheckManifest: checkManifest,
	Locks:  []string{"package-lock.json", "npm-shrinkwrap.json", "yarn.lock", "pnpm-lock.yaml", "pnpm-workspace.yaml", "bun.lock", "deno.lock"},
	Detect: detect, Adapt: adapt, Script: scriptOf, PathVariables: []string{"NODE_PATH"}, Versions: "node -v",
	Threshold: preset.Threshold{
		Set: `check-coverage|coverageThreshold|thresholds|--100\b`, Measures: `--coverage\b|\bnyc\b|\bc8\b|collectCoverage"?: *true`,
		Off: `--coverage(\.enabled)?=false`, Settings: coverageSettings,
	},
	Tests:    []string{preset.InnerTestDir, `(^|/)tests?\.([cm]?js|ts)$`, `\.(test|spec|test-d|bench)\.\w+$`},
	TestData: []string{`(^|/)(__tests__|__mocks__|test-d)/`},
	Support:  []string{`(^|/)(__fixtures__|__mocks__|__snapshots__)/`, `([Ss]etup(Tests?)?|config)\.[cm]?[jt]s$`},
	Vendored: []string{"node_modules"}, Untracked: []string{"node_modules"}, Installed: []string{"node_modules"},
	Caches: []string{".cache", ".vite", ".vite-temp", ".vitest", ".vitest-cache", ".tmp"},
	Meddling: []string{
		`\b(it|test|describe|suite|context)\.only\b`, `\bf(it|describe)\(`, `\b(jest|vi)\.(mock|doMock)\(`,
		`^(test\.)?(before|after)(Each|All)?\(`, `^process\.exit\(`,
	},
	CompileFailures: []string{
		`^(\S*/)?FILE(\(\d+,\d+\):|:\d+:\d+ -) error TS\d+`, `^    (\S*/)?FILE:\d+:\d+ - error TS\d+`,
		`^(\S*/)?FILE:\d+\n.*\n *\^+\n\nSyntaxError`,
	},
	LoadFailures: []string{
		`^  ● Test suite failed to run`, `^.* Failed Suites \d+ `, `^ Exception during run: `,
		`^ *not ok \d+ - \S+\.[cm]?[jt]s$`, `^✖ \S+\.[cm]?[jt]s \(`,
	},
	// Vitest, Jest, Bun, Deno and AVA.
	FailedTests: []string{
		`^ FAIL  (\S+ > .+)$`, `^  ● (.+ › .+)$`,
		`^\(fail\) (.+?)(?: \[[\d.]+m?s\])?$`, `^(\S.*) \.\.\. FAILED \(\w+\)$`, `^  ✘ \[fail\]: (.+)$`,
	},
}

// jsPackage is a directory with what its package.json says.
type jsPackage struct {
	dir preset.Dir

	Name, PackageManager                            string
	Scripts                                         map[string]string
	Dependencies, DevDependencies, PeerDependencies map[string]string
	// These have several forms each.
	Main, Module, Exports, Bin, Types, Workspaces any
}

var jsonComment = regexp.MustCompile(`(?m)^\s*//.*$`)

// readPackage returns what it can of a package.json, with Deno's tasks as scripts; the project's own tools report a bad one.
func readPackage(d preset.Dir) jsPackage {
	p := jsPackage{dir: d}
	_ = json.Unmarshal([]byte(d.Text("package.json")), &p)
	if d.Has(denoConfigs...) && p.Scripts["test"] == "" {
		config := struct{ Tasks map[string]string }{map[string]string{}}
		_ = json.Unmarshal(jsonComment.ReplaceAll([]byte(d.Text(denoConfigs...)), nil), &config)
		maps.Copy(config.Tasks, p.Scripts)
		p.Scripts = config.Tasks
	}
	return p
}

func (p jsPackage) needs(name string) bool {
	return p.Dependencies[name] != "" || p.DevDependencies[name] != "" || p.PeerDependencies[name] != ""
}

// finds reports whether node would find another package from this one.
func (p jsPackage) finds(name string) bool {
	return slices.ContainsFunc(p.dir.Upward(), func(dir preset.Dir) bool {
		return dir.Has("node_modules/"+name) || dir.Has(".pnp.cjs") && p.needs(name)
	})
}

func (p jsPackage) testFiles() []string {
	return slices.DeleteFunc(p.dir.Files(Extensions...), func(name string) bool { return !preset.IsTest(name) || preset.IsVendored(name) })
}

var jsAside = regexp.MustCompile(`\.d\.[cm]?ts$|\.(config|conf|setup|stories|min)\.\w+$|(^|/)([Gg]ulp|[Gg]runt)file\.`)

var startsNodeProcess = regexp.MustCompile(`["'](node:)?(child_process|worker_threads|execa|tinyexec|cross-spawn)["']`)

func detect(_ context.Context, d preset.Dir) (preset.Module, bool) {
	code := preset.OwnCode(d.Files(Extensions...))
	if len(code) == 0 {
		return preset.Module{}, false
	}
	pkg, w := readPackage(d), findWorkspace(d)
	suites := w.suitesFor(pkg)
	if len(suites) == 0 {
		return preset.Module{}, false
	}
	sources := slices.DeleteFunc(slices.Clone(code), jsAside.MatchString)
	m := preset.Module{Module: config.Module{Language: "javascript", Source: preset.SourceGlobs(sources)}}
	if slices.ContainsFunc(sources, isTypeScript) {
		m.Language = "typescript"
	}
	for _, name := range code {
		if jsAside.MatchString(name) && m.Owns(name) {
			m.Exclude = append(m.Exclude, asideGlob(name))
		}
	}
	manager := findManager(d)
	fillCommands(&m, d, manager, suites)
	m.Build = w.buildFor(pkg, manager, suites)
	if m.Build != "" && m.Coverage != "" {
		m.Coverage = m.Build + " && " + m.Coverage
	}
	// Unlike c8, these two measure only their own process.
	if name := suites[0].call.runner.name; m.Coverage != "" && (name == "vitest" || name == "jest") {
		m.ForgoCoverage(d, slices.Concat(pkg.testFiles(), sources), name, startsNodeProcess)
	}
	return m, true
}

// fillCommands makes the module in d run each suite in turn.
func fillCommands(m *preset.Module, d preset.Dir, manager jsManager, suites []jsSuite) {
	var tests, measures, paths []string
	m.Install, m.Env = manager.install, map[string]string{}
	here := d
	for i, suite := range suites {
		before := manager.exec
		if suite.home.dir.Path != here.Path {
			before = "cd " + pathBetween(here, suite.home.dir) + " && " + before
		}
		here = suite.home.dir
		maps.Copy(m.Env, suite.call.env)
		runner, reports := suite.call.runner, preset.CoverageFile
		if len(suites) > 1 {
			reports += "-" + strconv.Itoa(i+1)
		}
		tests = append(tests, before+suite.call.line(runner.forMutants))
		if _, inside := preset.Below(here.Path, d.Path+"/"); !inside {
			continue // Coverage tools leave out what lies outside their own package.
		}
		if line, suffix := runner.coverage(suite, preset.Variable("CEREBRUM_ROOT", "/"+reports)); line != "" {
			measures = append(measures, before+line)
			paths = append(paths, reports+suffix)
		} else if runner.install == "" {
			m.Notes = []string{"The preset for " + runner.name + " measures no coverage, so every line is mutated. To mutate only those that tests run, set `coverage`"}
		} else if m.Notes == nil {
			m.NoCoverage(manager.add + " " + runner.install)
		}
	}
	m.Test = strings.Join(tests, " && ")
	if len(measures) < len(tests) {
		return
	}
	m.Coverage, m.CoveragePath = strings.Join(measures, " && "), strings.Join(paths, ",")
	if len(paths) > 1 {
		m.CoveragePath = "{" + m.CoveragePath + "}"
	}
}

// asideGlob covers a file that jsAside matches, and others of its kind.
func asideGlob(name string) string {
	if kind := jsAside.FindString(name); kind[0] == '.' {
		return "**/*" + kind
	}
	return preset.EscapeGlob(name)
}

func isTypeScript(name string) bool {
	return slices.Contains(TypedExtensions, path.Ext(name))
}

func isScript(name string) bool { return slices.Contains(Extensions, path.Ext(name)) }

func adapt(ctx context.Context, s *preset.Setup, own bool) {
	if !own && !s.Dir.Has("package.json") {
		return
	}
	// Every one is needed: a workspace's packages link to each other's.
	for _, name := range s.Dir.Ignored {
		if path.Base(name) == "node_modules" {
			s.Dependencies = append(s.Dependencies, strings.TrimSuffix(name, "/"))
		}
	}
	w := findWorkspace(s.Dir)
	for _, member := range w.members {
		s.Extra = append(s.Extra, member.ignoredProducts()...)
	}
	pkg := readPackage(s.Dir)
	dependents := w.dependents(pkg)
	s.AdaptEnv(func(env proc.Env, tree string) {
		// pnpm gives each package its own programs, and a dependent's tests may run.
		for _, user := range dependents {
			preset.Prepend(env, "PATH", filepath.Join(tree, user.dir.Path, "node_modules", ".bin"))
		}
		for _, d := range slices.Backward(s.Dir.Upward()) {
			preset.Prepend(env, "PATH", filepath.Join(tree, d.Path, "node_modules", ".bin"))
		}
		// pnpm would take the copied node_modules for another project's, and install afresh.
		env["pnpm_config_verify_deps_before_run"] = "false"
	})
	for _, versions := range []map[string]string{pkg.Dependencies, pkg.DevDependencies} {
		for _, version := range versions {
			if kind, target, _ := strings.Cut(version, ":"); kind == "file" || kind == "link" {
				s.NoteOutside(s.Dir, "package.json", target)
			}
		}
	}
	if own {
		s.Build = buildCheck(s, pkg)
		s.Tests = append(s.Tests, listedTests(ctx, s)...)
	}
}

func buildCheck(s *preset.Setup, pkg jsPackage) string {
	file := preset.Variable("CEREBRUM_FILE", "")
	runs := func(name string) bool {
		return slices.ContainsFunc(pkg.callsOf(s.Module.Test, nil), func(call jsCall) bool { return call.runner.name == name })
	}
	switch {
	case runs(deno):
		return "deno check " + file
	case s.Dir.Has("tsconfig.json") && slices.ContainsFunc(s.Sources, isTypeScript) && (!runs(bun) || pkg.finds("typescript")):
		return findManager(s.Dir).exec + "tsc --noEmit --incremental --tsBuildInfoFile " + preset.Variable(preset.ScratchVariable, "/tsbuildinfo")
	case runs(bun):
		return "bun build --no-bundle " + file
	}
	return "node --check " + file
}

var scriptBlock = regexp.MustCompile(`(?i)<script\b[^>]*>\s*[^<\s]|\A\W*---\s*[^-\s]`)

// holdsCode is false for a component that is only markup.
func holdsCode(name string, src []byte) bool {
	return !slices.Contains(components, path.Ext(name)) || scriptBlock.Match(src)
}

func checkManifest(name, text string) error {
	if name != "package.json" {
		return nil
	}
	var manifest struct{ Scripts struct{ Test string } }
	if err := json.Unmarshal([]byte(text), &manifest); err != nil {
		return err
	}
	if _, err := shell.Commands(manifest.Scripts.Test); err != nil {
		return fmt.Errorf("in its test script, %w", err)
	}
	return nil
}

func coverageSettings(d preset.Dir, _ string) (options, settings string) {
	return "", d.Text("package.json", ".nycrc", ".c8rc.json", "jest.config.js", "vitest.config.ts", "vitest.config.js")
}
