package node

import (
	"pinion/pkg/ansible/protocol"
	"pinion/pkg/kubernetes/backup"
	"pinion/pkg/kubernetes/etcd"
	"pinion/pkg/kubernetes/kubeadm"
)

type etcdRestoreArgs struct {
	State string `json:"state" required:"true" choices:"checked,staged,stopped,started,ready" doc:"The step. Every control plane must end one before any begins the next."`
}

func init() {
	Modules.Add(protocol.Define(protocol.Spec{
		Name:        "etcd_restore",
		Summary:     "Restore etcd from a backup",
		Description: []string{"Runs on every control plane, and needs no API server. The data that it replaces stays beside the new, as member.TIME."},
		Examples:    "- name: Unpack the snapshot\n  pinion.cluster.etcd_restore:\n    state: staged\n",
		Reads:       append([]string{"run/backup", "all/revision"}, briefingRecords...),
	}, func(call *protocol.Call, args etcdRestoreArgs) (none protocol.None, err error) {
		b, err := brief(call)
		if err != nil {
			return none, err
		}
		restore := etcd.Restore{Host: b.host, Settings: b.settings, Endpoint: b.facts.Engine.Endpoint, Peers: b.orders.EtcdPeers}
		if err := call.Need(map[string]any{"run/backup": &restore.Backup}); err != nil {
			return none, err
		}
		// Each member works this out from the same records, so all start at one revision.
		var seen map[string]int64
		if _, err := call.Record("all/revision", &seen); err != nil {
			return none, err
		}
		restore.Revision = etcd.Revision(restore.Backup, seen)
		if err := b.host.Lock(); err != nil {
			return none, err
		}
		switch args.State {
		case "checked":
			call.Save("host/revision", etcd.SeenRevision(b.host))
			return none, restore.Check()
		case "staged":
			if err := receiveBackup(call, restore); err != nil {
				return none, err
			}
			return none, restore.Stage()
		case "stopped":
			return none, restore.Stop()
		case "started":
			call.Save("run/restored", backup.Point{Taken: restore.Backup.Taken, Revision: restore.Revision})
			return none, restore.Start()
		}
		return none, kubeadm.AwaitAPI(b.host)
	}))
}

// receiveBackup has the controller send the backup file, to a host that can take it.
func receiveBackup(call *protocol.Call, restore etcd.Restore) error {
	if err := restore.Check(); err != nil || call.Log.Check {
		return err
	}
	return call.Receive(backup.FileTransfer, etcd.Upload)
}
