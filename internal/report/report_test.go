package report

import (
	"fmt"
	"testing"

	"cerebrum/internal/mutant"
	"cerebrum/internal/store"
	"cerebrum/internal/words"
)

func TestPlain(t *testing.T) {
	for text, want := range map[string]string{
		"a\tb\r\né世\n":         "a\tb\né世\n",
		"\x1b[1;31mred\x1b[0m": "red",
		"\x1b[2J\a\rx":         `\x1b[2J\a\rx`,
		"\x1b\x1b[0m[31m":      `\x1b[31m`,
		"\ufeffa\u202eb\u009b": `a\u202eb\u009b`,
		"caf\xe9\x9b":          `café\u009b`,
	} {
		if got := words.Plain(text); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestLinefKeepsAnArgumentOnItsLine(t *testing.T) {
	var p Page
	if p.Linef("%s %d %v", mutant.Severity("a\nb"), 3, fmt.Errorf("%c[2J", 0x1b)); p.String() != `a b 3 \x1b[2J`+"\n" {
		t.Errorf("got %q", p.String())
	}
}

func TestPercentShowsAnEndOnlyWhenItIsReached(t *testing.T) {
	for share, want := range map[*float64]string{
		nil: "-", new(0.0): "0.0%", new(0.00001): "0.1%", new(2.0 / 3): "66.7%", new(0.99999): "99.9%", new(1.0): "100.0%",
	} {
		if got := words.Percent(share); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestStreaks(t *testing.T) {
	type past struct {
		run       store.Run
		survivors []mutant.Record
	}
	survivor := func(id string, line int) []mutant.Record {
		return []mutant.Record{{Proposal: mutant.Proposal{ID: id, File: "f", Line: line, Type: mutant.Logic}, Status: mutant.Survived}}
	}
	whole := store.Run{Complete: true}
	survived, killed := past{whole, survivor("a", 1)}, past{run: whole}
	for name, c := range map[string]struct {
		earlier []past // Oldest first.
		want    int
	}{
		"a kill ends it":            {[]past{survived, killed, survived}, 2},
		"the line has moved":        {[]past{{whole, survivor("a", 9)}}, 2},
		"another mutant, same line": {[]past{{whole, survivor("b", 1)}}, 1},
		"no id, so by place":        {[]past{{whole, survivor("", 9)}, {whole, survivor("", 1)}}, 2},
		"another module":            {[]past{{store.Run{Complete: true, Module: "other"}, survivor("a", 1)}}, 1},
		"partial runs end none": {[]past{
			survived, {}, {run: store.Run{Complete: true, Strategy: "changed"}}, {run: store.Run{Complete: true, Paths: []string{"g"}}},
		}, 2},
	} {
		s := store.At(t.TempDir())
		var runs []store.Run
		// The run that is asked about is followed by one that must not count.
		for i, p := range append(c.earlier, survived, survived) {
			p.run.ID, p.run.StartedAt = fmt.Sprint("run", i), fmt.Sprint("2020-01-1", i)
			j, err := s.Begin(p.run)
			if err == nil {
				err = j.Finish(p.run, p.survivors, p.survivors, nil)
			}
			if err != nil {
				t.Fatal(err)
			}
			runs = append(runs, p.run)
		}
		loaded, err := Load(s, runs[len(c.earlier):][:1], nil)
		if err != nil {
			t.Fatal(err)
		}
		if got := loaded[0].Survivors[0].Streak; got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}
