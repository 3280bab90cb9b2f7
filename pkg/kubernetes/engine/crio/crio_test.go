package crio

import (
	"testing"

	"github.com/pelletier/go-toml/v2"
	"gotest.tools/v3/golden"

	"pinion/pkg/config/settings/settingstest"
	"pinion/pkg/host/hosttest"
)

// A change to the first of these restarts every node's CRI-O at the next run.
func TestCRIOsConfig(t *testing.T) {
	for name, variables := range map[string]map[string]any{
		"defaults": nil,
		"every-tuning": {"crio_log_level": "warn", "crio_enable_metrics": true, "crio_metrics_port": "9537", "crio_pull_progress_timeout": "4m",
			"crio_default_capabilities": []string{"CHOWN", "KILL"}, "crio_seccomp_profile": "/etc/seccomp.json"},
	} {
		h := hosttest.New(t, nil)
		if err := (Driver{}).Configure(h.As("engine"), settingstest.Host(t, variables)); err != nil {
			t.Fatal(err)
		}
		text := hosttest.Files(t, h)["/etc/crio/crio.conf.d/10-pinion.conf"]
		if err := toml.Unmarshal([]byte(text), new(map[string]any)); err != nil {
			t.Errorf("%s: %v", name, err)
		}
		golden.Assert(t, text, name+".toml")
	}
}
