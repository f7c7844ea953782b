// Package progress shows a job's events on standard error.
package progress

import (
	"fmt"
	"io"
	"log/slog"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/charmbracelet/x/ansi"

	"cerebrum/internal/event"
	"cerebrum/internal/mutant"
	"cerebrum/internal/project"
	"cerebrum/internal/report"
	"cerebrum/internal/words"
)

const (
	redrawEvery = 200 * time.Millisecond
	// A log gets a line of counts this often.
	logEvery = 15 * time.Second
	// linesEach is how many mutants of a status that wants a look get a line in a log.
	linesEach = 3
	shortRun  = 20 * time.Second
	barWidth  = 20
)

// Display shows a job's events: on a terminal as one line that is redrawn, and elsewhere as
// plain lines.
type Display struct {
	out io.Writer
	// Live is set for a terminal. Terse leaves out all but that line and what has not been said before.
	Live, Terse bool

	mu      sync.Mutex
	secrets project.Secrets
	// done stops the redrawing. It is nil while there is none.
	done  chan struct{}
	drawn bool
	step  string
	// since is when the step began, and logged when a log last got counts.
	since, logged time.Time
	clock         forecast
	// announced is the time for the whole module that was last given on a line of its own.
	announced time.Duration
	tally     mutant.Tally
	// listed counts, by status, the mutants that a log has been given.
	listed map[mutant.Status]int
	said   map[string]bool
}

// New shows nothing yet.
func New(out io.Writer) *Display {
	return &Display{out: out, Live: TerminalWidth(out) > 0, secrets: project.UsualSecrets(), said: map[string]bool{}, listed: map[mutant.Status]int{}}
}

// Hide keeps secrets out of all that follows.
func (p *Display) Hide(secrets project.Secrets) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.secrets = secrets
}

// Handle is an event.Sink.
func (p *Display) Handle(happened event.Event) {
	logEvent(happened)
	p.mu.Lock()
	defer p.mu.Unlock()
	switch e := happened.(type) {
	case event.Started:
		p.clock, p.tally, p.announced, p.listed = forecast{started: time.Now()}, mutant.Tally{}, 0, map[mutant.Status]int{}
		if e.Seed != nil {
			p.routine(fmt.Sprintf("%s: seed %d", e.Module, *e.Seed))
		} else {
			p.routine(e.Module + ":")
		}
	case event.Step:
		p.step, p.since = e.Text, time.Now()
		if !p.Live {
			p.routine(e.Text)
		}
	case event.Note:
		p.news(e.Text)
	case event.Warning:
		p.news("warning: " + e.Text)
	case event.Counted:
		p.counted(e)
	case event.Planned:
		p.planned(e)
	case event.Skipped:
		p.clock.skipped += e.Count
	case event.Judged:
		p.judged(e)
	case event.Retested:
		p.clock.retested++
		p.tick()
	case event.Finished:
		p.clock, p.step = forecast{}, ""
	}
	if p.Live && p.done == nil {
		p.done = make(chan struct{})
		go p.redraw(p.done)
	}
}

func (p *Display) counted(e event.Counted) {
	p.step = fmt.Sprintf("%s: %d of %d", e.Text, e.Done, e.Total)
	if e.Done == 0 {
		p.since = time.Now()
	}
	if !p.Live && (e.Done == 0 || e.Done == e.Total || time.Since(p.logged) > logEvery) {
		p.logged = time.Now()
		p.line(p.step)
	}
}

func (p *Display) planned(e event.Planned) {
	p.step, p.logged = "", time.Now()
	p.clock.plan, p.clock.planned, p.clock.tested = e, time.Now(), 0
	text := words.Count(e.Total, "mutant")
	if e.Earlier > 0 {
		text += " and up to " + words.Count(e.Earlier, "earlier survivor")
	}
	text += " on " + words.Count(e.Workers, "worker")
	if left, known := p.clock.left(time.Now()); known && left >= time.Second {
		text += ", " + p.announce(time.Since(p.clock.started)+left)
	}
	p.routine(text)
}

func (p *Display) judged(e event.Judged) {
	r := e.Record
	p.step = ""
	p.tally.Add(e.Replaces, -1)
	p.tally.Add(r.Status, 1)
	p.clock.done = p.tally.Total()
	if r.Runner != "" && !r.Cached {
		p.clock.tested++
	}
	if !p.Live && (r.Status == mutant.Survived || r.Status == mutant.Flaky || r.Status == mutant.Error) && p.listed[r.Status] < linesEach {
		p.listed[r.Status]++
		p.routine(words.OneLine(fmt.Sprintf("%s %s %s:%d", r.Status, r.ID, r.File, r.Line)))
	}
	p.tick()
}

// tick gives the time a line of its own when it is first known, and when it has grown by half. A log also
// gets the counts now and then.
func (p *Display) tick() {
	left, known := p.clock.left(time.Now())
	whole := time.Since(p.clock.started) + left
	switch {
	case known && left >= time.Second && whole > p.announced*3/2:
		p.logged = time.Now()
		p.routine(p.counts() + "; " + p.announce(whole))
	case !p.Live && p.clock.plan.Total > 0 && time.Since(p.logged) > logEvery:
		p.logged = time.Now()
		p.line(p.counts() + p.timeLeft())
	}
}

// announce words the time of a whole module. A short one gets no figure of its own, since one mutant that
// hangs would add as much again.
func (p *Display) announce(whole time.Duration) string {
	p.announced = max(whole, shortRun)
	if whole < shortRun {
		return "probably under " + words.Duration(shortRun*3/2) + " in all"
	}
	return "about " + words.Duration(whole) + " in all"
}

// line prints text above the live line.
func (p *Display) line(text string) {
	p.erase()
	_, _ = fmt.Fprintln(p.out, report.Inert(words.Plain(p.secrets.Redact(text))))
}

func (p *Display) erase() {
	if p.drawn {
		_, _ = io.WriteString(p.out, "\r"+ansi.EraseEntireLine)
		p.drawn = false
	}
}

func (p *Display) counts() string {
	done, total := p.clock.fraction()
	text := fmt.Sprintf("%d/%d, %d caught, %d survived", done, total, p.tally.Caught(), p.tally.Survived)
	if p.clock.retested > 0 {
		text += fmt.Sprintf(", %d earlier tested again", p.clock.retested)
	}
	return text
}

func (p *Display) timeLeft() string {
	if left, known := p.clock.left(time.Now()); known && left >= time.Second {
		return fmt.Sprintf(", %s left", left.Round(time.Second))
	}
	return ""
}

func (p *Display) status() string {
	var parts []string
	if done, total := p.clock.fraction(); total > 0 {
		filled := barWidth * done / total
		parts = append(parts, strings.Repeat("█", filled)+strings.Repeat("░", barWidth-filled)+" "+p.counts()+p.timeLeft())
	}
	if p.step != "" {
		parts = append(parts, fmt.Sprintf("[%s] %s", time.Since(p.since).Round(time.Second), words.OneLine(p.secrets.Redact(p.step))))
	}
	return strings.Join(parts, "  ")
}

func (p *Display) redraw(done chan struct{}) {
	ticks := time.NewTicker(redrawEvery)
	defer ticks.Stop()
	for {
		select {
		case <-done:
			return
		case <-ticks.C:
		}
		p.mu.Lock()
		if p.done == done {
			_, _ = io.WriteString(p.out, "\r"+ansi.Truncate(p.status(), TerminalWidth(p.out)-1, "…")+ansi.EraseLineRight)
			p.drawn = true
		}
		p.mu.Unlock()
	}
}

// Stop clears the live line until the next event.
func (p *Display) Stop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.done != nil {
		close(p.done)
		p.done = nil
	}
	p.erase()
}

// logEvent must be called without the lock of the progress line, which --debug takes.
func logEvent(happened event.Event) {
	switch e := happened.(type) {
	case event.Started:
		slog.Debug("module", "name", e.Module)
	case event.Step:
		slog.Debug(e.Text)
	case event.Note:
		slog.Info(e.Text)
	case event.Warning:
		slog.Warn(e.Text)
	}
}

// Print shows a line above the live one.
func (p *Display) Print(text string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.line(text)
}

// TerminalWidth is 0 for anything but a terminal that can redraw a line.
func TerminalWidth(w io.Writer) int {
	f, ok := w.(*os.File)
	if !ok || os.Getenv("TERM") == "dumb" || !term.IsTerminal(int(f.Fd())) {
		return 0
	}
	if width, _, err := term.GetSize(int(f.Fd())); err == nil && width > 0 {
		return width
	}
	return 80
}

// Redact hides the secrets in a text.
func (p *Display) Redact(text string) string { return p.secrets.Redact(text) }

// routine prints a line that a job which is repeated would print each time.
func (p *Display) routine(text string) {
	if !p.Terse {
		p.line(text)
	}
}

// news prints a note or a warning.
func (p *Display) news(text string) {
	if !p.Terse || !p.said[text] {
		p.line(text)
	}
	if p.Terse {
		p.said[text] = true
	}
}
