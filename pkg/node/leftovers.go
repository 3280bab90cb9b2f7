package node

import (
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"pinion/pkg/host"
	"pinion/pkg/names"
)

// clusterFiles are a node's identity. They go even from a directory that held an operator's files before.
var clusterFiles = []string{
	"/etc/kubernetes/kubelet.conf", "/etc/kubernetes/bootstrap-kubelet.conf", "/etc/kubernetes/admin.conf", "/etc/kubernetes/super-admin.conf",
	"/etc/kubernetes/controller-manager.conf", "/etc/kubernetes/scheduler.conf", "/etc/kubernetes/pki", "/etc/kubernetes/tmp",
	"/etc/kubernetes/manifests/etcd.yaml", "/etc/kubernetes/manifests/kube-apiserver.yaml",
	"/etc/kubernetes/manifests/kube-controller-manager.yaml", "/etc/kubernetes/manifests/kube-scheduler.yaml",
	"/var/lib/kubelet/pki", "/var/lib/kubelet/pods", "/var/lib/kubelet/config.yaml",
	"/etc/cni/net.d/10-flannel.conflist", "/opt/cni/bin/flannel", "/run/cri-dockerd.sock",
}

func removeData(h *host.Host, before origin) error {
	doomed := slices.Concat(clusterFiles, before.Absent)
	for _, dir := range before.Empty {
		doomed = append(doomed, slices.DeleteFunc(h.List(dir, "*"), func(path string) bool { return path == dir+"/lost+found" })...)
	}
	// Deleting through a pod's volume would reach the data behind it, so every mount goes first.
	resolved := make([]string, len(doomed))
	for i, path := range doomed {
		resolved[i] = h.Path(path)
	}
	mounted := func() []string { return mountsUnder(h.Text("/proc/self/mounts"), resolved) }
	for _, mount := range slices.Backward(append(mounted(), h.List("/run/netns", "cni-*")...)) {
		if err := h.Run("umount", "--lazy", mount); err != nil && slices.Contains(mounted(), mount) {
			return err
		}
	}
	for _, path := range append(doomed, h.List("/run/netns", "cni-*")...) {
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

// removeState deletes Pinion's own bookkeeping and module cache, which is no change to report. The record of boot
// arguments stays while it still has something to take back, such as those of the kernel_args module.
func removeState(h *host.Host) error {
	for _, path := range append(h.List(names.StateDir, "*"), host.LockFile) {
		if path != names.StateDir+"/kernel-args.json" {
			if err := os.RemoveAll(h.Path(path)); err != nil {
				return err
			}
		}
	}
	_ = os.Remove(h.Path(names.StateDir)) // It stays with that record in it.
	return nil
}

var (
	clusterRule = regexp.MustCompile(`(^:|^-A | -[jg] )(KUBE-|FLANNEL|CNI-|CRIO-)`)
	dockerRule  = regexp.MustCompile(`(^:|^-A | -[jg] )DOCKER| -[io] docker0`)
)

// withoutClusterRules drops the cluster's chains, and the jumps to them, from iptables-save's output.
func withoutClusterRules(saved string, docker bool) string {
	var kept strings.Builder
	for line := range strings.Lines(saved) {
		if ours := clusterRule.MatchString(line) || docker && dockerRule.MatchString(line); !ours {
			kept.WriteString(line)
		}
	}
	return kept.String()
}

// cleanNetwork removes the cluster's links and rules. Every other rule, and each chain's policy, stays.
func cleanNetwork(h *host.Host, docker bool) error {
	links := []string{"cni0", "flannel.1", "flannel-wg", "kube-ipvs0"}
	if docker {
		links = append(links, "docker0")
	}
	for _, link := range links {
		if _, absent := h.Query("ip", "link", "show", link); absent == nil {
			if err := h.Run("ip", "link", "delete", link); err != nil {
				return err
			}
		}
	}
	for tool, family := range map[string]string{"iptables": "ip", "ip6tables": "ip6"} {
		saved, _ := h.Query(tool + "-save") // Without the tool there are no rules of ours.
		if kept := withoutClusterRules(saved, docker); kept != saved {
			if err := h.RunCommand(host.Command{Argv: []string{tool + "-restore", "--wait"}, Stdin: []byte(kept)}); err != nil {
				return err
			}
		}
		for _, table := range []string{"kube-proxy", "cni_hostport"} {
			if _, absent := h.Query("nft", "list", "table", family, table); absent == nil {
				if err := h.Run("nft", "delete", "table", family, table); err != nil {
					return err
				}
			}
		}
	}
	return nil
}
