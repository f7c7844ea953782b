// Package sandbox knows whether a module's commands are confined, and what a denial looks like in their output.
package sandbox

import (
	"fmt"
	"regexp"
	"sync"
	"sync/atomic"

	"cerebrum/internal/config"
	"cerebrum/internal/proc"
	"cerebrum/internal/runner/host"
)

// Sandbox is off until it is started. It is safe for concurrent use.
type Sandbox struct {
	mechanism string
	workers   []*host.Worker
	on        atomic.Bool
}

var saidThereIsNone sync.Once

// Start confines some workers, as far as the setting runtime.sandbox asks and the system allows.
func (s *Sandbox) Start(setting string, workers []*host.Worker, note func(string)) (err error) {
	if setting == config.SandboxOff {
		return nil
	}
	switch s.mechanism, err = proc.Sandbox(); {
	case err == nil:
		s.workers = workers
		s.Set(true)
	case setting == config.SandboxRequire:
		return fmt.Errorf("runtime.sandbox is require, and this system has no sandbox: %w", err)
	default:
		saidThereIsNone.Do(func() {
			note(fmt.Sprintf("mutated code runs with your rights, since this system has no sandbox: %v", err))
		})
	}
	return nil
}

// Set holds for the commands that start from now on.
func (s *Sandbox) Set(on bool) {
	s.on.Store(on)
	for _, w := range s.workers {
		w.SetConfined(on)
	}
}

// IsOn reports whether they are confined.
func (s *Sandbox) IsOn() bool { return s.on.Load() }

// Name is that of the mechanism, or "off".
func (s *Sandbox) Name() string {
	if s.IsOn() {
		return s.mechanism
	}
	return config.SandboxOff
}

var denial = regexp.MustCompile(`(?im)^.*(permission denied|\bEACCES\b|AccessDeniedException|operation not permitted|invalid cross-device link).*$`)

// Denies reports output that may tell of something which the sandbox has refused.
func Denies(output string) bool { return denial.MatchString(output) }

// Advice is for tests that fail only in the sandbox, with some output.
func Advice(output string) string {
	const remedy = "List each path that they write under the module's `writable`; `strace -f -e trace=%file` shows those of a command"
	if line := denial.FindString(output); line != "" {
		return fmt.Sprintf("They say: %.300s\n%s", line, remedy)
	}
	return remedy
}
