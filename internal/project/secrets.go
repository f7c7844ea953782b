package project

import (
	"os"
	"regexp"
	"strings"

	"cerebrum/internal/config"
	"cerebrum/internal/debuglog"
	"cerebrum/internal/event"
	"cerebrum/internal/model"
	"cerebrum/internal/proc"
)

// minSecret keeps a placeholder key such as "x" from blanking out ordinary text.
const minSecret = 8

// Secrets are the keys which Cerebrum uses. No test gets them, and nothing that is shown or stored holds them.
type Secrets struct{ variables, keys []string }

// UsualSecrets are those of a project that names no other.
func UsualSecrets() (s Secrets) {
	s.add(model.Options{}.KeyName())
	return s
}

func secretsOf(cfg *config.Config) Secrets {
	s := UsualSecrets()
	for _, a := range cfg.Accesses() {
		s.add(model.Options{Provider: a.Provider, KeyVariable: a.KeyVariable}.KeyName())
		for _, value := range a.Headers {
			for _, match := range bracedVariable.FindAllStringSubmatch(value, -1) {
				s.add(match[1])
			}
		}
	}
	for _, m := range cfg.Modules {
		for name, value := range m.Env {
			debuglog.HideIfSecret(name, Expand(value))
		}
	}
	return s
}

func (s *Secrets) add(variable string) {
	s.variables = append(s.variables, variable)
	debuglog.Hide(variable)
	if key := strings.TrimSpace(os.Getenv(variable)); len(key) >= minSecret {
		s.keys = append(s.keys, key)
	}
}

// Environ is this process's environment without them.
func (s Secrets) Environ() proc.Env { return proc.Environ(s.variables...) }

// Redact takes the keys out of text that is about to be shown or stored.
func (s Secrets) Redact(text string) string {
	for _, key := range s.keys {
		text = strings.ReplaceAll(text, key, "[key]")
	}
	return text
}

// RedactAny also takes out the value of any variable that is named like a secret, and what is spelled like one.
func (s Secrets) RedactAny(text string) string { return debuglog.Redact(s.Redact(text)) }

// Hide redacts warnings, which may quote a tool's output.
func (s Secrets) Hide(events event.Sink) event.Sink {
	return func(e event.Event) {
		if w, isWarning := e.(event.Warning); isWarning {
			e = event.Warning{Text: s.Redact(w.Text)}
		}
		events(e)
	}
}

var bracedVariable = regexp.MustCompile(`\$\{(\w+)\}`)

// Expand replaces each ${NAME} by that variable's value.
func Expand(value string) string {
	return bracedVariable.ReplaceAllStringFunc(value, os.ExpandEnv)
}
