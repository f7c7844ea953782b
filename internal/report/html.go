package report

import (
	"bytes"
	"cerebrum/internal/report/scorecard"
	"cerebrum/internal/words"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html/template"
	"io/fs"
	"strings"
)

//go:embed web/*.css web/*.js web/*.tmpl
var web embed.FS

// scripts are joined in this order, and share one scope.
var scripts = []string{"dom.js", "data.js", "chart.js", "mutant.js", "gaps.js", "overview.js", "lists.js", "source.js", "app.js"}

// functions are what the templates may call.
var functions = template.FuncMap{"json": embedded, "plain": words.Plain, "oneLine": words.OneLine, "mistakes": scorecard.MistakesOf, "where": scorecard.Where, "diffLines": scorecard.DiffLines}

// frame is what every page has. Its policy lets the page load nothing, and run only its own script.
type frame struct {
	Title, Policy string
	Style         template.CSS
	Script        template.JS
	Body          any
}

func renderPage(name, title string, body any, script bool) ([]byte, error) {
	style, err := fs.ReadFile(web, "web/style.css")
	if err != nil {
		return nil, err
	}
	s := frame{Title: title, Style: template.CSS(style), Body: body, Policy: "default-src 'none'; style-src 'unsafe-inline'; img-src data:"}
	if script {
		joined := []string{`"use strict";`}
		for _, file := range scripts {
			text, err := fs.ReadFile(web, "web/"+file)
			if err != nil {
				return nil, err
			}
			// A browser reads every line end as LF before it hashes the script.
			joined = append(joined, strings.ReplaceAll(string(text), "\r\n", "\n"))
		}
		s.Script = template.JS(strings.Join(joined, "\n"))
		sum := sha256.Sum256([]byte(s.Script))
		s.Policy += fmt.Sprintf("; script-src 'sha256-%s'", base64.StdEncoding.EncodeToString(sum[:]))
	}
	pages, err := template.New("").Funcs(functions).ParseFS(web, "web/*.tmpl")
	if err != nil {
		return nil, err
	}
	var b bytes.Buffer
	err = pages.ExecuteTemplate(&b, name, s)
	return b.Bytes(), err
}

// embedded is a value for a data block. The encoder writes <, > and & as escapes, so no text can end the block.
func embedded(value any) (template.JS, error) {
	data, err := json.Marshal(value)
	return template.JS(data), err
}
