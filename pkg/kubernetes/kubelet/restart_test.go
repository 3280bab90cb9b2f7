package kubelet

import (
	"context"
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"pinion/pkg/base/names"
	"pinion/pkg/config/settings"
	"pinion/pkg/host"
	"pinion/pkg/host/hosttest"
)

// joinedNode has a systemd under which kubelet keeps exiting while its unit has the flag --typo.
func joinedNode(t *testing.T, files map[string]string) (*host.Host, settings.Host) {
	h, s := hosttest.New(t, files), settings.Defaults()
	s.Name, s.KubeletConfigExtraArgs = "w1", map[string]any{"healthzPort": 0}
	if _, err := Configure(h, s, testNode, true); err != nil {
		t.Fatal(err)
	}
	if _, err := h.WriteFile(names.KubeletKubeconfig, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	restarts := 0
	h.Exec = func(_ context.Context, c host.Command) (string, error) {
		if c.Argv[0] == "journalctl" {
			return "unknown flag: --typo", nil
		} else if !strings.Contains(h.Text(unitFile), "--typo") {
			return "ActiveState=active\nUnitFileState=enabled\n", nil
		}
		restarts++
		return fmt.Sprintf("ActiveState=activating\nUnitFileState=enabled\nNRestarts=%d\n", restarts), nil
	}
	return h, s
}

func TestSettingsThatKubeletRefusesAreRolledBack(t *testing.T) {
	h, s := joinedNode(t, nil)
	ctx, cancel := context.WithTimeout(h.Ctx, time.Minute)
	defer cancel()
	h.Ctx = ctx
	before := hosttest.Files(t, h)
	s.KubeletCustomFlags, s.KubeletMaxPods = []string{"--typo"}, 5
	if _, err := Configure(h, s, testNode, false); err != nil {
		t.Fatal(err)
	}
	if err := Settle(h); err == nil || !strings.Contains(err.Error(), "unknown flag: --typo") || !strings.Contains(err.Error(), "runs as before") {
		t.Errorf("got %v", err)
	}
	if after := hosttest.Files(t, h); !maps.Equal(before, after) {
		t.Errorf("the files were %v and are %v", before, after)
	}
}

func TestADropInMayOverrideADefaultButNotTheInventory(t *testing.T) {
	h, s := joinedNode(t, map[string]string{dropInDir + "/90-mine.conf": "{maxPods: 200, serializeImagePulls: true, kubeReserved: {cpu: 1}}"})
	s.KubeMemoryReserved = "1Gi"
	for pods, refused := range map[int]bool{110: false, 200: false, 50: true} {
		s.KubeletMaxPods = pods
		if _, err := Configure(h, s, testNode, false); refused != (err != nil) || refused && !strings.Contains(err.Error(), "maxPods, and "+dropInDir+"/90-mine.conf") {
			t.Errorf("%d pods: %v", pods, err)
		}
	}
}

func TestNoRebootMeetsANewCPUPolicyWithTheOldCheckpoint(t *testing.T) {
	const checkpoint = "/var/lib/kubelet/cpu_manager_state"
	h, s := joinedNode(t, map[string]string{checkpoint: `{"policyName": "none"}`})
	s.KubeletCPUManagerPolicy = "static"
	if _, err := Configure(h, s, testNode, true); err != nil || h.Exists(checkpoint) {
		t.Errorf("the checkpoint outlasts the old policy (%v)", err)
	}
}
