//go:build go1.21

// Package see is copied into each package of the user's whose values are watched, under that package's name.
// Cerebrum embeds this file and does not import it. Every name has a prefix, so that none meets one of the user's.
package see

import (
	cerebrumJSON "encoding/json"
	cerebrumOS "os"
	cerebrumReflect "reflect"
	cerebrumRuntime "runtime"
	cerebrumStrconv "strconv"
	cerebrumStrings "strings"
	cerebrumSync "sync"
	cerebrumAtomic "sync/atomic"
)

const cerebrumLog = "$LOG"

type cerebrumSite struct {
	calls cerebrumAtomic.Int64
	mu    cerebrumSync.Mutex
	slots []string
	known map[string]bool
}

var cerebrumSites cerebrumSync.Map

// CerebrumSee logs a value, and those of the slots after it. It calls no method of theirs.
func CerebrumSee[T any](site, slot int, value T, more ...any) T {
	const mostCalls, mostLines = 20000, 1000
	found, known := cerebrumSites.Load(site)
	if !known {
		found, _ = cerebrumSites.LoadOrStore(site, &cerebrumSite{known: map[string]bool{}})
	}
	s := found.(*cerebrumSite)
	calls := s.calls.Add(1)
	if calls > mostCalls {
		return value
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.slots = append(s.slots, make([]string, slot)...)
	s.slots = append(s.slots[:slot], cerebrumShow(value))
	for _, other := range more {
		s.slots = append(s.slots, cerebrumShow(other))
	}
	if key := cerebrumStrings.Join(s.slots, "\x00"); !s.known[key] {
		s.known[key] = true
		cerebrumWrite(site, s.slots)
	}
	if calls == mostCalls || len(s.known) == mostLines {
		s.calls.Store(mostCalls)
		cerebrumWrite(site, nil)
	}
	return value
}

func cerebrumShow(value any) string {
	const longest = 120
	v := cerebrumReflect.ValueOf(value)
	switch kind := v.Kind(); {
	case !v.IsValid(), kind >= cerebrumReflect.Chan && kind <= cerebrumReflect.Slice && v.IsNil():
		return "0nil"
	case kind == cerebrumReflect.Bool:
		return "?" + cerebrumStrconv.FormatBool(v.Bool())
	case v.CanInt():
		return "#" + cerebrumStrconv.FormatInt(v.Int(), 10)
	case v.CanUint():
		return "#" + cerebrumStrconv.FormatUint(v.Uint(), 10)
	case v.CanFloat():
		return "#" + cerebrumStrconv.FormatFloat(v.Float(), 'e', -1, 64)
	case kind == cerebrumReflect.String && v.Len() <= longest:
		return `"` + cerebrumStrconv.Quote(v.String())
	case kind == cerebrumReflect.String:
		return "+a long string"
	}
	if _, is := value.(error); is {
		return "+an error"
	}
	return "+a " + v.Type().String()
}

func cerebrumWrite(site int, slots []string) {
	line, _ := cerebrumJSON.Marshal(map[string]any{"site": site, "test": cerebrumTest(), "slots": slots})
	if f, err := cerebrumOS.OpenFile(cerebrumLog, cerebrumOS.O_WRONLY|cerebrumOS.O_APPEND, 0); err == nil {
		_, _ = f.Write(append(line, '\n'))
		_ = f.Close()
	}
}

func cerebrumTest() (name string) {
	var callers [64]uintptr
	frames := cerebrumRuntime.CallersFrames(callers[:cerebrumRuntime.Callers(3, callers[:])])
	for more := true; more; {
		var frame cerebrumRuntime.Frame
		frame, more = frames.Next()
		words := cerebrumStrings.Split(frame.Function[cerebrumStrings.LastIndexByte(frame.Function, '/')+1:], ".")
		if cerebrumStrings.HasSuffix(frame.File, "_test.go") && len(words) > 1 {
			name = words[1]
		}
	}
	return name
}
