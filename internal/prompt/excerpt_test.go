package prompt

import (
	"fmt"
	"strings"
	"testing"

	"cerebrum/internal/syntax"
)

func TestLargeFileIsCut(t *testing.T) {
	function := func(name string, statements int) string {
		text := "func " + name + "() {\n"
		for i := range statements {
			text += fmt.Sprintf("\tstrings.Count(%q, \"%d\")\n", name, i)
		}
		return text + "}\n\n"
	}
	src := "package big\n\nimport \"strings\"\n\n" + function("before", 300) + function("small", 100) + function("huge", 2000)
	line := func(text string) int {
		before, _, _ := strings.Cut(src, text)
		return 1 + strings.Count(before, "\n")
	}
	got := Excerpt(syntax.Parse("big.go", []byte(src)), 24<<10, line(`"small", "0"`), line(`"huge", "1000"`))
	for text, want := range map[string]bool{
		`3 | import "strings"`: true, `"before", "299"`: false, "[lines left out]": true,
		"func small": true, `"small", "99"`: true,
		"func huge": true, `"huge", "0"`: false, `"huge", "950"`: true, `"huge", "1050"`: true, `"huge", "1999"`: false,
	} {
		if strings.Contains(got, text) != want {
			t.Errorf("shows %s: %v, want %v", text, !want, want)
		}
	}
}
