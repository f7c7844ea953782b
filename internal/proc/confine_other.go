//go:build !linux && !darwin

package proc

import (
	"errors"
	"os/exec"

	"cerebrum/internal/proc/guard"
)

var errNoSandbox = errors.New("there is one only for Linux and macOS")

// Sandbox names the system's means of confining a command, or says why it has none.
func Sandbox() (string, error) { return "", errNoSandbox }

func startConfined(*exec.Cmd, guard.Policy) (*tree, error) { return nil, errNoSandbox }
