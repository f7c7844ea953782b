package builtin

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"cerebrum/internal/syntax"
)

// The token rules serve the files that no parser reads. They plant the same bugs under the same
// names, but see one line at a time, with its strings and comments masked.

// Line is the code on one line, on its way through the token rules.
type Line struct {
	Text string
	// Forced says that the line's one test is forced both ways, so that reversing it adds nothing.
	Forced bool

	// node is the statement that starts with the line.
	node   *syntax.Node
	source *source
	tokens *Tokens
}

var (
	lineToken = regexp.MustCompile(`"+|[$@#]?[\pL_][\pL\d_]*|\$\d+|\d+(\.\d+)?\w*|[-+*/%<>=!~&|^.:?]+|\S`)
	// untestedLine matches assertions, annotations and the preprocessor's lines.
	untestedLine = regexp.MustCompile(`^(\w*(assert|ASSERT)|@[\w.]+(\(|$)|#|(log|LOG|logger|LOGGER|console)\.|(type|typedef|template)\b)`)
	leavingLine  = regexp.MustCompile(`^(return|break|continue|next|exit|goto)\b`)
	failingLine  = regexp.MustCompile(`^(throw|raise|die|error|panic|return Err|(return|exit) [1-9]\d*$)(\b|$)`)
	branchLine   = regexp.MustCompile(`^(\}\s*)?(else|elseif|elsif|elif)\b`)
)

func (s *source) walkLines(n *syntax.Node) {
	if n.Inert {
		return
	}
	text, _, _ := strings.Cut(s.masked[n.Start:n.End], "\n")
	text = strings.TrimRight(text, " \t\r")
	if n.Statement && n.Is(syntax.Other) && !untestedLine.MatchString(text) {
		l := &Line{Text: text, node: n, source: s, tokens: &s.dialect.Tokens}
		l.changeCondition()
		if l.tokens.Change != nil {
			l.tokens.Change(l)
		} else {
			l.ChangeTokens(0, len(text))
		}
		l.changeStatement()
	}
	for _, c := range n.Children {
		s.walkLines(c)
	}
}

// Offer proposes, under a rule's name, text for the bytes from start to end. why has a %s for what they were.
func (l *Line) Offer(rule string, start, end int, text, why string) {
	at := &syntax.Node{Span: syntax.Span{Start: l.node.Start + start, End: l.node.Start + end}, Parent: l.node}
	l.source.record(rankOf(rule), Change{at, text, fmt.Sprintf(why, Quote(l.source.file, at))})
}

func (l *Line) changeCondition() {
	start, end := l.condition()
	logic := l.source.dialect.Logic
	if start == end || logic == (Logic{}) || binding.MatchString(l.Text[start:end]) && !l.tokens.Commands {
		return
	}
	cond := string(l.source.file.Src[l.node.Start+start : l.node.Start+end])
	grouped, negated := "("+cond+")", logic.Not+"("+cond+")"
	if l.tokens.Commands {
		grouped, negated = "{ "+cond+"; }", logic.Not+cond
	}
	never := logic.never() + grouped
	switch exit := l.exitOf(end); {
	case failingLine.MatchString(exit) && (l.tokens.Commands || !leavingLine.MatchString(exit) || strings.Contains(exit, "Err")):
		l.Offer("swallowed-error", start, end, never, "No error is reported when %s holds, and the code carries on.")
	case leavingLine.MatchString(exit):
		l.Offer("guard-deletion", start, end, never, "The early exit for %s is gone, so the code after it runs in that case too.")
	default:
		l.Offer("condition-forcing", start, end, never, "The code acts as if %s never held.")
		l.Offer("condition-forcing", start, end, logic.always()+grouped, "The code acts as if %s always held.")
		l.Forced = !connective.MatchString(l.Text[start:end])
	}
	if text := l.Text[start:end]; !l.Forced && !connective.MatchString(text) && !comparing.MatchString(text) {
		l.Offer("condition-negation", start, end, negated, "The condition %s is reversed.")
	}
}

var (
	ifLine     = regexp.MustCompile(`^(?:\}\s*)?(?:else\s*|els|el)?if\b\s*`)
	binding    = regexp.MustCompile(`\b(let|var|instanceof|is \w+ \w+|constexpr)\b|;|[^=!<>~]=[^=~]`)
	comparing  = regexp.MustCompile(`[!<>=]|\bnot\b|(^|\s)-(eq|ne|[lg][te]|[zn])\s`)
	connective = regexp.MustCompile(`&&|\|\||\b(and|or)\b| -[ao] `)
)

// condition finds the condition of an "if" that lies wholly on its line, or gives an empty range.
func (l *Line) condition() (start, end int) {
	start = len(ifLine.FindString(l.Text))
	switch {
	case start == 0 || start == len(l.Text):
	case l.tokens.ConditionEnd != nil:
		if m := l.tokens.ConditionEnd.FindStringIndex(l.Text[start:]); m != nil && isWhole(l.Text[start:start+m[0]]) {
			return start, start + m[0]
		}
	case l.Text[start] == '(':
		for end = start + 1; end < len(l.Text); end++ {
			if l.Text[end] == ')' && isBalanced(l.Text[start+1:end]) {
				return start + 1, end
			}
		}
	}
	return 0, 0
}

var sameLineBody = regexp.MustCompile(`^[\s;:){]*(?:then\b)?\s*(.*?)[\s;}]*(?:\b(?:end|fi))?$`)

// exitOf returns the last statement of an "if" that has no other branch, or "".
func (l *Line) exitOf(conditionEnd int) string {
	rest := l.Text[conditionEnd:]
	if next := l.node.Next(); next != nil && branchLine.MatchString(l.source.masked[next.Start:next.End]) || strings.Contains(rest, "else") {
		return ""
	}
	if body := l.node.Child(syntax.Body).Branch(); len(body) > 0 {
		last := body[len(body)-1]
		return l.source.masked[last.Start:last.End]
	}
	if m := sameLineBody.FindStringSubmatch(rest); m != nil {
		return m[1]
	}
	return ""
}

// ChangeTokens applies the rules for single tokens to a part of the line.
func (l *Line) ChangeTokens(from, to int) {
	before := ""
	for _, m := range lineToken.FindAllStringIndex(l.Text[from:to], -1) {
		start, end := from+m[0], from+m[1]
		l.ChangeToken(start, end, before)
		before = l.Text[start:end]
	}
}

var (
	wordSwaps = map[string]string{"AND": "OR", "OR": "AND", "andalso": "orelse", "orelse": "andalso"}
	// endsOperand matches a token after which an operator has two sides.
	endsOperand = regexp.MustCompile(`[\pL\d_)\]}"?]$`)
	// typeOrKeyword matches the words after which * is a pointer, - a sign and || a closure.
	typeOrKeyword = regexp.MustCompile(`^(return|move|in|case|then|else|yield|import|select|SELECT|char|void|int|const|auto|operator|\w+_t)$`)
	wording       = regexp.MustCompile(`\b(error|raise|throw|die|panic)\b.*"`)
)

// ChangeToken applies them to one token, given the one before it.
func (l *Line) ChangeToken(start, end int, before string) {
	old, after := l.Text[start:end], l.Text[end:]
	// Lisp puts its operators first. Elsewhere a space on both sides tells a < b from List<T>.
	binary := endsOperand.MatchString(before) && !typeOrKeyword.MatchString(before) || before == "(" && l.tokens.Prefix
	spaced := binary && (l.tokens.Prefix || l.tokens.Tight || l.Text[start-1] == ' ' && (after == "" || after[0] == ' '))
	beforeDigit := binary && after != "" && '0' <= after[0] && after[0] <= '9'
	unequal, whole := cmp.Or(l.tokens.Unequal, "!="), !l.Forced
	swap := func(rule, to, why string) { l.Offer(rule, start, end, to, why) }
	switch partner := cmp.Or(partners[old], wordSwaps[old]); {
	case wording.MatchString(l.Text[:start]):
	case boundaries[old] != "" && (spaced || beforeDigit):
		swap("boundary-shift", boundaries[old], "The comparison with %s gives the wrong answer when its two sides are equal.")
	case binary && whole && (old == "==" || old == unequal || l.tokens.Identity && (old == "===" || old == "!==")):
		to := cmp.Or(map[string]string{"==": unequal, unequal: cmp.Or(l.tokens.Equal, "==")}[old], opposites[old])
		swap("relational-replacement", to, "The comparison with %s gives the opposite answer.")
	case partner != "" && binary:
		swap("and-or-swap", partner, "The two sides of %s are joined by `"+partner+"`.")
	case whole && (old == "not" && before != "is" && !strings.HasPrefix(after, " in ") || old == "!" && !binary) && negated.MatchString(after):
		l.Offer("condition-negation", start, len(l.Text)-len(strings.TrimLeft(after, " ")), "", "The negation %s is lost.")
	case (spaced || beforeDigit) && lineArithmetic[old] != "" && before[0] != '"' && !notNumeric.MatchString(after):
		swap("arithmetic-replacement", lineArithmetic[old], "`"+lineArithmetic[old]+"` stands in place of %s.")
	case strings.Contains(after, " =>"):
		// What is left is constants, and these are patterns or keys.
	case truths[old] != "" && before == "return":
		swap("return-value", truths[old], "The function returns `"+truths[old]+"` in place of %s.")
	case truths[old] != "" && before != "while":
		swap("constant-change", truths[old], "The constant %s is `"+truths[old]+"`.")
	case before != "case" && !strings.HasSuffix(before, "."):
		l.MoveNumber(start, end, before == "<" || before == ">=")
	}
}

var (
	lineArithmetic = map[string]string{"+": "-", "-": "+", "*": "/", "/": "*", "+=": "-=", "-=": "+=", "*=": "/=", "/=": "*="}
	negated        = regexp.MustCompile(`^ *[\pL_$@(]`)
	notNumeric     = regexp.MustCompile(`^ *(["\[)]|0\b[^.]|0$|const\b|$)`)
)

// MoveNumber moves a token by one, if it is a decimal number.
func (l *Line) MoveNumber(start, end int, down bool) {
	by := int64(1)
	if down {
		by = -1
	}
	if text := moved(l.Text[start:end], by); text != "" {
		l.Offer("constant-change", start, end, text, "The constant %s is `"+text+"`.")
	}
}

var (
	returnLine = regexp.MustCompile(`^return +(.*?) *;?$`)
	// otherRules matches the returned values that other rules change, and those with more after them.
	otherRules = regexp.MustCompile(`^(?i:true|false|nil|null|none|undefined|[-\d.]*)$|\b(end|if|unless|do|function)\b|;`)
	goesOn     = regexp.MustCompile(`([-+*/%<>=&|^.,\\(\[?]|\b(and|or|not|in))\s*$`)
	carriesOn  = regexp.MustCompile(`^\s*([-+*/%<>=&|^.,?:{()\]]|(and|or)\b)`)
	closing    = regexp.MustCompile(`^end\b`)
)

// changeStatement changes a line that is a whole statement, by all signs.
func (l *Line) changeStatement() {
	if len(l.node.Children) > 0 || l.node.Start+len(l.Text) != l.node.End || !isWhole(l.Text) ||
		goesOn.MatchString(l.source.masked[max(0, l.node.Start-nearby):l.node.Start]) || carriesOn.MatchString(l.source.masked[l.node.End:]) {
		return
	}
	null, blank := l.source.dialect.Null, cmp.Or(l.tokens.Blank, "{}")
	if m := returnLine.FindStringSubmatchIndex(l.Text); m != nil {
		if null != "" && !otherRules.MatchString(l.Text[m[2]:m[3]]) {
			l.Offer("return-value", m[2], m[3], null, "The function returns `"+null+"` in place of %s.")
		}
		return
	}
	owner := l.node.Parent.Parent
	alone := owner != nil && len(l.node.Parent.Children) == 1 && ifLine.MatchString(l.source.masked[owner.Start:l.node.Start])
	switch {
	case l.tokens.Deletable == nil || !l.tokens.Deletable.MatchString(l.Text) || alone || closing.MatchString(l.Text):
	case l.tokens.Kept != nil && l.tokens.Kept.MatchString(l.Text):
	case failingLine.MatchString(l.Text):
		l.Offer("swallowed-error", 0, len(l.Text), blank, "The error from %s is never raised.")
	case l.node.Enclosing(syntax.Function) != nil || l.tokens.Commands:
		l.Offer("statement-deletion", 0, len(l.Text), blank, "The statement %s is left out.")
	}
}

// isWhole reports whether a piece of code closes what it opens and waits for nothing more.
func isWhole(code string) bool { return code != "" && isBalanced(code) && !goesOn.MatchString(code) }

func isBalanced(code string) bool {
	depth := 0
	for _, c := range code {
		switch c {
		case '(', '[', '{':
			depth++
		case ')', ']', '}':
			depth--
			if depth < 0 {
				return false
			}
		}
	}
	return depth == 0
}
