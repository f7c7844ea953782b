//go:build unix

package main

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"cerebrum/internal/proc"
	"cerebrum/internal/testenv"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"cerebrum": main})
}

// TestScripts runs the transcripts of each command.
func TestScripts(t *testing.T) { runScripts(t, "script") }

// TestKill runs the transcripts in which a stand-in model offers good and bad tests.
func TestKill(t *testing.T) { runScripts(t, "kill") }

// TestEdits runs the transcripts of what follows an edit: reuse, `watch` and --changed-tests.
func TestEdits(t *testing.T) { runScripts(t, "edits") }

// TestGaps is about why survivors went unnoticed, and how they are grouped.
func TestGaps(t *testing.T) { runScripts(t, "gaps") }

// TestServing has the servers for agents and editors, and the packages that bring the program to them.
func TestServing(t *testing.T) { runScripts(t, "serve") }

// TestSandbox has mutants that reach for files outside their copy, under each runner.
func TestSandbox(t *testing.T) {
	if _, err := proc.Sandbox(); err != nil {
		testenv.Missing(t, "a sandbox")
	}
	runScripts(t, "sandbox")
}

// TestGrade runs the transcripts of `grade`.
func TestGrade(t *testing.T) { runScripts(t, "grade") }

// TestReports runs the transcripts of the report formats, the gate and the Action.
func TestReports(t *testing.T) { runScripts(t, "reports") }

// TestLive runs the transcripts that need a real model, which `make test-live` serves.
func TestLive(t *testing.T) {
	if os.Getenv("LIVE_URL") == "" {
		t.Skip("`make test-live` runs this")
	}
	runScripts(t, "live")
}

// TestGoRunner runs the transcripts of the Go runner. Each says which runner must judge what.
func TestGoRunner(t *testing.T) { runScripts(t, "gotest") }

// TestPytestRunner and TestJavaScriptRunner do the same for the other fast runners.
func TestPytestRunner(t *testing.T)     { runScripts(t, "pytest") }
func TestJavaScriptRunner(t *testing.T) { runScripts(t, "js") }

// TestEcosystems runs the transcripts that need a toolchain or a version of their own.
func TestEcosystems(t *testing.T) { runScripts(t, "ecosystems") }

func runScripts(t *testing.T, dir string) {
	t.Helper()
	t.Parallel()
	root, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	goCache, err := exec.Command("go", "env", "GOCACHE").Output()
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir: filepath.Join("testdata", dir), Cmds: commands(),
		Setup: func(env *testscript.Env) error {
			// Most transcripts' tests count their runs, or are told to fail, through files there.
			if dir != "sandbox" && dir != "ecosystems" {
				env.Setenv("CEREBRUM_WRITABLE", env.WorkDir+"-outside")
			}
			if dir == "ecosystems" {
				env.Defer(func() { checkSandboxed(env) })
			}
			return setUp(env, root, strings.TrimSpace(string(goCache)))
		},
	})
}

// checkSandboxed fails a script of which a run left the sandbox, or was denied something there.
func checkSandboxed(env *testscript.Env) {
	if _, err := proc.Sandbox(); err != nil {
		return
	}
	trouble := regexp.MustCompile(`.*(the sandbox denied|the tests leave the sandbox).*`)
	_ = filepath.WalkDir(env.WorkDir, func(path string, _ fs.DirEntry, _ error) error {
		if filepath.Base(path) == "debug.log" {
			log, _ := os.ReadFile(path)
			if line := trouble.Find(log); line != nil {
				env.T().Fatal(string(line))
			}
		}
		return nil
	})
}

// setUp gives a script a home, a cache and a git identity of its own. testscript passes on almost
// nothing of the caller's environment, so no real key or model address can reach it.
func setUp(env *testscript.Env, root, goCache string) error {
	outside := env.WorkDir + "-outside"
	env.Defer(func() { _ = exec.Command("rm", "-rf", outside).Run() })
	for _, dir := range []string{"home", "tmp"} {
		if err := os.MkdirAll(filepath.Join(outside, dir), 0o755); err != nil {
			return err
		}
	}
	env.Values[testKey{}], env.Values[server{}] = env.T(), &server{}
	tools := testenv.Tools()
	for name, value := range map[string]string{
		"OUTSIDE": outside, "HOME": filepath.Join(outside, "home"), "TMPDIR": filepath.Join(outside, "tmp"),
		"CEREBRUM_CACHE_DIR": filepath.Join(outside, "cache"), "REPO": root, "TOOLS": tools,
		"PATH":    fmt.Sprintf("%s/python/bin%c%s", tools, os.PathListSeparator, env.Getenv("PATH")),
		"GOCACHE": goCache, "GOTOOLCHAIN": "local", "GOPROXY": "off", "LANG": "C.UTF-8",
		"LIVE_URL": os.Getenv("LIVE_URL"), "GIT_CONFIG_NOSYSTEM": "1", "GIT_CEILING_DIRECTORIES": filepath.Dir(env.WorkDir),
	} {
		env.Setenv(name, value)
	}
	passOnToolchains(env, tools)
	const identity = "[user]\n\tname = Test\n\temail = test@example.invalid\n[init]\n\tdefaultBranch = main\n"
	return os.WriteFile(filepath.Join(outside, "home", ".gitconfig"), []byte(identity), 0o644)
}

// passOnToolchains lets a script find the toolchains and package caches that lie in the caller's
// home, and the programs that tools/install.sh has added.
func passOnToolchains(env *testscript.Env, tools string) {
	home, _ := os.UserHomeDir()
	for name, usual := range map[string]string{"RUSTUP_HOME": ".rustup", "CARGO_HOME": ".cargo", "GRADLE_USER_HOME": ".gradle"} {
		env.Setenv(name, cmp.Or(os.Getenv(name), filepath.Join(home, usual)))
	}
	for _, name := range []string{"RUSTUP_TOOLCHAIN", "JAVA_HOME", "MAVEN_ARGS", "MAVEN_OPTS", "GEM_HOME", "GEM_PATH", "RBENV_ROOT"} {
		if value := os.Getenv(name); value != "" {
			env.Setenv(name, value)
		}
	}
	// A script's JVMs live for seconds, which is too short for optimising or verifying code to pay.
	env.Setenv("JAVA_TOOL_OPTIONS", os.Getenv("JAVA_TOOL_OPTIONS")+
		" -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote")
	env.Setenv("PATH", fmt.Sprintf("%s%c%s/gradle/bin%[2]c%[3]s/nextest/bin", env.Getenv("PATH"), os.PathListSeparator, tools))
}
