// Package sandbox knows whether a module's commands are confined, and says where a denial may have changed a result.
package sandbox

import (
	"fmt"
	"sync"
	"sync/atomic"

	"cerebrum/internal/config"
	"cerebrum/internal/mutant"
	"cerebrum/internal/proc"
	"cerebrum/internal/proc/guard"
	"cerebrum/internal/runner/host"
)

// Sandbox is off until it is started. It is safe for concurrent use.
type Sandbox struct {
	mechanism     string
	workers       []*host.Worker
	warn          func(string)
	on, unguarded atomic.Bool

	mu sync.Mutex
	// usual holds what the unmutated tests are denied, and warned the statuses that a warning has been about.
	usual  guard.Denied
	warned []mutant.Status
}

var saidThereIsNone sync.Once

// Start confines some workers, as far as the setting runtime.sandbox asks and the system allows.
func (s *Sandbox) Start(setting string, workers []*host.Worker, note, warn func(string)) (err error) {
	if setting == config.SandboxOff {
		return nil
	}
	switch s.mechanism, err = proc.Sandbox(); {
	case err == nil:
		s.workers, s.warn = workers, warn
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

// DropGuard is for tests whose signals interrupt the calls that the guard holds.
func (s *Sandbox) DropGuard() {
	for _, w := range s.workers {
		w.DropGuard()
	}
	if !s.unguarded.Swap(true) {
		s.warn("a signal interrupted a system call of the tests, so the sandbox no longer watches those. It still denies writes, " +
			"but it cannot name them, or guard the modes and times of files")
	}
}

// IsAsStarted reports that it is on, and has not dropped its guard.
func (s *Sandbox) IsAsStarted() bool { return s.IsOn() && !s.unguarded.Load() }

// IsOn reports whether they are confined.
func (s *Sandbox) IsOn() bool { return s.on.Load() }

// Name is that of the mechanism, or "off".
func (s *Sandbox) Name() string {
	if s.IsOn() {
		return s.mechanism
	}
	return config.SandboxOff
}
