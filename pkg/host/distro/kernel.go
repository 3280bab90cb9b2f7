package distro

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"pinion/pkg/base/names"
	"pinion/pkg/config/settings"
	"pinion/pkg/host"
)

const (
	sysctlOwner = "sysctl"
	// sysctlFile sorts after 99-sysctl.conf, where hardened images turn forwarding off.
	sysctlFile = "/etc/sysctl.d/99-zz-pinion.conf"
	forwarding = "net.ipv4.ip_forward"
)

var asksForForwarding = regexp.MustCompile(`(?m)^\s*-?net.ipv4.(ip_forward|conf.all.forwarding)\s*=\s*1`)

func sysctlPath(name string) string { return "/proc/sys/" + strings.ReplaceAll(name, ".", "/") }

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
	// A change of forwarding sets accept_redirects to its opposite, so that goes on record first, and comes back last.
	if h.Text(sysctlPath(forwarding)) == "0" {
		if err := h.As(sysctlOwner).SetKernelValue(sysctlPath("net.ipv4.conf.all.accept_redirects"), "0"); err != nil {
			return err
		}
	}
	text := "# Written by Pinion.\n"
	for _, name := range settings.NeededSysctls {
		text += name + " = 1\n"
		if err := h.As(sysctlOwner).SetKernelValue(sysctlPath(name), "1"); err != nil {
			return err
		}
	}
	_, err := h.WriteFile(sysctlFile, []byte(text), 0o644)
	return err
}

// LeaveSysctlsInUse keeps a reset from turning forwarding off where something else has come to need it: the containers
// or virtual machines on a bridge that stays, or whatever another sysctl file is for.
func LeaveSysctlsInUse(h *host.Host) error {
	bridged := slices.ContainsFunc(h.List("/sys/class/net", "*"), func(link string) bool { return h.Exists(link + "/bridge") })
	files := slices.Concat(h.List("/etc/sysctl.d", "*.conf"), h.List("/usr/lib/sysctl.d", "*.conf"), []string{"/etc/sysctl.conf"})
	asked := slices.ContainsFunc(files, func(file string) bool { return file != sysctlFile && asksForForwarding.MatchString(h.Text(file)) })
	if !bridged && !asked {
		return nil
	}
	return h.As(sysctlOwner).Disown()
}

// swapTarget is what turns on the swap of fstab, of zram and of a partition's type at boot.
const swapTarget = names.UnitDir + "/swap.target"

// KeepSwapOff makes swap stay off after a reboot, or lets it come back. A host on which someone only ran swapoff
// passes every check, and then boots a kubelet that refuses to start.
func KeepSwapOff(h *host.Host, off bool) (err error) {
	if h = h.As("kernel"); off {
		_, err = h.Symlink(swapTarget, "/dev/null")
	} else {
		_, err = h.Restore(swapTarget)
	}
	return err
}
