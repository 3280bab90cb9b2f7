// Package protocol implements Ansible's binary-module protocol and Pinion's additions to it.
package protocol

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
)

// Spec describes a module to the action plugin and to ansible-doc.
type Spec struct {
	Name        string
	Summary     string
	Description []string
	// Examples is YAML text: a list of tasks.
	Examples string
	// Reads lists the run records that the action plugin sends, such as host/settings.
	Reads []string
	// Ships lists the binaries that the module may ask for with Call.Binary.
	Ships []string
}

// Module is a Spec with its code.
//
// Args and Result are structs. Their fields carry the tags json and doc; a field of Args may also carry
// default, choices (comma-separated) and required:"true".
type Module struct {
	Spec
	Args   reflect.Type
	Result reflect.Type
	run    func(*Call, map[string]any) (any, error)
}

// None is the Args or Result of a module that has none.
type None struct{}

// Define makes a module from a function. The result is reported also when the function fails.
func Define[A, R any](spec Spec, run func(*Call, A) (R, error)) Module {
	return Module{
		Spec:   spec,
		Args:   reflect.TypeFor[A](),
		Result: reflect.TypeFor[R](),
		run: func(call *Call, given map[string]any) (any, error) {
			var args A
			if err := decodeArgs(given, &args); err != nil {
				return nil, fmt.Errorf("%s: %w", spec.Name, err)
			}
			return run(call, args)
		},
	}
}

// Set is the modules of one binary, by name.
type Set map[string]Module

// Add puts a module in the set.
func (s Set) Add(m Module) { s[m.Name] = m }

// Names returns the modules' names, sorted.
func (s Set) Names() []string { return slices.Sorted(maps.Keys(s)) }
