package cargo

import (
	"context"
	"encoding/json"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"

	"cerebrum/internal/runner"
	"cerebrum/internal/runner/host"
)

// project is what is known of the workspace.
type project struct {
	// dir is its root, from which the compiler names files. roots are the first files of its libraries and programs.
	dir   string
	roots []string
	// hasPrograms is set if a test may start or load something that was built under a fixed name.
	hasPrograms, hasMacros bool
	// wrapped is set if the user has a wrapper for the compiler, and tied if each worker needs its own build.
	wrapped, tied bool
	// shares is set if one test may find what another has left, so that none can be left out.
	shares bool
	// strict is set if a name that is no longer used may fail the build.
	strict bool
	// doubt says why the tests may notice a mutant that they do not run.
	doubt string
}

var (
	deniesUnused = regexp.MustCompile(`(deny|forbid)\s*\([^)]*\b(warnings|unused(_(variables|mut|imports|assignments|macros))?|dead_code)\b|\b(warnings|unused\w*|dead_code)\s*=.*(deny|forbid)|(^|[\s"'=\x1f])(-[DF]|--deny|--forbid)[\s"',=\x1f]*(warnings|unused|dead)`)
	// namesFile matches a text that may be the path of a source file or of a built program.
	namesFile = regexp.MustCompile(`(?m)^[ \t]*([^\s/#].*)?("[^"\s]*\.rs"|"rs"|"([^"\s]*/)?target/(debug|release)[^"]*"|join\("target"\))`)
	// keepsState matches what can outlast a test, or put tests in an order.
	keepsState = regexp.MustCompile(`(?m)^[^/\n]*\b(static\s+mut|static\s+\w+\s*:\s*[^&\[\s]|(Once|Lazy|Atomic)\w*|Mutex|RwLock|thread_local|lazy_static|cached|memoize|serial\w*|ctor|RUST_TEST_THREADS|fs|File|net|set_\w*(var|dir|logger|default|hook)|Command|extern\s*"C")\b`)
	// losesEnvironment matches code after which the probe may not know its worker.
	losesEnvironment = regexp.MustCompile(`\b(Command::new|process::Command|assert_cmd|trycmd|snapbox|duct|xshell|libloading|current_exe|remove_var|clearenv)\b`)
	includes         = regexp.MustCompile(`\binclude!`)
)

// isApart reports that the switched build needs a directory of its own.
func (p *project) isApart() bool { return p.hasPrograms || p.wrapped }

func readProject(ctx context.Context, w *worker, m runner.Module) (p project, err error) {
	res, err := w.ask(ctx, w.call.line(nil, []string{"metadata", "--no-deps", "--format-version", "1"}))
	if err != nil {
		return p, err
	}
	var metadata struct {
		Root     string `json:"workspace_root"`
		Packages []struct{ Targets []target }
	}
	if !res.OK() || json.Unmarshal(res.Stdout, &metadata) != nil {
		return p, runner.Unfitf("`cargo metadata` fails: %s", host.LastLines(res.Output, 3))
	}
	p.dir = w.inRepository(metadata.Root)
	for _, pkg := range metadata.Packages {
		for _, t := range pkg.Targets {
			p.hasMacros = p.hasMacros || t.is("proc-macro")
			p.hasPrograms = p.hasPrograms || t.is("bin", "example", "dylib", "cdylib", "staticlib")
			if name := w.inRepository(t.Path); !t.is("test", "bench", "example", "custom-build") && m.Snapshot.Hash(name) != "" && !slices.Contains(p.roots, name) {
				p.roots = append(p.roots, name)
			}
		}
	}
	env := w.host.Env()
	p.wrapped, p.tied = env["RUSTC_WORKSPACE_WRAPPER"] != "", w.call.Assignments != nil
	p.shares = env["RUST_TEST_THREADS"] != "" || p.tied
	home, _ := os.ReadFile(filepath.Join(cargoHome(env), "config.toml")) // Most have none.
	for _, text := range []string{env["RUSTFLAGS"], env["CARGO_ENCODED_RUSTFLAGS"], env["CARGO_BUILD_RUSTFLAGS"], m.Setup.Module.Test, string(home)} {
		p.strict = p.strict || deniesUnused.MatchString(text)
	}
	return p, p.readFiles(m)
}

func cargoHome(env map[string]string) string {
	if dir := env["CARGO_HOME"]; dir != "" {
		return dir
	}
	return filepath.Join(env["HOME"], ".cargo")
}

func (p *project) readFiles(m runner.Module) error {
	for _, name := range m.Snapshot.Files() {
		rust := path.Ext(name) == ".rs"
		if !rust && path.Base(name) != "Cargo.toml" && path.Base(path.Dir(name)) != ".cargo" {
			continue
		}
		text, err := m.Snapshot.Read(name)
		if err != nil {
			return err
		}
		p.strict = p.strict || deniesUnused.Match(text)
		p.shares = p.shares || path.Base(name) != "build.rs" && keepsState.Match(text)
		p.tied = p.tied || losesEnvironment.Match(text)
		if rust && path.Base(name) != "build.rs" && slices.ContainsFunc(namesFile.FindAll(text, -1), func(line []byte) bool { return !includes.Match(line) }) {
			p.doubt = name + " may read the source, or run a program from target/"
		}
	}
	return nil
}

// target is a crate, as cargo describes it.
type target struct {
	Kind []string
	Path string `json:"src_path"`
}

func (t target) is(kinds ...string) bool {
	return slices.ContainsFunc(t.Kind, func(kind string) bool { return slices.Contains(kinds, kind) })
}
