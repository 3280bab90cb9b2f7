package protocol

import (
	"encoding/json"
	"fmt"
	"reflect"

	"pinion/pkg/lifecycle/records"
)

// recordFields returns the fields of a module's input or output that hold run records.
// It panics on a mistake in a module's definition, which no build of the collection gets past.
func recordFields(t reflect.Type) (fields []reflect.StructField) {
	for _, field := range reflect.VisibleFields(t) {
		if field.Anonymous || field.Tag.Get("json") != "" {
			continue
		}
		if records.Key(field.Type) == "" {
			panic(fmt.Sprintf("%s.%s has no json tag, and %s is no declared record", t, field.Name, field.Type))
		}
		fields = append(fields, field)
	}
	return fields
}

// RecordKeys lists the run records in a module's input or output.
func RecordKeys(t reflect.Type) []string {
	keys := []string{}
	for _, field := range recordFields(t) {
		keys = append(keys, records.Key(field.Type))
	}
	return keys
}

// MissingRecord is the error for a record that no earlier task has written.
func MissingRecord[T any]() error { return missingRecord(records.Key(reflect.TypeFor[T]())) }

func missingRecord(key string) error {
	return fmt.Errorf("the run record %s is missing: run this from a Pinion playbook, or import pinion.cluster.prepare first", key)
}

func (c *Call) readRecords(input reflect.Value) error {
	for _, field := range recordFields(input.Type()) {
		key := records.Key(field.Type)
		if raw, sent := c.in.Records[key]; sent {
			if err := json.Unmarshal(raw, input.FieldByIndex(field.Index).Addr().Interface()); err != nil {
				return fmt.Errorf("reading the run record %s: %w", key, err)
			}
		} else if field.Type.Kind() != reflect.Pointer && field.Tag.Get("optional") != "true" {
			return missingRecord(key)
		}
	}
	return nil
}

// splitOutput takes the records out of a module's output, and returns the results that Ansible may show.
func (c *Call) splitOutput(output reflect.Value) (results map[string]json.RawMessage, err error) {
	fields := recordFields(output.Type())
	for _, field := range fields {
		if value := output.FieldByIndex(field.Index); !value.IsNil() {
			c.saved[records.Key(field.Type)] = value.Interface()
			value.SetZero()
		}
	}
	raw, err := json.Marshal(output.Interface())
	if err == nil {
		err = json.Unmarshal(raw, &results)
	}
	for _, field := range fields {
		delete(results, field.Name)
	}
	return results, err
}
