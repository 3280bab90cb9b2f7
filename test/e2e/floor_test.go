//go:build bench

package e2e

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"pinion/internal/lab"
	"pinion/pkg/config/catalog"
	"pinion/pkg/network/multusnode"
	"pinion/test/labtest"
)

// floorPack leaves out the node's identity and Pinion's own programs, which the floor does without.
const floorPack = `set -e
crictl images | awk 'NR > 1 && $1 !~ /busybox/ {print $1 ":" $2}' >/root/floor/images
cd /; tar -c --no-recursion opt/cni/bin etc/kubernetes/manifests --recursion root/floor etc/containerd etc/crictl.yaml etc/pinion/api-proxy.cfg etc/cni/net.d/00-multus.conf \
	etc/kubernetes/kubelet.conf.d etc/systemd/system/containerd.service etc/systemd/system/kubelet.service etc/systemd/system/pinion-api-proxy.service \
	etc/systemd/system/haproxy.service $(ls etc/kubernetes/pinion-kubeadm.yaml 2>/dev/null) | base64`

// floorCapture takes from a cluster that Pinion built the files, images and manifests that floor.sh is to install.
func floorCapture(b *testing.B, c *labtest.Cluster, dir string) {
	b.Helper()
	for _, node := range c.Nodes() {
		components := []string{catalog.Containerd, catalog.Runc, catalog.Crictl, catalog.CNIPlugins, catalog.Kubeadm, catalog.Kubelet}
		if node == "cp1" {
			components = append(components, catalog.Kubectl)
		}
		var urls string
		for _, component := range components {
			urls += c.File(component).URL("http://"+lab.MirrorHost) + "\n"
		}
		c.WriteFile(b, node, "/root/floor/files", urls)
		c.WriteFile(b, node, "/root/floor/multus-kubeconfig", multusnode.Kubeconfig)
		c.WriteFile(b, node, "/root/floor/discovery.conf", fmt.Sprintf(
			`{apiVersion: v1, kind: Config, clusters: [{name: "", cluster: {server: "https://%s:6443", certificate-authority: /root/floor/ca.crt}}]}`, labtest.Address(b, "cp1")))
		archive, err := base64.StdEncoding.DecodeString(c.SSH(b, node, floorPack))
		labtest.Must(b, err)
		labtest.Must(b, os.WriteFile(filepath.Join(dir, node+".tar"), archive, 0o600))
	}
	var objects []map[string]any
	for _, query := range []string{
		"crd/network-attachment-definitions.k8s.cni.cncf.io namespace/kube-flannel clusterrole/flannel clusterrolebinding/flannel clusterrole/pinion-multus clusterrolebinding/pinion-multus",
		"--namespace=kube-flannel serviceaccount/flannel configmap/kube-flannel-cfg daemonset/kube-flannel-ds",
		"--namespace=kube-system serviceaccount/pinion-multus configmap/pinion-multus daemonset/kube-multus-containerd",
	} {
		for _, object := range labtest.Get[unstructured.UnstructuredList](b, c, strings.Fields(query)...).Items {
			object.SetResourceVersion("")
			object.SetUID("")
			objects = append(objects, object.Object)
		}
	}
	manifests, err := json.Marshal(map[string]any{"apiVersion": "v1", "kind": "List", "items": objects})
	labtest.Must(b, err)
	labtest.Must(b, os.WriteFile(filepath.Join(dir, "manifests.json"), manifests, 0o600))
}

// floorCaptureUpgrade takes from a cluster that Pinion has upgraded what upgrade.sh is to install.
func floorCaptureUpgrade(b *testing.B, c *labtest.Cluster, dir string) {
	b.Helper()
	files := map[string]string{"kubeadm.yaml": c.SSH(b, "cp1", "cat /etc/kubernetes/pinion-kubeadm.yaml")}
	for _, component := range []string{catalog.Kubeadm, catalog.Kubelet, catalog.Kubectl} {
		files["urls"] += c.File(component).URL("http://"+lab.MirrorHost) + "\n"
	}
	for _, node := range c.Nodes() {
		files[node+".images"] = c.SSH(b, node, `crictl images | awk 'NR > 1 && $1 !~ /busybox/ {print $1 ":" $2}'`)
	}
	for name, text := range files {
		labtest.Must(b, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
}

func floorRun(b *testing.B, c *labtest.Cluster, script, dir string, args ...string) {
	b.Helper()
	if result := c.Run(b, "timeout", append([]string{"1200", "test/floor/" + script, dir}, args...)...); result.Status != 0 {
		b.Fatalf("%s failed:\n%s", script, result.Output)
	}
}
