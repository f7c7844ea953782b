// Package prompt builds a model's requests from template files, shows source in them, and tidies
// the text of replies.
package prompt

import (
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"text/template"
	"unicode"

	"cerebrum/internal/model"
)

// Set is a directory named prompts. A request NAME has the files NAME.system.tmpl, NAME.tmpl and
// NAME.schema.json. It may have NAME.context.tmpl, for what several calls can share.
type Set struct {
	files     fs.FS
	templates *template.Template
}

// Embedded reads a set that is part of the program, and so panics if it is faulty.
func Embedded(files fs.FS) Set {
	return Set{files, template.Must(template.ParseFS(files, "prompts/*.tmpl"))}
}

// Render builds a request.
func (s Set) Render(name string, data any) (r model.Request, err error) {
	for suffix, part := range map[string]*string{".system.tmpl": &r.System, ".context.tmpl": &r.Context, ".tmpl": &r.Prompt} {
		var text strings.Builder
		if t := s.templates.Lookup(name + suffix); t != nil {
			if err := t.Execute(&text, data); err != nil {
				return r, fmt.Errorf("%s prompt: %w", name, err)
			}
		}
		*part = text.String()
	}
	r.Schema, err = fs.ReadFile(s.files, "prompts/"+name+".schema.json")
	return r, err
}

// Label returns the known label that value spells, or "". Structured output does not promise the
// case of an enum.
func Label[T ~string](value any, known []T) T {
	text, _ := value.(string)
	spelled := T(strings.NewReplacer("_", "-", " ", "-").Replace(strings.ToLower(strings.TrimSpace(text))))
	if slices.Contains(known, spelled) {
		return spelled
	}
	return ""
}

// printable drops the control characters with which a reply could steer the user's terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, text)
}

// Sentence makes one printable line of a reply's prose.
func Sentence(text string) string { return strings.Join(strings.Fields(printable(text)), " ") }

// Code strips a Markdown fence and blank lines from a reply's code, and keeps the first line's indentation.
func Code(code string) string {
	code = printable(code)
	if fenced, ok := strings.CutPrefix(strings.TrimSpace(code), "```"); ok {
		_, code, _ = strings.Cut(strings.TrimSuffix(fenced, "```"), "\n")
	}
	return strings.TrimLeft(strings.TrimRight(code, " \t\n"), "\n")
}

// Quote shows the two ends of a text that has no lines to number, such as a command's output. The
// bar keeps any of it from passing for a part of the prompt.
func Quote(text string, size int) string {
	if len(text) > size {
		text = text[:size/3] + "\n[...]\n" + text[len(text)-2*size/3:]
	}
	var b strings.Builder
	for line := range strings.Lines(strings.Trim(printable(strings.ToValidUTF8(text, "")), "\n")) {
		b.WriteString("| " + strings.TrimSuffix(line, "\n") + "\n")
	}
	return b.String()
}
