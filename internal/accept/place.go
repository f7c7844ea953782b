package accept

import (
	"bytes"
	"fmt"
	"strings"

	"cerebrum/internal/mutant"
	"cerebrum/internal/syntax"
)

// displaced starts the key of an entry whose id has passed to other code, so that no mutant matches it.
const displaced = "displaced "

// sources keeps the last file parsed, since entries come in order of place.
type sources struct {
	read func(file string) []byte
	last *syntax.File
}

func (s *sources) get(file string) *syntax.File {
	if s.last == nil || s.last.Path != file {
		s.last = syntax.Parse(file, s.read(file))
	}
	return s.last
}

// place names the function around an edit, and gives the edit an id within that function alone.
func place(f *syntax.File, e mutant.Edit) (function, id string) {
	span := f.Declaration(e.Offset)
	span.End = max(span.End, e.End())
	for n := range f.Root().Within(syntax.Span{Start: e.Offset, End: e.Offset + 1}) {
		if label := n.Child(syntax.Label); label != nil && n.Is(syntax.Class, syntax.Function) {
			// What precedes the name on its line holds a Go method's receiver.
			function += " " + string(f.Src[bytes.LastIndexByte(f.Src[:label.Start], '\n')+1:label.End])
		}
	}
	if function == "" {
		return "", ""
	}
	e.Offset -= span.Start
	return strings.Join(strings.Fields(function), " "), e.ID(f.Path, f.Src[span.Start:span.End])
}

// idNow is the id that an entry's mutant has today. It goes by the entry's own id if its function
// has been renamed.
func (s *sources) idNow(e Entry) string {
	if e.Place == "" || e.Original == "" {
		return e.ID
	}
	f := s.get(e.File)
	var ids []string
	elsewhere := false
	for at := 0; ; at++ {
		i := bytes.Index(f.Src[at:], []byte(e.Original))
		if i < 0 {
			break
		}
		at += i
		edit := mutant.NewEdit(f.Src, at, at+len(e.Original), e.Replacement)
		function, id := place(f, edit)
		if function == e.Function && id == e.Place {
			ids = append(ids, edit.ID(e.File, f.Src))
		}
		elsewhere = elsewhere || function != e.Function && id == e.Place
	}
	switch {
	case len(ids) == 1:
		return ids[0]
	case ids == nil && elsewhere && declares(f, e.Function):
		return fmt.Sprint(displaced, e.At)
	}
	return e.ID
}

func declares(f *syntax.File, function string) bool {
	for n := range f.Root().All() {
		if label := n.Child(syntax.Label); label != nil && n.Is(syntax.Function) {
			if name, _ := place(f, mutant.NewEdit(f.Src, label.Start, label.End, "")); name == function {
				return true
			}
		}
	}
	return false
}
