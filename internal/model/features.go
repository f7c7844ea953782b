package model

import (
	"fmt"
	"regexp"
	"slices"
	"sync"
)

// feature is a part of a request that some servers or models do not take.
type feature struct {
	// notice ends a sentence about the model, or is empty if the loss is of no interest.
	notice string
	// objection matches a server's complaint about it.
	objection *regexp.Regexp
}

var (
	effort      = &feature{"takes no effort setting, so none is sent", regexp.MustCompile(`(?i)effort|output_config:|does not support thinking`)}
	thinking    = &feature{"takes no such thinking setting, so none is sent", regexp.MustCompile(`(?i)thinking`)}
	promptCache = &feature{"", regexp.MustCompile(`(?i)cache_control|prompt caching`)}
	structured  = &feature{
		"is served without structured output, so its replies are only checked here",
		regexp.MustCompile(`(?i)output_config|output.format|response.format|json.schema|structured.output|grammar`),
	}
	// oldLimit is max_tokens, which newer OpenAI models know as max_completion_tokens.
	oldLimit = &feature{"", regexp.MustCompile(`(?i)(unsupported|not supported|use).*max_completion_tokens|max_tokens.*(unsupported|not supported)`)}
	// muchRoom is room for more than smallRoom tokens.
	muchRoom = &feature{"has little room, so its replies are kept short", regexp.MustCompile(`(?i)max_(completion_)?tokens|context length`)}
)

const smallRoom = 2048

// features remembers what one server has refused. It is safe for concurrent use.
type features struct {
	model   string
	warn    func(string)
	refused sync.Map
}

func (f *features) drop(which *feature) {
	if _, known := f.refused.LoadOrStore(which, true); !known && which.notice != "" && f.warn != nil {
		f.warn(fmt.Sprintf("%s %s", f.model, which.notice))
	}
}

// offer is the features of one request.
type offer struct {
	*features
	used []*feature
}

// use reports whether a feature that is wanted may be sent.
func (o *offer) use(which *feature, wanted bool) bool {
	if _, refused := o.refused.Load(which); refused || !wanted {
		return false
	}
	o.used = append(o.used, which)
	return true
}

// withdraw drops the first feature used that a complaint is about, and reports whether there was one.
func (o *offer) withdraw(complaint string) bool {
	i := slices.IndexFunc(o.used, func(f *feature) bool { return f.objection.MatchString(complaint) })
	if i >= 0 {
		o.drop(o.used[i])
	}
	return i >= 0
}

// room is the limit on the reply's tokens to send.
func (o *offer) room(allowed int64) int64 {
	if o.use(muchRoom, allowed > smallRoom) {
		return allowed
	}
	return min(allowed, smallRoom)
}
