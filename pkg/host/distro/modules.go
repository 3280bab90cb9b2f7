package distro

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"io"
	"slices"
	"strings"

	"pinion/pkg/base/problem"
	"pinion/pkg/config/catalog"
	"pinion/pkg/host"
)

// Modules is what a host says of those of its running kernel.
type Modules struct {
	host                               *host.Host
	release, loadable, builtIn, config string
}

// ReadModules needs none of them loaded.
func ReadModules(h *host.Host) Modules {
	m := Modules{host: h, release: h.Text("/proc/sys/kernel/osrelease")}
	m.loadable, m.builtIn = h.Text("/lib/modules/"+m.release+"/modules.dep"), h.Text("/lib/modules/"+m.release+"/modules.builtin")
	// A kernel with everything built in may have no such directory.
	packed, _ := h.ReadOptional("/proc/config.gz")
	if text, err := gzip.NewReader(bytes.NewReader(packed)); err == nil {
		config, _ := io.ReadAll(text)
		m.config = string(config)
	}
	return m
}

// Loadable reports whether the module is a file on the host.
func (m Modules) Loadable(module string) bool { return strings.Contains(m.loadable, "/"+module+".ko") }

// Has reports whether it is that, loaded or built in.
func (m Modules) Has(module string) bool {
	option := cmp.Or(map[string]string{"ipip": "NET_IPIP"}[module], strings.ToUpper(module))
	return m.host.Exists("/sys/module/"+module) || m.Loadable(module) || strings.Contains(m.builtIn, "/"+module+".ko") || strings.Contains(m.config, "\nCONFIG_"+option+"=y")
}

// lackingModules lists those that every node needs, and that the files of a modular kernel lack.
func lackingModules(h *host.Host) []string {
	if !h.Exists("/lib/modules/" + h.Text("/proc/sys/kernel/osrelease") + "/modules.dep") {
		return nil
	}
	return slices.DeleteFunc([]string{"br_netfilter", "overlay", "xt_comment", "xt_conntrack"}, ReadModules(h).Has)
}

// ExtraModules names the package that brings the rest of the running kernel's modules, if the host needs one.
func ExtraModules(h *host.Host, system OS) string {
	release := h.Text("/proc/sys/kernel/osrelease")
	switch {
	case system.Family != catalog.RHEL && !system.Like("ubuntu"), len(lackingModules(h)) == 0:
		return ""
	case system.Family == catalog.RHEL:
		return "kernel-modules-extra-" + release
	}
	return "linux-modules-extra-" + release
}

// CheckModules refuses a kernel that lacks one which every node needs, and that no package mends.
func CheckModules(h *host.Host, system OS) (problems problem.List) {
	if lacking := lackingModules(h); len(lacking) > 0 && ExtraModules(h, system) == "" {
		problems.Add("", "boot the distribution's standard kernel", "the running kernel lacks %s", strings.Join(lacking, ", "))
	}
	return problems
}
