//go:build !linux && !darwin

package proc

import (
	"errors"
	"os/exec"
)

var errNoSandbox = errors.New("there is one only for Linux and macOS")

// Sandbox names the system's means of confining a command, or says why it has none.
func Sandbox() (string, error) { return "", errNoSandbox }

func startConfined(*exec.Cmd, []string) (*tree, func(), error) { return nil, func() {}, errNoSandbox }
