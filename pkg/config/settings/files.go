package settings

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"pinion/pkg/base/decode"
)

// resolveFiles makes the controller's paths absolute and reads the manifests.
func (run *Run) resolveFiles(n *Cluster, inventoryDir string, r *report) {
	run.ArtifactsDir = ControllerPath("", cmp.Or(run.ArtifactsDir, filepath.Join(inventoryDir, "artifacts")))
	run.BackupDir = ControllerPath("", cmp.Or(run.BackupDir, filepath.Join(run.ArtifactsDir, "backups")))
	run.BackupFile, run.SettingsFile = ControllerPath("", run.BackupFile), ControllerPath("", run.SettingsFile)
	run.BackupKeysFile = ControllerPath("", run.BackupKeysFile)
	for _, hooks := range [][]string{run.PreDrainHooks, run.PostUpgradeHooks} {
		for i, name := range hooks {
			hooks[i] = ControllerPath(inventoryDir, name)
		}
	}
	for i, a := range n.ClusterAddons {
		if a.IsLocal() {
			n.ClusterAddons[i].Chart = ControllerPath(inventoryDir, a.Chart)
		}
		for j, name := range a.Manifests {
			a.Manifests[j] = ControllerPath(inventoryDir, name)
		}
	}
	if n.KubeNetworkPlugin != "custom_cni" {
		return
	}
	for _, name := range n.CustomCNIManifests {
		content, err := os.ReadFile(ControllerPath(inventoryDir, name))
		if err != nil {
			r.refuse("custom_cni_manifests", err.Error(), "give a file on the controller, absolute or relative to the inventory's directory")
		} else if _, err := decode.Documents[map[string]any](string(content)); err != nil {
			r.refuse("custom_cni_manifests", name+": "+err.Error(), "give plain Kubernetes manifests; they are not templated")
		}
		run.CustomCNIManifestsText = append(run.CustomCNIManifestsText, string(content))
	}
}

// ControllerPath returns a path on the controller. A relative one starts at base, or else at the working directory.
func ControllerPath(base, name string) string {
	if name == "" {
		return ""
	}
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(name, "~/") {
		return filepath.Join(home, name[2:])
	}
	if !filepath.IsAbs(name) {
		name = filepath.Join(base, name)
	}
	if absolute, err := filepath.Abs(name); err == nil {
		return absolute
	}
	return name
}
