package testedit

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"cerebrum/internal/indent"
	"cerebrum/internal/lang"
	"cerebrum/internal/mutant"
	"cerebrum/internal/syntax"
)

var testName = regexp.MustCompile(`(?m)^(?:(?:async )?def|func|class) ([Tt]est\w*)`)

// withFreshNames numbers a new test whose name is taken, which saves a round. A test that the
// draft only repeats is left for extend to drop.
func withFreshNames(f *syntax.File, code string, taken func(name string) bool) string {
	starts := testName.FindAllStringSubmatchIndex(code, -1)
	for i, at := range slices.Backward(starts) {
		name, end := code[at[2]:at[3]], len(code)
		if i+1 < len(starts) {
			end = starts[i+1][0]
		}
		if !taken(name) || strings.Contains(fold(string(f.Src)), fold(code[at[0]:end])) {
			continue
		}
		n := 2
		for taken(fmt.Sprint(name, "_", n)) {
			n++
		}
		code = fmt.Sprint(code[:at[3]], "_", n, code[at[3]:])
	}
	return code
}

// extend adds code to a test file, and only inserts: imports below the file's own, and the rest
// after its last test.
func extend(f *syntax.File, code string) ([]byte, error) {
	home, at := endOfTests(f)
	imports, body, err := split(f, home, code)
	if err != nil {
		return nil, err
	}
	body = tidy(f.Language, body)
	if home != f.Root() && len(home.Children) > 0 {
		body = reindent(f.Path, body, f.Src[mutant.LineStart(f.Src, home.Children[0].Start):home.Children[0].Start])
	}
	gap := "\n\n"
	if lang.Named(f.Language).NewTests.TwoBlankLines {
		gap += "\n"
	}
	if len(bytes.TrimSpace(f.Src[:at])) == 0 {
		gap = ""
	}
	// The line break that ends the last line before it is already there.
	if at > 0 && f.Src[at-1] == '\n' {
		gap = strings.TrimPrefix(gap, "\n")
	}
	additions := append(importsFor(f, imports), syntax.Insertion{At: at, Code: gap + body + "\n"})
	return f.Insert(additions), nil
}

// closing matches a last statement that runs the tests or ends the program, so that one after it
// would never run.
var closing = regexp.MustCompile(`^(if __name__|(os\.|sys\.|process\.)?exit\b|\w+\.(run|main)\(\);?$|done_testing)`)

// endOfTests returns the node whose children the tests are, and the start of the line after the last.
func endOfTests(f *syntax.File) (home *syntax.Node, at int) {
	top := f.Root().Children
	if len(top) == 0 {
		return f.Root(), len(f.Src)
	}
	last := top[len(top)-1]
	if body := last.Child(syntax.Body); last.Is(syntax.Class) && body != nil && lang.Named(f.Language).NewTests.InClass {
		if at = mutant.LineStart(f.Src, body.End-1); len(body.Children) > 0 && at >= body.Children[len(body.Children)-1].End {
			return body, at
		}
	}
	if closing.MatchString(f.Text(last)) && len(top) > 1 {
		return f.Root(), lineEnd(f.Src, top[len(top)-2].End-1)
	}
	return f.Root(), len(f.Src)
}

func lineEnd(src []byte, at int) int {
	if i := bytes.IndexByte(src[at:], '\n'); i >= 0 {
		return at + i + 1
	}
	return len(src)
}

var firstName = regexp.MustCompile(`^[\pL_$][\pL\pN_$]*`)

// split takes a draft's imports from the rest, and drops what it only repeats of the file. It refuses
// one that would replace something of the file's, as a second function of one name does in Python.
func split(f *syntax.File, home *syntax.Node, code string) (imports []string, body string, err error) {
	header := ""
	if own := lang.Named(f.Language).NewTests.Header; own != nil {
		header = own(code)
	}
	draft := syntax.Parse(f.Path, []byte(header+code+"\n"))
	if !f.Exact() || !draft.Exact() {
		return nil, code, nil
	}
	repeated, declared := map[string]bool{}, map[string]bool{}
	for _, n := range slices.Concat(f.Root().Children, home.Children) {
		repeated[fold(f.Text(n))], declared[nameOf(f, n)] = true, true
	}
	done := 0
	for _, n := range draft.Root().Children {
		text, name := draft.Text(n), nameOf(draft, n)
		switch rebound := rebinds(f, draft, n); {
		case rebound != "":
			return nil, "", fmt.Errorf("its import would replace the file's own %s; import it under another name", rebound)
		case n.Is(syntax.Import) || repeated[fold(text)]:
			if body, done = body+string(draft.Src[done:n.Start]), n.End; !repeated[fold(text)] {
				imports = append(imports, text)
			}
		case name != "" && declared[name]:
			return nil, "", fmt.Errorf("it would replace the existing %s; give the test a new name", name)
		case n.Inner().Is(syntax.Assign) && mentions(f, firstName.FindString(text)):
			return nil, "", fmt.Errorf("it would change %s for the other tests too", firstName.FindString(text))
		}
	}
	if body = strings.Trim(body+string(draft.Src[done:]), "\n"); strings.TrimSpace(body) == "" {
		return nil, "", fmt.Errorf("it adds nothing to the file")
	}
	return imports, body, nil
}

func fold(text string) string { return strings.Join(strings.Fields(text), " ") }

// nameOf is the name of a function or a class, or "".
func nameOf(f *syntax.File, n *syntax.Node) string {
	for n.Is(syntax.Wrapper) && len(n.Children) > 0 {
		n = n.Children[len(n.Children)-1]
	}
	if !n.Is(syntax.Function, syntax.Class) {
		return ""
	}
	return f.Text(n.Child(syntax.Label))
}

func mentions(f *syntax.File, name string) bool {
	return name != "" && regexp.MustCompile(`\b`+regexp.QuoteMeta(name)+`\b`).Match(f.Src)
}

func reindent(name, code string, depth []byte) string {
	if strings.TrimLeft(code, " \t") != code || len(bytes.TrimSpace(depth)) > 0 {
		return code
	}
	return indent.Change(name, code, "", string(depth))
}

// importsFor places a draft's import statements.
func importsFor(f *syntax.File, imports []string) []syntax.Insertion {
	if own := lang.Named(f.Language).NewTests.Imports; own != nil {
		return own(f, imports)
	}
	at := 0
	for i, n := range f.Root().Children {
		docstring := i == 0 && n.Inner().Is(syntax.String)
		if n.Is(syntax.Import) || docstring {
			at = lineEnd(f.Src, n.End-1)
		} else if i == 0 {
			at = mutant.LineStart(f.Src, n.Start)
		}
	}
	var additions []syntax.Insertion
	for _, text := range imports {
		additions = append(additions, syntax.Insertion{At: at, Code: text + "\n"})
	}
	return additions
}

// tidy formats code where the language has one format.
func tidy(language, code string) string {
	if format := lang.Named(language).NewTests.Format; format != nil {
		return format(code)
	}
	return code
}
