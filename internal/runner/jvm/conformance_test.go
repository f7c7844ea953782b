package jvm_test

import (
	"testing"

	"cerebrum/internal/runner/runnertest"
)

func TestConformance(t *testing.T) {
	runnertest.Run(t, runnertest.Sample{Runner: "jvm", NamesTests: true, Traces: true, EndsLoops: true, Needs: "mvn", Archive: "testdata/conformance.txtar"})
}
