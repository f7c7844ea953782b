// Package preset finds out how a project is built and tested, so that no job need know any tool.
//
// Detect turns a project into the text of a default cerebrum.yaml. For gives any module, detected
// or configured, what it needs in order to run from a copy. All that they know of a language's tools
// comes from its Ecosystem, which lies in internal/lang. Only the conventions that hold in every
// language stay here, with the words in which an Ecosystem is written.
package preset

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"cerebrum/internal/config"
	"cerebrum/internal/proc"
)

// Module is a detected module.
type Module struct {
	config.Module
	// Notes tell the user what would make it better, such as a coverage tool to install.
	Notes []string
}

// ExcludeMatching takes out of the module's source those of the globs that match some of it.
func (m *Module) ExcludeMatching(d Dir, globs ...string) {
	files := d.Files()
	for _, glob := range globs {
		if slices.ContainsFunc(files, func(name string) bool {
			return doublestar.MatchUnvalidated(glob, name) && m.Owns(name) && !IsTest(name)
		}) {
			m.Exclude = append(m.Exclude, glob)
		}
	}
}

// NoCoverageTool starts a note that is no use where a runner measures coverage itself.
const NoCoverageTool = "No coverage tool is installed."

// NoCoverage tells the user how to install a coverage tool.
func (m *Module) NoCoverage(install string) {
	m.Notes = append(m.Notes, NoCoverageTool+" To mutate only the lines that tests run: "+install)
}

// ScratchVariable names the worker's directory that lasts for one run.
const ScratchVariable = "CEREBRUM_SCRATCH"

// CoverageFile is where presets have coverage written, inside the copy.
const CoverageFile = "cerebrum-coverage"

// WritesCoverage reports whether a module's coverage is a preset's, be it detected or in the file that
// `init` wrote. A runner that can trace the tests need not run that.
func WritesCoverage(m config.Module) bool {
	return strings.Contains(m.CoveragePath, CoverageFile) || strings.Contains(m.Coverage, CoverageFile+".exec")
}

// Dir is a directory of the user's checkout.
type Dir struct {
	// Repo is the absolute root of the checkout, and Path the directory from there, with slashes.
	Repo, Path string
	// All lists the checkout's files in order, and Ignored what git ignores, both from Repo.
	All, Ignored []string
	// Instead holds, from Repo, the files to take in place of those on disk. One that is nil is absent.
	Instead map[string][]byte
	// Alias, if set, stands for the directory's own name in the names of detected modules.
	Alias string
}

// At is the directory with that path from the checkout's root.
func (d Dir) At(dir string) Dir {
	d.Path = dir
	return d
}

// Below is the directory with that path from d.
func (d Dir) Below(dir string) Dir { return d.At(path.Join(d.Path, dir)) }

// Nearest returns the first directory, from d upward, that holds the file, or else d.
func (d Dir) Nearest(name string) (Dir, bool) {
	for _, dir := range d.Upward() {
		if dir.Has(name) {
			return dir, true
		}
	}
	return d, false
}

// Abs is the absolute path of the directory, or of something in it.
func (d Dir) Abs(name ...string) string {
	return filepath.Join(d.Repo, d.Path, filepath.Join(name...))
}

// Has reports whether the directory holds any of the names.
func (d Dir) Has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		if text, changed := d.Instead[path.Join(d.Path, name)]; changed {
			return text != nil
		}
		_, err := os.Stat(d.Abs(name))
		return err == nil || d.Instead != nil && d.Below(name).Exists()
	})
}

// Exists reports whether the directory is there.
func (d Dir) Exists() bool {
	info, err := os.Stat(d.Abs())
	return err == nil && info.IsDir() || d.Instead != nil && len(d.Files()) > 0
}

// Text is the content of those of the named files that can be read.
func (d Dir) Text(names ...string) string {
	var all []byte
	for _, name := range names {
		data, changed := d.Instead[path.Join(d.Path, name)]
		if !changed {
			data, _ = os.ReadFile(d.Abs(name))
		}
		all = append(all, data...)
	}
	return strings.TrimPrefix(string(all), "\ufeff")
}

// Files lists the files below the directory, from it, that have one of the extensions.
func (d Dir) Files(extensions ...string) []string {
	prefix := strings.TrimPrefix(d.Path+"/", "./")
	first, _ := slices.BinarySearch(d.All, prefix)
	var found []string
	for _, name := range d.All[first:] {
		rel, below := strings.CutPrefix(name, prefix)
		if !below {
			break
		}
		if len(extensions) == 0 || slices.Contains(extensions, path.Ext(rel)) {
			found = append(found, rel)
		}
	}
	return found
}

// Upward lists the directory and those above it, as far as the checkout's root.
func (d Dir) Upward() []Dir {
	dirs := []Dir{d}
	for d.Path != "." {
		d = d.At(path.Dir(d.Path))
		dirs = append(dirs, d)
	}
	return dirs
}

// Variable spells an environment variable, with a suffix, as one word of the system's shell.
func Variable(name, suffix string) string {
	if runtime.GOOS == "windows" {
		return `"%` + name + `%` + suffix + `"`
	}
	return `"$` + name + suffix + `"`
}

// WithVariable is a command line that runs a command with a variable set to a plain word.
func WithVariable(name, value, command string) string {
	if runtime.GOOS == "windows" {
		return `set "` + name + "=" + value + `" && ` + command
	}
	return name + "=" + value + " " + command
}

// RequireFile is a command that fails, and names the file, if it is missing.
func RequireFile(file string) string {
	if runtime.GOOS == "windows" {
		return "dir /b " + file
	}
	return "ls " + file
}

// Captures lists the first group of each match.
func Captures(pattern *regexp.Regexp, text string) []string {
	var found []string
	for _, m := range pattern.FindAllStringSubmatch(text, -1) {
		if !slices.Contains(found, m[1]) {
			found = append(found, m[1])
		}
	}
	return found
}

// SourceGlobs covers files by one glob for each directory at the top and each extension.
func SourceGlobs(files []string) []string {
	var globs []string
	for _, name := range files {
		glob := "*" + path.Ext(name)
		if top, _, nested := strings.Cut(name, "/"); nested {
			glob = EscapeGlob(top) + "/**/" + glob
		}
		globs = append(globs, glob)
	}
	slices.Sort(globs)
	return slices.Compact(globs)
}

// EscapeGlob is a glob that matches only the name.
func EscapeGlob(name string) string {
	return strings.NewReplacer("[", "[[]", "*", "[*]", "?", "[?]", "{", "[{]").Replace(name)
}

// Matching lists the files below d that one of the globs matches.
func (d Dir) Matching(globs []string) []string {
	return slices.DeleteFunc(d.Files(), func(name string) bool {
		return !slices.ContainsFunc(globs, func(glob string) bool {
			matches, _ := doublestar.Match(path.Clean(glob), name) // The tool reports a bad one.
			return matches
		})
	})
}

// HashComment matches a line that is only a comment.
var HashComment = regexp.MustCompile(`(?m)^\s*#.*`)

// Ask runs a tool in the user's checkout for a fact about the tool itself. The answer is "" if
// the tool is missing or fails.
func Ask(ctx context.Context, d Dir, args ...string) string {
	res, err := proc.Run(ctx, proc.Cmd{
		Args: args, Dir: d.Abs(), KeepStdout: true, Timeout: time.Minute,
		Env: proc.Environ().With(map[string]string{"PYTHONDONTWRITEBYTECODE": "1"}).List(),
	})
	if err != nil || !res.OK() {
		return ""
	}
	return strings.TrimSpace(string(res.Stdout))
}

// ForgoCoverage drops a module's coverage if a test starts a process that the coverage tool cannot
// follow. Code that only runs there would be called uncovered, and never be mutated. starts are what
// the text of such a test matches, all of them.
func (m *Module) ForgoCoverage(d Dir, tests []string, tool string, starts ...*regexp.Regexp) {
	for _, name := range tests {
		text := d.Text(name)
		if !slices.ContainsFunc(starts, func(p *regexp.Regexp) bool { return !p.MatchString(text) }) {
			m.Notes = append(m.Notes, name+" starts a process, whose code "+tool+" does not measure, so every line is mutated. "+
				"If that process runs none of the source, set `coverage` to "+Quoted(m.Coverage)+" and `coverage_path` to "+Quoted(m.CoveragePath))
			m.Coverage, m.CoveragePath = "", ""
			return
		}
	}
}
