package settings

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"pinion/pkg/config/kubespray"
)

func TestAnAliasSetsItsVariableOnTheHostsThatItIsFor(t *testing.T) {
	loaded := accepted(t, input(t, `
kube_cpu_reserved: 1m
kube_master_cpu_reserved: 2m
kube_master_memory_reserved: 3Mi
kube_master_ephemeral_storage_reserved: 4Gi
kube_master_pid_reserved: 5
system_master_cpu_reserved: 6m
system_master_memory_reserved: 7Mi
system_master_ephemeral_storage_reserved: 8Gi
system_master_pid_reserved: 9
eviction_hard: {memory.available: 1Mi, nodefs.available: 5%}
eviction_hard_control_plane: {memory.available: 2Mi}
kubelet_config_extra_args: {a: all, b: all}
kubelet_node_config_extra_args: {b: worker}
flannel_image_tag: v0.26.1
`, ""))
	for name, want := range map[string]string{
		"cp1": "[2m 3Mi 4Gi 5 6m 7Mi 8Gi 9] map[memory.available:2Mi nodefs.available:5%] map[a:all b:all]",
		"w1":  "[1m       ] map[memory.available:1Mi nodefs.available:5%] map[a:all b:worker]",
	} {
		h := loaded.Hosts[name]
		reserved := []string{
			h.KubeCPUReserved, h.KubeMemoryReserved, h.KubeEphemeralStorageReserved, h.KubePIDReserved,
			h.SystemCPUReserved, h.SystemMemoryReserved, h.SystemEphemeralStorageReserved, h.SystemPIDReserved,
		}
		if got := fmt.Sprint(reserved, h.EvictionHard, h.KubeletConfigExtraArgs); got != want {
			t.Errorf("%s has %s, want %s", name, got, want)
		}
	}
	if got := loaded.Cluster.FlannelVersion; got != "0.26.1" {
		t.Errorf("flannel's version is %q", got)
	}
}

// fate says what becomes of an inventory that sets one variable.
func fate(t *testing.T, variable, value string) string {
	loaded, problems := Load(input(t, variable+": "+value, ""))
	warnings, stored := strings.Join(loaded.Warnings, "\n"), loaded.Hosts["w1"].AdoptOnly
	switch {
	case len(problems) > 0 && problems[0].Variable == variable:
		return kubespray.Refused
	case len(stored) == 1 && stored[0].Variable == variable && strings.HasPrefix(warnings, variable+": Pinion can adopt"):
		return kubespray.AdoptOnly
	case strings.HasPrefix(warnings, variable+": ignored"):
		return kubespray.Ignored
	}
	return warnings + fmt.Sprint(len(problems), " problems")
}

func TestWhatChangesSecurityNetworkingOrDataIsNeverMerelyIgnored(t *testing.T) {
	for _, c := range [][3]string{
		{"ipv4_stack", "false", kubespray.Refused},
		{"kube_vip_enabled", "true", kubespray.AdoptOnly},
		{"cloud_provider", "external", kubespray.AdoptOnly},
		{"kubeadm_patches", "[{target: etcd}]", kubespray.AdoptOnly},
		{"audit_policy_custom_rules", "'- level: None'", kubespray.AdoptOnly},
		{"kata_containers_enabled", "true", kubespray.AdoptOnly},
		{"tls_min_version", "VersionTLS13", kubespray.AdoptOnly},
		{"download_run_once", "true", kubespray.Ignored},
		{"yum_repo", "http://mirror", kubespray.Ignored},
		{"ip6", "'2001:db8::1'", kubespray.Ignored},
		{"auto_renew_certificates", "true", kubespray.Ignored},
		{"isolcpus_enabled", "true", kubespray.Ignored},
	} {
		if got := fate(t, c[0], c[1]); got != c[2] {
			t.Errorf("%s: got %q, want %q", c[0], got, c[2])
		}
	}
}

func TestEveryNameOfKubespraysIsQuietOnlyAtWhatPinionDoesAnyway(t *testing.T) {
	for _, f := range kubespray.ForeignVariables() {
		if got := fate(t, f.Name, strconv.Quote(f.Same)); got != "0 problems" {
			t.Errorf("%s at %q: got %q", f.Name, f.Same, got)
		}
		// These two count only beside another variable.
		if f.Name == "cilium_cni_exclusive" || f.Name == "nodelocaldns_ip" {
			continue
		}
		if got := fate(t, f.Name, "other"); got != f.Action {
			t.Errorf("%s: got %q, want %q", f.Name, got, f.Action)
		}
	}
}

func TestTheItemsOfWhatCanOnlyBeAdoptedAreKept(t *testing.T) {
	got := accepted(t, input(t, `{tls_min_version: VersionTLS13, tls_cipher_suites: [A, B], kube_apiserver_enable_admission_plugins: "C, D",
kubeadm_patches: [{target: etcd}]}`, "")).Hosts["cp1"].AdoptOnlyValues
	want := map[string][]string{
		"tls_min_version": {"VersionTLS13"}, "tls_cipher_suites": {"A", "B"}, "kube_apiserver_enable_admission_plugins": {"C", "D"},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
