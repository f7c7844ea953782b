// Package all lists the fast runners.
package all

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"strings"

	"cerebrum/internal/preset"
	"cerebrum/internal/runner"
	"cerebrum/internal/runner/cargo"
	"cerebrum/internal/runner/gotest"
	"cerebrum/internal/runner/js"
	"cerebrum/internal/runner/jvm"
	"cerebrum/internal/runner/pytest"
)

// kinds has every one. The first that fits a module's test command gets the module.
var kinds = []runner.Kind{gotest.Kind, pytest.Kind, js.Vitest, js.Jest, js.Mocha, cargo.Kind, jvm.Kind}

// Fitting finds the fast runner that understands a module's test command, or else says why none does.
func Fitting(setup *preset.Setup) (runner.Kind, error) {
	var objection error
	var tools []string
	for _, kind := range kinds {
		err := kind.Fits(setup)
		if err == nil && runtime.GOOS != "linux" && runtime.GOOS != "darwin" {
			return kind, errors.New("the fast runners need Linux or macOS")
		}
		if err == nil {
			return kind, nil
		}
		if !errors.Is(err, runner.ErrOtherTool) {
			objection = err
		}
		tools = append(tools, strings.TrimPrefix(kind.Call, "call of "))
	}
	return runner.Kind{}, cmp.Or(objection, fmt.Errorf("it is not one plain call of %s or %s; if you use one of those, make that call the module's `test`",
		strings.Join(tools[:len(tools)-1], ", "), tools[len(tools)-1]))
}
