package cli

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"cerebrum/internal/run"
)

// Patience is how long a command gets to heed a signal. Some stages, such as reading a huge file, cannot.
const Patience = 2 * time.Second

// Interruptible returns a context that the first signal cancels. The second ends the process, and so does the end of a patience that is not 0.
func Interruptible(patience time.Duration) context.Context {
	ctx, interrupt := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // As it is under nohup.
		signal.Notify(signals, syscall.SIGHUP)
	}
	go func() {
		if <-signals == os.Interrupt {
			interrupt(nil)
		} else {
			interrupt(run.ErrDetached)
		}
		// Either way of leaving is safe: verdicts are on disk, and the supervisors end the tests.
		if patience > 0 {
			time.AfterFunc(patience, func() {
				run.AwaitStoring()
				time.Sleep(patience / 10) // A run that has just been stored is still to be shown.
				fmt.Fprintln(os.Stderr, "\ncerebrum: interrupted")
				os.Exit(exitInterrupted)
			})
		}
		<-signals
		os.Exit(exitInterrupted)
	}()
	return ctx
}
