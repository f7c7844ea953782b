package sandbox

import (
	"slices"
	"testing"

	"cerebrum/internal/proc/guard"
)

func TestOnlyWhatUnmutatedCodeIsDeniedIsUsual(t *testing.T) {
	s := Sandbox{usual: guard.Denied{Paths: []string{"/none/memo", "/none/tmpa1b2c3d4.log"}}}
	want := []string{"/none/mema", "/none/report-2020.log", "/none/tmpa1b2c3d4.txt", "/else/tmpa1b2c3d4.log"}
	if got := s.unusual(guard.Denied{Paths: append([]string{"/none/memo", "/none/tmpz9y8x7w6.log"}, want...)}); !slices.Equal(got.Paths, want) {
		t.Errorf("got %q", got.Paths)
	}
}
