package settings

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"pinion/pkg/base/cpulist"
	"pinion/pkg/base/ordered"
	"pinion/pkg/base/problem"
	"pinion/pkg/config/networkspec"
)

// SRIOV holds a host's virtual functions.
type SRIOV struct {
	SRIOVPools        []SRIOVPool `json:"sriov_pools" doc:"The host's pools of SR-IOV virtual functions."`
	SRIOVDevicePlugin bool        `json:"sriov_device_plugin_enabled" default:"true" doc:"Run the device plugin and install sriov-cni where a host has pools. false leaves both to you."`
	// PoolsMisspelt is true where sriov_pools is unset, and a near miss in the inventory may stand for it.
	PoolsMisspelt bool `json:"pools_misspelt,omitzero"`
}

// The drivers that a pool can ask for.
const (
	KernelDriver = "kernel"
	VFIODriver   = "vfio-pci"
)

// SRIOVPool is one entry of sriov_pools.
type SRIOVPool struct {
	Name         string   `json:"name" doc:"The name by which multus_networks knows the pool."`
	ResourceName string   `json:"resource_name" doc:"The resource that pods ask for. Unset, it is pinion.io/NAME."`
	Interfaces   []string `json:"interfaces" doc:"Its ports, by their interfaces' names."`
	PCIAddresses []string `json:"pci_addresses" doc:"Its ports, by their PCI addresses."`
	Vendor       string   `json:"vendor" doc:"Its ports, by their vendor's PCI ID, such as 8086."`
	Device       string   `json:"device" doc:"Narrows vendor to the ports with this device ID."`
	VFs          *int     `json:"vfs" min:"1" max:"256" doc:"How many VFs each port has. Unset, the pool takes those that someone else has made."`
	Range        string   `json:"range" doc:"The numbers of the VFs that the pool takes of each port, such as 0-3. Unset, it takes all."`
	Driver       string   `json:"driver" choices:"kernel,vfio-pci" doc:"What the VFs are bound to. Unset, it is kernel, or without vfs whatever they have."`
	MTU          int      `json:"mtu" min:"0" max:"65535" doc:"The MTU of the VFs. A port with a lower one is raised to it."`
	RDMA         bool     `json:"rdma" doc:"Also give a pod its VF's RDMA device, as DPDK needs on Mellanox's cards."`
}

// Resource is the name under which pods ask for the pool's VFs.
func (p SRIOVPool) Resource() string { return cmp.Or(p.ResourceName, "pinion.io/"+p.Name) }

// OffersVFs reports whether Pinion's device plugin runs on the host.
func (s SRIOV) OffersVFs() bool { return s.SRIOVDevicePlugin && len(s.SRIOVPools) > 0 }

// Networks returns the secondary networks that the host has.
func (h Host) Networks() []networkspec.Network {
	return slices.DeleteFunc(slices.Clone(h.MultusNetworks), func(n networkspec.Network) bool {
		return !n.AppliesTo(h.Groups) || n.Pool != "" && !slices.ContainsFunc(h.SRIOVPools, func(p SRIOVPool) bool { return p.Name == n.Pool })
	})
}

const poolsVariable = "sriov_pools"

var (
	poolName = regexp.MustCompile(`^[A-Za-z0-9]([A-Za-z0-9_-]{0,61}[A-Za-z0-9])?$`)
	// The device plugin takes no dot after the slash.
	poolResource = regexp.MustCompile(`^[a-z0-9]([a-z0-9-]*[a-z0-9])?(\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)+/` + poolName.String()[1:])
	pciAddress   = regexp.MustCompile(`^([0-9a-f]{4,5}:)?[0-9a-f]{2}:[0-9a-f]{2}\.[0-7]$`)
	pciID        = regexp.MustCompile(`^[0-9a-f]{4}$`)
	takenName    = regexp.MustCompile(`^pinion\.io/(exclusive-cores|shared-pool)$|^cmk\.intel\.com/|(^|\.)kubernetes\.io/`)
)

func (h *Host) validateSRIOV(r *report) {
	h.PoolsMisspelt = slices.Contains(r.meant, poolsVariable) && !h.IsSet(poolsVariable)
	for i := range h.SRIOVPools {
		p := &h.SRIOVPools[i]
		refuse := func(fix, format string, args ...any) {
			r.refuse(poolsVariable, cmp.Or(p.Name, fmt.Sprint("entry ", i+1))+" "+fmt.Sprintf(format, args...), fix)
		}
		switch {
		case !poolName.MatchString(p.Name):
			refuse("use up to 63 letters, digits, dashes and underscores", "has the name %q", p.Name)
		case !poolResource.MatchString(p.Resource()):
			refuse("write it like example.com/fronthaul", "has the resource_name %q", p.ResourceName)
		case takenName.MatchString(p.Resource()):
			refuse("choose another name", "would be offered as %s, which is taken", p.Resource())
		case slices.ContainsFunc(h.SRIOVPools[:i], func(other SRIOVPool) bool { return other.Name == p.Name || other.Resource() == p.Resource() }):
			refuse("give each pool its own; one pool can have several ports", "has the name or the resource_name of an earlier pool")
		}
		p.settlePorts(refuse)
		if numbers, err := cpulist.Parse(p.Range); err != nil {
			refuse("write it like 0-3, or 0,2,4", "has the range %q", p.Range)
		} else if p.VFs != nil && !numbers.IsEmpty() && numbers.Last() >= *p.VFs {
			refuse("raise vfs, which counts all of the port's VFs, or lower range", "has the range %s, but its %d VFs are numbered from 0 to %d", p.Range, *p.VFs, *p.VFs-1)
		}
		if p.VFs != nil {
			p.Driver = cmp.Or(p.Driver, KernelDriver)
		}
		if p.RDMA && p.Driver == VFIODriver {
			refuse("remove driver", "has rdma, which needs the kernel's driver")
		}
		if p.MTU > 0 && p.MTU < 68 {
			refuse("give one such as 9000", "has the mtu %d", p.MTU)
		}
	}
}

// settlePorts spells the pool's addresses and IDs as sysfs does.
func (p *SRIOVPool) settlePorts(refuse func(fix, format string, args ...any)) {
	ways := slices.DeleteFunc([]int{len(p.Interfaces), len(p.PCIAddresses), len(p.Vendor + p.Device)}, func(n int) bool { return n == 0 })
	if len(ways) != 1 || p.Device != "" && p.Vendor == "" {
		refuse("give one of interfaces, pci_addresses and vendor; sriov-ports.yml lists each host's ports", "does not name its ports in exactly one way")
	}
	for i, address := range p.PCIAddresses {
		if p.PCIAddresses[i] = strings.ToLower(address); !pciAddress.MatchString(p.PCIAddresses[i]) {
			refuse(`write it like "0000:3b:00.0", with the quotes`, "has the PCI address %q", address)
		} else if strings.Count(address, ":") == 1 {
			p.PCIAddresses[i] = "0000:" + p.PCIAddresses[i]
		}
	}
	for _, id := range []*string{&p.Vendor, &p.Device} {
		if *id = strings.TrimPrefix(strings.ToLower(*id), "0x"); *id != "" && !pciID.MatchString(*id) {
			refuse(`give four hexadecimal digits in quotes, such as "8086"`, "has the ID %q", *id)
		}
	}
}

// linkPools gives each network that names a pool that pool's resource, on which the hosts must agree.
func linkPools(nodes []*loadedHost, r *report) {
	var resources ordered.Groups[string, string]
	for _, n := range nodes {
		if n.report.refused(poolsVariable) {
			return
		}
		for _, p := range n.host.SRIOVPools {
			if !slices.Contains(resources.Of[p.Name], p.Resource()) {
				resources.Add(p.Name, p.Resource())
			}
		}
	}
	for _, name := range resources.Keys {
		if all := resources.Of[name]; len(all) > 1 {
			r.refuse(poolsVariable, "hosts offer the pool "+name+" as "+strings.Join(all, " and as "), "give it the same resource_name on each, or give the pools other names")
		}
	}
	for _, n := range nodes {
		for i, network := range n.host.MultusNetworks {
			if all := resources.Of[network.Pool]; all != nil {
				n.host.MultusNetworks[i].ResourceName = all[0]
			} else if network.Pool != "" && n == nodes[0] && n.host.KubeNetworkPluginMultus {
				r.refuse("multus_networks", fmt.Sprintf("%s has the pool %q, which no host's sriov_pools has; their pools are: %s", network.Name, network.Pool, cmp.Or(problem.Some(resources.Keys), "none")),
					"give the hosts that pool, and check how it and sriov_pools are spelt")
			}
		}
	}
}
