package shim

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
)

// object is a JSON object whose members stay raw until asked for, so that fields this program has never heard of,
// and numbers too large for a float, come out as they went in.
type object map[string]json.RawMessage

func parseObject(data []byte) (object, error) {
	var o object
	if err := json.Unmarshal(data, &o); err != nil {
		return nil, err
	}
	if o == nil {
		return nil, errors.New("it is null, not an object")
	}
	return o, nil
}

// get decodes a member, and leaves into alone if there is none.
func (o object) get(key string, into any) error {
	raw, ok := o[key]
	if !ok {
		return nil
	}
	if err := json.Unmarshal(raw, into); err != nil {
		return fmt.Errorf("%s: %w", key, err)
	}
	return nil
}

func (o object) set(key string, value any) (err error) {
	o[key], err = encode(value)
	return err
}

// edit lets change alter the object at key, which is created if change puts something in it.
func (o object) edit(key string, change func(object) error) error {
	var child object
	if err := o.get(key, &child); err != nil {
		return err
	}
	existed := child != nil
	if !existed {
		child = object{}
	}
	if err := change(child); err != nil {
		return fmt.Errorf("%s: %w", key, err)
	}
	if !existed && len(child) == 0 {
		return nil
	}
	return o.set(key, child)
}

func encode(value any) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return out.Bytes(), err
}
