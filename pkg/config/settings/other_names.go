package settings

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"

	"pinion/pkg/base/decode"
	"pinion/pkg/base/names"
	"pinion/pkg/base/ordered"
	"pinion/pkg/base/spelling"
	"pinion/pkg/config/catalog"
	"pinion/pkg/config/kubespray"
)

// ownPrefixes start only Pinion's variables, so an unknown name under one of them is a mistake.
var ownPrefixes = []string{"cpu_isolation", "cpu_pinning", "multus_"}

// suggestions are the names that are worth pointing to: Pinion's, and Kubespray's switches.
var suggestions = sync.OnceValue(func() []string {
	switches := slices.DeleteFunc(slices.Collect(maps.Keys(foreign())), func(name string) bool { return !strings.Contains(name, "enable") })
	return ordered.Unique(ownNames(), switches)
})

// nearMisses remembers each name's answer, since all hosts have much the same names.
var nearMisses sync.Map

// nearMiss returns the known name that is within a typing error of another, or "".
func nearMiss(name string) string {
	if found, known := nearMisses.Load(name); known {
		return found.(string)
	}
	edits := min(2, len(name)/6)
	alike := slices.DeleteFunc(slices.Clone(suggestions()), func(known string) bool { return max(len(known)-len(name), len(name)-len(known)) > edits })
	closest, distance := spelling.Nearest(name, alike)
	if distance > edits {
		closest = ""
	}
	// Two letters that have changed places are one slip, and two edits.
	for i := 1; i < len(name) && closest == "" && edits > 0; i++ {
		if swapped := name[:i-1] + name[i:i+1] + name[i-1:i] + name[i+1:]; slices.Contains(alike, swapped) {
			closest = swapped
		}
	}
	nearMisses.Store(name, closest)
	return closest
}

// checkSpelling judges the names that are neither Pinion's nor Kubespray's. Most are the site's own.
func checkSpelling(others []string, r *report) {
	owned := func(name string) bool {
		return slices.ContainsFunc(ownPrefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
	}
	for _, name := range others {
		// Kubespray's Multus role registers these, and may have run earlier in the same playbook.
		if strings.HasPrefix(name, "multus_manifest") || strings.HasPrefix(name, "ansible_") {
			continue
		}
		folded := strings.ReplaceAll(strings.ToLower(decode.Trim(name)), "-", "_")
		switch closest := nearMiss(folded); {
		case strings.HasPrefix(folded, "multus_") && closest == "":
			r.warn(name, "is not read; docs/variables.md lists Multus's variables, and kube_network_plugin_multus is its switch")
		// A name in capitals is the site's own, such as HTTP_PROXY.
		case owned(folded) || owned(closest) || slices.Contains(ownNames(), folded) && name != strings.ToUpper(name):
			closest, _ = spelling.Nearest(folded, ownNames())
			r.refuse(name, "no such variable", "did you mean "+closest+"?")
		case closest != "":
			r.warn(name, "is not read; did you mean "+closest+"?")
			r.meant = append(r.meant, closest)
		}
	}
}

// checkForeign judges the variables of Kubespray's that Pinion does not honour.
func (h *Host) checkForeign(vars HostVars, r *report) {
	setup := kubespray.Setup{
		Values: vars.Values, Errors: vars.Errors, SiteNames: vars.OtherNames, KubeRepository: h.Mirror(catalog.KubeRegistry),
		Own: map[string]any{
			"container_manager": cmp.Or(h.ContainerManager, names.DefaultEngine), "kube_network_plugin": h.KubeNetworkPlugin,
			"enable_nodelocaldns": h.EnableNodeLocalDNS, "kubernetes_audit": h.KubernetesAudit, "kube_encrypt_secret_data": h.KubeEncryptSecretData,
			"ipv4_stack": h.IPv4, "ipv6_stack": h.IPv6, "kube_vip_enabled": h.KubeVIPEnabled,
		},
		LocalProxy: h.LoadBalancerAPIServer == nil, Ports: []int{h.APIServerProxyPort, h.KubeAPIServerPort},
	}
	for _, name := range ordered.Unique(slices.Collect(maps.Keys(vars.Values)), slices.Collect(maps.Keys(vars.Errors))) {
		f, isForeign := foreign()[name]
		if !isForeign {
			continue
		}
		switch verdict := f.Judge(setup); verdict.Fate {
		case kubespray.Ignored:
			r.ignore(name, verdict.Reason)
		case kubespray.Stops:
			r.cannotBuild(name, verdict.Reason, verdict.Fix)
		case kubespray.StopsWithItsSwitch:
			r.alsoStop = append(r.alsoStop, name)
		}
	}
}
