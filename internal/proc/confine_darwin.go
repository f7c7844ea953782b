package proc

import (
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"sync"

	"cerebrum/internal/proc/guard"
)

// This follows sandbox-exec(1), and has not been run on macOS.
const sandboxExec = "/usr/bin/sandbox-exec"

// It fails inside another sandbox.
var canConfine = sync.OnceValue(func() bool {
	return exec.Command(sandboxExec, "-p", "(version 1)(allow default)", "/usr/bin/true").Run() == nil
})

// Sandbox names the system's means of confining a command, or says why it has none.
func Sandbox() (string, error) {
	if !canConfine() {
		return "", errors.New("sandbox-exec does not run here")
	}
	return "seatbelt", nil
}

// startConfined gives the paths as parameters, so that none is read as a part of the profile.
func startConfined(cmd *exec.Cmd, p guard.Policy) (*tree, error) {
	profile := `(version 1)(allow default)(deny file-write* file-link)(deny signal)(allow signal (target same-sandbox))(allow file-write* (subpath "/dev"))`
	args := []string{sandboxExec}
	for i, path := range p.Writable {
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			profile += fmt.Sprintf(`(allow file-write* file-link (subpath (param "P%d")))`, i)
			args = append(args, "-D", fmt.Sprintf("P%d=%s", i, resolved))
		}
	}
	cmd.Path, cmd.Args = sandboxExec, append(append(args, "-p", profile, cmd.Path), cmd.Args[1:]...)
	p.Unguarded()
	return start(cmd)
}
