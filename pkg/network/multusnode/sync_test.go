package multusnode

import (
	"errors"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"pinion/pkg/base/cniconf"
	"pinion/pkg/base/names"
	"pinion/pkg/config/networkspec"
	"pinion/pkg/kubernetes/engine"
)

func TestNewHostGoesThroughMultusFromItsFirstPod(t *testing.T) {
	f := newFixture(t, false, map[string]string{"10-crio-bridge.conflist": sample})
	f.keep(false)
	f.requireConfigs("")
	f.write(netD+"10-flannel.conflist", flannel)
	f.sync()
	f.requireConfigs("00-multus.conf=ours:multus 10-flannel.conflist")

	for command, works := range map[string]bool{"VERSION": true, "DEL": true, "ADD": false} {
		standIn := exec.CommandContext(t.Context(), f.root+DefaultBinDir+"/multus")
		standIn.Env = []string{"CNI_COMMAND=" + command}
		if out, err := standIn.Output(); (err == nil) != works || !works && !strings.Contains(string(out), `"code":11`) {
			t.Errorf("the stand-in answers %s with %s, %v", command, out, err)
		}
	}

	f.write(names.KubeletKubeconfig, "")
	f.podStarts(Thin)
	if report := f.keep(false); f.log.Changed() || report.Unsettled || report.Network.CNIVersion != "0.3.1" {
		t.Errorf("a second run gives %+v and %v", report, f.log.Entries())
	}
	if text := f.read(tmpfilesFile); !strings.Contains(text, "\nd /run/multus 0755") || strings.Contains(text, "/var/run") {
		t.Errorf("tmpfiles.d has:\n%s", text)
	}

	f.must(Feature{}.Remove(f.host()))
	f.requireConfigs("10-crio-bridge.conflist 10-flannel.conflist")
	for _, path := range []string{Dir, configFile, program, DefaultBinDir + "/multus", names.UnitDir + "/" + pathUnit} {
		if _, err := os.Stat(f.root + path); err == nil {
			t.Errorf("a reset leaves %s", path)
		}
	}
}

func TestLiveConfigFollowsTheDefaultNetworkAndIsNeverAbsent(t *testing.T) {
	f := newFixture(t, true, map[string]string{"10-net.conflist": flannel, "05-multus.conf": stock})
	f.keep(false)
	f.podStarts(Thin)
	f.requireConfigs("00-multus.conf=ours:multus standby=ours:multus 05-multus.conf=theirs 10-net.conflist")
	f.must(EndHandover(f.host()))
	f.remove(readyMarker(Thin))

	f.write(netD+"10-net.conflist", strings.Replace(flannel, "0.3.1", "1.0.0", 1))
	f.sync()
	f.requireConfigs("00-multus.conflist=ours:multus 05-multus.conf=theirs 10-net.conflist")
	if changes := f.log.Entries(); len(changes) != 2 || !strings.HasPrefix(changes[1].What, "remove") {
		t.Errorf("the new file must come before the old one goes: %v", changes)
	}

	f.remove(netD + cniconf.LiveList)
	f.sync()
	f.write(netD+"10-net.conflist", flannel[:30])
	if f.sync().Waiting == nil {
		t.Error("a half-written default network was accepted")
	}
	f.remove(netD + "10-net.conflist")
	f.sync()
	f.requireConfigs("00-multus.conflist=ours:multus 05-multus.conf=theirs")
}

func TestJoinedHostKeepsItsPodsStartingUntilThePodIsReady(t *testing.T) {
	f := newFixture(t, true, map[string]string{"10-net.conflist": flannel})
	f.keep(false)
	if !errors.Is(f.sync().Waiting, ErrNoPod) {
		t.Error("Sync does not wait for the pod")
	}
	f.requireConfigs("10-net.conflist")
	f.podStarts(Thin)
	f.requireConfigs("00-multus.conf=ours:multus 10-net.conflist")
}

func TestModeFollowsThePod(t *testing.T) {
	f := newFixture(t, true, map[string]string{"10-net.conflist": flannel})
	f.keep(false)
	f.podStarts(Thin)
	f.podStarts(Thick)
	f.requireConfigs("00-multus.conf=ours:multus-shim 10-net.conflist")
	// The thin pod was killed and left its marker. It must not win while the thick pod restarts.
	f.remove(readyMarker(Thick))
	f.sync()
	f.requireConfigs("00-multus.conf=ours:multus-shim 10-net.conflist")

	f.podStarts(Thin)
	f.requireConfigs("00-multus.conf=ours:multus 10-net.conflist")
	if shim := f.read(DefaultBinDir + "/multus-shim"); shim != "thin binary" {
		t.Errorf("pods made under thick would be torn down by the %s", shim)
	}
}

func TestTakeoverSurvivesTheOldPodDeletingTheConfig(t *testing.T) {
	f := newFixture(t, true, map[string]string{"00-multus.conf": stock, "10-net.conflist": flannel})
	if !f.keep(true).Unsettled {
		t.Error("a takeover is reported as settled")
	}
	f.requireConfigs("00-multus.conf=theirs standby=theirs 10-net.conflist")
	f.podStarts(Thin)
	f.remove(netD + cniconf.LiveConf)
	f.requireConfigs("standby=ours:multus 10-net.conflist")
	f.must(EndHandover(f.host()))
	f.requireConfigs("00-multus.conf=ours:multus 10-net.conflist")
	// Other nodes may still have the old DaemonSet.
	if f.keep(true).Unsettled || f.log.Changed() {
		t.Errorf("a second run changes %v", f.log.Entries())
	}
}

func TestCheckModeShowsTheTakeoverAndWritesNothing(t *testing.T) {
	f := newFixture(t, true, map[string]string{"00-multus.conf": stock, "10-net.conflist": flannel})
	h := f.host()
	f.log.Check = true
	_, err := KeepLiveConfig(h, f.settings, f.engine, Survey{Replaceable: true})
	f.must(err)
	shown := false
	for _, e := range f.log.Entries() {
		shown = shown || e.What == netD+cniconf.LiveConf && e.Before == stock && strings.Contains(e.After, Kubeconfig)
	}
	if _, err := os.Stat(f.root + names.StateDir); !shown || err == nil {
		t.Errorf("the diff is shown: %t; %s: %v", shown, names.StateDir, err)
	}
	f.requireConfigs("00-multus.conf=theirs 10-net.conflist")
}

func TestTurningOff(t *testing.T) {
	for _, name := range names.Engines {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, true, map[string]string{"10-net.conflist": flannel})
			f.engine = engine.Planned(name)
			f.keep(false)
			f.podStarts(Thin)
			report, err := WithdrawLiveConfig(f.host(), f.settings, f.engine, false)
			f.must(err)
			f.sync()
			f.requireConfigs("10-net.conflist")
			f.must(Purge(f.host(), report, false))
			// CRI-O alone tears old pods down through Multus.
			binary, kubeconfig := f.read(DefaultBinDir+"/multus"), f.read(Kubeconfig)
			if kept := name == names.CRIO; kept != (binary != "") || kept != (kubeconfig != "") || strings.Contains(kubeconfig, "secret") {
				t.Errorf("the binary is %q and the kubeconfig %q", binary, kubeconfig)
			}
			if report, err = WithdrawLiveConfig(f.host(), f.settings, f.engine, false); err != nil || report.Unsettled || f.log.Changed() {
				t.Errorf("a second run gives %+v, %v, %v", report, f.log.Entries(), err)
			}
		})
	}
}

func TestTurningOffLeavesAnotherMultus(t *testing.T) {
	f := newFixture(t, true, map[string]string{"00-multus.conf": stock, "10-net.conflist": flannel})
	if _, err := WithdrawLiveConfig(f.host(), f.settings, f.engine, true); err != nil || f.log.Changed() {
		t.Fatalf("changed %v: %v", f.log.Entries(), err)
	}
	f.keep(true)
	f.podStarts(Thin)
	_, err := WithdrawLiveConfig(f.host(), f.settings, f.engine, true)
	f.must(err)
	f.requireConfigs("00-multus.conf=theirs 10-net.conflist")
}

func TestAwaitNamesWhatIsMissing(t *testing.T) {
	f := newFixture(t, false, nil)
	f.settings.MultusTimeout.Duration = 100 * time.Millisecond
	report := f.keep(false)
	report.Mode, report.NetworkDue = Thin, true
	err := Await(f.host(), f.settings, &report)
	if err == nil || !strings.Contains(err.Error(), "/etc/cni/net.d") || !strings.Contains(err.Error(), "10-flannel.conflist") {
		t.Errorf("got %v", err)
	}
	report.NetworkDue = false
	if err := Await(f.host(), f.settings, &report); err != nil || report.Network != nil || len(f.log.Warnings()) != 1 {
		t.Errorf("with the network left to the operator: %v, %v", err, f.log.Warnings())
	}
}

func TestAnotherCNIVersionIsNotDeployed(t *testing.T) {
	f := newFixture(t, false, map[string]string{"10-net.conflist": flannel})
	f.settings.MultusCNIVersion = "0.4.0"
	f.keep(false)
	if live := f.read(netD + cniconf.LiveConf); live == "" || strings.Contains(live, "0.4.0") || len(f.log.Warnings()) != 1 {
		t.Errorf("warnings %v, and the config:\n%s", f.log.Warnings(), live)
	}
}

func TestUsersConfFileAddsItsKeys(t *testing.T) {
	f := newFixture(t, false, nil)
	f.settings.MultusConfFile = "/host/etc/own.conf"
	f.write("/etc/own.conf", strings.Replace(stock, `"type"`, `"logFile":"/var/log/m","type"`, 1))
	f.keep(false)
	f.requireConfigs("00-multus.conf=ours:multus")
	if live := f.read(netD + cniconf.LiveConf); !strings.Contains(live, "/var/log/m") || !strings.Contains(live, "cbr0") {
		t.Errorf("the config is:\n%s", live)
	}
}

func TestDriftIsRepairedOrReported(t *testing.T) {
	for file, damaged := range map[string]bool{
		netD + cniconf.LiveConf: false, netD + "10-flannel.conflist": false, DefaultBinDir + "/multus": true, Kubeconfig: true,
	} {
		f := newFixture(t, true, map[string]string{"10-flannel.conflist": flannel})
		f.keep(false)
		f.podStarts(Thin)
		f.remove(file)
		if report := f.keep(false); !report.Unsettled || report.Damaged != damaged || f.keep(false).Damaged != damaged {
			t.Errorf("without %s, the report is %+v", file, report)
		}
		f.requireConfigs("00-multus.conf=ours:multus 10-flannel.conflist")
		if f.read(DefaultBinDir+"/multus") == "" {
			t.Errorf("without %s, CRI-O would skip the live config", file)
		}
	}
}

func TestIsolationOpensOnlyTheNamespacesOfSharedNetworks(t *testing.T) {
	for want, networks := range map[string][]networkspec.Network{
		"(none)":    {{Name: "a", Namespace: "default"}, {Name: "b", Shared: new(false)}},
		"b,default": {{Name: "a"}, {Name: "b", Namespace: "b", Shared: new(true)}, {Name: "c", Namespace: "c"}},
	} {
		f := newFixture(t, false, map[string]string{"10-net.conflist": flannel})
		f.settings.MultusNetworks, f.survey.Isolated = networks, true
		f.keep(false)
		if live := f.read(netD + cniconf.LiveConf); !strings.Contains(live, `"globalNamespaces": "`+want+`"`) || !strings.Contains(live, `"namespaceIsolation": true`) {
			t.Errorf("want %s open, and the config is:\n%s", want, live)
		}
	}
}
