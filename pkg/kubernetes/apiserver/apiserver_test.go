package apiserver

import (
	"encoding/base64"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"gotest.tools/v3/golden"

	"pinion/pkg/config/settings/settingstest"
)

func describe(t *testing.T, variables ...document) string {
	t.Helper()
	all := document{}
	for _, more := range variables {
		maps.Copy(all, more)
	}
	s := settingstest.Host(t, all)
	if s.AdoptOnly != nil {
		t.Fatal(s.AdoptOnly)
	}
	var text strings.Builder
	setup := For(s.Cluster)
	for _, flag := range slices.Sorted(maps.Keys(setup.Flags)) {
		fmt.Fprintf(&text, "--%s=%s\n", flag, setup.Flags[flag])
	}
	for _, path := range slices.Sorted(maps.Keys(setup.Files)) {
		fmt.Fprintf(&text, "\n# %s\n%s", path, setup.Files[path])
	}
	return text.String()
}

func testCA(t *testing.T) string {
	t.Helper()
	text, err := os.ReadFile("testdata/ca.crt")
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func oidc(ca string) document {
	return document{"kube_oidc_auth": true, "kube_oidc_url": "https://id.example/ops/", "kube_oidc_client_id": "kubernetes", "kube_oidc_ca_cert": ca,
		"kube_oidc_username_claim": "name", "kube_oidc_username_prefix": "oidc:", "kube_oidc_groups_claim": "groups", "kube_oidc_groups_prefix": "team:"}
}

var accessWebhook = document{"kube_webhook_authorization": true, "kube_webhook_authorization_url": "https://may.example/", "kube_webhook_authorization_url_skip_tls_verify": true}

// A change to one of these files restarts the API servers of every cluster that has those settings.
func TestEachSettingReachesAFlagOrAFile(t *testing.T) {
	ca := testCA(t)
	for name, variables := range map[string][]document{
		"flags": {oidc(ca), accessWebhook, {"authorization_modes": "Node, RBAC, Webhook", "kube_webhook_token_auth": true,
			"kube_webhook_token_auth_url": "https://who.example/review", "kube_webhook_token_auth_ca_data": ca, "kube_webhook_token_auth_url_skip_tls_verify": false}},
		"structured": {oidc(ca), accessWebhook, {
			"kube_apiserver_use_authentication_config_file": true, "kube_apiserver_authentication_config_api_version": "v1",
			"kube_apiserver_authentication_config_jwt":       []document{{"issuer": document{"url": "https://other.example"}}},
			"kube_apiserver_authentication_config_anonymous": document{"enabled": true, "conditions": []document{{"path": "/version"}}},
			"kube_apiserver_use_authorization_config_file":   true, "kube_apiserver_authorization_config_api_version": "v1beta1",
			"kube_apiserver_authorization_config_authorizers": []document{{"type": "Node", "name": "node"}, {"type": "RBAC", "name": "rbac"},
				{"type": "Webhook", "name": "mine", "webhook": document{"connectionInfo": document{"kubeConfigFile": kubesprayWebhook}}}}}},
		"admission": {{"kube_apiserver_enable_admission_plugins": []string{"EventRateLimit", "AlwaysPullImages"}, "kube_apiserver_admission_control_config_file": true,
			"kube_apiserver_admission_event_rate_limits": document{"b": document{"type": "User", "qps": 1, "burst": 2}, "a": document{"type": "Namespace", "qps": 3, "burst": 4, "cache_size": 5}},
			"kube_pod_security_use_default":              true, "kube_pod_security_default_enforce": "restricted", "kube_pod_security_default_enforce_version": "v1.33",
			"kube_pod_security_default_audit": "baseline", "kube_pod_security_default_audit_version": "v1.32", "kube_pod_security_default_warn": "privileged",
			"kube_pod_security_default_warn_version": "v1.31", "kube_pod_security_exemptions_usernames": []string{`a "b"`},
			"kube_pod_security_exemptions_runtime_class_names": []string{"kata"}, "kube_pod_security_exemptions_namespaces": []string{"cnf"}}},
		"audit": {{"kubernetes_audit": true, "audit_log_path": "/var/log/kube-apiserver-log.json", "audit_log_hostpath": "/srv/audit",
			"audit_policy_custom_rules": "- level: None\r\n  users: [a]\r\n- level: Request\r\n", "kubernetes_audit_webhook": true,
			"audit_webhook_server_url": "https://audit.example", "audit_webhook_server_extra_args": document{"tls-server-name": "sink"},
			"audit_webhook_mode": "batch", "audit_webhook_batch_max_size": 7, "audit_webhook_batch_max_wait": "8s"}},
	} {
		golden.Assert(t, describe(t, variables...), name+".txt")
	}
}

func TestACAGivesTheSameFileInEverySpelling(t *testing.T) {
	ca := testCA(t)
	encoded := base64.StdEncoding.EncodeToString([]byte(ca))
	for _, spelling := range []string{encoded, encoded[:76] + "\n" + encoded[76:] + "\n", strings.ReplaceAll(ca, "\n", "\r\n"), strings.TrimSpace(ca)} {
		if got := describe(t, oidc(spelling)); got != describe(t, oidc(ca)) {
			t.Errorf("%q gives\n%s", spelling, got)
		}
	}
}

func TestUsersKeepTheirNamesWhenAnonymousRequestsAreTurnedOff(t *testing.T) {
	for _, c := range [][3]string{{"", "", "https://id.example#"}, {"email", "", ""}, {"name", "-", ""}, {"email", "a:", "a:"}} {
		got := describe(t, document{"kube_api_anonymous_auth": false, "kube_oidc_auth": true, "kube_oidc_url": "https://id.example", "kube_oidc_client_id": "k",
			"kube_oidc_username_claim": c[0], "kube_oidc_username_prefix": c[1]})
		if !strings.Contains(got, fmt.Sprintf(`"prefix": %q`, c[2])) || !strings.Contains(got, `"path": "/livez"`) || strings.Contains(got, "--oidc") {
			t.Errorf("%q gives\n%s", c, got)
		}
	}
}

func TestNodeRestrictionGoesOnlyWhenItIsNamed(t *testing.T) {
	enabled := document{"kube_apiserver_enable_admission_plugins": []string{"AlwaysPullImages"}}
	kept, dropped := describe(t, enabled), describe(t, enabled, document{"kube_apiserver_disable_admission_plugins": []string{"NodeRestriction"}})
	if kept != "--enable-admission-plugins=NodeRestriction,AlwaysPullImages\n" || dropped != "--enable-admission-plugins=AlwaysPullImages\n" {
		t.Errorf("got %q and %q", kept, dropped)
	}
}
