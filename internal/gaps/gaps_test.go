package gaps

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"cerebrum/internal/mutant"
)

// survivors reads "id function why worth subject", with a ! after an id whose survivor shows an unchecked result.
func survivors(t *testing.T, lines ...string) []mutant.Record {
	t.Helper()
	records, members := make([]mutant.Record, len(lines)), make([]Member, len(lines))
	for i, line := range lines {
		r := &records[i]
		r.Status, r.File, r.Line = mutant.Survived, "a.go", i+1
		if _, err := fmt.Sscan(line, &r.ID, &r.Function, &r.Why, &r.Worth, &r.Subject); err != nil {
			t.Fatal(err)
		}
		members[i] = Member{r, strings.HasSuffix(r.ID, "!")}
	}
	Assign(members)
	return records
}

func TestGapsAreByCauseAndBestFirst(t *testing.T) {
	for name, c := range map[string]struct {
		lines    []string
		accepted string
		want     []string
	}{
		"one function":         {[]string{"a f same-value 1 x", "b f unchecked 2 x", "c f same-value 3 x", "d f unknown 1 x"}, "", []string{"c b a d"}},
		"an unchecked result":  {[]string{"a f unchecked 1 e()", "b! f unchecked 2 x", "c g unchecked 1 e()", "d h unchecked 1 e()"}, "", []string{"b! a", "c d"}},
		"the same edit thrice": {[]string{"a f unchecked 1 e()", "b g unchecked 1 e()", "c h unchecked 1 e()", "d h unchecked 1 x"}, "", []string{"a b c", "d"}},
		"many slight ones":     {[]string{"a f unchecked 1 x", "b f unchecked 1 x", "c f unchecked 1 x", "d g unchecked 2 x"}, "", []string{"d", "a b c"}},
		"accepted ones last":   {[]string{"a f unchecked 9 x", "b g unchecked 9 x", "c g unchecked 1 x"}, "a b", []string{"c b", "a"}},
	} {
		var got []string
		for _, g := range Of(survivors(t, c.lines...), func(id string) bool { return slices.Contains(strings.Fields(c.accepted), id) }) {
			got = append(got, strings.Join(g.Survivors, " "))
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: the gaps are %q, want %q", name, got, c.want)
		}
	}
}

func TestARunWithoutFindingsHasAGapForEachLine(t *testing.T) {
	var records []mutant.Record
	for _, line := range []int{3, 3, 4} {
		records = append(records, mutant.Record{Proposal: mutant.Proposal{File: "a.go", Line: line}, Status: mutant.Survived})
	}
	if all := Of(records, func(string) bool { return false }); len(all) != 2 || len(all[0].Survivors) != 2 || all[0].Why != mutant.Unknown {
		t.Errorf("the gaps are %+v", all)
	}
}
