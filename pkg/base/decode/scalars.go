package settings

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"time"
	"unicode"
)

func decodeString(slot reflect.Value, value any, tag reflect.StructTag) *mistake {
	text, ok := scalar(value)
	if !ok {
		return wrong(value, tag, "text", `write one value; put it in quotes if it holds ": " or starts with [ or {`)
	}
	check := formats[tag.Get("format")]
	if number, ok := value.(json.Number); ok && check.exact && strings.ContainsAny(text, ".eE") {
		return &mistake{
			fmt.Sprintf("YAML read this as the number %s, and a number loses its trailing zeros (1.30 becomes 1.3)", number),
			"put it in quotes" + check.hint,
		}
	}
	if raw, ok := value.(string); ok && tag.Get("secret") == "true" && check.clean == nil {
		text = strings.TrimRight(raw, "\r\n") // A password may start or end with a space.
	}
	if strings.ContainsFunc(text, unicode.IsControl) && tag.Get("format") != "multiline" {
		return wrong(value, tag, "one line of text", "remove the line break or control character")
	}
	if allowed := choices(tag); len(allowed) > 0 {
		return choose(slot, text, allowed)
	}
	if check.clean != nil && text != "" {
		if text, ok = check.clean(text); !ok {
			return wrong(value, tag, check.want, "write it like "+check.example)
		}
	}
	slot.SetString(text)
	return nil
}

// choose ignores case, dashes and underscores, so that CRI-O is crio.
func choose(slot reflect.Value, text string, allowed []string) *mistake {
	fold := strings.NewReplacer("-", "", "_", "")
	for _, choice := range allowed {
		if strings.EqualFold(fold.Replace(choice), fold.Replace(text)) {
			slot.SetString(choice)
			return nil
		}
	}
	message := show(text, false) + " is not supported"
	if text == "true" || text == "false" {
		message += " (YAML reads yes, no, on and off as booleans)"
	}
	return &mistake{message, "use one of " + strings.Join(allowed, ", ")}
}

func (c *Count) decode(value any, tag reflect.StructTag) *mistake {
	bad := wrong(value, tag, "a count", "write a whole number, or a map of NUMA node to number such as {0: 4, 1: 2}")
	if n, ok := integer(value); ok && n >= 0 {
		*c = CountOf(n)
		return nil
	}
	nodes, ok := value.(map[string]any)
	if !ok {
		return bad
	}
	*c = Count{PerNode: map[int]int{}}
	for key, item := range nodes {
		node, isNode := integer(key)
		n, isCount := integer(item)
		if !isNode || !isCount || node < 0 || n < 0 {
			bad.message = "the map must hold NUMA node numbers and counts, none below zero"
			return bad
		}
		c.PerNode[node] = n
	}
	return nil
}

func (l *CPUList) decode(value any, tag reflect.StructTag) *mistake {
	if text, ok := value.(string); ok {
		value = structured(trim(text))
	}
	items, ok := value.([]any)
	if !ok {
		items = []any{value}
	}
	parts := make([]string, len(items))
	for i, item := range items {
		if parts[i], ok = scalar(item); !ok {
			return wrong(value, tag, "a CPU list", "write it like 2-5,8")
		}
	}
	*l = CPUList(strings.Join(parts, ","))
	return nil
}

func (d *Duration) decode(value any, tag reflect.StructTag) *mistake {
	text, _ := scalar(value)
	text = strings.ToLower(strings.ReplaceAll(text, " ", ""))
	withUnit, unitErr := time.ParseDuration(text)
	seconds, secondsErr := time.ParseDuration(text + "s")
	if unitErr == nil {
		seconds = 0 // "5m" must not become 5ms.
	}
	if d.Duration = cmp.Or(withUnit, seconds); (unitErr != nil && secondsErr != nil) || d.Duration < 0 {
		return wrong(value, tag, "a duration", "write seconds, or a time such as 6m30s")
	}
	return nil
}
