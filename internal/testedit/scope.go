package testedit

import (
	"cerebrum/internal/lang"
	"cerebrum/internal/syntax"
)

// sideEffect returns a draft's first top-level statement that acts on something which all tests share.
func sideEffect(draft *syntax.File) string {
	hasSideEffect := lang.Named(draft.Language).NewTests.HasSideEffect
	for _, n := range draft.Root().Children {
		inner, text := n.Inner(), draft.Text(n)
		switch {
		case inner.Is(syntax.Assign) && inner.Child(syntax.Left).Is(syntax.Member, syntax.Index),
			inner.Is(syntax.Call) && hasSideEffect != nil && hasSideEffect(text):
			return text
		}
	}
	return ""
}

// rebinds returns a name of the file's to which a draft's import gives another meaning.
func rebinds(f, draft *syntax.File, n *syntax.Node) string {
	bindings := lang.Named(f.Language).NewTests.Bindings
	if bindings == nil || !n.Is(syntax.Import) {
		return ""
	}
	own := map[string]string{}
	for _, old := range f.Root().Children {
		if fold(f.Text(old)) == fold(draft.Text(n)) {
			return ""
		}
		own[nameOf(f, old)] = ""
		for name, meaning := range bindings(f.Text(old)) {
			own[name] = meaning
		}
	}
	for name, meaning := range bindings(draft.Text(n)) {
		if name == "*" {
			return "names"
		} else if before, taken := own[name]; taken && before != meaning {
			return name
		}
	}
	return ""
}
