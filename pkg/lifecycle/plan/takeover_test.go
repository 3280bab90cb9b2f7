package plan

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"pinion/pkg/base/problem"
	"pinion/pkg/config/settings"
	"pinion/pkg/lifecycle/facts"
)

// foreign is a cluster as takeover.yml's preflight describes it, with Kubespray's endpoint and directory.
func foreign(nodes string) *world {
	w := newWorld(Takeover, nodes, "")
	w.Cluster.Endpoint, w.Cluster.ProxyEndpoint, w.Cluster.CertDir, w.Cluster.DNSAddress = "192.0.2.1:6443", "127.0.0.1:6443", "/etc/kubernetes/ssl", "10.233.0.3"
	w.Cluster.Fixed = map[string]string{"kube_pods_subnet": "10.233.64.0/18"}
	for name := range w.Facts {
		w.fact(name, func(f *facts.Facts) { f.Foreign, f.Tuned = true, true })
	}
	return w
}

func (w *world) live(edit func(*Cluster)) *world { edit(w.Cluster); return w }

func TestWhatATakeoverCannotFinishIsRefused(t *testing.T) {
	begun := func(action string) *world {
		return newWorld(action, "cp1", "").live(func(c *Cluster) { c.TakingOver = true })
	}
	for _, c := range []struct {
		want string
		w    *world
	}{
		{"w1: a takeover needs every host, and this one is outside", foreign("cp1 w1").limit("cp1")},
		{"w1: a takeover needs every host, and this one cannot be", foreign("cp1 w1").down("w1")},
		{"w9: kube_node: a takeover needs every host", foreign("cp1").live(func(c *Cluster) { c.Nodes["w9"] = Node{} })},
		{"its kubelet is v1.32.0", foreign("cp1 w1").live(func(c *Cluster) { c.Nodes["w1"] = Node{Version: "v1.32.0"} })},
		{"ip: gives 192.0.2.9", foreign("cp1").set(func(s *settings.Host) { s.IP = "192.0.2.9" })},
		{"kube_version: is 1.34.3, and a takeover", foreign("cp1").version("1.34.3")},
		{"kube_pods_subnet: is unset", foreign("cp1").live(func(c *Cluster) { c.Fixed = nil })},
		{"kube_pods_subnet: gives", foreign("cp1").live(func(c *Cluster) { c.Fixed["kube_pods_subnet"] = "10.244.0.0/16" })},
		{"kube_override_hostname: the host joined as old", foreign("cp1").fact("cp1", func(f *facts.Facts) { f.NodeName = "old" })},
		{"e1: etcd: the host runs no etcd service", foreign("cp1").withEtcd("e1", "").fact("e1", func(f *facts.Facts) { f.Member = nil })},
		{"cannot build", foreign("cp1").set(func(s *settings.Host) { s.AdoptOnly = problem.List{{Message: "cannot build"}} })},
		{"run takeover.yml again", begun(Install)},
		{"run takeover.yml again", begun(Install).withEtcd("e1", "").fact("cp1", func(f *facts.Facts) { f.EtcdServers = nil })},
		{"run takeover.yml again", begun(Upgrade)},
		{"run takeover.yml again", begun(Reset)},
	} {
		if got := c.w.plan().Problems; len(got) != 1 || !strings.Contains(got.Error(), c.want) {
			t.Errorf("want one problem with %q, got %v", c.want, got)
		}
	}
}

func TestATakeoverGivesPinionsEndpointAndKeepsTheDNSAddress(t *testing.T) {
	w := foreign("cp1 w1 w2").withEtcd("e1", "").fact("w1", func(f *facts.Facts) { f.Foreign = false })
	lists := func(p Plan) string {
		return fmt.Sprint(p.ComparedHosts, p.TakeoverLeader, p.EtcdNewHosts, p.EtcdHosts, p.TakeoverControlPlanes, p.TakeoverWorkers)
	}
	got := accept(t, w)
	if diff := cmp.Diff("[cp1 e1 w1 w2] [cp1] [cp1] [e1] [cp1] [w2 w1]", lists(got.Plan)); diff != "" || got.Plan.EtcdSource != "e1" {
		t.Error(diff, got.Plan.EtcdSource)
	}
	if o := got.Orders["w2"]; o.Cluster.Endpoint != "127.0.0.1:6444" || o.Proxy.Port != 6444 || o.Cluster.CertDir != "/etc/kubernetes/pki" || o.Leads || !got.Orders["cp1"].Leads {
		t.Errorf("%+v", o)
	}
	if address := got.Settings["w2"].DNSAddress(); address != "10.233.0.3" {
		t.Errorf("pods get %s", address)
	}
	w.CheckMode = true
	if got := lists(accept(t, w).Plan); got != "[cp1 e1 w1 w2] [] [] [] [] []" {
		t.Errorf("a check has %s", got)
	}
	if got := lists(accept(t, newWorld(Takeover, "cp1 w1", "")).Plan); got != "[] [] [] [] [] []" {
		t.Errorf("Pinion's own cluster has %s", got)
	}
}
