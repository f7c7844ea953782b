package rust_test

import (
	"path/filepath"
	"strings"
	"testing"

	"cerebrum/internal/config"
	_ "cerebrum/internal/lang/all"
	"cerebrum/internal/preset"
	"cerebrum/internal/preset/presettest"
	"cerebrum/internal/proc"
	"cerebrum/internal/syntax"
)

func TestCargoGateFollowsTheTestCommand(t *testing.T) {
	d := presettest.Checkout(t, map[string]string{"Cargo.toml": "", "src/lib.rs": ""})
	for test, want := range map[string]string{
		"cargo +nightly test --all-features -- --skip slow": "cargo +nightly test --all-features --no-run",
		"cargo nextest run -p a":                            "cargo nextest run -p a --no-run",
		"cargo test --doc":                                  "cargo test --no-run",
		"cargo test --lib && ./e2e":                         "cargo test --no-run",
	} {
		if got := preset.For(t.Context(), d, config.Module{Language: "rust", Test: test}).Build; got != want {
			t.Errorf("%s: the gate is %q, want %q", test, got, want)
		}
	}
}

func TestCargoTargetDirIsTheWorkersOwn(t *testing.T) {
	d := presettest.Checkout(t, map[string]string{"Cargo.toml": "", "src/lib.rs": ""})
	for _, test := range []struct{ command, configured, want string }{
		{"cargo test", "", "/scratch/target"},
		{"cargo test", "/shared", "/scratch/target"},
		{"cargo test", "${HOME}/shared", "/scratch/target"},
		{"cargo test", "/builds/${CEREBRUM_WORKER}", "as set"},
		{"cargo build && target/debug/selftest", "", "/copy/target"},
	} {
		env := proc.Env{"CARGO_TARGET_DIR": "as set", preset.ScratchVariable: "/scratch"}
		preset.For(t.Context(), d, config.Module{Test: test.command, Env: map[string]string{"CARGO_TARGET_DIR": test.configured}}).Env(env, "/copy")
		if got := filepath.ToSlash(env["CARGO_TARGET_DIR"]); got != test.want || env["CARGO_BUILD_BUILD_DIR"] != env["CARGO_TARGET_DIR"] {
			t.Errorf("%+v: %v", test, env)
		}
	}
	if s := preset.For(t.Context(), d, config.Module{Test: "cargo test --target-dir /shared"}); len(s.Warnings) != 1 {
		t.Errorf("a shared --target-dir gives the warnings %q", s.Warnings)
	}
}

func TestOnlyCommentsAndSpacingAreNoChange(t *testing.T) {
	f := syntax.Parse("a.rs", []byte("fn f() { g(a + 1); /* one */ }"))
	for mutated, want := range map[string]bool{
		"fn f() { g(a - 1); /* one */ }": false, "fn f() { g(a+1); /* one */ }": f.Exact(),
		"fn f() { g(a + 1); /* two */ }": true, "fn f() { g(a + /* b */ 1); /* one */ }": true, "fn f() { g(a + 1); }": true,
	} {
		if same, err := f.Compare([]byte(mutated)); same != want || err != nil {
			t.Errorf("%s: the same is %v, %v", mutated, same, err)
		}
	}
}

func TestCodeUnderAConditionIsMutatedIfTheBuildIncludesIt(t *testing.T) {
	const manifest = "[package]\nname = \"m\"\n[features]\ndefault = [\"a\"]\na = [\"b\"]\nb = []\nc = []\n"
	const user = "[workspace]\n[dependencies]\nm = { path = \"m\", features = [\"c\"] }\n"
	for _, c := range []struct {
		root, test, condition string
		want                  bool
	}{
		{"", "cargo test", `feature = "b"`, true}, {"", "cargo test", `feature = "c"`, false}, {"", "cargo test", `not(feature = "c")`, true},
		{"", "cargo test -F c,d", `all(feature = "c", not(doc),)`, true}, {"", "cargo test --all-features", `feature = "c"`, true},
		{"", "cargo test --no-default-features", `feature = "a"`, false}, {"", "cargo test", `any(loom, feature="a")`, true},
		{"", "cargo test", `not(loom)`, false}, {"", "cargo test", `not(test)`, false}, {"", "make test", `feature = "a"`, false},
		{user, "cargo test --workspace", `feature = "a"`, true}, {user, "cargo test --workspace", `not(feature = "c")`, false},
		{user, "cargo test -p other", `feature = "a"`, false},
	} {
		src := "#[cfg(" + c.condition + ")]\nmod n {\n  fn f() { g(); }\n  #[cfg(any())]\n  fn h() { g(); }\n  #[test]\n  fn t() { g(); }\n}\n"
		d := presettest.Checkout(t, map[string]string{"Cargo.toml": c.root, "m/Cargo.toml": manifest, "m/src/lib.rs": src})
		f, holds := syntax.Parse("m/src/lib.rs", []byte(src)), preset.For(t.Context(), d, config.Module{Language: "rust", Test: c.test}).Holds
		if holds != nil {
			f = f.InBuild(func(at int) bool { return holds(f.Path, []byte(src[at:])) })
		}
		for name, want := range map[string]bool{"fn f": c.want, "fn h": false, "fn t": false} {
			if at := strings.Index(src, name); f.Ignored(syntax.Span{Start: at, End: at + 1}) == want {
				t.Errorf("%s, under %s: %s is mutated: %v", c.test, c.condition, name, !want)
			}
		}
	}
}

func TestAModuleThatTheBuildLeavesOutIsNotMutated(t *testing.T) {
	d := presettest.Checkout(t, map[string]string{
		"Cargo.toml": "[package]\nname = \"m\"\n", "src/lib.rs": "#[cfg(feature = \"x\")]\nmod off;\n#[cfg(loom)]\nmod unknown;\n",
	})
	s := preset.For(t.Context(), d, config.Module{Language: "rust", Test: "cargo test"})
	if !s.LeftOut("src/off.rs", nil) || s.LeftOut("src/unknown.rs", nil) {
		t.Error("only off.rs is known to be left out")
	}
}
