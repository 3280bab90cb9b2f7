package templates

import "strings"

var unitEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`, "\t", `\t`, "%", "%%", "$", "$$")

// unitQuote makes text one word of a systemd Exec line, safe from specifier and variable expansion.
func unitQuote(text string) string { return `"` + unitEscapes.Replace(text) + `"` }
