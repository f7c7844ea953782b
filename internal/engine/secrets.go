package engine

import (
	"os"
	"slices"
	"strings"

	"cerebrum/internal/config"
	"cerebrum/internal/model"
)

// Secrets names the variables that hold the keys which Cerebrum uses. No test gets them, and
// nothing that is shown or stored holds their values.
type Secrets []string

// UsualSecrets are those of a project that names no other.
func UsualSecrets() Secrets { return Secrets{model.Options{}.KeyName()} }

func secretsOf(cfg *config.Config) Secrets {
	names := UsualSecrets()
	for _, a := range cfg.Accesses() {
		names = append(names, model.Options{Provider: a.Provider, KeyVariable: a.KeyVariable}.KeyName())
		for _, value := range a.Headers {
			expandBraces(value, func(name string) string {
				names = append(names, name)
				return ""
			})
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

// Secrets are the project's.
func (p *Project) Secrets() Secrets { return p.secrets }

// minSecret keeps a placeholder key such as "x" from blanking out ordinary text.
const minSecret = 8

// Redact takes the keys out of text that is about to be shown or stored.
func (s Secrets) Redact(text string) string {
	for _, name := range s {
		if key := strings.TrimSpace(os.Getenv(name)); len(key) >= minSecret {
			text = strings.ReplaceAll(text, key, "[key]")
		}
	}
	return text
}
