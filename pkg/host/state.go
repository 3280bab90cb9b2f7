package host

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"pinion/pkg/base/names"
)

// stateFormat is the version of every file that SaveState writes.
const stateFormat = 1

// OriginState is stored before Pinion first changes a host that is not a node yet.
const OriginState = "origin"

type stateFile[T any] struct {
	Format int `json:"format"`
	Data   T   `json:"data"`
}

func statePath(name string) string { return filepath.Join(names.StateDir, name+".json") }

// Built reports whether Pinion made the host a node, or began to.
func (h *Host) Built() bool { return h.Exists(statePath(OriginState)) }

// LoadState reads what SaveState stored under name, and reports whether there was anything.
func (h *Host) LoadState(name string, into any) (bool, error) {
	path := statePath(name)
	raw, err := h.ReadOptional(path)
	if raw == nil || err != nil {
		return false, err
	}
	var file stateFile[json.RawMessage]
	if err := json.Unmarshal(raw, &file); err != nil {
		return false, fmt.Errorf("%s is damaged: %w", path, err)
	}
	if file.Format != stateFormat {
		return false, fmt.Errorf("%s has format %d and this Pinion reads format %d: use the release that wrote it, or a later one", path, file.Format, stateFormat)
	}
	if err := json.Unmarshal(file.Data, into); err != nil {
		return false, fmt.Errorf("%s is damaged: %w", path, err)
	}
	return true, nil
}

// SaveState stores Pinion's own bookkeeping under /var/lib/pinion. It is not reported as a change,
// and check mode stores nothing.
func (h *Host) SaveState(name string, value any) error {
	raw, err := json.MarshalIndent(stateFile[any]{Format: stateFormat, Data: value}, "", "  ")
	if err != nil {
		return err
	}
	raw = append(raw, '\n')
	if h.Log.Check {
		h.shared.planned.Store(statePath(name), raw)
		return nil
	}
	target := h.Path(statePath(name))
	if current, _ := os.ReadFile(target); bytes.Equal(current, raw) {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(target), 0o755); err != nil {
		return err
	}
	return replace(target, bytes.NewReader(raw), 0o600)
}

// DropState forgets what SaveState stored under name.
func (h *Host) DropState(name string) error {
	if h.Log.Check {
		h.shared.planned.Store(statePath(name), nil)
		return nil
	}
	if err := os.Remove(h.Path(statePath(name))); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
