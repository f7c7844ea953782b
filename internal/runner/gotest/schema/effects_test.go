package schema

import (
	"go/importer"
	"runtime"
	"strings"
	"testing"

	"cerebrum/internal/mutant"
)

func TestCallsThatLeaveState(t *testing.T) {
	const source = `package p

import ("encoding/binary"; "io"; "sync")

type level [1]struct{ n int }
func (l level) get() int { return l[0].n }
func (l *level) raise() { l[0].n++ }
func (l level) count() { calls++ }

type shared struct{ n []int }
func (s shared) raise() { s.n[0]++ }

var (calls int; header [4]byte; buffer []byte; l level; s shared; mu sync.Mutex; r io.Reader; _ = binary.Size)

func F(own [4]byte, b []byte) int { CALL; return 1234 }
`
	i := &imports{standard: importer.Default()}
	for call, want := range map[string]bool{
		"binary.BigEndian.Uint32(own[:])": false, "binary.BigEndian.PutUint32(own[:], uint32(calls))": false, "l.get()": false,
		"binary.BigEndian.PutUint32(header[:], 1)": true, "binary.BigEndian.PutUint32(buffer[1:], 1)": true,
		"binary.BigEndian.PutUint32(b, 1)": true, "io.ReadFull(nil, header[:])": true,
		"l.raise()": true, "l.count()": true, "s.raise()": true, "mu.Lock()": true, "r.Read(b)": true,
	} {
		text := strings.Replace(source, "CALL", call, 1)
		p, err := Load(Config{Path: "p", Arch: runtime.GOARCH, Importer: i}, []Source{{"a.go", []byte(text)}})
		if err != nil {
			t.Fatal(err)
		}
		at := strings.Index(text, "1234")
		m := &Mutant{ID: 1, File: "a.go", Edit: mutant.NewEdit([]byte(text), at, at+4, "0")}
		if err := p.Check(t.Context(), []*Mutant{m}); err != nil || !m.Placed() || m.LeavesState != want {
			t.Errorf("%s: placed %v, leaves state %v, want %v (%v)", call, m.Placed(), m.LeavesState, want, err)
		}
	}
}
