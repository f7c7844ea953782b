package mutant

import (
	"regexp"
	"strings"
)

// The rules keep the old code in a mutant where a compiler would otherwise object, as to a variable that is no longer used.
var (
	forcing  = regexp.MustCompile(`^\(?((?i:true|false))(?: as boolean\))? (?:&&|\|\||and|or) `)
	disabled = regexp.MustCompile(`^if \(?false\)? \{ `)
)

// Forced gives the value to which a rule has forced a condition, in lower case and as the language spells it, or "".
func (p Proposal) Forced() (value, spelled string) {
	if m := forcing.FindStringSubmatch(p.Replacement); m != nil && p.Origin == FromRules && !forcing.MatchString(p.Original) {
		return strings.ToLower(m[1]), m[1]
	}
	return "", ""
}

// Readable is the diff as a person would write it. It has the same effect, but may not compile.
func (p Proposal) Readable() string {
	_, spelled := p.Forced()
	if spelled == "" && (p.Origin != FromRules || !disabled.MatchString(p.Replacement)) {
		return p.Diff
	}
	head, added, found := strings.Cut(p.Diff, "\n+++ ")
	at := strings.Index(added, "\n+")
	if !found || at < 0 {
		return p.Diff
	}
	// Of a condition on several lines, the diff may change only the first.
	if before := oldSide(added); spelled != "" && strings.Contains(p.Original, "\n") && strings.Contains(before, p.Original) {
		return Edit{Offset: strings.Index(before, p.Original), Line: p.Line, Original: p.Original, Replacement: spelled}.Diff(p.File, []byte(before))
	}
	plain := strings.NewReplacer(strings.ReplaceAll(p.Replacement, "\n", "\n+"), spelled, "("+spelled+" as boolean)", spelled)
	return head + "\n+++ " + added[:at] + plain.Replace(added[at:])
}

// oldSide is the text that a hunk shows of the original.
func oldSide(hunk string) (text string) {
	for line := range strings.Lines(hunk) {
		if line[0] == ' ' || line[0] == '-' {
			text += line[1:]
		}
	}
	return text
}
