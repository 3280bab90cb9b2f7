package records

import "reflect"

type record struct {
	of          reflect.Type
	scope, name string
}

// ofRun declares a record of which a run has one, and ofHost one of which each host has its own.
func ofRun[T any](name string) record  { return record{reflect.TypeFor[T](), "run", name} }
func ofHost[T any](name string) record { return record{reflect.TypeFor[T](), "host", name} }

// Key returns the name by which the action plugin knows the record of a type, or "" if none is declared.
// For a host's record T, host/NAME is that of the task's host, and map[string]T is all/NAME: several hosts' by name.
func Key(t reflect.Type) string {
	several := t.Kind() == reflect.Map && t.Name() == ""
	if several {
		t = t.Elem()
	}
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	for _, r := range declared {
		switch {
		case r.of == t && !several:
			return r.scope + "/" + r.name
		case r.of == t && r.scope == "host":
			return "all/" + r.name
		}
	}
	return ""
}
