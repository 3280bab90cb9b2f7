package containerd

import (
	"fmt"
	"path/filepath"
	"slices"

	"pinion/pkg/base/shimlink"
	"pinion/pkg/base/tree"
	"pinion/pkg/host"
	"pinion/pkg/kubernetes/engine/containerd/containerdconfig"
	"pinion/pkg/kubernetes/engine/driver"
	"pinion/pkg/kubernetes/engine/inspect"
)

// AddShim uses a drop-in where containerd 2 imports one, and otherwise edits the handlers where they stand.
func (d Driver) AddShim(h *host.Host, e inspect.Location) (bool, error) {
	files, err := containerdconfig.ReadFiles(h, e)
	if err != nil {
		return false, err
	}
	path := dropInPath(files[0], e)
	if path == "" {
		undone, err := driver.DropIns(h, e).Undo()
		if err != nil {
			return undone, err
		}
		edited, err := d.editInPlace(h, e)
		return undone || edited, err
	}
	version := files[0].Version
	document := map[string]any{"version": version}
	others := slices.DeleteFunc(files, func(f containerdconfig.File) bool { return f.Path == path })
	for _, handler := range containerdconfig.MergeHandlers(others, e) {
		key := slices.Clone(handler.Key)
		key[1] = containerdconfig.SectionOf(version)
		tree.Put(document, key, shimlink.Wrap(handler.Runtime))
		if handler.Table["runtime_type"] == nil {
			tree.Put(document, typeKey(key), containerdconfig.RuncShim)
		}
	}
	return driver.WriteDropIn(h, e, path, document)
}

// dropInPath returns a path that the main file's last pattern for one imports, or "".
func dropInPath(main containerdconfig.File, e inspect.Location) string {
	for _, pattern := range slices.Backward(main.Imports) {
		path := filepath.Join(filepath.Dir(pattern), containerdconfig.DropIn)
		if matches, _ := filepath.Match(pattern, path); matches && !e.ReplacesSections && main.Version >= 2 && filepath.Base(filepath.Dir(path)) != "*" {
			return path
		}
	}
	return ""
}

// typeKey turns the key of a handler's BinaryName into that of its runtime_type. A table for the built-in handler
// replaces it whole in containerd 1.x, so it must name its type.
func typeKey(binaryKey []string) []string {
	return append(slices.Clone(binaryKey[:len(binaryKey)-2]), "runtime_type")
}

func (d Driver) editInPlace(h *host.Host, e inspect.Location) (changed bool, err error) {
	found, err := d.Handlers(h, e)
	if err != nil {
		return false, err
	}
	for _, handler := range slices.DeleteFunc(found, inspect.Handler.Wrapped) {
		data, err := h.ReadOptional(handler.File)
		if err != nil {
			return changed, err
		}
		text := string(data)
		if handler.Key[1] == containerdconfig.SectionOf(2) {
			text = ensureVersion(text)
		}
		if handler.Table["runtime_type"] == nil {
			text, err = setTOML(text, typeKey(handler.Key), containerdconfig.RuncShim)
		}
		if err == nil {
			text, err = setTOML(text, handler.Key, shimlink.Wrap(handler.Runtime))
		}
		if err != nil {
			return changed, fmt.Errorf("%s: %w", handler.File, err)
		}
		if _, err := h.EditFile(handler.File, []byte(text)); err != nil {
			return changed, err
		}
		changed = true
	}
	return changed, nil
}

func (d Driver) RemoveShim(h *host.Host, e inspect.Location) error {
	undone, err := driver.DropIns(h, e).Undo()
	if err != nil {
		return err
	}
	edited, err := undoEdits(h, e)
	if err != nil {
		return err
	}
	return driver.ReloadWithoutShim(h, d, e, undone || edited)
}

func undoEdits(h *host.Host, e inspect.Location) (changed bool, err error) {
	files, err := containerdconfig.ReadFiles(h, e)
	if err != nil {
		return false, err
	}
	for _, file := range files {
		switch restored := unsetTOML(file.Text); restored {
		case file.Text:
			continue
		case "":
			_, err = h.Delete(file.Path)
		default:
			_, err = h.EditFile(file.Path, []byte(restored))
		}
		if changed = true; err != nil {
			return changed, err
		}
	}
	return changed, nil
}
