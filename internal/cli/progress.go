package cli

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"

	"cerebrum/internal/engine"
	"cerebrum/internal/mutant"
	"cerebrum/internal/report"
)

const (
	redrawEvery = 200 * time.Millisecond
	// A log gets a line of counts this often.
	logEvery = 15 * time.Second
	barWidth = 20
)

// progress shows the engine's events: on a terminal as one line that is redrawn, and elsewhere as
// plain lines.
type progress struct {
	out  io.Writer
	live bool

	mu      sync.Mutex
	secrets engine.Secrets
	// done stops the redrawing. It is nil while there is none.
	done  chan struct{}
	drawn bool
	step  string
	// since is when the step began, and testing when the first mutant did.
	since, testing, logged time.Time
	plan                   engine.Planned
	skipped                int
	tally                  mutant.Tally
}

func newProgress(out io.Writer) *progress {
	return &progress{out: out, live: terminalWidth(out) > 0, secrets: engine.UsualSecrets()}
}

func (p *progress) hide(secrets engine.Secrets) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.secrets = secrets
}

func (p *progress) handle(event engine.Event) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch e := event.(type) {
	case engine.Started:
		p.plan, p.tally, p.skipped = engine.Planned{}, mutant.Tally{}, 0
		if e.Seed != nil {
			p.line(fmt.Sprintf("%s: seed %d", e.Module, *e.Seed))
		} else {
			p.line(e.Module + ":")
		}
	case engine.Step:
		if p.step, p.since = e.Text, time.Now(); !p.live {
			p.line(e.Text)
		}
	case engine.Note:
		p.line(e.Text)
	case engine.Warning:
		p.line("warning: " + e.Text)
	case engine.Planned:
		p.plan, p.step, p.testing, p.logged = e, "", time.Now(), time.Now()
		text := report.Count(e.Total, "mutant") + " on " + report.Count(e.Workers, "worker")
		if e.Projected > 0 {
			text += ", about " + report.Duration(e.Projected)
		}
		p.line(text)
	case engine.Skipped:
		p.skipped += e.Count
	case engine.Judged:
		p.judged(e)
	case engine.Finished:
		p.plan, p.step = engine.Planned{}, ""
	}
	if p.live && p.done == nil {
		p.done = make(chan struct{})
		go p.redraw(p.done)
	}
}

func (p *progress) judged(e engine.Judged) {
	p.step = ""
	p.tally.Add(e.Replaces, -1)
	p.tally.Add(e.Record.Status, 1)
	if p.live {
		return
	}
	if r := e.Record; r.Status == mutant.Survived || r.Status == mutant.Flaky || r.Status == mutant.Error {
		p.line(report.OneLine(fmt.Sprintf("%s %s %s:%d", r.Status, r.ID, r.File, r.Line)))
	}
	if p.plan.Total > 0 && time.Since(p.logged) > logEvery {
		p.logged = time.Now()
		p.line(p.counts())
	}
}

// line prints text above the live line.
func (p *progress) line(text string) {
	p.erase()
	_, _ = fmt.Fprintln(p.out, report.Inert(report.Plain(p.secrets.Redact(text))))
}

func (p *progress) erase() {
	if p.drawn {
		_, _ = io.WriteString(p.out, "\r"+ansi.EraseEntireLine)
		p.drawn = false
	}
}

func (p *progress) fraction() (done, total int) {
	total = max(0, p.plan.Total-p.skipped)
	return min(total, p.tally.Total()), total
}

func (p *progress) counts() string {
	done, total := p.fraction()
	left := p.plan.Projected - time.Since(p.testing)
	// The baseline's pace serves until each worker has shown its own.
	if done > 2*p.plan.Workers {
		left = time.Since(p.testing) / time.Duration(done) * time.Duration(total-done)
	}
	text := fmt.Sprintf("%d/%d, %d caught, %d survived", done, total, p.tally.Caught(), p.tally.Survived)
	if left > 0 {
		text += fmt.Sprintf(", %s left", left.Round(time.Second))
	}
	return text
}

func (p *progress) status() string {
	var parts []string
	if done, total := p.fraction(); total > 0 {
		filled := barWidth * done / total
		parts = append(parts, strings.Repeat("█", filled)+strings.Repeat("░", barWidth-filled)+" "+p.counts())
	}
	if p.step != "" {
		parts = append(parts, fmt.Sprintf("[%s] %s", time.Since(p.since).Round(time.Second), report.OneLine(p.secrets.Redact(p.step))))
	}
	return strings.Join(parts, "  ")
}

func (p *progress) redraw(done chan struct{}) {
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
			_, _ = io.WriteString(p.out, "\r"+ansi.Truncate(p.status(), terminalWidth(p.out)-1, "…")+ansi.EraseLineRight)
			p.drawn = true
		}
		p.mu.Unlock()
	}
}

// stop clears the live line until the next event.
func (p *progress) stop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.done != nil {
		close(p.done)
		p.done = nil
	}
	p.erase()
}
