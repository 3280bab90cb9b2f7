// Package layout says which VFs each of a host's ports is to have, and brings the kernel to that. A run and a boot share it.
package layout

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"pinion/pkg/base/cpulist"
	"pinion/pkg/base/names"
	"pinion/pkg/host"
)

const (
	// Dir has the layout, and what the device plugin's pod mounts.
	Dir = names.ConfigDir + "/sriov"
	// Path is read in each boot.
	Path = Dir + "/ports.json"
	// Version is its format.
	Version = 1
)

// The drivers that a share can ask for, as sriov_pools spells them.
const (
	KernelDriver = "kernel"
	VFIO         = "vfio-pci"
)

// Layout is sriov_pools as it falls on one host.
type Layout struct {
	Version int    `json:"version"`
	Ports   []Port `json:"ports"`
	// Offered is true where Pinion's device plugin offers the VFs.
	Offered     bool   `json:"offered"`
	KubeletRoot string `json:"kubelet_root"`
}

// Port is known by its address, since an interface's name can change. ID is VENDOR:DEVICE.
type Port struct {
	Address string `json:"address"`
	ID      string `json:"id"`
	Count   int    `json:"count"`
	// Others is true where someone else makes the VFs.
	Others bool    `json:"others,omitempty"`
	Shares []Share `json:"shares"`
	Found  Found   `json:"found"`
}

// Share is one pool's part of a port.
type Share struct {
	VFs cpulist.Set `json:"vfs"`
	Use
}

// Use is what a VF is for. The zero value is in no pool, and an empty Driver or MTU stays as it is.
type Use struct {
	Resource string `json:"resource"`
	Driver   string `json:"driver,omitempty"`
	MTU      int    `json:"mtu,omitempty"`
	RDMA     bool   `json:"rdma,omitempty"`
}

// Found is a port as it was before Pinion changed it.
type Found struct {
	Up  bool `json:"up"`
	MTU int  `json:"mtu"`
	// VFs has the driver and the MTU of each.
	VFs []Use `json:"vfs,omitempty"`
}

// Load returns the zero Layout on a host that has none.
func Load(h *host.Host) (l Layout, err error) {
	data, err := h.ReadOptional(Path)
	if data == nil {
		return l, err
	}
	if err := json.Unmarshal(data, &l); err != nil {
		return l, fmt.Errorf("%s: %w", Path, err)
	} else if l.Version != Version {
		return l, fmt.Errorf("%s has format version %d, and this program reads %d", Path, l.Version, Version)
	}
	return l, nil
}

// Port returns the one at an address.
func (l Layout) Port(address string) (Port, bool) {
	if i := slices.IndexFunc(l.Ports, func(p Port) bool { return p.Address == address }); i >= 0 {
		return l.Ports[i], true
	}
	return Port{}, false
}

// Has reports whether any share passes.
func (l Layout) Has(passes func(Use) bool) bool {
	return slices.ContainsFunc(l.Ports, func(p Port) bool {
		return slices.ContainsFunc(p.Shares, func(s Share) bool { return passes(s.Use) })
	})
}

// IsVFIO is for Has.
func IsVFIO(u Use) bool { return u.Driver == VFIO }

// Use returns that of one VF.
func (p Port) Use(vf int) Use {
	for _, s := range p.Shares {
		if s.VFs.Contains(vf) {
			return s.Use
		}
	}
	return Use{}
}

// MTU is the least that the port needs.
func (p Port) MTU() (mtu int) {
	for _, s := range p.Shares {
		mtu = max(mtu, s.MTU)
	}
	return mtu
}

// Fits reports whether a VF with that driver can serve.
func (u Use) Fits(driver string) bool {
	return driver != "" && (u.Driver == "" || u.Driver == KindOf(driver))
}

// KindOf tells the kernel's own drivers from those that hand a device to a program.
func KindOf(driver string) string {
	if slices.Contains([]string{VFIO, "uio_pci_generic", "igb_uio", "pci-stub"}, driver) {
		return driver
	}
	return KernelDriver
}

// Usual is a VF as the kernel makes it.
var Usual = Use{Driver: KernelDriver, MTU: 1500}

// before returns what a VF that leaves its pool goes back to.
func (p Port) before(vf, count int) Use {
	if len(p.Found.VFs) != count {
		return Usual
	}
	return Use{Driver: p.Found.VFs[vf].Driver, MTU: cmp.Or(p.Found.VFs[vf].MTU, Usual.MTU)}
}
