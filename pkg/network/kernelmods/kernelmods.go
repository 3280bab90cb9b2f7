// Package kernelmods knows the kernel modules that the default network, kube-proxy and node-local DNS need.
package kernelmods

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"pinion/pkg/base/ordered"
	"pinion/pkg/base/problem"
	"pinion/pkg/config/settings"
	"pinion/pkg/host"
	"pinion/pkg/host/distro"
	"pinion/pkg/network/defaultnet"
)

const listFile = "/etc/modules-load.d/pinion-network.conf"

// needed gives each module with the variable that asks for it.
func needed(s settings.Cluster) map[string]string {
	modules := ofProxy(s)
	if own := defaultnet.Named(s.KubeNetworkPlugin).Modules; own != nil {
		maps.Copy(modules, own(s))
	}
	if s.KubeVIPEnabled && s.VIPBalances {
		modules["ip_vs"] = "kube_vip_lb_enable"
	}
	if s.EnableNodeLocalDNS {
		modules["dummy"] = "enable_nodelocaldns"
	}
	return modules
}

func ofProxy(s settings.Cluster) map[string]string {
	modules := map[string]string{}
	for _, name := range map[string][]string{
		"ipvs":     {"ip_vs", "ip_vs_" + cmp.Or(s.KubeProxyScheduler, "rr"), "ip_set", "nf_conntrack", "dummy"},
		"nftables": {"nf_tables", "nf_conntrack"},
	}[s.Catalog().ProxyMode] {
		modules[name] = "kube_proxy_mode"
	}
	return modules
}

// Check refuses a kernel that lacks one of them. One that is still to get its extra modules cannot be judged.
func Check(h *host.Host, s settings.Cluster) (problems problem.List) {
	modules := needed(s)
	if len(modules) == 0 || distro.ExtraModules(h, distro.Read(h)) != "" {
		return nil
	}
	k := distro.ReadModules(h)
	var missing ordered.Groups[string, string]
	for _, name := range slices.Sorted(maps.Keys(modules)) {
		if !k.Has(name) {
			missing.Add(modules[name], name)
		}
	}
	for _, variable := range missing.Keys {
		without := "choose another value"
		if strings.Contains(variable, "enable") {
			without = "set it to false"
		}
		problems.Add(variable, "install the kernel's package of extra modules, or "+without, "needs %s, which the running kernel lacks", strings.Join(missing.Of[variable], ", "))
	}
	return problems
}

// Load loads kube-proxy's modules, now and at every boot. The kernel loads the others when a pod first asks for them.
func Load(h *host.Host, s settings.Cluster) error {
	h = h.As("kernel")
	modules := slices.Sorted(maps.Keys(ofProxy(s)))
	if len(modules) > 0 {
		k := distro.ReadModules(h)
		// dummy would bring a link of its own along.
		modules = slices.DeleteFunc(modules, func(name string) bool { return !k.Loadable(name) || name == "dummy" })
	}
	if len(modules) == 0 {
		_, err := h.Restore(listFile)
		return err
	}
	for _, name := range modules {
		if !h.Exists("/sys/module/" + name) {
			if err := h.Run("modprobe", name); err != nil {
				return err
			}
		}
	}
	_, err := h.WriteFile(listFile, []byte("# Written by Pinion.\n"+strings.Join(modules, "\n")+"\n"), 0o644)
	return err
}
