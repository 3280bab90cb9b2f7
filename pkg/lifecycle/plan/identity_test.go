package plan

import (
	"strings"
	"testing"
	"time"

	"pinion/pkg/base/problem"
	"pinion/pkg/config/settings"
	"pinion/pkg/kubernetes/identity"
	"pinion/pkg/lifecycle/facts"
)

var actions = []string{Install, Scale, Upgrade, Migrate, Reboot, Renew, Verify, Remove, Reset, Backup, Restore}

// swap exchanges the machines behind two names, as a slip in the inventory's addresses does.
func (w *world) swap(a, b string) *world {
	w.Facts[a], w.Facts[b] = w.Facts[b], w.Facts[a]
	return w
}

func (w *world) foreign(name string) *world {
	return w.fact(name, func(f *facts.Facts) { f.ClusterID = "ca-theirs" })
}

// silent is a cluster whose API servers do not answer.
func (w *world) silent() *world {
	for name := range w.Facts {
		w.fact(name, func(f *facts.Facts) {
			if f.ControlPlane {
				f.APIFault = "connection refused"
			}
		})
	}
	w.Cluster = nil
	return w
}

func (w *world) with(edit func(*world)) *world { edit(w); return w }

func (w *world) saved(clusterID, address string) *world {
	w.SavedKubeconfig = &identity.Kubeconfig{ClusterID: clusterID, Server: "https://" + address + ":6443"}
	return w
}

func (w *world) node(name string, edit func(*Node)) *world {
	node := w.Cluster.Nodes[name]
	edit(&node)
	w.Cluster.Nodes[name] = node
	return w
}

func refused(t *testing.T, w *world, want string) {
	t.Helper()
	if got := w.plan().Problems; len(got) == 0 || !strings.Contains(got.Error(), want) {
		t.Errorf("%s: want a problem with %q, got %v", w.Action, want, got)
	}
}

func TestEveryPlaybookProvesEachHostWithoutAnAPIServer(t *testing.T) {
	for _, action := range actions {
		refused(t, newWorld(action, "cp1 cp2 w1", "").swap("cp1", "cp2").silent(), "cp1: ansible_host: the host at this address is the Node cp2")
		refused(t, newWorld(action, "cp1 cp2 cp3", "").foreign("cp1").silent(), "cp1: ansible_host: the host is a node of another cluster, ca-theirs")
		if action != Backup {
			refused(t, newWorld(action, "cp1 w1 w2", "").swap("w1", "w2").silent(), "w2: ansible_host: the host at this address is the Node w1")
			refused(t, newWorld(action, "cp1 w1", "").foreign("w1").silent(), "w1: ansible_host: the host is a node of another cluster")
		}
	}
}

func TestHostsThatAreNotTheirNodes(t *testing.T) {
	adopted := func(f *facts.Facts) { f.Built = false }
	twin := func(n *Node) { n.Ready, n.MachineID = true, "another" }
	for want, w := range map[string]*world{
		"w2: ansible_host: the host at this address is the Node w1": newWorld(Remove, "cp1 w1 w2", "").swap("w1", "w2").remove("w2").limit("w2"),
		"w1: ansible_host: the host at this address is the Node w2": newWorld(Remove, "cp1 w1 w2", "").fact("w1", adopted).fact("w2", adopted).swap("w1", "w2").remove("w1"),
		"is the Node unlisted, not w1":                              newWorld(Remove, "cp1 w1", "").remove("w1").fact("w1", func(f *facts.Facts) { f.Built, f.NodeName = false, "unlisted" }),
		"the host joined as old, not as w1":                         newWorld(Reset, "cp1 w1", "").fact("w1", func(f *facts.Facts) { f.NodeName = "old" }),
		"the Node w1 runs on another machine":                       newWorld(Remove, "cp1 w1", "").remove("w1").node("w1", twin),
		"this cluster has no Node named cp2":                        newWorld(Install, "cp1 cp2", "").with(func(w *world) { delete(w.Cluster.Nodes, "cp2") }),
		"cp2: ansible_host: the host is a node of another":          newWorld(Scale, "cp1 cp2", "w1").foreign("cp2").limit("w1"),
		"cp1: ansible_host: the host is a node of another":          newWorld(Install, "cp1 cp2", "").foreign("cp1").saved("ca-ours", "192.0.2.2"),
		"its kubeconfig leads to the cluster ca-theirs":             newWorld(Install, "cp1", "").with(func(w *world) { w.Cluster.ID = "ca-theirs" }),
		"would stay a member of etcd":                               newWorld(Remove, "cp1 w1", "").remove("w1").fact("w1", func(f *facts.Facts) { f.ControlPlane = true }),
		"the backup is of a cluster with another CA":                newWorld(Restore, "cp1", "").with(func(w *world) { w.BackupClusterID = "ca-theirs" }),
		"this run is for ca-theirs":                                 newWorld(Install, "cp1", "").with(func(w *world) { w.Run.ClusterID = "ca-theirs" }),
	} {
		refused(t, w, want)
	}
}

func TestAStrangerThatTheRunLeavesAloneStopsNothing(t *testing.T) {
	dead := newWorld(Remove, "cp1 w1", "").remove("w1").foreign("w1").with(func(w *world) { w.Run.ResetNodes = false })
	equal(t, accept(t, dead).Orders["w1"].Dead, true)
	equal(t, accept(t, newWorld(Backup, "cp1 w1", "").foreign("w1")).Plan.Hosts, []string{"cp1"})
	onPurpose := newWorld(Reset, "cp1 w1", "").foreign("w1").limit("w1").saved("ca-ours", "192.0.2.1").with(func(w *world) { w.Run.ClusterID, w.Cluster = "ca-theirs", nil })
	equal(t, accept(t, onPurpose).Plan.Hosts, []string{"w1"})
}

func TestALimitHidesNoHostFromTheGuards(t *testing.T) {
	for want, w := range map[string]*world{
		"cp1":       newWorld(Install, "cp1 w1 w2", "").limit("w1"),
		"w1 w2":     newWorld(Install, "w1 w2", "cp1").limit("cp1"),
		"w2":        newWorld(Reset, "cp1 w1 w2", "").limit("cp1", "w1"),
		"cp1 w1":    newWorld(Remove, "cp1 cp2 w1", "").limit("cp2").remove("cp2"),
		"cp1 w1 w2": newWorld(Scale, "cp1 w1 w2", "cp2").limit("cp2"),
	} {
		w.Looked = false
		equal(t, accept(t, w).Plan.LookAt, strings.Fields(want))
	}
}

func TestAResetLeavesNoNodeWithoutItsEtcd(t *testing.T) {
	const want = "these nodes would stay behind: "
	refused(t, newWorld(Reset, "cp1 w1", "").limit("cp1"), want+"w1")
	refused(t, newWorld(Reset, "cp1 w1", "").limit("cp1").silent(), want+"w1")
	refused(t, newWorld(Reset, "cp1 w1", "").limit("cp1").down("w1"), want+"w1")
	refused(t, newWorld(Reset, "cp1 cp2 cp3", "").limit("cp1", "cp2"), want+"cp3")
	refused(t, newWorld(Reset, "cp1 cp2 cp3", "").limit("cp1").down("cp2"), want+"cp2, cp3")
	refused(t, newWorld(Reset, "cp1", "").node("w9", func(n *Node) { n.Ready = true }), want+"w9 (not in the inventory)")

	accept(t, newWorld(Reset, "cp1 w1", "").down("w1"))
	accept(t, newWorld(Reset, "cp1 w1", "").limit("w1").silent())
	accept(t, newWorld(Reset, "cp1", "w1").limit("cp1"))
	accept(t, newWorld(Reset, "cp1 cp2 cp3", "").limit("cp3"))
	accept(t, newWorld(Reset, "cp1 cp2", "").limit("cp2").with(func(w *world) { delete(w.Cluster.Nodes, "cp2") }))
}

func TestNoEmptyClusterTakesThePlaceOfALostOne(t *testing.T) {
	lost := func() *world { return newWorld(Install, "w1", "cp1").with(func(w *world) { w.Cluster = &Cluster{} }) }
	refused(t, lost().limit("cp1"), "cluster.yml -e backup_file=PATH")
	refused(t, lost().down("w1").saved("ca-ours", "192.0.2.1"), "w1: artifacts_dir")
	refused(t, lost().down("w1").with(func(w *world) { w.Run.ClusterID = "ca-ours" }), "cluster_id: no host")
	refused(t, lost().with(func(w *world) { w.BackupClusterID = "ca-theirs" }), "backup_file: the backup is of a cluster with another CA")

	recovery := accept(t, lost().limit("cp1").saved("ca-ours", "192.0.2.1").with(func(w *world) { w.BackupClusterID, w.Backup.Version = "ca-ours", "1.33.4" }))
	equal(t, []any{recovery.Orders["cp1"].Init, recovery.Plan.ProxyUpdates, recovery.Plan.RetiresKubeconfig}, []any{true, []string{"w1"}, false})
}

func TestTheSavedKubeconfigGivesWayOnlyWhereItsClusterIsSeenToBeGone(t *testing.T) {
	const want = "is the kubeconfig of another cluster"
	refused(t, newWorld(Install, "", "cp1 w1").saved("ca-theirs", "198.51.100.1"), want)
	refused(t, newWorld(Install, "cp1 w1", "").saved("ca-theirs", "192.0.2.1"), want)
	refused(t, newWorld(Reset, "cp1 w1", "").saved("ca-theirs", "192.0.2.1"), want)
	equal(t, accept(t, newWorld(Install, "", "cp1 w1").saved("ca-ours", "192.0.2.1")).Plan.RetiresKubeconfig, true)
	equal(t, accept(t, newWorld(Reset, "", "cp1 w1").saved("ca-ours", "192.0.2.1")).Plan.RetiresKubeconfig, false)
}

func TestWhatCannotBeAppliedIsRefusedOnPinionsOwnCluster(t *testing.T) {
	oidc := func(s *settings.Host) {
		s.AdoptOnly = problem.List{{Variable: "kube_oidc_auth", Message: "cannot build it"}}
	}
	plugin := func(name string) func(*settings.Host) {
		return func(s *settings.Host) { s.KubeNetworkPlugin, s.Explicit = name, []string{"kube_network_plugin"} }
	}
	flannel := func(w *world) { w.Cluster.DefaultNetwork = "flannel" }
	ready := func(n *Node) { n.Ready = true }
	refused(t, newWorld(Install, "cp1", "").set(oidc), "cp1: kube_oidc_auth")
	refused(t, newWorld(Scale, "cp1", "w1").set(oidc), "w1: kube_oidc_auth")
	refused(t, newWorld(Install, "cp1", "").set(plugin("cni")).with(flannel), "the cluster runs flannel")
	refused(t, newWorld(Install, "cp1", "").node("cp1", ready), "the cluster runs another default network")

	accept(t, newWorld(Install, "cp1", "").set(oidc).fact("cp1", func(f *facts.Facts) { f.Built = false }))
	accept(t, newWorld(Backup, "cp1", "").set(oidc))
	accept(t, newWorld(Install, "cp1", "").node("cp1", ready).fact("cp1", func(f *facts.Facts) { f.DefaultNetworks = []string{"flannel"} }))
	accept(t, newWorld(Install, "cp1", "").set(plugin("custom_cni")).with(flannel).with(func(w *world) {
		w.Run.CustomCNIManifestsText = []string{"metadata: {name: kube-flannel-cfg}"}
	}))
}

func TestAControlPlaneThatIsDownIsMendedBeforeTheClusterIsAsked(t *testing.T) {
	w := newWorld(Install, "cp1 cp2 w1", "").silent().limit("cp2", "w1")
	w.Mended = false
	equal(t, accept(t, w).Plan.Mend, []string{"cp2"})
}

func TestExpiredCertificatesAreRenewedWithoutTheCluster(t *testing.T) {
	expire := func(in time.Duration) func(*facts.Facts) {
		return func(f *facts.Facts) { f.ExpiringCertificate, f.CertificatesExpire = "admin.conf", time.Now().Add(in) }
	}
	p := accept(t, newWorld(Renew, "cp1 w1", "").fact("cp1", expire(-time.Hour)).with(func(w *world) { w.Cluster = nil })).Plan
	equal(t, []any{p.Asks, p.Locks, p.Hosts}, []any{false, false, []string{"cp1"}})
	const day = 24 * time.Hour
	equal(t, len(accept(t, newWorld(Backup, "cp1", "").fact("cp1", expire(59*day))).Warnings), 1)
	equal(t, len(accept(t, newWorld(Backup, "cp1", "").fact("cp1", expire(61*day))).Warnings), 0)
}

func TestOnlyARestoreOrAResetFollowsARestoreThatWasCutShort(t *testing.T) {
	for _, action := range actions {
		w := newWorld(action, "cp1", "").silent().fact("cp1", func(f *facts.Facts) { f.Restoring = true })
		if action == Restore || action == Reset {
			equal(t, accept(t, w).Plan.Hosts, []string{"cp1"})
		} else {
			refused(t, w, "run restore.yml again")
		}
	}
}
