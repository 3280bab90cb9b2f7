package distro

import (
	"errors"
	"slices"
	"strings"

	"pinion/pkg/base/problem"
	"pinion/pkg/config/settings"
	"pinion/pkg/host"
)

const (
	ownSysctlFile  = "/etc/sysctl.d/99-zz-pinion-inventory.conf"
	ownModulesFile = "/etc/modules-load.d/pinion-inventory.conf"
)

// moduleOf returns the module that brings a sysctl, for those that a bare host lacks.
func moduleOf(s settings.Sysctl) string {
	for prefix, module := range map[string]string{"net/netfilter/nf_conntrack": "nf_conntrack", "net/nf_conntrack": "nf_conntrack",
		"net/bridge/": "br_netfilter", "net/ipv4/vs/": "ip_vs", "net/sctp/": "sctp"} {
		if strings.HasPrefix(s.Path(), "/proc/sys/"+prefix) {
			return module
		}
	}
	return ""
}

func unknownSysctl(s settings.Sysctl) (problems problem.List) {
	problems.Add("additional_sysctl", "correct the name, or set sysctl_ignore_unknown_keys", "this host's kernel has no sysctl %s", s.Name)
	return problems
}

// CheckSysctls refuses a name in additional_sysctl that the kernel lacks, and no module will bring.
func CheckSysctls(h *host.Host, s settings.Host) (problems problem.List) {
	for _, sysctl := range s.AdditionalSysctl {
		if !s.SysctlIgnoreUnknownKeys && !h.Exists(sysctl.Path()) && moduleOf(sysctl) == "" {
			problems = append(problems, unknownSysctl(sysctl)...)
		}
	}
	return problems
}

// SetSysctls sets additional_sysctl now and at every boot. One that has left the list gets its old value back.
func SetSysctls(h *host.Host, s settings.Host) error {
	h = h.As("sysctl-inventory")
	var lines, modules, paths []string
	for _, sysctl := range s.Sysctls() {
		path, module := sysctl.Path(), moduleOf(sysctl)
		if module != "" && !h.Exists(path) {
			if err := h.Run("modprobe", module); err != nil && !s.SysctlIgnoreUnknownKeys {
				return errors.Join(unknownSysctl(sysctl).On(s.Name), err)
			}
		}
		if !h.Exists(path) && (s.SysctlIgnoreUnknownKeys || h.Log.Check) {
			continue
		} else if !h.Exists(path) {
			return unknownSysctl(sysctl).On(s.Name)
		}
		// The kernel parts several numbers with tabs.
		value := sysctl.Value
		if have := h.Text(path); slices.Equal(strings.Fields(have), strings.Fields(value)) {
			value = have
		}
		if err := h.SetKernelValue(path, value); err != nil {
			return problem.List{{Host: s.Name, Variable: "additional_sysctl", Message: "the kernel refuses " + sysctl.Name + ": " + err.Error(), Fix: "correct its value"}}
		}
		if lines, paths = append(lines, sysctl.Name+" = "+sysctl.Value), append(paths, path); module != "" && !slices.Contains(modules, module) {
			modules = append(modules, module)
		}
	}
	return errors.Join(writeLines(h, ownSysctlFile, lines), writeLines(h, ownModulesFile, modules), h.RestoreKernelValuesBut(paths))
}

// writeLines leaves no file where there are no lines.
func writeLines(h *host.Host, path string, lines []string) (err error) {
	if len(lines) == 0 {
		_, err = h.Restore(path)
	} else {
		_, err = h.WriteFile(path, []byte("# Written by Pinion.\n"+strings.Join(lines, "\n")+"\n"), 0o644)
	}
	return err
}
