// Package distro knows a host's distribution: its packages, and the kernel settings that Kubernetes needs.
package distro

import (
	"slices"
	"strings"

	"pinion/pkg/config/sources"
	"pinion/pkg/host"
)

// OS is what /etc/os-release says.
type OS struct {
	ID      string `json:"id"`
	Version string `json:"version"`
	// Family is sources.Debian, sources.RHEL or empty.
	Family string `json:"family"`
}

// Read returns the host's operating system.
func Read(h *host.Host) OS {
	values := map[string]string{}
	for line := range strings.Lines(h.Text("/etc/os-release")) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		values[key] = strings.Trim(value, `"'`)
	}
	system := OS{ID: values["ID"], Version: values["VERSION_ID"]}
	switch like := append(strings.Fields(values["ID_LIKE"]), system.ID); {
	case slices.Contains(like, "debian"), slices.Contains(like, "ubuntu"):
		system.Family = sources.Debian
	case slices.Contains(like, "rhel"), slices.Contains(like, "fedora"), slices.Contains(like, "centos"):
		system.Family = sources.RHEL
	}
	return system
}
