// Package protocol implements Ansible's binary-module protocol and Pinion's additions to it.
package protocol

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"

	"pinion/pkg/base/decode"
)

// Spec describes a module to the action plugin and to ansible-doc.
type Spec struct {
	Name        string
	Summary     string
	Description []string
	// Examples is YAML text: a list of tasks. Unset, it is one task with no argument but hosts.
	Examples string
	// Ships lists the binaries that the module may ask for with Call.Binary.
	Ships []string
	// HostsArgument names the argument that lists the hosts whose records the module is sent. Without it, it gets all.
	HostsArgument string
	// BeginsRun has the action plugin forget the records of an earlier playbook of the same command.
	BeginsRun bool
}

// Module is a Spec with its code.
//
// Input and Output are structs. A field with the tags json and doc is an argument or a result; an argument may also
// carry default, choices (comma-separated) and required:"true". Any other field is the run record of its type, as
// package records declares it. A record of Input must exist, unless it is a pointer or carries optional:"true".
// A record of Output is a pointer, a slice or a map, and is written unless it is nil.
type Module struct {
	Spec
	Input  reflect.Type
	Output reflect.Type
	run    func(*Call, map[string]any) (map[string]json.RawMessage, error)
}

// None is the Input or Output of a module that has none.
type None struct{}

// Define makes a module from a function. Its output counts also when it fails.
func Define[In, Out any](spec Spec, run func(*Call, In) (Out, error)) Module {
	return Module{
		Spec:   spec,
		Input:  reflect.TypeFor[In](),
		Output: reflect.TypeFor[Out](),
		run: func(call *Call, given map[string]any) (map[string]json.RawMessage, error) {
			var in In
			if err := decode.Arguments(given, &in).Err(); err != nil {
				return nil, fmt.Errorf("%s: %w", spec.Name, err)
			}
			if err := call.readRecords(reflect.ValueOf(&in).Elem()); err != nil {
				return nil, err
			}
			out, err := run(call, in)
			results, encodeErr := call.splitOutput(reflect.ValueOf(&out).Elem())
			return results, errors.Join(err, encodeErr)
		},
	}
}

// Set is the modules of one binary.
type Set []Module
