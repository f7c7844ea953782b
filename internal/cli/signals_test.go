//go:build unix

package cli

import (
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"
)

func TestASignalEndsAStageThatDoesNotHeedIt(t *testing.T) {
	if os.Getenv("BE_DEAF") != "" {
		Interruptible(time.Millisecond)
		_ = syscall.Kill(os.Getpid(), syscall.SIGTERM)
		time.Sleep(time.Minute)
		return
	}
	deaf := exec.Command(os.Args[0], "-test.run="+t.Name())
	deaf.Env = append(os.Environ(), "BE_DEAF=1")
	if output, _ := deaf.CombinedOutput(); deaf.ProcessState.ExitCode() != exitInterrupted {
		t.Errorf("it ends with %v: %s", deaf.ProcessState, output)
	}
}
