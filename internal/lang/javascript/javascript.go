// Package javascript is JavaScript. Its preset serves TypeScript too, since one project mixes the two.
package javascript

import (
	"regexp"

	"cerebrum/internal/lang"
	"cerebrum/internal/operator/builtin"
	"cerebrum/internal/preset"
	"cerebrum/internal/shell"
	"cerebrum/internal/syntax"
)

// Language is JavaScript.
var Language = lang.Language{
	Name:       "javascript",
	Extensions: plainExtensions,
	Syntax: syntax.Profile{
		Interpreters: []string{"node"}, Minified: true,
		Differs:        func(f *syntax.File, mutated []byte) bool { return f.ChangesStatement(mutated, "") },
		Canary:         syntax.CanaryAtEnd("\nthrow new Error(\"cerebrum canary\");\n"),
		InertCondition: regexp.MustCompile(`^(require\.main ===? module|module ===? require\.main|import\.meta\.(main|vitest))$`),
		InertStatement: regexp.MustCompile(`^((const|let|var)\s[^=;()]+=\s*)?require\(["']|^export\s*(type\s*)?[{*]|^(module\.)?exports(\.\w+)?\s*=\s*([\w.]+|\{[\w\s,]*\});?$`),
	},
	Rules: builtin.Dialect{
		Logic: builtin.CLogic, Null: "undefined", Nothing: ";", Bitwise: true, Declares: true, FallsThrough: true, DropsClauses: true,
		TidyingMethod: regexp.MustCompile(`^(trim(Start|End)?|to(Lower|Upper)Case|slice|sort|toSorted)$`), TidyingFunction: regexp.MustCompile(`^(Math\.abs|structuredClone)$`),
		Pattern: regexp.MustCompile(`^/(\^)?.+?(\$)?/[a-z]*$`),
		Tokens:  builtin.Tokens{Identity: true, Deletable: builtin.CallStatement},
	},
	Preset:   ecosystem,
	Rewrites: lang.Rewrites{Code: true, Formatter: formatter},
	Watch:    watch,
	IsPublic: isPublic,
}

func formatter(project preset.Dir, file string) string {
	switch pkg := readPackage(project); {
	case pkg.needs("prettier"):
		return "prettier --stdin-filepath " + shell.Quote(file)
	case pkg.needs("@biomejs/biome"):
		return "biome format --stdin-file-path " + shell.Quote(file)
	}
	return ""
}
