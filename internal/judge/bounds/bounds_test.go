package bounds

import (
	"testing"
	"time"

	"cerebrum/internal/config"
)

func TestFastTime(t *testing.T) {
	const s = time.Second
	rt := config.Runtime{TimeoutMultiplier: 3, TimeoutFloor: 10 * s}
	for _, c := range []struct {
		usual, suite time.Duration
		control      bool
		want         time.Duration
	}{{0, 0, false, 0}, {0, 0, true, 0}, {s, 20 * s, false, 8 * s}, {0, 20 * s, false, 60 * s}, {2 * s, 0, false, 10 * s}, {s, 20 * s, true, 240 * s}} {
		if got := FastTime(c.usual, c.suite, c.control, rt); got != c.want {
			t.Errorf("%+v gives %s", c, got)
		}
	}
	rt.TimeoutMultiplier = 100
	if got := FastTime(s, 20*s, false, rt); got != 103*s {
		t.Errorf("a large multiplier gives %s", got)
	}
}
