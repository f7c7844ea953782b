package reuse

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"

	"cerebrum/internal/project"
	"cerebrum/internal/runner/host"
)

// passingVariable matches the variables that differ between two terminals or two CI jobs, and that
// tests are taken not to read. Every other one is part of a module's state.
var passingVariable = regexp.MustCompile(`^(_|PWD|OLDPWD|SHLVL|COLUMNS|LINES|NO_COLOR|HOSTNAME|DISPLAY|WINDOWID|STY|TMPDIR|TMP|TEMP|INVOCATION_ID|JOURNAL_STREAM|` +
	`SYSTEMD_EXEC_PID|(ANTHROPIC|OPENAI|CEREBRUM|TERM|TMUX|ITERM|KITTY|WT|VSCODE|SSH|DBUS|XDG_SESSION|GITHUB|RUNNER|ACTIONS|CI|GITLAB|BUILDKITE|CIRCLE)_.*|TMUX)$`)

// setting is all that a verdict depends on, apart from the project's files and outside services. It does not
// hold the checkout's path, so that a cache can serve at another.
func setting(ctx context.Context, m *project.Module, runner string) (string, error) {
	mirrors, err := m.Mirrors()
	if err != nil {
		return "", err
	}
	cfg, env := m.Project.Config, m.Project.Secrets.Environ()
	parts := []any{program(), m.Config, cfg.Runtime.TimeoutMultiplier, cfg.Runtime.TimeoutFloor, cfg.Runtime.MemoryLimit, cfg.Runtime.Sandbox,
		cfg.Baseline, cfg.Targeting.Strategy == project.StrategyAll, runner, m.Setup.Toolchain(ctx, env)}
	// A variable that the module's commands name counts, whatever it is.
	named, _ := json.Marshal(m.Config)
	variables := map[string]string{}
	for name, value := range env {
		if !passingVariable.MatchString(name) || name == host.WritableVariable || strings.Contains(string(named), "$"+name) || strings.Contains(string(named), "${"+name) {
			variables[name] = strings.ReplaceAll(value, m.Project.Repo.Root, "<root>")
		}
	}
	parts = append(parts, variables)
	for _, mirror := range mirrors {
		content, err := mirror.Content()
		if err != nil {
			return "", err
		}
		parts = append(parts, content)
	}
	key, err := json.Marshal(parts)
	return fmt.Sprintf("%x", sha256.Sum256(key)), err
}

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
