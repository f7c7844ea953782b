package cargo

import (
	"bytes"
	"maps"
	"os"
	"strings"

	"cerebrum/internal/proc"
)

// isPortable reports that its test programs would run alike in another worktree: none has a path of this one compiled in.
func (w *worker) isPortable() bool {
	for _, s := range w.suites {
		for _, p := range s.programs {
			if code, err := os.ReadFile(p.args[0]); err != nil || bytes.Contains(code, []byte(w.host.Tree.Root)) {
				return false
			}
		}
	}
	return true
}

// borrow takes another worker's programs, to run them in its own worktree and environment.
func (w *worker) borrow(from *worker) {
	theirs, own := from.host.Env(), w.host.Env()
	moved := strings.NewReplacer(from.host.Tree.Root, w.host.Tree.Root)
	w.built, w.atBuild, w.suites = from.built, maps.Clone(from.atBuild), nil
	for _, s := range from.suites {
		copied := &suite{name: s.name}
		for _, p := range s.programs {
			env := proc.Env{}
			for _, variable := range p.env {
				name, value, _ := strings.Cut(variable, "=")
				switch {
				case name == "PWD" || strings.HasPrefix(name, "CARGO_MANIFEST_"):
					value = moved.Replace(value)
				case value == theirs[name]:
					value = own[name]
				}
				env[name] = value
			}
			env["CEREBRUM_PROBE"] = w.file("")
			copied.programs = append(copied.programs, &program{dir: moved.Replace(p.dir), args: p.args, env: env.List(), panics: p.panics, tests: p.tests})
		}
		w.suites = append(w.suites, copied)
	}
}
