package controller

import (
	"os"
	"path/filepath"

	"pinion/pkg/backup"
	"pinion/pkg/kubeadm"
	"pinion/pkg/module"
	"pinion/pkg/plan"
	"pinion/pkg/problem"
	"pinion/pkg/settings"
)

type backupFileArgs struct {
	State string `json:"state" required:"true" choices:"saved,loaded" doc:"saved writes what etcd_snapshot fetched to backup_dir. loaded reads the variable backup_file's file."`
}

func init() {
	Modules.Add(module.Define(module.Spec{
		Name:        "backup_file",
		Summary:     "Save or load a backup on the controller",
		Description: []string{"A backup is a tar file with an etcd snapshot and the cluster's keys. Loaded in cluster.yml, its keys become those of the new cluster."},
		Examples:    "- name: Save the backup\n  pinion.cluster.backup_file:\n    state: saved\n  run_once: true\n",
		Reads:       []string{"run/settings", "run/plan", "run/backup"},
	}, func(call *module.Call, args backupFileArgs) (result fileResult, err error) {
		var run settings.Run
		var p plan.Plan
		var b backup.Backup
		if err := call.Need(map[string]any{"run/settings": &run, "run/plan": &p}); err != nil {
			return result, err
		}
		if args.State == "saved" {
			if err := call.Need(map[string]any{"run/backup": &b}); err != nil {
				return result, err
			}
			result.Path = filepath.Join(run.BackupDir, "backup-"+b.Taken.Format("20060102T150405Z")+".tar")
			packed, err := b.Pack()
			if err != nil {
				return result, err
			}
			return result, writePrivate(call.Log, result.Path, packed)
		}
		packed, err := os.ReadFile(run.BackupFile)
		if err == nil {
			b, err = backup.Unpack(packed)
		}
		if err != nil {
			return result, problem.List{{Variable: "backup_file", Message: err.Error(), Fix: "give -e backup_file=PATH, the full path of a file that backup.yml wrote"}}
		}
		if result.Path = run.BackupFile; p.Action == plan.Restore {
			call.Save("run/backup", b)
		} else {
			call.Save("all/keys", map[string]kubeadm.Keys{p.APIHost: b.Keys})
		}
		return result, nil
	}))
}
