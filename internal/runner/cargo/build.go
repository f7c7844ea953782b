package cargo

import (
	"bytes"
	"context"
	"encoding/json"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"cerebrum/internal/runner"
	"cerebrum/internal/runner/host"
)

// diagnostic is one of the compiler's.
type diagnostic struct {
	Level, Message string
	Code           struct{ Code string }
	Spans          []span
}

type span struct {
	File      string `json:"file_name"`
	Start     int    `json:"byte_start"`
	End       int    `json:"byte_end"`
	Primary   bool   `json:"is_primary"`
	Expansion *struct{ Span span }
}

// String is its first line, as the compiler prints it.
func (d *diagnostic) String() string {
	if strings.HasPrefix(d.Code.Code, "E") {
		return "error[" + d.Code.Code + "]: " + d.Message
	}
	return "error: " + d.Message
}

// built is what a build has said.
type built struct {
	ok     bool
	output string
	errors []*diagnostic
	// programs gives the crate of each test program.
	programs map[string]string
}

func (w *worker) build(ctx context.Context, files map[string][]byte) (b built, err error) {
	if err := w.write(files); err != nil {
		return b, err
	}
	res, err := w.ask(ctx, w.call.line(w.variables(), []string{"test", "--no-run", "--message-format=json"}, w.call.buildFlags()))
	b = built{ok: res.OK(), output: res.Output, programs: map[string]string{}}
	for line := range bytes.Lines(res.Stdout) {
		var message struct {
			Message    *diagnostic
			Target     target
			Executable string
		}
		if json.Unmarshal(line, &message) != nil {
			continue // A macro may print anything.
		}
		if d := message.Message; d != nil && d.Level == "error" && len(d.Spans) > 0 {
			b.errors = append(b.errors, d)
		} else if message.Executable != "" {
			b.programs[message.Executable] = w.inRepository(message.Target.Path)
		}
	}
	return b, err
}

// sift builds until all that is left compiles, and leaves that in the worktree. Each round drops a mutant at least, and the
// compiler mostly finds all of a crate's in two or three: those of types, of borrowing and of lints.
func (t *tool) sift(ctx context.Context, w *worker) (err error) {
	for s := t.batch; s.holdsAny(); {
		r := s.render(w.file("probe.rs"))
		if w.built, err = w.build(ctx, r.files); err != nil || w.built.ok {
			return err
		} else if err := w.host.Restore(ctx); err != nil {
			return err
		}
		if !s.blame(w.built.errors, func(at span) *region { return r.find(w.named(s.dir, at.File), at) }) {
			said := host.LastLines(w.built.output, 3)
			if w.built.errors != nil {
				said = w.built.errors[0].String()
			}
			return runner.Unfitf("it does not build with the switches in: %s", said)
		}
	}
	return nil
}

// named turns the compiler's name of a file into the snapshot's.
func (w *worker) named(workspace, file string) string {
	if filepath.IsAbs(file) {
		return w.inRepository(file)
	}
	return path.Join(workspace, file)
}

func (r rendered) find(file string, at span) *region {
	all := r.regions[file]
	if i := slices.IndexFunc(all, func(in region) bool { return in.Start <= at.Start && at.End <= in.End }); i >= 0 {
		return &all[i]
	}
	return nil
}

// blame drops the mutants that have caused some errors, and reports whether there were any.
func (s *schema) blame(errors []*diagnostic, find func(span) *region) (dropped bool) {
	const noSwitch = runner.Unsure("its function does not compile with a switch in it")
	invalid := map[*variant]*diagnostic{}
	for _, d := range errors {
		switch in := d.place(find); {
		case in == nil:
		case in.variant == nil:
			in.function.giveUp(noSwitch)
			dropped = true
		case invalid[in.variant] == nil:
			invalid[in.variant], dropped = d, true
		}
	}
	for v, d := range invalid {
		if v.function.entangled {
			v.unsure = noSwitch
		} else if v.isHeld() {
			v.invalid = d
		}
	}
	if dropped {
		return true
	}
	// What a function gives may have changed its type, as when a future can no longer be sent to another thread.
	for _, f := range s.functions {
		if f.leaks && f.isHeld() {
			f.giveUp(noSwitch)
			dropped = true
		}
	}
	return dropped
}

// place follows an error out of macros, to the body that it is about.
func (d *diagnostic) place(find func(span) *region) *region {
	for _, at := range d.Spans {
		for primary := at.Primary; primary; at = at.Expansion.Span {
			if in := find(at); in != nil {
				return in
			} else if at.Expansion == nil {
				break
			}
		}
	}
	return nil
}
