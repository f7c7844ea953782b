package syntax

import (
	"bytes"
	"regexp"
	"slices"
	"sort"
	"strings"
	"unicode"
)

const ownMark = "cerebrum:ignore"

// ignoreMark wants the mark right after a comment's opener, so that prose may mention it.
var ignoreMark = regexp.MustCompile(`(?m)(?:^|[#/*;%!\[-])[ \t]*(cerebrum:ignore(-file)?)(?:$|[\s:*])`)

// Ignored reports whether a span overlaps code that no operator may change: what an ignore comment
// exempts, the tests inside a source file, and what conditional compilation may leave out. An empty span stands for
// the byte at its start.
func (f *File) Ignored(s Span) bool {
	i := sort.Search(len(f.ignored), func(i int) bool { return f.ignored[i].End > s.Start })
	return i < len(f.ignored) && f.ignored[i].Start < max(s.End, s.Start+1)
}

// IgnoresWithoutReason lists the lines of the ignore comments that give no reason, and so exempt
// nothing.
func (f *File) IgnoresWithoutReason() []int { return slices.Clone(f.reasonless) }

// Ignore is an ignore comment with a reason, or another mutation tester's mark.
type Ignore struct {
	Line int
	// Mark is "cerebrum:ignore", or the other tool's words.
	Mark, Reason string
	// Idle is set if it exempts no code that could be mutated.
	Idle  bool
	scope []Span
	// elsewhere is set if the code that it exempts is in another file.
	elsewhere bool
	// switches are in the order of the file, and a later one wins.
	switches []mutatorSwitch
}

// MayExempt reports whether a text is worth parsing for its Ignores.
func MayExempt(src []byte) bool {
	RequireLanguages()
	words := []string{ownMark, strykerWord}
	for _, p := range profiles {
		for _, mark := range p.Marks {
			words = append(words, mark.Word)
		}
	}
	return slices.ContainsFunc(words, func(word string) bool { return bytes.Contains(src, []byte(word)) })
}

// Ignores lists the file's in order.
func (f *File) Ignores() []Ignore {
	// A mark is also the remedy for code that could not be read.
	ignores, code := slices.Clone(f.ignores), f.broken()
	for _, t := range f.targets(func(Span) bool { return false }) {
		code = append(code, t.Span)
	}
	holdsCode := func(s Span) bool {
		return slices.ContainsFunc(code, func(c Span) bool { return c.Start < s.End && s.Start < c.End })
	}
	for i, ignore := range ignores {
		ignores[i].Idle = !ignore.elsewhere && !slices.ContainsFunc(ignore.scope, holdsCode)
	}
	slices.SortStableFunc(ignores, func(a, b Ignore) int { return a.Line - b.Line })
	return ignores
}

func (f *File) readIgnores() {
	f.readOwnMarks()
	f.readStryker()
	for _, mark := range f.profile.Marks {
		if bytes.Contains(f.Src, []byte(mark.Word)) {
			for _, e := range mark.Read(f) {
				f.exempt(e)
			}
		}
	}
	f.exempted = f.ignored
	f.gatherIgnored()
}

// InBuild is the same file where some conditions are known to hold. Each is given by the offset at which its text starts.
func (f *File) InBuild(holds func(offset int) bool) *File {
	if len(f.conditional) == 0 {
		return f
	}
	known := *f
	known.built = holds
	known.gatherIgnored()
	return &known
}

// Holds reports whether the condition at an offset is known to hold in the build.
func (f *File) Holds(offset int) bool { return f.built != nil && f.built(offset) }

func (f *File) gatherIgnored() {
	if f.profile.Conditional != nil {
		f.conditional = f.profile.Conditional(f)
	}
	spans := slices.Concat(f.exempted, f.conditional)
	if f.profile.Tests != nil {
		spans = append(spans, f.profile.Tests(f)...)
	}
	slices.SortFunc(spans, func(a, b Span) int { return a.Start - b.Start })
	f.ignored = nil
	for _, s := range spans {
		if last := len(f.ignored) - 1; last >= 0 && s.Start <= f.ignored[last].End {
			f.ignored[last].End = max(f.ignored[last].End, s.End)
		} else if s.Start < s.End {
			f.ignored = append(f.ignored, s)
		}
	}
}

// readOwnMarks exempts what the ignore comments name, and notes those without a reason.
func (f *File) readOwnMarks() {
	if !bytes.Contains(f.Src, []byte(ownMark)) {
		return
	}
	for i, c := range f.Comments() {
		text := f.Src[c.Start:c.End]
		m := ignoreMark.FindSubmatchIndex(text)
		if m == nil {
			continue
		}
		at := c.Start + m[2]
		reason, _, _ := strings.Cut(string(text[m[3]:]), "\n")
		switch {
		case !strings.ContainsFunc(reason, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }):
			line, _ := f.Position(at)
			f.reasonless = append(f.reasonless, line)
		case m[4] >= 0 || f.headsFile(i):
			f.exempt(Exempt(at, ownMark, reason, Span{0, len(f.Src) + 1}))
		default:
			f.exempt(Exempt(at, ownMark, reason, f.ScopeOf(c)))
		}
	}
}

// headsFile reports whether comment i comes before any code and belongs to no declaration.
func (f *File) headsFile(i int) bool {
	code := f.CodeStart()
	if f.Comments()[i].Start > code {
		return false
	}
	for ; i < len(f.Comments()) && f.Comments()[i].Start < code; i++ {
		next := code
		if i+1 < len(f.Comments()) {
			next = min(code, f.Comments()[i+1].Start)
		}
		if bytes.Count(f.Src[min(next, f.Comments()[i].End):next], []byte("\n")) > 1 {
			return true
		}
	}
	first := f.Root().childAfter(code)
	return first == nil || first.Kind == Import || f.isDocstring(first) || first.Inert && first.Kind == Variable
}

// ScopeOf is the code that a comment is about: its own line if it shares that with code, and else what comes next: a
// statement, a declaration or an element of a literal.
func (f *File) ScopeOf(comment Span) Span {
	lines := f.WholeLines(comment)
	if !IsBlank(f.Src[lines.Start:comment.Start]) || !IsBlank(f.Src[comment.End:lines.End]) {
		return lines
	}
	next := f.Root().At(comment.Start).childAfter(comment.Start)
	// A block without brackets starts at its first statement.
	if next.Is(Block) && len(next.Children) > 0 && next.Children[0].Start == next.Start {
		next = next.Children[0]
	}
	if next == nil {
		return Span{}
	}
	last := next
	for f.decoratesNext(last) && last.Next() != nil {
		last = last.Next()
	}
	return Span{next.Start, last.End}
}

// decoratesNext reports whether n is a decorator or an attribute that stands beside its
// declaration, and not around it, as in TypeScript and Rust.
func (f *File) decoratesNext(n *Node) bool {
	text := f.Src[n.Start:n.End]
	marked := bytes.HasPrefix(text, []byte("#[")) || bytes.HasPrefix(text, []byte("@")) && !f.profile.AtVariables
	return marked && !n.Is(Wrapper, Class, Function, Variable)
}

// ConditionalLines lists the statements that are left alone since the build may leave them out.
func (f *File) ConditionalLines() (lines []int) {
	if len(f.conditional) == 0 {
		return nil
	}
	for _, t := range f.targets(func(Span) bool { return false }) {
		if slices.ContainsFunc(f.conditional, func(s Span) bool { return s.Contains(t.Span.Start) }) {
			lines = append(lines, t.Line)
		}
	}
	return lines
}
