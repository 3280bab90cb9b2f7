package controller

import (
	"bytes"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"

	"pinion/pkg/ansible/protocol"
	"pinion/pkg/base/change"
	"pinion/pkg/base/problem"
	"pinion/pkg/config/settings"
	"pinion/pkg/kubernetes/identity"
	"pinion/pkg/lifecycle/records"
)

type fileResult struct {
	Path string `json:"path" doc:"The file on the controller."`
}

type kubeconfigFileInput struct {
	State string `json:"state" default:"saved" choices:"saved,retired" doc:"retired renames the file of a cluster that is gone to admin.conf.CLUSTER_ID."`

	Run  settings.Run
	Text records.AdminKubeconfig `optional:"true"`
}

var kubeconfigFileModule = protocol.Define(protocol.Spec{
	Name:        "kubeconfig_file",
	Summary:     "Save the administrator's kubeconfig on the controller",
	Description: []string{"With kubeconfig_localhost, writes what admin_kubeconfig read to admin.conf in artifacts_dir. It never overwrites that of another cluster."},
}, func(call *protocol.Call, in kubeconfigFileInput) (result fileResult, err error) {
	run := in.Run
	if !run.KubeconfigLocalhost {
		return result, nil
	}
	result.Path = run.KubeconfigFile()
	if in.State == "retired" {
		return result, retireKubeconfig(call.Log, result.Path)
	}
	if in.Text == nil {
		return result, nil
	}
	// Backups that an earlier run left beside it are as secret.
	if _, err := os.Stat(run.BackupDir); err == nil {
		if err := PrepareSecretsDir(call.Log, run.BackupDir, "backup-*.tar"); err != nil {
			return result, err
		}
	}
	return result, saveKubeconfig(call.Log, result.Path, in.Text)
})

func clusterOf(kubeconfig []byte) string {
	return identity.ReadKubeconfig(kubeconfig, os.ReadFile).ClusterID
}

func retireKubeconfig(log *change.Log, path string) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	retired := path + "." + clusterOf(text)
	log.Warn("these hosts get a new cluster, and the kubeconfig of their earlier one becomes %s", retired)
	if err := PrepareSecretsDir(log, filepath.Dir(path), "admin.conf*"); err != nil {
		return err
	}
	return log.Do("rename "+path, func() error { return os.Rename(path, retired) })
}

func saveKubeconfig(log *change.Log, path string, text []byte) error {
	current, _ := os.ReadFile(path)
	if len(current) > 0 && clusterOf(current) != clusterOf(text) {
		return problem.List{{Variable: "artifacts_dir", Message: path + " is the kubeconfig of another cluster", Fix: "move it away, or choose another artifacts_dir"}}
	}
	if err := PrepareSecretsDir(log, filepath.Dir(path), "admin.conf*"); err != nil || bytes.Equal(current, text) {
		return err
	}
	return log.Do("write "+path, func() error { return renameio.WriteFile(path, text, 0o600, renameio.IgnoreUmask()) })
}
