package settings

import (
	"fmt"
	"reflect"
	"strings"
	"sync"
)

// Scopes within which hosts must agree on a variable.
const (
	ScopeHost    = "host"
	ScopeEngine  = "engine"
	ScopeCluster = "cluster"
	ScopeRun     = "run"
)

// Variable is one row of the table.
type Variable struct {
	Name string
	// Section is the name of the struct that declares it.
	Section string
	Doc     string
	// Default is the value as one would type it, or empty for the type's zero value.
	Default string
	Scope   string
	Choices []string
	Secret  bool
	Type    reflect.Type

	field reflect.StructField
}

// Variables returns the table: Host's variables, then Run's, as they are declared.
func Variables() []Variable { return table() }

var table = sync.OnceValue(func() (rows []Variable) {
	for _, owner := range []reflect.Type{reflect.TypeFor[Host](), reflect.TypeFor[Run]()} {
		for _, f := range reflect.VisibleFields(owner) {
			if f.Tag.Get("doc") == "" {
				continue
			}
			row := Variable{
				Name: jsonName(f), Section: owner.Name(), Doc: f.Tag.Get("doc"), Default: defaultText(f.Tag),
				Scope: f.Tag.Get("scope"), Choices: choices(f.Tag), Secret: f.Tag.Get("secret") != "", Type: f.Type, field: f,
			}
			if len(f.Index) > 1 {
				row.Section = owner.Field(f.Index[0]).Name
			}
			switch {
			case owner == reflect.TypeFor[Run]():
				row.Scope = ScopeRun
			case row.Scope == "":
				row.Scope = ScopeHost
			}
			rows = append(rows, row)
		}
	}
	return rows
})

// in returns the variable's field among one host's settings.
func (v Variable) in(h *Host, run *Run) reflect.Value {
	if v.Scope == ScopeRun {
		return reflect.ValueOf(run).Elem().FieldByIndex(v.field.Index)
	}
	return reflect.ValueOf(h).Elem().FieldByIndex(v.field.Index)
}

func jsonName(f reflect.StructField) string {
	name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
	return name
}

// defaultText drops the quotes that YAML needs around some text.
func defaultText(tag reflect.StructTag) string { return strings.Trim(tag.Get("default"), "'") }

func choices(tag reflect.StructTag) []string {
	return strings.FieldsFunc(tag.Get("choices"), func(r rune) bool { return r == ',' })
}

// applyDefaults sets each field of a struct that has a default tag. A bad tag is a programming error.
func applyDefaults(target any) {
	v := reflect.ValueOf(target).Elem()
	for _, f := range reflect.VisibleFields(v.Type()) {
		if text := defaultText(f.Tag); text != "" {
			if bad := decode(v.FieldByIndex(f.Index), text, f.Tag); bad != nil {
				panic(fmt.Sprintf("the default of %s: %s", f.Name, bad.message))
			}
		}
	}
}
