package judge

import (
	"time"

	"cerebrum/internal/config"
	"cerebrum/internal/judge/bounds"
	"cerebrum/internal/runner/command"
	"cerebrum/internal/runner/host"
)

// limits bound one run of the commands. Reaching those of the build is an ERROR, not a verdict.
type limits struct {
	build, test host.Limits
	// pace is the wall time of a control, and cpu the processor time of its tests.
	pace, cpu time.Duration
}

// covering returns limits with room for what a passing control needed.
func (l limits) covering(control command.Outcome, rt config.Runtime) limits {
	l.test.Time = max(l.test.Time, bounds.Time(control.Test.Duration, rt))
	l.test.Memory = max(l.test.Memory, bounds.Memory(control.Test.PeakMemory, rt))
	l.build.Time = max(l.build.Time, host.BuildLimits.Time, bounds.Scaled(control.Build.Duration, rt))
	l.build.Memory = max(l.build.Memory, host.BuildLimits.Memory, l.test.Memory, bounds.MemoryFactor*control.Build.PeakMemory)
	l.pace, l.cpu = max(l.pace, control.Duration()), max(l.cpu, control.Test.CPU)
	return l
}
