package mutant

import (
	"encoding/json"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"cerebrum/internal/testenv/property"
)

func TestStoredMutantIsFoundAgainAfterEditsElsewhere(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		src, e := drawEdit(t)
		var p Proposal
		data, err := json.Marshal(Mutant{Edit: e, File: "f", ID: e.ID("f", src)}.Propose(src))
		if err != nil || json.Unmarshal(data, &p) != nil {
			t.Fatalf("%s: %v", data, err)
		}
		if got, err := p.Place(src); err != nil || got != e {
			t.Fatalf("placed at %+v, %v; want %+v", got, err, e)
		}
		above := strings.Repeat("other\n", rapid.IntRange(0, 3).Draw(t, "lines above"))
		moved := []byte(above + string(src) + "\nbelow\n")
		want := NewEdit(moved, len(above)+e.Offset, len(above)+e.End(), e.Replacement)
		if id := want.ID("f", moved); id != p.ID {
			t.Fatalf("the id went from %s to %s", p.ID, id)
		}
		if got, err := p.Follow(moved); err != nil || got != want {
			t.Fatalf("followed to %+v, %v; want %+v", got, err, want)
		}
	})
}

func TestRankCountsEachEarlierPlaceOnEqualLines(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		src := []byte("x" + strings.Join(rapid.SliceOfN(rapid.SampledFrom([]string{"x", "x", "\n", "\n", " ", "y"}), 0, 30).Draw(t, "text"), "") + "x\nx")
		size := rapid.SampledFrom([]int{1, 3}).Draw(t, "size")
		start, words, want := len(src)-size, strings.Fields(string(src[len(src)-size:])), 0
		for at := range start {
			if end, ok := matchWords(src, at, words); ok && foldedLines(src, at, end) == foldedLines(src, start, len(src)) {
				want++
			}
		}
		if got := NewEdit(src, start, len(src), "").rank(src); got != want {
			t.Fatalf("got %d, want %d", got, want)
		}
	})
}

func TestIDTellsIdenticalCodeApartAtAnyIndentation(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		code := rapid.SampledFrom([]string{"return x", "if x {\n\treturn\n}"}).Draw(t, "code")
		wholeLines := rapid.Bool().Draw(t, "whole lines")
		ids := func(depths []int) (ids []string) {
			var src []byte
			var spans [][2]int
			for _, depth := range depths {
				indent, start := strings.Repeat("\t", depth), len(src)
				src = append(src, indent+strings.ReplaceAll(code, "\n", "\n"+indent)+"\n"...)
				if wholeLines {
					spans = append(spans, [2]int{start, len(src)})
				} else {
					spans = append(spans, [2]int{start + depth, len(src) - 1})
				}
			}
			for _, span := range spans {
				ids = append(ids, NewEdit(src, span[0], span[1], "").ID("f", src))
			}
			return ids
		}
		got, flat := ids(rapid.SliceOfN(rapid.IntRange(0, 3), 3, 3).Draw(t, "depths")), ids([]int{0, 0, 0})
		if got[0] == got[1] || got[1] == got[2] || got[0] == got[2] {
			t.Fatalf("two of three places share an id: %v", got)
		}
		if [3]string(got) != [3]string(flat) {
			t.Fatalf("indenting changed the ids from %v to %v", flat, got)
		}
	})
}

func TestLocate(t *testing.T) {
	for _, c := range []struct {
		src                                  string
		line, column                         int
		original, replacement, want, problem string
	}{
		{"é + é + c\n", 1, 9, "+", "-", "é + é - c\n", ""},
		{"a\r\nb\r\n", 1, 0, "a\nb", "b\na", "b\r\na\r\n", ""},
		{"x\n\xe9 < 1", 2, 0, "é <", "è >", "x\n\xe8 > 1", ""},
		{"a + b + c\n", 1, 0, "+", "-", "", "occurs 2 times on line 1"},
		{"a + b\n", 1, 2, "+", "-", "", "does not start at line 1, column 2"},
		{"a\nb\n", 1, 0, "b", "c", "", "does not start on line 1"},
		{"a\n", 2, 0, "a", "b", "", "no line 2"},
		{"a\n", 0, 0, "a", "b", "", "no line 0"},
		{"a\n", 1, 0, "", "b", "", `"original" is empty`},
	} {
		e, err := Locate([]byte(c.src), c.line, c.column, c.original, c.replacement)
		if err != nil || c.problem != "" {
			if err == nil || c.problem == "" || !strings.Contains(err.Error(), c.problem) {
				t.Errorf("%#v: got the error %v", c, err)
			}
		} else if got := string(e.Apply([]byte(c.src))); got != c.want {
			t.Errorf("%#v: got %q", c, got)
		}
	}
}
