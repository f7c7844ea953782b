package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Reviewer is a code reviewer that `grade` can name. It is a command unless it is a model.
type Reviewer struct {
	Name string
	// Access holds a command's line, timeout and parallelism too.
	Access
	// Prompt is a model's instructions, or the path of a file with them.
	Prompt      string
	Env         map[string]string
	MinSeverity string
	CostPerCall float64
}

// IsModel reports whether Cerebrum writes the reviewer's prompt and reads its reply.
func (r Reviewer) IsModel() bool { return r.Named() }

func severities() []string { return []string{"low", "medium", "high", "critical"} }

func reviewerKeys() []key {
	return append([]key{
		{topLevel, "reviewers", (*reader).reviewers},
		{"reviewers", "name", func(r *reader, f field) { r.reviewer.Name = strings.TrimSpace(r.text(f)) }},
		{"reviewers", "prompt", func(r *reader, f field) { r.reviewer.Prompt = strings.TrimSpace(r.filled(f)) }},
		{"reviewers", "env", func(r *reader, f field) { r.reviewer.Env = r.env(f) }},
		{"reviewers", "min_severity", func(r *reader, f field) { r.reviewer.MinSeverity = r.choice(f, severities()...) }},
		{"reviewers", "cost_per_call", func(r *reader, f field) { r.reviewer.CostPerCall = r.number(f, 0, maxDollars) }},
	}, accessKeys("reviewers", func(r *reader) *Access { return &r.reviewer.Access })...)
}

func (r *reader) reviewers(f field) {
	if f.value.kind != list {
		r.fail(f.line, `"reviewers" must be a list, not %s; start each reviewer with "- name:"`, f.value.describe())
	}
	for _, item := range f.value.items {
		entry := field{"a reviewer", item.line, item}
		r.reviewer = Reviewer{}
		r.section("reviewers", entry)
		v := r.reviewer
		switch what := fmt.Sprintf("reviewer %q", v.Name); {
		case v.Name == "":
			r.fail(item.line, `a reviewer needs "name"`)
		case slices.ContainsFunc(r.cfg.Reviewers, func(other Reviewer) bool { return other.Name == v.Name }):
			r.fail(item.line, "%s is named twice", what)
		case v.IsModel():
			r.checkAccess(v.Access, entry, true)
		case v.Command == "":
			r.fail(item.line, `%s needs "command" or "model"`, what)
		case v.Prompt != "":
			r.fail(item.line, `%s is a command, and "prompt" is for a model`, what)
		}
		r.cfg.Reviewers = append(r.cfg.Reviewers, v)
	}
}

// AccessOf is the way to a reviewer that is a model. One that names no server of its own is reached
// as the model of `mutation` is. One that does gets none of that model's key or headers.
func (c *Config) AccessOf(r Reviewer) Access {
	a, shared := r.Access, c.Mutation.Access
	if a.Provider == "" && a.BaseURL == "" {
		a.Provider, a.BaseURL, a.Command = shared.Provider, shared.BaseURL, shared.Command
		a.KeyVariable, a.Auth = cmp.Or(a.KeyVariable, shared.KeyVariable), cmp.Or(a.Auth, shared.Auth)
		a.ContextTokens, a.Parallelism, a.Timeout = cmp.Or(a.ContextTokens, shared.ContextTokens), cmp.Or(a.Parallelism, shared.Parallelism), cmp.Or(a.Timeout, shared.Timeout)
		if a.Headers == nil {
			a.Headers = shared.Headers
		}
	}
	return a
}

// Accesses lists every way to a model that the config sets out.
func (c *Config) Accesses() []Access {
	all := []Access{c.Mutation.Access}
	for _, r := range c.Reviewers {
		if r.IsModel() {
			all = append(all, c.AccessOf(r))
		}
	}
	return all
}
