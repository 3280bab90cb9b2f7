package containerd

import (
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"
	"gotest.tools/v3/golden"

	"pinion/pkg/config/settings/settingstest"
	"pinion/pkg/host/hosttest"
	"pinion/pkg/kubernetes/engine/containerd/containerdconfig"
)

// A change to the first of these restarts every node's containerd at the next run.
func TestContainerdsConfig(t *testing.T) {
	for name, variables := range map[string]map[string]any{
		"defaults": nil,
		"every-tuning": {
			"containerd_debug_level": "warn", "containerd_debug_format": "json", "containerd_metrics_address": "127.0.0.1:1",
			"containerd_metrics_grpc_histogram": true, "containerd_grpc_max_recv_message_size": 20000000, "containerd_grpc_max_send_message_size": 3,
			"containerd_max_container_log_line_size": -1, "containerd_enable_unprivileged_ports": false, "containerd_enable_unprivileged_icmp": true,
			"containerd_disable_apparmor": true, "containerd_disable_hugetlb_controller": false, "enable_cdi": true,
			"containerd_image_pull_progress_timeout": "4m", "containerd_discard_unpacked_layers": true,
			"containerd_additional_runtimes": []any{
				map[string]any{"name": "other", "type": containerdconfig.RuncShim, "engine": "", "options": map[string]any{"BinaryName": `/a "b"`, "NoPivotRoot": "True", "IoUid": 5}},
				map[string]any{"name": "a.vm", "type": "io.containerd.kata.v2"},
			},
		},
	} {
		h := hosttest.New(t, nil)
		if err := (Driver{}).Configure(h.As("engine"), settingstest.Host(t, variables)); err != nil {
			t.Fatal(err)
		}
		text := hosttest.Files(t, h)[configFile]
		if err := toml.Unmarshal([]byte(text), new(map[string]any)); err != nil {
			t.Errorf("%s: %v", name, err)
		}
		golden.Assert(t, text, name+".toml")
	}
}

func TestAnInsecureRegistryGetsItsHostsFile(t *testing.T) {
	h := hosttest.New(t, nil)
	s := settingstest.Host(t, map[string]any{"containerd_insecure_registries": map[string]any{"r.example:5000": "https://r.example:5000"}})
	err := writeRegistries(h.As("engine"), s)
	if text := h.Text(registryDir + "/r.example:5000/hosts.toml"); err != nil || !strings.Contains(text, "[host.'https://r.example:5000']\nskip_verify = true") {
		t.Errorf("got %v:\n%s", err, text)
	}
}
