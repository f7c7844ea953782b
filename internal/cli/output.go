package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"cerebrum/internal/engine"
	"cerebrum/internal/report"
	"cerebrum/internal/store"
)

// The forms of a report.
const (
	formatText     = "text"
	formatJSON     = "json"
	formatMarkdown = "markdown"
	formatHTML     = "html"
	formatSARIF    = "sarif"
	formatStryker  = "stryker"
	formatGitHub   = "github"
)

// output is the flags that say in which form a report goes where.
type output struct {
	format, file string
	open         bool
}

func (o *output) add(cmd *cobra.Command, formats []string) {
	cmd.Flags().StringVar(&o.format, "format", formatText, "`"+strings.Join(formats, "|")+"`")
	cmd.Flags().StringVarP(&o.file, "output", "o", "", "write to this `FILE`")
	cmd.Flags().BoolVar(&o.open, "open", false, "write the HTML report, and show it in your browser")
	_ = cmd.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(formats, cobra.ShellCompDirectiveNoFileComp))
}

func (o *output) check(cmd *cobra.Command, formats []string) error {
	if o.open && !cmd.Flags().Changed("format") {
		o.format = formatHTML
	}
	asJSON, _ := cmd.Flags().GetBool("json")
	switch {
	case o.open && o.format != formatHTML:
		return engine.Usagef("--open is for --format html")
	case asJSON && o.file == "" && !o.open && o.format != formatText && o.format != formatJSON:
		return engine.Usagef("with --json, --format %s needs -o FILE", o.format)
	case !slices.Contains(formats, o.format):
		return engine.Usagef("--format is %q; it must be one of %s", o.format, strings.Join(formats, ", "))
	case cmd.Flags().Changed("output"):
		return checkOutput(o.file)
	}
	return nil
}

// setAll adds a value's fields to the JSON document.
func (a *app) setAll(value any) error {
	var fields map[string]json.RawMessage
	var b bytes.Buffer
	if err := writeJSON(&b, value); err != nil {
		return err
	}
	err := json.Unmarshal(b.Bytes(), &fields)
	for name, field := range fields {
		a.set(name, field)
	}
	return err
}

// deliver writes a report as text, as the JSON document, or in one of the other forms.
func (a *app) deliver(ctx context.Context, s store.Store, o output, forms map[string]func() ([]byte, error), fill func(*report.Page)) (err error) {
	if o.open && o.file == "" {
		o.file = s.ReportPath()
	}
	var b bytes.Buffer
	switch form := forms[o.format]; {
	case form != nil:
		data, err := form()
		if err != nil {
			return err
		}
		b.Write(data)
	case o.file == "":
		return a.print(fill)
	case a.json:
		if err := writeJSON(&b, a.document); err != nil {
			return err
		}
	default:
		page := &report.Page{}
		fill(page)
		b.WriteString(page.String())
	}
	if a.progress.stop(); o.file == "" {
		_, err = b.WriteTo(a.stdout)
		return err
	}
	if forms[o.format] == nil {
		a.document = nil
	}
	a.set("file", o.file)
	if err = save(o.file, b.Bytes()); err == nil && o.open {
		a.openPage(ctx, o.file)
	}
	return err
}
