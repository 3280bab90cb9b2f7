package controller

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"pinion/pkg/ansible/protocol"
	"pinion/pkg/base/atomicfile"
	"pinion/pkg/base/problem"
	"pinion/pkg/config/settings"
	"pinion/pkg/kubernetes/backup"
	"pinion/pkg/kubernetes/identity"
	"pinion/pkg/kubernetes/kubeadm"
	"pinion/pkg/lifecycle/facts"
	"pinion/pkg/lifecycle/plan"
	"pinion/pkg/lifecycle/records"
)

type backupFileInput struct {
	State string `json:"state" required:"true" choices:"saved,loaded" doc:"saved writes what etcd_snapshot fetched to backup_dir. loaded reads the variable backup_file's file."`

	Run      settings.Run
	Plan     plan.Plan
	Settings map[string]settings.Host
	Facts    map[string]facts.Facts
	Fetched  *backup.Backup
	Keys     map[string]kubeadm.Keys `optional:"true"`
}

type backupFileOutput struct {
	fileResult
	ToRestore *backup.Backup
	ToStartOn map[string]records.StartingBackup
}

var backupFileModule = protocol.Define(protocol.Spec{
	Name:    "backup_file",
	Summary: "Save or load a backup on the controller",
	Description: []string{"A backup is a tar file with an etcd snapshot and the cluster's keys. Both states read the whole snapshot, and fail " +
		"if it is damaged or needs a key that the backup lacks. Loaded in cluster.yml, the backup is what a new control plane starts on."},
	Examples: "- name: Save the backup\n  pinion.cluster.backup_file:\n    state: saved\n  run_once: true\n",
}, func(call *protocol.Call, in backupFileInput) (out backupFileOutput, err error) {
	switch {
	case in.State == "loaded":
		return loadBackup(call, in)
	case in.Fetched == nil:
		return out, protocol.MissingRecord[backup.Backup]()
	}
	out.Path, err = saveBackup(call, *in.Fetched, in.Run.BackupDir)
	return out, err
})

func saveBackup(call *protocol.Call, b backup.Backup, dir string) (path string, err error) {
	if err := PrepareSecretsDir(call.Log, dir, "backup-*.tar"); err != nil {
		return "", err
	}
	path = filepath.Join(dir, "backup-"+b.Taken.Format("20060102T150405Z")+".tar")
	return path, call.Log.Do("write "+path, func() error {
		fetched, err := os.Open(filepath.Join(call.Controller.Files, backup.SnapshotTransfer))
		if err != nil {
			return err
		}
		defer func() { _, _ = fetched.Close(), os.Remove(fetched.Name()) }()
		if b.Contents, err = backup.Inspect(fetched, call.Controller.Files); err != nil {
			return err
		}
		if err := writeBackup(path, b, fetched); err != nil {
			return err
		}
		if outside := b.Contents.OutsideKeys(); len(outside) > 0 {
			call.Log.Warn("The backup's objects can be read only with the keys that %s holds.", strings.Join(outside, ", "))
		}
		// The file stays: it may be the only copy of all else.
		if err := b.CheckEncryption(); err != nil {
			return fmt.Errorf("%s is saved, but cannot be restored as it is, and the API server cannot read those objects either: %w", path, err)
		}
		return nil
	})
}

func writeBackup(path string, b backup.Backup, zipped *os.File) error {
	info, err := zipped.Stat()
	if err != nil {
		return err
	}
	return atomicfile.Stream(path, 0o600, func(w io.Writer) error { return b.Pack(w, io.NewSectionReader(zipped, 0, info.Size())) })
}

func unreadableBackup(cause error) error {
	return problem.List{{Variable: "backup_file", Message: cause.Error(),
		Fix: "give -e backup_file=PATH, the full path of a whole, undamaged copy of what backup.yml wrote"}}
}

// readBackup also returns the file that the hosts are sent. For a snapshot, it is made in scratch.
func readBackup(in backupFileInput, scratch string) (b backup.Backup, file string, err error) {
	if !backup.IsSnapshot(in.Run.BackupFile) {
		b, err = backup.Load(in.Run.BackupFile, scratch)
		return b, in.Run.BackupFile, err
	}
	var keys kubeadm.Keys
	if in.Run.BackupKeysFile != "" {
		keys, err = backup.KeysOf(in.Run.BackupKeysFile)
	} else if in.Plan.FetchesKeys {
		keys = in.Keys[in.Plan.Hosts[0]]
	}
	if err == nil && keys.Check() != nil {
		err = errors.New("is unset, and backup_file is a snapshot, which holds no keys")
	}
	if err != nil {
		return b, "", problem.List{{Variable: "backup_keys_file", Message: err.Error(), Fix: "give the full path of a backup that backup.yml took of this cluster"}}
	}
	file = filepath.Join(scratch, "assembled.tar")
	b, err = backup.Assemble(in.Run.BackupFile, keys, file, scratch)
	return b, file, err
}

// loadBackup checks the file and hands it to the hosts that need it.
func loadBackup(call *protocol.Call, in backupFileInput) (out backupFileOutput, err error) {
	run, p := in.Run, in.Plan
	if out.Path = run.BackupFile; !p.Does().Restores && p.First == "" {
		call.Log.Warn("The cluster already runs, so this run leaves backup_file aside. restore.yml goes back to it.")
		return out, nil
	}
	b, file, err := readBackup(in, call.Controller.Files)
	if err != nil && !errors.As(err, new(problem.List)) {
		err = unreadableBackup(err)
	}
	if err != nil {
		return out, err
	}
	if p.Does().Restores {
		out.ToRestore = &b
	} else if err := b.Misfits(in.Settings[p.First]).Err(); err != nil {
		return out, err
	} else {
		out.ToStartOn = map[string]records.StartingBackup{p.First: records.StartingBackup(b)}
	}
	switch {
	case p.EtcdSeeds:
		out.ToRestore = &b
	case p.EtcdServers == nil || p.Does().Restores:
	case identity.ClusterID(b.Keys[kubeadm.EtcdCA.Certificate]) != p.EtcdCA:
		return out, problem.List{{Variable: "backup_file", Message: "etcd's hosts run another etcd than the backup is of", Fix: "choose that cluster's backup, or give their data up with reset.yml"}}
	default:
		call.Log.Warn("etcd still has its data, so this run takes only the keys from backup_file. restore.yml goes back to its data.")
	}
	var later []string
	for _, name := range run.Inventory.Nodes {
		if _, known := slices.BinarySearch(b.Contents.Nodes, p.NodeNames[name]); in.Facts[name].Joined && !known && len(b.Contents.Nodes) > 0 {
			later = append(later, name)
		}
	}
	if len(later) > 0 {
		call.Log.Warn("The backup is older than the nodes %s. They lose their pods, and register anew.", problem.Some(later))
	}
	return out, call.Share(backup.FileTransfer, file)
}
