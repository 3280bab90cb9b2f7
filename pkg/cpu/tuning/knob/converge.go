package knob

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"

	"pinion/pkg/base/change"
)

// RecordDir is in memory, like the values that its records restore.
const RecordDir = "/run/pinion-tuning"

// record is what one owner has found in this boot.
type record struct {
	Version int `json:"version"`
	// Found has each knob with the value that it had before.
	Found []Knob `json:"found"`
}

// Outcome says which knobs are not as wanted.
type Outcome struct {
	// Lacking names those that this kernel does not have, or on which the value is not safe.
	Lacking []string
	// Differing describes those that it has with another value.
	Differing []string
}

// Converge gives the knobs their values, and puts back the old value of any that the same owner set before and no longer wants.
// Without insist it leaves alone a knob that it has set once in this boot, so that it fights nobody.
func (m *Kernel) Converge(log *change.Log, owner string, knobs []Knob, insist bool) (o Outcome, err error) {
	path := filepath.Join(m.Root, RecordDir, owner+".json")
	if _, err := os.Stat(path); err != nil && len(knobs) == 0 {
		return o, nil
	}
	if !log.Check {
		// The lock keeps the agent and a run from each other.
		lock := flock.New(filepath.Dir(path), flock.SetFlag(os.O_RDONLY))
		if err := errors.Join(os.MkdirAll(lock.Path(), 0o755), lock.Lock()); err != nil {
			return o, err
		}
		defer func() { _ = lock.Close() }()
	}
	before, err := load(path)
	if err != nil {
		return o, err
	}
	known, wanted := map[string]bool{}, map[string]bool{}
	for _, k := range before {
		known[k.Name()] = true
	}
	found, settable := slices.Clone(before), []Knob(nil)
	for _, k := range knobs {
		have, err := m.read(k)
		switch {
		case err != nil:
			o.Lacking = append(o.Lacking, k.Name())
		case k.Since != "" && !m.isAtLeast(k.Since):
			o.Lacking = append(o.Lacking, fmt.Sprintf("%s=%s (safe from Linux %s)", k.Name(), k.Value, k.Since))
		default:
			if wanted[k.Name()], settable = true, append(settable, k); !known[k.Name()] {
				found = append(found, Knob{Path: k.Path, Thread: k.Thread, Mask: k.Mask, Value: have})
			}
		}
	}
	// The old values go on record before they are lost, and leave it after they are back.
	if len(found) > len(before) && !log.Check {
		if err := save(path, found); err != nil {
			return o, err
		}
	}
	for _, k := range settable {
		if fault := m.set(log, k, insist || !known[k.Name()]); fault != "" {
			o.Differing = append(o.Differing, fault)
		}
	}
	kept := slices.DeleteFunc(slices.Clone(found), func(k Knob) bool { return !wanted[k.Name()] && m.set(log, k, true) == "" })
	if len(kept) == len(found) || log.Check {
		return o, nil
	}
	return o, save(path, kept)
}

// set reads the value back, and says how it differs. A value that the kernel refuses is no change.
func (m *Kernel) set(log *change.Log, k Knob, write bool) (fault string) {
	have, err := m.read(k)
	if err != nil || k.is(have) {
		return ""
	}
	if write && !log.Check {
		err = m.write(k)
		have, _ = m.read(k) // It could be read a moment ago.
	}
	switch {
	case write && log.Check || k.is(have):
		log.Note("set %s to %s", k.Name(), k.Value)
		return ""
	case err != nil:
		return fmt.Sprintf("%s is %s, and the kernel refuses %s: %v", k.Name(), have, k.Value, err)
	}
	return fmt.Sprintf("%s is %s, not %s", k.Name(), have, k.Value)
}

func load(path string) ([]Knob, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var r record
	if err == nil && (json.Unmarshal(data, &r) != nil || r.Version != 1) {
		err = fmt.Errorf("%s is damaged, or a later Pinion's; a reboot clears it", path)
	}
	return r.Found, err
}

func save(path string, found []Knob) error {
	if len(found) == 0 {
		return os.Remove(path)
	}
	data, _ := json.Marshal(record{1, found}) // It holds only texts.
	return renameio.WriteFile(path, data, 0o644)
}
