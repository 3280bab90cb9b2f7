//go:build lifecycle

package e2e

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"pinion/internal/lab"
	"pinion/internal/lab/parts"
	"pinion/pkg/config/catalog"
	"pinion/pkg/config/settings"
	"pinion/pkg/network/flannel"
	"pinion/test/labtest"
)

// kubeadmHostScript lays a host out as kubeadm's packages and containerd's own instructions do.
const kubeadmHostScript = `set -eu
export DEBIAN_FRONTEND=noninteractive
apt-get -qq update && apt-get -qq install curl iptables iproute2 >/dev/null
mkdir -p /opt/cni/bin /etc/containerd/certs.d/@registry@ /usr/lib/systemd/system/kubelet.service.d
curl -fsS @containerd@ | tar -xz -C /usr/local
curl -fsS @cni-plugins@ | tar -xz -C /opt/cni/bin
curl -fsS -o /usr/local/bin/runc @runc@ -o /usr/bin/kubeadm @kubeadm@ -o /usr/bin/kubelet @kubelet@ -o /usr/bin/kubectl @kubectl@
chmod 755 /usr/local/bin/runc /usr/bin/kube*
echo 1 >/proc/sys/net/ipv4/ip_forward
cat >/etc/containerd/config.toml <<END
version = 3
[plugins.'io.containerd.cri.v1.images']
pinned_images.sandbox = "@pause@"
registry.config_path = "/etc/containerd/certs.d"
image_pull_progress_timeout = "7m0s"
[plugins.'io.containerd.cri.v1.runtime']
device_ownership_from_security_context = true
[plugins.'io.containerd.cri.v1.runtime'.containerd.runtimes.runc]
runtime_type = "io.containerd.runc.v2"
[plugins.'io.containerd.cri.v1.runtime'.containerd.runtimes.runc.options]
SystemdCgroup = true
END
echo 'server = "http://@registry@"' >/etc/containerd/certs.d/@registry@/hosts.toml
cat >/etc/systemd/system/containerd.service <<END
[Service]
Type=notify
ExecStart=/usr/local/bin/containerd
Delegate=yes
KillMode=process
[Install]
WantedBy=multi-user.target
END
cat >/usr/lib/systemd/system/kubelet.service <<END
[Service]
ExecStart=/usr/bin/kubelet
Restart=always
RestartSec=2
[Install]
WantedBy=multi-user.target
END
cat >/usr/lib/systemd/system/kubelet.service.d/10-kubeadm.conf <<'END'
[Service]
EnvironmentFile=-/var/lib/kubelet/kubeadm-flags.env
ExecStart=
ExecStart=/usr/bin/kubelet --bootstrap-kubeconfig=/etc/kubernetes/bootstrap-kubelet.conf --kubeconfig=/etc/kubernetes/kubelet.conf --config=/var/lib/kubelet/config.yaml $KUBELET_KUBEADM_ARGS
END
systemctl -q enable --now containerd
systemctl -q enable kubelet
`

// kubeadmConfig has settings that the lab's inventory lacks.
const kubeadmConfig = `apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
kubernetesVersion: v@version@
imageRepository: @registry@
dns: {imageRepository: @registry@/coredns, imageTag: @coredns@}
etcd: {local: {imageTag: @etcd@}}
networking: {serviceSubnet: 10.233.0.0/18, podSubnet: 10.233.64.0/18}
apiServer:
  certSANs: [api.example.org]
  extraArgs: [{name: event-ttl, value: 3h}, {name: max-requests-inflight, value: "777"}]
scheduler:
  extraArgs: [{name: v, value: "3"}]
---
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
maxPods: 77
failSwapOn: false
imageGCHighThresholdPercent: 100
evictionHard: {nodefs.available: 0%, nodefs.inodesFree: 0%, imagefs.available: 0%, imagefs.inodesFree: 0%}
---
apiVersion: kubeproxy.config.k8s.io/v1alpha1
kind: KubeProxyConfiguration
conntrack: {maxPerCore: 0, tcpCloseWaitTimeout: 0s, tcpEstablishedTimeout: 0s}
`

// kubeadmBuild makes a cluster of the previous release with kubeadm and kubectl alone. The first node is its control plane.
func kubeadmBuild(t *testing.T, nodes ...string) *labtest.Cluster {
	t.Helper()
	c := labtest.FreshWith(t, []string{parts.ExtraKubernetes133}, nodes...)
	c.SetVars("all", labtest.Vars{"kube_version": upgradeFrom})
	pairs := []string{"@registry@", lab.RegistryHost, "@version@", upgradeFrom, "@etcd@", fmt.Sprint(c.Parts.Vars["etcd_image_tag"]),
		"@coredns@", fmt.Sprint(c.Parts.Vars["coredns_image_tag"]), "@pause@", lab.RegistryHost + "/pause:" + catalog.Node{KubeVersion: upgradeFrom}.Tag(catalog.Pause)}
	for _, component := range []string{catalog.Containerd, catalog.Runc, catalog.CNIPlugins, catalog.Kubeadm, catalog.Kubelet, catalog.Kubectl} {
		pairs = append(pairs, "@"+component+"@", strings.ReplaceAll(c.File(component).URL("http://"+lab.MirrorHost), upgradeTo, upgradeFrom))
	}
	fill := strings.NewReplacer(pairs...).Replace
	var hosts errgroup.Group
	for _, node := range nodes {
		c.WriteFile(t, node, "/root/install.sh", fill(kubeadmHostScript))
		hosts.Go(func() error {
			_, err := c.TrySSH(node, "sh /root/install.sh")
			return err
		})
	}
	labtest.Must(t, hosts.Wait())
	c.WriteFile(t, nodes[0], "/root/kubeadm.yaml", fill(kubeadmConfig))
	c.SSH(t, nodes[0], "kubeadm init --config /root/kubeadm.yaml --ignore-preflight-errors all")
	join := c.SSH(t, nodes[0], "kubeadm token create --print-join-command")
	for _, node := range nodes[1:] {
		c.SSH(t, node, join+" --ignore-preflight-errors all")
	}
	c.FetchKubeconfig(t, nodes[0])

	// Like upstream's, this flannel has a second label in its selector, and dials no proxy.
	s := settings.Defaults().Cluster
	s.RegistryHost = lab.RegistryHost
	manifests, err := flannel.Driver.Manifests(s, labtest.Address(t, nodes[0])+":6443")
	labtest.Must(t, err)
	c.Apply(t, strings.ReplaceAll(string(manifests), "{app: flannel}", "{app: flannel, k8s-app: flannel}"))
	c.Kubectl(t, "wait", "nodes", "--all", "--for=condition=Ready", "--timeout=3m")
	return c
}

// kubespraysCalico is the version of Kubespray 2.30.
const kubespraysCalico = "3.30.6"

// useOwnDefaults has Kubespray build the previous release with Calico, its nginx proxy and its CoreDNS. Container nodes
// still lack the modules of ipvs and node-local DNS.
func (k kubespray) useOwnDefaults(t *testing.T) {
	t.Helper()
	for _, variable := range []string{"kube_network_plugin", "dns_mode", "loadbalancer_apiserver_localhost", "apiserver_loadbalancer_domain_name", "system_cpu_reserved"} {
		delete(k.Vars, variable)
	}
	k.SetVars("all", labtest.Vars{"kube_version": upgradeFrom, "kube_network_plugin": "calico", "enable_network_policy": nil})
	for _, component := range []string{catalog.Kubeadm, catalog.Kubelet, catalog.Kubectl} {
		k.Vars[component+"_binary_checksum"] = k.sum(t, strings.ReplaceAll(k.File(component).Path(), upgradeTo, upgradeFrom))
	}
	const calico = "github.com/projectcalico/calico/"
	k.Vars["calicoctl_binary_checksum"] = k.sum(t, calico+"releases/download/v"+kubespraysCalico+"/calicoctl-linux-"+runtime.GOARCH)
	k.Vars["calico_crds_archive_checksums"] = labtest.Vars{"no_arch": labtest.Vars{kubespraysCalico: k.sum(t, calico+"archive/v"+kubespraysCalico+".tar.gz")}}
	for _, node := range k.Nodes() {
		k.SSH(t, node, calicoAsOnAServer)
	}
}
