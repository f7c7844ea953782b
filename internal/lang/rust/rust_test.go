package rust_test

import (
	"path/filepath"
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
