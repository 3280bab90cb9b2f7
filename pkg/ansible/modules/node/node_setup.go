package node

import (
	"fmt"

	"pinion/pkg/ansible/protocol"
	"pinion/pkg/kubernetes/backup"
	"pinion/pkg/kubernetes/etcd"
	"pinion/pkg/kubernetes/kubeadm"
	"pinion/pkg/lifecycle/facts"
	setup "pinion/pkg/lifecycle/hostsetup"
	"pinion/pkg/lifecycle/records"
	"pinion/pkg/network/multusnode"
)

type nodeSetupInput struct {
	Drained  bool `json:"drained" doc:"The node is drained, so changes that disturb pods may be made."`
	Rebooted bool `json:"rebooted" doc:"The host has just rebooted, so it is an error if it still needs a reboot."`

	briefing
	Backup *records.StartingBackup
	Keys   kubeadm.Keys `optional:"true"`
	Survey *multusnode.Survey
}

type nodeSetupOutput struct {
	Pending []string `json:"pending,omitempty" doc:"The changes that wait for a drain."`
	Reboot  bool     `json:"reboot" doc:"The host needs a reboot and its settings allow one, or it is drained for reboot.yml."`

	Status *facts.Status
	Multus *multusnode.Report
}

var nodeSetupModule = protocol.Define(protocol.Spec{
	Name:    "node_setup",
	Summary: "Bring a host to its settings",
	Description: []string{"Installs the prerequisites, the engine and kubelet, isolates CPUs, installs pinning and makes VFs. On the first control plane it also starts the cluster.",
		"On a host that Pinion did not build, it touches only isolation, pinning and VFs."},
	Ships: []string{"pinion-agent", "pinion-runtime", "pinion-sriov", "pinion-node"},
}, func(call *protocol.Call, in nodeSetupInput) (out nodeSetupOutput, err error) {
	h := thisHost(call)
	pass := setup.Setup{Host: h, Settings: in.Settings, Facts: in.Facts, Orders: in.Orders, Drained: in.Drained, Binary: call.Binary, Keys: in.Keys}
	if in.Backup != nil && in.Orders.Init && !kubeadm.Joined(h) {
		if err := startFromBackup(call, &pass, backup.Backup(*in.Backup)); err != nil {
			return out, err
		}
	}
	status, err := pass.Run()
	if err == nil && in.Rebooted && status.Reboot && !call.Log.Check {
		err = fmt.Errorf("%s: the host came back with other kernel arguments than those configured (%s). Fix: see which entry its bootloader starts",
			call.HostName, h.Text("/proc/cmdline"))
	}
	if err == nil {
		out.Status = &status
	}
	// That spares a node with nothing to change a task of its own for Multus.
	if err == nil && in.Survey != nil && status.Joined && !status.Changed && !in.Drained && status.Engine.Name != "" {
		out.Multus = multusnode.Settled(h, in.Settings, status.Engine, *in.Survey)
		status.MultusSettled = out.Multus != nil
	}
	out.Pending, out.Reboot = status.Pending, status.Reboot || in.Orders.Does().Reboots && in.Drained && !in.Rebooted
	return out, err
})

// startFromBackup gives the host that starts the cluster the keys and the data of backup_file.
func startFromBackup(call *protocol.Call, pass *setup.Setup, b backup.Backup) error {
	restore := etcd.Restore{Host: pass.Host, Settings: pass.Settings, Backup: b, Revision: etcd.Revision(b, nil)}
	if pass.Keys, pass.Seed = b.Keys, restore.Seed; pass.Orders.Cluster.EtcdServers != nil {
		pass.Seed = func(kubeadm.Node) error { return nil } // The members have the data by now.
		return nil
	}
	if err := receiveBackup(call, restore); err != nil {
		return err
	}
	return restore.Discard() // kubeadm would take those files for another etcd's.
}
