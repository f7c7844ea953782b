package cargo

import (
	"bytes"
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"cerebrum/internal/mutant"
	"cerebrum/internal/runner"
	"cerebrum/internal/syntax"
)

const (
	// mostFunctions is FUNCTIONS in probe.rs.
	mostFunctions = 4096
	// mostCopied bounds the bytes of one function's copies, since the compiler's time grows faster than a function does.
	mostCopied = 512 << 10
	probe      = "crate::cerebrum_probe::"
)

// schema is a batch of mutants, each as another body of its function.
type schema struct {
	roots   []string
	dir     string
	sources map[string][]byte
	// functions are by their number.
	functions []*function
	mutants   map[runner.Mutant]*variant
}

type function struct {
	number     int
	file, name string
	body       syntax.Span
	// loops are the offsets at which their bodies start.
	loops []int
	// original is its body with its loops counted.
	original []byte
	variants []*variant
	copied   int
	// entangled is set if a copy may fail to compile only because the other bodies are there. leaks is set if that may show elsewhere.
	entangled, leaks, hidesType bool
}

// variant is one mutant. It has a body, or else unsure or invalid says why not.
type variant struct {
	number   int
	function *function
	body     []byte
	unsure   runner.Unsure
	invalid  *diagnostic
}

func (v *variant) isHeld() bool { return v.unsure == "" && v.invalid == nil }

func (f *function) isHeld() bool { return slices.ContainsFunc(f.variants, (*variant).isHeld) }

func (s *schema) holdsAny() bool { return slices.ContainsFunc(s.functions, (*function).isHeld) }

func (f *function) giveUp(why runner.Unsure) {
	for _, v := range f.variants {
		if v.isHeld() {
			v.unsure = why
		}
	}
}

func newSchema(read func(string) ([]byte, error), p project, mutants []runner.Mutant) (s *schema, err error) {
	s = &schema{roots: p.roots, dir: p.dir, sources: map[string][]byte{}, mutants: map[runner.Mutant]*variant{}}
	for _, name := range p.roots {
		if s.sources[name], err = read(name); err != nil {
			return nil, err
		}
	}
	files, functions := map[string]*syntax.File{}, map[*syntax.Node]*function{}
	for _, m := range mutants {
		if s.mutants[m] != nil {
			continue
		}
		if files[m.Path] == nil {
			if s.sources[m.Path], err = read(m.Path); err != nil {
				return nil, err
			}
			files[m.Path] = syntax.Parse(m.Path, s.sources[m.Path])
		}
		v := &variant{number: len(s.mutants) + 1, unsure: "it is not in the body of a function that can hold a switch"}
		s.mutants[m] = v
		file := files[m.Path]
		n := functionAround(file, m)
		if n != nil && functions[n] == nil && len(s.functions) < mostFunctions {
			functions[n] = newFunction(file, n, len(s.functions))
			s.functions = append(s.functions, functions[n])
		}
		if f := functions[n]; f != nil {
			v.unsure = f.add(v, m.Edit, file.Src, p.strict)
		}
	}
	return s, nil
}

var (
	// unswitchable matches the head of a function that the compiler may run.
	unswitchable = regexp.MustCompile(`\bconst\s+((async|unsafe|extern)\s+)*fn\b`)
	// hidesType matches that of one whose bodies must have the same type, and so would lend it to each other.
	hidesType = regexp.MustCompile(`(?s)->.*\bimpl\b`)
	// keepsType matches the text of an edit that says nothing of types.
	keepsType = regexp.MustCompile(`^(\d+|true|false|[-+*/%<>=!]{1,2}|&&|\|\|)$`)
	leaking   = regexp.MustCompile(`\basync\b`)
	declaring = regexp.MustCompile(`\bimpl\b|#\s*!?\[`)
	comment   = regexp.MustCompile(`//|/\*|\*/`)
	word      = regexp.MustCompile(`[A-Za-z_]\w*|[-+*/%|&^]=`)
)

// functionAround finds the outermost named function, if the edit lies inside its body.
func functionAround(f *syntax.File, m runner.Mutant) (found *syntax.Node) {
	if path.Ext(f.Path) != ".rs" || f.Root() == nil {
		return nil
	}
	start, end := m.Edit.Changed()
	for n := f.Root().At(start); n != nil; n = n.Parent {
		if n.Is(syntax.Function) && n.Child(syntax.Label) != nil {
			found = n
		}
	}
	if body := found.Child(syntax.Body); body == nil || start <= body.Start || end >= body.End || unswitchable.Match(f.Code()[found.Start:body.Start]) {
		return nil
	}
	return found
}

func newFunction(file *syntax.File, n *syntax.Node, number int) *function {
	body, code := n.Child(syntax.Body), file.Code()
	f := &function{number: number, file: file.Path, name: file.Text(n.Child(syntax.Label)), body: body.Span, leaks: leaking.Match(code[n.Start:body.Start])}
	f.hidesType = hidesType.Match(code[n.Start:body.Start])
	f.entangled = f.leaks || f.hidesType || declaring.Match(code[body.Start:body.End])
	for inner := range body.All() {
		if block := inner.Child(syntax.Body); inner.Is(syntax.Loop) && block != nil {
			f.loops = append(f.loops, block.Start+1)
		}
	}
	slices.Sort(f.loops)
	f.original = f.bodyWith(file.Src, mutant.Edit{Offset: body.Start})
	return f
}

// bodyWith is the body with an edit made, and with each loop outside that edit counting its turns.
func (f *function) bodyWith(src []byte, e mutant.Edit) (body []byte) {
	mutated, done := e.Apply(src), f.body.Start
	start, end := e.Changed()
	growth := len(mutated) - len(src)
	for _, at := range f.loops {
		if at > end {
			at += growth
		} else if at > start {
			continue
		}
		body, done = fmt.Appendf(append(body, mutated[done:at]...), "%sturn(%d);", probe, f.number), at
	}
	return append(body, mutated[done:f.body.End+growth]...)
}

// add says why a mutant cannot become another body, or "".
func (f *function) add(v *variant, e mutant.Edit, src []byte, strict bool) runner.Unsure {
	body := f.bodyWith(src, e)
	switch {
	case f.hidesType && (!keepsType.MatchString(e.Original) || !keepsType.MatchString(e.Replacement) || bytes.ContainsRune(bytes.ReplaceAll(body, []byte("||"), nil), '|')):
		return "its function returns an `impl` type, which it may change"
	case f.copied+len(body) > mostCopied:
		return "its function is too long for so many mutants"
	case strict && (losesName(f.original, body) || comment.MatchString(e.Replacement)):
		return "it drops a name, which may leave that unused and so fail the build"
	case (!isClosed(e.Original) || !isClosed(e.Replacement)) && !isBlock(body):
		return "its function does not parse"
	}
	v.function, v.body, f.variants, f.copied = f, body, append(f.variants, v), f.copied+len(body)
	return ""
}

// isClosed reports code that plainly opens and closes nothing around it. Then an error in it stays in its own body.
func isClosed(code string) bool {
	depth := 0
	for _, c := range code {
		if strings.ContainsRune("([{", c) {
			depth++
		} else if strings.ContainsRune(")]}", c) {
			if depth--; depth < 0 {
				return false
			}
		}
	}
	return depth == 0 && !strings.ContainsAny(code, `"'\#`) && !comment.MatchString(code)
}

// isBlock takes a parse, which is slow.
func isBlock(body []byte) bool {
	file := syntax.Parse("body.rs", append([]byte("fn f() "), body...))
	return !file.Faulty() && len(file.Root().Children) == 1
}

// losesName also counts an operator such as +=, which reads its left side.
func losesName(before, after []byte) bool {
	left := map[string]int{"true": len(before), "false": len(before)}
	for _, name := range word.FindAll(after, -1) {
		left[string(name)]++
	}
	return slices.ContainsFunc(word.FindAll(before, -1), func(name []byte) bool {
		left[string(name)]--
		return left[string(name)] < 0
	})
}

// region is where a body stands in a rewritten file. It has no variant for the rest of a function's switch.
type region struct {
	syntax.Span
	function *function
	variant  *variant
}

// rendered is the files with the mutants that are held so far.
type rendered struct {
	files map[string][]byte
	// regions has, by file, inner ones first.
	regions map[string][]region
}

// render puts the original body last. So its lines move too, and a test that knows their numbers fails without any mutant.
func (s *schema) render(probeFile string) rendered {
	r := rendered{map[string][]byte{}, map[string][]region{}}
	byFile := map[string][]*function{}
	for _, f := range slices.SortedFunc(slices.Values(s.functions), func(a, b *function) int { return cmp.Compare(a.body.Start, b.body.Start) }) {
		if f.isHeld() {
			byFile[f.file] = append(byFile[f.file], f)
		}
	}
	for name, src := range s.sources {
		var out bytes.Buffer
		done := 0
		for _, f := range byFile[name] {
			out.Write(src[done:f.body.Start])
			start := out.Len()
			fmt.Fprintf(&out, "{ match %senter(%d) {\n", probe, f.number)
			for _, v := range f.variants {
				if v.isHeld() {
					fmt.Fprintf(&out, "%d => %s\n", v.number, v.body)
					r.regions[name] = append(r.regions[name], region{syntax.Span{Start: out.Len() - len(v.body) - 1, End: out.Len() - 1}, f, v})
				}
			}
			fmt.Fprintf(&out, "_ => %s } }", f.original)
			r.regions[name], done = append(r.regions[name], region{syntax.Span{Start: start, End: out.Len()}, f, nil}), f.body.End
		}
		out.Write(src[done:])
		if slices.Contains(s.roots, name) {
			fmt.Fprintf(&out, "\n#[path = %s]\nmod cerebrum_probe;\n", strconv.Quote(probeFile))
		}
		r.files[name] = out.Bytes()
	}
	return r
}
