package agent

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"cerebrum/internal/gaps"
	"cerebrum/internal/mutant"
	"cerebrum/internal/operator/builtin"
	"cerebrum/internal/words"
)

const (
	defaultTokens, fewestTokens = 2000, 300
	bytesPerToken               = 3
	// These bound, in characters, one text and one error.
	longestText, longestError = 300, 4000
	mostWarnings              = 3
	// bugsShown is how many of its bugs a gap has in a list of gaps, and undoneShown how many of those may be old code.
	bugsShown, undoneShown = 6, 2
)

// Paging is a part of every tool's input.
type Paging struct {
	Page      int `json:"page,omitempty" jsonschema:"A later page of this tool's last answer, from 2. Nothing is run again."`
	MaxTokens int `json:"max_tokens,omitempty" jsonschema:"About how large a page may be. The default is 2000."`
}

func (p Paging) paging() Paging { return p }

// answer is what every tool gives. Its fields are in the order in which they should be read.
type answer struct {
	Summary   string   `json:"summary"`
	Done      bool     `json:"done" jsonschema:"True if the job was finished and leaves nothing to mend."`
	Tests     []test   `json:"tests,omitempty"`
	Gaps      []gap    `json:"gaps,omitempty"`
	Bugs      []bug    `json:"bugs,omitempty"`
	Uncovered []string `json:"uncovered,omitempty" jsonschema:"Lines that no test runs, so that no bug was planted there."`
	Unread    []string `json:"unread,omitempty" jsonschema:"Source that could not be checked, with the reason."`
	Warnings  []string `json:"warnings,omitempty"`
	Page      int      `json:"page"`
	Pages     int      `json:"pages"`
	Next      string   `json:"next"`
}

type gap struct {
	ID       string `json:"id"`
	File     string `json:"file"`
	Function string `json:"function,omitempty"`
	Summary  string `json:"summary"`
	TestFile string `json:"test_file,omitempty" jsonschema:"Where its test belongs."`
	Bugs     []bug  `json:"bugs"`
	MoreBugs int    `json:"more_bugs,omitempty" jsonschema:"How many are not shown. list_gaps with this gap's id gives all."`
}

type bug struct {
	ID       string `json:"id"`
	File     string `json:"file,omitempty"`
	Line     int    `json:"line"`
	Original string `json:"original,omitempty"`
	Mutated  string `json:"mutated" jsonschema:"The same lines with the bug. It is empty if they are deleted."`
	Status   string `json:"status,omitempty"`
	Detail   string `json:"detail,omitempty" jsonschema:"What the tests did there."`
}

type test struct {
	File   string `json:"file"`
	Name   string `json:"name,omitempty"`
	Proved bool   `json:"proved"`
	Kills  int    `json:"kills"`
	Reason string `json:"reason,omitempty"`
	Output string `json:"output,omitempty"`
}

// clipped keeps the two ends of a long text.
func clipped(text string, most int) string {
	if letters := []rune(text); len(letters) > most {
		return string(letters[:most/2]) + "…" + string(letters[len(letters)-most/2:])
	}
	return text
}

const oldCode = "This is the code from before the change. If that part only tidies, accept this bug."

func bugOf(r mutant.Record) bug {
	sides := map[byte][]string{}
	_, hunks, _ := strings.Cut(words.Plain(r.Readable()), "\n@@")
	for line := range strings.Lines(hunks) {
		sides[line[0]] = append(sides[line[0]], strings.TrimSpace(line[1:]))
	}
	side := func(mark byte) string { return clipped(strings.Join(sides[mark], "\n"), longestText) }
	b := bug{ID: r.ID, Line: r.Line, Original: side('-'), Mutated: side('+'), Detail: cmp.Or(r.Observed, r.Reason)}
	if r.KilledBy != "" {
		b.Detail = "It fails " + r.KilledBy + "."
	} else if r.Rule == builtin.UndoRule {
		b.Detail = oldCode
	}
	if hunks == "" {
		b.Original, b.Mutated = clipped(r.Original, longestText), clipped(r.Replacement, longestText)
	}
	b.Detail = clipped(words.OneLine(b.Detail), longestText)
	return b
}

// gapOf shows one bug of each line first, since those differ most. Of the undone parts of a change it shows few, since a
// refactoring has many that no test can notice.
func gapOf(g gaps.Gap) gap {
	shown := gap{ID: g.ID, File: g.File, Function: g.Function, Summary: clipped(words.OneLine(g.Summary), longestText), TestFile: g.TestFile}
	seen, undone := map[string]bool{}, 0
	for _, r := range append(g.Lines(), g.Members[:g.Open]...) {
		if r.Rule == builtin.UndoRule {
			undone++
		}
		if !seen[r.ID] && len(shown.Bugs) < bugsShown && (r.Rule != builtin.UndoRule || undone <= undoneShown) {
			seen[r.ID], shown.Bugs = true, append(shown.Bugs, bugOf(r))
		}
	}
	shown.MoreBugs = g.Open - len(shown.Bugs)
	return shown
}

// paged cuts an answer into pages. Each has at least one item.
func (a answer) paged(tool string, tokens int) []answer {
	size := func(v any) int {
		text, _ := json.Marshal(v) // These are plain values.
		return len(text)
	}
	frame := answer{Summary: a.Summary, Done: a.Done, Next: a.Next}
	most, pages := bytesPerToken*max(fewestTokens, cmp.Or(tokens, defaultTokens))-size(frame), []answer{frame}
	pages[0].Warnings = a.Warnings
	used, items := size(a.Warnings), 0
	room := func(item any) *answer {
		if used+size(item) > most && items > 0 {
			pages, used, items = append(pages, frame), 0, 0
		}
		used, items = used+size(item), items+1
		return &pages[len(pages)-1]
	}
	deal(a.Tests, room, func(p *answer) *[]test { return &p.Tests })
	deal(a.Unread, room, func(p *answer) *[]string { return &p.Unread })
	deal(a.Uncovered, room, func(p *answer) *[]string { return &p.Uncovered })
	deal(a.Gaps, room, func(p *answer) *[]gap { return &p.Gaps })
	deal(a.Bugs, room, func(p *answer) *[]bug { return &p.Bugs })
	for i := range pages {
		if pages[i].Page, pages[i].Pages = i+1, len(pages); i+1 < len(pages) {
			pages[i].Next += fmt.Sprintf(" There is more: call %s with page %d.", tool, i+2)
		}
	}
	return pages
}

func deal[T any](items []T, room func(any) *answer, list func(*answer) *[]T) {
	for _, item := range items {
		to := list(room(item))
		*to = append(*to, item)
	}
}
