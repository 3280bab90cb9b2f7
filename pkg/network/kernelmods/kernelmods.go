// Package kernelmods knows the kernel modules that the default network, kube-proxy and node-local DNS need.
package kernelmods

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"io"
	"maps"
	"slices"
	"strings"

	"pinion/pkg/base/ordered"
	"pinion/pkg/base/problem"
	"pinion/pkg/config/settings"
	"pinion/pkg/host"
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

// kernel is what a host says of its running kernel.
type kernel struct{ loadable, builtIn, config string }

func read(h *host.Host) kernel {
	dir := "/lib/modules/" + h.Text("/proc/sys/kernel/osrelease")
	k := kernel{loadable: h.Text(dir + "/modules.dep"), builtIn: h.Text(dir + "/modules.builtin")}
	// A kernel with everything built in may have no such directory.
	packed, _ := h.ReadOptional("/proc/config.gz")
	if text, err := gzip.NewReader(bytes.NewReader(packed)); err == nil {
		config, _ := io.ReadAll(text)
		k.config = string(config)
	}
	return k
}

func lists(text, module string) bool { return strings.Contains(text, "/"+module+".ko") }

func (k kernel) has(h *host.Host, module string) bool {
	option := cmp.Or(map[string]string{"ipip": "NET_IPIP"}[module], strings.ToUpper(module))
	return h.Exists("/sys/module/"+module) || lists(k.loadable, module) || lists(k.builtIn, module) || strings.Contains(k.config, "\nCONFIG_"+option+"=y")
}

// Check refuses a kernel that lacks one of them.
func Check(h *host.Host, s settings.Cluster) (problems problem.List) {
	modules := needed(s)
	if len(modules) == 0 {
		return nil
	}
	k := read(h)
	var missing ordered.Groups[string, string]
	for _, name := range slices.Sorted(maps.Keys(modules)) {
		if !k.has(h, name) {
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
		loadable := read(h).loadable
		// dummy would bring a link of its own along.
		modules = slices.DeleteFunc(modules, func(name string) bool { return !lists(loadable, name) || name == "dummy" })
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
