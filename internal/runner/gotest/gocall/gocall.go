// Package gocall takes a `go test` command line apart.
package gocall

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"cerebrum/internal/lang/golang"
	"cerebrum/internal/runner"
	"cerebrum/internal/shell"
)

// Call is a `go test` command line, taken apart.
type Call struct {
	Env map[string]string
	// BuildFlags go to the go command, and TestFlags to the test binary.
	BuildFlags, TestFlags []string
	// CoverFlags are dropped.
	CoverFlags []string
	Patterns   []string
	Tags       []string
	// Skip is the pattern of -skip.
	Skip string
	// Indivisible is set if the flags choose or repeat tests, so that one cannot be run by itself.
	Indivisible  bool
	Race, VetOff bool
}

// split gives the variables that a command line sets and the words that it passes, if it is one plain command.
func split(line string) (env map[string]string, words []string, err error) {
	notPlain := errors.New("it is more than one plain `go test`; move other commands to `install` or `build`, and variables to `env`")
	call, err := shell.ParseCall(line)
	if err != nil {
		return nil, nil, notPlain
	}
	env = map[string]string{}
	for i, word := range slices.Concat(call.Assignments, call.Words) {
		text, literal := shell.Unquote(word)
		switch name, value, _ := strings.Cut(text, "="); {
		case !literal:
			return nil, nil, notPlain
		case i < len(call.Assignments):
			env[name] = value
		default:
			words = append(words, text)
		}
	}
	return env, words, nil
}

var goTest = regexp.MustCompile(`(?:^|[^\w.-])go\s+test(?:$|[^\w./:-])`)

// Parse reads a command line. The error says why it is not wholly understood.
func Parse(line string) (*Call, error) {
	env, words, err := split(line)
	if !goTest.MatchString(line) {
		return nil, runner.ErrOtherTool
	} else if err != nil {
		return nil, err
	}
	inv := &Call{Env: env}
	if len(words) < 2 || words[0] != "go" || words[1] != "test" {
		return nil, errors.New("another program starts `go test`; set `test` to the `go test` itself")
	}
	if err := inv.read(words[2:]); err != nil {
		return nil, err
	}
	if inv.Patterns == nil {
		inv.Patterns = []string{"."}
	}
	return inv, nil
}

// WithDefaults returns the call as it is under GOFLAGS, which its own flags override.
func (inv *Call) WithDefaults(line, goFlags string) (*Call, error) {
	_, words, _ := split(line)
	all := &Call{Env: inv.Env}
	if err := all.read(append(strings.Fields(goFlags), words[2:]...)); err != nil {
		return nil, fmt.Errorf("in GOFLAGS, %w", err)
	}
	if len(all.CoverFlags) > len(inv.CoverFlags) {
		return nil, errors.New("GOFLAGS asks for coverage, and a build with coverage ignores overlays; move those flags to `coverage`")
	}
	all.Patterns = inv.Patterns
	return all, nil
}

// PlainBuild matches a build command that does no more than the type checker.
var PlainBuild = regexp.MustCompile(`^go build( -o /dev/null)?( \.| \./\.\.\.)?$`)

// takesValue lists the flags that are understood, and says which of them take a value.
var takesValue = map[string]bool{
	"race": false, "trimpath": false, "buildvcs": false, "modcacherw": false, "mod": true, "p": true, "tags": true, "vet": true,
	"short": false, "v": false, "failfast": false, "timeout": true, "parallel": true, "count": true, "cpu": true, "run": true, "skip": true,
	"cover": false, "covermode": true, "coverpkg": true, "coverprofile": true,
}

func (inv *Call) read(words []string) error {
	for i := 0; i < len(words); i++ {
		if !strings.HasPrefix(words[i], "-") {
			if strings.HasSuffix(words[i], ".go") {
				return errors.New("it names files and not packages; name their directory in `test`")
			}
			inv.Patterns = append(inv.Patterns, words[i])
			continue
		}
		name, value, joined := strings.Cut(strings.TrimLeft(words[i], "-"), "=")
		switch needs, known := takesValue[name]; {
		case !known || needs && !joined && i+1 == len(words):
			return fmt.Errorf("the flag -%s is not known to this runner; leave it out if the tests pass without it", name)
		case needs && !joined:
			i++
			value = words[i]
		case !joined:
			value = "true"
		}
		if err := inv.set(name, value); err != nil {
			return err
		}
	}
	return nil
}

func (inv *Call) set(name, value string) error {
	flag := name + "=" + value
	switch name {
	case "failfast":
	case "tags":
		inv.Tags = strings.FieldsFunc(value, func(r rune) bool { return r == ',' || r == ' ' })
	case "vet":
		if inv.VetOff = value == "off"; !inv.VetOff {
			return errors.New("it chooses its own vet checks; leave out -vet, or run vet in `build`")
		}
	case "skip":
		inv.Skip, inv.Indivisible = value, true
	case "cover", "covermode", "coverpkg", "coverprofile":
		inv.CoverFlags = append(inv.CoverFlags, "-"+flag)
	case "short", "v", "timeout", "parallel", "count", "cpu", "run":
		inv.TestFlags = append(inv.TestFlags, "-test."+flag)
		inv.Indivisible = inv.Indivisible || name == "run"
	default:
		inv.BuildFlags = append(inv.BuildFlags, "-"+flag)
		inv.Race = name == "race" && value != "false" || name != "race" && inv.Race
	}
	return nil
}

// NarrowCoverage rewrites a `go test` that measures coverage, so that it measures only targets and
// runs only the test packages in tested. It returns any other command as it is.
func NarrowCoverage(line string, targets, tested []string) string {
	inv, err := Parse(strings.Replace(line, golang.CoverFlag, "", 1))
	if err != nil || !slices.Equal(inv.Patterns, []string{"./..."}) || !strings.HasSuffix(line, " ./...") {
		return line
	}
	line = strings.TrimSuffix(line, "./...")
	if !slices.ContainsFunc(inv.CoverFlags, func(flag string) bool { return strings.HasPrefix(flag, "-coverpkg=") }) {
		return line + strings.Join(targets, " ")
	}
	// A target that no test imports is listed so that it is measured, as never run.
	packages := slices.Compact(slices.Sorted(slices.Values(slices.Concat(targets, tested))))
	return line + "-coverpkg=" + strings.Join(targets, ",") + " " + strings.Join(packages, " ")
}

// Alone is the call for one package's tests of some names, or with none all, with more flags.
func (inv *Call) Alone(dir string, names, flags []string) string {
	var call shell.Call
	for _, name := range slices.Sorted(maps.Keys(inv.Env)) {
		call.Assignments = append(call.Assignments, name+"="+shell.Quote(inv.Env[name]))
	}
	words := slices.Concat([]string{"go", "test", "-count=1"}, inv.BuildFlags, flags, []string{"./" + dir}, inv.TestFlags)
	if inv.Tags != nil {
		words = slices.Insert(words, 2, "-tags="+strings.Join(inv.Tags, ","))
	}
	if inv.Skip != "" {
		words = append(words, "-test.skip="+inv.Skip)
	}
	if names != nil {
		words = append(words, "-test.run=^("+strings.Join(names, "|")+")$")
	}
	for _, word := range words {
		call.Words = append(call.Words, shell.Quote(word))
	}
	return call.With()
}
