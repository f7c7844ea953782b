package grading

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"cerebrum/internal/event"
	"cerebrum/internal/grade"
	"cerebrum/internal/lang"
	"cerebrum/internal/mutant"
	"cerebrum/internal/preset"
	"cerebrum/internal/proc"
	"cerebrum/internal/project"
	"cerebrum/internal/syntax"
)

// formatter lays edits out with the project's own tool, so that a bug is not the only code that it would change.
type formatter struct {
	module *project.Module
	events event.Sink
	// lines holds the command for each file that has been tried, or "". warned is set once one was missing.
	lines  map[string]string
	warned bool
}

// format leaves an edit as it is unless the tool would leave its file so. name is from the repository's root.
func (t *formatter) format(ctx context.Context, name string, f *syntax.File, e mutant.Edit) mutant.Edit {
	line, tried := t.lines[name]
	if find := lang.Named(f.Language).Rewrites.Formatter; !tried && find != nil {
		rel, _ := preset.Below(t.module.Setup.Dir.Path, name)
		if line = find(t.module.Setup.Dir, rel); !bytes.Equal(t.run(ctx, line, f.Src), f.Src) {
			line = ""
		}
		t.lines[name] = line
	}
	edited := e.Apply(f.Src)
	if laidOut := t.run(ctx, line, edited); laidOut != nil && !bytes.Equal(laidOut, edited) {
		return grade.Between(f.Src, laidOut)
	}
	return e
}

// run gives nil if there is no tool, or it fails.
func (t *formatter) run(ctx context.Context, line string, text []byte) []byte {
	if line == "" {
		return nil
	}
	dir, env := t.module.Setup.Dir, t.module.Project.Secrets.Environ()
	for _, above := range slices.Backward(dir.Upward()) {
		preset.Prepend(env, "PATH", above.Abs(".venv", "bin"))
		preset.Prepend(env, "PATH", above.Abs("node_modules", ".bin"))
	}
	res, err := proc.Run(ctx, proc.Cmd{Shell: line, Dir: dir.Abs(), Env: env.List(), Stdin: text, KeepStdout: true, Timeout: time.Minute})
	const notFound = 127
	if res.ExitCode == notFound && !t.warned {
		t.warned = true
		t.events.Warn(fmt.Sprintf("the project's formatter, %s, is not installed, so a bug may stand out by its layout", strings.Fields(line)[0]))
	}
	if err != nil || !res.OK() {
		return nil
	}
	return res.Stdout
}
