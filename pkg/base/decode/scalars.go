package decode

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"unicode"
)

func decodeString(slot reflect.Value, value any, tag reflect.StructTag) *Mistake {
	text, ok := Scalar(value)
	if !ok {
		return Wrong(value, tag, "text", `write one value; put it in quotes if it holds ": " or starts with [ or {`)
	}
	check := formats[tag.Get("format")]
	if number, ok := value.(json.Number); ok && check.exact && strings.ContainsAny(text, ".eE") {
		return &Mistake{
			fmt.Sprintf("YAML read this as the number %s, and a number loses its trailing zeros (1.30 becomes 1.3)", number),
			"put it in quotes" + check.hint,
		}
	}
	if raw, ok := value.(string); ok && tag.Get("secret") == "true" && check.clean == nil {
		text = strings.TrimRight(raw, "\r\n") // A password may start or end with a space.
	}
	if strings.ContainsFunc(text, unicode.IsControl) && tag.Get("format") != "multiline" {
		return Wrong(value, tag, "one line of text", "remove the line break or control character")
	}
	if allowed := Choices(tag); len(allowed) > 0 {
		return choose(slot, text, allowed)
	}
	if check.clean != nil && text != "" {
		if text, ok = check.clean(text); !ok {
			return Wrong(value, tag, check.want, "write it like "+check.example)
		}
	}
	slot.SetString(text)
	return nil
}

// choose ignores case, dashes and underscores, so that Host_GW is host-gw.
func choose(slot reflect.Value, text string, allowed []string) *Mistake {
	fold := strings.NewReplacer("-", "", "_", "")
	for _, choice := range allowed {
		if strings.EqualFold(fold.Replace(choice), fold.Replace(text)) {
			slot.SetString(choice)
			return nil
		}
	}
	message := Show(text, false) + " is not supported"
	if text == "true" || text == "false" {
		message += " (YAML reads yes, no, on and off as booleans)"
	}
	return &Mistake{message, "use one of " + strings.Join(allowed, ", ")}
}

// Scalar returns text, a boolean or a number as trimmed text.
func Scalar(value any) (text string, ok bool) {
	switch value := value.(type) {
	case string:
		return Trim(value), true
	case bool, json.Number:
		return Trim(fmt.Sprint(value)), true
	}
	return "", false
}

// Boolean reads each of Ansible's spellings of true and false.
func Boolean(value any) (yes, ok bool) {
	text, _ := Scalar(value)
	switch strings.ToLower(text) {
	case "true", "yes", "on", "y", "1":
		return true, true
	case "false", "no", "off", "n", "0":
		return false, true
	}
	return false, false
}

// Integer reads a whole number.
func Integer(value any) (int, bool) {
	text, _ := Scalar(value)
	n, err := strconv.Atoi(strings.TrimSuffix(text, ".0"))
	return n, err == nil
}

func decodeInt(slot reflect.Value, value any, tag reflect.StructTag) *Mistake {
	n, ok := Integer(value)
	if !ok {
		return Wrong(value, tag, "a whole number", "write it in digits")
	}
	if least, err := strconv.Atoi(tag.Get("min")); err == nil && n < least {
		return &Mistake{fmt.Sprintf("%d is too small", n), fmt.Sprintf("use %d or more", least)}
	}
	if most, err := strconv.Atoi(tag.Get("max")); err == nil && n > most {
		return &Mistake{fmt.Sprintf("%d is too large", n), fmt.Sprintf("use %d or less", most)}
	}
	slot.SetInt(int64(n))
	return nil
}
