package host

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"cerebrum/internal/preset"
	"cerebrum/internal/proc"
)

// Failure is a command that failed on unmutated code.
type Failure struct {
	Problem, Command string
	// Dir is where it ran, which the user can visit.
	Dir    string
	Result proc.Result
	// Hints give the likely causes.
	Hints []string
}

// shownLines is how much of the end of a failing command's output an error shows.
const shownLines = 30

func (f *Failure) Error() string {
	var b strings.Builder
	ending := fmt.Sprintf("exit %d", f.Result.ExitCode)
	if f.Result.TimedOut {
		ending = "it did not finish"
	} else if f.Result.OutOfMemory {
		ending = "it passed runtime.memory_limit"
	}
	fmt.Fprintf(&b, "%s (%s)\n  $ %s\n  in %s", f.Problem, ending, f.Command, f.Dir)
	for line := range strings.Lines(LastLines(f.Result.Output, shownLines)) {
		b.WriteString("\n  | " + strings.TrimRight(line, "\r\n"))
	}
	for _, hint := range f.Hints {
		b.WriteString("\n" + hint)
	}
	return b.String()
}

// Failure explains a command line that failed here on unmutated code.
func (w *Worker) Failure(problem, line string, res proc.Result) *Failure {
	f := &Failure{Problem: problem, Command: line, Dir: w.Dir(), Result: res}
	setup := w.options.Setup
	if res.ExitCode == 126 || res.ExitCode == 127 {
		f.Hints = append(f.Hints, "A program could not be started. Install the project's dependencies, or name the command that does so as `install`.")
	}
	for _, outside := range setup.Outside {
		f.Hints = append(f.Hints, outside+", which is outside the repository and so not in the copy. Use an absolute path there.")
	}
	if named := w.ignoredIn(line + "\n" + res.Output); len(named) > 0 {
		f.Hints = append(f.Hints, fmt.Sprintf("Git ignores %s, so the copy lacks it. If the tests need it, list it under `copy` in cerebrum.yaml.", strings.Join(named, ", ")))
	}
	if f.Hints == nil {
		f.Hints = []string{"If the command passes in your checkout, it may need a file that git ignores: list that under `copy` in cerebrum.yaml."}
	}
	return f
}

// ignoredIn lists the checkout's ignored paths that the text names and the copy lacks.
func (w *Worker) ignoredIn(text string) []string {
	setup := w.options.Setup
	var named []string
	for _, name := range setup.Dir.Ignored {
		clean, base := strings.TrimSuffix(name, "/"), path.Base(name)
		copied := slices.Contains(setup.Extra, clean) || slices.Contains(setup.Dependencies, clean)
		if strings.HasSuffix(name, "/") {
			base += "/"
		}
		if !copied && len(named) < 5 && strings.Contains(text, base) && !slices.Contains(preset.Untracked(), path.Base(name)) {
			named = append(named, name)
		}
	}
	return named
}

// LastLines is the end of some output.
func LastLines(output string, n int) string {
	lines := strings.Split(strings.TrimSpace(output), "\n")
	return strings.Join(lines[max(0, len(lines)-n):], "\n")
}

// Gist is the first line of a compiler's output that points into the file, else its last line.
func Gist(output, file string) string {
	output = ansi.Strip(output)
	found := LastLines(output, 1)
	for line := range strings.Lines(output) {
		_, rest, named := strings.Cut(line, path.Base(file))
		if named && len(strings.Fields(rest)) > 3 || strings.HasPrefix(line, "error") || strings.HasPrefix(line, "SyntaxError") {
			found = strings.TrimSpace(line)
			break
		}
	}
	return strings.ToValidUTF8(found[:min(len(found), 300)], "")
}
