package decode

import (
	"maps"
	"reflect"
	"slices"
	"strings"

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
