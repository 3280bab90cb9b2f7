package keyedit

import (
	"slices"

	"pinion/pkg/host"
)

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
