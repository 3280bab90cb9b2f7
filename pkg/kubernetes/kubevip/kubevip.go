// Package kubevip runs kube-vip on a control plane, as a static pod.
package kubevip

import (
	"context"
	"errors"
	"net"
	"strconv"
	"syscall"
	"time"

	"pinion/pkg/base/names"
	"pinion/pkg/base/problem"
	"pinion/pkg/config/catalog"
	"pinion/pkg/config/settings"
	"pinion/pkg/host"
	"pinion/pkg/kubernetes/engine"
	"pinion/pkg/kubernetes/engine/setup"
	"pinion/pkg/kubernetes/kubeadm"
	"pinion/pkg/kubernetes/staticpod"
)

const name = staticpod.KubeVIP

// installed is false for a kube-vip of the operator's.
func installed(h *host.Host) bool {
	owned, _ := h.As(name).Owned() // A write reports a damaged ledger.
	return len(owned) > 0 && h.Exists(manifestFile)
}

// Address returns the one for the API servers that this host's kube-vip takes its turn at, or "".
func Address(h *host.Host) string {
	if pod := staticpod.Read(h, name); installed(h) && pod.Variable("cp_enable") == "true" {
		return pod.Variable("address")
	}
	return ""
}

// Check refuses an interface that the host lacks, and a second kube-vip.
func Check(h *host.Host, s settings.Host) (problems problem.List) {
	if !s.KubeVIPEnabled || !s.ControlPlane {
		return nil
	}
	for _, given := range [][2]string{{"kube_vip_interface", s.VIPInterface}, {"kube_vip_services_interface", s.VIPServicesInterface}, {"kube_vip_bgp_sourceif", s.VIPSourceInterface}} {
		if given[1] != "" && !h.Exists("/sys/class/net/"+given[1]) {
			problems.Add(given[0], "name one that `ip link` shows, for each control plane", "the host has no interface %s", given[1])
		}
	}
	for _, file := range h.List(staticpod.Dir, name+".y*ml") {
		if file != manifestFile || !installed(h) {
			problems.Add("kube_vip_enabled", "move that file out of the directory, or set this to false", "the host has a kube-vip of its own, in %s", file)
		}
	}
	return problems
}

// Taken reports whether a machine answers at an address that this host is yet to share. A router may answer for any, so BGP is not tried.
func Taken(h *host.Host, s settings.Host) bool {
	if !s.ControlPlane || !s.VIPByARP || s.VirtualAddress() == "" || s.VirtualAddress() == Address(h) || !h.Live() {
		return false
	}
	err := dial(h.Ctx, s)
	return err == nil || errors.Is(err, syscall.ECONNREFUSED)
}

func dial(ctx context.Context, s settings.Host) error {
	connection, err := (&net.Dialer{Timeout: time.Second}).DialContext(ctx, "tcp", net.JoinHostPort(s.VIPAddress, strconv.Itoa(s.KubeAPIServerPort)))
	if err != nil {
		return err
	}
	return connection.Close()
}

// Bootstrap comes before a kubeadm init that dials the address. The administrator has no rights until that is over.
func Bootstrap(h *host.Host, n kubeadm.Node) (err error) {
	if n.Settings.VIPForServices = false; n.Settings.DialsVirtualAddress() {
		_, err = write(h, n, kubeadm.SuperAdminKubeconfig)
	}
	return err
}

// Drifted reports whether Apply has work.
func Drifted(h *host.Host, n kubeadm.Node) (bool, error) {
	if !n.Settings.KubeVIPEnabled {
		return installed(h), nil
	}
	changed, err := write(h.DryRun(), n, names.AdminKubeconfig)
	return changed || h.OnTrial(name) || !staticpod.Read(h, name).Runs(h), err
}

// Apply brings kube-vip to the settings, and takes back a change under which it does not work.
func Apply(h *host.Host, n kubeadm.Node) error {
	s, before := n.Settings, Address(h)
	if drifted, err := Drifted(h, n); err != nil || !drifted {
		return err
	}
	var err error
	if s.KubeVIPEnabled {
		err = start(h, n)
	} else if _, err = h.As(name).Undo(); err == nil {
		err = staticpod.AwaitGone(h, n.CRISocket, name)
	}
	if err != nil {
		return err
	} else if before == s.VirtualAddress() {
		return release(h, before, environment(h, n)["vip_interface"])
	}
	return release(h, before, "")
}

func start(h *host.Host, n kubeadm.Node) error {
	s, since := n.Settings, time.Now()
	if err := setup.Pull(h, s, n.CRISocket, []string{s.Catalog().Image(catalog.KubeVIP)}); err != nil {
		return err
	}
	changed, err := h.Try(name, func(h *host.Host) (bool, error) { return write(h, n, names.AdminKubeconfig) })
	if err != nil || h.Log.Check {
		return err
	}
	runs := func(h *host.Host) error {
		if !h.Exists(manifestFile) {
			return nil
		}
		return staticpod.AwaitWorking(h, name, 5*time.Minute)
	}
	return h.Prove(name, func(h *host.Host) (err error) {
		if changed {
			err = staticpod.AwaitChanged(h, n.CRISocket, name, since)
		} else {
			err = runs(h)
		}
		// Under an election by BGP, whether another holder is reached is up to the routers.
		if err != nil || !s.VIPForAPI || s.VIPByBGP && *s.VIPElection && !s.DialsVirtualAddress() {
			return err
		}
		return h.Await("an API server at kube_vip_address", time.Minute, func(ctx context.Context) error { return dial(ctx, s) })
	}, runs)
}

// Reload has kube-vip take up a renewed kubeconfig.
func Reload(h *host.Host, endpoint string) error {
	if !installed(h) {
		return nil
	}
	since := time.Now()
	changed, err := h.EditFile(manifestFile, []byte(digestLine.ReplaceAllString(h.Text(manifestFile), "${1}"+digest(h))+"\n"))
	if err != nil || !changed {
		return err
	}
	return staticpod.AwaitChanged(h, endpoint, name, since)
}

// Stop is for a host whose kubelet has stopped. A kube-vip that is killed leaves its addresses on the interface.
func Stop(h *host.Host) error {
	if !installed(h) {
		return nil
	}
	if err := h.Quietly(func() error { return staticpod.Stop(h, engine.Detect(h).Endpoint, name) }); err != nil {
		h.Log.Warn("%v", err)
	}
	return release(h, Address(h), "")
}

// release takes an address off every interface but one. By BGP, kube-vip never does that itself.
func release(h *host.Host, address, except string) (err error) {
	for link, prefix := range holders(h, address) {
		if link != except {
			err = errors.Join(err, h.Run("ip", "address", "delete", prefix, "dev", link))
		}
	}
	return err
}
