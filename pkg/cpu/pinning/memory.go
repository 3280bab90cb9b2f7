package pinning

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"pinion/pkg/base/tree"
	"pinion/pkg/cpu/cpuplan"
	"pinion/pkg/cpu/topology"
	"pinion/pkg/host/rendered"
	"pinion/pkg/kubernetes/kubelet"
)

const (
	staticMemory = "Static"
	memoryOwner  = "pinning-memory"
	// usualEviction is kubelet's default for memory.available.
	usualEviction = "100Mi"
)

// memoryManager returns kubelet's settings for the static memory policy. kubelet starts only if reservedMemory adds up to all
// that it reserves, so the terms of that sum are repeated here: a new one then waits for the same drain as the sum.
func (n *node) memoryManager(plan cpuplan.Plan) (map[string]any, error) {
	own, err := kubelet.Beneath(n.Host, overlayName)
	if err != nil {
		return nil, err
	}
	values, totals := map[string]any{"memoryManagerPolicy": staticMemory}, map[string]int64{}
	add := func(name, key, entry, otherwise string) error {
		text := fmt.Sprint(cmp.Or[any](tree.Table(own.Config, key)[entry], otherwise))
		amount, err := resource.ParseQuantity(text)
		if err != nil {
			return fmt.Errorf("cpu_pinning_strict_numa needs an amount such as 500Mi for %s in kubelet's %s, not %s", entry, key, text)
		}
		totals[name] += amount.Value()
		// One threshold in the main file would end the defaults of all the others.
		if key != "evictionHard" || own.ConfigDir != "" || own.Config[key] != nil {
			tree.Put(values, []string{key, entry}, text)
		}
		return nil
	}
	err = add("memory", "evictionHard", "memory.available", usualEviction)
	for _, key := range []string{"kubeReserved", "systemReserved"} {
		err = cmp.Or(err, add("memory", key, "memory", "0"))
		for name := range tree.Table(own.Config, key) {
			if strings.HasPrefix(name, "hugepages-") {
				err = cmp.Or(err, add(name, key, name, "0"))
			}
		}
	}
	values["reservedMemory"] = spread(totals, n.housekeepingMemory(plan))
	return values, err
}

// housekeepingMemory returns the NUMA nodes from which the host's own processes take their memory.
func (n *node) housekeepingMemory(plan cpuplan.Plan) []int {
	// A kernel that shows no NUMA nodes has all its memory on node 0.
	withMemory, _ := topology.ReadList(n.Root, "/sys/devices/system/node/has_memory")
	nodes := withMemory.List()
	if near := slices.DeleteFunc(plan.Housekeeping.Nodes(), func(node int) bool { return !slices.Contains(nodes, node) }); len(near) > 0 {
		return near
	} else if len(nodes) == 0 {
		return []int{0}
	}
	return nodes
}

// spread divides the memory evenly. The first node takes what is left over, and any hugepages, which cannot be divided.
func spread(totals map[string]int64, nodes []int) (reserved []any) {
	share := totals["memory"] / int64(len(nodes)) >> 20 << 20
	for i, node := range nodes {
		limits := map[string]any{}
		for name, amount := range totals {
			switch {
			case name == "memory" && i == 0:
				amount -= share * int64(len(nodes)-1)
			case name == "memory":
				amount = share
			case i > 0:
				continue
			}
			if amount > 0 {
				limits[name] = resource.NewQuantity(amount, resource.BinarySI).String()
			}
		}
		if len(limits) > 0 {
			reserved = append(reserved, map[string]any{"numaNode": node, "limits": limits})
		}
	}
	return reserved
}

// forgetMemoryAtBoot clears the memory manager's record in each boot, which no container outlives. A NUMA node's total can be
// another after a boot, and kubelet does not start on a record of the old one (kubernetes 131253).
func (n *node) forgetMemoryAtBoot(live kubelet.Live) error {
	h := n.As(memoryOwner)
	if policy, _ := live.Setting("memory-manager-policy", "memoryManagerPolicy"); policy != staticMemory {
		_, err := h.Undo()
		return err
	}
	return rendered.Write(h, templates, map[string]string{"/etc/tmpfiles.d/pinion-memory-manager.conf": "memory-manager.conf"}, filepath.Join(live.RootDir(), kubelet.MemoryState))
}
