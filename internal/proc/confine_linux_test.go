package proc

import (
	"fmt"
	"os"
	"testing"
)

func TestAConfinedCommandSignalsOnlyItsOwnProcesses(t *testing.T) {
	if landlockABI() < signalsABI {
		t.Skip("this kernel cannot confine signals")
	}
	for line, want := range map[string]bool{fmt.Sprint("kill -0 ", os.Getpid()): false, "kill -0 $PPID": false, "sleep 9 & kill $!": true} {
		if res, err := Run(t.Context(), Cmd{Shell: line, Env: os.Environ(), Writable: []string{t.TempDir()}}); err != nil || res.OK() != want {
			t.Errorf("%s gives %+v, %v", line, res, err)
		}
	}
	// The same supervisor's next command is free.
	if res, err := Run(t.Context(), Cmd{Shell: "kill -0 $PPID && echo > free", Dir: t.TempDir()}); err != nil || !res.OK() {
		t.Errorf("got %+v, %v", res, err)
	}
}
