package hostsetup

import (
	"errors"
	"slices"
	"strings"

	"pinion/pkg/base/names"
	"pinion/pkg/base/ordered"
	"pinion/pkg/base/problem"
	"pinion/pkg/config/settings"
	"pinion/pkg/host"
	"pinion/pkg/host/clock"
	"pinion/pkg/host/distro"
	"pinion/pkg/host/firewall"
	"pinion/pkg/host/leftovers"
	"pinion/pkg/host/selinux"
	"pinion/pkg/kubernetes/engine"
	"pinion/pkg/kubernetes/engine/setup"
	"pinion/pkg/kubernetes/etcd"
	"pinion/pkg/kubernetes/etcd/member"
	"pinion/pkg/kubernetes/kubeadm"
	"pinion/pkg/kubernetes/kubelet"
	"pinion/pkg/kubernetes/kubevip"
	"pinion/pkg/network/multusnode"
)

// Reset undoes what Pinion did to a host, from any half-built state, and lists what it left. An adopted host stays a
// node. The record of the host's origin goes last, so an interrupted reset is finished by another.
func Reset(h *host.Host) (left []string, err error) {
	if err := h.Lock(); err != nil {
		return nil, err
	}
	var before origin
	built, err := h.LoadState(host.OriginState, &before)
	if err != nil {
		return nil, err
	}
	if built {
		if err := stopPods(h); err != nil {
			return nil, err
		}
	} else if h.Exists(names.KubeletKubeconfig) && h.Exists(names.ConfigDir) {
		h.Log.Warn("Pinion did not build this host: its kubelet and engine stay, and pods that were pinned or had extra networks should be recreated")
	}
	memberDir := member.DataDir(h)
	if memberDir != "" {
		if err := removeMember(h, memberDir); err != nil {
			return nil, err
		}
	}
	if err := clock.Apply(h, settings.Clock{}); err != nil {
		return nil, err
	}
	if err := errors.Join(firewall.Remove(h), selinux.Remove(h)); err != nil {
		return nil, err
	}
	for _, feature := range slices.Backward(Features()) {
		if err := feature.Remove(h); err != nil {
			return nil, err
		}
	}
	switch {
	case built:
		left, err = removeNode(h, before)
	case memberDir != "":
		_, err = undoLedger(h, func(string) bool { return false })
	default:
		err = kubelet.Settle(h)
	}
	if err != nil {
		return nil, err
	}
	if memberDir != "" {
		left = slices.Concat(left, leftovers.Remaining(h, memberDir), leftovers.Remaining(h, etcd.ScheduledDir))
	}
	h.RemoveEmpty(names.ConfigDir)
	inState, err := removeState(h)
	return ordered.Unique(left, leftovers.Remaining(h, names.ConfigDir), inState), err
}

func stopPods(h *host.Host) error {
	if err := h.DisableService(kubelet.Unit); err != nil {
		return err
	}
	if err := kubevip.Stop(h); err != nil {
		return err
	}
	for _, name := range names.Engines {
		e := engine.Info{Name: name, Endpoint: engine.Named(name).Traits().Endpoint}
		if removeSandboxes(h, e) == nil {
			continue
		}
		// A pod network cannot be torn down through Multus once the API server is gone. Without a config, engines skip it.
		if err := (multusnode.Feature{}).Remove(h); err != nil {
			return err
		}
		if err := removeSandboxes(h, e); err != nil {
			h.Log.Warn("%v", err)
		}
	}
	// Whatever an engine could not stop, or a dead engine left, is in this slice.
	return h.StopService("kubepods.slice")
}

// removeNode takes Kubernetes and the engines off a host that Pinion built.
func removeNode(h *host.Host, before origin) (left []string, err error) {
	// etcd's data goes first, while the files that prove it to be the cluster's are still there.
	etcdDir := kubeadm.EtcdDir(h)
	if etcdDir != "" {
		if err := before.remove(h, leftovers.In(etcdDir, etcdFiles...)); err != nil {
			return nil, err
		}
	}
	e, err := judgeEngines(h, before)
	if err != nil {
		return nil, err
	}
	if err := e.stop(h); err != nil {
		return nil, err
	}
	chains, err := cleanNetwork(h, e.Networks...)
	if err != nil {
		return nil, err
	}
	if len(chains) > 0 {
		left = append(left, "the firewall chains "+problem.Some(chains))
	}
	handedOver, err := e.handOver(h)
	if err != nil {
		return nil, err
	}
	packages, err := undoAll(h, e)
	if err != nil {
		return nil, err
	}
	if len(packages) > 0 {
		left = append(left, "the packages "+strings.Join(packages, ", ")+" (installed along with "+e.PackagesFor+")")
	}
	if err := before.remove(h, membership, certificates, networkFiles, podTraces, e.doomed()); err != nil {
		return nil, err
	}
	if before.heldNothing("/var/lib/cni") {
		if err := unmountAndDelete(h, networkRecords(h)); err != nil {
			return nil, err
		}
	}
	h.RemoveEmpty(slices.DeleteFunc(slices.Clone(subdirectories), func(dir string) bool { return slices.Contains(before.Found, dir) })...)
	// Kubespray's is a link to one of those, and kubeadm cannot make a directory in its place.
	if h.LinksTo(kubeadm.PKIDir, names.KubesprayCertDir) && !h.Exists(kubeadm.PKIDir) {
		if _, err := h.Delete(kubeadm.PKIDir); err != nil {
			return nil, err
		}
	}
	stay, covered := e.left(h)
	uncovered := func(dirs ...string) []string {
		return slices.DeleteFunc(slices.Clone(dirs), func(dir string) bool { return dir == "" || slices.Contains(covered, dir) })
	}
	h.RemoveEmpty(uncovered(before.Absent...)...)
	for _, dir := range uncovered(slices.Concat(nodeDirs, before.Absent, before.Empty, []string{etcdDir, etcd.ScheduledDir})...) {
		left = append(left, leftovers.Remaining(h, dir)...)
	}
	return slices.Concat(left, stay, handedOver), e.restart(h)
}

// undoAll returns the packages that stay.
func undoAll(h *host.Host, e engineRemoval) (packages []string, err error) {
	if _, err := h.As("api-proxy").Undo(); err != nil {
		return nil, err
	}
	for _, name := range names.Engines {
		if err := setup.Remove(h, name); err != nil {
			return nil, err
		}
	}
	// An engine of Pinion's that stays needs all of them but the proxy.
	return undoLedger(h, func(name string) bool { return e.PackagesFor != "" && name != "haproxy" })
}

func undoLedger(h *host.Host, keepPackage func(name string) bool) (packages []string, err error) {
	if packages, err = distro.RemovePackages(h, distro.Read(h), keepPackage); err != nil {
		return nil, err
	}
	if err := distro.LeaveSysctlsInUse(h); err != nil {
		return nil, err
	}
	for _, owner := range h.Owners() {
		if _, err := h.As(owner).Undo(); err != nil {
			return nil, err
		}
	}
	return packages, nil
}
