package kubeadm

import (
	"pinion/pkg/base/names"
	"pinion/pkg/host"
)

// Seed puts a backup's data in etcd's directory. It may run a static pod.
type Seed func(Node) error

// Init makes the host the first control plane. keys and seed, when not nil, are those of a backup.
func Init(h *host.Host, n Node, keys Keys, seed Seed) error {
	return becomeNode(h, n, keys, func() error {
		if seed != nil {
			return initOnData(h, n, seed)
		}
		return runInit(h, n.besideOthersFiles())
	})
}

func runInit(h *host.Host, flags []string) error {
	return h.Run(append([]string{"kubeadm", "init", "--config", configFile}, flags...)...)
}

// initOnData starts a control plane whose API server is never empty: a surviving kubelet that met an empty one would
// stop all its pods and delete their emptyDir volumes.
func initOnData(h *host.Host, n Node, seed Seed) error {
	preflight := append([]string{"preflight"}, n.besideOthersFiles()...)
	for _, phase := range [][]string{preflight, {"certs", "all"}, {"kubeconfig", "all"}, {"kubelet-start"}} {
		if err := runPhase(h, phase...); err != nil {
			return err
		}
	}
	if err := seed(n); err != nil {
		return err
	}
	if err := runInit(h, n.besideOthersFiles("Port-10250")); err != nil {
		return err
	}
	// The backup may have been taken while a run held the cluster.
	return h.RunCommand(kubectlCommand(nil, "delete", "lease", names.LockLease, "--ignore-not-found"))
}
