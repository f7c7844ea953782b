package explain

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"cerebrum/internal/lang"
	"cerebrum/internal/mutant"
	"cerebrum/internal/syntax"
)

// pattern is a question about a regular expression. The texts that it is given are watched, and both versions are tried on them here.
type pattern struct {
	was, would *regexp.Regexp
	uses       []use
	// escapes is set if it may also be used where nothing is watched.
	escapes bool
}

// use is a call that matches a text.
type use struct {
	text *syntax.Node
	// atStart is set if only a match at the text's start counts.
	atStart bool
	site    *site
}

// patternOf returns nil unless the subject is a regular expression that means the same to Go.
func (q question) patternOf(spelling lang.Patterns) *pattern {
	if spelling.Literal == nil || q.twin == nil {
		return nil
	}
	made := q.subject
	for !made.Statement && made.Parent != nil && !spelling.Literal.MatchString(q.file.Text(made)) {
		made = made.Parent
	}
	e, code := q.survivor.Edit, q.file.Text(made)
	if e.Offset < made.Start || e.End() > made.End {
		return nil
	}
	p := &pattern{was: compile(spelling.Literal, code), would: compile(spelling.Literal, code[:e.Offset-made.Start]+e.Replacement+code[e.End()-made.Start:])}
	if p.was == nil || p.would == nil {
		return nil
	}
	name := made.Parent.Child(syntax.Label)
	if made.Parent.Is(syntax.Assign) {
		name = made.Parent.Child(syntax.Left)
	}
	if !name.Is(syntax.Name) || made.Parent.Is(syntax.Function) {
		p.addUse(q.file, made, spelling)
		return p
	}
	p.escapes = spelling.Shared(q.file, q.file.Text(name))
	for n := range q.file.Root().All() {
		if n.Is(syntax.Name) && n != name && q.file.Text(n) == q.file.Text(name) {
			p.addUse(q.file, n, spelling)
		}
	}
	return p
}

var nullCharacter = regexp.MustCompile(`\\0(\D|$)`)

func compile(literal *regexp.Regexp, code string) *regexp.Regexp {
	m := literal.FindStringSubmatch(code)
	if m == nil {
		return nil
	}
	source := nullCharacter.ReplaceAllString(m[1], `\x00$1`)
	if len(m) > 2 && strings.Contains(m[2], "i") {
		source = "(?i)" + source
	}
	compiled, _ := regexp.Compile(source) // It may use what Go lacks.
	return compiled
}

// addUse takes an expression whose value is the pattern.
func (p *pattern) addUse(f *syntax.File, n *syntax.Node, spelling lang.Patterns) {
	call := n.Enclosing(syntax.Call)
	var text *syntax.Node
	method := ""
	if callee := call.Child(syntax.Callee); callee.Is(syntax.Member) && len(call.Arguments()) > 0 {
		switch method = f.Text(callee.Last()); {
		case callee.Children[0] == n && spelling.Methods.MatchString(method):
			text = call.Arguments()[0]
		case call.Arguments()[0] == n && slices.Contains(spelling.TextMethods, method):
			text = callee.Children[0]
		}
	}
	// A call around an optional chain would keep it from skipping the rest.
	if !text.Is(syntax.Name, syntax.Member, syntax.Call, syntax.Index) || text.Enclosing(syntax.Function) == nil || strings.Contains(f.Text(text), "?.") {
		p.escapes = true
		return
	}
	p.uses = append(p.uses, use{text: text, atStart: method == spelling.AtStart})
}

func (u use) matches(re *regexp.Regexp, text string) bool {
	at := re.FindStringIndex(text)
	return at != nil && (at[0] == 0 || !u.atStart)
}

// isPortable reports a text on which the languages' patterns agree. They differ on line ends and on what is a space, and some on what is a letter.
func isPortable(text string, spelling lang.Patterns) bool {
	return !strings.ContainsFunc(text, func(r rune) bool {
		return r == '\n' || r == '\r' || r == '\v' || r > unicode.MaxASCII && (spelling.Unicode || unicode.IsSpace(r) || r == '\ufeff')
	})
}

func (p *pattern) answer(w wording, spelling lang.Patterns) Answer {
	alike := !p.escapes
	var texts []string
	for _, u := range p.uses {
		alike = alike && !u.site.cut && !u.site.dropped
		for _, seen := range u.site.passes {
			given := seen.Slots[len(seen.Slots)-1]
			text, err := strconv.Unquote(given.text())
			if given.kind() != '"' || err != nil || !isPortable(text, spelling) {
				alike = false
				continue
			}
			w.line = u.text
			if was := u.matches(p.was, text); was != u.matches(p.would, text) {
				effect := map[bool]string{true: "no longer matches", false: "also matches"}[was]
				return Answer{Why: mutant.Unchecked, Test: seen.Test, Observed: fmt.Sprintf("In %s the bug's pattern %s %s, and no test fails.", testName(seen.Test), effect, w.show(given))}
			}
			alike = alike && slices.EqualFunc(p.was.FindAllStringSubmatchIndex(text, -1), p.would.FindAllStringSubmatchIndex(text, -1), slices.Equal)
			texts = append(texts, w.show(given))
		}
	}
	if !alike || texts == nil {
		return Answer{Why: mutant.Unknown}
	}
	slices.Sort(texts)
	return Answer{Why: mutant.SameValue, Observed: "Both patterns match the same in each text that the tests gave: " + mutant.Some(slices.Compact(texts), mostShown) + "."}
}
