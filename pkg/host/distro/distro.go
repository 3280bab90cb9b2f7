// Package distro knows a host's distribution: its packages, and the kernel settings that Kubernetes needs.
package distro

import (
	"slices"
	"strings"

	"pinion/pkg/config/catalog"
	"pinion/pkg/host"
)

// OS is what /etc/os-release says.
type OS struct {
	ID      string `json:"id"`
	Version string `json:"version"`
	// Family is catalog.Debian, catalog.RHEL or empty.
	Family string `json:"family"`

	like string
}

// Like reports whether the system is one of these, or says that it derives from one.
func (o OS) Like(ids ...string) bool {
	return slices.ContainsFunc(ids, func(id string) bool { return id == o.ID || slices.Contains(strings.Fields(o.like), id) })
}

// Read returns the host's operating system.
func Read(h *host.Host) OS {
	values := map[string]string{}
	for line := range strings.Lines(h.Text("/etc/os-release")) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		values[key] = strings.Trim(value, `"'`)
	}
	system := OS{ID: values["ID"], Version: values["VERSION_ID"], like: values["ID_LIKE"]}
	switch {
	case system.Like("debian", "ubuntu"):
		system.Family = catalog.Debian
	case system.Like("rhel", "fedora", "centos"):
		system.Family = catalog.RHEL
	}
	return system
}
