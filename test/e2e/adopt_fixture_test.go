//go:build lifecycle

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"pinion/internal/lab"
	"pinion/pkg/config/catalog"
	"pinion/test/labtest"
)

// adoptHostScript installs containerd and kubelet where Kubespray puts them. kubelet's unit reads kubelet.env and
// kubelet-config.yaml, and neither of the files that kubeadm writes. The default network is a plain bridge.
const adoptHostScript = `set -eu
export DEBIAN_FRONTEND=noninteractive
apt-get -qq update && apt-get -qq install curl iptables iproute2 >/dev/null
mkdir -p /opt/cni/bin /etc/cni/net.d /etc/containerd/certs.d/@registry@ /etc/kubernetes/ssl /etc/kubernetes/manifests
ln -s ssl /etc/kubernetes/pki
curl -fsS @containerd@ | tar -xz -C /usr/local
curl -fsS @cni-plugins@ | tar -xz -C /opt/cni/bin
chown -R nobody /opt/cni /etc/cni
cd /usr/local/bin
curl -fsS -o runc @runc@ -o kubeadm @kubeadm@ -o kubelet @kubelet@ -o kubectl @kubectl@
chmod 755 runc kube*
sysctl -qw net.ipv4.ip_forward=1 2>/dev/null || echo 1 >/proc/sys/net/ipv4/ip_forward

cat >/etc/containerd/config.toml <<END
version = 3
[plugins.'io.containerd.cri.v1.images']
pinned_images.sandbox = "@pause@"
registry.config_path = "/etc/containerd/certs.d"
[plugins.'io.containerd.cri.v1.runtime']
disable_apparmor = true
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

cat >/etc/kubernetes/kubelet-config.yaml <<END
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint : unix:///var/run/containerd/containerd.sock
authentication: {x509: {clientCAFile: /etc/kubernetes/ssl/ca.crt}}
staticPodPath: /etc/kubernetes/manifests
cgroupDriver: systemd
failSwapOn: false
evictionHard: {nodefs.available: 0%, nodefs.inodesFree: 0%, imagefs.available: 0%, imagefs.inodesFree: 0%}
imageGCHighThresholdPercent: 100
END
cat >/etc/kubernetes/kubelet.env <<'END'
KUBELET_ADDRESS="--node-ip=@address@"
KUBELET_ARGS="--bootstrap-kubeconfig=/etc/kubernetes/bootstrap-kubelet.conf \
--config=/etc/kubernetes/kubelet-config.yaml \
--kubeconfig=/etc/kubernetes/kubelet.conf"
END
cat >/etc/systemd/system/kubelet.service <<'END'
[Service]
EnvironmentFile=/etc/kubernetes/kubelet.env
ExecStart=/usr/local/bin/kubelet $KUBELET_ADDRESS $KUBELET_ARGS
Restart=always
RestartSec=2
[Install]
WantedBy=multi-user.target
END

cat >/etc/cni/net.d/10-plain.conflist <<END
{"cniVersion": "0.3.1", "name": "plain", "plugins": [
  {"type": "bridge", "bridge": "cni0", "isDefaultGateway": true, "ipam": {"type": "host-local", "subnet": "10.233.@subnet@.0/24"}}]}
END
systemctl -q enable --now containerd
systemctl -q enable kubelet
`

const adoptKubeadmConfig = `apiVersion: kubeadm.k8s.io/v1beta4
kind: InitConfiguration
localAPIEndpoint: {advertiseAddress: @address@}
---
apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
kubernetesVersion: v@version@
controlPlaneEndpoint: @address@:6443
certificatesDir: /etc/kubernetes/ssl
imageRepository: @registry@
etcd: {local: {imageTag: @etcd@}}
networking: {serviceSubnet: 10.233.0.0/18, podSubnet: 10.233.64.0/18}
---
apiVersion: kubeproxy.config.k8s.io/v1alpha1
kind: KubeProxyConfiguration
conntrack: {maxPerCore: 0, tcpCloseWaitTimeout: 0s, tcpEstablishedTimeout: 0s}
`

// adoptRights is what the old DaemonSets need.
const adoptRights = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: network-attachment-definitions.k8s.cni.cncf.io}
spec:
  group: k8s.cni.cncf.io
  scope: Namespaced
  names: {kind: NetworkAttachmentDefinition, plural: network-attachment-definitions, shortNames: [net-attach-def]}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: multus, namespace: kube-system}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: multus}
rules: [{apiGroups: ["", k8s.cni.cncf.io], resources: [pods, pods/status, events, network-attachment-definitions], verbs: ["*"]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: multus}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: multus}
subjects: [{kind: ServiceAccount, name: multus, namespace: kube-system}]
`

const adoptMultusImage = lab.RegistryHost + "/k8snetworkplumbingwg/multus-cni:v" + catalog.MultusVersion

// adoptThinDaemonSet is stock thin Multus under one of Kubespray's names, all of which share one selector.
func adoptThinDaemonSet(name, nodeSelector string) string {
	return fmt.Sprintf(`---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: %s, namespace: kube-system}
spec:
  selector: {matchLabels: {app: multus, tier: node}}
  template:
    metadata: {labels: {app: multus, tier: node}}
    spec:
      nodeSelector: {%s}
      hostNetwork: true
      serviceAccountName: multus
      tolerations: [{operator: Exists}]
      containers:
        - name: kube-multus
          image: %s
          command: [/thin_entrypoint]
          securityContext: {privileged: true}
          volumeMounts: [{name: cni, mountPath: /host/etc/cni/net.d}, {name: bin, mountPath: /host/opt/cni/bin}]
      volumes: [{name: cni, hostPath: {path: /etc/cni/net.d}}, {name: bin, hostPath: {path: /opt/cni/bin}}]
`, name, nodeSelector, adoptMultusImage)
}

// adoptThickDaemonSet is stock thick Multus under upstream's name. It deletes the live config when it stops.
const adoptThickDaemonSet = `
apiVersion: v1
kind: ConfigMap
metadata: {name: multus-daemon-config, namespace: kube-system}
data:
  daemon-config.json: '{"cniVersion": "0.3.1", "chrootDir": "/hostroot", "socketDir": "/host/run/multus/", "cniConfigDir": "/host/cni", "multusAutoconfigDir": "/host/cni"}'
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: kube-multus-ds, namespace: kube-system}
spec:
  selector: {matchLabels: {name: multus}}
  template:
    metadata: {labels: {name: multus}}
    spec:
      hostNetwork: true
      hostPID: true
      serviceAccountName: multus
      tolerations: [{operator: Exists}]
      initContainers:
        - name: install
          image: ` + adoptMultusImage + `-thick
          command: [/usr/src/multus-cni/bin/install_multus, --type=thick, --dest-dir=/opt/cni/bin]
          volumeMounts: [{name: bin, mountPath: /opt/cni/bin}]
      containers:
        - name: kube-multus
          image: ` + adoptMultusImage + `-thick
          command: [/usr/src/multus-cni/bin/multus-daemon]
          securityContext: {privileged: true}
          volumeMounts:
            - {name: config, mountPath: /etc/cni/net.d/multus.d}
            - {name: cni, mountPath: /host/cni}
            - {name: bin, mountPath: /opt/cni/bin}
            - {name: cache, mountPath: /var/lib/cni/multus}
            - {name: run, mountPath: /host/run}
            - {name: netns, mountPath: /run/netns, mountPropagation: HostToContainer}
            - {name: root, mountPath: /hostroot, mountPropagation: HostToContainer}
      volumes:
        - {name: config, configMap: {name: multus-daemon-config}}
        - {name: cni, hostPath: {path: /etc/cni/net.d}}
        - {name: bin, hostPath: {path: /opt/cni/bin}}
        - {name: cache, hostPath: {path: /var/lib/cni/multus}}
        - {name: run, hostPath: {path: /run}}
        - {name: netns, hostPath: {path: /run/netns, type: DirectoryOrCreate}}
        - {name: root, hostPath: {path: /}}
`

// adoptBuild makes a containerd cluster with plain kubeadm and no part of Pinion. The first node is its control plane.
func adoptBuild(t *testing.T, nodes ...string) *labtest.Cluster {
	t.Helper()
	c := labtest.Fresh(t, nodes...)
	c.SetGroup(lab.DockerGroup)
	c.SetGroup(lab.IsolatedGroup)
	variable := func(name string) string { return fmt.Sprint(c.Parts.Vars[name]) }
	version := variable("kube_version")
	common := []string{
		"@registry@", lab.RegistryHost, "@version@", version, "@etcd@", variable("etcd_image_tag"),
		"@pause@", lab.RegistryHost + "/pause:" + catalog.Node{KubeVersion: version}.Tag(catalog.Pause),
	}
	for _, component := range []string{catalog.Containerd, catalog.Runc, catalog.CNIPlugins, catalog.Kubeadm, catalog.Kubelet, catalog.Kubectl} {
		common = append(common, "@"+component+"@", c.File(component).URL("http://"+lab.MirrorHost))
	}
	fill := func(i int, text string) string {
		return strings.NewReplacer(append([]string{"@address@", labtest.Address(t, nodes[i]), "@subnet@", fmt.Sprint(64 + i)}, common...)...).Replace(text)
	}
	for i, node := range nodes {
		c.WriteFile(t, node, "/root/install.sh", fill(i, adoptHostScript))
		c.SSH(t, node, "sh /root/install.sh")
	}
	c.WriteFile(t, nodes[0], "/etc/kubernetes/kubeadm-config.yaml", fill(0, adoptKubeadmConfig))
	c.SSH(t, nodes[0], "kubeadm init --config /etc/kubernetes/kubeadm-config.yaml --skip-phases addon/coredns --ignore-preflight-errors all")
	join := c.SSH(t, nodes[0], "kubeadm token create --print-join-command")
	for _, node := range nodes[1:] {
		c.SSH(t, node, join+" --ignore-preflight-errors all")
	}
	c.FetchKubeconfig(t, nodes[0])
	return c
}
