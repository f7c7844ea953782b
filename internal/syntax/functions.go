package syntax

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

var identifier = regexp.MustCompile(`[\pL_$][\pL\pN_$-]*[?!]?`)

// Functions finds those of a name, which may have that of a class or a receiver before it, as in "Cart.total"
// or "Cart::total".
func (f *File) Functions(name string) (found []Span) {
	words := identifier.FindAllString(name, -1)
	if words == nil {
		return nil
	}
	own, owners := words[len(words)-1], words[:len(words)-1]
	for n := range f.Root().All() {
		if n.Kind != Function {
			continue
		}
		head := identifier.FindAllString(f.headOf(n), -1)
		if len(head) == 0 || head[len(head)-1] != own {
			continue
		}
		around := head[:len(head)-1]
		for outer := n.Parent; outer != nil; outer = outer.Parent {
			if outer.Is(Class, Function) {
				around = append(around, identifier.FindAllString(f.headOf(outer), -1)...)
			}
		}
		if !slices.ContainsFunc(owners, func(owner string) bool { return !slices.Contains(around, owner) }) {
			found = append(found, n.Span)
		}
	}
	return found
}

// headOf is a declaration's text up to the end of its name. For an anonymous function it is what that is assigned to.
func (f *File) headOf(n *Node) string {
	if label := n.Child(Label); label != nil {
		head, _, _ := strings.Cut(string(f.Src[label.Start:label.End]), "(") // In C it holds the parameters too.
		return string(f.Src[n.Start:label.Start]) + head
	}
	if n.Role == Value || n.Role == Right {
		for _, c := range n.Parent.Children {
			if c.Role == Label || c.Role == Left {
				return f.Text(c)
			}
		}
	}
	if !n.Statement && n.Kind == Function {
		return ""
	}
	text := f.Text(n)
	if end := strings.IndexAny(text, "({\n"); end >= 0 {
		return text[:end]
	}
	return text
}

// Owner names what lies around an offset: the outermost named function, after its class or its receiver, as in
// "Cart.total", or else the declaration. n is that, or nil.
func (f *File) Owner(offset int) (name string, n *Node) {
	for at := f.Root().At(offset); at != nil; at = at.Parent {
		if at.Is(Function) && f.nameOf(at) != "" {
			name, n = f.nameOf(at), at
		}
	}
	if n == nil {
		n = f.Root().childAfter(offset)
		for at := f.Root().At(offset); at != nil; at = at.Parent {
			if label := cmp.Or(at.Child(Label), at.Child(Left)); label.Is(Name, Member) && !at.Is(Pair, Binary, Class) {
				name, n = f.Text(label), at
			}
		}
		return name, n
	}
	if class := n.Enclosing(Class); class != nil && f.nameOf(class) != "" {
		return f.nameOf(class) + "." + name, n
	} else if m := receiver.FindStringSubmatch(f.headOf(n)); m != nil {
		return m[1] + "." + name, n
	}
	return name, n
}

var receiver = regexp.MustCompile(`^func\s*\((?:\w+\s+)?\*?(\w+)`)

func (f *File) nameOf(n *Node) string {
	words := identifier.FindAllString(f.headOf(n), -1)
	if words == nil {
		return ""
	}
	return words[len(words)-1]
}
