package plan

import (
	"strings"
	"testing"

	"pinion/pkg/config/settings"
	"pinion/pkg/config/settings/settingstest"
	"pinion/pkg/lifecycle/facts"
)

// adoptedWith is a cluster whose second API server has flags, and whose first is not a static pod.
func adoptedWith(t *testing.T, action, variable string, value any, flags string) *world {
	asked := settingstest.Host(t, map[string]any{variable: value})
	w := newWorld(action, "cp1 cp2", "").set(func(s *settings.Host) { s.AdoptOnly, s.Cluster = asked.AdoptOnly, asked.Cluster })
	for name := range w.Facts {
		w.fact(name, func(f *facts.Facts) { f.Built = false })
	}
	w.Cluster.APIServerFlags = map[string]map[string]string{"cp2": {}}
	for _, flag := range strings.Fields(flags) {
		name, value, _ := strings.Cut(flag, "=")
		w.Cluster.APIServerFlags["cp2"][name] = value
	}
	return w
}

func TestAnAdoptedAPIServerMustHaveWhatTheInventoryAsksOfIt(t *testing.T) {
	for _, c := range []struct {
		variable   string
		value      any
		lacks, has string
	}{
		{"kube_oidc_auth", true, "", "oidc-issuer-url=https://id.example"},
		{"kube_oidc_auth", true, "oidc-issuer-url=", "authentication-config=/a"},
		{"kube_token_auth", true, "", "token-auth-file=/a"},
		{"kube_webhook_token_auth", true, "", "authentication-token-webhook-config-file=/a"},
		{"kube_webhook_authorization", true, "", "authorization-config=/a"},
		{"kube_api_anonymous_auth", false, "anonymous-auth=True", "anonymous-auth=False"},
		{"kube_api_anonymous_auth", false, "", "authentication-config=/a"},
		{"kube_apiserver_use_authentication_config_file", true, "", "authentication-config=/a"},
		{"kube_apiserver_use_authorization_config_file", true, "", "authorization-config=/a"},
		{"kube_apiserver_admission_control_config_file", true, "", "admission-control-config-file=/a"},
		{"kube_pod_security_use_default", true, "", "admission-control-config-file=/a"},
		{"kubernetes_audit_webhook", true, "", "audit-webhook-config-file=/a"},
		{"tls_min_version", "VersionTLS13", "", "tls-min-version=VersionTLS13"},
		{"tls_min_version", "VersionTLS12", "tls-min-version=VersionTLS11", ""},
		{"tls_cipher_suites", []any{"A", "B"}, "", "tls-cipher-suites=B,A"},
		{"tls_cipher_suites", []any{"A", "B"}, "tls-cipher-suites=A,C", "tls-cipher-suites=A"},
		{"kube_apiserver_enable_admission_plugins", []any{"PodSecurity", "AlwaysPullImages"},
			"enable-admission-plugins=NodeRestriction", "enable-admission-plugins=NodeRestriction,AlwaysPullImages"},
		{"kube_apiserver_enable_admission_plugins", []any{"PodSecurity"}, "disable-admission-plugins=PodSecurity", ""},
		{"kube_apiserver_disable_admission_plugins", []any{"Priority", "AlwaysAdmit"}, "", "disable-admission-plugins=Priority"},
	} {
		refused(t, adoptedWith(t, Install, c.variable, c.value, c.lacks), "cp2: "+c.variable)
		accept(t, adoptedWith(t, Install, c.variable, c.value, c.has))
		accept(t, adoptedWith(t, Backup, c.variable, c.value, c.lacks))
	}
}

func TestAWorkerThatPinionBuildsInAnAdoptedClusterIsNotLeftWithoutAKubeletSetting(t *testing.T) {
	adopted := func(action, nodes, bare, variable string) *world {
		asked := settingstest.Host(t, map[string]any{variable: true})
		return newWorld(action, nodes, bare).set(func(s *settings.Host) { s.AdoptOnly = asked.AdoptOnly }).
			fact("cp1", func(f *facts.Facts) { f.Built = false })
	}
	for _, variable := range []string{"kubelet_enforce_node_allocatable", "kubelet_systemd_wants_dependencies"} {
		refused(t, adopted(Scale, "cp1", "w1", variable), "w1: "+variable)
		refused(t, adopted(Install, "cp1 w1", "", variable), "w1: "+variable)
		refused(t, adopted(Scale, "cp1", "w1", variable), "kubelet_config_extra_args")
		accept(t, adopted(Install, "cp1 w1", "", variable).fact("w1", func(f *facts.Facts) { f.Built = false }))
		accept(t, adopted(Install, "cp1 w1", "", variable).limit("cp1"))
		accept(t, adopted(Backup, "cp1 w1", "", variable))
	}
	accept(t, adopted(Scale, "cp1", "w1", "kube_vip_enabled"))
}
