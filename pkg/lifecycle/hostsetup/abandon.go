package hostsetup

import (
	"errors"

	"pinion/pkg/host"
	"pinion/pkg/host/leftovers"
	"pinion/pkg/kubernetes/engine"
	"pinion/pkg/kubernetes/etcd"
	"pinion/pkg/kubernetes/kubeadm"
	"pinion/pkg/kubernetes/kubelet"
)

// abandonAttempt makes a host whose init or join was cut short a plain new host again, since kubeadm cannot resume.
// kubeadm's own reset will not do: it empties the directories of etcd, the manifests and the certificates, whoever
// filled them.
func (n *Setup) abandonAttempt() error {
	h := n.Host
	if !kubeadm.Interrupted(h) {
		return kubeadm.FinishAttempt(h, n.Settings)
	}
	var before origin
	if _, err := h.LoadState(host.OriginState, &before); err != nil {
		return err
	}
	// A member that has a vote must still run while it leaves.
	if err := etcd.Leave(h); err != nil {
		return err
	}
	if err := kubelet.Stop(h); err != nil {
		return err
	}
	if err := removeSandboxes(h, engine.Info{Name: n.Orders.Engine, Endpoint: n.endpoint(n.Orders.Engine)}); err != nil {
		h.Log.Warn("%v", err)
	}
	stopErr := h.StopService("kubepods.slice")
	// Its next Node gets another pod subnet, which the old bridge would refuse.
	if _, err := cleanNetwork(h); err != nil || stopErr != nil {
		return errors.Join(stopErr, err)
	}
	if dir := kubeadm.EtcdDir(h); dir != "" {
		if err := before.remove(h, leftovers.In(dir, "member", "pinion-*")); err != nil {
			return err
		}
	}
	if err := before.remove(h, membership, certificates); err != nil {
		return err
	}
	return kubeadm.ForgetAttempt(h)
}
