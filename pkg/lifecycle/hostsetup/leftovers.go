package hostsetup

import (
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"pinion/pkg/base/names"
	"pinion/pkg/host"
)

// Kubernetes and the engines write these files themselves, so no ledger knows them. They go by name, and whatever has
// another name stays, in any directory. The last element of each may be a shell pattern.
var (
	// membership makes a host a node of one cluster, and would keep it out of the next.
	membership = slices.Concat(
		in("/etc/kubernetes", "kubelet.conf", "bootstrap-kubelet.conf", "admin.conf", "super-admin.conf", "controller-manager.conf",
			"scheduler.conf", "tmp/kubeadm-*"),
		in("/etc/kubernetes/manifests", "etcd.yaml", "kube-apiserver.yaml", "kube-controller-manager.yaml", "kube-scheduler.yaml", "pinion-*"),
		in("/var/lib/kubelet", "config.yaml", "instance-config.yaml", "kubeadm-flags.env", "*_state", "pki/kubelet*", "pods", "plugins",
			"plugins_registry", "device-plugins", "pod-resources", "pods-api", "image_manager"))
	// certificates and networkFiles stay where the host had them before Pinion, as it has a CA of the operator's.
	certificates = slices.Concat(
		pairs("/etc/kubernetes/pki", "ca", "apiserver", "apiserver-kubelet-client", "apiserver-etcd-client", "front-proxy-ca",
			"front-proxy-client", "etcd/ca", "etcd/server", "etcd/peer", "etcd/healthcheck-client"),
		in("/etc/kubernetes", "pki/sa.key", "pki/sa.pub", "ssl/ca.crt"))
	networkFiles = slices.Concat(
		in("/etc/cni/net.d", "10-flannel.conflist", ".flannel", "10-calico.conflist", "calico-kubeconfig", "05-cilium.conflist"),
		in("/opt/cni/bin", "flannel", ".flannel"))
	podTraces = []string{"/var/log/pods/*_*_*", "/var/log/containers/*_*_*.log", "/run/flannel/subnet.env", "/run/cri-dockerd.sock",
		"/var/lib/cni/flannel", "/var/lib/cni/networks/cbr0", "/var/lib/cni/results/cbr0-*"}
	// etcdFiles are in etcd's directory. A restore keeps the data that it replaces as member.TIME.
	etcdFiles = []string{"member", "member.2*Z", "pinion-*"}
	// subdirectories go once they are empty. Each comes before its parent.
	subdirectories = slices.Concat(
		in("/etc/kubernetes", "manifests", "pki/etcd", "pki", "ssl", "tmp", "pinion", "kubelet.conf.d"),
		in("/var/lib/kubelet", "pki", "checkpoints"),
		in("/usr/libexec/kubernetes", "kubelet-plugins/volume/exec", "kubelet-plugins/volume", "kubelet-plugins"),
		in("/var/lib/cni", "networks", "results", "cache/results", "cache"),
		in(containerdStore, "opt/bin", "opt/lib", "opt"),
		[]string{"/var/log/kubernetes/audit", "/etc/cni/net.d", "/opt/cni/bin", "/var/lib/haproxy/dev", "/opt/containerd/bin", "/opt/containerd/lib",
			"/etc/containerd/certs.d", "/etc/crio/crio.conf.d", "/etc/containers/registries.conf.d", "/etc/containers/oci/hooks.d", "/etc/containers/oci"})
	// stateFiles are in Pinion's own directory, beside the records that SaveState names NAME.json.
	stateFiles = in(names.StateDir, "cache", "downloads", "displaced", "edits", "installed", "ledger", "markers", "multus", "restore", "services",
		"trials", "snapshots/etcd-*", "snapshots/.etcd-*")
)

func in(dir string, patterns ...string) (paths []string) {
	for _, pattern := range patterns {
		paths = append(paths, path.Join(dir, pattern))
	}
	return paths
}

func pairs(dir string, certificates ...string) (paths []string) {
	for _, name := range certificates {
		paths = append(paths, in(dir, name+".crt", name+".key")...)
	}
	return paths
}

func matching(h *host.Host, patterns ...[]string) (paths []string) {
	for _, pattern := range slices.Concat(patterns...) {
		paths = append(paths, h.List(path.Dir(pattern), path.Base(pattern))...)
	}
	return paths
}

// remove deletes what matches the patterns, unless the host had it before.
func (o origin) remove(h *host.Host, patterns ...[]string) error {
	return unmountAndDelete(h, slices.DeleteFunc(matching(h, patterns...), func(path string) bool { return slices.Contains(o.Found, path) }))
}

func unmountAndDelete(h *host.Host, doomed []string) error {
	// Deleting through a pod's volume would reach the data behind it, so every mount goes first.
	resolved := make([]string, len(doomed))
	for i, file := range doomed {
		resolved[i] = path.Join(h.Path(path.Dir(file)), path.Base(file))
	}
	mounted := func() []string { return mountsUnder(h.Text("/proc/self/mounts"), resolved) }
	for _, mount := range slices.Backward(mounted()) {
		if err := h.Run("umount", "--lazy", mount); err != nil && slices.Contains(mounted(), mount) {
			return err
		}
	}
	for _, path := range doomed {
		if _, err := h.Delete(path); err != nil {
			return err
		}
	}
	return nil
}

var octalEscape = regexp.MustCompile(`\\[0-7]{3}`)

// mountsUnder lists the mount points at or below any of the paths, in the order in which they were mounted.
func mountsUnder(table string, paths []string) (mounts []string) {
	for line := range strings.Lines(table) {
		fields := strings.Fields(line)
		if len(fields) < 2 {
			continue
		}
		mount := octalEscape.ReplaceAllStringFunc(fields[1], func(escape string) string {
			code, _ := strconv.ParseUint(escape[1:], 8, 8)
			return string([]byte{byte(code)})
		})
		if slices.ContainsFunc(paths, func(path string) bool { return mount == path || strings.HasPrefix(mount, path+"/") }) {
			mounts = append(mounts, mount)
		}
	}
	return mounts
}

// removeEmpty removes those of dirs that are empty directories, which is no change to report.
func removeEmpty(h *host.Host, dirs ...string) {
	for _, dir := range dirs {
		if !h.Log.Check {
			_ = unix.Rmdir(path.Join(h.Path(path.Dir(dir)), path.Base(dir))) // Anything else stays.
		}
	}
}

// maxListed is how many files of one subdirectory are named. With more, the subdirectory stands for them.
const maxListed = 8

// remaining lists the files that dir still holds, less those that are about to go.
func remaining(h *host.Host, dir string, going ...string) (left []string) {
	var collect func(dir string, limit int) []string
	collect = func(dir string, limit int) (files []string) {
		for _, entry := range h.List(dir, "*") {
			info, err := os.Lstat(path.Join(h.Path(dir), path.Base(entry)))
			switch {
			case err != nil, !h.Exists(entry), path.Base(entry) == "lost+found", slices.Contains(going, entry):
			case info.IsDir():
				files = append(files, collect(entry, maxListed)...)
			default:
				files = append(files, entry)
			}
			if len(files) > limit {
				return []string{dir + "/"}
			}
		}
		return files
	}
	return collect(dir, 4*maxListed)
}

// removeState deletes Pinion's own bookkeeping and module cache, which is no change to report, and lists what stays.
// The record of boot arguments stays while it still has something to take back, such as those of the kernel_args module.
func removeState(h *host.Host) (left []string, err error) {
	const bootRecord = names.StateDir + "/kernel-args.json"
	// The records come last, and with them that of the host's origin.
	own := matching(h, stateFiles, in(names.StateDir, ".*.json[0-9]*", "*.json"), []string{host.LockFile})
	if left = remaining(h, names.StateDir, own...); h.Log.Check {
		return left, nil
	}
	for _, path := range own {
		if path != bootRecord {
			if err := os.RemoveAll(h.Path(path)); err != nil {
				return left, err
			}
		}
	}
	removeEmpty(h, names.StateDir+"/snapshots", names.StateDir)
	return left, nil
}
