package plan

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// shownByFlag lists, for a variable that only another installer can apply, the API server's flags of which it needs one.
// A configuration file may or may not hold the setting, so it counts for it.
var shownByFlag = map[string][]string{
	"kube_oidc_auth":                                {"oidc-issuer-url", "authentication-config"},
	"kube_token_auth":                               {"token-auth-file"},
	"kube_webhook_token_auth":                       {"authentication-token-webhook-config-file"},
	"kube_webhook_authorization":                    {"authorization-webhook-config-file", "authorization-config"},
	"kube_apiserver_use_authentication_config_file": {"authentication-config"},
	"kube_apiserver_use_authorization_config_file":  {"authorization-config"},
	"kube_apiserver_admission_control_config_file":  {"admission-control-config-file"},
	"kube_pod_security_use_default":                 {"admission-control-config-file"},
	"kubernetes_audit_webhook":                      {"audit-webhook-config-file"},
}

// optionalPlugins are the admission plugins that run only where a flag names them.
var optionalPlugins = strings.Fields(`AlwaysAdmit AlwaysDeny AlwaysPullImages DenyServiceExternalIPs EventRateLimit
	ExtendedResourceToleration ImagePolicyWebhook LimitPodHardAntiAffinityTopology NamespaceAutoProvision NamespaceExists
	NodeRestriction OwnerReferencesPermissionEnforcement PodNodeSelector PodTolerationRestriction`)

// checkAdopted refuses what the inventory asks of a control plane that Pinion leaves alone, and that it is seen to lack.
func (p *planner) checkAdopted() {
	lacks := func(name, variable string) {
		p.refuse(name, variable, "turn it on with the tool that built the cluster, or unset it",
			"is set, but the API server runs without it, and Pinion leaves an adopted control plane alone")
	}
	if f := p.Facts[p.Plan.APIHost]; p.ClusterSettings.KubeEncryptSecretData && !f.Encrypts {
		lacks(p.Plan.APIHost, "kube_encrypt_secret_data")
	}
	if f := p.Facts[p.Plan.APIHost]; p.ClusterSettings.KubernetesAudit && !f.Audits {
		lacks(p.Plan.APIHost, "kubernetes_audit")
	}
	for _, name := range p.Run.Inventory.ControlPlanes {
		s := p.host(name)
		flags, seen := p.cluster.APIServerFlags[s.NodeName()]
		for _, asked := range s.AdoptOnly {
			if seen && runsWithout(flags, asked.Variable, s.AdoptOnlyValues[asked.Variable]) {
				lacks(name, asked.Variable)
			}
		}
	}
}

// runsWithout reports whether an API server's flags prove that it lacks a setting.
func runsWithout(flags map[string]string, variable string, values []string) bool {
	lists := func(flag, item string) bool { return slices.Contains(strings.Split(flags[flag], ","), item) }
	pluginRuns := func(name string) bool {
		return lists("enable-admission-plugins", name) ||
			!slices.Contains(optionalPlugins, name) && !lists("disable-admission-plugins", name)
	}
	switch variable {
	case "kube_api_anonymous_auth":
		on, err := strconv.ParseBool(flags["anonymous-auth"])
		return on || err != nil && flags["authentication-config"] == ""
	case "tls_min_version":
		return cmp.Or(flags["tls-min-version"], "VersionTLS12") < strings.Join(values, "")
	case "tls_cipher_suites":
		allowed := strings.Split(flags["tls-cipher-suites"], ",")
		return slices.ContainsFunc(allowed, func(suite string) bool { return !slices.Contains(values, suite) })
	case "kube_apiserver_enable_admission_plugins":
		return slices.ContainsFunc(values, func(name string) bool { return !pluginRuns(name) })
	case "kube_apiserver_disable_admission_plugins":
		return slices.ContainsFunc(values, pluginRuns)
	}
	needed := shownByFlag[variable]
	return needed != nil && !slices.ContainsFunc(needed, func(flag string) bool { return flags[flag] != "" })
}
