package hostsetup

import (
	"slices"
	"strings"

	"pinion/pkg/base/names"
	"pinion/pkg/config/catalog"
	"pinion/pkg/cpu/pinning/hook"
	"pinion/pkg/cpu/pools"
	"pinion/pkg/host"
	"pinion/pkg/host/distro"
	"pinion/pkg/host/install"
	"pinion/pkg/kubernetes/engine"
	"pinion/pkg/kubernetes/engine/setup"
	"pinion/pkg/kubernetes/kubeadm"
	"pinion/pkg/kubernetes/kubelet"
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
	for _, feature := range slices.Backward(Features()) {
		if err := feature.Remove(h); err != nil {
			return nil, err
		}
	}
	if built {
		left, err = removeNode(h, before)
	} else {
		err = kubelet.Settle(h)
	}
	if err != nil {
		return nil, err
	}
	h.RemoveEmpty(names.ConfigDir)
	inState, err := removeState(h)
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(left, remaining(h, names.ConfigDir), inState)))), err
}

func stopPods(h *host.Host) error {
	if err := h.DisableService(kubelet.Unit); err != nil {
		return err
	}
	for _, name := range names.Engines {
		e := engine.Info{Name: name, Endpoint: engine.Endpoints[name]}
		if removeSandboxes(h, e) == nil {
			continue
		}
		// A pod network cannot be torn down through Multus once the API server is gone. Without a config, engines skip it.
		if err := (multus{}).Remove(h); err != nil {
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
		if err := before.remove(h, in(etcdDir, etcdFiles...)); err != nil {
			return nil, err
		}
	}
	e, err := judgeEngines(h, before)
	if err != nil {
		return nil, err
	}
	if err := stopEngines(h, e); err != nil {
		return nil, err
	}
	chains, err := cleanNetwork(h, e.removeDocker)
	if err != nil {
		return nil, err
	}
	if len(chains) > 0 {
		left = append(left, "the firewall chains "+some(chains))
	}
	handedOver, err := handOver(h, e)
	if err != nil {
		return nil, err
	}
	packages, err := undoAll(h, e)
	if err != nil {
		return nil, err
	}
	if len(packages) > 0 {
		left = append(left, "the packages "+strings.Join(packages, ", ")+" (installed along with Docker)")
	}
	if err := before.remove(h, membership, certificates, networkFiles, podTraces, e.doomed(before)); err != nil {
		return nil, err
	}
	if before.heldNothing("/var/lib/cni") {
		if err := unmountAndDelete(h, networkRecords(h)); err != nil {
			return nil, err
		}
	}
	h.RemoveEmpty(slices.DeleteFunc(slices.Clone(subdirectories), func(dir string) bool { return slices.Contains(before.Found, dir) })...)
	stay, covered := e.left(h)
	uncovered := func(dirs ...string) []string {
		return slices.DeleteFunc(slices.Clone(dirs), func(dir string) bool { return dir == "" || slices.Contains(covered, dir) })
	}
	h.RemoveEmpty(uncovered(before.Absent...)...)
	for _, dir := range uncovered(slices.Concat(nodeDirs, before.Absent, before.Empty, []string{etcdDir})...) {
		left = append(left, remaining(h, dir)...)
	}
	return slices.Concat(left, stay, handedOver), restartEngines(h, before, e.running)
}

func stopEngines(h *host.Host, e engines) error {
	units := []string{"crio.service"}
	if e.removeDocker {
		units = append(units, "cri-dockerd.service", "docker.socket", "docker.service")
	}
	if !e.handOver {
		units = append(units, "containerd.service")
	}
	for _, unit := range units {
		if !slices.Contains(e.running, unit) {
			if err := h.StopService(unit); err != nil {
				return err
			}
		}
	}
	return nil
}

func restartEngines(h *host.Host, before origin, units []string) error {
	for _, unit := range units {
		verb := "restart"
		if unit == "docker.service" {
			verb = "reload-or-restart" // A restart would stop its containers.
		} else if !slices.Contains(before.Engines, strings.TrimSuffix(unit, ".service")) {
			continue // Pinion has not changed it, and Docker may restart along with it.
		}
		if err := h.Run("systemctl", verb, unit); err != nil {
			return h.WithJournal(err, unit)
		}
	}
	return nil
}

// handOver leaves the operator those of Pinion's programs without which their own containers could not start.
func handOver(h *host.Host, e engines) (left []string, err error) {
	var owners []string
	if e.handOver {
		owners = []string{setup.Owner(names.Containerd), install.Owner(catalog.Containerd), install.Owner(catalog.Runc)}
	}
	users, err := hook.DockerUsers(h)
	if err != nil {
		return nil, err
	}
	for _, owner := range h.Owners() {
		if owned, _ := h.As(owner).Owned(); len(users) > 0 && slices.Contains(owned, pools.Path) { // Undo reports a damaged ledger.
			owners, left = append(owners, owner), []string{"pinion-runtime, which now only calls runc (Docker starts your containers with it)"}
		}
	}
	for _, owner := range owners {
		if err := h.As(owner).Disown(); err != nil {
			return nil, err
		}
	}
	return left, nil
}

// undoAll returns the packages that stay.
func undoAll(h *host.Host, e engines) (packages []string, err error) {
	if _, err := h.As("api-proxy").Undo(); err != nil {
		return nil, err
	}
	for _, name := range names.Engines {
		if err := setup.Remove(h, name); err != nil {
			return nil, err
		}
	}
	// A Docker of Pinion's that stays needs all of them but the proxy.
	packages, err = distro.RemovePackages(h, distro.Read(h), func(name string) bool { return e.keepPackages && name != "haproxy" })
	if err != nil {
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
