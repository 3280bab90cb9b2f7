package bootloader

import (
	"regexp"
	"strings"
)

// shellVariables follows the assignments in GRUB's and tuned's settings files without running them, as a tree under
// another root requires. It takes every branch of a condition; reading the generated entry back catches what that misses.
type shellVariables map[string]string

var (
	assignment = regexp.MustCompile(`^[ \t]*(?:export[ \t]+)?([A-Za-z_]\w*)(\+?)=`)
	reference  = regexp.MustCompile(`^\$(?:([A-Za-z_]\w*)|\{([A-Za-z_]\w*)(?::?([-+])((?:[^{}]|\{[^{}]*\})*))?\})`)
)

func (v shellVariables) source(text string) {
	for text != "" {
		if match := assignment.FindStringSubmatch(text); match != nil {
			var value string
			value, text = v.word(text[len(match[0]):])
			if match[2] == "+" {
				value = v[match[1]] + value
			}
			v[match[1]] = value
		}
		_, text, _ = strings.Cut(text, "\n")
	}
}

// word reads one word, with its quotes removed and its variables expanded. GRUB's own scripts have the same syntax.
func (v shellVariables) word(text string) (word, rest string) {
	var out strings.Builder
	quoted := false
	for text != "" {
		c, used := text[0], 1
		switch match := reference.FindStringSubmatch(text); {
		case !quoted && strings.IndexByte(" \t\r\n;", c) >= 0:
			return out.String(), text
		case c == '"':
			quoted = !quoted
		case c == '\'' && !quoted:
			literal, _, _ := strings.Cut(text[1:], "'")
			out.WriteString(literal)
			used = min(len(literal)+2, len(text))
		case c == '\\' && len(text) > 1 && (!quoted || strings.IndexByte("$`\"\\\n", text[1]) >= 0):
			out.WriteString(strings.TrimSuffix(text[1:2], "\n"))
			used = 2
		case match != nil:
			out.WriteString(v.expand(match))
			used = len(match[0])
		default:
			out.WriteByte(c)
		}
		text = text[used:]
	}
	return out.String(), ""
}

func (v shellVariables) expand(match []string) string {
	value, operator := v[match[1]+match[2]], match[3]
	if operator == "+" && value != "" || operator == "-" && value == "" {
		value, _ = v.word(`"` + match[4] + `"`)
	}
	return value
}

// words splits one line into words, up to a comment or a semicolon.
func (v shellVariables) words(line string) []string {
	var words []string
	for {
		if line = strings.TrimLeft(line, " \t\r\n"); line == "" || line[0] == '#' || line[0] == ';' {
			return words
		}
		bare := line[0] == '$'
		var word string
		if word, line = v.word(line); bare {
			words = append(words, strings.Fields(word)...)
		} else {
			words = append(words, word)
		}
	}
}
