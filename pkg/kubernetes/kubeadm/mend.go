package kubeadm

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"gopkg.in/yaml.v3"

	"pinion/pkg/config/catalog"
	"pinion/pkg/host"
)

// Mend gives etcd and the API server the inventory's settings where they are down on others. Each has patience to come
// up as it is. fault says why the API server stays down, for a reason that no setting mends.
func Mend(h *host.Host, n Node, patience time.Duration) (fault, err error) {
	for _, name := range Components[:2] {
		if fault = awaitWorking(h, name, patience); fault == nil {
			continue
		}
		// An etcd that runs and is not ready waits for other members.
		if name == "etcd" && readPod(h, name).runs(h) {
			return fault, nil
		}
		c, err := planMend(h, n, name)
		if err != nil || c.manifest == "" {
			return fault, err
		}
		if err := writeAuditPolicy(h, n); err != nil {
			return fault, err
		}
		if err := c.apply(h, n); err != nil || h.Log.Check {
			return nil, err
		}
		patience = host.TrialDeadline
	}
	return nil, nil
}

func planMend(h *host.Host, n Node, name string) (change, error) {
	n, err := asBuilt(h, n)
	if err != nil {
		return change{}, err
	}
	if name != "etcd" {
		err = checkEncryption(h, n)
	} else if raises, refused := RaisesEtcd(h, n.Settings); raises || refused != nil {
		return change{}, nil
	}
	if err != nil {
		return change{}, err
	}
	rendered, err := renderPods(h, n)
	if err != nil {
		return change{}, err
	}
	return change{component: name, manifest: newManifest(h, name, rendered[name])}, nil
}

// asBuilt puts the host's own version and fixed settings in place of the inventory's, which no plan has checked yet.
func asBuilt(h *host.Host, n Node) (Node, error) {
	text, err := h.ReadFile(configFile)
	if err != nil {
		return n, err
	}
	var built struct {
		Local struct {
			Address string `yaml:"advertiseAddress"`
			Port    string `yaml:"bindPort"`
		} `yaml:"localAPIEndpoint"`
		Version    string `yaml:"kubernetesVersion"`
		Endpoint   string `yaml:"controlPlaneEndpoint"`
		Networking map[string]string
		Etcd       struct {
			Local struct {
				DataDir string `yaml:"dataDir"`
			}
		}
	}
	decoder, s := yaml.NewDecoder(bytes.NewReader(text)), &n.Settings
	err = errors.Join(decoder.Decode(&built), decoder.Decode(&built))
	port, portErr := strconv.Atoi(built.Local.Port)
	if err := errors.Join(err, portErr); err != nil {
		return n, fmt.Errorf("%s is damaged: %w", configFile, err)
	}
	// An upgrade writes the file before the manifests.
	if tag := readPod(h, "kube-apiserver").tag(); catalog.Minor(tag) > 0 {
		built.Version = tag
	}
	n.IP, n.Cluster.Endpoint = built.Local.Address, built.Endpoint
	s.KubeVersion, s.KubeAPIServerPort, s.EtcdDataDir = strings.TrimPrefix(built.Version, "v"), port, built.Etcd.Local.DataDir
	s.KubePodsSubnet, s.KubeServiceAddresses, s.DNSDomain = built.Networking["podSubnet"], built.Networking["serviceSubnet"], built.Networking["dnsDomain"]
	return n, nil
}
