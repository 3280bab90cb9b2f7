package multusnode

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pinion/pkg/base/names"
	"pinion/pkg/config/networkspec"
	"pinion/pkg/kubernetes/engine"
)

func TestCheck(t *testing.T) {
	old := func(keys string) func(*fixture) {
		return func(f *fixture) { f.write(netD+"00-multus.conf", strings.Replace(stock, `"type"`, keys+`"type"`, 1)) }
	}
	network := func(n networkspec.Network) func(*fixture) {
		return func(f *fixture) {
			n.Name, f.settings.Groups = "lan", []string{"kube_node"}
			f.settings.MultusNetworks = []networkspec.Network{n}
			f.write(DefaultBinDir+"/macvlan", "")
			f.write("/sys/class/net/eno1/mtu", "")
		}
	}
	private := func(f *fixture) { f.write("/proc/1/mountinfo", "25 1 8:1 / / rw,relatime - ext4 /dev/sda1 rw\n") }
	for name, tc := range map[string]struct {
		edit             func(*fixture)
		problem, warning string
	}{
		"stock Multus": {edit: old("")},
		"a podman bridge": {edit: func(f *fixture) {
			f.write(netD+"87-podman-bridge.conflist", strings.Replace(sample, "crio", "podman", 1))
		}, warning: "87-podman-bridge.conflist is a package's sample"},
		"a leftover":           {edit: func(f *fixture) { f.write(netD+"70-multus.conf", stock) }, warning: "70-multus.conf is a leftover"},
		"a nested config":      {edit: func(f *fixture) { f.write(netD+"00-multus.conf", `{"type":"multus","delegates":[`+stock+`]}`) }, warning: "nested"},
		"Cilium was here":      {edit: func(f *fixture) { f.write(netD+"00-multus.conf.cilium_bak", "") }, warning: "cni-exclusive"},
		"a config sorts first": {edit: func(f *fixture) { f.write(netD+"00-a.conflist", flannel) }, problem: "00-a.conflist sorts before"},
		"private root, thin":   {edit: private},
		"private root, thick":  {edit: func(f *fixture) { private(f); f.settings.MultusMode = Thick }, problem: "/ is not a shared mount"},
		"private root, CRI-O":  {edit: func(f *fixture) { private(f); f.engine = engine.Planned(names.CRIO) }, problem: "/ is not a shared mount"},
		"shared root, thick": {edit: func(f *fixture) {
			f.write("/proc/1/mountinfo", "25 1 8:1 / / rw shared:1 - ext4 /dev/sda1 rw\n")
			f.settings.MultusMode = Thick
		}},
		"isolation would be lost":  {edit: old(`"namespaceIsolation":true,`), problem: "isolates namespaces"},
		"a network would be lost":  {edit: old(`"defaultNetworks":["x"],`), problem: "gives every pod several networks"},
		"the network would change": {edit: func(f *fixture) { old("")(f); f.write(netD+"05-x.conf", `{"name":"x","type":"x"}`) }, problem: `delegates to the network "cbr0"`},
		"another directory":        {edit: func(f *fixture) { f.settings.MultusCNIConfDirHost = "/etc/other" }, problem: "the engine reads /etc/cni/net.d"},
		"a missing conf file":      {edit: func(f *fixture) { f.settings.MultusConfFile = "/nowhere" }, problem: "nowhere"},
		"a misspelt key": {edit: func(f *fixture) {
			f.settings.MultusConfFile = "/etc/own.json"
			f.write("/etc/own.json", `{"namespace_isolation": true}`)
		}, problem: "write namespaceIsolation"},
		"a value of the wrong type": {edit: func(f *fixture) {
			f.settings.MultusConfFile = "/etc/own.json"
			f.write("/etc/own.json", `{"namespaceIsolation": "true"}`)
		}, problem: "a value of namespaceIsolation that Multus cannot read"},
		"a good network":          {edit: network(networkspec.Network{Type: "macvlan", Master: "eno1", IPAM: &networkspec.IPAM{Type: networkspec.Whereabouts}})},
		"a missing master":        {edit: network(networkspec.Network{Type: "macvlan", Master: "eno2"}), problem: "master eno2, but this host has only eno1"},
		"another group's network": {edit: network(networkspec.Network{Type: "macvlan", Master: "eno2", Groups: []string{"edge"}})},
		"a missing plugin":        {edit: network(networkspec.Network{Type: "ipvlan", Master: "eno1"}), problem: "needs the CNI plugin ipvlan"},
		"SR-IOV comes later":      {edit: network(networkspec.Network{Config: `{"type":"sriov"}`, ResourceName: "a/b"}), warning: "sriov, which is not installed yet"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, true, map[string]string{"10-flannel.conflist": flannel})
			tc.edit(f)
			var problems []string
			for _, p := range f.check() {
				problems = append(problems, p.String())
			}
			for want, got := range map[*string][]string{&tc.problem: problems, &tc.warning: f.log.Warnings()} {
				if len(got) != min(len(*want), 1) || !strings.Contains(fmt.Sprint(got), *want) {
					t.Errorf("got %q, want %q", got, *want)
				}
			}
			if f.log.Changed() {
				t.Errorf("Check changed %v", f.log.Entries())
			}
		})
	}
}

func TestPathsAreTheEngines(t *testing.T) {
	f := newFixture(t, true, nil)
	f.write("/usr/libexec/cni/bridge", "")
	e := engine.Info{Name: names.CRIO, CNIBinDirs: []string{"/usr/libexec/cni/", "/missing", "/opt/cni/bin/"}, NetnsDir: "/var/run/crio/netns"}
	if got := pathsOf(f.host(), f.settings, e); !slices.Equal(got.BinDirs, []string{"/opt/cni/bin", "/usr/libexec/cni"}) || got.NetnsDir != "/run/crio/netns" {
		t.Errorf("got %+v", got)
	}
}

func TestJoinedHostKeepsASampleThatIsItsOnlyNetwork(t *testing.T) {
	f := newFixture(t, true, map[string]string{"10-crio-bridge.conflist": sample})
	f.keep(false)
	f.podStarts(Thin)
	f.requireConfigs("00-multus.conflist=ours:multus 10-crio-bridge.conflist")
}
