package controller

import (
	"bytes"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"

	"pinion/pkg/change"
	"pinion/pkg/module"
	"pinion/pkg/settings"
)

type fileResult struct {
	Path string `json:"path" doc:"The file on the controller."`
}

// writePrivate writes a file on the controller that only its owner may read, unless it is there already.
func writePrivate(log *change.Log, path string, data []byte) error {
	if current, err := os.ReadFile(path); err == nil && bytes.Equal(current, data) {
		return nil
	}
	return log.Do("write "+path, func() error {
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		return renameio.WriteFile(path, data, 0o600, renameio.IgnoreUmask())
	})
}

func init() {
	Modules.Add(module.Define(module.Spec{
		Name:        "kubeconfig_file",
		Summary:     "Save the administrator's kubeconfig on the controller",
		Description: []string{"With kubeconfig_localhost, writes what admin_kubeconfig read to admin.conf in artifacts_dir."},
		Examples:    "- name: Save the kubeconfig\n  pinion.cluster.kubeconfig_file:\n  run_once: true\n",
		Reads:       []string{"run/settings", "run/kubeconfig"},
	}, func(call *module.Call, _ module.None) (result fileResult, err error) {
		var run settings.Run
		if err := call.Need(map[string]any{"run/settings": &run}); err != nil || !run.KubeconfigLocalhost {
			return result, err
		}
		result.Path = filepath.Join(run.ArtifactsDir, "admin.conf")
		var text []byte
		if found, err := call.Record("run/kubeconfig", &text); err != nil || !found {
			return result, err
		}
		return result, writePrivate(call.Log, result.Path, text)
	}))
}
