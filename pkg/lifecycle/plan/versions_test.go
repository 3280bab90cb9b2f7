package plan

import (
	"strings"
	"testing"

	"pinion/pkg/config/catalog"
	"pinion/pkg/config/settings"
	"pinion/pkg/lifecycle/facts"
)

func (w *world) runs(kubernetes, etcd string) *world {
	w.Cluster.Version = kubernetes
	for name, node := range w.Cluster.Nodes {
		node.Version = "v" + kubernetes
		w.Cluster.Nodes[name] = node
	}
	return w.fact("cp1", func(f *facts.Facts) { f.StackedEtcd, f.EtcdTag = true, etcd })
}

func (o Outcome) of(w *world, name string) settings.Host {
	if s, filled := o.Settings[name]; filled {
		return s
	}
	return w.Settings[name]
}

func TestOnlyAnExplicitVersionChangesTheMinor(t *testing.T) {
	for live, want := range map[string]string{"1.34.3": "1.34.3", "1.36.0": catalog.KubernetesVersion, "1.36.4": "1.36.4", "1.37.2": "1.37.2"} {
		w := newWorld(Upgrade, "cp1", "").runs(live, "3.6.8-0").set(func(s *settings.Host) { s.KubeletDownloadURL = "https://mirror/v" + s.KubeVersion + "/kubelet" })
		s := accept(t, w).of(w, "cp1")
		equal(t, []string{s.KubeVersion, s.KubeletDownloadURL}, []string{want, "https://mirror/v" + want + "/kubelet"})
	}
}

func TestAStackedEtcdGoesOnlyWhereItsMembersCan(t *testing.T) {
	for _, c := range []struct{ from, to, live, set, want string }{
		{"1.33.4", "1.34.3", "3.5.24-0", "", "3.5.24-0"},
		{"1.33.4", "1.34.3", "3.5.26-0", "", "3.6.5-0"},
		{"1.33.4", "1.34.3", "3.5.24-0", "3.6.5-0", "only from 3.5.26"},
		{"1.35.4", "1.36.3", "3.5.24-0", "", "cannot start etcd 3.5.24"},
		{"1.35.4", "1.36.3", "3.6.14-0", "", "3.6.14-0"},
		{"1.36.3", "1.37.2", "3.6.8-0", "", "3.6.8-0"},
		{"1.36.3", "1.37.2", "3.6.11-0", "", "3.7.0-0"},
	} {
		w := newWorld(Upgrade, "cp1", "").runs(c.from, c.live).version(c.to).set(func(s *settings.Host) { s.EtcdImageTag = c.set })
		outcome := w.plan()
		got := outcome.of(w, "cp1").Catalog().Tag(catalog.Etcd)
		if len(outcome.Problems) > 0 {
			got = outcome.Problems.Error()
		}
		if got != c.want && (!strings.Contains(c.want, " ") || !strings.Contains(got, c.want)) {
			t.Errorf("%v: got %s", c, got)
		}
	}
}

func TestCgroupV1IsJudgedByTheClustersVersion(t *testing.T) {
	old := func(f *facts.Facts) { f.CgroupV1 = true }
	accept(t, newWorld(Scale, "cp1", "w1").fact("w1", old))
	if got := newWorld(Install, "", "cp1").fact("cp1", old).plan().Problems; len(got) != 1 || got[0].Variable != "kubelet_fail_cgroup_v1" {
		t.Errorf("got %v", got)
	}
}

func TestAnOldGlibcGetsContainerdsStaticBuild(t *testing.T) {
	w := newWorld(Install, "", "cp1 w1").fact("w1", func(f *facts.Facts) { f.OldLibc = true })
	outcome := accept(t, w)
	for name, static := range map[string]bool{"cp1": false, "w1": true} {
		file := outcome.of(w, name).Catalog().FileAt(catalog.Containerd, catalog.ContainerdVersion, "amd64")
		if strings.Contains(file.URL, "containerd-static-") != static || file.SHA256 == "" || (file.SHA256 == (catalog.Node{}).FileAt(catalog.Containerd, file.Version, "amd64").SHA256) == static {
			t.Errorf("%s gets %v", name, file)
		}
	}
}

func TestABackupGetsNoDefaultOfANewCluster(t *testing.T) {
	for _, recent := range []bool{false, true} {
		w := newWorld(Install, "", "cp1")
		w.BackupClusterID, w.Backup = "ca-lost", LostCluster{Version: "1.34.1", Renews: recent, DaemonSets: map[bool][]string{true: {"kube-system/kube-network-policies"}}[recent]}
		s := accept(t, w).of(w, "cp1")
		equal(t, []any{s.KubeVersion, s.RenewCertificates, s.EnableNetworkPolicy}, []any{"1.34.1", recent, recent})
	}
}
