package settings

import (
	"fmt"
	"regexp"
	"slices"

	"pinion/pkg/base/decode"
	"pinion/pkg/config/kubespray"
)

var memberName = regexp.MustCompile(`^\w[\w.-]*$`)

// etcdHosts are those of the group, or the control planes where there is none.
func (inv Inventory) etcdHosts() []string {
	if len(inv.Etcd) == 0 {
		return inv.ControlPlanes
	}
	return inv.Etcd
}

// separatesEtcd reports whether the groups ask for etcd as a service. Under etcd_deployment_type: kubeadm, every control
// plane has a member, also where the group names only some.
func (inv Inventory) separatesEtcd(c Cluster) bool {
	if slices.ContainsFunc(inv.Etcd, func(name string) bool { return !slices.Contains(inv.ControlPlanes, name) }) {
		return true
	}
	return len(inv.etcdHosts()) < len(inv.ControlPlanes) && (!c.IsSet("etcd_deployment_type") || c.EtcdDeploymentType != "kubeadm")
}

func (inv Inventory) checkEtcd(c Cluster, r *report) {
	group, count := groupControlPlane, len(inv.ControlPlanes)
	if c.SeparateEtcd {
		group, count = groupEtcd, len(inv.Etcd)
	} else if c.EtcdDeploymentType != "kubeadm" {
		r.warn("etcd_deployment_type", "a new cluster gets a stacked etcd in place of "+c.EtcdDeploymentType+", and any other keeps its own")
	}
	if count > 0 && count%2 == 0 {
		r.warn(group, fmt.Sprintf("etcd on %d hosts survives no more failures than on %d; an odd number is better", count, count-1))
	}
}

// loadEtcdHost reads a host that is no node. It lacks the variables of k8s_cluster, so whatever it does not set itself is as on
// the first control plane.
func loadEtcdHost(name string, vars HostVars, first Host) *loadedHost {
	n := &loadedHost{vars: vars, host: Host{Name: name, Etcd: true, Groups: vars.Groups, Cluster: first.Cluster,
		Downloads: first.Downloads, Proxy: first.Proxy, Care: first.Care, Clock: first.Clock}}
	h, values := &n.host, kubespray.ApplyAliases(vars.Values, false)
	h.Explicit = slices.Clone(first.Explicit)
	for _, v := range Variables() {
		if v.Scope == ScopeEtcd || slices.Contains([]string{"Node6", "Downloads", "Proxy", "Care", "Clock"}, v.Section) ||
			slices.Contains([]string{"ansible_host", "ip", "access_ip", "etcd_listen_metrics_urls"}, v.Name) {
			n.read(v, values)
		}
	}
	if !h.NTPEnabled {
		h.Clock = Clock{}
	}
	if !memberName.MatchString(name) {
		n.report.cannotBuild(groupEtcd, "a member of etcd named "+decode.Show(name, false), "name the host with letters, digits, dots and dashes")
	}
	h.useFirstFamily()
	h.validateMetricsURLs(&n.report)
	h.validateCare()
	h.validateClock(&n.report)
	return n
}
