// Package cniconf reads CNI configs, picks a host's default network and builds the config that puts Multus in front of it.
// It touches no files.
package cniconf

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
)

// The plugin types of Multus's two modes.
const (
	ThinPlugin  = "multus"
	ThickPlugin = "multus-shim"
)

// Config is a CNI config or config list. It is a map because plugins add keys of their own, which must all survive.
type Config map[string]any

// Parse reads a config or a config list. Numbers keep their digits.
func Parse(data []byte) (Config, error) {
	c, err := ParseObject(data)
	if err != nil {
		return nil, err
	}
	plugins := c.Plugins()
	if len(plugins) == 0 || slices.ContainsFunc(plugins, func(p Config) bool { return p.Text("type") == "" }) {
		return nil, errors.New(`it needs a "type", or "plugins" that each have one`)
	}
	return c, nil
}

// ParseObject reads any JSON object, such as a part of a config.
func ParseObject(data []byte) (Config, error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	var c Config
	if err := decoder.Decode(&c); err != nil {
		return nil, fmt.Errorf("it is not a JSON object: %w", err)
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return nil, errors.New("text follows the JSON object")
	}
	return c, nil
}

// Text returns a key's value if that is a string.
func (c Config) Text(key string) string {
	text, _ := c[key].(string)
	return text
}

// Object returns a key's value if that is an object.
func (c Config) Object(key string) Config { return asConfig(c[key]) }

// Objects returns the items of a key's list. An item that is no object is nil.
func (c Config) Objects(key string) []Config {
	list, _ := c[key].([]any)
	objects := make([]Config, len(list))
	for i, item := range list {
		objects[i] = asConfig(item)
	}
	return objects
}

func asConfig(value any) Config {
	if c, ok := value.(Config); ok {
		return c
	}
	object, _ := value.(map[string]any)
	return object
}

// Plugins returns the plugins of a list, or else the config itself.
func (c Config) Plugins() []Config {
	if _, isList := c["plugins"]; isList {
		return c.Objects("plugins")
	}
	return []Config{c}
}

// Runs reports whether one of the config's plugins is of this type.
func (c Config) Runs(plugin string) bool {
	return slices.ContainsFunc(c.Plugins(), func(p Config) bool { return p.Text("type") == plugin })
}

// Version is the config's cniVersion.
func (c Config) Version() string { return c.Text("cniVersion") }

// Multus returns the config's Multus plugin, or nil if it has none.
func (c Config) Multus() Config {
	for _, p := range c.Plugins() {
		if kind := p.Text("type"); kind == ThinPlugin || kind == ThickPlugin {
			return p
		}
	}
	return nil
}

// Nested reports whether this is a Multus config that delegates to Multus again.
func (c Config) Nested() bool {
	return slices.ContainsFunc(c.Multus().Objects("delegates"), func(d Config) bool { return d.Multus() != nil })
}

// Capabilities returns what any of the plugins asks the engine for, such as portMappings.
func (c Config) Capabilities() map[string]bool {
	all := map[string]bool{}
	for _, p := range c.Plugins() {
		for name, on := range p.Object("capabilities") {
			if on == true {
				all[name] = true
			}
		}
	}
	return all
}
