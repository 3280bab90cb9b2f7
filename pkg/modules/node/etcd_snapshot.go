package node

import (
	"fmt"
	"time"

	"pinion/pkg/backup"
	"pinion/pkg/etcd"
	"pinion/pkg/host"
	"pinion/pkg/kubeadm"
	"pinion/pkg/module"
)

type etcdSnapshotArgs struct {
	Fetch bool `json:"fetch" doc:"Also hand the snapshot and the cluster's keys to the backup_file module."`
}

type etcdSnapshotResult struct {
	Path string `json:"path" doc:"The gzipped snapshot on the host."`
}

func init() {
	Modules.Add(module.Define(module.Spec{
		Name:        "etcd_snapshot",
		Summary:     "Take an etcd snapshot",
		Description: []string{"Runs on a control plane with a stacked etcd, which keeps its three newest snapshots. Each call takes one."},
		Examples:    "- name: Take a snapshot\n  pinion.cluster.etcd_snapshot:\n",
	}, func(call *module.Call, args etcdSnapshotArgs) (result etcdSnapshotResult, err error) {
		h := host.New(call.Ctx, "/", call.Log)
		b := backup.Backup{Taken: time.Now().UTC()}
		if result.Path, b.Snapshot, err = etcd.Snapshot(h); err != nil || !args.Fetch {
			return result, err
		}
		if len(b.Snapshot) > backup.MaxSnapshot {
			return result, fmt.Errorf("the snapshot is over the %d MiB that Pinion carries to the controller. Fix: copy %s and %s from this host yourself", backup.MaxSnapshot>>20, result.Path, kubeadm.PKIDir)
		}
		b.Keys, err = kubeadm.ReadKeys(h)
		call.Save("run/backup", b)
		return result, err
	}))
}
