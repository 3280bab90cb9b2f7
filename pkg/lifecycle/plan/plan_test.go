package plan

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"pinion/pkg/base/problem"
	"pinion/pkg/config/settings"
	"pinion/pkg/kubernetes/engine"
	"pinion/pkg/lifecycle/facts"
)

// world is an inventory whose hosts are cpN and wN, with those that are nodes already at 1.33.4.
type world struct {
	Input
	Cluster *Cluster
}

// plan goes as far as a run can before it sets hosts up.
func (w *world) plan() Outcome {
	w.ClusterSettings = w.Settings[w.Run.Inventory.ControlPlanes[0]].Cluster
	outcome := Identify(w.Input)
	if outcome.Progress.Next == Deciding && w.Cluster != nil {
		return Decide(w.Input, *w.Cluster)
	}
	return outcome
}

func newWorld(action, nodes, bare string) *world {
	w := &world{Input{Request: Request{Action: action, Looked: true, Mended: true}, Run: settings.DefaultRun(), Now: time.Now(),
		Settings: map[string]settings.Host{}, Facts: map[string]facts.Facts{}}, &Cluster{}}
	if w.Run.Started = w.Now; nodes != "" {
		w.Cluster = &Cluster{Version: "1.33.4", Endpoint: "127.0.0.1:6444", Nodes: map[string]Node{}}
	}
	for i, name := range slices.Sorted(slices.Values(strings.Fields(nodes + " " + bare))) {
		s := settings.Defaults()
		s.Name, s.ControlPlane = name, strings.HasPrefix(name, "cp")
		f := facts.Facts{DefaultIP: fmt.Sprintf("192.0.2.%d", i+1), MachineID: name, Time: w.Now}
		if slices.Contains(strings.Fields(nodes), name) {
			f.Joined, f.Built, f.ControlPlane, f.NodeName, f.Engine = true, true, s.ControlPlane, name, engine.Planned("containerd")
			f.ClusterID = "ca-ours"
			w.Cluster.Nodes[name] = Node{ControlPlane: s.ControlPlane, IP: f.DefaultIP, Version: "v1.33.4"}
		}
		if s.ControlPlane {
			w.Run.Inventory.ControlPlanes = append(w.Run.Inventory.ControlPlanes, name)
		}
		w.Settings[name], w.Facts[name], w.InRun = s, f, append(w.InRun, name)
	}
	w.Run.Inventory.Nodes = w.InRun
	return w
}

func (w *world) set(edit func(*settings.Host)) *world {
	for name, s := range w.Settings {
		edit(&s)
		w.Settings[name] = s
	}
	return w
}

func (w *world) version(v string) *world {
	return w.set(func(s *settings.Host) { s.KubeVersion, s.Explicit = v, []string{"kube_version"} })
}

func (w *world) fact(name string, edit func(*facts.Facts)) *world {
	f := w.Facts[name]
	edit(&f)
	w.Facts[name] = f
	return w
}

func (w *world) down(name string) *world       { delete(w.Facts, name); return w }
func (w *world) limit(names ...string) *world  { w.InRun = names; return w }
func (w *world) remove(names ...string) *world { w.Targets = names; return w }

func TestRefusals(t *testing.T) {
	for want, w := range map[string]*world{
		"cp1: cannot be reached":                 newWorld(Install, "", "cp1 cp2").down("cp1"),
		"w1: kube_control_plane: is a node":      newWorld(Install, "w1", "cp1"),
		"this run holds no control plane":        newWorld(Install, "", "cp1 w1").limit("w1"),
		"build one with cluster.yml":             newWorld(Scale, "", "cp1"),
		"w1: the clock differs":                  newWorld(Install, "", "cp1 w1").fact("w1", func(f *facts.Facts) { f.Time = f.Time.Add(-time.Hour) }),
		"same machine id cp1 as cp1":             newWorld(Install, "", "cp1 w1").fact("w1", func(f *facts.Facts) { f.MachineID = "cp1" }),
		"cannot build calico":                    newWorld(Install, "", "cp1").set(func(s *settings.Host) { s.AdoptOnly = problem.List{{Message: "cannot build calico"}} }),
		"apiserver_proxy_port: gives":            newWorld(Install, "cp1", "").set(func(s *settings.Host) { s.APIServerProxyPort = 7000 }),
		"w1: kube_version: is 1.34.3, but a new": newWorld(Scale, "cp1", "w1").version("1.34.3"),
		"adds only workers":                      newWorld(Scale, "cp1", "cp2").fact("cp1", func(f *facts.Facts) { f.Built = false }),
		"already has a Node named w1":            newWorld(Scale, "cp1 w1", "").fact("w1", func(f *facts.Facts) { f.Joined, f.Built = false, false }),
		"skip a minor version":                   newWorld(Upgrade, "cp1", "").version("1.35.0"),
		"downgrade from 1.33.4":                  newWorld(Upgrade, "cp1", "").version("1.33.3"),
		"upgrade the control planes first":       newWorld(Upgrade, "cp1 w1", "").version("1.34.3").limit("w1"),
		"cp1: an upgrade needs every":            newWorld(Upgrade, "cp1 cp2", "").down("cp1"),
		"would leave no control plane":           newWorld(Remove, "cp1 w1", "").remove("cp1"),
		"w1: reset_nodes":                        newWorld(Remove, "cp1 w1", "").remove("w1").down("w1"),
		"matches no node":                        newWorld(Remove, "cp1", ""),
		"a restore needs every control plane":    newWorld(Restore, "cp1 cp2", "").limit("cp1"),
	} {
		if got := w.plan().Problems; len(got) != 1 || !strings.Contains(got.Error(), want) {
			t.Errorf("want one problem with %q, got %v", want, got)
		}
	}
}

func accept(t *testing.T, w *world) Outcome {
	t.Helper()
	outcome := w.plan()
	if len(outcome.Problems) > 0 {
		t.Fatal(outcome.Problems)
	}
	return outcome
}

func equal(t *testing.T, got, want any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestANewWorkerUnderALimitListsEveryControlPlaneAndTakesTheClustersVersion(t *testing.T) {
	outcome := accept(t, newWorld(Scale, "cp1 cp2 w1", "w2").limit("w2").down("w1").down("cp1"))
	equal(t, outcome.Plan.APIHost, "cp2")
	equal(t, outcome.Orders["w2"].Proxy.Backends, []string{"192.0.2.1:6443", "192.0.2.2:6443"})
	equal(t, outcome.Settings["w2"].KubeVersion, "1.33.4")
	equal(t, outcome.FilledCluster.KubeVersion, "1.33.4")
	equal(t, outcome.Plan.ProxyUpdates, []string{})
}

func TestANewNodeIsTiedToNoControlPlane(t *testing.T) {
	equal(t, accept(t, newWorld(Install, "", "cp1 w1")).Plan.JoinServer, "https://127.0.0.1:6444")
	w := newWorld(Scale, "cp1", "w1").fact("cp1", func(f *facts.Facts) { f.Built = false })
	w.Cluster.Endpoint = "api.example.org:6443"
	equal(t, accept(t, w).Plan.JoinServer, "https://api.example.org:6443")
	w.Cluster.Endpoint, w.Cluster.ProxyEndpoint = "192.0.2.1:6443", "localhost:6443"
	equal(t, accept(t, w).Plan.JoinServer, "https://127.0.0.1:6443")
}

func TestProxiesFollowTheControlPlanes(t *testing.T) {
	added := accept(t, newWorld(Scale, "cp1 w1", "cp2").limit("cp2")).Plan
	equal(t, added.ProxyUpdates, []string{"cp1", "w1"})
	equal(t, added.Proxy.Backends, []string{"192.0.2.1:6443", "192.0.2.2:6443"})
	removed := accept(t, newWorld(Remove, "cp1 cp2 w1", "").remove("cp1")).Plan
	equal(t, []any{removed.APIHost, removed.ProxyUpdates, removed.Proxy.Backends}, []any{"cp2", []string{"cp2", "w1"}, []string{"192.0.2.2:6443"}})
}

func TestAnotherEngineInTheInventoryMovesNoNode(t *testing.T) {
	docker := func(s *settings.Host) {
		if !s.ControlPlane {
			s.ContainerManager = "docker"
		}
	}
	scale := accept(t, newWorld(Scale, "cp1 w1", "w2").set(docker))
	equal(t, []any{scale.Plan.Hosts, scale.Orders["w2"].Engine, len(scale.Warnings)}, []any{[]string{"w2"}, "docker", 1})
	install := accept(t, newWorld(Install, "cp1 w1", "").set(docker)).Plan
	equal(t, []any{install.Hosts, strings.Contains(install.Stopped["w1"], "migrate-engine.yml")}, []any{[]string{"cp1"}, true})
	equal(t, accept(t, newWorld(Migrate, "cp1 w1", "").set(docker)).Plan.Hosts, []string{"w1"})
}

func TestStepsAfterSetup(t *testing.T) {
	w := newWorld(Install, "cp1 w1 w2 w3", "cp2 w4 w5 w6").down("w6")
	w.Cluster.Nodes["w2"] = Node{Cordoned: true}
	statuses := map[string]facts.Status{"cp1": {Joined: true, Reconfigure: true}, "w1": {Joined: true, Pending: []string{"pools"}}, "w2": {Joined: true},
		"w3": {Joined: true, Held: []string{"reboot"}}, "cp2": {}, "w4": {Reboot: true}}
	p := Schedule(w.Input, accept(t, w).Plan, *w.Cluster, statuses).Plan
	equal(t, [][]string{p.RollControlPlanes, p.RollWorkers, p.JoinControlPlanes, p.JoinWorkers, p.RebootNow, p.Unreachable},
		[][]string{{"cp1", "cp2"}, {"w2", "w1"}, {"cp2"}, {"w4"}, {"w4"}, {"w6"}})
}

func TestAWorkerOfAKubesprayClusterGetsTheProxyThatKubeProxyDials(t *testing.T) {
	w := newWorld(Scale, "cp1", "w1").fact("cp1", func(f *facts.Facts) { f.Built, f.NodeName = false, "node-one" })
	w.Cluster.Endpoint, w.Cluster.ProxyEndpoint, w.Cluster.Nodes = "192.0.2.1:6443", "localhost:6443", map[string]Node{"node-one": w.Cluster.Nodes["cp1"]}
	outcome := accept(t, w)
	equal(t, []any{outcome.Orders["w1"].Proxy.Port, outcome.Plan.NodeNames["cp1"], outcome.Plan.Adopted}, []any{6443, "node-one", true})
}

func TestWhoMayTakeALock(t *testing.T) {
	me := Holder{Controller: "here", PID: 1}
	alive := Holder{Controller: "here", PID: os.Getpid(), Birth: Birth(os.Getpid())}
	reused, elsewhere := alive, alive
	reused.Birth, elsewhere.Controller, elsewhere.Birth = "earlier", "there", "earlier"
	equal(t, []bool{me.MayTake(alive, false) == nil, me.MayTake(reused, false) == nil, me.MayTake(elsewhere, false) == nil, me.MayTake(elsewhere, true) == nil},
		[]bool{false, true, false, true})
}

func TestAResetNeedsNoClusterAndStillNamesAHostToDelegateTo(t *testing.T) {
	w := newWorld(Reset, "", "cp1 w1").down("cp1")
	w.Cluster = nil
	p := accept(t, w).Plan
	equal(t, []any{p.APIHost, p.Hosts, p.Locks}, []any{"cp1", []string{"w1"}, false})
}
