package llm

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"cerebrum/internal/model"
	"cerebrum/internal/model/modeltest"
	"cerebrum/internal/syntax"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func golden(t *testing.T, name string, r modeltest.Request) {
	t.Helper()
	path := filepath.Join("testdata", name+".golden")
	got := fmt.Sprintf("-- system --\n%s-- prompt --\n%s", r.System, r.Prompt)
	if *update {
		if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if want, err := os.ReadFile(path); err != nil || got != string(want) {
		t.Errorf("%s differs (%v); if that is meant, run with -update. Got:\n%s", path, err, got)
	}
}

func TestMutatePrompt(t *testing.T) {
	o, s := operator(t, shop, says(`{"mutants": []}`))
	propose(t, o, shopTargets())
	golden(t, "mutate", s.Requests()[0])
}

func TestSuggest(t *testing.T) {
	o, s := operator(t, shop, says("{\"test\": \"```go\\nfunc TestZero(t *testing.T) {}\\n```\"}"))
	survivor := Survivor{
		File: "shop.go", Line: 4, Rationale: "One item is free.", TestCommand: "go test ./...",
		Diff:   "--- a/shop.go\n+++ b/shop.go\n@@ -4 +4 @@\n-\tif count < 0 {\n+\tif count < 2 {\n",
		Source: syntax.Parse("shop.go", []byte(shop)), TestFile: "shop_test.go", TestSource: []byte("package shop\n"),
	}
	for i, name := range []string{"suggest", "suggest-file-gone"} {
		if got, err := Suggest(t.Context(), o.Client, survivor); err != nil || got != "func TestZero(t *testing.T) {}" {
			t.Fatalf("got %q, %v", got, err)
		}
		golden(t, name, s.Requests()[i])
		survivor = Survivor{File: survivor.File, Line: survivor.Line, Diff: survivor.Diff}
	}
	o, _ = operator(t, shop, says(`{"test": " "}`))
	_, err := Suggest(t.Context(), o.Client, survivor)
	if cause, skippable := model.CauseOf(err); cause != "malformed" || !skippable {
		t.Errorf("an empty test gave %v", err)
	}
}
