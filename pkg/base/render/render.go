// Package render fills in the manifests, units and configs that a package embeds from its templates folder.
package render

import (
	"bytes"
	"io/fs"
	"strings"
	"text/template"

	"github.com/Masterminds/sprig/v3"
	"github.com/kballard/go-shellquote"
)

// Template executes templates/NAME with sprig's functions.
// Pass users' text through toRawJson, whose strings are also valid YAML and TOML, or through unitQuote.
func Template(files fs.FS, name string, data any) ([]byte, error) {
	parsed, err := template.New(name).Option("missingkey=error").Funcs(sprig.HermeticTxtFuncMap()).
		Funcs(template.FuncMap{"unitQuote": unitQuote, "shellQuote": shellquote.Join}).ParseFS(files, "templates/"+name)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	err = parsed.Execute(&out, data)
	return out.Bytes(), err
}

var unitEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`, "\t", `\t`, "%", "%%", "$", "$$")

// unitQuote makes text one word of a systemd Exec line, safe from specifier and variable expansion.
func unitQuote(text string) string { return `"` + unitEscapes.Replace(text) + `"` }
