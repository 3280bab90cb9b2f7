package controller

import (
	"fmt"
	"os"
	"path/filepath"
	"time"

	"pinion/pkg/addon"
	"pinion/pkg/ansible/protocol"
	"pinion/pkg/base/atomicfile"
	"pinion/pkg/config/settings"
	"pinion/pkg/lifecycle/addons"
	"pinion/pkg/lifecycle/records"
)

type settingsOutput struct {
	Facts     map[string]settings.Inventory `json:"ansible_facts,omitempty" doc:"pinion_inventory lists control_planes, workers, nodes, etcd, etcd_only and control_planes_outside_run."`
	Additions []settings.Addition           `json:"additions,omitzero" doc:"The computed groups and SSH options that each host lacks. The next play whose hosts come from the lookup hosts adds them."`
	Verdict   string                        `json:"verdict,omitempty" doc:"Whether Pinion can build the cluster, or only adopt it."`
	Want      *settings.Want                `json:"_pinion_want,omitempty"`

	Hosts      map[string]settings.Host
	Added      records.Additions
	Run        *settings.Run
	Cluster    *settings.Cluster
	AddonFiles *addon.LocalFiles
}

var settingsModule = protocol.Define(protocol.Spec{
	Name:    "settings",
	Summary: "Normalise and validate the inventory",
	Description: []string{
		"Reads the variables of every node, also those outside --limit, and reports all problems together. It contacts no host.",
		"Later modules of the run receive the settings, which never become Ansible variables.",
	},
	Examples: `- name: Check the inventory
  pinion.cluster.settings:
  run_once: true
  delegate_to: localhost
  delegate_facts: true
`,
	BeginsRun: true,
}, loadSettings)

func loadSettings(call *protocol.Call, _ protocol.None) (result settingsOutput, err error) {
	// The first call says what to read, and the action plugin brings it to the second.
	in := settings.Input{InRun: call.Controller.PlayHosts}
	if found, err := call.State(&in); err != nil {
		return result, fmt.Errorf("reading the inventory: %w", err)
	} else if !found {
		return settingsOutput{Want: new(settings.Wanted())}, nil
	}
	home, _ := os.UserHomeDir() // Ansible does not run without one.
	in.SocketDir = filepath.Join(home, ".ansible", "cp")
	loaded, problems := settings.Load(in)
	var files addon.LocalFiles
	if len(problems) == 0 {
		files, problems = addons.ReadLocal(loaded.Cluster)
	}
	for _, warning := range loaded.Warnings {
		call.Log.Warn("%s", warning)
	}
	if err := problems.Err(); err != nil {
		return result, fmt.Errorf("%w\nVerdict: refused.", err) //nolint:staticcheck // It is a sentence for the operator.
	}
	if path := loaded.Run.SettingsFile; path != "" {
		if err := writeSettings(path, loaded); err != nil {
			return result, fmt.Errorf("settings_file: %w", err)
		}
	}
	if loaded.Run.Inventory.FirstBehindBastion != nil {
		if err := os.MkdirAll(in.SocketDir, 0o700); err != nil {
			return result, err
		}
	}
	loaded.Run.Started = time.Now()
	facts := map[string]settings.Inventory{"pinion_inventory": loaded.Run.Inventory}
	return settingsOutput{Facts: facts, Verdict: loaded.Verdict(), Additions: loaded.Additions, Added: loaded.Additions, Hosts: loaded.Hosts, Run: &loaded.Run, Cluster: &loaded.Cluster, AddonFiles: &files}, nil
}

// writeSettings writes a report that was asked for, so it also runs in check mode and is no change.
func writeSettings(path string, loaded settings.Loaded) error {
	content, err := loaded.Export()
	if err != nil {
		return err
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file", path)
	}
	return atomicfile.Write(path, content, 0o600)
}
