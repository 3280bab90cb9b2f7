// Package settingstest gives tests the settings that an inventory would, through the real decoding and validation.
package settingstest

import (
	"encoding/json"
	"slices"
	"testing"

	"pinion/pkg/base/decode"
	"pinion/pkg/config/settings"
)

// Name is the inventory's only host, which is both a control plane and a worker.
const Name = "node1"

// Host returns the settings of a host with these inventory variables. A refusal fails the test.
func Host(t testing.TB, variables map[string]any) settings.Host {
	t.Helper()
	return Load(t, variables).Hosts[Name]
}

// Load is Host for tests that also need the run's controls or the warnings.
func Load(t testing.TB, variables map[string]any) settings.Loaded {
	t.Helper()
	loaded, refusals := settings.Load(Input(t, variables))
	if len(refusals) > 0 {
		t.Fatalf("the inventory is refused: %v", refusals)
	}
	return loaded
}

// Input is what the action plugin would send. A name that Pinion does not read fails the test.
func Input(t testing.TB, variables map[string]any) settings.Input {
	t.Helper()
	vars := settings.HostVars{InventoryDir: t.TempDir()}
	text, err := json.Marshal(variables)
	if err == nil {
		err = decode.JSON(text, &vars.Values)
	}
	if err != nil {
		t.Fatal(err)
	}
	wanted := slices.Concat(settings.Wanted().Variables, settings.Wanted().AsWritten)
	for name := range variables {
		if !slices.Contains(wanted, name) {
			t.Fatalf("%s is not a variable that Pinion reads", name)
		}
	}
	only := []string{Name}
	return settings.Input{
		HostCount: 1, InRun: only, Hosts: map[string]settings.HostVars{Name: vars},
		Groups: map[string][]string{"kube_control_plane": only, "kube_node": only},
	}
}
