// Package python is Python, with pytest, unittest and Django, and the tools that make its environments.
package python

import (
	"bytes"
	"regexp"
	"strings"

	"cerebrum/internal/lang"
	"cerebrum/internal/operator/builtin"
	"cerebrum/internal/preset"
	"cerebrum/internal/shell"
	"cerebrum/internal/syntax"
)

// Language is Python.
var Language = lang.Language{
	Name:       "python",
	Extensions: []string{".py", ".pyi", ".pyw"},
	Syntax: syntax.Profile{
		Interpreters: []string{"python"},
		Differs:      func(f *syntax.File, mutated []byte) bool { return f.ChangesStatement(mutated, "if 1:\n") },
		Canary:       canary, Hint: hint,
		Marks:          []syntax.Mark{{Word: "no mutate", Read: readPragmas}},
		InertCondition: regexp.MustCompile(`^((\w+\.)?TYPE_CHECKING|MYPY|__name__\s*==\s*["']__main__["']|["']__main__["']\s*==\s*__name__)$`),
		InertStatement: regexp.MustCompile(`^__(all|slots|version|author)__\b|^(TYPE_CHECKING|MYPY)\s*(:\s*bool\s*)?=\s*False\b|^\w+\s*(=\s*(\w+\.)?(TypeVar|ParamSpec|TypeVarTuple|NewType|getLogger)\(|=\s*(\w+\.)?(Union|Optional|Literal|Callable)\[|:\s*(\w+\.)?TypeAlias\b)|^@(\w+\.)?overload\b`),
	},
	Rules: builtin.Dialect{
		Logic: builtin.Logic{And: "and", Or: "or", Not: "not ", True: "True", False: "False"},
		Null:  "None", Nothing: "pass", Effect: regexp.MustCompile(`^del .*[.\[]`), DropsClauses: true,
		TidyingMethod: regexp.MustCompile(`^([lr]?strip|lower|upper|casefold|copy)$`), TidyingFunction: regexp.MustCompile(`^(abs|sorted|(copy\.)?(deep)?copy)$`),
		Pattern: regexp.MustCompile(`^re\.(?:compile|match|search)\(\s*[rb]*["'](?s:.*?)(\$)?["']$`),
		Tokens: builtin.Tokens{
			Tight: true, ConditionEnd: regexp.MustCompile(`:$`),
			Deletable: regexp.MustCompile(builtin.CallLine + `$|^raise\b`), Blank: "pass",
		},
	},
	Preset:   ecosystem,
	NewTests: lang.NewTests{TwoBlankLines: true, HasSideEffect: hasSideEffect, Bindings: bindings},
	Rewrites: lang.Rewrites{Code: true, SnakeCase: true, Docstrings: true, Indented: true, AssignmentDeclares: true, UnbracketedConditions: true, Formatter: formatter},
	Watch:    watch,
	IsPublic: isPublic,
}

func hint(_ *syntax.File, callee string, args []*syntax.Node) []*syntax.Node {
	if callee == "cast" || callee == "typing.cast" {
		return args[:1]
	}
	return nil
}

func canary(f *syntax.File) []syntax.Insertion {
	return []syntax.Insertion{{At: beforeMain(f), Code: "\n\nif __name__:\n    raise RuntimeError(\"cerebrum canary\")\n"}}
}

// beforeMain is the end of the code before the main guard, which may exit.
func beforeMain(f *syntax.File) int {
	for i, n := range f.Root().Children {
		if !bytes.HasPrefix(f.Src[n.Start:], []byte("if __name__")) {
			continue
		}
		if i == 0 {
			return n.Start
		}
		return f.WholeLines(f.Root().Children[i-1].Span).End
	}
	return len(f.Src)
}

var pragma = regexp.MustCompile(`#.*pragma:.*no mutate(?:[: ]+(block|start|end)\b)?`)

// readPragmas follows mutmut. Cosmic Ray has only its first form, for one line.
func readPragmas(f *syntax.File) (found []syntax.Exemption) {
	start, why := -1, ""
	for i, c := range f.Comments() {
		m := pragma.FindSubmatch(f.Src[c.Start:c.End])
		if m == nil {
			continue
		}
		form, line := string(m[1]), f.LineAt(c.Start)
		reason := f.RestOfLine(c.Start + bytes.Index(f.Src[c.Start:c.End], m[0]) + len(m[0]))
		code := bytes.TrimRight(f.Src[line.Start:c.Start], " \t")
		switch alone := syntax.IsBlank(code); {
		case alone && form == "start" && start < 0:
			start, why = c.Start, reason
		case alone && form == "end" && start >= 0:
			found = append(found, syntax.Exempt(start, "pragma: no mutate start", why, syntax.Span{Start: start, End: c.End}))
			start = -1
		case alone && form == "block":
			found = append(found, syntax.Exempt(c.Start, "pragma: no mutate block", reason, restOfBlock(f, i)))
		case alone:
			found = append(found, syntax.Exempt(c.Start, strings.TrimSpace("pragma: no mutate "+form), reason))
		default:
			// After the last line of a statement or a header, the pragma holds for its first line too.
			end := line.Start + len(code)
			n, header := syntax.StatementOf(f.Root().At(end-1)), code[len(code)-1] == ':'
			switch {
			case n == nil || !header && n.End != end:
				found = append(found, syntax.Exempt(c.Start, "pragma: no mutate", reason, line))
			case header && form == "block":
				clause := syntax.Span{Start: n.Start, End: max(line.End, blockFrom(f, f.CodeAfter(i)).End)}
				found = append(found, syntax.Exempt(c.Start, "pragma: no mutate block", reason, clause))
			default:
				found = append(found, syntax.Exempt(c.Start, "pragma: no mutate", reason, f.LineAt(n.Start), line))
			}
		}
	}
	// mutmut refuses a start with no end. Here it is listed as matching nothing.
	if start >= 0 {
		found = append(found, syntax.Exempt(start, "pragma: no mutate start", why))
	}
	return found
}

// restOfBlock is the statements that follow comment i in its own block.
func restOfBlock(f *syntax.File, i int) syntax.Span {
	next := f.CodeAfter(i)
	_, column := f.Position(f.Comments()[i].Start)
	if _, nextColumn := f.Position(next); nextColumn < column && f.Comments()[i].Start > f.CodeStart() {
		return syntax.Span{}
	}
	return blockFrom(f, next)
}

// blockFrom is the statement that starts at an offset, and those after it in its block.
func blockFrom(f *syntax.File, offset int) syntax.Span {
	for n := f.Root().At(offset); n != f.Root() && n.Start == offset; n = n.Parent {
		if n.Parent == f.Root() || n.Parent.Is(syntax.Block) {
			return syntax.Span{Start: offset, End: n.Parent.End}
		}
	}
	return syntax.Span{}
}

// importPath matches the one top-level call that a Python test may need, in order to find the source.
var importPath = regexp.MustCompile(`^sys\.path\.\w+\(`)

func hasSideEffect(call string) bool { return !importPath.MatchString(call) }

var (
	pythonImport = regexp.MustCompile(`(?s)^(?:from\s+(\S+)\s+)?import\b(.*)`)
	importedName = regexp.MustCompile(`([\pL\pN_]+|\*)([\pL\pN_.]*)(?:\s+as\s+([\pL\pN_]+))?`)
	lineComment  = regexp.MustCompile(`#.*`)
)

func bindings(statement string) map[string]string {
	found := map[string]string{}
	if parts := pythonImport.FindStringSubmatch(lineComment.ReplaceAllString(statement, "")); parts != nil {
		for _, m := range importedName.FindAllStringSubmatch(parts[2], -1) {
			if m[3] != "" {
				found[m[3]] = strings.TrimPrefix(parts[1]+"."+m[1]+m[2], ".")
			} else {
				found[m[1]] = strings.TrimPrefix(parts[1]+"."+m[1], ".")
			}
		}
	}
	return found
}

var (
	usesBlack = regexp.MustCompile(`(?m)^\[tool\.black\]|id: black\b`)
	usesRuff  = regexp.MustCompile(`(?m)^\[tool\.ruff\b|ruff[- ]format`)
)

func formatter(project preset.Dir, file string) string {
	switch settings := project.Text("pyproject.toml", ".pre-commit-config.yaml", "tox.ini"); {
	case usesBlack.MatchString(settings):
		return "black --quiet --stdin-filename " + shell.Quote(file) + " -"
	case usesRuff.MatchString(settings) || project.Has("ruff.toml", ".ruff.toml"):
		return "ruff format --no-cache --stdin-filename " + shell.Quote(file) + " -"
	}
	return ""
}
