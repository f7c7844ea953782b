package python

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"cerebrum/internal/config"
	"cerebrum/internal/preset"
	"cerebrum/internal/proc"
	"cerebrum/internal/shell"
)

var markers = []string{"pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "pytest.toml", "tox.ini", "tox.toml", "noxfile.py", "manage.py"}

var ecosystem = preset.Ecosystem{
	Names: []string{"python3", "py"}, Extensions: []string{".py"}, Companions: []string{".pyx"},
	Unneeded: []string{"/__pycache__"},
	Writes: map[string][]preset.Cache{
		"uv": {{Variable: "UV_CACHE_DIR", Usual: "~/.cache/uv"}}, "pip": {{Variable: "PIP_CACHE_DIR", Usual: "$CACHE/pip"}},
		"poetry": {{Variable: "POETRY_CACHE_DIR", Usual: "$CACHE/pypoetry"}}, "pdm": {{Usual: "$CACHE/pdm"}}, "python": {{Variable: "PYTHONPYCACHEPREFIX"}},
	},
	Markers: markers, StandsAlone: hasOwnRequirements,
	Locks:  []string{"requirements*.txt", "uv.lock", "poetry.lock", "Pipfile.lock", "pdm.lock"},
	Detect: detect, Adapt: adapt, Unit: topPackage, PathVariables: []string{"PYTHONPATH"},
	Versions: "python3" + facts + " || python" + facts, Activate: activate,
	Threshold: preset.Threshold{Set: `fail[-_]under`, Measures: `--cov\b|coverage report`, Off: `--no-cov|cov-fail-under=0`, Settings: coverageSettings},
	Tests:     []string{`(^|/)(tests?|test_[^/]*|conftest)\.py$|_test\.py$`},
	Support:   []string{`(^|/)(conftest|__init__|sitecustomize|usercustomize|noxfile)\.\w+$`},
	Vendored:  []string{"site-packages"},
	Untracked: []string{"__pycache__", ".venv", "venv", ".tox", ".nox", ".mypy_cache", ".ruff_cache"},
	Meddling: []string{
		`^(sys\.exit|os\._exit|pytest\.(skip|exit|importorskip))\(`, `^(pytestmark|pytest_plugins|__test__)\b`, `\bautouse\b`, `^del `,
		`^def (setup_(module|function)|teardown_(module|function)|setUpModule|tearDownModule|load_tests|pytest_\w+)\(`,
	},
	CompileFailures: []string{`^(E )? +File ".*FILE", line \d+\n(.*\n){0,3}(E +)?(Syntax|Indentation|Tab)Error`},
	LoadFailures:    []string{`^_+ ERROR collecting `, `^ERROR \S+\.py( - |$)`, `^ImportError: Failed to import test module`, `^ImportError while loading conftest`},
	FailedTests:     []string{`^(?:FAILED|ERROR) (\S+::[^\s\[]+)`, `^(?:FAIL|ERROR): (\w+ \(\S+\))`}, LeaveOut: deselectPytests,
}

// hasOwnRequirements takes a requirements file for a manifest, except in a package or inside
// another Python project, where it lists what one part needs.
func hasOwnRequirements(d preset.Dir, file string) bool {
	return (file == "requirements.txt" || file == "Pipfile") && !d.Has("__init__.py") &&
		!slices.ContainsFunc(d.Upward()[1:], func(above preset.Dir) bool { return above.Has(markers...) || above.Has(file) })
}

var pythonAside = []string{"setup.py", "noxfile.py", "manage.py", "fabfile.py", "tasks.py", "runtests.py"}

func detect(ctx context.Context, d preset.Dir) (preset.Module, bool) {
	files := d.Files(".py")
	tests := slices.DeleteFunc(slices.Clone(files), func(name string) bool {
		return !preset.IsTest(name) || preset.IsVendored(name) || strings.Contains(name, "testdata/")
	})
	if len(tests) == 0 && !strings.Contains(pytestSettings(d), "python_files") {
		return preset.Module{}, false
	}
	py := findInterpreter(ctx, d)
	odd := oddlyNamedTests(ctx, d, py, "")
	tests = append(tests, odd...)
	if len(tests) == 0 {
		return preset.Module{}, false
	}
	sources := slices.DeleteFunc(preset.OwnCode(files), func(name string) bool { return slices.Contains(pythonAside, name) || slices.Contains(odd, name) })
	sources = withoutLooseScripts(d, sources, tests)
	m := preset.Module{Module: config.Module{Language: "python", Source: preset.SourceGlobs(sources)}}
	if slices.Contains(m.Source, "*.py") {
		m.Exclude = slices.DeleteFunc(slices.Clone(pythonAside), func(name string) bool { return !d.Has(name) })
	}
	have := py.installed(ctx, d, "pytest", "pytest_benchmark", "pytest_cov", "pytest_django", "coverage", "django")
	m.Exclude = append(m.Exclude, djangoExclusions(d, sources, have)...)
	suite := findSuite(d, tests, have)
	if !have[suite.needs] && suite.needs != "" {
		m.Notes = append(m.Notes, "The tests need "+suite.needs+", which "+py.name+" cannot import. "+pythonRemedy(d, suite.needs))
	}
	if tool := py.madeBy; tool != nil && suite.needs == "pytest" {
		tool.imitate(d, &m, &suite)
	}
	if suite.needs == "pytest" && have["pytest"] {
		flags, notes := ignoreStrays(ctx, d, py, tests)
		suite.calls[0], m.Notes = suite.calls[0]+flags, append(m.Notes, notes...)
	}
	suite.fill(&m, d, py, have)
	return m, true
}

// withoutLooseScripts leaves out, of a project that keeps a package in src, the other directories that hold none
// and of which the tests name nothing.
func withoutLooseScripts(d preset.Dir, sources, tests []string) []string {
	packaged := map[string]bool{"": true}
	for _, name := range d.Files(".py") {
		packaged[preset.TopDir(name)] = packaged[preset.TopDir(name)] || path.Base(name) == "__init__.py"
	}
	if !packaged["src"] {
		return sources
	}
	text := sync.OnceValue(func() string { return d.Text(tests...) })
	for _, name := range sources {
		top, stem := preset.TopDir(name), strings.TrimSuffix(path.Base(name), ".py")
		packaged[top] = packaged[top] || strings.Contains(text(), top) || strings.Contains(text(), stem)
	}
	return slices.DeleteFunc(sources, func(name string) bool { return !packaged[preset.TopDir(name)] })
}

// testSuite is how a project's tests are started.
type testSuite struct {
	// calls are arguments for the interpreter, and failFast the flag that ends one at a failure.
	calls    []string
	failFast string
	// needs is the package that runs the tests, unless Python has it built in.
	needs string
}

// pytestOnly matches test code that unittest would fail on, or silently pass over.
var pytestOnly = regexp.MustCompile(`(?m)^(import pytest|from pytest\b|(async )?def test_\w+\(|class Test\w*:)`)

func findSuite(d preset.Dir, tests []string, have map[string]bool) testSuite {
	needsPytest := func() bool {
		return slices.ContainsFunc(tests, func(name string) bool {
			// By an old custom, test_suite returns a module's unittest cases.
			return path.Base(name) == "conftest.py" || pytestOnly.MatchString(strings.ReplaceAll(d.Text(name), "def test_suite(", ""))
		})
	}
	pytest := testSuite{[]string{"-m pytest -q"}, "-x", "pytest"}
	settings := djangoSettings(d)
	configured := pytestKnowsDjango(d)
	if settings != "" && (!have["pytest_django"] || !configured && !needsPytest()) {
		return testSuite{[]string{"manage.py test --noinput"}, "--failfast", "django"}
	}
	if have["pytest_django"] {
		if settings != "" && !configured {
			pytest.calls[0] += " --ds=" + settings
		}
		// A reused database would be shared by the workers, and keep what a mutant wrote.
		if strings.Contains(pytestSettings(d), "--reuse-db") {
			pytest.calls[0] += " --create-db"
		}
	}
	if have["pytest_benchmark"] && canRunBenchmarksOnce(d, tests) {
		pytest.calls[0] += " --benchmark-disable"
	}
	if have["pytest"] || needsPytest() {
		return pytest
	}
	if calls := unittestCalls(d, tests); len(calls) > 0 {
		return testSuite{calls: calls, failFast: "-f"}
	}
	return pytest
}

// pytestSettings is the text of the files in which pytest may find its options.
func pytestSettings(d preset.Dir) string {
	var text strings.Builder
	for _, dir := range d.Upward() {
		text.WriteString(dir.Text("pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml", "pyproject.toml", "setup.cfg", "tox.ini"))
	}
	return text.String()
}

// unittestCalls starts a discovery wherever one is needed: it enters no directory but a package.
func unittestCalls(d preset.Dir, tests []string) []string {
	var calls []string
	for _, name := range tests {
		start := path.Dir(name)
		for start != "." && d.Has(start+"/__init__.py") {
			start = path.Dir(start)
		}
		call := "-m unittest discover"
		if start != "." {
			call += " -s " + shell.Portable(start)
		}
		switch base := path.Base(name); {
		case !strings.Contains(d.Text(name), "def test"):
		case strings.HasPrefix(base, "test"):
			calls = append(calls, call)
		case strings.HasSuffix(base, "_test.py"):
			calls = append(calls, call+` -p "*_test.py"`)
		}
	}
	slices.Sort(calls)
	return slices.Compact(calls)
}

// fill sets the module's test and coverage commands.
func (suite testSuite) fill(m *preset.Module, d preset.Dir, py interpreter, have map[string]bool) {
	each := func(before, after string) string {
		return before + strings.Join(suite.calls, after+" && "+before) + after
	}
	const report = preset.CoverageFile + ".json"
	m.Test = each(py.name+" ", " "+suite.failFast)
	switch {
	case suite.needs == "pytest" && have["pytest_cov"]:
		m.Test += " --no-cov"
		m.Coverage, m.CoveragePath = each(py.name+" ", " --cov=. --cov-fail-under=0 --cov-report=json:"+report), report
	case have["coverage"]:
		// The project's own settings may ask for parallel mode anyway.
		tool := py.name + " -m coverage "
		m.Coverage = each(tool+"run -p --source=. ", "") + " && " + tool + "combine -q && " + tool + "json -q -i --fail-under=0 -o " + report
		m.CoveragePath = report
	case suite.needs == "pytest":
		m.NoCoverage(pythonInstaller(d, "pytest-cov"))
	default:
		m.NoCoverage(pythonInstaller(d, "coverage"))
	}
}

// pythonProducts matches ignored files that an editable install leaves among the source.
var pythonProducts = regexp.MustCompile(`(^|/)_?_?version_?_?\.py$|\.(so|pyd)$|\.egg-info/$`)

func adapt(ctx context.Context, s *preset.Setup, own bool) {
	if !own {
		return
	}
	py := findInterpreter(ctx, s.Dir)
	s.Build = py.name + ` -I -S -c "import sys; compile(open(sys.argv[1], 'rb').read(), sys.argv[1], 'exec')" ` + preset.Variable("CEREBRUM_FILE", "")
	// Those of other packages count too, since their editable installs also lead to the copy.
	for _, name := range s.Dir.Ignored {
		if pythonProducts.MatchString(name) {
			s.Extra = append(s.Extra, strings.TrimSuffix(name, "/"))
			if path.Ext(name) == ".py" {
				s.Generated = append(s.Generated, name)
			}
		}
		if strings.HasSuffix(name, "/") && s.Dir.At(name).Has(staticManifest) {
			s.Extra = append(s.Extra, name+staticManifest)
		}
	}
	for _, name := range oddlyNamedTests(ctx, s.Dir, py, s.Module.Test) {
		s.Tests = append(s.Tests, path.Join(s.Dir.Path, name))
	}
	redirect(s)
	s.AdaptEnv(func(env proc.Env, _ string) {
		if s.Module.Install == "" {
			py.lend(env)
		} else {
			withholdEnvironment(env, s.Module.Install)
		}
	})
}

// importRoots lists the directories from which the module's source is imported.
func importRoots(s *preset.Setup) []string {
	roots := []string{}
	if !s.Dir.Has("__init__.py") {
		roots = append(roots, s.Dir.Path)
	}
	visited := map[string]bool{}
	for _, name := range s.Sources {
		for _, d := range s.Dir.At(path.Join(s.Dir.Path, path.Dir(name))).Upward() {
			if visited[d.Path] || d.Path == "." {
				break
			}
			visited[d.Path] = true
			holdsPackages := slices.Contains([]string{"src", "lib", "python"}, path.Base(d.Path)) || d.Has(markers...)
			if holdsPackages && !d.Has("__init__.py") && !slices.Contains(roots, d.Path) {
				roots = append(roots, d.Path)
			}
		}
	}
	if s.Dir.Has("__init__.py") && s.Dir.Path != "." {
		roots = append(roots, path.Dir(topPackage(s.Dir).Path))
	}
	return roots
}

// topPackage is the outermost package around a directory, or the directory if it is in none.
func topPackage(d preset.Dir) preset.Dir {
	for _, above := range d.Upward()[1:] {
		if !above.Has("__init__.py") {
			break
		}
		d = above
	}
	return d
}

// deselectPytests leaves out whole test functions. pytest matches these by prefix, so a test
// whose name extends a failing one's goes too.
func deselectPytests(env proc.Env, names []string) {
	for _, name := range names {
		env["PYTEST_ADDOPTS"] += " --deselect=" + preset.Quoted(name)
	}
}
