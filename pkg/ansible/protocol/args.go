package protocol

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"pinion/pkg/base/problem"
)

// decodeArgs fills the struct behind into. Ansible validates nothing for a binary module,
// and `-e k=v` and INI inventories deliver numbers and booleans as strings.
func decodeArgs(given map[string]any, into any) error {
	var problems problem.List
	target := reflect.ValueOf(into).Elem()
	var known []string
	for _, field := range reflect.VisibleFields(target.Type()) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "" {
			continue
		}
		known = append(known, name)
		value := given[name]
		if fallback, ok := field.Tag.Lookup("default"); ok && value == nil {
			value = fallback
		}
		if value == nil {
			if field.Tag.Get("required") == "true" {
				problems.Add(name, "set it", "this argument is required")
			}
			continue
		}
		slot := target.FieldByIndex(field.Index)
		if err := assign(slot, value); err != nil {
			problems.Add(name, "", "%v", err)
			continue
		}
		if choices := field.Tag.Get("choices"); choices != "" {
			problems = append(problems, checkChoices(name, slot, strings.Split(choices, ","))...)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if !slices.Contains(known, name) {
			problems.Add(name, "use only these: ["+strings.Join(known, ", ")+"]", "unknown argument")
		}
	}
	return problems.Err()
}

func checkChoices(name string, slot reflect.Value, choices []string) (problems problem.List) {
	values, isList := slot.Interface().([]string)
	if !isList {
		values = []string{slot.String()}
	}
	for _, value := range values {
		if !slices.Contains(choices, value) {
			problems.Add(name, "use one of "+strings.Join(choices, ", "), "%q is not a choice", value)
		}
	}
	return problems
}

func assign(slot reflect.Value, value any) error {
	text, scalar := scalarText(value)
	switch slot.Kind() {
	case reflect.String:
		if !scalar {
			return fmt.Errorf("expected text, got a list or a map")
		}
		slot.SetString(text)
	case reflect.Bool:
		word := strings.ToLower(strings.TrimSpace(text))
		yes := slices.Contains([]string{"true", "yes", "on", "y", "1"}, word)
		if !yes && !slices.Contains([]string{"false", "no", "off", "n", "0"}, word) {
			return fmt.Errorf("expected true or false, got %v", value)
		}
		slot.SetBool(yes)
	case reflect.Int:
		n, err := strconv.Atoi(strings.TrimSpace(text))
		if err != nil {
			return fmt.Errorf("expected a whole number, got %v", value)
		}
		slot.SetInt(int64(n))
	case reflect.Slice:
		items, ok := value.([]any)
		if scalar {
			items, ok = []any{value}, true
		}
		if !ok {
			return fmt.Errorf("expected a list, got a map")
		}
		slot.Set(reflect.MakeSlice(slot.Type(), len(items), len(items)))
		for i, item := range items {
			if err := assign(slot.Index(i), item); err != nil {
				return fmt.Errorf("item %d: %w", i+1, err)
			}
		}
	default:
		raw, err := json.Marshal(value)
		if err != nil {
			return err
		}
		return json.Unmarshal(raw, slot.Addr().Interface())
	}
	return nil
}

func scalarText(value any) (string, bool) {
	switch value.(type) {
	case string, bool, json.Number:
		return fmt.Sprint(value), true
	}
	return "", false
}
