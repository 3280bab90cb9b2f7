package distro

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"pinion/pkg/base/ordered"
	"pinion/pkg/config/settings"
	"pinion/pkg/host"
)

const (
	sysctlOwner = "sysctl"
	// sysctlFile sorts after 99-sysctl.conf, where hardened images turn forwarding off.
	sysctlFile = "/etc/sysctl.d/99-zz-pinion.conf"
	forwarding = "net.ipv4.ip_forward"
)

var asksForForwarding = regexp.MustCompile(`(?m)^\s*-?net.(ipv[46]).(?:ip_forward|conf.all.forwarding)\s*=\s*1`)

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
func PrepareKernel(h *host.Host, s settings.Host) error {
	h, families := h.As("kernel"), s.Families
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
	values := append(keepAdvertisements(h, families), raiseInotify(h, s)...)
	for _, name := range families.NeededSysctls() {
		values = append(values, settings.Sysctl{Name: name, Value: "1"})
	}
	for _, sysctl := range values {
		text += sysctl.Name + " = " + sysctl.Value + "\n"
		if err := h.As(sysctlOwner).SetKernelValue(sysctl.Path(), sysctl.Value); err != nil {
			return err
		}
	}
	_, err := h.WriteFile(sysctlFile, []byte(text), 0o644)
	return err
}

// raiseInotify makes room for the instance that an engine takes for each container on cgroup v2. It lowers no limit.
func raiseInotify(h *host.Host, s settings.Host) []settings.Sysctl {
	const enough = 8192
	limit := settings.Sysctl{Name: "fs.inotify.max_user_instances", Value: strconv.Itoa(enough)}
	have, err := strconv.Atoi(h.Text(limit.Path()))
	if err != nil || have > enough || have == enough && !strings.Contains(h.Text(sysctlFile), limit.Name) ||
		slices.ContainsFunc(s.AdditionalSysctl, func(own settings.Sysctl) bool { return own.Path() == limit.Path() }) {
		return nil
	}
	return []settings.Sysctl{limit}
}

// IPv6Uplinks returns the links with a default route, and those of them that have it from a router's advertisement.
func IPv6Uplinks(h *host.Host) (links, advertised []string) {
	const reject, fromRouter = 0x200, 0x40000
	for line := range strings.Lines(h.Text("/proc/net/ipv6_route")) {
		if route := strings.Fields(line); len(route) == 10 && route[1] == "00" {
			flags, _ := strconv.ParseUint(route[8], 16, 32) // The kernel writes it.
			if flags&reject == 0 {
				links = append(links, route[9])
			}
			if flags&fromRouter != 0 {
				advertised = append(advertised, route[9])
			}
		}
	}
	return links, advertised
}

var keptAdvertisements = regexp.MustCompile(`(?m)^net/ipv6/conf/(.+)/accept_ra = 2$`)

// keepAdvertisements comes before forwarding, which would take away a default route that the kernel has from a router.
func keepAdvertisements(h *host.Host, families settings.Families) (values []settings.Sysctl) {
	if !families.IPv6 {
		return nil
	}
	_, links := IPv6Uplinks(h)
	for _, earlier := range keptAdvertisements.FindAllStringSubmatch(h.Text(sysctlFile), -1) {
		links = append(links, earlier[1])
	}
	for _, link := range ordered.Unique(links) {
		// With 0, a network manager reads the advertisements in the kernel's place.
		if sysctl := (settings.Sysctl{Name: "net/ipv6/conf/" + link + "/accept_ra", Value: "2"}); h.Exists(sysctl.Path()) && h.Text(sysctl.Path()) != "0" {
			values = append(values, sysctl)
		}
	}
	return values
}

// LeaveSysctlsInUse keeps a reset from turning forwarding off where something else has come to need it: the containers
// or virtual machines on a bridge that stays, or whatever another sysctl file is for.
func LeaveSysctlsInUse(h *host.Host) error {
	bridged := slices.ContainsFunc(h.List("/sys/class/net", "*"), func(link string) bool { return h.Exists(link + "/bridge") })
	files := slices.Concat(h.List("/etc/sysctl.d", "*.conf"), h.List("/usr/lib/sysctl.d", "*.conf"), []string{"/etc/sysctl.conf"})
	isOurs := func(line []string) bool {
		return line[1] == "ipv4" || strings.Contains(h.Text(sysctlFile), "net.ipv6.")
	}
	asked := slices.ContainsFunc(files, func(file string) bool {
		return file != sysctlFile && slices.ContainsFunc(asksForForwarding.FindAllStringSubmatch(h.Text(file), -1), isOurs)
	})
	if !bridged && !asked {
		return nil
	}
	return h.As(sysctlOwner).Disown()
}
