// Package bounds works out how much time and memory a mutant gets, from what unmutated code took.
package bounds

import (
	"cmp"
	"time"

	"cerebrum/internal/config"
)

const (
	// MemoryFactor times the baseline's peak, and at least memoryFloor, is the default limit.
	MemoryFactor = 4
	memoryFloor  = 2 << 30
	// ControlFactor times a mutant's time is what a control gets, since it must be able to finish on
	// a loaded machine in order to show that the machine is loaded.
	ControlFactor = 4
	// Under a fast runner a mutant gets at most fastFloor and fastFactor times its tests' usual time, or the
	// user's multiplier if that is more. One that needs more is no timeout yet: it is then
	// judged by the commands, under their own limit.
	fastFloor  = 3 * time.Second
	fastFactor = 5
)

// Scaled is a time with the room that the config gives it.
func Scaled(d time.Duration, rt config.Runtime) time.Duration {
	return time.Duration(min(float64(d)*rt.TimeoutMultiplier, float64(1000*time.Hour)))
}

// Time is for a suite that was seen to take a time.
func Time(took time.Duration, rt config.Runtime) time.Duration {
	return max(rt.TimeoutFloor, Scaled(took, rt))
}

// Memory is for tests that were seen to take peak bytes.
func Memory(peak int64, rt config.Runtime) int64 {
	return cmp.Or(rt.MemoryLimit, max(memoryFloor, MemoryFactor*peak))
}

// FastTime is for some tests of a suite. It is 0 if the time of neither is known.
func FastTime(usual, suite time.Duration, control bool, rt config.Runtime) time.Duration {
	whole := Time(max(usual, suite), rt)
	switch {
	case usual == 0 && suite == 0:
		return 0
	case control:
		return ControlFactor * whole
	}
	usual = cmp.Or(usual, suite)
	return min(fastFloor+max(fastFactor*usual, Scaled(usual, rt)), whole)
}
