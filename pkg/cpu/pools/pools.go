// Package pools defines the pool file: the one thing that the playbooks, the agent and the runtime shim share.
//
// The shim reads it for every container, so this package imports nothing that is slow to start.
package pools

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"pinion/pkg/cpu/cpuplan"
	"pinion/pkg/cpu/topology"
)

const (
	// Version is the pool file's format.
	Version = 1
	// Path is where a node keeps its pool file.
	Path = "/etc/pinion/pools.json"
	// MarkerDir holds one empty directory per grant. It is on disk because kubelet replays grants after a reboot.
	MarkerDir = "/var/lib/pinion/markers"
	// MarkerMountDir is where a container sees its markers. No usual volume covers it.
	MarkerMountDir = "/.pinion"
	// WithdrawnPath exists while the agent finds the isolation broken, and says why. kubelet goes on giving out CPUs then.
	WithdrawnPath = "/run/pinion-agent/withdrawn"
	// SharedMarker names the marker that grants the shared pool.
	SharedMarker = "shared"
	// SharedSlots is how many containers may use the shared pool at once.
	SharedSlots = 256
)

// The variables that tell a container what it was given. They inform, and grant nothing.
const (
	EnvCPUs      = "PINION_CPUS"
	EnvExclusive = "PINION_EXCLUSIVE_CPUS"
	EnvShared    = "PINION_SHARED_CPUS"
)

// File is the pool file.
type File struct {
	Version int `json:"version"`
	// PassThrough makes the shim change nothing. A missing file cannot mean that: it must fail closed.
	PassThrough bool `json:"passThrough,omitempty"`
	cpuplan.Plan
	// Markers is MarkerDir with its links resolved, as engines pass mount sources to the runtime.
	Markers string `json:"markers,omitempty"`
	// LocalMemory lists the NUMA nodes to which a pinned container's memory may be bound. Empty binds nothing.
	LocalMemory []int `json:"localMemory,omitempty"`
	// ByKubelet says that kubelet's static policy gives out the exclusive CPUs, and that no marker does.
	ByKubelet bool `json:"byKubelet,omitempty"`
	// CMK gives containers CMK's variables and its isolate command.
	CMK bool `json:"cmk,omitempty"`
}

// ID is a core's device id and the name of its marker. It spells out the CPUs, so that a grant which kubelet
// replays after the pools have changed can never mean another core.
func ID(c topology.Core) string {
	return "cpus-" + strings.ReplaceAll(c.CPUs.String(), ",", "_")
}

// MarkerNames lists the markers that the pools need.
func (f *File) MarkerNames() []string {
	if f.ByKubelet {
		return nil
	}
	var markers []string
	for _, core := range f.Exclusive {
		markers = append(markers, ID(core))
	}
	if len(f.Shared) > 0 {
		markers = append(markers, SharedMarker)
	}
	return markers
}

// Load reads and validates a pool file.
func Load(path string) (*File, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("read the pool file: %w", err)
	}
	var f File
	if err = json.Unmarshal(data, &f); err == nil {
		err = f.Validate()
	}
	if err != nil {
		return nil, fmt.Errorf("pool file %s: %w", path, err)
	}
	return &f, nil
}

// Validate refuses a file under which a container could end up unpinned, or two on one exclusive core.
func (f *File) Validate() error {
	switch {
	case f.Version != Version:
		return fmt.Errorf("format version is %d, and this program reads %d", f.Version, Version)
	case f.PassThrough:
		return nil
	case len(f.Housekeeping) == 0:
		return errors.New("the housekeeping pool is empty")
	case !filepath.IsAbs(f.Markers):
		return fmt.Errorf("the marker directory %q is not an absolute path", f.Markers)
	}
	threads := 0
	for _, core := range f.Cores() {
		if core.CPUs.IsEmpty() {
			return errors.New("a core has no CPUs")
		}
		threads += core.CPUs.Size()
	}
	if f.Cores().CPUs().Size() != threads {
		return errors.New("a CPU is listed twice")
	}
	return nil
}

// WithIDs returns the cores that have one of the ids.
func WithIDs(cores topology.Cores, ids []string) topology.Cores {
	return cores.Where(func(core topology.Core) bool { return slices.Contains(ids, ID(core)) })
}
