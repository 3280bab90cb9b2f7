package sources

import (
	"pinion/pkg/base/names"
	"pinion/pkg/config/settings"
)

// Operating system families.
const (
	Debian = "debian"
	RHEL   = "rhel"
)

// Package is needed on a host that lacks Program.
type Package struct {
	Program string
	// Names are the packages that bring the program, by family.
	Names map[string][]string
}

// Packages lists what a host of this engine takes from its distribution's signed packages.
func Packages(s settings.Host, engine string) []Package {
	both := func(program, debian, rhel string) Package {
		return Package{program, map[string][]string{Debian: {debian}, RHEL: {rhel}}}
	}
	packages := []Package{both("iptables", "iptables", "iptables-nft"), both("ip", "iproute2", "iproute"), both("modprobe", "kmod", "kmod")}
	if s.LoadBalancerAPIServer == nil {
		packages = append(packages, both("haproxy", "haproxy", "haproxy"))
	}
	if engine == names.Docker && s.DeployContainerEngine {
		packages = append(packages,
			Package{"dockerd", map[string][]string{Debian: {"docker.io"}, RHEL: {"docker-ce", "containerd.io"}}},
			both("docker", "docker-cli", "docker-ce-cli"))
	}
	return packages
}
