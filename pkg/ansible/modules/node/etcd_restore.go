package node

import (
	"pinion/pkg/ansible/protocol"
	"pinion/pkg/host"
	"pinion/pkg/kubernetes/backup"
	"pinion/pkg/kubernetes/etcd"
	"pinion/pkg/kubernetes/etcd/member"
	"pinion/pkg/kubernetes/kubeadm"
	"pinion/pkg/lifecycle/records"
)

type etcdRestoreInput struct {
	State string `json:"state" required:"true" choices:"checked,staged,stopped,started,ready" doc:"The step. Every host must end one before any begins the next."`

	briefing
	Backup backup.Backup
	Seen   map[string]records.SeenRevision `optional:"true"`
}

type etcdRestoreOutput struct {
	Seen  *records.SeenRevision
	Point *backup.Point
}

var etcdRestoreModule = protocol.Define(protocol.Spec{
	Name:        "etcd_restore",
	Summary:     "Restore etcd from a backup",
	Description: []string{"Runs on every control plane and host of etcd, and needs no API server. The data that it replaces stays beside the new, as member.TIME."},
	Examples:    "- name: Unpack the snapshot\n  pinion.cluster.etcd_restore:\n    state: staged\n",
}, locked(func(h *host.Host, call *protocol.Call, in etcdRestoreInput) (out etcdRestoreOutput, err error) {
	// Each member works this out from the same records, so all start at one revision.
	seen := map[string]int64{}
	for name, revision := range in.Seen {
		seen[name] = int64(revision)
	}
	restore := etcd.Restore{Host: h, Settings: in.Settings, Endpoint: in.Facts.Engine.Endpoint, Peers: in.Orders.EtcdPeers,
		Backup: in.Backup, Revision: etcd.Revision(in.Backup, seen), Servers: in.Orders.Cluster.EtcdServers}
	if o := in.Orders.Member; o != nil {
		restore.Member, restore.Peers = &member.Member{Host: h, Settings: in.Settings, Orders: *o}, o.Founders
	}
	switch in.State {
	case "checked":
		out.Seen = new(records.SeenRevision(etcd.SeenRevision(h)))
		return out, restore.Check()
	case "staged":
		if !restore.HoldsData() {
			return out, nil
		}
		if err := receiveBackup(call, restore); err != nil {
			return out, err
		}
		return out, restore.Stage()
	case "stopped":
		return out, restore.Stop()
	case "started":
		out.Point = &backup.Point{Taken: in.Backup.Taken, Revision: restore.Revision}
		return out, restore.Start()
	}
	if restore.Member != nil {
		if err := restore.Member.Establish(); err != nil || !in.Settings.ControlPlane {
			return out, err
		}
	}
	return out, kubeadm.AwaitAPI(h)
}))

// receiveBackup has the controller send the backup file, to a host that can take it.
func receiveBackup(call *protocol.Call, restore etcd.Restore) error {
	if err := restore.Check(); err != nil || call.Log.Check {
		return err
	}
	return call.Receive(backup.FileTransfer, etcd.Upload)
}
