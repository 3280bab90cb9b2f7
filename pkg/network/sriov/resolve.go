package sriov

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"pinion/pkg/base/cpulist"
	"pinion/pkg/base/problem"
	"pinion/pkg/config/settings"
	"pinion/pkg/host"
	"pinion/pkg/kubernetes/kubelet"
	"pinion/pkg/network/sriov/layout"
	"pinion/pkg/network/sriov/pci"
)

// resolver lays the pools on a host's ports.
type resolver struct {
	h        *host.Host
	ports    []pci.Port
	pool     settings.SRIOVPool
	problems problem.List
}

func (r *resolver) refuse(fix, format string, args ...any) {
	r.problems.Add(variable, fix, "%s: %s", r.pool.Name, fmt.Sprintf(format, args...))
}

// resolve returns the layout that the settings ask for. A port of the last one keeps its record of how it was found.
func resolve(h *host.Host, s *settings.Host, last layout.Layout) (layout.Layout, problem.List) {
	if len(s.SRIOVPools) == 0 {
		return layout.Layout{}, nil
	}
	want := layout.Layout{Version: layout.Version, Offered: s.SRIOVDevicePlugin, KubeletRoot: kubelet.Find(h).RootDir()}
	r := resolver{h: h, ports: pci.Ports(h)}
	pools := map[string][]settings.SRIOVPool{}
	for _, r.pool = range s.SRIOVPools {
		for _, port := range r.selected() {
			if r.suits(port) {
				pools[port.Address] = append(pools[port.Address], r.pool)
			}
		}
	}
	for _, port := range r.ports {
		if pools[port.Address] != nil {
			want.Ports = append(want.Ports, r.divide(port, pools[port.Address], last))
		}
	}
	return want, r.problems
}

func (r *resolver) selected() (chosen []pci.Port) {
	take := func(what string, matches func(pci.Port) bool) {
		if !slices.ContainsFunc(r.ports, matches) {
			r.refuse("correct it, or set sriov_pools only for the hosts that have it", "the host has no port %s; its ports with SR-IOV are: %s", what, r.capable())
		}
		for _, port := range r.ports {
			if matches(port) && !slices.ContainsFunc(chosen, func(p pci.Port) bool { return p.Address == port.Address }) {
				chosen = append(chosen, port)
			}
		}
	}
	for _, name := range r.pool.Interfaces {
		device := path.Join("/sys/class/net", path.Base(name), "device")
		switch {
		case r.h.Exists(device + "/physfn"):
			r.refuse("name the port that it belongs to; a virtual machine that has only VFs needs a host-device network", "%s is itself a VF", name)
		case r.h.Exists(path.Dir(device)) && !slices.ContainsFunc(r.ports, func(p pci.Port) bool { return p.Link == name }):
			r.refuse("name a port that has it: "+r.capable(), "%s has no SR-IOV", name)
		default:
			take(name, func(p pci.Port) bool { return p.Link == name })
		}
	}
	for _, address := range r.pool.PCIAddresses {
		take(address, func(p pci.Port) bool { return p.Address == address })
	}
	if vendor, device := r.pool.Vendor, r.pool.Device; vendor != "" {
		take("with SR-IOV and the ID "+strings.TrimSuffix(vendor+":"+device, ":"), func(p pci.Port) bool {
			return p.Most > 0 && p.Vendor == vendor && (device == "" || p.Device == device)
		})
	}
	return chosen
}

func (r *resolver) capable() string {
	var found []string
	for _, port := range r.ports {
		if port.Most > 0 {
			found = append(found, port.Name())
		}
	}
	if found == nil {
		return "none"
	}
	return problem.Some(found)
}

// suits reports whether the port can have the pool at all.
func (r *resolver) suits(port pci.Port) bool {
	firmware := "in the card's firmware and in the BIOS"
	if port.Bifurcated() {
		firmware = "with mlxconfig's SRIOV_EN and NUM_OF_VFS, and reboot"
	}
	switch pool := r.pool; {
	case port.Most == 0:
		r.refuse("name another port, or turn SR-IOV on "+firmware, "%s has no SR-IOV", port.Name())
	case port.Link == "":
		r.refuse("give the port back to its kernel driver", "%s has no interface", port.Address)
	case r.h.Text(port.Path("net", port.Link, "type")) != "1":
		r.refuse("switch the port to Ethernet", "%s is no Ethernet port, and sriov-cni takes no other", port.Name())
	case pool.VFs != nil && *pool.VFs > port.Most:
		r.refuse("lower vfs, or raise the limit "+firmware, "asks for %d VFs, and %s can have %d", *pool.VFs, port.Name(), port.Most)
	case pool.Driver == layout.VFIO && port.Bifurcated():
		r.refuse("remove driver, and set rdma: true", "%s has %s, through which DPDK works; vfio-pci would take the VFs from it", port.Name(), port.Driver)
	case pool.RDMA && !port.Bifurcated() && !r.h.Exists(port.Path("infiniband")):
		r.refuse("remove rdma, or load the card's RDMA driver", "%s has no RDMA device", port.Name())
	default:
		return true
	}
	return false
}

// divide gives each pool its share of a port.
func (r *resolver) divide(port pci.Port, pools []settings.SRIOVPool, last layout.Layout) layout.Port {
	want := layout.Port{Address: port.Address, ID: port.Vendor + ":" + port.Device, Count: len(port.VFs), Others: true, Found: asFound(port)}
	had, known := last.Port(port.Address)
	if known = known && had.ID == want.ID; known {
		want.Found = had.Found
	}
	for _, r.pool = range pools {
		switch count := r.pool.VFs; {
		case count == nil:
		case want.Others:
			want.Count, want.Others = *count, false
		case *count != want.Count:
			r.refuse("give both the same vfs, which counts all of the port's VFs, and part them with range", "asks for %d VFs of %s, and an earlier pool for %d", *count, port.Name(), want.Count)
			return want
		}
	}
	switch {
	case want.Others && want.Count == 0:
		r.refuse("set vfs", "has no vfs, and nobody has made any on %s", port.Name())
		return want
	case want.Others && known && !had.Others && had.Count != len(had.Found.VFs):
		r.refuse(fmt.Sprintf("set vfs: %d", had.Count), "has no vfs, but Pinion made those of %s, and nobody would after a reboot", port.Name())
		return want
	case !want.Others && known && had.Others && len(port.VFs) != len(had.Found.VFs):
		want.Found = asFound(port)
	}
	all, _ := cpulist.Parse(fmt.Sprint("0-", want.Count-1)) // The count is at least 1.
	owners := map[int]string{}
	for _, r.pool = range pools {
		share := layout.Share{VFs: all, Use: layout.Use{Resource: r.pool.Resource(), Driver: r.pool.Driver, MTU: r.pool.MTU, RDMA: r.pool.RDMA}}
		if r.pool.Range != "" {
			share.VFs, _ = cpulist.Parse(r.pool.Range) // The settings have checked it.
		}
		if share.Driver == "" && !want.Others {
			share.Driver = layout.KernelDriver
		}
		if !share.VFs.IsSubsetOf(all) {
			r.refuse("lower range", "has the range %s, and %s has the VFs %s", share.VFs, port.Name(), all)
		}
		for _, vf := range share.VFs.List() {
			if owners[vf] != "" {
				r.refuse("give each a range of its own, such as 0-3 and 4-7", "overlaps the pool %s in VF %d of %s", owners[vf], vf, port.Name())
				break
			}
			owners[vf] = r.pool.Name
		}
		want.Shares = append(want.Shares, share)
	}
	return want
}

func asFound(port pci.Port) layout.Found {
	found := layout.Found{Up: port.Up, MTU: port.MTU}
	for _, vf := range port.VFs {
		use := layout.Use{MTU: vf.MTU}
		if vf.Driver != "" {
			use.Driver = layout.KindOf(vf.Driver)
		}
		found.VFs = append(found.VFs, use)
	}
	return found
}
