// Package pci reads a host's network ports and their virtual functions from sysfs.
package pci

import (
	"path"
	"regexp"
	"strconv"
	"strings"

	"pinion/pkg/host"
)

// The kernel's directories.
const (
	Bus     = "/sys/bus/pci"
	Devices = Bus + "/devices"
)

// Function is a port or a VF.
type Function struct {
	Address, Driver string
	// Link is its interface. It is empty under vfio-pci, and while a pod has it.
	Link, MAC string
	MTU       int
	// Up is true where the interface is switched on.
	Up bool
}

// Port is a network device that is no VF.
type Port struct {
	Function
	Vendor, Device string
	// Node is its NUMA node, or -1.
	Node    int
	Carrier bool
	// Most is how many VFs it can have, and 0 without SR-IOV.
	Most int
	VFs  []Function
}

// Path names one of the function's files.
func (f Function) Path(file ...string) string {
	return path.Join(append([]string{Devices, f.Address}, file...)...)
}

// Name is how a message calls it.
func (f Function) Name() string {
	if f.Link == "" {
		return f.Address
	}
	return f.Link
}

// Bifurcated reports whether DPDK works through the port's kernel driver.
func (p Port) Bifurcated() bool { return strings.HasPrefix(p.Driver, "mlx") }

// Ports lists them by address.
func Ports(h *host.Host) (ports []Port) {
	for _, dir := range h.List(Devices, "*") {
		if strings.HasPrefix(h.Text(dir+"/class"), "0x02") && !h.Exists(dir+"/physfn") {
			port, _ := PortAt(h, path.Base(dir))
			ports = append(ports, port)
		}
	}
	return ports
}

// PortAt reads one.
func PortAt(h *host.Host, address string) (p Port, found bool) {
	p.Function = FunctionAt(h, address)
	p.Vendor, p.Device = strings.TrimPrefix(h.Text(p.Path("vendor")), "0x"), strings.TrimPrefix(h.Text(p.Path("device")), "0x")
	p.Node, p.Most = number(h, p.Path("numa_node"), -1), number(h, p.Path("sriov_totalvfs"), 0)
	p.Carrier = p.Link != "" && h.Text(p.Path("net", p.Link, "carrier")) == "1"
	for i := range number(h, p.Path("sriov_numvfs"), 0) {
		p.VFs = append(p.VFs, FunctionAt(h, target(h, p.Path("virtfn"+strconv.Itoa(i)))))
	}
	return p, p.Vendor != ""
}

// representor matches the interfaces that a port in switchdev mode has beside its own.
var representor = regexp.MustCompile(`[vs]f[0-9]+$`)

// FunctionAt reads a port or a VF.
func FunctionAt(h *host.Host, address string) Function {
	f := Function{Address: address}
	f.Driver = target(h, f.Path("driver"))
	for _, dir := range h.List(f.Path("net"), "*") {
		if !representor.MatchString(h.Text(dir + "/phys_port_name")) {
			f.Link, f.MAC, f.MTU, f.Up = path.Base(dir), h.Text(dir+"/address"), number(h, dir+"/mtu", 0), number(h, dir+"/flags", 0)&1 == 1
			break
		}
	}
	return f
}

// HasIOMMU reports whether one translates for the function.
func HasIOMMU(h *host.Host, f Function) bool { return h.Exists(f.Path("iommu_group")) }

func target(h *host.Host, link string) string {
	if !h.Exists(link) {
		return ""
	}
	return path.Base(h.Path(link))
}

func number(h *host.Host, file string, otherwise int) int {
	if n, err := strconv.ParseInt(h.Text(file), 0, 0); err == nil {
		return int(n)
	}
	return otherwise
}
