// Package templates holds the manifests, units and engine configs that Pinion renders, one folder a domain.
package templates

import (
	"bytes"
	"embed"
	"fmt"
	"text/template"

	"github.com/Masterminds/sprig/v3"
	"github.com/kballard/go-shellquote"
)

//go:embed */*
var files embed.FS

// Render executes the template at path, such as "engine/containerd.service", with sprig's functions.
// Pass users' text through toRawJson, whose strings are also valid YAML and TOML, or through unitQuote.
func Render(path string, data any) ([]byte, error) {
	text, err := files.ReadFile(path)
	if err != nil {
		return nil, err
	}
	parsed, err := template.New(path).Option("missingkey=error").Funcs(sprig.HermeticTxtFuncMap()).
		Funcs(template.FuncMap{"unitQuote": unitQuote, "shellQuote": shellquote.Join}).Parse(string(text))
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	if err := parsed.Execute(&out, data); err != nil {
		return nil, fmt.Errorf("rendering %s: %w", path, err)
	}
	return out.Bytes(), nil
}
