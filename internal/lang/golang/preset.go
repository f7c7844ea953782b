package golang

import (
	"bytes"
	"context"
	_ "embed"
	"go/build"
	"go/parser"
	"go/token"
	"io"
	"os"
	"path"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"cerebrum/internal/config"
	"cerebrum/internal/preset"
	"cerebrum/internal/proc"
)

var ecosystem = preset.Ecosystem{
	Names: []string{"golang"}, Markers: []string{"go.mod", "go.work"}, Locks: []string{"go.sum"},
	Unneeded: []string{"/go/telemetry"},
	Writes: map[string][]preset.Cache{
		"go": {{Variable: "GOCACHE", Usual: "$CACHE/go-build"}, {Variable: "GOMODCACHE"}, {Variable: "GOPATH", Usual: "~/go", Parts: []string{"pkg/"}}},
	},
	Detect: detect, Adapt: adapt, PathVariables: []string{"GOWORK"},
	Versions: "go env GOVERSION GOROOT GOFLAGS GOOS GOARCH GOAMD64 GOEXPERIMENT CGO_ENABLED CC",
	Tests:    []string{`_test\.go$`}, TestSuffix: "_test.go",
	Meddling:        []string{`^func (TestMain|init)\(`},
	CompileFailures: []string{`^FAIL\t\S+ \[(build|setup) failed\]$`},
	LoadFailures:    []string{`^\S+\.init(\.\d+)?\(\)\n\t`},
	FailedTests:     []string{`^--- FAIL: (\w+)`}, LeaveOut: skipTests,
}

func detect(_ context.Context, d preset.Dir) (preset.Module, bool) {
	m := config.Module{
		Language:     "go",
		Test:         "go test -failfast ./...",
		Coverage:     "go test -coverpkg=./... -coverprofile=" + preset.CoverageFile + ".out ./...",
		CoveragePath: preset.CoverageFile + ".out",
		Source:       []string{"**/*.go"},
	}
	tested := slices.ContainsFunc(d.Files(".go"), func(name string) bool { return strings.HasSuffix(name, "_test.go") })
	return preset.Module{Module: m}, tested && d.Has("go.mod")
}

var goTags = regexp.MustCompile(`-tags[= ]["']?([\w.,]+)`)

func adapt(ctx context.Context, s *preset.Setup, own bool) {
	if !own && len(s.Dir.Files(".go")) == 0 {
		return
	}
	// Setting GOFLAGS hides what `go env -w` stored, so start from the value in force.
	flags := preset.Ask(ctx, s.Dir, "go", "env", "GOFLAGS")
	// Go's test cache does not see what a test's subprocess reads.
	s.AdaptEnv(func(env proc.Env, _ string) {
		if env["GOFLAGS"] == "" {
			env["GOFLAGS"] = flags
		}
		env["GOFLAGS"] = strings.TrimSpace(env["GOFLAGS"] + " -count=1")
	})
	s.Sandbox.Env = append(s.Sandbox.Env, func(env proc.Env) { env["GOTMPDIR"] = env["TMPDIR"] })
	if !own {
		return
	}
	// `go env -w` may have moved them.
	s.Sandbox.Caches = append(s.Sandbox.Caches, strings.Split(preset.Ask(ctx, s.Dir, "go", "env", "GOCACHE", "GOMODCACHE"), "\n")...)
	target, tagFlag := build.Default, ""
	target.CgoEnabled = preset.Ask(ctx, s.Dir, "go", "env", "CGO_ENABLED") == "1"
	if m := goTags.FindStringSubmatch(s.Module.Test + " " + s.Module.Env["GOFLAGS"] + " " + flags); m != nil {
		target.BuildTags, tagFlag = strings.Split(m[1], ","), " -tags="+m[1]
	}
	// This compiles and vets as `go test` does, and runs nothing: a panic in init is a kill.
	s.Build = "go test -c -ldflags=-s" + tagFlag + " -o " + os.DevNull + " ./..."
	coverPrograms(s)
	s.Tests = append(s.Tests, testHelpers(s.Dir)...)
	s.LeavesOut = func(name string, src []byte) bool { return leavesOut(s.Dir, target, name, src) }
	for _, d := range s.Dir.Upward() {
		notePaths(s, d)
	}
}

//go:embed helpers/cerebrum_go_cover.sh
var coverHelper string

const coverHelperName = "cerebrum_go_cover.sh"

// CoverFlag is added to a `go test` that measures coverage. It starts with a space.
const CoverFlag = ` -exec="sh '$` + preset.ScratchVariable + `/` + coverHelperName + `'"`

// coverPrograms has the module's coverage include the programs that its tests build and run.
func coverPrograms(s *preset.Setup) {
	rest, plain := strings.CutPrefix(s.Module.Coverage, "go test ")
	if plain && runtime.GOOS != "windows" && !s.Mentions("-exec") {
		s.Module.Coverage = "go test" + CoverFlag + " " + rest
		s.Provide(coverHelperName, coverHelper)
	}
}

var goHelperDir = regexp.MustCompile(`(^|/)internal/(.*/)?[^/]*test[^/]*$`)

// testHelpers lists, from the repository's root, the files of the internal packages that have
// "test" in their name, and that other packages import for their tests and for nothing else.
func testHelpers(module preset.Dir) (found []string) {
	files := module.Files(".go")
	helper := func(name string) bool { return goHelperDir.MatchString(path.Dir(name)) }
	if !slices.ContainsFunc(files, helper) {
		return nil
	}
	prefix := modfile.ModulePath([]byte(module.Text("go.mod"))) + "/"
	byTests, bySource := map[string]bool{}, map[string]bool{}
	for _, name := range files {
		importedBy := bySource
		if strings.HasSuffix(name, "_test.go") {
			importedBy = byTests
		}
		// After an error the tree still holds the imports that could be read.
		tree, _ := parser.ParseFile(token.NewFileSet(), name, module.Text(name), parser.ImportsOnly)
		for _, spec := range tree.Imports {
			if dir, own := strings.CutPrefix(strings.Trim(spec.Path.Value, "\"`"), prefix); own && dir != path.Dir(name) {
				importedBy[dir] = true
			}
		}
	}
	for _, name := range files {
		if dir := path.Dir(name); helper(name) && byTests[dir] && !bySource[dir] {
			found = append(found, path.Join(module.Path, name))
		}
	}
	return found
}

func leavesOut(module preset.Dir, target build.Context, name string, src []byte) bool {
	if path.Ext(name) != ".go" {
		return false
	}
	for _, d := range module.At(path.Dir(name)).Upward() {
		if d.Path == module.Path {
			break
		}
		// `./...` passes over nested modules and these directories.
		if base := path.Base(d.Path); base[0] == '_' || base[0] == '.' || d.Has("go.mod") && module.Has("go.mod") && !module.Has("go.work") {
			return true
		}
	}
	target.OpenFile = func(string) (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(src)), nil }
	built, err := target.MatchFile(path.Dir(name), path.Base(name))
	return err == nil && !built
}

func notePaths(s *preset.Setup, d preset.Dir) {
	if mod, err := modfile.Parse("go.mod", []byte(d.Text("go.mod")), nil); err == nil {
		for _, r := range mod.Replace {
			if r.New.Version == "" {
				s.NoteOutside(d, "go.mod", r.New.Path)
			}
		}
	}
	if work, err := modfile.ParseWork("go.work", []byte(d.Text("go.work")), nil); err == nil {
		for _, use := range work.Use {
			s.NoteOutside(d, "go.work", use.Path)
		}
	}
	// These are often ignored by git, and still decide what is built.
	for _, name := range []string{"go.work", "go.work.sum"} {
		if d.Has(name) {
			s.Extra = append(s.Extra, path.Join(d.Path, name))
		}
	}
	if vendor := path.Join(d.Path, "vendor"); slices.Contains(d.Ignored, vendor+"/") && d.Has("vendor/modules.txt") {
		s.Dependencies = append(s.Dependencies, vendor)
	}
}

var goSkip = regexp.MustCompile(` -skip=\^\((\S*)\)\$`)

// skipTests widens an earlier -skip, since only the last one counts.
func skipTests(env proc.Env, names []string) {
	if m := goSkip.FindStringSubmatch(env["GOFLAGS"]); m != nil {
		env["GOFLAGS"], names = strings.Replace(env["GOFLAGS"], m[0], "", 1), append(names, m[1])
	}
	env["GOFLAGS"] += " -skip=^(" + strings.Join(names, "|") + ")$"
}
