package settings

import (
	"reflect"
	"slices"
	"strings"

	"pinion/pkg/base/decode"
	"pinion/pkg/base/spelling"
	"pinion/pkg/config/kubespray"
)

// ownPrefixes start only Pinion's variables, so an unknown name under one of them is a mistake.
var ownPrefixes = []string{"cpu_isolation", "cpu_pinning", "multus_"}

// checkSpelling judges names that look like Pinion's but are not in the table.
func checkSpelling(names []string, r *report) {
	for _, name := range names {
		// Kubespray's Multus role registers these, and may have run earlier in the same playbook.
		if strings.HasPrefix(name, "multus_manifest") {
			continue
		}
		folded := strings.ReplaceAll(strings.ToLower(decode.Trim(name)), "-", "_")
		closest, distance := spelling.Nearest(folded, wantedNames())
		owned := slices.ContainsFunc(ownPrefixes, func(prefix string) bool { return strings.HasPrefix(folded, prefix) })
		switch {
		case name == "HTTP_PROXY" || name == "HTTPS_PROXY" || name == "NO_PROXY" || name == "IP" || name == "NODE":
			r.warn(name, "is not read; the variable is "+closest)
		case owned || distance <= len(closest)/3:
			r.refuse(name, "no such variable", "did you mean "+closest+"?")
		default:
			r.ignore(name, "Pinion has no such variable")
		}
	}
}

// checkForeign judges the variables of Kubespray's that Pinion does not honour.
func (h *Host) checkForeign(vars HostVars, r *report) {
	setup := kubespray.Setup{
		LocalProxy: h.LoadBalancerAPIServer == nil, ProxyPort: h.APIServerProxyPort,
		MultusOverCilium: h.KubeNetworkPlugin == "cilium" && h.KubeNetworkPluginMultus,
	}
	for _, f := range kubespray.ForeignVariables() {
		reason, failed := vars.Errors[f.Name]
		switch {
		case !failed && f.Harmless(vars.Values, setup):
		case f.Action == kubespray.Ignored:
			r.ignore(f.Name, f.Reason)
		case failed:
			refuseUnevaluated(f.Name, reason, false, r)
		case f.Action == kubespray.AdoptOnly:
			r.cannotBuild(f.Name, f.Reason, f.Fix)
			h.keepItems(f.Name, vars.Values[f.Name])
		default:
			r.refuse(f.Name, f.Reason, f.Fix)
		}
	}
}

// keepItems notes a list's items, or those of text with commas. Other shapes have none.
func (h *Host) keepItems(variable string, value any) {
	var items []string
	if decode.Value(reflect.ValueOf(&items).Elem(), value, `format:"commas"`) != nil {
		return
	}
	if h.AdoptOnlyValues == nil {
		h.AdoptOnlyValues = map[string][]string{}
	}
	h.AdoptOnlyValues[variable] = strings.Split(strings.Join(items, ","), ",")
}
