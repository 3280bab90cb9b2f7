package multusnode

import (
	"path"

	"pinion/pkg/config/networkspec"
	"pinion/pkg/config/settings"
	"pinion/pkg/host"
)

func ranWhereabouts(h *host.Host) bool { return h.Exists(path.Join(WhereaboutsDir, WhereaboutsMarker)) }

// whereaboutsFiles lists what its pod writes as it starts. The marker is last.
func whereaboutsFiles(paths Paths) []string {
	files := []string{path.Join(paths.BinDirs[0], networkspec.Whereabouts)}
	for _, name := range []string{"whereabouts.conf", "whereabouts.kubeconfig", WhereaboutsMarker} {
		files = append(files, path.Join(WhereaboutsDir, name))
	}
	return files
}

// InstallClusterProgram gives a control plane the program that whereabouts' CronJob runs. source fetches it.
func InstallClusterProgram(h *host.Host, s settings.Host, source func() (string, error)) error {
	if !s.ControlPlane || !s.KubeNetworkPluginMultus || !s.Catalog().Whereabouts && !ranWhereabouts(h) {
		return nil
	}
	file, err := source()
	if err == nil {
		_, err = h.As(whereaboutsOwner).Install(ClusterProgram, file)
	}
	return err
}

// removeWhereabouts leaves one that the operator installed, and the operator's files beside Pinion's.
func removeWhereabouts(h *host.Host, paths Paths) error {
	if _, err := h.As(whereaboutsOwner).Undo(); err != nil || !ranWhereabouts(h) {
		return err
	}
	if err := deleteAll(h, whereaboutsFiles(paths)); err != nil {
		return err
	}
	h.RemoveEmpty(WhereaboutsDir, path.Dir(ClusterProgram))
	return nil
}
