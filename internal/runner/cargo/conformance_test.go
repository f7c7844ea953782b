//go:build cgo

package cargo_test

import (
	"testing"

	"cerebrum/internal/runner/runnertest"
)

func TestConformance(t *testing.T) {
	runnertest.Run(t, runnertest.Sample{Runner: "cargo", NamesTests: true, EndsLoops: true, Needs: "cargo", Archive: "testdata/conformance.txtar"})
}
