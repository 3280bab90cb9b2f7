package profile

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"pinion/pkg/base/change"
	"pinion/pkg/base/cpulist"
	"pinion/pkg/base/kernelargs"
	"pinion/pkg/base/names"
	"pinion/pkg/cpu/tuning/knob"
)

const (
	// Path is where a tuned node keeps its Wanted, and Version is that file's format.
	Path    = names.ConfigDir + "/tuning.json"
	Version = 1
)

// Wanted is all that one node is to have. The agent sets it in each boot.
type Wanted struct {
	Version int             `json:"version"`
	Args    kernelargs.Line `json:"args,omitempty"`
	Knobs   []knob.Knob     `json:"knobs,omitempty"`
	// WhileHeld has, by CPU, the knobs that it has only while a container holds its core.
	WhileHeld map[int][]knob.Knob `json:"whileHeld,omitempty"`
}

// Load reads a node's, which is empty where it has none.
func Load(root string) (w Wanted, err error) {
	data, err := os.ReadFile(filepath.Join(root, Path))
	if errors.Is(err, fs.ErrNotExist) {
		return w, nil
	}
	if err == nil && (json.Unmarshal(data, &w) != nil || w.Version != Version) {
		err = fmt.Errorf("%s is damaged, or a later Pinion's", Path)
	}
	return w, err
}

// Set brings the kernel to the knobs that do not depend on holders.
func (w Wanted) Set(m *knob.Kernel, log *change.Log, insist bool) (knob.Outcome, error) {
	return m.Converge(log, "profile", w.Knobs, insist)
}

// Follow brings it to those of the CPUs that are held.
func (w Wanted) Follow(m *knob.Kernel, log *change.Log, held cpulist.Set) (knob.Outcome, error) {
	var knobs []knob.Knob
	for _, cpu := range held.List() {
		knobs = slices.Concat(knobs, w.WhileHeld[cpu])
	}
	return m.Converge(log, "held", knobs, false)
}
