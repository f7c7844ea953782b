package git

import "testing"

func TestParseRange(t *testing.T) {
	for text, want := range map[string]Range{
		"main": {From: "main"}, "HEAD~2": {From: "HEAD~2"}, "v1.2..v1.3": {From: "v1.2", To: "v1.3"},
		"origin/main...topic": {From: "origin/main", To: "topic"}, "main..": {From: "main", To: "HEAD"}, "main...": {From: "main", To: "HEAD"},
	} {
		if got, err := ParseRange(text); got != want || err != nil {
			t.Errorf("%q: got %+v, %v; want %+v", text, got, err, want)
		}
	}
	for _, text := range []string{"", "..", "..b", "...b", "a....b", "a..b..c", "--cached", "a..-b", "a...-b"} {
		if got, err := ParseRange(text); err == nil {
			t.Errorf("%q was read as %+v", text, got)
		}
	}
}
