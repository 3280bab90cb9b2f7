package distro

import (
	"fmt"
	"os"
	"strings"

	"pinion/pkg/host"
)

var sysctls = []string{"net.ipv4.ip_forward", "net.bridge.bridge-nf-call-iptables"}

// missingModules judges by what the modules provide, so a kernel that has them built in needs no modprobe.
func missingModules(h *host.Host) (modules []string) {
	if !strings.Contains(h.Text("/proc/filesystems"), "overlay") {
		modules = append(modules, "overlay")
	}
	if !h.Exists("/proc/sys/net/bridge/bridge-nf-call-iptables") {
		modules = append(modules, "br_netfilter")
	}
	return modules
}

// PrepareKernel loads the modules and sets the sysctls that pod networks need, now and at every boot.
func PrepareKernel(h *host.Host) error {
	h = h.As("kernel")
	if _, err := h.WriteFile("/etc/modules-load.d/pinion.conf", []byte("# Written by Pinion.\noverlay\nbr_netfilter\n"), 0o644); err != nil {
		return err
	}
	for _, module := range missingModules(h) {
		if err := h.Run("modprobe", module); err != nil {
			return fmt.Errorf("the kernel lacks %s; install its extra modules package: %w", module, err)
		}
	}
	text := "# Written by Pinion.\n"
	for _, name := range sysctls {
		text += name + " = 1\n"
		path := "/proc/sys/" + strings.ReplaceAll(name, ".", "/")
		if h.Live() && h.Text(path) != "1" {
			if err := h.Log.Do("set "+name+" to 1", func() error { return os.WriteFile(path, []byte("1"), 0o644) }); err != nil {
				return err
			}
		}
	}
	// The name sorts after 99-sysctl.conf, where hardened images turn forwarding off.
	_, err := h.WriteFile("/etc/sysctl.d/99-zz-pinion.conf", []byte(text), 0o644)
	return err
}
