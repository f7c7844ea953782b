// Package machine tells, from a command's exit code and output, when the machine may have failed it rather than the code.
package machine

import (
	"regexp"
	"slices"
	"strings"
)

// toolTimeout matches what Jest, Vitest, Mocha, Node's runner, pytest-timeout, JUnit and TestNG say when a test reaches their own limit.
var toolTimeout = regexp.MustCompile(`Exceeded timeout of \d+ ?ms|([Tt]est|Hook) timed out (in|after) \d+ms|Timeout of \d+ms exceeded|Failed: Timeout \(?>|` +
	`(TimeoutException|TestTimedOutException|execution).* timed out after \d+|execution exceeded timeout of|didn't finish within the time-out`)

// TimedOut reports that a test has reached its tool's own limit.
func TimedOut(output string) bool { return toolTimeout.MatchString(output) }

// DiskFull reports a failure to write for want of space.
func DiskFull(output string) bool {
	return mentions(output, "no space left on device", "disk quota exceeded", "database or disk is full")
}

// Interrupted reports that a signal has ended a system call, as it can one that waits for the sandbox's guard.
func Interrupted(output string) bool { return mentions(output, "interrupted system call") }

// MayHaveFailed reports a failure that the machine is as likely to have caused as the code.
func MayHaveFailed(exit int, output string) bool {
	const cannotRun, notFound, hangUp, interrupted, killed, terminated = 126, 127, 129, 130, 137, 143
	return slices.Contains([]int{cannotRun, notFound, hangUp, interrupted, killed, terminated}, exit) || TimedOut(output) || DiskFull(output) || Interrupted(output) ||
		mentions(output, "cannot allocate memory", "resource temporarily unavailable", "signal: killed", "address already in use", "panic: test timed out after",
			"gradle build daemon disappeared")
}

func mentions(output string, phrases ...string) bool {
	output = strings.ToLower(output)
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(output, phrase) })
}
