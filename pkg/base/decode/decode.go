package settings

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"pinion/pkg/base/spelling"
)

// mistake is why a value cannot be used.
type mistake struct{ message, fix string }

// within says where in a list or map the mistake is.
func (m *mistake) within(place string) *mistake {
	return &mistake{place + ": " + m.message, m.fix}
}

// wrong describes a value that is not what the variable takes. A secret value is not repeated.
func wrong(value any, tag reflect.StructTag, want, fix string) *mistake {
	return &mistake{show(value, tag.Get("secret") != "") + " is not " + want, fix}
}

func show(value any, secret bool) string {
	if secret {
		return "the value"
	}
	switch v := value.(type) {
	case []any:
		return "a list"
	case map[string]any:
		return "a map"
	case nil:
		return "an empty value"
	case string:
		return fmt.Sprintf("%.80q", v)
	}
	return fmt.Sprint(value)
}

// decode stores a value as people type it: numbers and booleans may be text, a list may be one item, and a
// list or map may be YAML text, which is how -e and INI files deliver them.
func decode(slot reflect.Value, value any, tag reflect.StructTag) *mistake {
	if text, ok := value.(string); ok && slot.Kind() != reflect.String && slot.Kind() != reflect.Interface {
		value = structured(trim(text))
	}
	switch target := slot.Addr().Interface().(type) {
	case *Count:
		return target.decode(value, tag)
	case *CPUList:
		return target.decode(value, tag)
	case *Duration:
		return target.decode(value, tag)
	}
	switch slot.Kind() {
	case reflect.String:
		return decodeString(slot, value, tag)
	case reflect.Bool:
		yes, ok := boolean(value)
		if !ok {
			return wrong(value, tag, "true or false", "write true or false")
		}
		slot.SetBool(yes)
	case reflect.Int, reflect.Int32, reflect.Int64:
		return decodeInt(slot, value, tag)
	case reflect.Pointer:
		slot.Set(reflect.New(slot.Type().Elem()))
		return decode(slot.Elem(), value, tag)
	case reflect.Slice:
		return decodeList(slot, value, tag)
	case reflect.Map:
		return decodeMap(slot, value, tag)
	case reflect.Struct:
		return decodeStruct(slot, value, tag)
	default:
		if value != nil {
			slot.Set(reflect.ValueOf(value))
		}
	}
	return nil
}

// trim drops what editors and spreadsheets leave around a value.
func trim(text string) string { return strings.Trim(text, " \t\r\n\u00a0\ufeff\u200b") }

// structured reads text that holds a YAML list or map, and returns any other text as it is.
func structured(text string) any {
	if !strings.HasPrefix(text, "[") && !strings.HasPrefix(text, "{") {
		return text
	}
	var parsed any
	if yaml.Unmarshal([]byte(text), &parsed) != nil {
		return text
	}
	return asJSON(parsed)
}

func asJSON(value any) any {
	switch v := value.(type) {
	case int, float64:
		return json.Number(fmt.Sprint(v))
	case []any:
		for i := range v {
			v[i] = asJSON(v[i])
		}
	case map[string]any:
		for key := range v {
			v[key] = asJSON(v[key])
		}
	case map[any]any:
		keyed := map[string]any{}
		for key := range v {
			keyed[fmt.Sprint(key)] = asJSON(v[key])
		}
		return keyed
	}
	return value
}

func scalar(value any) (text string, ok bool) {
	switch value.(type) {
	case string, bool, json.Number:
		return trim(fmt.Sprint(value)), true
	}
	return "", false
}

func boolean(value any) (yes, ok bool) {
	text, _ := scalar(value)
	switch strings.ToLower(text) {
	case "true", "yes", "on", "y", "1":
		return true, true
	case "false", "no", "off", "n", "0":
		return false, true
	}
	return false, false
}

func integer(value any) (int, bool) {
	text, _ := scalar(value)
	n, err := strconv.Atoi(strings.TrimSuffix(text, ".0"))
	return n, err == nil
}

func decodeInt(slot reflect.Value, value any, tag reflect.StructTag) *mistake {
	n, ok := integer(value)
	if !ok {
		return wrong(value, tag, "a whole number", "write it in digits")
	}
	if least, err := strconv.Atoi(tag.Get("min")); err == nil && n < least {
		return &mistake{fmt.Sprintf("%d is too small", n), fmt.Sprintf("use %d or more", least)}
	}
	if most, err := strconv.Atoi(tag.Get("max")); err == nil && n > most {
		return &mistake{fmt.Sprintf("%d is too large", n), fmt.Sprintf("use %d or less", most)}
	}
	slot.SetInt(int64(n))
	return nil
}

func decodeList(slot reflect.Value, value any, tag reflect.StructTag) *mistake {
	items, ok := value.([]any)
	if !ok {
		if _, isMap := value.(map[string]any); isMap && slot.Type().Elem().Kind() == reflect.String {
			return wrong(value, tag, "a list", "write each item on a line that starts with a dash")
		}
		items = []any{value}
	}
	slot.Set(reflect.MakeSlice(slot.Type(), len(items), len(items)))
	for i, item := range items {
		if item == nil || item == "" {
			return &mistake{fmt.Sprintf("item %d is empty", i+1), "remove it"}
		}
		if bad := decode(slot.Index(i), item, tag); bad != nil {
			return bad.within(fmt.Sprintf("item %d", i+1))
		}
	}
	return nil
}

func decodeMap(slot reflect.Value, value any, tag reflect.StructTag) *mistake {
	items, ok := value.(map[string]any)
	if !ok {
		return wrong(value, tag, "a map", "write it as lines of key: value")
	}
	slot.Set(reflect.MakeMapWithSize(slot.Type(), len(items)))
	for _, name := range slices.Sorted(maps.Keys(items)) {
		key, item := reflect.New(slot.Type().Key()).Elem(), reflect.New(slot.Type().Elem()).Elem()
		bad := decode(key, name, "")
		if bad == nil && items[name] != nil {
			bad = decode(item, items[name], tag)
		}
		if bad != nil {
			return bad.within(show(name, false))
		}
		slot.SetMapIndex(key, item)
	}
	return nil
}

func decodeStruct(slot reflect.Value, value any, tag reflect.StructTag) *mistake {
	fields := map[string]reflect.StructField{}
	for _, f := range reflect.VisibleFields(slot.Type()) {
		if name := jsonName(f); name != "" && name != "-" {
			fields[name] = f
		}
	}
	known := slices.Sorted(maps.Keys(fields))
	items, ok := value.(map[string]any)
	if !ok {
		return wrong(value, tag, "a map", "give it keys from: "+strings.Join(known, ", "))
	}
	applyDefaults(slot.Addr().Interface())
	for _, name := range slices.Sorted(maps.Keys(items)) {
		f, ok := fields[name]
		if !ok {
			closest, _ := spelling.Nearest(name, known)
			return &mistake{"unknown key " + show(name, false), "did you mean " + closest + "? The keys are " + strings.Join(known, ", ")}
		}
		if items[name] == nil || items[name] == "" {
			continue
		}
		inner := f.Tag
		if tag.Get("secret") != "" {
			inner += ` secret:"true"`
		}
		if bad := decode(slot.FieldByIndex(f.Index), items[name], inner); bad != nil {
			return bad.within(name)
		}
	}
	return nil
}
