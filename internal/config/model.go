package config

import (
	"regexp"
	"slices"
	"strings"
	"time"
)

// Access says how a model is reached. A zero field has the model package's default.
type Access struct {
	// Provider is "anthropic", "openai" or "command".
	Provider, Model, BaseURL string
	// KeyVariable is api_key_env.
	KeyVariable, Auth string
	// Headers holds values as written, with ${VAR} not yet expanded.
	Headers          map[string]string
	Command          string
	Effort, Thinking string
	ContextTokens    int
	Parallelism      int
	Timeout          time.Duration
}

// Named reports whether the config names a model, which is what lets source be sent to one.
func (a Access) Named() bool { return a.Model != "" || a.Provider == providerCommand }

const (
	providerCommand = "command"
	providerOpenAI  = "openai"
	// leastContext holds the instructions, a little source and a reply.
	leastContext = 2048
)

// accessKeys are the keys of a section that names a model. of finds that section's entry.
func accessKeys(section string, of func(*reader) *Access) []key {
	return []key{
		{section, "provider", func(r *reader, f field) { of(r).Provider = r.choice(f, providers()...) }},
		{section, "model", func(r *reader, f field) { of(r).Model = strings.TrimSpace(r.filled(f)) }},
		{section, "base_url", func(r *reader, f field) { of(r).BaseURL = r.url(f) }},
		{section, "api_key_env", func(r *reader, f field) { of(r).KeyVariable = r.variableName(f) }},
		{section, "auth", func(r *reader, f field) { of(r).Auth = r.choice(f, authHeaders()...) }},
		{section, "headers", func(r *reader, f field) { of(r).Headers = r.headers(f) }},
		{section, "command", func(r *reader, f field) { of(r).Command = strings.TrimSpace(r.filled(f)) }},
		{section, "effort", func(r *reader, f field) { of(r).Effort = r.choice(f, efforts()...) }},
		{section, "thinking", func(r *reader, f field) { of(r).Thinking = r.choice(f, "adaptive", "off") }},
		{section, "context_tokens", func(r *reader, f field) { of(r).ContextTokens = r.integer(f, leastContext) }},
		{section, "parallelism", func(r *reader, f field) { of(r).Parallelism = min(mostCalls, r.integer(f, 1)) }},
		{section, "timeout", func(r *reader, f field) { of(r).Timeout = r.duration(f) }},
	}
}

func providers() []string   { return []string{"anthropic", providerOpenAI, providerCommand} }
func authHeaders() []string { return []string{"bearer", "x-api-key", "api-key"} }
func efforts() []string     { return []string{"none", "minimal", "low", "medium", "high", "xhigh", "max"} }

// mostCalls bounds the calls or reviews that are under way at once.
const mostCalls = 256

var (
	variableName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
	headerName   = regexp.MustCompile(`^[A-Za-z0-9_-]+$`)
)

func (r *reader) variableName(f field) string {
	name := strings.TrimSpace(r.text(f))
	if !variableName.MatchString(name) {
		// The value is not echoed, as it may be the key itself.
		r.fail(f.line, "%q must be the name of an environment variable, such as GATEWAY_KEY", f.name)
	}
	return name
}

func (r *reader) headers(f field) map[string]string {
	headers := map[string]string{}
	for _, header := range r.fields(f) {
		if headers[header.name] = strings.TrimSpace(r.text(header)); !headerName.MatchString(header.name) || strings.ContainsAny(headers[header.name], "\r\n") {
			r.fail(header.line, `a header is "Name: value", on one line`)
		}
	}
	return headers
}

// checkAccess refuses settings that would silently be ignored. entry is their section.
func (r *reader) checkAccess(a Access, entry field, needsModel bool) {
	switch {
	case a.Provider == providerCommand && a.Command == "":
		r.fail(entry.line, `provider "command" needs "command", which reads a prompt and prints the reply`)
	case a.Provider != providerCommand && a.Command != "":
		command, _ := entry.value.get("command")
		r.fail(command.line, `"command" reaches a model only with "provider: command"`)
	case a.Provider == providerOpenAI && a.Model == "" && needsModel:
		r.fail(entry.line, `provider "openai" needs "model"`)
	}
}

func (r *reader) mutation(f field) {
	r.section("mutation", f)
	m := r.cfg.Mutation
	r.checkAccess(m.Access, f, slices.Contains(m.Operators, "llm"))
}
