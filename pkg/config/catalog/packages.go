package catalog

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"pinion/pkg/base/names"
)

// Operating system families.
const (
	Debian = "debian"
	RHEL   = "rhel"
)

// Package comes from the distribution's signed repositories, to a host that lacks Program.
type Package struct {
	Program string
	// Debian and RHEL name the packages that bring the program.
	Debian, RHEL string
	Wanted       func(Node) bool
	// Or lists files, any of which does in its place.
	Or []string
	// Unless, if set, tells the systems on which another of these packages brings the program.
	Unless func(family, id, version string) bool
}

var packages = []Package{
	{Program: "iptables", Debian: "iptables", RHEL: "iptables-nft", Wanted: always},
	{Program: "ip", Debian: "iproute2", RHEL: "iproute", Wanted: always},
	{Program: "modprobe", Debian: "kmod", RHEL: "kmod", Wanted: always},
	{Program: "haproxy", Debian: "haproxy", RHEL: "haproxy", Wanted: func(n Node) bool { return n.APIProxy }},
	// kube-proxy's and Calico's pods bring their own tools. These are for the operator, and for a reset.
	{Program: "ipset", Debian: "ipset", RHEL: "ipset", Wanted: func(n Node) bool { return n.ProxyMode == "ipvs" || n.Network == "calico" }},
	{Program: "ipvsadm", Debian: "ipvsadm", RHEL: "ipvsadm", Wanted: func(n Node) bool { return n.ProxyMode == "ipvs" }},
	{Program: "nft", Debian: "nftables", RHEL: "nftables", Wanted: func(n Node) bool { return n.ProxyMode == "nftables" }},
	{Program: "chronyd", Debian: "chrony", RHEL: "chrony", Wanted: func(n Node) bool { return n.Chrony },
		Or: []string{"/usr/sbin/ntpd", "/lib/systemd/systemd-timesyncd"}},
	{Program: "apparmor_parser", Debian: "apparmor", Wanted: func(n Node) bool { return n.AppArmor }},
	{Program: "restorecon", RHEL: "policycoreutils", Wanted: func(n Node) bool { return n.SELinux }},
	{Program: "container-selinux", RHEL: "container-selinux", Wanted: func(n Node) bool { return n.SELinux },
		Or: []string{"/usr/share/selinux/packages/container.pp.bz2", "/usr/share/selinux/packages/targeted/container.pp.bz2"}},
	{Program: "dockerd", Debian: "docker.io", RHEL: "docker-ce containerd.io", Wanted: withEngine(names.Docker)},
	{Program: "docker", Debian: "docker-cli", RHEL: "docker-ce-cli", Wanted: withEngine(names.Docker),
		// Before Debian 13, and on Ubuntu, docker.io holds the client too.
		Unless: func(family, id, version string) bool { return family == Debian && (id != "debian" || version == "12") }},
}

// Packages lists those that the node wants.
func (n Node) Packages() []Package {
	return slices.DeleteFunc(slices.Clone(packages), func(p Package) bool { return !p.Wanted(n) || n.EtcdOnly && p.Program != "chronyd" })
}

// Names returns the package's names in a family.
func (p Package) Names(family string) []string {
	return strings.Fields(map[string]string{Debian: p.Debian, RHEL: p.RHEL}[family])
}

// FromVendor reports whether a package of the RHEL family needs VendorRepository.
func FromVendor(name string) bool {
	return strings.HasPrefix(name, "docker-ce") || name == "containerd.io"
}

// VendorRepository returns the path and the text of the file that gives dnf those packages, on a system of this id.
func (d Downloads) VendorRepository(id string) (path string, text []byte) {
	if id != "rhel" && id != "fedora" {
		id = "centos"
	}
	base := cmp.Or(strings.TrimRight(d.FilesRepo, "/"), "https:/") + "/download.docker.com/linux/" + id
	return "/etc/yum.repos.d/pinion-docker.repo", fmt.Appendf(nil,
		"# Written by Pinion.\n[pinion-docker]\nname=Docker CE\nbaseurl=%s/$releasever/$basearch/stable\ngpgcheck=1\ngpgkey=%[1]s/gpg\n", base)
}
