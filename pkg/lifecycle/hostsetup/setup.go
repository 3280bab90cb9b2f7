// Package hostsetup brings one host to its settings, and takes that back. order.go has the order of the work.
package hostsetup

import (
	"errors"
	"fmt"

	"pinion/pkg/config/catalog"
	"pinion/pkg/config/settings"
	"pinion/pkg/host"
	"pinion/pkg/host/install"
	"pinion/pkg/kubernetes/engine"
	"pinion/pkg/kubernetes/feature"
	"pinion/pkg/kubernetes/kubeadm"
	"pinion/pkg/kubernetes/kubelet"
	"pinion/pkg/kubernetes/kubevip"
	"pinion/pkg/lifecycle/facts"
	"pinion/pkg/lifecycle/plan"
)

// Setup is one pass over a host. Every pass does what it safely can, and lists the rest in its status.
type Setup struct {
	Host     *host.Host
	Settings settings.Host
	Facts    facts.Facts
	Orders   plan.Orders
	// Drained says that the node's workloads are gone.
	Drained bool
	// Binary returns the path on this host of one of Pinion's programs.
	Binary func(name string) (path string, err error)
	// Keys and Seed are for the host that starts the cluster. They are those of a backup, or else Keys may have etcd's CA.
	Keys kubeadm.Keys
	Seed kubeadm.Seed

	status facts.Status
	// results are those of the features so far.
	results []feature.Result
	// engine is the one that the host is to run when this pass ends.
	engine string
}

// Run makes the pass.
func (n *Setup) Run() (facts.Status, error) {
	h := n.Host
	if err := h.Lock(); err != nil {
		return n.status, err
	}
	if err := n.abandonAttempt(); err != nil {
		return n.status, err
	}
	n.status = facts.Status{Joined: kubeadm.Joined(h), Adopted: n.Facts.Adopted(), Engine: n.Facts.Engine, BootID: h.BootID()}
	// A missing binary makes the action plugin repeat the call, so ask before any work.
	for _, name := range programs(n.Settings) {
		if _, err := n.Binary(name); err != nil {
			return n.status, err
		}
	}
	for _, step := range steps() {
		if err := n.take(step); err != nil {
			return n.status, n.giveUp(err)
		}
	}
	if n.Orders.Does().Reboots && !n.Drained {
		n.status.Pending = append(n.status.Pending, "reboot")
	}
	n.narrowDrain()
	if n.Facts.Kubespray {
		n.status.Keep = n.kubesprayVariables()
	}
	n.status.Changed = h.Log.Changed()
	return n.status, nil
}

func (n *Setup) mayDisrupt() bool { return n.Drained || !n.status.Joined }

func (n *Setup) settleKubelet() error { return kubelet.Settle(n.Host) }

// Kubeadm describes the host to kubeadm.
func Kubeadm(s settings.Host, f facts.Facts, orders plan.Orders, e engine.Info) kubeadm.Node {
	return kubeadm.Node{Settings: s, Cluster: orders.Cluster, IP: f.IP(s), CRISocket: e.Endpoint, CgroupV1: f.CgroupV1}
}

func (n *Setup) kubeadm() kubeadm.Node {
	return Kubeadm(n.Settings, n.Facts, n.Orders, n.status.Engine)
}

// controlPlane starts the cluster within the setup, so that the other hosts' setup overlaps with it.
func (n *Setup) controlPlane() error {
	h := n.Host
	if n.Orders.Init && !n.status.Joined && !n.status.Reboot {
		n.status.Joined, n.status.Reconfigure = true, kubeadm.OwnEtcdFlags(n.Settings)
		if err := kubevip.Bootstrap(h, n.kubeadm()); err != nil {
			return err
		}
		return kubeadm.Init(h, n.kubeadm(), n.Keys, n.Seed)
	}
	if !n.Settings.ControlPlane || !n.status.Joined {
		return nil
	}
	// kubeadm goes in first and kubelet last, so the static pods of an upgrade that was cut short are not taken back.
	switch midUpgrade := install.Version(h, catalog.Kubeadm) != n.Settings.KubeVersion; {
	case midUpgrade && n.Drained:
		return kubeadm.AwaitControlPlane(h, n.kubeadm())
	case midUpgrade, n.Orders.Does().Upgrades && !n.Drained && len(n.status.Pending) > 0, h.Log.Check && h.Which("kubeadm") == "":
		return nil
	}
	raisesEtcd, err := kubeadm.RaisesEtcd(h, n.kubeadm())
	if err != nil {
		return err
	}
	if live := kubeadm.EtcdTag(h); raisesEtcd && !n.Orders.Does().Upgrades {
		n.status.Held = append(n.status.Held, fmt.Sprintf("etcd %s to %s (run upgrade-cluster.yml)", live, n.Settings.Catalog().Tag(catalog.Etcd)))
		n.Settings.EtcdImageTag = live
	}
	if err := kubeadm.Configure(h, n.kubeadm()); err != nil {
		return err
	}
	if n.Orders.Does().TakesOver {
		return kubeadm.TakeOverPods(h, n.kubeadm())
	} else if n.Drained {
		return kubeadm.Reconfigure(h, n.kubeadm())
	}
	n.status.Reconfigure, err = kubeadm.Drifted(h, n.kubeadm())
	return err
}

// virtualAddress changes kube-vip on one control plane at a time, as for the other static pods. The first has it at once.
func (n *Setup) virtualAddress() error {
	if !n.Settings.ControlPlane || !n.status.Joined {
		return nil
	}
	if n.Drained || n.Orders.Init {
		return kubevip.Apply(n.Host, n.kubeadm())
	}
	drifted, err := kubevip.Drifted(n.Host, n.kubeadm())
	n.status.Reconfigure = n.status.Reconfigure || drifted
	return err
}

// giveUp leaves no setting on disk that its component has not been seen to start with.
func (n *Setup) giveUp(cause error) error {
	_, err := n.Host.EndTrials()
	return errors.Join(cause, err)
}

// kubesprayVariables are those under which a Kubespray run writes back what Pinion changed on this host.
func (n *Setup) kubesprayVariables() map[string]any {
	keep := map[string]any{"kube_network_plugin_multus": false}
	if !n.Settings.CPUIsolationEnabled {
		return keep
	}
	keep["deploy_container_engine"] = false
	config := kubelet.Find(n.Host).Config
	for key, variable := range map[string]string{"topologyManagerPolicy": "kubelet_topology_manager_policy",
		"cpuManagerPolicy": "kubelet_cpu_manager_policy", "cpuManagerPolicyOptions": "kubelet_cpu_manager_policy_options"} {
		if value, ok := config[key]; ok {
			keep[variable] = value
		}
	}
	if reserved, _ := config["systemReserved"].(map[string]any); reserved["cpu"] != nil {
		keep["system_cpu_reserved"] = fmt.Sprint(reserved["cpu"])
	}
	if cpus, ok := config["reservedSystemCPUs"]; ok {
		keep["kubelet_config_extra_args"] = map[string]any{"reservedSystemCPUs": cpus}
	}
	return keep
}
