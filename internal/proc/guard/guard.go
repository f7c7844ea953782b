// Package guard watches the system calls by which a confined command changes files, which Linux's seccomp holds until we answer.
//
// Landlock is what stops a write, but it tells nobody, and it does not cover a file's mode, owner, times or attributes. So the guard records
// each denial, and itself refuses what Landlock cannot. It is for code that is broken, not for code that is out to escape: a
// path can change between our look at it and the kernel's.
package guard

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Policy says what a command may change.
type Policy struct {
	// Writable lists files, and directories with all that is in them.
	Writable []string
	// Stems are the starts of further paths, such as /tmp/.java_pid. Only a guard can allow those.
	Stems []string
	// Log is the file to which the paths of denials are added, but for those that contain one of Unneeded.
	Log      string
	Unneeded []string
	// NoGuard asks for the system's own mechanism alone.
	NoGuard bool
}

// Opened is what Landlock must allow beneath a guard, which refuses the rest of each stem's directory.
func (p Policy) Opened() []string {
	paths := slices.Clone(p.Writable)
	for _, stem := range p.Stems {
		paths = append(paths, filepath.Dir(stem))
	}
	return paths
}

// mostLogged is in bytes. A mutant may be denied without end.
const mostLogged = 16 << 10

// unseen stands in the log for calls that could not be watched.
const unseen = "?"

// Unguarded notes that a command runs with no guard.
func (p Policy) Unguarded() { p.record(unseen) }

func (p Policy) record(entry string) {
	log, err := os.OpenFile(p.Log, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return // The command has removed its own copy, which the run will notice.
	}
	defer func() { _ = log.Close() }()
	if found, err := log.Stat(); err == nil && found.Size() < mostLogged {
		_, _ = log.WriteString(entry + "\x00")
	}
}

// Denied is what commands were refused.
type Denied struct {
	// Paths are in order, each once.
	Paths []string
	// Partial is set if there may have been more, which no guard saw.
	Partial bool
}

// TakeDenied empties the log. A denial is there before the command learns of it.
func (p Policy) TakeDenied() (d Denied) {
	text, _ := os.ReadFile(p.Log) // Mostly there is none.
	if len(text) > 0 {
		_ = os.Remove(p.Log)
	}
	for entry := range strings.SplitSeq(string(text), "\x00") {
		if entry == unseen {
			d.Partial = true
		} else if entry != "" && !slices.Contains(d.Paths, entry) {
			d.Paths = append(d.Paths, entry)
		}
	}
	return d
}
