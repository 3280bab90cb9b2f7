package settings

import (
	"fmt"
	"reflect"
	"time"

	"gopkg.in/yaml.v3"
)

func applyDefaults(target any) {
	v := reflect.ValueOf(target).Elem()
	for _, f := range reflect.VisibleFields(v.Type()) {
		text, ok := f.Tag.Lookup("default")
		if !ok {
			continue
		}
		field := v.FieldByIndex(f.Index).Addr().Interface()
		var err error
		if d, ok := field.(*Duration); ok {
			d.Duration, err = time.ParseDuration(text)
		} else {
			err = yaml.Unmarshal([]byte(text), field)
		}
		if err != nil {
			panic(fmt.Sprintf("default of %s: %v", f.Name, err))
		}
	}
}
