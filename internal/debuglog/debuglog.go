// Package debuglog is where slog's records go. Other packages only call slog.Debug.
//
// A project has one log, to which every process appends whole lines that carry its id. So a second
// command never erases what a run in progress has written. The log makes no directory: lines wait in
// memory until the project's store exists, and are lost if it never does. No fault of the log
// fails a command.
//
// Secrets are taken out here, and nowhere else on the way.
package debuglog

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	fileName = "debug.log"
	// maxSize is the size at which the file replaces the older one, debug.log.1.
	maxSize = 4 << 20
	// maxValue is how many characters of a value are kept.
	maxValue = 2000
	// minSecret keeps a placeholder key such as "x" from blanking out ordinary text.
	minSecret = 8
)

// Log is this process's debug log.
type Log struct {
	// show, if not nil, is given each line.
	show func(line string)

	mu  sync.Mutex
	dir string
	// waiting holds the lines that no file has yet.
	waiting []byte
}

// Start makes a log slog's default. show, if not nil, is also given each line, and must not log.
func Start(show func(line string)) *Log {
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		HideIfSecret(name, value)
	}
	l := &Log{show: show}
	handler := slog.NewTextHandler(l, &slog.HandlerOptions{Level: slog.LevelDebug, ReplaceAttr: clean})
	slog.SetDefault(slog.New(handler).With("pid", os.Getpid()))
	return l
}

// KeepIn names the store's directory, unless one has been named.
func (l *Log) KeepIn(dir string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.dir == "" {
		l.dir = dir
		l.waiting = []byte(Redact(string(l.waiting))) // The project may have named more secrets.
		l.flush()
	}
}

// Write takes one line from the handler.
func (l *Log) Write(line []byte) (int, error) {
	if l.show != nil {
		l.show(strings.TrimSuffix(string(line), "\n"))
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.waiting) < maxSize {
		l.waiting = append(l.waiting, line...)
	}
	l.flush()
	return len(line), nil
}

// flush opens the file anew each time, since another process may have moved it.
func (l *Log) flush() {
	if l.dir == "" || !ignoredByGit(l.dir) {
		return
	}
	path := filepath.Join(l.dir, fileName)
	// A link, which a cloned repository could bring, is not written through.
	if info, err := os.Lstat(path); err == nil && (info.Size() >= maxSize || !info.Mode().IsRegular()) {
		if os.Rename(path, path+".1") != nil {
			return
		}
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return
	}
	_, _ = file.Write(l.waiting)
	_ = file.Close()
	l.waiting = nil
}

func ignoredByGit(dir string) bool {
	patterns, _ := os.ReadFile(filepath.Join(dir, ".gitignore"))
	return slices.Contains(strings.Fields(string(patterns)), "*")
}

// clean prepares a value. The handler then quotes it, with control characters as escapes.
func clean(_ []string, a slog.Attr) slog.Attr {
	switch a.Value.Kind() {
	case slog.KindDuration:
		a.Value = slog.DurationValue(a.Value.Duration().Round(time.Millisecond))
	case slog.KindString, slog.KindAny:
		a.Value = slog.StringValue(fmt.Sprintf("%.*s", maxValue, Redact(a.Value.String())))
	}
	return a
}

const secretWords = "key|token|secret|passw|credential"

var (
	secretName = regexp.MustCompile(`(?i)` + secretWords)
	// spelledOut match a secret in a URL or a command line, between two groups that stay. Matching is slow
	// beside a quick test run, so it is tried only on text that has one of the signs.
	spelledOut = []struct {
		signs   []string
		pattern *regexp.Regexp
	}{
		{[]string{"://"}, regexp.MustCompile(`(://)[^/\s]+(@)`)},
		{[]string{"://"}, regexp.MustCompile(`(://[^\s"'?]*/)[A-Za-z0-9_-]{24,}()`)},
		{[]string{"://"}, regexp.MustCompile(`(?i)([?&]sig(?:nature)?=)[^&\s"']+()`)},
		{strings.Split(secretWords, "|"), regexp.MustCompile(`(?i)((?:` + secretWords + `)[\w-]*=|--[\w-]*(?:` + secretWords + `)[\w-]* +)(?:"[^"]*"|'[^']*'|[^&\s"']+)()`)},
		{[]string{"bearer", "authorization"}, regexp.MustCompile(`(?i)(\bBearer +|Authorization: *(?:Basic|token) +)[^\s"']+()`)},
	}
	// hidden has the secret values as its keys. Like slog's default, it is one for the process.
	hidden sync.Map
)

// Hide keeps the values of some environment variables out of the log.
func Hide(names ...string) {
	for _, name := range names {
		hideValue(os.Getenv(name))
	}
}

// HideIfSecret keeps a variable's value out of the log, if its name is that of a secret.
func HideIfSecret(name, value string) {
	if secretName.MatchString(name) {
		hideValue(value)
	}
}

func hideValue(value string) {
	if value = strings.TrimSpace(value); len(value) >= minSecret {
		hidden.Store(value, true)
	}
}

// Redact takes the secrets out of a text.
func Redact(text string) string {
	var found []string
	for value := range hidden.Range {
		if strings.Contains(text, value.(string)) {
			found = append(found, value.(string))
		}
	}
	// The longest goes first, since one secret may be a part of another.
	slices.SortFunc(found, func(a, b string) int { return len(b) - len(a) })
	for _, value := range found {
		text = strings.ReplaceAll(text, value, "[key]")
	}
	lower := strings.ToLower(text)
	for _, s := range spelledOut {
		if slices.ContainsFunc(s.signs, func(sign string) bool { return strings.Contains(lower, sign) }) {
			text = s.pattern.ReplaceAllString(text, "${1}[key]${2}")
		}
	}
	return text
}
