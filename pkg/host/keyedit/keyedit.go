// Package keyedit sets single keys in a JSON or YAML file that others edit too, and can take exactly those back.
package keyedit

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"slices"

	"gopkg.in/yaml.v3"

	"pinion/pkg/host"
)

// displaced is what stood at one key before Pinion set it.
type displaced struct {
	Key     []string `json:"key"`
	Present bool     `json:"present"`
	Value   any      `json:"value,omitempty"`
}

type record struct {
	Path    string      `json:"path"`
	Created bool        `json:"created,omitempty"`
	Keys    []displaced `json:"keys"`
}

// Set makes the file at path hold values, merged map by map, and reports whether it changed.
// Keys that an earlier call with this name set, and this one does not, get their old values back; nil undoes all.
// A file whose name ends in .json is written as JSON.
func Set(h *host.Host, name, path string, values map[string]any) (bool, error) {
	stateName := "edits/" + name
	var old record
	known, err := h.LoadState(stateName, &old)
	if err != nil || !known && len(values) == 0 {
		return false, err
	}
	if known && old.Path != path {
		if _, err := Set(h, name, old.Path, nil); err != nil {
			return false, err
		}
		return Set(h, name, path, values)
	}
	text, err := h.ReadOptional(path)
	if err != nil {
		return false, err
	}
	doc, err := parse(path, text)
	if err != nil {
		return false, fmt.Errorf("%s cannot be edited: %w", path, err)
	}
	root, before := doc.Content[0], plain(doc)
	leaving := slices.DeleteFunc(slices.Clone(old.Keys), func(d displaced) bool { return wanted(values, d.Key) })
	for _, d := range slices.Backward(leaving) {
		if err := restore(root, d); err != nil {
			return false, err
		}
	}
	next := record{Path: path, Created: old.Created || text == nil}
	if err := merge(root, nil, values, &next, old.Keys); err != nil {
		return false, err
	}
	// Keys on their way out stay on record until the file is written.
	both := next
	both.Keys = slices.Concat(next.Keys, leaving)
	changed := !reflect.DeepEqual(before, plain(doc))
	if changed {
		if err := h.SaveState(stateName, both); err != nil {
			return false, err
		}
		if err := store(h, path, doc, next.Created); err != nil {
			return false, err
		}
	}
	if len(values) == 0 {
		return changed, h.DropState(stateName)
	}
	return changed, h.SaveState(stateName, next)
}

func parse(path string, text []byte) (*yaml.Node, error) {
	if filepath.Ext(path) == ".json" && len(bytes.TrimSpace(text)) > 0 {
		// JSON may be indented with tabs, which YAML forbids.
		var compact bytes.Buffer
		if err := json.Compact(&compact, text); err != nil {
			return nil, err
		}
		text = bytes.ReplaceAll(compact.Bytes(), []byte(`\/`), []byte("/"))
	}
	var doc yaml.Node
	if err := yaml.Unmarshal(text, &doc); err != nil {
		return nil, err
	}
	if len(doc.Content) == 0 {
		return &yaml.Node{Kind: yaml.DocumentNode, Content: []*yaml.Node{{Kind: yaml.MappingNode}}}, nil
	}
	if doc.Content[0].Kind != yaml.MappingNode {
		return nil, fmt.Errorf("it does not hold a map")
	}
	return &doc, doc.Decode(new(any))
}

func plain(node *yaml.Node) (value any) {
	_ = node.Decode(&value) // parse has decoded the same nodes.
	return value
}

// wanted reports whether values still sets key.
func wanted(values map[string]any, key []string) bool {
	value, ok := values[key[0]]
	if inner, isMap := asMap(value); ok && len(key) > 1 {
		return isMap && wanted(inner, key[1:])
	}
	return ok
}

func asMap(value any) (map[string]any, bool) {
	if texts, ok := value.(map[string]string); ok {
		values := map[string]any{}
		for key, text := range texts {
			values[key] = text
		}
		return values, true
	}
	values, ok := value.(map[string]any)
	return values, ok
}

// find returns the index of key's value in a mapping's content, or -1.
func find(mapping *yaml.Node, key string) int {
	for i := 0; mapping.Kind == yaml.MappingNode && i < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == key {
			return i + 1
		}
	}
	return -1
}

func restore(mapping *yaml.Node, d displaced) error {
	at := -1
	for depth, key := range d.Key {
		if depth > 0 {
			mapping = mapping.Content[at]
		}
		if at = find(mapping, key); at < 0 {
			return nil
		}
	}
	switch node := mapping.Content[at]; {
	case node.Kind == yaml.MappingNode && len(node.Content) > 0:
		// A map that Pinion created stays while it holds someone else's keys.
	case d.Present:
		return node.Encode(d.Value)
	default:
		mapping.Content = slices.Delete(mapping.Content, at-1, at+1)
	}
	return nil
}

func merge(mapping *yaml.Node, prefix []string, values map[string]any, next *record, old []displaced) error {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		d := displaced{Key: append(slices.Clone(prefix), name)}
		at := find(mapping, name)
		if d.Present = at >= 0; d.Present {
			d.Value = plain(mapping.Content[at])
		} else {
			mapping.Content = append(mapping.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: name}, &yaml.Node{})
			at = len(mapping.Content) - 1
		}
		node := mapping.Content[at]
		inner, isMap := asMap(values[name])
		if i := slices.IndexFunc(old, func(o displaced) bool { return slices.Equal(o.Key, d.Key) }); i >= 0 {
			next.Keys = append(next.Keys, old[i])
		} else if !isMap || node.Kind != yaml.MappingNode {
			next.Keys = append(next.Keys, d)
		}
		var err error
		if isMap {
			if node.Kind != yaml.MappingNode {
				*node = yaml.Node{Kind: yaml.MappingNode}
			}
			err = merge(node, d.Key, inner, next, old)
		} else {
			err = node.Encode(values[name])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func store(h *host.Host, path string, doc *yaml.Node, created bool) (err error) {
	if created && len(doc.Content[0].Content) == 0 {
		_, err = h.Delete(path)
		return err
	}
	var out bytes.Buffer
	if filepath.Ext(path) == ".json" {
		encoder := json.NewEncoder(&out)
		encoder.SetEscapeHTML(false)
		encoder.SetIndent("", "  ")
		err = encoder.Encode(plain(doc))
	} else {
		encoder := yaml.NewEncoder(&out)
		encoder.SetIndent(2)
		err = encoder.Encode(doc)
	}
	if err == nil {
		_, err = h.EditFile(path, out.Bytes())
	}
	return err
}

// KeepOthers makes the items that others have since added to a list part of the value that the list gets back. own has,
// for each top-level key that Set has given a list, the items that are Pinion's.
func KeepOthers(h *host.Host, name string, own map[string][]string) error {
	var r record
	if known, err := h.LoadState("edits/"+name, &r); !known {
		return err
	}
	doc, err := parse(r.Path, []byte(h.Text(r.Path)))
	if err != nil {
		return nil //nolint:nilerr // Set reports a file that does not parse.
	}
	values, _ := plain(doc).(map[string]any)
	for i := range r.Keys {
		d := &r.Keys[i]
		ours, isList := own[d.Key[0]]
		if !isList || len(d.Key) > 1 {
			continue
		}
		original, _ := d.Value.([]any)
		items, _ := values[d.Key[0]].([]any)
		for _, item := range items {
			if text, ok := item.(string); ok && !slices.Contains(ours, text) && !slices.Contains(original, item) {
				original = append(original, item)
				d.Present, d.Value = true, original
			}
		}
	}
	return h.SaveState("edits/"+name, r)
}
