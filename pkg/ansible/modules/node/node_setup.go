package node

import (
	"fmt"

	"pinion/pkg/ansible/protocol"
	"pinion/pkg/kubernetes/etcd"
	"pinion/pkg/kubernetes/kubeadm"
	setup "pinion/pkg/lifecycle/hostsetup"
)

type nodeSetupArgs struct {
	Drained  bool `json:"drained" doc:"The node is drained, so changes that disturb pods may be made."`
	Rebooted bool `json:"rebooted" doc:"The host has just rebooted, so it is an error if it still needs a reboot."`
}

type nodeSetupResult struct {
	Pending []string `json:"pending,omitempty" doc:"The changes that wait for a drain."`
	Reboot  bool     `json:"reboot" doc:"The host needs a reboot, and its settings allow one."`
}

func init() {
	Modules.Add(protocol.Define(protocol.Spec{
		Name:    "node_setup",
		Summary: "Bring a host to its settings",
		Description: []string{"Installs the prerequisites, the engine and kubelet, isolates CPUs and installs pinning. On the first control plane it also starts the cluster.",
			"On a host that Pinion did not build, it touches only isolation and pinning."},
		Examples: "- name: Set up the host\n  pinion.cluster.node_setup:\n",
		Reads:    append([]string{"host/backup"}, briefingRecords...),
		Ships:    []string{"pinion-agent", "pinion-runtime"},
	}, func(call *protocol.Call, args nodeSetupArgs) (nodeSetupResult, error) {
		b, err := brief(call)
		if err != nil {
			return nodeSetupResult{}, err
		}
		pass := setup.Setup{Host: b.host, Settings: b.settings, Facts: b.facts, Orders: b.orders, Drained: args.Drained, Binary: call.Binary}
		if err := startFromBackup(call, &pass); err != nil {
			return nodeSetupResult{}, err
		}
		status, err := pass.Run()
		if err == nil && args.Rebooted && status.Reboot && !call.Log.Check {
			err = fmt.Errorf("%s: the host came back with other kernel arguments than those configured (%s). Fix: see which entry its bootloader starts",
				call.HostName, b.host.Text("/proc/cmdline"))
		}
		if err == nil {
			call.Save("host/status", status)
		}
		return nodeSetupResult{Pending: status.Pending, Reboot: status.Reboot}, err
	}))
}

// startFromBackup gives the host that starts the cluster the keys and the data of backup_file, if the run has one.
func startFromBackup(call *protocol.Call, pass *setup.Setup) error {
	restore := etcd.Restore{Host: pass.Host, Settings: pass.Settings}
	if found, err := call.Record("host/backup", &restore.Backup); !found || !pass.Orders.Init || kubeadm.Joined(pass.Host) {
		return err
	}
	restore.Revision = etcd.Revision(restore.Backup, nil)
	pass.Keys, pass.Seed = restore.Backup.Keys, restore.Seed
	if err := receiveBackup(call, restore); err != nil {
		return err
	}
	return restore.Discard() // kubeadm would take those files for another etcd's.
}
