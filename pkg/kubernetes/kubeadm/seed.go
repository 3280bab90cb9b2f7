package kubeadm

import (
	"slices"
	"strings"

	"pinion/pkg/base/names"
	"pinion/pkg/host"
)

// Seed puts a backup's data in etcd's directory. It may run a static pod.
type Seed func(Node) error

// initOnData starts a control plane whose API server is never empty: a surviving kubelet that met an empty one would
// stop all its pods and delete their emptyDir volumes.
func initOnData(h *host.Host, n Node, seed Seed) error {
	for _, phase := range [][]string{n.besideOthersFiles("preflight"), {"certs", "all"}, {"kubeconfig", "all"}, {"kubelet-start"}} {
		if err := h.Run(slices.Concat([]string{"kubeadm", "init", "phase"}, phase, []string{"--config", configFile})...); err != nil {
			return err
		}
	}
	if err := seed(n); err != nil {
		return err
	}
	argv := []string{"kubeadm", "init", "--config", configFile}
	if !slices.Contains(n.ignored(), "all") {
		argv = append(argv, "--ignore-preflight-errors=Port-10250,DirAvailable-"+strings.ReplaceAll(n.Settings.EtcdDataDir, "/", "-"))
	}
	if err := h.Run(argv...); err != nil {
		return err
	}
	// The backup may have been taken while a run held the cluster.
	return h.Run("kubectl", "--kubeconfig", names.AdminKubeconfig, "--namespace", "kube-system", "delete", "lease", names.LockLease, "--ignore-not-found")
}
