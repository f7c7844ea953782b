package config

import (
	"errors"
	"fmt"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
)

const (
	maxSize  = 1 << 20
	maxDepth = 64
	// maxTokens bounds the parser, whose time is quadratic in a mapping's keys.
	maxTokens = 50_000
	// maxValues bounds a value with its aliases written out.
	maxValues = 200_000
	// maxText does the same for its bytes.
	maxText = 8 << 20
)

type kind int

const (
	null kind = iota
	scalar
	list
	mapping
)

// A value is a YAML node with aliases and merge keys resolved. Aliases share
// their anchor's value, so values are never changed once built.
type value struct {
	kind kind
	line int
	// text is a scalar or null as written, less its quotes and escapes.
	text   string
	quoted bool
	items  []*value
	fields []field
	// size counts the values below this one, with aliases written out, and bytes their text.
	size, bytes int
}

// A field is one key of a mapping, on the line where the key stands.
type field struct {
	name  string
	line  int
	value *value
}

// document reduces the file to a value. It returns nil after an error.
func (r *reader) document(text string) *value {
	defer func() {
		// The parser panics on some malformed input.
		if recover() != nil {
			r.fail(1, "not valid YAML")
		}
	}()
	tokens := lexer.Tokenize(text)
	if r.checkShape(tokens); r.err != nil {
		return nil
	}
	r.invisible = findInvisible(tokens, text)
	file, err := parser.Parse(tokens, 0, parser.AllowDuplicateMapKey())
	if err != nil {
		r.syntaxError(err, text)
		return nil
	}
	var top *value
	for _, doc := range file.Docs {
		if doc.Body == nil || doc.Body.Type() == ast.DirectiveType {
			continue
		}
		if top != nil {
			r.fail(lineOf(doc.Body), `a second YAML document starts here; remove the "---" above it`)
		}
		top = r.reduce(doc.Body)
	}
	if top == nil || top.kind == null {
		r.fail(1, `the config is empty; it needs "modules"`)
	}
	return top
}

// checkShape holds the limits on nesting and length before the parser, which
// has none, sees the tokens.
func (r *reader) checkShape(tokens token.Tokens) {
	if len(tokens) > maxTokens {
		r.fail(tokens[maxTokens].Position.Line, "the config is longer than the limit of %d YAML tokens", maxTokens)
		return
	}
	var flow, line int
	var indents []int
	for _, t := range tokens {
		opensBlock := t.Position.Line != line || t.Type == token.SequenceEntryType || t.Type == token.MappingKeyType
		line = t.Position.Line
		if flow == 0 && opensBlock {
			for len(indents) > 0 && indents[len(indents)-1] >= t.Position.Column {
				indents = indents[:len(indents)-1]
			}
			indents = append(indents, t.Position.Column)
		}
		switch t.Type {
		case token.SequenceStartType, token.MappingStartType:
			flow++
		case token.SequenceEndType, token.MappingEndType:
			flow = max(flow-1, 0)
		}
		if flow+len(indents) > maxDepth {
			r.fail(line, "nested deeper than the limit of %d levels", maxDepth)
			return
		}
	}
}

func (r *reader) syntaxError(err error, text string) {
	line, message := 1, err.Error()
	if yamlErr, ok := errors.AsType[yaml.Error](err); ok && yamlErr.GetToken() != nil {
		line, message = yamlErr.GetToken().Position.Line, yamlErr.GetMessage()
	}
	lines := strings.Split(text, "\n")
	line = min(max(line, 1), len(lines))
	written := lines[line-1]
	content := strings.TrimLeft(written, " \t")
	switch {
	case strings.Contains(written[:len(written)-len(content)], "\t"):
		r.fail(line, "this line is indented with a tab; YAML allows only spaces")
	case strings.Count(content, ": ") > 1 && !strings.Contains(content, "{"):
		r.fail(line, `not valid YAML: %s; put quotes around a value that contains ": "`, message)
	default:
		r.fail(line, "not valid YAML: %s", message)
	}
}

func lineOf(node ast.Node) int {
	if node == nil || node.GetToken() == nil {
		return 1
	}
	return node.GetToken().Position.Line
}

// reduce never returns nil: after an error it gives a null.
func (r *reader) reduce(node ast.Node) *value {
	v := &value{line: lineOf(node)}
	if node == nil || r.err != nil {
		return v
	}
	switch n := node.(type) {
	case *ast.AnchorNode:
		v = r.reduce(n.Value)
		r.anchors[n.Name.GetToken().Value] = v
	case *ast.AliasNode:
		name := n.Value.GetToken().Value
		if anchored, ok := r.anchors[name]; ok {
			return anchored
		}
		r.fail(v.line, "%q names no anchor above it; if it is a glob, put quotes around it", "*"+name)
	case *ast.TagNode:
		return r.reduceTagged(n)
	case *ast.MappingKeyNode:
		return r.reduce(n.Value)
	case *ast.MappingNode:
		r.reduceMapping(v, n.Values)
	case *ast.MappingValueNode:
		r.reduceMapping(v, []*ast.MappingValueNode{n})
	case *ast.SequenceNode:
		v.kind = list
		for _, item := range n.Values {
			v.items = append(v.items, r.child(v, item))
		}
	case *ast.LiteralNode:
		v.kind, v.text, v.quoted = scalar, n.Value.Value, true
	case *ast.NullNode:
		if n.Token.Type != token.ImplicitNullType {
			v.text = n.Token.Value
		}
	default:
		t := node.GetToken()
		v.kind, v.text = scalar, t.Value
		v.quoted = t.Type == token.SingleQuoteType || t.Type == token.DoubleQuoteType
	}
	return v
}

func (r *reader) child(parent *value, node ast.Node) *value {
	v := r.reduce(node)
	if parent.size += v.size + 1; parent.size > maxValues {
		r.fail(lineOf(node), "aliases expand past the limit of %d values", maxValues)
		return &value{}
	}
	if parent.bytes += v.bytes + len(v.text); parent.bytes > maxText {
		r.fail(lineOf(node), "aliases expand past the limit of %d MiB", maxText>>20)
		return &value{}
	}
	return v
}

func (r *reader) reduceTagged(n *ast.TagNode) *value {
	v := *r.reduce(n.Value)
	switch tag := n.Start.Value; {
	case tag == "!!null":
		v = value{line: v.line}
	case tag == "!!str" && v.kind == null:
		v.kind = scalar
	case tag == "!!set" && v.kind == mapping:
		v.kind = list
		for _, f := range v.fields {
			v.items = append(v.items, &value{kind: scalar, line: f.line, text: f.name})
		}
	case tag == "!!binary":
		v.text = r.base64(&v)
	case tag != "!" && !strings.HasPrefix(tag, "!!") && !strings.HasPrefix(tag, "!<"):
		r.fail(lineOf(n), "unknown YAML tag %q; if it is part of the value, put quotes around the value", tag)
	}
	return &v
}

// reduceMapping follows YAML 1.1: a key of the mapping itself beats a merged
// one, and the first of a list of merged mappings beats the rest.
func (r *reader) reduceMapping(v *value, pairs []*ast.MappingValueNode) {
	v.kind = mapping
	var merged []*value
	index := map[string]int{}
	for _, pair := range pairs {
		key := r.reduce(pair.Key)
		f := field{key.text, lineOf(pair.Key), r.child(v, pair.Value)}
		at, repeated := index[f.name]
		switch {
		case key.kind == list || key.kind == mapping:
			r.fail(f.line, "a key must be text, not %s", key.describe())
		case f.name == "<<" && !key.quoted && f.value.kind == list:
			merged = append(append([]*value{}, f.value.items...), merged...)
		case f.name == "<<" && !key.quoted:
			merged = append([]*value{f.value}, merged...)
		case repeated:
			r.warn(f.line, "key %q repeats that on line %d; the last one is used", f.name, v.fields[at].line)
			v.fields[at] = f
		default:
			index[f.name] = len(v.fields)
			v.fields = append(v.fields, f)
		}
	}
	for _, from := range merged {
		if from.kind != mapping {
			r.fail(from.line, `"<<" merges only mappings, not %s`, from.describe())
		}
		for _, f := range from.fields {
			if _, set := index[f.name]; !set {
				index[f.name] = len(v.fields)
				v.fields = append(v.fields, f)
			}
		}
	}
}

// describe names a value for an error message.
func (v *value) describe() string {
	switch v.kind {
	case list:
		return "a list"
	case mapping:
		return "a mapping"
	case scalar:
		return fmt.Sprintf("%.60q", v.text)
	}
	return "nothing"
}

// get returns the field called name, unless it is missing or null.
func (v *value) get(name string) (field, bool) {
	for _, f := range v.fields {
		if f.name == name {
			return f, f.value.kind != null
		}
	}
	return field{}, false
}
