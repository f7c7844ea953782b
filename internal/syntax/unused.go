package syntax

import (
	"regexp"
	"slices"
)

// reflective matches what can read a local variable without naming it.
var reflective = regexp.MustCompile(`\b(locals|vars|eval|exec|_getframe|currentframe|arguments|global|nonlocal|binding|compact|get_defined_vars)\b|\$\$`)

var plainNumber = regexp.MustCompile(`^\d{1,2}(\.\d+)?$`)

// IsNeverRead reports that a span is a small number, which another is to replace, and that its only use is as the value of a
// local variable that nothing reads. declares says that assigning to a name makes it a local one.
func (f *File) IsNeverRead(s Span, replacement string, declares bool) bool {
	n := f.Root().At(s.Start)
	if !f.exact || n.Span != s || !plainNumber.MatchString(f.Text(n)) || !plainNumber.MatchString(replacement) {
		return false
	}
	function, name := n.Enclosing(Function), n.Parent.Child(Label)
	if declares && f.IsPlainAssignment(n.Parent) && n.Parent.Parent.Is(Expression) {
		name = n.Parent.Child(Left)
	} else if !n.Parent.Parent.Is(Variable) || n.Parent.Child(Result) != nil {
		return false
	}
	if function == nil || !name.Is(Name) || n.Enclosing(Class, Function) != function || reflective.MatchString(f.Text(function)) {
		return false
	}
	// Strings count too, since some hold code.
	mentions := regexp.MustCompile(`(^|\W)`+regexp.QuoteMeta(f.Text(name))+`\b`).FindAllString(f.Text(function), 2)
	return len(mentions) == 1 && !slices.ContainsFunc(n.Parent.Children, func(c *Node) bool { return c.Is(Type) })
}
