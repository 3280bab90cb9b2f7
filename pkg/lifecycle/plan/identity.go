package plan

import (
	"cmp"
	"maps"
	"net/url"
	"slices"

	"pinion/pkg/lifecycle/facts"
)

const checkAddress = "correct its ansible_host in the inventory"

// hostsOutsideRun lists the hosts that --limit leaves out and that the guards must see all the same: the control planes,
// etcd's hosts when the run has one of either, and every node when it adds, removes or replaces a control plane.
func (p *planner) hostsOutsideRun() []string {
	touchesControlPlane := slices.ContainsFunc(p.InRun, func(name string) bool {
		listed, f := p.host(name).ControlPlane, p.Facts[name]
		return p.does.AddsNodes && listed && p.reached(name) && !f.Joined || p.does.Wipes && (f.ControlPlane || f.Member != nil) ||
			p.does.Restores || listed && slices.Contains(p.Targets, name)
	})
	nearEtcd := slices.ContainsFunc(p.InRun, func(name string) bool { return p.host(name).ControlPlane || p.host(name).Etcd })
	adopted := slices.ContainsFunc(p.InRun, func(name string) bool { return p.Facts[name].ControlPlane && p.Facts[name].Adopted() })
	return slices.DeleteFunc(append([]string{}, p.Run.Inventory.Hosts()...), func(name string) bool {
		return p.inRun.Has(name) || adopted && p.host(name).EtcdOnly() || !touchesControlPlane && !p.host(name).ControlPlane && (!nearEtcd || !p.host(name).Etcd)
	})
}

// proveHosts settles which cluster the run is for, and proves from each host's own files that it is the Node that the
// inventory says, in that cluster.
func (p *planner) proveHosts() {
	p.clusterID = p.chooseCluster()
	listedAs := map[string]string{}
	for _, name := range p.Run.Inventory.Nodes {
		listedAs[p.host(name).NodeName()] = name
	}
	p.Facts = maps.Clone(p.Facts)
	for _, name := range p.Run.Inventory.Nodes {
		before := len(p.Problems)
		p.checkHostFiles(name, listedAs)
		// A stranger at the address of a host that the run will not touch is no member, and stops nothing.
		if p.untouched(name) && len(p.Problems) > before {
			p.Problems, p.Facts[name] = p.Problems[:before], facts.Facts{}
		}
	}
	if p.BackupClusterID != "" && p.clusterID != p.BackupClusterID {
		p.refuse("", "backup_file", "choose this cluster's backup, or reset the hosts and build with cluster.yml -e backup_file=PATH",
			"the backup is of a cluster with another CA: %s, and the hosts are of %s", p.BackupClusterID, p.clusterID)
	}
}

func (p *planner) untouched(name string) bool {
	return p.does.Wipes && !p.inRun.Has(name) || p.does.actsOn == apiHost && !p.host(name).ControlPlane || !p.Run.ResetNodes && slices.Contains(p.Targets, name)
}

// chooseCluster is empty where no host is a node yet. Of several clusters it takes that of the saved kubeconfig, and
// else the one with the most control planes, then the most nodes.
func (p *planner) chooseCluster() string {
	var found []string
	weight := map[string]int{}
	for _, name := range p.Run.Inventory.Nodes {
		f := p.Facts[name]
		if f.ClusterID == "" {
			continue
		}
		found = append(found, f.ClusterID)
		if weight[f.ClusterID]++; f.ControlPlane {
			weight[f.ClusterID] += len(p.Run.Inventory.Nodes)
		}
	}
	switch {
	case p.Run.ClusterID != "" || len(found) == 0:
		return cmp.Or(p.Run.ClusterID, p.BackupClusterID)
	case p.SavedKubeconfig != nil && weight[p.SavedKubeconfig.ClusterID] > 0:
		return p.SavedKubeconfig.ClusterID
	}
	return slices.MaxFunc(found, func(a, b string) int { return weight[a] - weight[b] })
}

func (p *planner) checkHostFiles(name string, listedAs map[string]string) {
	s, f := p.host(name), p.Facts[name]
	switch other := listedAs[f.NodeName]; {
	case !f.Joined:
	case f.ClusterID != "" && f.ClusterID != p.clusterID:
		p.refuse(name, "ansible_host", "correct the address, or take the host out of the inventory. To wipe it on purpose, run reset.yml --limit HOST -e cluster_id="+f.ClusterID,
			"the host is a node of another cluster, %s, and this run is for %s", f.ClusterID, p.clusterID)
	case f.NodeName == s.NodeName():
	case other != "":
		p.refuse(name, "ansible_host", "correct the addresses of "+name+" and "+other, "the host at this address is the Node %s, not %s", f.NodeName, s.NodeName())
	// Another installer may have named the Node after the machine. Then only the address can contradict the inventory.
	case f.Foreign:
		p.refuse(name, "kube_override_hostname", "set it to "+f.NodeName+" for this host", "the host joined as %s, and Pinion would name it %s", f.NodeName, s.NodeName())
	case !f.Adopted() || s.IsSet("kube_override_hostname") || s.IP != "" && f.NodeIP != "" && s.IP != f.NodeIP:
		p.refuse(name, "kube_override_hostname", checkAddress+", or set this variable to "+f.NodeName+" if it is the right host",
			"the host joined as %s, not as %s", f.NodeName, s.NodeName())
	}
}

// checkSavedKubeconfig keeps a run off hosts that are not of the kubeconfig's cluster. That file gives way only to a new
// cluster on the same addresses, and only when every host has been seen to be bare.
func (p *planner) checkSavedKubeconfig() {
	saved := p.SavedKubeconfig
	noClusterAtAll := p.clusterID == "" && p.Plan.First == ""
	if saved == nil || saved.ClusterID == p.clusterID && saved.ClusterID != "" || noClusterAtAll || p.does.Wipes && p.Run.ClusterID != "" {
		return
	}
	path := p.Run.KubeconfigFile()
	server, _ := url.Parse(saved.Server)
	if p.Plan.First == "" || server == nil || !p.serves(server.Hostname()) {
		p.refuse("", "artifacts_dir", "check the inventory's addresses. If they are right, move the file away or choose another artifacts_dir",
			"%s is the kubeconfig of another cluster (%s) than these hosts' (%s)", path, cmp.Or(saved.ClusterID, "unknown"), cmp.Or(p.clusterID, "a new one"))
		return
	}
	for _, name := range p.Run.Inventory.Nodes {
		if !p.reached(name) {
			p.refuse(name, "artifacts_dir", "bring the host back, or recover the cluster with cluster.yml -e backup_file=PATH. If that cluster is gone for good, move the file away",
				"%s shows that there was a cluster, and this host cannot be reached, so it may still be a node of it", path)
		}
	}
	p.Plan.RetiresKubeconfig = true
}

// serves reports whether the address is one that the inventory gives its API servers.
func (p *planner) serves(address string) bool {
	return slices.ContainsFunc(p.Run.Inventory.ControlPlanes, func(name string) bool {
		s := p.host(name)
		return address == p.address(name) || address == s.VirtualAddress() || s.LoadBalancerAPIServer != nil && address == cmp.Or(s.APIServerLoadBalancerDomainName, s.LoadBalancerAPIServer.Address)
	})
}

// checkAgainstNodes goes beyond the hosts' files, which cannot tell a node from its twin: a machine that was replaced
// under the same name, or a node of a second cluster that was built from the same backup.
func (p *planner) checkAgainstNodes() {
	if live := p.cluster.ID; live != "" && p.clusterID != "" && live != p.clusterID {
		p.refuse(p.Plan.APIHost, "", "unset KUBECONFIG on that host, or put its own /etc/kubernetes/admin.conf back",
			"its kubeconfig leads to the cluster %s, and this run is for %s", live, p.clusterID)
		return
	}
	// A twin is reset on purpose, which names it in --limit and its cluster in cluster_id.
	if len(p.cluster.Nodes) == 0 || p.does.Wipes && p.Run.ClusterID != "" || p.does.actsOn == apiHost {
		return
	}
	for _, name := range p.Run.Inventory.Nodes {
		s, f := p.Input.Settings[name], p.Facts[name]
		node, isNode := p.node(name)
		_, listedNode := p.cluster.Nodes[s.NodeName()]
		switch {
		case !p.reached(name), !p.Run.ResetNodes && slices.Contains(p.Targets, name), (p.does.Wipes || p.recovers()) && !f.Joined:
		case f.Joined && f.NodeName != s.NodeName() && listedNode:
			p.refuse(name, "ansible_host", checkAddress, "the host at this address is the Node %s, not %s", f.NodeName, s.NodeName())
		case node.Ready && node.MachineID != "" && f.MachineID != "" && node.MachineID != f.MachineID && (f.Joined || f.Built || p.does.Removes):
			p.refuse(name, "ansible_host", checkAddress+". To wipe a machine that was replaced, run reset.yml --limit HOST -e cluster_id="+p.clusterID,
				"the Node %s runs on another machine, at %s", p.host(name).NodeName(), node.IP)
		case p.does.SetsUp && f.ControlPlane && !isNode:
			p.refuse(name, "kube_control_plane", "take it out of the group; if its Node was deleted by mistake, run systemctl restart kubelet there",
				"the host runs a control plane, but this cluster has no Node named %s", f.NodeName)
		}
	}
}
