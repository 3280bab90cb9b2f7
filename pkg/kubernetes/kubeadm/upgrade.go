package kubeadm

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"pinion/pkg/base/wait"
	"pinion/pkg/config/catalog"
	"pinion/pkg/host"
	"pinion/pkg/host/keyedit"
	"pinion/pkg/kubernetes/etcd/etcdclient"
	"pinion/pkg/kubernetes/etcd/etcdpki"
	"pinion/pkg/kubernetes/kubelet"
	"pinion/pkg/kubernetes/staticpod"
)

// Upgrade runs kubeadm's part of a node's upgrade, with the new kubeadm in place.
// Whichever control plane comes first upgrades the cluster's own objects too.
func Upgrade(h *host.Host, n Node) error {
	return h.Log.Do("upgrade "+n.Settings.NodeName()+" to "+n.Settings.KubeVersion+" with kubeadm", func() error { return upgrade(h, n) })
}

func upgrade(h *host.Host, n Node) error {
	argv := []string{"kubeadm", "upgrade", "node"}
	if n.Settings.ControlPlane {
		_, etcdErr := RaisesEtcd(h, n)
		if err := errors.Join(etcdErr, checkEncryption(h, n.Settings)); err != nil {
			return err
		}
		if err := shedEtcdsLog(h, n); err != nil {
			return err
		}
		if err := Configure(h, n); err != nil {
			return err
		}
		if err := ensureEtcdClient(h, etcdpki.Life); err != nil {
			return err
		}
		first, err := uploadForUpgrade(h, n)
		if err != nil {
			return err
		}
		if first {
			argv = []string{"kubeadm", "upgrade", "apply", "v" + n.Settings.KubeVersion, "--yes"}
		}
		if dir := n.patches().Directory; dir != "" {
			argv = append(argv, "--patches", dir)
		}
		argv = append(argv, "--skip-phases=addon/kube-proxy")
	}
	if err := kubelet.OweRestart(h); err != nil {
		return err
	}
	ignored := n.ignored()
	if n.ownPause() && ignored[0] != "all" {
		ignored = append(ignored, "ImagePull", "CreateJob")
	}
	argv = append(argv, "--ignore-preflight-errors="+strings.Join(ignored, ","))
	// kubeadm takes a component that fails back by itself, and its log goes with it.
	lastWords := staticpod.WatchCrashes(h, n.CRISocket)
	err := runUpgrade(h, argv)
	if words := lastWords(); err != nil && words != "" {
		return fmt.Errorf("%w\n%s", err, words)
	} else if err != nil || !n.Settings.ControlPlane {
		return staticpod.Explain(h, err)
	}
	return upgradeProxy(h)
}

func shedEtcdsLog(h *host.Host, n Node) error {
	return etcdclient.ShedOldLog(h, etcdclient.Connect, n.Settings.EtcdDataDir, EtcdTag(h), n.Settings.Catalog().Tag(catalog.Etcd))
}

// upgradeProxy lets CoreDNS's new pods take over first. kubeadm would replace both at once, and a node that is
// between two kube-proxies goes on asking the pod that has left.
func upgradeProxy(h *host.Host) error {
	err := wait.For(h.Ctx, "CoreDNS's pods to be replaced", 90*time.Second, func(context.Context) error {
		pods := func(field string) (string, error) {
			return kubectl(h, "get", "pods", "--selector="+workloads[coreDNS].selector, "--output=jsonpath={.items[*]."+field+"}")
		}
		state, err := rolloutProgress(h, coreDNS)
		if err != nil {
			return err
		} else if state != "" {
			if reasons, _ := pods("status.conditions[*].reason"); strings.Contains(reasons, "Unschedulable") {
				return nil // They wait for this node.
			}
			return errors.New(state)
		}
		// The old ones answer for some seconds more, in which each kube-proxy hears that they have left.
		ending, err := pods("metadata.deletionTimestamp")
		if strings.TrimSpace(ending) != "" {
			return errors.New("an old pod has not ended")
		}
		return err
	})
	if err != nil {
		h.Log.Warn("lookups may fail while kube-proxy is replaced: %v", err)
	}
	return h.Run("kubeadm", "upgrade", "node", "phase", "addon", "kube-proxy")
}

// runUpgrade gives kubeadm's test Job a minute in all. kubeadm allows it 15 s, before it changes anything, and a
// controller manager that has just restarted waits longer than that for its lease.
func runUpgrade(h *host.Host, argv []string) (err error) {
	for range 4 {
		err = h.RunCommand(host.Command{Argv: argv, Timeout: 25 * time.Minute})
		if err == nil || !strings.Contains(err.Error(), "[ERROR CreateJob]") {
			break
		}
	}
	return err
}

// uploadForUpgrade stores the new settings and image tags, which kubeadm reads from the cluster, under the version
// that the cluster has. It reports whether that version is still the old one.
func uploadForUpgrade(h *host.Host, n Node) (first bool, err error) {
	live, err := readStoredConfig(h)
	if err != nil || live.Version == "v"+n.Settings.KubeVersion {
		return false, err
	}
	config := n.clusterConfig()
	config.Version = live.Version
	argv := []string{"kubeadm", "init", "phase", "upload-config", "kubeadm", "--config", "/dev/stdin"}
	return true, h.RunCommand(host.Command{Argv: argv, Stdin: documents(n.nodeConfig(), config)})
}

var endpointFlag = regexp.MustCompile(`--container-runtime-endpoint=[^ "]+`)

// RecordSocket tells kubeadm's own files of a new engine, since a later upgrade reads them.
func RecordSocket(h *host.Host, endpoint string) error {
	const flags, instance = "/var/lib/kubelet/kubeadm-flags.env", "/var/lib/kubelet/instance-config.yaml"
	if text := h.Text(flags); endpointFlag.MatchString(text) {
		if _, err := h.EditFile(flags, []byte(endpointFlag.ReplaceAllLiteralString(text, "--container-runtime-endpoint="+endpoint)+"\n")); err != nil {
			return err
		}
	}
	if !h.Exists(instance) {
		return nil
	}
	_, err := keyedit.Set(h, "kubeadm-instance", instance, map[string]any{"containerRuntimeEndpoint": endpoint})
	return err
}
