package rust

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"cerebrum/internal/preset"
)

// truth is in order, so that all() is a minimum and any() a maximum.
type truth int

const (
	no truth = iota
	maybe
	yes
)

func truthOf(holds bool) truth {
	if holds {
		return yes
	}
	return no
}

var cfgToken = regexp.MustCompile(`^\s*(?:(\w+)(?:\s*=\s*"([^"]*)"|\s*(\())?|(\))|,)`)

// evaluate takes the text after "cfg(", and returns what follows its closing bracket. option gives the truth of a name with its value.
func evaluate(operator, text string, option func(name, value string) truth) (result truth, rest string) {
	var operands []truth
	for {
		m := cfgToken.FindStringSubmatch(text)
		if m == nil {
			return maybe, ""
		}
		text = text[len(m[0]):]
		if m[4] != "" {
			break
		}
		if m[3] != "" {
			result, text = evaluate(m[1], text, option)
			operands = append(operands, result)
		} else if m[1] != "" {
			operands = append(operands, option(m[1], m[2]))
		}
	}
	switch {
	case operator == "all":
		return slices.Min(append(operands, yes)), text
	case operator == "any":
		return slices.Max(append(operands, no)), text
	case operator == "not" && len(operands) == 1:
		return yes - operands[0], text
	}
	return maybe, text
}

// configuration knows the options under which a `cargo test` compiles. What it cannot be sure of is maybe.
type configuration struct {
	root    preset.Dir
	command string
	// target has a line for each option that rustc sets by itself.
	target func() string
	crates sync.Map
}

func newConfiguration(ctx context.Context, s *preset.Setup) *configuration {
	return &configuration{root: s.Dir.At("."), command: s.Module.Test + " ", target: sync.OnceValue(func() string {
		if s.Mentions("--target ") || s.Mentions("--target=") || s.Mentions("CARGO_BUILD_TARGET") || strings.Contains(workspaceOf(s.Dir).Text(".cargo/config.toml"), "target =") {
			return ""
		}
		return preset.Ask(context.WithoutCancel(ctx), s.Dir, "rustc", "--print", "cfg")
	})}
}

// holds takes the text after a "cfg(" in a file.
func (c *configuration) holds(file, text string) truth {
	result, _ := evaluate("all", text, func(name, value string) truth {
		switch name {
		case "feature":
			return c.crate(file).has(value)
		case "doc", "miri":
			return no
		case "unix", "windows", "target_os", "target_family", "target_arch", "target_endian", "target_env", "target_vendor", "target_pointer_width", "target_has_atomic":
			if lines := strings.Fields(c.target()); len(lines) > 0 {
				return truthOf(slices.Contains(lines, name) || slices.Contains(lines, name+`="`+value+`"`))
			}
		}
		return maybe
	})
	return result
}

// features are those of a crate that are sure to be on. With open, others may be.
type features struct {
	on        map[string]bool
	all, open bool
}

func (f features) has(name string) truth {
	if f.all || f.on[name] {
		return yes
	} else if f.open {
		return maybe
	}
	return no
}

var (
	featureOption = regexp.MustCompile(`\s(?:--features|-F)[ =]?(?:"([^"]*)"|'([^']*)'|(\S+))`)
	selectsCrates = regexp.MustCompile(`\s(-p|--package|--exclude|--manifest-path)\b|\$`)
)

func (c *configuration) crate(file string) features {
	crate, found := c.root.At(path.Dir(file)).Nearest("Cargo.toml")
	if !found {
		return features{open: true}
	}
	known, _ := c.crates.LoadOrStore(crate.Path, sync.OnceValue(func() features { return c.featuresOf(crate) }))
	return known.(func() features)()
}

func (c *configuration) featuresOf(crate preset.Dir) features {
	name, _ := crate.TOMLAt("Cargo.toml", "package", "name").(string)
	workspace := workspaceOf(crate)
	// A crate that depends on it may ask for more features, and if only that one is tested, for fewer.
	needed := regexp.MustCompile(`(?m)(^\s*|dependencies\.|package\s*=\s*")` + regexp.QuoteMeta(name) + `\s*[=.\]"]`)
	f := features{on: map[string]bool{}, open: slices.ContainsFunc(workspace.Matching([]string{"**/Cargo.toml"}), func(manifest string) bool {
		return needed.MatchString(workspace.Text(manifest))
	})}
	whole := strings.Contains(c.command, " --workspace ") || strings.Contains(c.command, " --all ") || workspace.TOMLAt("Cargo.toml", "workspace") == nil
	if !whole || selectsCrates.MatchString(c.command) {
		return features{open: true}
	}
	var due []string
	if f.all = strings.Contains(c.command, " --all-features "); !strings.Contains(c.command, " --no-default-features ") {
		due = []string{"default"}
	}
	for _, m := range featureOption.FindAllStringSubmatch(c.command, -1) {
		for _, feature := range strings.FieldsFunc(m[1]+m[2]+m[3], func(r rune) bool { return r == ',' || r == ' ' }) {
			due = append(due, strings.TrimPrefix(feature, name+"/"))
		}
	}
	for len(due) > 0 {
		// Asking for a feature of an optional dependency turns on the feature of its name.
		feature, _, _ := strings.Cut(due[0], "/")
		if due = due[1:]; !f.on[feature] {
			f.on[feature], due = true, append(due, preset.LeadingStrings(crate.TOMLAt("Cargo.toml", "features", feature))...)
		}
	}
	return f
}
