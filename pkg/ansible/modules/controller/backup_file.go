package controller

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"

	"pinion/pkg/ansible/protocol"
	"pinion/pkg/base/problem"
	"pinion/pkg/config/settings"
	"pinion/pkg/kubernetes/backup"
	"pinion/pkg/lifecycle/facts"
	"pinion/pkg/lifecycle/plan"
)

type backupFileArgs struct {
	State string `json:"state" required:"true" choices:"saved,loaded" doc:"saved writes what etcd_snapshot fetched to backup_dir. loaded reads the variable backup_file's file."`
}

func init() {
	Modules.Add(protocol.Define(protocol.Spec{
		Name:    "backup_file",
		Summary: "Save or load a backup on the controller",
		Description: []string{"A backup is a tar file with an etcd snapshot and the cluster's keys. Both states read the whole snapshot, and fail " +
			"if it is damaged or needs a key that the backup lacks. Loaded in cluster.yml, the backup is what a new control plane starts on."},
		Examples: "- name: Save the backup\n  pinion.cluster.backup_file:\n    state: saved\n  run_once: true\n",
		Reads:    []string{"run/settings", "run/plan", "run/backup", "all/settings", "all/facts", "all/orders"},
	}, func(call *protocol.Call, args backupFileArgs) (fileResult, error) {
		var run settings.Run
		var p plan.Plan
		if err := call.Need(map[string]any{"run/settings": &run, "run/plan": &p}); err != nil {
			return fileResult{}, err
		}
		if args.State == "saved" {
			path, err := saveBackup(call, run.BackupDir)
			return fileResult{Path: path}, err
		}
		return fileResult{Path: run.BackupFile}, loadBackup(call, run, p)
	}))
}

func saveBackup(call *protocol.Call, dir string) (path string, err error) {
	var b backup.Backup
	if err := call.Need(map[string]any{"run/backup": &b}); err != nil {
		return "", err
	}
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
	file, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)), renameio.WithStaticPermissions(0o600))
	if err != nil {
		return err
	}
	defer func() { _ = file.Cleanup() }()
	if err := b.Pack(file, io.NewSectionReader(zipped, 0, info.Size())); err != nil {
		return err
	}
	return file.CloseAtomicallyReplace()
}

// loadBackup checks the file and hands it to the hosts that need it.
func loadBackup(call *protocol.Call, run settings.Run, p plan.Plan) error {
	var hosts map[string]settings.Host
	var found map[string]facts.Facts
	var orders map[string]plan.Orders
	if err := call.Need(map[string]any{"all/settings": &hosts, "all/facts": &found, "all/orders": &orders}); err != nil {
		return err
	}
	if p.Action != plan.Restore && !orders[p.APIHost].Init {
		call.Log.Warn("The cluster already runs, so this run leaves backup_file aside. restore.yml goes back to it.")
		return nil
	}
	b, err := backup.Load(run.BackupFile, call.Controller.Files)
	if err != nil && !errors.As(err, new(problem.List)) {
		err = problem.List{{Variable: "backup_file", Message: err.Error(), Fix: "give -e backup_file=PATH, the full path of a file that backup.yml wrote"}}
	}
	if err != nil {
		return err
	}
	if p.Action == plan.Restore {
		call.Save("run/backup", b)
	} else if err := b.Misfits(hosts[p.APIHost]).Err(); err != nil {
		return err
	} else {
		call.Save("all/backup", map[string]backup.Backup{p.APIHost: b})
	}
	var later []string
	for _, name := range run.Inventory.Nodes {
		if _, known := slices.BinarySearch(b.Contents.Nodes, p.NodeNames[name]); found[name].Joined && !known && len(b.Contents.Nodes) > 0 {
			later = append(later, name)
		}
	}
	if len(later) > 0 {
		call.Log.Warn("The backup is older than the nodes %s. They lose their pods, and register anew.", problem.Hosts(later))
	}
	return call.Share(backup.FileTransfer, run.BackupFile)
}
