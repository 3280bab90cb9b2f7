package settings

import (
	"fmt"
	"strings"
	"testing"
)

func TestHardeningThatCouldNotWorkStopsABuildAndNamesItsFix(t *testing.T) {
	const oidc = "kube_oidc_auth: true, kube_oidc_url: 'https://id.example', kube_oidc_client_id: k, "
	for inventory, want := range map[string]string{
		"tls_cipher_suites: [TLS_RSA]":                                                                                        `tls_cipher_suites: "TLS_RSA" is no cipher suite`,
		"etcd_tls_cipher_suites: [TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256]":                                                   "add TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256",
		"kube_oidc_auth: true, kube_oidc_url: 'https://id.example'":                                                           "kube_oidc_client_id: is unset",
		"kube_oidc_auth: true, kube_oidc_url: 'http://a', kube_oidc_client_id: k":                                             "kube_oidc_url: is no https URL",
		oidc + "kube_oidc_ca_cert: bm90IGEgY2VydA==":                                                                          "kube_oidc_ca_cert: holds no certificate",
		oidc + "kube_oidc_ca_file: /srv/ca.pem, kube_api_anonymous_auth: false":                                               "put its text in kube_oidc_ca_cert",
		"kube_api_anonymous_auth: false, kube_kubeadm_apiserver_extra_args: {oidc-issuer-url: 'https://a'}":                   "oidc-issuer-url cannot go with",
		"kube_webhook_token_auth: true":                                                                                       "kube_webhook_token_auth_url: is unset",
		"authorization_modes: [RBAC]":                                                                                         "lacks Node or RBAC",
		"authorization_modes: [Node, RBAC, Webhook]":                                                                          "no webhook is named",
		"kube_webhook_authorization: true, kube_webhook_authorization_url: 'https://a'":                                       "authorization_modes: lacks Webhook",
		"kube_apiserver_use_authorization_config_file: true, kube_apiserver_authorization_config_authorizers: [{type: Node}]": "config_authorizers: lacks Node or RBAC",
		"kube_apiserver_enable_admission_plugins: [AlwaysPullImage]":                                                          "did you mean AlwaysPullImages?",
		"kube_apiserver_enable_admission_plugins: [EventRateLimit]":                                                           "does not start without a limit",
		"kube_apiserver_enable_admission_plugins: [Priority], kube_apiserver_disable_admission_plugins: [Priority]":           "take it out of one list",
		"kube_pod_security_use_default: true, kube_pod_security_default_warn_version: new":                                    `warn_version: "new" is no version`,
		"kube_pod_security_use_default: true, kube_kubeadm_apiserver_extra_args: {admission-control-config-file: /a}":         "would be undone by",
		"kubernetes_audit: true, audit_policy_custom_rules: 'level: None'":                                                    "is not the text of a list of rules",
		"kubernetes_audit_webhook: true":                                                                                      "audit_webhook_server_url: is unset",
		"kubeadm_patches: [{target: etcd, type: json, patch: {a: b}}]":                                                        "does not suit its type",
		"kubelet_static_pod_path: /srv/pods":                                                                                  "set it for the workers alone",
		"kubelet_systemd_hardening: true, kubelet_secure_addresses: 'localhost cp1'":                                          `"cp1" is no address`,
		"kubelet_systemd_hardening: true, loadbalancer_apiserver: {address: api.example}":                                     "kubelet must look up api.example",
		"kubelet_protect_kernel_defaults: true, additional_sysctl: [{name: kernel.panic, value: 0}]":                          "kubelet starts only with 10",
	} {
		// A cluster that another installer has built with them can still be adopted.
		if got := accepted(t, input(t, "{"+inventory+"}", "")).Hosts["cp1"].AdoptOnly; len(got) != 1 || !strings.Contains(got.Error(), want) {
			t.Errorf("%s: want %q, got %v", inventory, want, got)
		}
	}
}

func TestAWebhooksLoginReachesOnlyTheControlPlanes(t *testing.T) {
	loaded := accepted(t, input(t, `{kubernetes_audit_webhook: true, audit_webhook_server_url: "https://me:hunter2@audit.example/in/?key=hunter2",
audit_webhook_server_extra_args: {proxy-url: "http://me:hunter2@proxy"}, settings_file_addons: true, kubeadm_patches: [{target: etcd, patch: {a: swordfish}}]}`, ""))
	file, err := loaded.Export()
	if got := loaded.Hosts["cp1"].AuditWebhookURL; got != "https://me:hunter2@audit.example/in/?key=hunter2" {
		t.Errorf("cp1 has %q", got)
	}
	if shown := fmt.Sprint(string(file), loaded.Hosts["w1"]); err != nil || strings.Contains(shown, "hunter2") || strings.Contains(string(file), "swordfish") {
		t.Errorf("the settings file or a worker has the login (%v)", err)
	}
}

func TestTheValuesOfKubespraysSampleAskForNothing(t *testing.T) {
	h := accepted(t, input(t, `{kube_api_anonymous_auth: true, authorization_modes: [Node, RBAC], remove_anonymous_access: false, kubeadm_patches: [],
auto_renew_certificates: false, kubelet_static_pod_path: /etc/kubernetes/manifests, audit_log_path: /var/log/audit/a.log}`, "")).Hosts["cp1"]
	if got := h.Tunings(); got != nil {
		t.Errorf("these would be pending on an older cluster: %v", got)
	}
}

func TestAWorkerHasItsOwnPatches(t *testing.T) {
	loaded := accepted(t, input(t, "kubeadm_patches: []", "kubeadm_patches: [{target: kubeletconfiguration, patch: {maxPods: 7}}]"))
	if got := fmt.Sprint(loaded.Hosts["cp1"].KubeletPatches(), loaded.Hosts["w1"].KubeletPatches(), loaded.NotHonoured); got != "map[] map[maxPods:7] map[]" {
		t.Errorf("got %s", got)
	}
}
