// Package decode stores values, as people type them in an inventory or a task, in Go's types. Struct tags steer it:
//
//	json     the name
//	default  the value when unset, as YAML
//	choices  the allowed values, separated by commas
//	min, max the bounds of a number
//	format   a named check on a string or on each item of a list (see formats.go)
//	secret   keeps the value out of every message
package decode

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"reflect"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"pinion/pkg/base/spelling"
)

// Mistake is why a value cannot be used.
type Mistake struct{ Message, Fix string }

// Decoder is a type with spellings of its own.
type Decoder interface {
	Decode(value any, tag reflect.StructTag) *Mistake
}

// within says where in a list or map the mistake is.
func (m *Mistake) within(place string) *Mistake {
	return &Mistake{place + ": " + m.Message, m.Fix}
}

// Wrong describes a value that is not what the variable takes. A secret value is not repeated.
func Wrong(value any, tag reflect.StructTag, want, fix string) *Mistake {
	return &Mistake{Show(value, tag.Get("secret") != "") + " is not " + want, fix}
}

// Show names a value in a message.
func Show(value any, secret bool) string {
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

// Value stores a value as people type it: numbers and booleans may be text, a list may be one item, and a
// list or map may be YAML text, which is how -e and INI files deliver them.
func Value(slot reflect.Value, value any, tag reflect.StructTag) *Mistake {
	if text, ok := value.(string); ok && slot.Kind() != reflect.String && slot.Kind() != reflect.Interface {
		value = Structured(Trim(text))
	}
	if own, ok := slot.Addr().Interface().(Decoder); ok {
		return own.Decode(value, tag)
	}
	switch slot.Kind() {
	case reflect.String:
		return decodeString(slot, value, tag)
	case reflect.Bool:
		yes, ok := Boolean(value)
		if !ok {
			return Wrong(value, tag, "true or false", "write true or false")
		}
		slot.SetBool(yes)
	case reflect.Int, reflect.Int32, reflect.Int64:
		return decodeInt(slot, value, tag)
	case reflect.Pointer:
		slot.Set(reflect.New(slot.Type().Elem()))
		return Value(slot.Elem(), value, tag)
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

// Trim drops what editors and spreadsheets leave around a value.
func Trim(text string) string { return strings.Trim(text, " \t\r\n\u00a0\ufeff\u200b") }

// Structured reads text that holds a YAML list or map, and returns any other text as it is.
func Structured(text string) any {
	if !strings.HasPrefix(text, "[") && !strings.HasPrefix(text, "{") || strings.HasPrefix(text, "{{") || strings.HasPrefix(text, "{%") {
		return text
	}
	var parsed any
	if yaml.Unmarshal([]byte(text), &parsed) != nil {
		return text
	}
	return AsJSON(parsed)
}

// JSON reads text with each number as a json.Number, which keeps its digits and is what Value takes.
func JSON(text []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	return decoder.Decode(into)
}

// AsJSON gives a value read from YAML the types of one that JSON has read.
func AsJSON(value any) any {
	switch v := value.(type) {
	case int, float64:
		return json.Number(fmt.Sprint(v))
	case []any:
		for i := range v {
			v[i] = AsJSON(v[i])
		}
	case map[string]any:
		for key := range v {
			v[key] = AsJSON(v[key])
		}
	case map[any]any:
		keyed := map[string]any{}
		for key := range v {
			keyed[fmt.Sprint(key)] = AsJSON(v[key])
		}
		return keyed
	}
	return value
}

func decodeList(slot reflect.Value, value any, tag reflect.StructTag) *Mistake {
	items, ok := value.([]any)
	if !ok {
		if _, isMap := value.(map[string]any); isMap && slot.Type().Elem().Kind() == reflect.String {
			return Wrong(value, tag, "a list", "write each item on a line that starts with a dash")
		}
		items = []any{value}
	}
	slot.Set(reflect.MakeSlice(slot.Type(), len(items), len(items)))
	for i, item := range items {
		if item == nil || item == "" {
			return &Mistake{fmt.Sprintf("item %d is empty", i+1), "remove it"}
		}
		if bad := Value(slot.Index(i), item, tag); bad != nil {
			return bad.within(fmt.Sprintf("item %d", i+1))
		}
	}
	return nil
}

func decodeMap(slot reflect.Value, value any, tag reflect.StructTag) *Mistake {
	items, ok := value.(map[string]any)
	if !ok {
		return Wrong(value, tag, "a map", "write it as lines of key: value")
	}
	slot.Set(reflect.MakeMapWithSize(slot.Type(), len(items)))
	for _, name := range slices.Sorted(maps.Keys(items)) {
		key, item := reflect.New(slot.Type().Key()).Elem(), reflect.New(slot.Type().Elem()).Elem()
		bad := Value(key, name, "")
		if bad == nil && items[name] != nil {
			bad = Value(item, items[name], tag)
		}
		if bad != nil {
			return bad.within(Show(name, false))
		}
		slot.SetMapIndex(key, item)
	}
	return nil
}

func decodeStruct(slot reflect.Value, value any, tag reflect.StructTag) *Mistake {
	fields := map[string]reflect.StructField{}
	for _, f := range reflect.VisibleFields(slot.Type()) {
		if name := Name(f); name != "" && name != "-" {
			fields[name] = f
		}
	}
	known := slices.Sorted(maps.Keys(fields))
	items, ok := value.(map[string]any)
	if !ok {
		return Wrong(value, tag, "a map", "give it keys from: "+strings.Join(known, ", "))
	}
	Defaults(slot.Addr().Interface())
	for _, name := range slices.Sorted(maps.Keys(items)) {
		f, ok := fields[name]
		if !ok {
			closest, _ := spelling.Nearest(name, known)
			return &Mistake{"unknown key " + Show(name, false), "did you mean " + closest + "? The keys are " + strings.Join(known, ", ")}
		}
		if items[name] == nil || items[name] == "" {
			continue
		}
		inner := f.Tag
		if tag.Get("secret") != "" {
			inner += ` secret:"true"`
		}
		if bad := Value(slot.FieldByIndex(f.Index), items[name], inner); bad != nil {
			return bad.within(name)
		}
	}
	return nil
}

// Documents reads each document of YAML text.
func Documents[T any](text string) (documents []T, err error) {
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var document T
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, err
		}
		documents = append(documents, document)
	}
}
