package plan

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"pinion/pkg/base/problem"
	"pinion/pkg/config/settings"
	"pinion/pkg/kubernetes/apiserver"
)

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
	if p.host(p.Plan.APIHost).RenewCertificates {
		p.warn("auto_renew_certificates: Pinion adds no timer to an adopted control plane, and leaves any that it has")
	}
	if s := p.host(p.Plan.APIHost); s.NTPEnabled || s.KubeVIPEnabled {
		p.warn("ntp_enabled, kube_vip_enabled: Pinion leaves the clock and the static pods of an adopted host as they are")
	}
	if p.host(p.Plan.APIHost).BackupSchedule != "" {
		p.refuse(p.Plan.APIHost, "backup_schedule", "unset it, and run backup.yml from a scheduler of yours", "Pinion adds no timer to an adopted control plane")
	}
	for _, name := range p.Run.Inventory.ControlPlanes {
		if flags, seen := p.cluster.APIServerFlags[p.host(name).NodeName()]; seen {
			for _, variable := range runsWithout(flags, p.host(name)) {
				lacks(name, variable)
			}
		}
	}
}

// runsWithout lists the settings that an API server's flags prove it to lack. A configuration file may or may not hold
// a setting, so it counts for it.
func runsWithout(flags map[string]string, s settings.Host) []string {
	none := func(names ...string) bool {
		return !slices.ContainsFunc(names, func(flag string) bool { return flags[flag] != "" })
	}
	lists := func(flag, item string) bool { return slices.Contains(strings.Split(flags[flag], ","), item) }
	pluginRuns := func(name string) bool {
		return lists(apiserver.PluginsFlag, name) || !slices.Contains(settings.OptionalPlugins, name) && !lists("disable-admission-plugins", name)
	}
	anonymous, unset := strconv.ParseBool(flags["anonymous-auth"])
	lacked := map[string]bool{
		"kube_oidc_auth":                                s.OIDC && none("oidc-issuer-url", "authentication-config"),
		"kube_token_auth":                               none("token-auth-file") && slices.ContainsFunc(s.AdoptOnly, func(p problem.Problem) bool { return p.Variable == "kube_token_auth" }),
		"kube_webhook_token_auth":                       s.TokenWebhook && none("authentication-token-webhook-config-file"),
		"kube_webhook_authorization":                    s.AccessWebhook && none("authorization-webhook-config-file", "authorization-config"),
		"kube_apiserver_use_authentication_config_file": s.AuthenticationFile && none("authentication-config"),
		"kube_apiserver_use_authorization_config_file":  s.AuthorizationFile && none("authorization-config"),
		"kube_apiserver_admission_control_config_file":  s.AdmissionFile && none(apiserver.AdmissionFlag),
		"kube_pod_security_use_default":                 s.PodSecurity && none(apiserver.AdmissionFlag),
		"kubernetes_audit_webhook":                      s.AuditWebhook && none("audit-webhook-config-file"),
		"kube_api_anonymous_auth":                       s.AnonymousAuth != nil && (anonymous || unset != nil && none("authentication-config")),
		"tls_min_version":                               cmp.Or(flags["tls-min-version"], "VersionTLS12") < s.TLSMinVersion,
		"tls_cipher_suites": s.TLSCipherSuites != nil && slices.ContainsFunc(strings.Split(flags["tls-cipher-suites"], ","),
			func(suite string) bool { return !slices.Contains(s.TLSCipherSuites, suite) }),
		"kube_apiserver_enable_admission_plugins":  slices.ContainsFunc(s.EnabledPlugins, func(name string) bool { return !pluginRuns(name) }),
		"kube_apiserver_disable_admission_plugins": slices.ContainsFunc(s.DisabledPlugins, pluginRuns),
	}
	maps.DeleteFunc(lacked, func(_ string, is bool) bool { return !is })
	return slices.Sorted(maps.Keys(lacked))
}
