package engine

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"regexp"
	"strings"

	"cerebrum/internal/accept"
	"cerebrum/internal/coverage"
	"cerebrum/internal/proc"
)

// cachedBaseline is what a run needs of the baseline while all its verdicts are cached.
type cachedBaseline struct {
	Coverage *coverage.Report
	Runner   string
}

// passingVariable matches the variables that differ between two terminals or two CI jobs, and that
// tests are taken not to read. Every other one is part of a module's state.
var passingVariable = regexp.MustCompile(`^(_|PWD|OLDPWD|SHLVL|COLUMNS|LINES|NO_COLOR|HOSTNAME|DISPLAY|WINDOWID|STY|TMPDIR|TMP|TEMP|INVOCATION_ID|JOURNAL_STREAM|` +
	`SYSTEMD_EXEC_PID|(ANTHROPIC|OPENAI|CEREBRUM|TERM|TMUX|ITERM|KITTY|WT|VSCODE|SSH|DBUS|XDG_SESSION|GITHUB|RUNNER|ACTIONS|CI|GITLAB|BUILDKITE|CIRCLE)_.*|TMUX)$`)

// openCache finds the cache for all that a verdict depends on, apart from outside services.
func (m *module) openCache(ctx context.Context) error {
	mirrors, err := m.dependencies()
	if err != nil {
		return err
	}
	env := proc.Environ(m.secrets...)
	state := []any{program(), m.fingerprint(), m.config, m.Runtime.TimeoutMultiplier, m.Runtime.TimeoutFloor, m.Runtime.MemoryLimit,
		m.Baseline, m.Targeting.Strategy == strategyAll, m.runnerChoice(), m.setup.Toolchain(ctx, env)}
	// A variable that the module's commands name counts, whatever it is.
	named, _ := json.Marshal(m.config)
	maps.DeleteFunc(env, func(name, _ string) bool {
		return passingVariable.MatchString(name) && !strings.Contains(string(named), "$"+name) && !strings.Contains(string(named), "${"+name)
	})
	state = append(state, env)
	for _, mirror := range mirrors {
		state = append(state, mirror.Fingerprint())
	}
	key, err := json.Marshal(state)
	if err == nil {
		m.cache, err = m.Store().OpenCache(m.config.Name, string(key), m.opts.NoCache)
	}
	if err == nil {
		m.cleanups = append(m.cleanups, m.cache.Close)
	}
	return err
}

// fingerprint leaves out the accepted survivors, so that accepting one costs no verdict.
func (s *session) fingerprint() string { return s.snapshot.Fingerprint(s.inRepo(accept.FileName)) }

// program identifies this build of Cerebrum. The start of a Go binary holds the hash of its inputs.
func program() string {
	sum := sha256.New()
	if self, err := os.Executable(); err == nil {
		if f, err := os.Open(self); err == nil {
			_, _ = io.CopyN(sum, f, 64<<10)
			_ = f.Close()
		}
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}

// baselineName tells baselines apart whose coverage may be of different parts of the module.
func (m *module) baselineName() string {
	if m.narrowed() {
		return "baseline " + strings.Join(m.files, "\n")
	}
	return "baseline"
}

func (m *module) narrowed() bool { return len(m.files) < len(m.all) || m.changes != nil }

// resume takes up the seed of the same job if that was stopped, since its verdicts are cached.
func (s *session) resume() error {
	job, _ := json.Marshal([]any{s.fingerprint(), s.opts.Module, s.opts.Paths, s.operators, s.opts.Model, s.opts.MaxMutants, s.opts.Diff})
	if seed, found := s.Store().UnfinishedSeed(string(job)); found && s.opts.Seed == nil && s.opts.Mutants == nil && !s.opts.NoCache && seed != s.seed {
		s.seed = seed
		s.emit(Note{"resuming the last run, which did not finish"})
	}
	return s.Store().SetUnfinished(string(job), s.seed)
}
