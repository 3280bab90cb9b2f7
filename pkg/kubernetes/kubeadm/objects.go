package kubeadm

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	"gopkg.in/yaml.v3"

	"pinion/pkg/base/decode"
	"pinion/pkg/host"
	"pinion/pkg/host/tuned"
	"pinion/pkg/kubernetes/staticpod"
)

// The groups of objects that one phase of kubeadm writes.
const (
	storedConfig = "kubeadm-config"
	coreDNS      = "coredns"
	kubeProxy    = "kube-proxy"
)

// apiObject is an object of the cluster, as kubeadm would write it or as it is.
type apiObject struct {
	Kind     string
	Metadata struct {
		Name     string
		Managers []struct{ Manager string } `yaml:"managedFields"`
	}
	Data map[string]string
	Spec struct {
		Replicas *int
		Template struct{ Spec staticpod.Spec }
	}
}

// objects are keyed as Kind/name.
type objects map[string]apiObject

func (o apiObject) pod() staticpod.Pod { return o.Spec.Template.Spec.Pod() }

// addon is one group, with all of its objects that should be there and those that are.
type addon struct {
	name         string
	wanted, live objects
	// text is what kubeadm prints for the wanted ones.
	text string
	// unwanted is true for a kube-proxy that the settings take away.
	unwanted bool
}

// parseObjects reads YAML documents, with lists opened.
func parseObjects(text string) (objects, error) {
	documents, err := decode.Documents[struct {
		Object apiObject `yaml:",inline"`
		Items  []apiObject
	}](text)
	found := objects{}
	for _, document := range documents {
		for _, o := range append(document.Items, document.Object) {
			if o.Metadata.Name != "" {
				found[o.Kind+"/"+o.Metadata.Name] = o
			}
		}
	}
	return found, err
}

// storedObjects name the ConfigMaps in which kubeadm keeps its configuration.
const storedObjects = `---
{apiVersion: v1, kind: ConfigMap, metadata: {name: kubeadm-config}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: kubelet-config}}
`

// renderAddons returns the add-ons' objects as kubeadm would write them.
func renderAddons(h *host.Host, n Node) (dns, proxy string, err error) {
	n.Settings.KubeProxyRemove = false // Its objects are needed to look for it, too.
	n.Settings.KubeadmPatches = nil    // None is for these, and with any, kubeadm prints YAML that does not parse.
	config := n.initConfig()
	var group errgroup.Group
	for name, into := range map[string]*string{coreDNS: &dns, kubeProxy: &proxy} {
		group.Go(func() (err error) {
			*into, err = askPhase(h, config, "", "addon", name, "--print-manifest")
			return err
		})
	}
	err = group.Wait()
	return dns, proxy, err
}

// driftedAddons returns the groups whose live objects differ from the settings. It gives none while another API server
// has another version: kubeadm upgrades these objects after the last of them.
func driftedAddons(h *host.Host, n Node) (drifted []addon, err error) {
	tunings, recordErr := tuned.Ever(h, n.Settings.Tunings())
	dns, proxy, err := renderAddons(h, n)
	if err := cmp.Or(recordErr, err); err != nil {
		return nil, err
	}
	all := []byte(storedObjects + "\n" + dns + "\n" + proxy)
	text, err := h.QueryCommand(KubectlCommand(all, "get", "--filename=-", "--ignore-not-found", "--show-managed-fields", "--output=yaml"))
	if err != nil {
		return nil, err
	}
	live, err := parseObjects(text)
	if err != nil {
		return nil, fmt.Errorf("reading kubeadm's objects: %w", err)
	}
	for _, group := range [][2]string{{storedConfig, storedObjects}, {coreDNS, dns}, {kubeProxy, proxy}} {
		a := addon{name: group[0], text: group[1], live: live, unwanted: group[0] == kubeProxy && n.Settings.KubeProxyRemove}
		if a.wanted, err = parseObjects(group[1]); err != nil {
			return nil, fmt.Errorf("reading what kubeadm prints for %s: %w", a.name, err)
		}
		if a.differs(n, tunings) || rolloutOwed(h, a.name) {
			drifted = append(drifted, a)
		}
	}
	if len(drifted) == 0 {
		return nil, nil
	}
	images, err := kubectl(h, "get", "pods", "--selector=component=kube-apiserver", "--field-selector=spec.nodeName!="+n.Settings.NodeName(),
		"--output=jsonpath={.items[*].spec.containers[0].image}")
	otherVersion := func(image string) bool { return staticpod.Pod{Image: image}.Tag() != "v"+n.Settings.KubeVersion }
	if err != nil || slices.ContainsFunc(strings.Fields(images), otherVersion) {
		return nil, err
	}
	return drifted, nil
}

// differs looks at what the inventory decides. The rest, such as CoreDNS's replicas and Corefile, is the operator's.
func (a addon) differs(n Node, tunings []string) bool {
	if a.unwanted {
		// The operator's default network may bring a kube-proxy of its own.
		return slices.Contains(a.live["DaemonSet/kube-proxy"].Metadata.Managers, struct{ Manager string }{"kubeadm"})
	}
	for key, wanted := range a.wanted {
		live, found := a.live[key]
		if !found || live.pod().Image != wanted.pod().Image || a.name == kubeProxy && live.pod().HasProxy() {
			return true
		}
	}
	switch a.name {
	case storedConfig:
		return !n.clusterConfig().storedAs(a.live["ConfigMap/kubeadm-config"].Data["ClusterConfiguration"])
	case kubeProxy:
		return a.proxyDiffers(tunings)
	}
	return false
}

// storedAs reports whether a stored configuration has all that c sets. kubeadm adds defaults, drops empty values and
// writes host names in lower case.
func (c clusterConfiguration) storedAs(text string) bool {
	var stored clusterConfiguration
	err := yaml.Unmarshal([]byte(text), &stored)
	isQuota := func(a argument) bool { return a.Name == quotaFlag }
	if stored.CertificatesDir = ""; !slices.ContainsFunc(c.Etcd.Local.ExtraArgs, isQuota) {
		stored.Etcd.Local.ExtraArgs = slices.DeleteFunc(stored.Etcd.Local.ExtraArgs, isQuota) // A quota that has left the inventory stays.
	}
	if slices.EqualFunc(stored.APIServer.CertSANs, c.APIServer.CertSANs, strings.EqualFold) {
		stored.APIServer.CertSANs = c.APIServer.CertSANs
	}
	return err == nil && bytes.Equal(documents(stored), documents(c))
}
