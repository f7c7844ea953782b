package mutant

import (
	"strings"
	"testing"
)

func TestAForcedConditionOnSeveralLinesIsShownWhole(t *testing.T) {
	src := []byte("x = 1\nif (\n    a\n    and b\n):\n    f()\n")
	e := NewEdit(src, 15, 26, "False and a\n    and b")
	p := Proposal{File: "a.py", Line: e.Line, Original: e.Original, Replacement: e.Replacement, Diff: e.Diff("a.py", src), Origin: FromRules}
	if got := p.Readable(); !strings.Contains(got, "@@ -1,6 +1,5 @@\n x = 1\n if (\n-    a\n-    and b\n+    False\n ):") {
		t.Error(got)
	}
}
