package decode

import (
	"fmt"
	"reflect"
	"strings"
)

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
	for _, f := range reflect.VisibleFields(v.Type()) {
		if text := DefaultText(f.Tag); text != "" {
			if bad := Value(v.FieldByIndex(f.Index), text, f.Tag); bad != nil {
				panic(fmt.Sprintf("the default of %s: %s", f.Name, bad.Message))
			}
		}
	}
}
