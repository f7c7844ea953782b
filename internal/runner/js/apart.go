package js

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"

	"cerebrum/internal/runner"
	"cerebrum/internal/runner/helper"
	"cerebrum/internal/runner/host"
)

// fewestApart is the smallest batch that repays a run of each test file by itself.
const fewestApart = 8

// apart shows that Mocha's test files, which share their modules, have no bearing on each other.
type apart struct {
	// state is the digest of those modules as they have just been loaded, and atLoad holds the sites that this passes.
	state  string
	atLoad map[int]int
}

// entangled says why the files must run together.
type entangled string

func (e entangled) Error() string { return string(e) }

// separate runs each test file by itself. All must pass, run what they did in the whole suite, and leave nothing behind.
func (t *tool) separate(ctx context.Context) error {
	found := t.trace
	if t.triedApart || found.shared == nil || len(found.Files) < 2 || found.impure != "" || found.blind() || len(found.elsewhere) > 0 {
		return nil
	}
	t.triedApart = true
	err := host.Each(t.servers, func(s *helper.Server) error {
		loaded, err := t.runApart(ctx, s, found.shared[0])
		if err != nil {
			return err
		}
		// Mocha loads every file before the first test, so a later one can set the scene for an earlier.
		if all, err := t.runApart(ctx, s, ""); err != nil {
			return err
		} else if all.State != loaded.State {
			return entangled("loading the test files changes the project's modules")
		}
		for _, file := range t.shareOf(s) {
			alone, err := t.runApart(ctx, s, file)
			switch {
			case err != nil:
				return err
			case alone.State != loaded.State:
				return entangled(file + " leaves something in the project's modules")
			case !maps.EqualFunc(sitesByTest(alone.spans, file), sitesByTest(found.spans, file), slices.Equal):
				return entangled(file + " runs other code by itself")
			}
		}
		if s.Worker.Number == 0 {
			t.apart = &apart{loaded.State, totals(loaded.spans)}
		}
		return nil
	})
	if why, is := errors.AsType[entangled](err); is || errors.As(err, new(helper.Ended)) {
		slog.Debug("each mutant gets the whole suite", "why", string(why))
		t.apart, err = nil, nil
	}
	return err
}

// runApart traces one test file after the shared modules. If it is one of those, only they are loaded. With ""
// all test files are, and no test runs.
func (t *tool) runApart(ctx context.Context, s *helper.Server, file string) (alone tracedRun, err error) {
	r, _, err := t.withProbes(s, t.trace.files)
	if err != nil {
		return alone, err
	}
	r.Files, r.Shared, r.State, r.Restore = []string{file}, t.trace.shared, true, true
	if file == "" {
		r.Files, r.OnlyLoads = nil, true
	}
	switch alone.Reply, err = s.Run(ctx, r); {
	case err != nil:
		return alone, err
	case !alone.Passed() || alone.Odd != "" || alone.Left != "" || alone.Stale:
		return alone, entangled(fmt.Sprintf("%s does not pass by itself, or changes the process", cmp.Or(file, "loading the test files")))
	case alone.State == "":
		return alone, entangled("the tests write a file or open a connection, or the project's modules hold too much, or something that cannot be looked into")
	}
	return alone, json.Unmarshal(alone.Trace, &alone.spans)
}

// sitesByTest gives the sites that each test of a file passes, in order.
func sitesByTest(spans []*span, file string) map[string][]int {
	sites := map[string][]int{}
	for _, s := range spans {
		if s.Name != "" && s.File == file {
			sites[s.Name] = slices.Sorted(maps.Keys(s.Hits))
		}
	}
	return sites
}

// stretch lists the test files from the first that a mutant can affect to the last. It is nil if that spares none.
func (a *apart) stretch(all []string, r reach) []string {
	if a == nil || a.atLoad[r.function] > 0 || r.files == nil {
		return nil
	}
	first, last := len(all), 0
	for _, file := range r.files {
		first, last = min(first, slices.Index(all, file)), max(last, slices.Index(all, file))
	}
	if first < 0 || last-first+1 == len(all) {
		return nil
	}
	return all[first : last+1]
}

// tryStretch runs a mutant's stretch of the suite. It gives no ending if that passes and leaves something, which a later
// file might notice.
func (t *tool) tryStretch(ctx context.Context, s *helper.Server, p *planned) (runner.Outcome, error) {
	r := t.forPart(p.request, allFiles)
	r.Files, r.Shared, r.State = p.stretch, t.trace.shared, true
	reply, o, err := t.try(ctx, s, r)
	if err == nil && reply.Passed() && (reply.State != t.apart.state || reply.Left != "" || reply.Lingers > 0) {
		return runner.Outcome{}, nil
	}
	return o, err
}
