package apiserver

import (
	"maps"
	"slices"
	"strings"

	"pinion/pkg/base/ordered"
	"pinion/pkg/config/settings"
)

// The flags of admission.
const (
	PluginsFlag   = "enable-admission-plugins"
	AdmissionFlag = "admission-control-config-file"
)

func (s Setup) admit(c settings.Cluster) {
	// The flag takes the place of kubeadm's, which is all that keeps one kubelet from changing another's Node.
	const kubeadms = "NodeRestriction"
	if slices.Contains(c.DisabledPlugins, kubeadms) {
		s.Flags[PluginsFlag] = strings.Join(c.EnabledPlugins, ",")
	} else if c.EnabledPlugins != nil {
		s.Flags[PluginsFlag] = strings.Join(ordered.Firsts(append([]string{kubeadms}, c.EnabledPlugins...)), ",")
	}
	var plugins []document
	if c.EventRateLimits != nil {
		var limits []document
		for _, name := range slices.Sorted(maps.Keys(c.EventRateLimits)) {
			l := c.EventRateLimits[name]
			limits = append(limits, document{"type": l.Type, "qps": l.QPS, "burst": l.Burst, "cacheSize": l.CacheSize})
		}
		plugins = append(plugins, document{"name": "EventRateLimit",
			"configuration": document{"apiVersion": "eventratelimit.admission.k8s.io/v1alpha1", "kind": "Configuration", "limits": limits}})
	}
	if c.PodSecurity {
		plugins = append(plugins, document{"name": "PodSecurity", "configuration": document{
			"apiVersion": "pod-security.admission.config.k8s.io/v1", "kind": "PodSecurityConfiguration",
			"defaults": document{"enforce": c.Enforce, "enforce-version": c.EnforceVersion, "audit": c.Audit, "audit-version": c.AuditVersion,
				"warn": c.Warn, "warn-version": c.WarnVersion},
			"exemptions": document{"usernames": ordered.Unique(c.ExemptUsers), "runtimeClasses": ordered.Unique(c.ExemptRuntimes), "namespaces": c.ExemptNamespaces()},
		}})
	}
	if plugins != nil {
		s.set(AdmissionFlag, s.addDocument("admission", document{"apiVersion": configGroup + "v1", "kind": "AdmissionConfiguration", "plugins": plugins}))
	}
}
