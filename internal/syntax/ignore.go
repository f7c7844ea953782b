package syntax

import (
	"bytes"
	"regexp"
	"slices"
	"sort"
	"unicode"
)

// ignoreMark wants the mark right after a comment's opener, so that prose may mention it.
var ignoreMark = regexp.MustCompile(`(?m)(?:^|[#/*;%!\[-])[ \t]*(cerebrum:ignore(-file)?)(?:$|[\s:*])`)

// Ignored reports whether a span overlaps code that no operator may change: what an ignore comment
// exempts, Rust's tests, and what conditional compilation may leave out. An empty span stands for
// the byte at its start.
func (f *File) Ignored(s Span) bool {
	i := sort.Search(len(f.ignored), func(i int) bool { return f.ignored[i].End > s.Start })
	return i < len(f.ignored) && f.ignored[i].Start < max(s.End, s.Start+1)
}

// IgnoresWithoutReason lists the lines of the ignore comments that give no reason, and so exempt
// nothing.
func (f *File) IgnoresWithoutReason() []int { return slices.Clone(f.reasonless) }

// Ignore is an ignore comment with a reason.
type Ignore struct {
	Line   int
	Reason string
	// Idle is set if it exempts no code that could be mutated.
	Idle  bool
	scope Span
}

// Ignores lists the file's in order.
func (f *File) Ignores() []Ignore {
	ignores, targets := slices.Clone(f.ignores), f.targets(func(Span) bool { return false })
	for i, ignore := range ignores {
		ignores[i].Idle = !slices.ContainsFunc(targets, func(t Target) bool { return t.Span.Start < ignore.scope.End && ignore.scope.Start < t.Span.End })
	}
	return ignores
}

func (f *File) readIgnores() {
	spans := f.markedSpans()
	if find := languageIdioms[f.Language].exempt; find != nil {
		spans = append(spans, find(f)...)
	}
	slices.SortFunc(spans, func(a, b Span) int { return a.Start - b.Start })
	for _, s := range spans {
		if last := len(f.ignored) - 1; last >= 0 && s.Start <= f.ignored[last].End {
			f.ignored[last].End = max(f.ignored[last].End, s.End)
		} else if s.Start < s.End {
			f.ignored = append(f.ignored, s)
		}
	}
}

// markedSpans returns what the ignore comments exempt, and notes those without a reason.
func (f *File) markedSpans() (spans []Span) {
	if !bytes.Contains(f.Src, []byte("cerebrum:ignore")) {
		return nil
	}
	for i, c := range f.comments {
		text := f.Src[c.Start:c.End]
		m := ignoreMark.FindSubmatchIndex(text)
		if m == nil {
			continue
		}
		reason, _, _ := bytes.Cut(text[m[3]:], []byte("\n"))
		line, _ := f.Position(c.Start + m[2])
		switch {
		case !bytes.ContainsFunc(reason, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }):
			f.reasonless = append(f.reasonless, line)
		case m[4] >= 0 || f.headsFile(i):
			spans = append(spans, Span{0, len(f.Src) + 1})
		default:
			spans = append(spans, f.ignoreScope(c))
		}
		if len(spans) > len(f.ignores) {
			f.ignores = append(f.ignores, Ignore{Line: line, Reason: string(bytes.Trim(reason, " \t\r:*/")), scope: spans[len(spans)-1]})
		}
	}
	return spans
}

// headsFile reports whether comment i comes before any code and belongs to no declaration.
func (f *File) headsFile(i int) bool {
	code := f.codeStart()
	if f.comments[i].Start > code {
		return false
	}
	for ; i < len(f.comments) && f.comments[i].Start < code; i++ {
		next := code
		if i+1 < len(f.comments) {
			next = min(code, f.comments[i+1].Start)
		}
		if bytes.Count(f.Src[min(next, f.comments[i].End):next], []byte("\n")) > 1 {
			return true
		}
	}
	first := f.root.childAfter(code)
	return first == nil || first.Kind == Import || f.isDocstring(first) || first.Inert && first.Kind == Variable
}

// ignoreScope is the comment's line if it shares that with code, and else what comes next: a
// statement, a declaration or an element of a literal.
func (f *File) ignoreScope(comment Span) Span {
	lines := f.wholeLines(comment)
	if !isBlank(f.Src[lines.Start:comment.Start]) || !isBlank(f.Src[comment.End:lines.End]) {
		return lines
	}
	next := f.root.at(comment.Start).childAfter(comment.Start)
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
	marked := bytes.HasPrefix(text, []byte("#[")) || bytes.HasPrefix(text, []byte("@")) && f.Language != "ruby"
	return marked && !n.Is(Wrapper, Class, Function, Variable)
}
