package sandbox

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"cerebrum/internal/mutant"
	"cerebrum/internal/proc/guard"
)

// mostNamed is how many paths a message names.
const mostNamed = 3

const remedy = "List each path that they write under the module's `writable`, or the directory of a file that they make or delete"

// Where no guard has seen a denial, only the output can tell of one. No guard sees a signal's.
var (
	denial       = regexp.MustCompile(`(?im)^.*(permission denied|\bEACCES\b|AccessDeniedException|operation not permitted|invalid cross-device link).*$`)
	deniedSignal = regexp.MustCompile(`(?i)operation not permitted|\bkill EPERM\b`)
)

// learn takes the workers' denials for those of unmutated code, and gives the paths that are new.
func (s *Sandbox) learn() (fresh []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, w := range s.workers {
		d := s.unusual(w.TakeDenied())
		fresh, s.usual.Paths = append(fresh, d.Paths...), append(s.usual.Paths, d.Paths...)
	}
	return fresh
}

// unusual leaves out what unmutated code is denied too.
func (s *Sandbox) unusual(d guard.Denied) guard.Denied {
	// A helper that lives long tells only at its start that it has no guard.
	s.usual.Partial = s.usual.Partial || d.Partial
	return guard.Denied{Partial: s.usual.Partial, Paths: slices.DeleteFunc(d.Paths, func(path string) bool {
		return slices.ContainsFunc(s.usual.Paths, func(usual string) bool { return usual == path || areTemporary(usual, path) })
	})}
}

// areTemporary reports two paths that look like one pattern, filled in at random.
func areTemporary(a, b string) bool {
	dir, name := filepath.Split(a)
	_, err := os.Lstat(b)
	return err != nil && len(a) == len(b) && len(name) > 8 && strings.HasPrefix(b, dir+name[:3]) && filepath.Ext(a) == filepath.Ext(b)
}

// Passed is for when the unmutated tests have, while no worker is lent for a mutant. It warns of what they were denied all the same.
func (s *Sandbox) Passed() {
	if paths := s.learn(); paths != nil && s.IsOn() {
		slog.Debug("the sandbox denied the unmutated tests", "paths", paths)
		s.warn(fmt.Sprintf("the tests pass, but the sandbox denied them a change to %s. If they skip or miss something for that, a mutant may survive "+
			"that they would catch. %s", mutant.Some(paths, mostNamed), remedy))
	}
}

// Advice is for tests that fail in the sandbox with some output. denied reports a sign that it is the cause.
func (s *Sandbox) Advice(output string) (advice string, denied bool) {
	s.learn()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.usual.Paths != nil {
		return fmt.Sprintf("It denied them a change to %s. %s", mutant.Some(s.usual.Paths, mostNamed), remedy), true
	}
	advice = remedy + "; `strace -f -e trace=%file` shows those of a command"
	if line := denial.FindString(output); line != "" {
		return fmt.Sprintf("They say: %.300s\n%s", line, advice), true
	}
	return advice, false
}

// Postscript is for the output of a new test, whose author needs to know of a denial. Mostly it is empty.
func (s *Sandbox) Postscript(d guard.Denied) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if d = s.unusual(d); len(d.Paths) == 0 {
		return ""
	}
	return fmt.Sprintf("\nThe sandbox denied a change to %s. Tests may write only in the project and in $TMPDIR.\n", mutant.Some(d.Paths, mostNamed))
}

// Mark says so in a verdict if its mutant, which is at a place, was denied something. The verdict stands, and is not reused.
func (s *Sandbox) Mark(v mutant.Verdict, d guard.Denied, place string) mutant.Verdict {
	if !s.IsOn() || v.Cached || !v.Status.Scored() {
		return v
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	var what string
	switch d = s.unusual(d); {
	case len(d.Paths) > 0:
		what = "the sandbox denied it a change to " + mutant.Some(d.Paths, mostNamed)
	case v.Status == mutant.Killed && (d.Partial && denial.MatchString(v.Output) || deniedSignal.MatchString(v.Output)):
		what = "its tests were denied something, which the sandbox may have done"
	default:
		// A survivor from the cache would come without the warning about the unmutated tests.
		v.Fleeting = v.Fleeting || v.Status == mutant.Survived && s.usual.Paths != nil
		return v
	}
	slog.Debug("the sandbox denied a mutant", "place", place, "what", what)
	if v.Fleeting = true; v.Reason != "" {
		v.Reason += "; "
	}
	v.Reason += what
	if !slices.Contains(s.warned, v.Status) {
		s.warned = append(s.warned, v.Status)
		s.warn(fmt.Sprintf("a mutant of %s is %s, and %s. Outside the sandbox its verdict might differ", place, v.Status, what))
	}
	return v
}
