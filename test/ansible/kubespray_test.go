//go:build ansible

package ansible

import (
	"fmt"
	"testing"
)

func TestTheCheckEndsWithAVerdictAndListsWhatIsNotHonoured(t *testing.T) {
	for variables, want := range map[string][2]string{
		"event_ttl_duration: 4h\ncpu_cores: 4\nkubeadm_patches: {enabled: false}": {"can build.", "map[]"},
		"argocd_enabled: true\nargocd_admin_password: '{{ 1 / 0 }}'":              {"can build.", "map[argocd_admin_password:ignored argocd_enabled:ignored]"},
		"kube_network_plugin: calico\ncalico_mtu: 1400":                           {"can build.", "map[]"},
		"kube_network_plugin: kube-ovn":                                           {"can adopt only", "map[kube_network_plugin:stops]"},
		"containerd_snapshotter: '{{ ansible_facts.fs }}'":                        {"can adopt only", "map[containerd_snapshotter:stops]"},
		"containerd_snapshotter: '{{ mine }}'\nmine: overlayfs":                   {"can build.", "map[]"},
	} {
		c := check(t, inventory(t, map[string]string{"group_vars/all.yml": variables + "\n"}))
		if c.succeeded().says("Verdict: " + want[0]); fmt.Sprint(c.NotHonoured) != want[1] {
			t.Errorf("%s: not_honoured is %v", variables, c.NotHonoured)
		}
	}
	check(t, inventory(t, map[string]string{"group_vars/all.yml": "ipv4_stack: false\nipv6_stack: false\n"})).failed().says("Verdict: refused.")
}

func TestKubespraysNamesMeanInJinjaWhatTheyMeantThere(t *testing.T) {
	check(t, inventory(t, map[string]string{"group_vars/all.yml": `
kube_kubeadm_apiserver_extra_args: {service-account-key-file: "{{ kube_cert_dir }}/sa.pub", v: "{{ kube_log_level }}"}
kube_network_plugin: custom_cni
custom_cni_manifests: ["{{ playbook_dir }}/../examples/two-interfaces.yaml"]
`})).has("cp1", map[string]string{"kube_kubeadm_apiserver_extra_args": `{"service-account-key-file":"/etc/kubernetes/pki/sa.pub","v":"2"}`})
}

func TestANearMissAndAHostInNoGroupDrawAWarning(t *testing.T) {
	c := check(t, inventory(t, map[string]string{"hosts.ini": "w2\n" + twoHosts, "group_vars/all.yml": "kube_vesion: 1.33.4\n"}))
	if c.succeeded().says("did you mean kube_version?", "kube_node: w2"); len(c.Warnings) != 2 {
		t.Errorf("got %q", c.Warnings)
	}
}
