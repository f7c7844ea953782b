package reuse

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"cerebrum/internal/evidence"
	"cerebrum/internal/preset"
	"cerebrum/internal/project"
	"cerebrum/internal/syntax"
)

// prose matches what no test tool reads for itself: documents, the settings of services and task runners, and reports and plans at the root.
var prose = regexp.MustCompile(`(?i)\.(md|markdown|rst|adoc)$|(^|/)(readme|licen[cs]e|copying|notice|authors|contributors|changelog|changes|history|news|codeowners|makefile|justfile|dockerfile)(\.txt)?$|` +
	`(^|/)docs?/.*\.(txt|png|jpe?g|gif|svg|ico|pdf)$|^\.(github|circleci|devcontainer|vscode)/|^[^/]*\.(jsonl|sarif|html|log|out|diff|patch)$|` +
	`(^|/)\.?(editorconfig|mailmap|(golangci|gitlab-ci|travis|readthedocs|codecov|goreleaser|pre-commit-config|mkdocs|renovate)\.(ya?ml|toml|json))$`)

// data matches the files that are no tool's config, wherever they lie.
var data = regexp.MustCompile(`\.(txt|csv|tsv|golden)$`)

// uses is what a trace has seen the tests do with files.
type uses struct {
	watched, loaded, tests map[string]bool
	// read holds what a test has opened, and early what was opened outside them all.
	read, early map[string]bool
}

func usesOf(suite evidence.Suite) uses {
	u := uses{watched: map[string]bool{}}
	for _, name := range suite.Watched {
		u.watched[name] = true
	}
	u.loaded = filesOf(suite.Tests, func(test evidence.Test) []string { return test.Loaded })
	u.tests = filesOf(suite.Tests, func(test evidence.Test) []string { return test.Files })
	u.read = filesOf(suite.Tests, func(test evidence.Test) []string { return test.Read })
	outside := slices.DeleteFunc(slices.Clone(suite.Tests), func(test evidence.Test) bool { return test.ID.Name != "" })
	u.early = filesOf(outside, func(test evidence.Test) []string { return test.Read })
	return u
}

// accountFor reports whether the evidence tells which tests depend on a file. Any other may be a helper, or
// a tool's config. common is the text of the test files that belongs to no one test.
func (u uses) accountFor(name string, code *code, common string) bool {
	switch {
	case u.watched[name] || u.loaded[name]:
		return true
	case u.tests[name]:
		return !code.imports(name)
	case u.early[name]:
		return false
	case code.isProse(name) || u.read[name] && (code.isTest(name) && !isCode(name) || data.MatchString(name)):
		// What code outside the tests opens is not always seen.
		named := mention(name)
		return !named.MatchString(common) && !code.has(named, func(file string) bool { return !u.tests[file] })
	}
	return false
}

// ignore reports whether nothing that the tests do can depend on the text of a file.
func (u uses) ignore(name string, code *code) bool {
	return code.isProse(name) && !u.watched[name] && !u.read[name] && !u.tests[name] && !code.has(mention(name), func(string) bool { return true })
}

func isCode(name string) bool { return syntax.HasParser(syntax.Language(name)) }

func stem(name string) string { return strings.TrimSuffix(path.Base(name), path.Ext(name)) }

// mention matches a string that ends in a file's name, or in a pattern for its kind. Node finds JSON without its extension.
func mention(name string) *regexp.Regexp {
	names := regexp.QuoteMeta(path.Base(name))
	if extension := path.Ext(name); extension == ".json" {
		names += "|" + regexp.QuoteMeta(stem(name))
	} else if extension != "" {
		names += `|\*` + regexp.QuoteMeta(extension)
	}
	return regexp.MustCompile("[\"'`/](" + names + ")[\"'`?]")
}

// code is today's source and test code of a module, as text to search.
type code struct {
	module *project.Module
	texts  func() map[string][]byte
}

func newCode(m *project.Module) *code {
	c := &code{module: m}
	c.texts = sync.OnceValue(func() map[string][]byte {
		texts := map[string][]byte{}
		for _, name := range m.View.Snapshot.Files() {
			if m.Owns(name) || c.isTest(name) && isCode(name) {
				texts[name], _ = m.View.Snapshot.Read(name) // The run itself will meet any error.
			}
		}
		return texts
	})
	return c
}

func (c *code) isTest(name string) bool {
	rel, inside := preset.Below(c.module.Setup.Dir.Path, name)
	return inside && preset.IsTest(rel) || slices.Contains(c.module.Setup.Tests, name)
}

func (c *code) isProse(name string) bool { return prose.MatchString(name) && !c.isTest(name) }

func (c *code) has(pattern *regexp.Regexp, among func(file string) bool) bool {
	for file, text := range c.texts() {
		if among(file) && pattern.Match(text) {
			return true
		}
	}
	return false
}

// imports reports whether other code may import a test file.
func (c *code) imports(name string) bool {
	pattern := regexp.MustCompile(`(import|from|require|mod)\b.*\b` + regexp.QuoteMeta(stem(name)) + `\b|(?m:^\s+` + regexp.QuoteMeta(stem(name)) + `,?\r?$)`)
	if path.Ext(name) == ".java" {
		pattern = regexp.MustCompile(`\b` + regexp.QuoteMeta(stem(name)) + `\b`) // A class of the same package needs no import.
	}
	return c.has(pattern, func(file string) bool { return file != name })
}
