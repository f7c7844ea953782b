package agent

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"cerebrum/internal/event"
	"cerebrum/internal/words"
)

// A client hears of news this often, and in any case at each heartbeat, since it may give up on a call that is silent.
const newsEvery, heartbeat = 250 * time.Millisecond, 5 * time.Second

// progress follows one call. It is safe for concurrent use.
type progress struct {
	stop func()

	mu          sync.Mutex
	message     string
	done, total int
	warned      []string
}

func startProgress(ctx context.Context, request *mcp.CallToolRequest) *progress {
	ctx, cancel := context.WithCancel(ctx)
	var sender sync.WaitGroup
	p := &progress{message: "starting", stop: func() { cancel(); sender.Wait() }}
	if token := request.Params.GetProgressToken(); token != nil {
		sender.Go(func() {
			// The protocol wants a number that only grows, and a call has several stages. So it counts seconds.
			began, last, told := time.Now(), time.Now(), ""
			for ; ctx.Err() == nil; pause(ctx, newsEvery) {
				if message := p.now(); message != told || time.Since(last) > heartbeat {
					told, last = message, time.Now()
					// The answer will meet any error.
					_ = request.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: token, Message: message, Progress: time.Since(began).Seconds()})
				}
			}
		})
	}
	return p
}

func pause(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}

func (p *progress) handle(e event.Event) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch e := e.(type) {
	case event.Step:
		p.message = e.Text
	case event.Counted:
		p.message = fmt.Sprintf("%s: %d of %d", e.Text, e.Done, e.Total)
	case event.Planned:
		p.total += e.Total
	case event.Judged:
		p.done++
		p.message = fmt.Sprintf("%d of %d bugs tested", p.done, max(p.done, p.total))
	case event.Warning:
		if text := clipped(words.OneLine(e.Text), longestText); len(p.warned) < mostWarnings && !slices.Contains(p.warned, text) {
			p.warned = append(p.warned, text)
		}
	}
}

func (p *progress) now() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return words.OneLine(p.message)
}

func (p *progress) warnings() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.warned
}
