// Package testedit adds a model's test to a test file. The test is untrusted data, so it is only ever inserted: no line that is there
// changes, and code that would replace a test or act on the others is refused. An error says why, as a clause about the test.
package testedit

import (
	"errors"
	"fmt"
	"strings"

	"cerebrum/internal/indent"
	"cerebrum/internal/preset"
	"cerebrum/internal/syntax"
)

// largestTest is far more than one test needs.
const largestTest = 32 << 10

// Draft is a test that is to go into a file.
type Draft struct {
	Code string
	// Beside is the offset of a test or of a table's row that it is to join, or 0 for the end of the file.
	Beside int
	// Inherited reports a name that another test file declares, from which a class may have it.
	Inherited func(name string) bool
}

// Add gives a file with a draft in it, and the draft's code, in which a test may have another name. old is nil for a new file.
func Add(name string, old []byte, d Draft) (content []byte, code string, err error) {
	code = dedented(name, d.Code)
	f := syntax.Parse(name, old)
	row := rowAt(f, d.Beside)
	switch effect := sideEffect(syntax.Parse(name, []byte(code+"\n"))); {
	case len(code) > largestTest:
		return nil, "", errors.New("it is too long")
	case preset.Meddling(code) != "":
		return nil, "", fmt.Errorf("it would change how other tests run, with %q", preset.Meddling(code))
	case row != nil && areRows(name, code):
		content, err = joinTable(f, row, code)
		return content, code, err
	case effect != "":
		return nil, "", fmt.Errorf("it would change how other tests run, with %.80q outside a test", effect)
	case old == nil:
		return []byte(tidy(f.Language, code) + "\n"), code, nil
	}
	member := memberAt(f, d.Beside)
	if member != nil && !areTests(name, code) {
		member = nil
	}
	code = withFreshNames(f, code, func(name string) bool { return mentions(f, name) || member != nil && d.Inherited(name) })
	if member != nil {
		content, err = joinGroup(f, member, code)
	} else {
		content, err = extend(f, code)
	}
	return content, code, err
}

// dedented takes the indentation of its place off some code. Imports may stand before that without any.
func dedented(name, code string) string {
	for line := range strings.Lines(code) {
		if text := strings.TrimLeft(line, " \t"); strings.TrimSpace(text) != "" && !importLine.MatchString(line) {
			return indent.Change(name, code, line[:len(line)-len(text)], "")
		}
	}
	return code
}
