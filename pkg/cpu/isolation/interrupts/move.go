package interrupts

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2"

	"pinion/pkg/base/cpulist"
	"pinion/pkg/cpu/cpuplan"
	"pinion/pkg/cpu/topology"
)

// RecordPath holds the CPUs that each moved interrupt had. Like the affinities, it lasts until the next boot.
const RecordPath = "/run/pinion-interrupts.json"

// record maps an interrupt's number to its CPUs from before Pinion.
type record map[int]cpulist.Set

// Move takes the pools out of every interrupt's affinity. The kernel refuses that for those that it manages itself,
// which is no error: OnPools finds the ones that stay.
func Move(root string, plan cpuplan.Plan) error {
	if !Own(root) {
		return nil
	}
	pools, straying := plan.Isolated(), map[entry]cpulist.Set{}
	for _, irq := range list(root) {
		if cpus, err := irq.cpus(allowedFile); err == nil && cpus.Overlaps(pools) {
			straying[irq] = cpus
		}
	}
	if len(straying) == 0 {
		return nil
	}
	// The pools matter more than the way back, so the move is made even where its record cannot be.
	err := remember(root, straying)
	for irq, cpus := range straying {
		// A CPU has room for about 200 interrupts, so the nearest ones may be full.
		if irq.allow(nearest(cpus, plan)) != nil {
			_ = irq.allow(plan.Housekeeping.CPUs())
		}
	}
	return err
}

// nearest keeps what it can of an affinity: its housekeeping CPUs, or else those of its NUMA nodes.
func nearest(cpus cpulist.Set, plan cpuplan.Plan) cpulist.Set {
	if kept := cpus.Intersection(plan.Housekeeping.CPUs()); !kept.IsEmpty() {
		return kept
	}
	nodes := plan.Cores().Touching(cpus).Nodes()
	if local := plan.Housekeeping.Where(func(core topology.Core) bool { return slices.Contains(nodes, core.Node) }); len(local) > 0 {
		return local.CPUs()
	}
	return plan.Housekeeping.CPUs()
}

func load(root string) (record, error) {
	before := record{}
	data, err := os.ReadFile(filepath.Join(root, RecordPath))
	if err == nil {
		err = json.Unmarshal(data, &before)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s: %w; remove the file", RecordPath, err)
	}
	return before, nil
}

func remember(root string, straying map[entry]cpulist.Set) error {
	before, err := load(root)
	if err != nil {
		return err
	}
	count := len(before)
	for irq, cpus := range straying {
		if _, known := before[irq.number]; !known {
			before[irq.number] = cpus
		}
	}
	if len(before) == count {
		return nil
	}
	data, err := json.Marshal(before)
	if err != nil {
		return err
	}
	return renameio.WriteFile(filepath.Join(root, RecordPath), data, 0o644)
}

// Restore gives each interrupt that Move has moved in this boot the CPUs that it had before.
func Restore(root string) error {
	before, err := load(root)
	if err != nil {
		return err
	}
	for _, irq := range list(root) {
		if cpus, moved := before[irq.number]; moved && Own(root) {
			_ = irq.allow(cpus) // One that the kernel manages never moved.
		}
	}
	return os.RemoveAll(filepath.Join(root, RecordPath))
}
