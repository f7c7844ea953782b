package report

import (
	"cmp"
	"fmt"
	"time"

	"cerebrum/internal/mutant"
	"cerebrum/internal/store"
	"cerebrum/internal/words"
)

// Changed adds a survivor that a save has closed or added.
func (p *Page) Changed(r mutant.Record) {
	if r.Status.Caught() {
		p.shortf("%s %s %s  %s", p.paint(green, "closed"), r.ID, p.place(r), p.paint(faint, cmp.Or(r.KilledBy, r.Reason)))
		return
	}
	p.shortf("%s    %s %s  %s", p.paint(red, "new"), r.ID, p.place(r), p.paint(faint, r.Rationale))
	p.shortDiff(r.Readable())
}

// Round sums up a round of `watch` after the first.
func (p *Page) Round(rs Results, closed, added, gone, open int, took time.Duration) {
	var tally mutant.Tally
	tested := 0
	for _, run := range rs.Runs {
		for _, r := range run.Records {
			if tally.Add(r.Status, 1); r.Status.Scored() && !r.Cached {
				tested++
			}
		}
	}
	changes := fmt.Sprintf("%d closed, %d new", closed, added)
	if gone > 0 {
		changes += fmt.Sprintf(", %d gone", gone)
	}
	scored := tally.Caught() + tally.Survived
	score := words.Percent(mutant.Ratio(float64(tally.Caught()), float64(scored)))
	p.Linef("%s  %s", p.paint(bold, fmt.Sprintf("%s; %s, score %s", changes, words.Count(open, "survivor"), score)),
		p.paint(faint, fmt.Sprintf("judged %d of %d again in %s", tested, scored, words.Duration(took))))
	if rs.Command != nil {
		p.Omissions(store.Omissions{Unread: rs.Command.Unread})
	}
}

// Watching says that nothing will happen until the next save.
func (p *Page) Watching() { p.Linef("%s", p.paint(faint, "Watching for saves; Ctrl-C ends.")) }
