package node

import (
	"time"

	"pinion/pkg/ansible/protocol"
	"pinion/pkg/kubernetes/backup"
	"pinion/pkg/kubernetes/care"
	"pinion/pkg/kubernetes/etcd"
	"pinion/pkg/kubernetes/kubeadm"
)

type etcdSnapshotArgs struct {
	Fetch bool `json:"fetch" doc:"Also hand the snapshot and the cluster's keys to the backup_file module."`
	Keep  int  `json:"keep" min:"0" doc:"Save it in /var/backups/pinion instead, and keep this many there, as backup_schedule does."`
}

type etcdSnapshotOutput struct {
	Path string `json:"path" doc:"The gzipped snapshot on the host."`

	Backup *backup.Backup
}

var etcdSnapshotModule = protocol.Define(protocol.Spec{
	Name:    "etcd_snapshot",
	Summary: "Take an etcd snapshot",
	Description: []string{"Runs on a control plane or a host of etcd, which keeps its three newest snapshots, " +
		"and the last from before an upgrade. Each call takes one."},
}, func(call *protocol.Call, args etcdSnapshotArgs) (result etcdSnapshotOutput, err error) {
	h := thisHost(call)
	if args.Keep > 0 {
		result.Path, err = etcd.ScheduledSnapshot(h, args.Keep)
		return result, err
	}
	b := backup.Backup{Taken: time.Now().UTC(), Renews: care.Renews(h)}
	if result.Path, err = etcd.Snapshot(h); err != nil || !args.Fetch {
		return result, err
	}
	// The keys are read last, so that they include any that was added while the snapshot was taken.
	if b.Keys, err = kubeadm.ReadKeys(h); err != nil {
		return result, err
	}
	if result.Backup = &b; call.Log.Check {
		return result, nil
	}
	return result, call.Fetch(backup.SnapshotTransfer, result.Path)
})
