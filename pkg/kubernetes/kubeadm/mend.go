package kubeadm

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"pinion/pkg/config/catalog"
	"pinion/pkg/host"
	"pinion/pkg/host/tuned"
	"pinion/pkg/kubernetes/kubelet"
	"pinion/pkg/kubernetes/staticpod"
)

// Mend gives etcd and the API server the inventory's settings where they are down on others. Each has patience to come
// up as it is. fault says why the API server stays down, for a reason that no setting mends.
func Mend(h *host.Host, n Node, patience time.Duration) (fault, err error) {
	for _, name := range staticpod.Components[:2] {
		if !slices.Contains(n.components(), name) {
			continue
		}
		if fault = staticpod.AwaitWorking(h, name, patience); fault == nil {
			continue
		}
		// An etcd that runs and is not ready waits for other members.
		if name == staticpod.Etcd && staticpod.Read(h, name).Runs(h) {
			return fault, nil
		}
		c, err := planMend(h, n, name)
		if err != nil || c.manifest == "" {
			return fault, err
		}
		if err := writeServerFiles(h, n); err != nil {
			return fault, err
		}
		if err := c.apply(h, n); err != nil || h.Log.Check {
			return nil, err
		}
		patience = host.TrialDeadline
	}
	return nil, nil
}

func planMend(h *host.Host, n Node, name string) (podChange, error) {
	n, err := asBuilt(h, n)
	if err != nil {
		return podChange{}, err
	}
	if name != staticpod.Etcd {
		err = checkEncryption(h, n.Settings)
	} else if raises, refused := RaisesEtcd(h, n); raises || refused != nil {
		return podChange{}, nil
	}
	if err != nil {
		return podChange{}, err
	}
	tunings, recordErr := tuned.Ever(h, n.Settings.Tunings())
	rendered, err := renderPods(h, n)
	if err := errors.Join(recordErr, err); err != nil {
		return podChange{}, err
	}
	return podChange{component: name, manifest: n.newManifest(h, name, rendered[name], tunings), down: true}, nil
}

// startAfresh has kubelet start a static pod from its new manifest. One that has not reached an API server, as after a
// reboot, unmounts no volume. It therefore never finishes the old pod, and the new one waits for that.
func startAfresh(h *host.Host, endpoint, name string) error {
	return errors.Join(kubelet.Stop(h), staticpod.Stop(h, endpoint, name), kubelet.Settle(h))
}

// asBuilt puts the host's own version and fixed settings in place of the inventory's, which no plan has checked yet.
func asBuilt(h *host.Host, n Node) (Node, error) {
	node, built, err := readConfig(h)
	if err != nil {
		return n, err
	}
	// An upgrade writes the file before the manifests.
	if tag := staticpod.Read(h, staticpod.APIServer).Tag(); catalog.Minor(tag) > 0 {
		built.Version = tag
	}
	s, network := &n.Settings, built.Networking
	n.IP, s.KubeAPIServerPort, n.Cluster.Endpoint = node.Endpoint.Address, node.Endpoint.Port, built.Endpoint
	s.KubeVersion, s.EtcdDataDir = strings.TrimPrefix(built.Version, "v"), cmp.Or(built.Etcd.Local.DataDir, s.EtcdDataDir)
	s.DNSDomain = network.DNSDomain
	s.SetSubnets(network.PodSubnet, network.ServiceSubnet)
	return n, nil
}
