package settings

import (
	"slices"
	"strings"

	"pinion/pkg/base/spelling"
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
		folded := strings.ReplaceAll(strings.ToLower(trim(name)), "-", "_")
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
