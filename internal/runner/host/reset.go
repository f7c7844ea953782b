package host

import (
	"context"
	"fmt"
	"time"

	"cerebrum/internal/mutant"
	"cerebrum/internal/proc"
)

// resetTimeout ends a reset command that waits for what a dead test will never release.
const resetTimeout = 10 * time.Minute

// Reset runs the module's command for clearing what a test that was cut short leaves behind. It may run what a mutant has
// built, so it is confined. Whether it worked is for the next control to show.
func (w *Worker) Reset(ctx context.Context) error { return w.reset(ctx, true) }

// ResetFreely is Reset outside the sandbox, for a worktree in which the commands have last run on unmutated code.
func (w *Worker) ResetFreely(ctx context.Context) error { return w.reset(ctx, false) }

func (w *Worker) reset(ctx context.Context, confine bool) error {
	line := w.options.Setup.Module.Reset
	if line == "" {
		return nil
	}
	c := w.command(line, "", Limits{Time: resetTimeout})
	if confine {
		c = w.Confine(c)
	}
	if c.Confined != nil {
		c.Confined.Log += "-reset" // Its denials are not those of the tests.
	}
	res, err := proc.Run(ctx, c)
	if c.Confined != nil {
		if denied := c.Confined.TakeDenied().Paths; denied != nil {
			w.options.Warn("the sandbox denied the reset command a change to " + mutant.Some(denied, 3))
		}
	}
	if err == nil && !res.OK() {
		w.options.Warn(fmt.Sprintf("the reset command failed (exit %d): %s", res.ExitCode, LastLines(res.Output, 1)))
	}
	return err
}
