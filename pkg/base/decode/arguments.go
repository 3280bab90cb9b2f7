package decode

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"pinion/pkg/base/problem"
)

// Arguments fills the struct behind into from a module's arguments, and reports all problems together.
// A field tagged required:"true" must be given, and one without a json tag is left alone.
func Arguments(given map[string]any, into any) (problems problem.List) {
	Defaults(into)
	target := reflect.ValueOf(into).Elem()
	var known []string
	for _, field := range reflect.VisibleFields(target.Type()) {
		name := Name(field)
		if name == "" {
			continue
		}
		known = append(known, name)
		if given[name] == nil {
			if field.Tag.Get("required") == "true" {
				problems.Add(name, "set it", "this argument is required")
			}
		} else if bad := Value(target.FieldByIndex(field.Index), given[name], field.Tag); bad != nil {
			problems.Add(name, bad.Fix, "%s", bad.Message)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if !slices.Contains(known, name) {
			problems.Add(name, "use only these: ["+strings.Join(known, ", ")+"]", "unknown argument")
		}
	}
	return problems
}

// Name is what a field is called in JSON.
func Name(f reflect.StructField) string {
	name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
	return name
}

// DefaultText drops the quotes that YAML needs around some text.
func DefaultText(tag reflect.StructTag) string { return strings.Trim(tag.Get("default"), "'") }

// Choices lists the allowed values, if the tag limits them.
func Choices(tag reflect.StructTag) []string {
	return strings.FieldsFunc(tag.Get("choices"), func(r rune) bool { return r == ',' })
}

// Defaults sets each field of a struct that has a default tag. A bad tag is a programming error.
func Defaults(target any) {
	v := reflect.ValueOf(target).Elem()
	fields, known := withDefaults.Load(v.Type())
	if !known {
		fields = slices.DeleteFunc(reflect.VisibleFields(v.Type()), func(f reflect.StructField) bool { return DefaultText(f.Tag) == "" })
		withDefaults.Store(v.Type(), fields)
	}
	for _, f := range fields.([]reflect.StructField) {
		if bad := Value(v.FieldByIndex(f.Index), DefaultText(f.Tag), f.Tag); bad != nil {
			panic(fmt.Sprintf("the default of %s: %s", f.Name, bad.Message))
		}
	}
}

// withDefaults has those fields by type, since a fleet's settings ask for the same ones for each host.
var withDefaults sync.Map
