package multusnode

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"pinion/pkg/base/cniconf"
	"pinion/pkg/base/names"
	"pinion/pkg/host"
)

const (
	mine   = `{"name":"mine","cniVersion":"0.3.1","plugins":[{"type":"bridge"}]}`
	calico = `{"name":"k8s-pod-network","cniVersion":"0.3.1","plugins":[{"type":"calico"}]}`
)

func (f *fixture) requireDefault(want string) {
	f.Helper()
	live := cniconf.NewFile("", []byte(f.read(netD+cniconf.LiveConf))).Config.Multus().Objects("delegates")
	if len(live) != 1 || live[0].Text("name") != want {
		f.Errorf("the live config delegates to %v, want %s", live, want)
	}
}

func TestAChainedPluginIsNeverTheDefaultNetwork(t *testing.T) {
	f := newFixture(t, true, nil)
	f.must(os.CopyFS(f.root, os.DirFS("testdata/istio-before-flannel")))
	if outcome := f.sync(); !errors.Is(outcome.Waiting, cniconf.ErrNoDefault) || strings.Contains(f.read(netD+cniconf.LiveConf), "istio") {
		t.Errorf("got %+v", outcome)
	}
	f.write(netD+"10-flannel.conflist", flannel)
	f.sync()
	f.requireDefault("cbr0")
}

func TestTheInventorysNetworkIsTheDefault(t *testing.T) {
	f := newFixture(t, false, map[string]string{"05-mine.conflist": mine})
	f.survey.Built = true
	f.keep(false)
	f.podStarts(Thin)
	// The engine would load the operator's file if no Multus config stood before it.
	f.requireDefault(cniconf.Awaiting.Text("name"))
	f.write(netD+"10-flannel.conflist", flannel)
	f.sync()
	f.requireDefault("cbr0")
	if f.read(netD+"05-mine.conflist") != mine {
		t.Error("the operator's file changed")
	}
}

func TestAnAdoptedNodesDefaultNetwork(t *testing.T) {
	for name, tc := range map[string]struct{ plugin, file, want string }{
		"is the first by name":            {want: "k8s-pod-network"},
		"is the one that the plugin made": {plugin: "calico", want: "k8s-pod-network"},
		"is the named file":               {plugin: "calico", file: "20-mine.conflist", want: "mine"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, true, map[string]string{"10-net.conflist": calico, "20-mine.conflist": mine, "30-flannel.conflist": flannel})
			if f.settings.MultusDefaultNetworkFile = tc.file; tc.plugin != "" {
				f.settings.KubeNetworkPlugin, f.settings.Explicit = tc.plugin, []string{"kube_network_plugin"}
			}
			if problems := f.check(); len(problems) > 0 {
				t.Error(problems)
			}
			f.keep(false)
			f.podStarts(Thin)
			f.requireDefault(tc.want)
		})
	}
}

func TestADoubtfulDefaultNetworkIsRefused(t *testing.T) {
	explicit := func(f *fixture) { f.settings.Explicit = []string{"kube_network_plugin"} }
	for name, tc := range map[string]struct {
		joined bool
		edit   func(*fixture)
		want   string
	}{
		"Multus goes before the file":      {edit: func(*fixture) {}},
		"without Multus the file wins":     {edit: func(f *fixture) { f.settings.KubeNetworkPluginMultus = false }, want: "05-mine.conflist sorts before"},
		"custom_cni's file is unknown":     {edit: func(f *fixture) { f.settings.KubeNetworkPlugin = "custom_cni" }, want: "05-mine.conflist is already there"},
		"the operator brings the network":  {edit: func(f *fixture) { f.settings.KubeNetworkPlugin = "cni" }},
		"an adopted node runs another":     {joined: true, edit: explicit, want: `is flannel, but this node's pods are on the network "mine"`},
		"an adopted node lacks named file": {joined: true, edit: func(f *fixture) { f.settings.MultusDefaultNetworkFile = "7.conf" }, want: "is 7.conf"},
		"a built node is put right": {joined: true, edit: func(f *fixture) {
			explicit(f)
			f.write(names.StateDir+"/"+host.OriginState+".json", "{}")
		}},
	} {
		f := newFixture(t, tc.joined, map[string]string{"05-mine.conflist": mine})
		tc.edit(f)
		if problems := f.check(); len(problems) != min(len(tc.want), 1) || !strings.Contains(fmt.Sprint(problems.Err()), tc.want) {
			t.Errorf("%s: got %v, want %q", name, problems, tc.want)
		}
	}
}
