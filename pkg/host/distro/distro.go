// Package distro knows a host's distribution: its packages, and the kernel settings that Kubernetes needs.
package distro

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"pinion/pkg/base/problem"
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

// oldest has the first release of each system whose kernel and systemd will do. The RHEL family shares RHEL's numbers.
var oldest = map[string]int{"debian": 11, "ubuntu": 20, "rhel": 8, "centos": 8, "rocky": 8, "almalinux": 8, "ol": 8}

// Check refuses a system that Pinion cannot install on.
func (o OS) Check() (problems problem.List) {
	first, _, _ := strings.Cut(o.Version, ".")
	if major, err := strconv.Atoi(first); o.Family == "" {
		problems.Add("", "use a host of the Debian, Ubuntu or RHEL family", "Pinion cannot install on %q", o.ID)
	} else if err == nil && major < oldest[o.ID] {
		problems.Add("", fmt.Sprintf("use release %d or later", oldest[o.ID]), "%s %s is too old", o.ID, o.Version)
	}
	return problems
}

// OldLibc reports whether the host's glibc is older than upstream's usual builds need.
func OldLibc(h *host.Host) bool {
	about, _ := h.Query("getconf", "GNU_LIBC_VERSION") // Another libc has no such name.
	var minor int
	_, err := fmt.Sscanf(about, "glibc 2.%d", &minor)
	return err == nil && minor < 34
}

// AppArmor reports whether the kernel has it on.
func AppArmor(h *host.Host) bool { return h.Text("/sys/module/apparmor/parameters/enabled") == "Y" }
