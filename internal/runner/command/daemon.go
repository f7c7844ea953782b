package command

import (
	"context"
	"errors"
	"sync/atomic"

	"cerebrum/internal/runner/helper"
	"cerebrum/internal/runner/host"
)

// daemon keeps a build tool's daemon alive for one worker. One that a command starts by itself ends with that command, like all its processes.
type daemon struct {
	keeper atomic.Pointer[helper.Process]
}

// start does nothing if one runs. If the line fails, the commands will say why.
func (d *daemon) start(ctx context.Context, w *host.Worker, line string, memory int64) error {
	if line == "" || d.keeper.Load() != nil {
		return nil
	}
	p, err := helper.Start(w, line+`; echo {} >"$CEREBRUM_PIPES/replies"; exec cat "$CEREBRUM_PIPES/requests"`, w.Env(), max(memory, host.BuildLimits.Memory))
	if err != nil {
		return err
	}
	d.keeper.Store(p)
	if err := p.Call(ctx, nil, new(struct{}), host.BuildLimits.Time); !errors.As(err, new(helper.Ended)) {
		return err
	}
	return nil
}

// stop also ends whatever tests are still running in it.
func (d *daemon) stop() {
	if p := d.keeper.Swap(nil); p != nil {
		p.Kill()
	}
}

// Close ends the daemons. A later trial starts its own again.
func (r *Runner) Close() {
	for i := range r.daemons {
		r.daemons[i].stop()
	}
}
