package plan

import (
	"slices"
	"strings"
	"testing"

	"pinion/pkg/config/settings"
	"pinion/pkg/kubernetes/etcd/etcdclient"
	"pinion/pkg/kubernetes/etcd/member"
	"pinion/pkg/lifecycle/facts"
)

// withEtcd adds hosts that are no nodes, from 192.0.2.21 on. Those in members run a healthy etcd 3.5.16.
func (w *world) withEtcd(members, bare string) *world {
	var list []etcdclient.Member
	var servers []string
	for i, name := range strings.Fields(members + " " + bare) {
		s, ip := settings.Defaults(), "192.0.2.2"+string(rune('1'+i))
		s.Name, s.Etcd = name, true
		w.Settings[name], w.Facts[name] = s, facts.Facts{DefaultIP: ip, MachineID: name, Time: w.Now, Arch: "amd64"}
		w.Run.Inventory.Etcd, w.InRun = append(w.Run.Inventory.Etcd, name), append(slices.Clone(w.InRun), name)
		if slices.Contains(strings.Fields(members), name) {
			servers = append(servers, etcdclient.ClientURL(ip))
			list = append(list, etcdclient.Member{ID: name, Name: name, PeerURLs: []string{etcdclient.PeerURL(ip)}, ClientURLs: servers[i : i+1]})
		}
	}
	for _, m := range list {
		w.fact(m.Name, func(f *facts.Facts) {
			f.Member = &member.Facts{Host: m.Name, DataDir: "/var/lib/etcd", PeerURL: m.PeerURLs[0], Version: "3.5.16", CA: "etcd-ca",
				Established: true, HasData: true, HoldsCluster: true, Members: list}
		})
	}
	for _, name := range w.Run.Inventory.ControlPlanes {
		if w.Facts[name].Joined && servers != nil {
			w.fact(name, func(f *facts.Facts) { f.EtcdServers, f.EtcdCA = servers, "etcd-ca" })
		}
	}
	w.Run.Inventory.EtcdOnly = w.Run.Inventory.Etcd
	return w.set(func(s *settings.Host) { s.SeparateEtcd = true })
}

func (w *world) member(name string, edit func(*member.Facts)) *world {
	edit(w.Facts[name].Member)
	return w
}

func (w *world) without(name string) *world {
	others := func(names []string) []string {
		return slices.DeleteFunc(slices.Clone(names), func(n string) bool { return n == name })
	}
	w.Run.Inventory.Etcd, w.Run.Inventory.EtcdOnly, w.InRun = others(w.Run.Inventory.Etcd), others(w.Run.Inventory.EtcdOnly), others(w.InRun)
	return w.down(name)
}

func TestARecoveryOnALivingEtcdNeedsTheKeyOfItsSecrets(t *testing.T) {
	for key, refused := range map[string]bool{"secretbox:old": false, "secretbox:new": true, "": false} {
		w := newWorld(Install, "", "cp1").withEtcd("e1", "").member("e1", func(m *member.Facts) { m.SecretsKey = key })
		w.BackupClusterID, w.Backup = "ca-ours", LostCluster{Version: "1.34.3", SecretKeys: []string{"secretbox:old"}}
		if got := w.plan().Problems; (got != nil) != refused || strings.Contains(got.Error(), "cp1: backup_file: lacks the key secretbox:new") != refused {
			t.Errorf("with %q: %v", key, got)
		}
	}
}

func TestWhatWouldHarmAnEtcdServiceIsRefused(t *testing.T) {
	built := func(action, bare string) *world { return newWorld(action, "cp1", "").withEtcd("e1 e2 e3", bare) }
	for want, w := range map[string]*world{
		"list 1, 3 or 5 hosts":            newWorld(Install, "", "cp1").withEtcd("", "e1 e2"),
		"e3: etcd: a new etcd needs":      newWorld(Install, "", "cp1").withEtcd("", "e1 e2 e3").limit("cp1", "e1", "e2"),
		"etcd holds a cluster":            newWorld(Install, "", "cp1").withEtcd("e1", ""),
		"has a stacked etcd, and keeps":   newWorld(Install, "cp1", "").withEtcd("", "e1"),
		"e3: etcd: etcd takes no new":     built(Scale, "e4").down("e3"),
		"runs e2's member":                built(Install, "").member("e1", func(m *member.Facts) { m.Host = "e2" }),
		"e2: ansible_host: the host runs": built(Reset, "").member("e2", func(m *member.Facts) { m.CA = "another" }),
		"e1: etcd_data_dir":               built(Install, "").member("e1", func(m *member.Facts) { m.DataDir = "/srv" }),
		"its data or its quorum":          built(Reset, "").limit("e1", "e2"),
		"e3: etcd: a restore needs":       built(Restore, "").down("e3"),
		"e3: etcd: the member at https://192.0.2.23:2380 is not in the group": built(Install, "").without("e3"),
		"only from 3.5.26": newWorld(Upgrade, "cp1", "").withEtcd("e1", "").set(func(s *settings.Host) { s.EtcdVersion = "3.6.14" }),
	} {
		if got := w.plan().Problems; len(got) != 1 || !strings.Contains(got.Error(), want) {
			t.Errorf("want one problem with %q, got %v", want, got)
		}
	}
}

func TestANewEtcdStartsAtOnce(t *testing.T) {
	outcome := accept(t, newWorld(Install, "", "cp1 w1").withEtcd("", "e1 e2 e3"))
	p := outcome.Plan
	equal(t, []any{p.EtcdFounds, p.Hosts, p.EtcdNewHosts, len(outcome.Orders["e2"].Member.Founders), len(outcome.Orders["cp1"].Cluster.EtcdServers)},
		[]any{true, []string{"cp1", "w1"}, []string{"cp1", "e1", "e2", "e3"}, 3, 3})
}

func TestAHostThatLostItsMemberJoinsFirstAtTheRunningVersion(t *testing.T) {
	outcome := accept(t, newWorld(Install, "cp1", "").withEtcd("e1 e2 e3", "").fact("e2", func(f *facts.Facts) { f.Member = nil }))
	o := outcome.Orders["e2"].Member
	equal(t, []any{outcome.Plan.EtcdFounds, outcome.Plan.EtcdHosts, o.New, o.Lost, o.Version}, []any{false, []string{"e2", "e1", "e3"}, true, []string{"e2"}, "3.5.16"})
}

func TestAPIServersFollowTheMembers(t *testing.T) {
	equal(t, accept(t, newWorld(Install, "cp1", "").withEtcd("e1 e2 e3", "")).Plan.EtcdClients, []string{})
	added := accept(t, newWorld(Scale, "cp1", "").withEtcd("e1", "e2").limit("e2")).Plan
	equal(t, [][]string{added.EtcdServers, added.EtcdClients, added.EtcdMessengers}, [][]string{{"https://192.0.2.21:2379", "https://192.0.2.22:2379"}, {"cp1"}, {"e2"}})
	equal(t, accept(t, newWorld(Remove, "cp1", "").withEtcd("e1 e2", "").remove("e1")).Plan.EtcdServers, []string{"https://192.0.2.22:2379"})
}

func TestTheVirtualAddressIsNeitherTakenNorGivenUp(t *testing.T) {
	taking := newWorld(Install, "cp1", "").fact("cp1", func(f *facts.Facts) { f.AddressTaken, f.Tuned = true, true }).
		set(func(s *settings.Host) { s.KubeVIPEnabled, s.VIPForAPI, s.VIPAddress = true, true, "192.0.2.9" })
	giving := newWorld(Install, "cp1", "").fact("cp1", func(f *facts.Facts) { f.VirtualAddress = "192.0.2.9" }).
		set(func(s *settings.Host) {
			s.LoadBalancerAPIServer = &settings.LoadBalancer{Address: "192.0.2.9", Port: 6443}
		})
	giving.Cluster.Endpoint = "192.0.2.9:6443"
	for want, w := range map[string]*world{"another machine answers": taking, "would give up": giving} {
		if got := w.plan().Problems; len(got) != 1 || !strings.Contains(got.Error(), want) {
			t.Errorf("want one problem with %q, got %v", want, got)
		}
	}
}
