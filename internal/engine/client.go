package engine

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"cerebrum/internal/config"
	"cerebrum/internal/model"
	"cerebrum/internal/mutant"
)

func (s *session) chooseOperators() error {
	names := s.Mutation.Operators
	if s.opts.Operator != "" {
		names = []string{s.opts.Operator}
	} else if s.opts.Model != "" && !slices.Contains(names, string(mutant.FromModel)) {
		names = []string{string(mutant.FromModel)}
	}
	for _, name := range names {
		s.operators = append(s.operators, mutant.Origin(name))
	}
	if s.Targeting.Strategy == strategyChanged && s.opts.Diff == nil {
		return Usagef("targeting.strategy is `changed`, which needs --diff, as in: cerebrum run --diff origin/main")
	}
	rates := s.Targeting.Strategy == strategyRisk
	var missing error
	if s.modelWrites() || rates && s.modelNamed() {
		s.client, missing = s.connect(s.access())
	}
	if missing != nil && s.modelWrites() {
		if !s.Mutation.RulesWithoutKey {
			return fmt.Errorf("%w; set it, or use the built-in rules with --operator builtin", missing)
		}
		s.warn(missing.Error() + "; the built-in rules stand in")
		s.operators = []mutant.Origin{mutant.FromRules}
	}
	if rates && s.client == nil {
		s.warn("targeting.strategy llm-risk needs a model and its key to weigh lines; they are picked as for `coverage`")
	}
	return nil
}

// modelWrites reports whether a model is one of the operators.
func (s *session) modelWrites() bool { return slices.Contains(s.operators, mutant.FromModel) }

// modelNamed reports whether the user has let source be sent to a model.
func (s *session) modelNamed() bool {
	return s.opts.Model != "" || s.Mutation.Named() || slices.Contains(s.Mutation.Operators, string(mutant.FromModel))
}

// access is the way to the model that writes mutants and tests.
func (s *session) access() config.Access {
	a := s.Mutation.Access
	a.Model = cmp.Or(s.opts.Model, a.Model)
	return a
}

var bracedVariable = regexp.MustCompile(`\$\{\w+\}`)

// expandBraces replaces ${NAME}.
func expandBraces(value string, lookUp func(name string) string) string {
	return bracedVariable.ReplaceAllStringFunc(value, func(match string) string { return lookUp(match[2 : len(match)-1]) })
}

func (s *session) modelOptions(a config.Access) model.Options {
	o := model.Options{
		Provider: a.Provider, Model: a.Model, BaseURL: a.BaseURL, KeyVariable: a.KeyVariable, Auth: a.Auth, Headers: map[string]string{},
		Command: a.Command, Dir: s.Root, Effort: a.Effort, Thinking: a.Thinking, ContextTokens: a.ContextTokens,
		Parallelism: a.Parallelism, Timeout: a.Timeout, BudgetUSD: s.Mutation.BudgetUSD, Purse: s.purse,
		Prices: map[string]model.Price{}, CacheDir: s.Store().CacheDir(), Warn: s.warn,
	}
	switch o.Provider {
	case model.Command:
		o.Model = cmp.Or(o.Model, model.Command)
	case model.OpenAI:
	default:
		o.Model, o.BaseURL = cmp.Or(o.Model, model.DefaultModel), cmp.Or(o.BaseURL, os.Getenv("ANTHROPIC_BASE_URL"))
	}
	o.APIKey = strings.TrimSpace(os.Getenv(o.KeyName()))
	for name, value := range a.Headers {
		o.Headers[name] = strings.TrimSpace(expandBraces(value, os.Getenv))
	}
	for name, price := range s.Mutation.Prices {
		o.Prices[name] = model.Price(price)
	}
	return o
}

// connect makes a client, and sends nothing.
func (s *session) connect(a config.Access) (*model.Client, error) {
	o := s.modelOptions(a)
	if o.Model == "" {
		return nil, fmt.Errorf("provider %s needs a model's name, as mutation.model or --model", o.Provider)
	}
	if o.APIKey == "" && o.NeedsKey() && !s.opts.Estimate {
		return nil, fmt.Errorf("%s is not set, and the model %s needs it", o.KeyName(), o.Model)
	}
	client := model.New(o)
	if notice := client.PriceNotice(); notice != "" {
		s.warn(notice)
	}
	return client, nil
}
