package flannel

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pinion/pkg/config/settings/settingstest"
	"pinion/pkg/kubernetes/apiclient"
)

func rendered(t *testing.T, vars map[string]any) string {
	t.Helper()
	text, err := Driver.Manifests(settingstest.Host(t, vars).Cluster, "127.0.0.1:6444")
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestEachVariableReachesTheManifests(t *testing.T) {
	plain := rendered(t, nil)
	for variable, tc := range map[string]struct{ value, want string }{
		"flannel_interface":            {"bond0.7", `"--iface=bond0.7"`},
		"flannel_backend_type":         {"host-gw", `\"Type\":\"host-gw\"`},
		"flannel_interface_regexp":     {"^eth[01]$", `- "--iface-regex=^eth[01]$$"`},
		"flannel_vxlan_port":           {"4789", `\"Port\":4789`},
		"flannel_vxlan_direct_routing": {"true", `\"DirectRouting\":true`},
		"flannel_cpu_requests":         {"1m", `{"requests":{"cpu":"1m","memory":"50Mi"}}`},
		"flannel_memory_requests":      {"2Mi", `{"requests":{"cpu":"50m","memory":"2Mi"}}`},
		"flannel_cpu_limit":            {"3", `"limits":{"cpu":"3"}`},
		"flannel_memory_limit":         {"4Gi", `"limits":{"memory":"4Gi"}`},
		"kube_pods_subnet":             {"10.9.0.0/16", `\"Network\":\"10.9.0.0/16\"`},
		"ipv6_stack":                   {"true", `\"EnableIPv6\":true,\"IPv6Network\":\"fd85:ee78:d8a6:8607::1:0/112\",\"Network\":`},
		"flannel_version":              {"0.27.1", `image: "docker.io/flannel/flannel:v0.27.1"`},
		"flannel_image_tag":            {"v0.27.2", `image: "docker.io/flannel/flannel:v0.27.2"`},
		"flannel_image_repo":           {"r.example/a", `image: "r.example/a:v`},
		"flannel_init_image_repo":      {"r.example/b", `image: "r.example/b:v`},
	} {
		if got := rendered(t, map[string]any{variable: tc.value}); !strings.Contains(got, tc.want) || strings.Contains(plain, tc.want) {
			t.Errorf("%s does not bring %s:\n%s", variable, tc.want, got)
		}
	}
}

// Another digest restarts flannel on every node of an existing cluster.
func TestThePodsConfigKeepsItsDigest(t *testing.T) {
	sum := sha256.Sum256([]byte(`{"Backend":{"Type":"vxlan"},"Network":"10.233.64.0/18"}`))
	if want := fmt.Sprintf(`{pinion.io/config: "%.8x"}`, sum); !strings.Contains(rendered(t, nil), want) {
		t.Errorf("the pod lacks %s", want)
	}
}

func TestTheUsualPortIsNamedSoThatALinkWithAnotherIsReplaced(t *testing.T) {
	if got := rendered(t, nil); !strings.Contains(got, `\"Port\":8472`) {
		t.Errorf("got\n%s", got)
	}
}

func TestAnInterfaceNameStaysText(t *testing.T) {
	s := settingstest.Host(t, nil).Cluster
	s.FlannelInterface = `a", "b`
	text, err := Driver.Manifests(s, "127.0.0.1:6444")
	if err != nil {
		t.Fatal(err)
	}
	objects, err := apiclient.Decode(text)
	if err != nil {
		t.Fatal(err)
	}
	pod := objects[len(objects)-1].Object["spec"].(map[string]any)["template"].(map[string]any)["spec"].(map[string]any)
	if command := pod["containers"].([]any)[0].(map[string]any)["command"].([]any); !slices.Contains(command, any(`--iface=a", "b`)) {
		t.Errorf("the command is %q", command)
	}
}
