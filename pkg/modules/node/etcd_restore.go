package node

import (
	"bytes"
	"fmt"

	"pinion/pkg/backup"
	"pinion/pkg/etcd"
	"pinion/pkg/kubeadm"
	"pinion/pkg/module"
)

type etcdRestoreArgs struct {
	State string `json:"state" required:"true" choices:"staged,stopped,started,ready" doc:"The step. Every control plane must end one before any begins the next."`
}

func init() {
	Modules.Add(module.Define(module.Spec{
		Name:        "etcd_restore",
		Summary:     "Restore etcd from a backup",
		Description: []string{"Runs on every control plane, and needs no API server. The data that it replaces stays beside the new, as member.TIME."},
		Examples:    "- name: Unpack the snapshot\n  pinion.cluster.etcd_restore:\n    state: staged\n",
		Reads:       append([]string{"run/backup"}, briefingRecords...),
	}, func(call *module.Call, args etcdRestoreArgs) (none module.None, err error) {
		b, err := brief(call)
		if err != nil {
			return none, err
		}
		var saved backup.Backup
		if err := call.Need(map[string]any{"run/backup": &saved}); err != nil {
			return none, err
		}
		if err := b.host.Lock(); err != nil {
			return none, err
		}
		restore := etcd.Restore{Host: b.host, Settings: b.settings, Endpoint: b.facts.Engine.Endpoint, Peers: b.orders.EtcdPeers}
		switch args.State {
		case "staged":
			if ca, _ := b.host.ReadFile(kubeadm.CAFile); !bytes.Equal(ca, saved.Keys[kubeadm.CAFile]) {
				return none, fmt.Errorf("%s: backup_file: the backup is of a cluster with another CA. Fix: choose this cluster's backup, or reset the hosts and build with cluster.yml -e backup_file=PATH first", call.HostName)
			}
			return none, restore.Stage(saved.Snapshot)
		case "stopped":
			return none, restore.Stop()
		case "started":
			return none, restore.Start()
		}
		return none, kubeadm.AwaitAPI(b.host)
	}))
}
