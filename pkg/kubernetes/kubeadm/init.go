package kubeadm

import (
	"pinion/pkg/base/names"
	"pinion/pkg/base/problem"
	"pinion/pkg/host"
	"pinion/pkg/kubernetes/staticpod"
)

// Seed puts a backup's data in etcd's directory. It may run a static pod.
type Seed func(Node) error

// Init makes the host the first control plane. keys and seed, when not nil, are those of a backup.
func Init(h *host.Host, n Node, keys Keys, seed Seed) error {
	return becomeNode(h, n, keys, func() error {
		if err := firstEncryptionKey(h, n.Settings); err != nil {
			return err
		}
		if seed != nil {
			return initOnData(h, n, seed)
		}
		return runInit(h, n, n.besideOthersFiles())
	})
}

// flagVariables name the inventory's flags of each component.
var flagVariables = map[string]string{staticpod.APIServer: "kube_kubeadm_apiserver_extra_args",
	staticpod.ControllerManager: "kube_kubeadm_controller_extra_args", staticpod.Scheduler: "kube_kubeadm_scheduler_extra_args"}

// runInit does not sit out the four minutes for which kubeadm would wait for a component with a bad flag. kubeadm takes
// nothing back after them, and the next run clears the attempt away in either case.
func runInit(h *host.Host, n Node, flags []string) error {
	component, words, err := staticpod.StopAtBadFlag(h, func(h *host.Host) error {
		return h.Run(append([]string{"kubeadm", "init", "--config", configFile}, flags...)...)
	})
	if err == nil || words == "" {
		return err
	}
	return problem.List{{Host: n.Settings.Name, Variable: flagVariables[component], Message: component + " does not start: " + words,
		Fix: "correct the flag, or the gate in kube_feature_gates, and run this again"}}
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
	if err := runInit(h, n, n.besideOthersFiles("Port-10250")); err != nil {
		return err
	}
	// The backup may have been taken while a run held the cluster.
	return h.RunCommand(KubectlCommand(nil, "delete", "lease", names.LockLease, "--ignore-not-found"))
}
