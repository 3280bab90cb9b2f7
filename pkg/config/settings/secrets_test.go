package settings

import (
	"strings"
	"testing"
)

func TestAValueNamedLikeASecretIsNeverShown(t *testing.T) {
	const flags = "kube_kubeadm_apiserver_extra_args: {oidc-client-secret: hunter2, anonymous-auth: false, token-auth-file: /etc/tokens, a: 'https://u:hunter2@b'}\n"
	text, err := accepted(t, input(t, flags+"kubelet_custom_flags: [--a-token=hunter2, --v=2]\nnode_labels: {auth: ldap}", "")).Export()
	if err != nil || strings.Contains(string(text), "hunter2") {
		t.Errorf("settings_file has the secret (%v):\n%s", err, text)
	}
	for _, kept := range []string{`"anonymous-auth": "false"`, "/etc/tokens", "--v=2", `"auth": "ldap"`, "oidc-client-secret", "--a-token="} {
		if !strings.Contains(string(text), kept) {
			t.Errorf("settings_file lacks %s", kept)
		}
	}
	for _, c := range [][2]string{
		{`kube_kubeadm_apiserver_extra_args: '{client-secret: 031337}'`, ""},
		{`kube_kubeadm_apiserver_extra_args: {client-secret: "31337"}`, `kube_kubeadm_apiserver_extra_args: {}`},
	} {
		in := input(t, c[0], c[1])
		in.Groups[groupControlPlane] = in.InRun
		if _, problems := Load(in); problems == nil || strings.Contains(problems.Error(), "31337") {
			t.Errorf("%s: got %v, want a refusal without the value", c[0], problems)
		}
	}
}
