package hostsetup

import (
	"os"
	"path"
	"slices"
	"strings"

	"pinion/pkg/base/names"
	"pinion/pkg/host"
	"pinion/pkg/host/leftovers"
	"pinion/pkg/network/defaultnet"
)

// Kubernetes writes these files itself, so no ledger knows them. They go by name, and whatever has
// another name stays, in any directory. The last element of each may be a shell pattern.
var (
	// membership makes a host a node of one cluster, and would keep it out of the next.
	membership = slices.Concat(
		leftovers.In("/etc/kubernetes", "kubelet.conf", "bootstrap-kubelet.conf", "admin.conf", "super-admin.conf", "controller-manager.conf",
			"scheduler.conf", "tmp/kubeadm-*"),
		leftovers.In("/etc/kubernetes/manifests", "etcd.yaml", "kube-apiserver.yaml", "kube-controller-manager.yaml", "kube-scheduler.yaml", "pinion-*"),
		leftovers.In("/var/lib/kubelet", "config.yaml", "instance-config.yaml", "kubeadm-flags.env", "*_state", "pki/kubelet*", "pods", "plugins",
			"plugins_registry", "device-plugins", "pod-resources", "pods-api", "image_manager"))
	// certificates and networkFiles stay where the host had them before Pinion, as it has a CA of the operator's.
	certificates = slices.Concat(
		pairs("/etc/kubernetes/pki", "ca", "apiserver", "apiserver-kubelet-client", "apiserver-etcd-client", "front-proxy-ca",
			"front-proxy-client", "etcd/ca", "etcd/server", "etcd/peer", "etcd/healthcheck-client"),
		leftovers.In("/etc/kubernetes", "pki/sa.key", "pki/sa.pub", "ssl/ca.crt"))
	networkFiles = defaultnet.Leftovers().Files
	podTraces    = append([]string{"/var/log/pods/*_*_*", "/var/log/containers/*_*_*.log"}, defaultnet.Leftovers().PodTraces...)
	// etcdFiles are in etcd's directory. A restore keeps the data that it replaces as member.TIME.
	etcdFiles = []string{"member", "member.2*Z", "pinion-*"}
	// subdirectories go once they are empty. Each comes before its parent.
	subdirectories = slices.Concat(
		leftovers.In("/etc/kubernetes", "manifests", "pki/etcd", "pki", "ssl", "tmp", "pinion", "kubelet.conf.d"),
		leftovers.In("/var/lib/kubelet", "pki", "checkpoints"),
		leftovers.In("/usr/libexec/kubernetes", "kubelet-plugins/volume/exec", "kubelet-plugins/volume", "kubelet-plugins"),
		leftovers.In("/var/lib/cni", "networks", "results", "cache/results", "cache"),
		engineSubdirectories(),
		[]string{"/var/log/kubernetes/audit", "/etc/cni/net.d", "/opt/cni/bin", "/var/lib/haproxy/dev"})
	// stateFiles are in Pinion's own directory, beside the records that SaveState names NAME.json.
	stateFiles = leftovers.In(names.StateDir, "cache", "downloads", "displaced", "edits", "installed", "ledger", "markers", "multus", "restore", "services",
		"trials", "snapshots/etcd-*", "snapshots/.etcd-*")
)

func pairs(dir string, certificates ...string) (paths []string) {
	for _, name := range certificates {
		paths = append(paths, leftovers.In(dir, name+".crt", name+".key")...)
	}
	return paths
}

// remove deletes what matches the patterns, unless the host had it before.
func (o origin) remove(h *host.Host, patterns ...[]string) error {
	return unmountAndDelete(h, slices.DeleteFunc(leftovers.Matching(h, patterns...), func(path string) bool { return slices.Contains(o.Found, path) }))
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

// mountEscapes are all that the kernel makes in a mount point.
var mountEscapes = strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`)

// mountsUnder lists the mount points at or below any of the paths, in the order in which they were mounted.
func mountsUnder(table string, paths []string) (mounts []string) {
	for line := range strings.Lines(table) {
		fields := strings.Fields(line)
		if len(fields) < 2 {
			continue
		}
		mount := mountEscapes.Replace(fields[1])
		if slices.ContainsFunc(paths, func(path string) bool { return mount == path || strings.HasPrefix(mount, path+"/") }) {
			mounts = append(mounts, mount)
		}
	}
	return mounts
}

// removeState deletes Pinion's own bookkeeping and module cache, which is no change to report, and lists what stays.
// The record of boot arguments stays while it still has something to take back, such as those of the kernel_args module.
func removeState(h *host.Host) (left []string, err error) {
	const bootRecord = names.StateDir + "/kernel-args.json"
	// The records come last, and with them that of the host's origin.
	own := leftovers.Matching(h, stateFiles, leftovers.In(names.StateDir, ".*.json[0-9]*", "*.json"), []string{host.LockFile})
	if left = leftovers.Remaining(h, names.StateDir, own...); h.Log.Check {
		return left, nil
	}
	for _, path := range own {
		if path != bootRecord {
			if err := os.RemoveAll(h.Path(path)); err != nil {
				return left, err
			}
		}
	}
	h.RemoveEmpty(names.StateDir+"/snapshots", names.StateDir)
	return left, nil
}
