//go:build lifecycle || bench

package e2e

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"pinion/internal/lab"
	"pinion/internal/lab/command"
	"pinion/internal/lab/parts"
	"pinion/pkg/config/catalog"
	"pinion/test/labtest"
)

// kubesprayCheckout returns the checkout that KUBESPRAY names, and skips the test without one.
func kubesprayCheckout(t testing.TB) string {
	t.Helper()
	dir := os.Getenv("KUBESPRAY")
	if dir == "" {
		t.Skip("set KUBESPRAY to a checkout of Kubespray 2.30, which is not part of this project")
	}
	return dir
}

// kubespray is a checkout that is ready to build a cluster of containerd nodes with flannel and thin Multus.
type kubespray struct {
	*labtest.Cluster
	checkout, work string
	// Vars are those of its runs.
	Vars labtest.Vars
}

// newKubespray gives the bare nodes what Kubespray needs and the lab's mirror lacks: Python, etcd's archive and nerdctl's.
func newKubespray(t testing.TB, nodes ...string) kubespray {
	t.Helper()
	k := kubespray{checkout: kubesprayCheckout(t), work: t.TempDir()}
	k.Cluster = labtest.FreshWith(t, []string{parts.ExtraAPIServer, parts.ExtraKubernetes133}, nodes...)
	k.SetGroup(lab.IsolatedGroup)
	vars := k.vars(t)
	k.Vars = vars
	etcd := fmt.Sprintf("etcd-v%s-linux-%s", vars["etcd_version"], runtime.GOARCH)
	// With crictl as its image tool, Kubespray installs nerdctl and never needs it.
	labtest.Must(t, os.WriteFile(filepath.Join(k.work, "nerdctl"), []byte("#!/bin/sh\n"), 0o755))
	for variable, args := range map[string][]string{
		"etcd_binary_checksum":     {"etcd.tgz", "-C", filepath.Dir(k.Parts.Etcd), "--transform=s,^," + etcd + "/,", "etcd", "etcdctl", "etcdutl"},
		"nerdctl_archive_checksum": {"nerdctl.tgz", "-C", k.work, "nerdctl"},
	} {
		archive, err := command.Output(exec.Command("tar", append([]string{"-cz"}, args[1:]...)...))
		labtest.Must(t, err)
		vars[variable] = fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(archive)))
		for _, node := range nodes {
			k.SSHInput(t, node, "cat >/root/"+args[0], bytes.NewBufferString(archive))
		}
	}
	var hosts errgroup.Group
	for _, node := range nodes {
		hosts.Go(func() error {
			_, err := k.TrySSH(node, "apt-get -qq update && DEBIAN_FRONTEND=noninteractive apt-get -qq install python3 python3-apt curl iptables conntrack ipset iputils-ping socat")
			return err
		})
	}
	labtest.Must(t, hosts.Wait())
	return k
}

func (k kubespray) vars(t testing.TB) labtest.Vars {
	const registry, mirror = lab.RegistryHost, "http://" + lab.MirrorHost
	noEviction := labtest.Vars{"nodefs.available": "0%", "imagefs.available": "0%"}
	vars := labtest.Vars{
		"container_manager": "containerd", "kube_network_plugin": "flannel", "kube_network_plugin_multus": true, "kube_proxy_mode": "iptables",
		"multus_version": catalog.MultusVersion, "flannel_version": catalog.FlannelVersion, "etcd_version": strings.TrimSuffix(fmt.Sprint(k.Parts.Vars["etcd_image_tag"]), "-0"),
		"dl_k8s_io_url": mirror + "/dl.k8s.io", "github_url": mirror + "/github.com", "etcd_download_url": "file:///root/etcd.tgz", "nerdctl_download_url": "file:///root/nerdctl.tgz",
		"kube_image_repo": registry, "docker_image_repo": registry, "github_image_repo": registry, "quay_image_repo": registry, "image_command_tool": "crictl",
		"containerd_registries_mirrors": []labtest.Vars{{"prefix": registry, "server": "http://" + registry,
			"mirrors": []labtest.Vars{{"host": "http://" + registry, "capabilities": []string{"pull", "resolve"}, "skip_verify": true}}}},

		// The lab has no images for these, so Kubespray does less work than Pinion.
		"dns_mode": "none", "resolvconf_mode": "none", "enable_nodelocaldns": false,
		"loadbalancer_apiserver_localhost": false, "apiserver_loadbalancer_domain_name": "localhost",

		// Kubespray looks up a sum for every download, used or not, and has none for the lab's versions of these.
		"cri_dockerd_archive_checksum": "unused", "crio_archive_checksum": "unused", "containerd_static_archive_checksum": "unused",

		// Lab nodes share the host's kernel, disk and limits.
		"kube_proxy_conntrack_min": 0, "containerd_limit_open_file_num": 20000, "containerd_base_runtime_spec_rlimit_nofile": 20000, "containerd_disable_apparmor": true,
		"kubeadm_ignore_preflight_errors": []string{"all"}, "kubelet_fail_swap_on": false, "kubelet_swap_behavior": "NoSwap", "kubelet_protect_kernel_defaults": false, "sysctl_ignore_unknown_keys": true,
		"override_system_hostname": false, "kubeconfig_localhost": false, "ignore_assert_errors": true, "system_cpu_reserved": "100m",
		"kubelet_config_extra_args": labtest.Vars{"imageGCHighThresholdPercent": 100}, "eviction_hard": noEviction, "eviction_hard_control_plane": noEviction,
	}
	for variable, component := range map[string]string{
		"kubeadm_binary_checksum": catalog.Kubeadm, "kubelet_binary_checksum": catalog.Kubelet, "kubectl_binary_checksum": catalog.Kubectl,
		"containerd_archive_checksum": catalog.Containerd, "runc_binary_checksum": catalog.Runc, "crictl_binary_checksum": catalog.Crictl, "cni_binary_checksum": catalog.CNIPlugins,
	} {
		vars[variable] = k.sum(t, k.File(component).Path())
	}
	return vars
}

// sum is that of a file on the mirror. It skips the test where the mirror has none.
func (k kubespray) sum(t testing.TB, path string) string {
	t.Helper()
	var sums map[string]string
	text, err := json.Marshal(k.Parts.Vars["file_checksums"])
	labtest.Must(t, err)
	if labtest.Must(t, json.Unmarshal(text, &sums)); sums[path] == "" {
		t.Skipf("the lab has no %s: name a bundle that has it in PINION_LAB_BUNDLES", path)
	}
	return "sha256:" + sums[path]
}

// play runs Kubespray's cluster.yml on the Ansible in its .venv, and fetches the kubeconfig.
func (k kubespray) play(t testing.TB) labtest.Result {
	t.Helper()
	text, err := json.Marshal(k.Vars)
	labtest.Must(t, err)
	labtest.Must(t, os.WriteFile(filepath.Join(k.work, "vars.json"), text, 0o600))
	result := k.Run(t, "env", "--chdir="+k.checkout, "ANSIBLE_CACHE_PLUGIN_CONNECTION="+k.work,
		filepath.Join(k.checkout, ".venv/bin/ansible-playbook"), "--become", "--extra-vars=@"+filepath.Join(k.work, "vars.json"), "--skip-tags=system-packages", "cluster.yml")
	if result.Status != 0 {
		t.Fatalf("Kubespray failed:\n%s", command.Tail(result.Output, 120))
	}
	k.FetchKubeconfig(t, "cp1")
	return result
}
