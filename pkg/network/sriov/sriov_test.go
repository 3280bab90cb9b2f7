package sriov

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"pinion/pkg/base/decode"
	"pinion/pkg/config/settings"
	"pinion/pkg/config/settings/settingstest"
	"pinion/pkg/host/bootloader"
	"pinion/pkg/kubernetes/feature"
	"pinion/pkg/network/sriov/layout"
	"pinion/pkg/network/sriov/pci"
	"pinion/pkg/network/sriov/service"
)

// pool has a name, an interface, and further keys with their values.
func pool(name, link string, more ...any) vars {
	p := vars{"name": name}
	if link != "" {
		p["interfaces"] = strings.Fields(link)
	}
	for pair := range slices.Chunk(more, 2) {
		p[pair[0].(string)] = pair[1]
	}
	return p
}

var (
	intel, second, mellanox = cards[1], cards[2], cards[3]

	mixed = []vars{pool("dpdk", "ens1f0", "vfs", 4, "range", "0-1", "driver", "vfio-pci"), pool("oam", "ens1f0", "vfs", 4, "range", "2-3", "mtu", 9000)}
)

const mixedPorts = "ens1f0 up=true 9000 vfio-pci vfio-pci iavf/9000 iavf/9000"

func (s *server) makeOthers(c card, count string) {
	s.must(s.write(pci.Devices+"/"+c.address()+"/sriov_numvfs", count))
	s.settle()
	s.setLink(c.link, "up")
}

func TestPreflightRefuses(t *testing.T) {
	vfio := []vars{pool("a", "ens1f0", "vfs", 2, "driver", "vfio-pci")}
	for want, c := range map[string]struct {
		pools []vars
		spoil func(*server)
	}{
		"no port ens9; its ports with SR-IOV are: ens1f0, ens1f1, ens2np0": {pools: []vars{pool("a", "ens9", "vfs", 1)}},
		"no port 0000:99:00.0":                   {pools: []vars{pool("a", "", "pci_addresses", "99:00.0", "vfs", 1)}},
		"with SR-IOV and the ID 15b3:1017":       {pools: []vars{pool("a", "", "vendor", "15b3", "device", 1017, "vfs", 1)}},
		"eno1 has no SR-IOV":                     {pools: []vars{pool("a", "eno1", "vfs", 1)}},
		"SRIOV_EN":                               {pools: []vars{pool("a", "ens3np0", "vfs", 1)}},
		"asks for 9 VFs, and ens2np0 can have 8": {pools: []vars{pool("a", "ens2np0", "vfs", 9)}},
		"b: overlaps the pool a in VF 2":         {pools: []vars{pool("a", "ens1f0", "vfs", 4, "range", "0-2"), pool("b", "", "vendor", 8086, "vfs", 4, "range", "2-3")}},
		"and an earlier pool for 4":              {pools: []vars{pool("a", "ens1f0", "vfs", 4), pool("b", "ens1f0", "vfs", 2)}},
		"remove driver, and set rdma: true":      {pools: []vars{pool("a", "ens2np0", "vfs", 2, "driver", "vfio-pci")}},
		"ens1f0 has no RDMA device":              {pools: []vars{pool("a", "ens1f0", "vfs", 2, "rdma", true)}},
		"nobody has made any on ens1f0":          {pools: []vars{pool("a", "ens1f0")}},
		"has the VFs 0-1":                        {[]vars{pool("a", "ens1f0", "range", "1-2")}, func(s *server) { s.makeOthers(intel, "2") }},
		"ens1f0v0 is itself a VF":                {[]vars{pool("a", "ens1f0v0", "vfs", 1)}, func(s *server) { s.makeOthers(intel, "2") }},
		"the firmware has none":                  {vfio, func(s *server) { s.must(os.Remove(s.root + intelTable)) }},
		"which iommu=off turns off":              {vfio, func(s *server) { s.put("/proc/cmdline", "BOOT_IMAGE=/v iommu=off") }},
		"failed to start":                        {vfio, func(s *server) { s.put("/proc/cmdline", "BOOT_IMAGE=/v intel_iommu=on") }},
		"by hand":                                {vfio, func(s *server) { s.put("/proc/cmdline", "ro") }},
		"cut off VF 2 of ens1f0, ens1f0v2, has the address 10.0.0.5": {vfio, func(s *server) {
			s.makeOthers(intel, "3")
			s.setLink("ens1f0v2", "up")
			s.addresses["ens1f0v2"] = "10.0.0.5"
		}},
		"ens1f0v0, carries bond0": {[]vars{pool("a", "ens1f0")}, func(s *server) {
			s.makeOthers(intel, "2")
			s.put(pci.Devices+"/"+intel.vf(0)+"/net/ens1f0v0/upper_bond0", "")
		}},
		"is open in a program that is no pod": {[]vars{pool("a", "ens1f0", "vfs", 3)}, func(s *server) {
			s.makeOthers(intel, "1")
			s.must(s.write(pci.Devices+"/"+intel.vf(0)+"/driver/unbind", ""))
			s.bind(intel.vf(0), layout.VFIO, "")
			s.put(pci.Devices+"/"+intel.vf(0)+"/enable", "1")
		}},
		"another device plugin offers the VFs of ens1f0, as intel.com/vf": {[]vars{pool("a", "ens1f0")}, func(s *server) {
			s.makeOthers(intel, "2")
			s.offered[intel.vf(1)] = "intel.com/vf"
		}},
	} {
		s := newServer(t, false)
		if c.spoil != nil {
			c.spoil(s)
		}
		if problems := s.feature().Check(s.pass(feature.Busy, c.pools...)); len(problems) != 1 || !strings.Contains(problems.Error(), want) || s.did != nil {
			t.Errorf("want %q, got %v after %v", want, problems, s.did)
		}
	}
}

func TestVFsAreMadeOnceAndInEachBoot(t *testing.T) {
	s := newServer(t, true)
	check := s.pass(feature.Busy, mixed...)
	check.Host = s.host(true)
	if _, err := s.feature().Apply(check); err != nil || s.did != nil || !check.Host.Log.Changed() {
		t.Fatalf("check mode: %v, after %v", err, s.did)
	}
	result := s.apply(feature.Busy, mixedPorts, mixed...)
	if got := fmt.Sprint(result.Pending, result.KernelArgs, result.Capacity); got != "[] <nil> map[pinion.io/dpdk:2 pinion.io/oam:2]" {
		t.Error(got)
	}
	const order = "ens1f0 up, ens1f0 mtu 9000, sriov_numvfs=0, sriov_numvfs=4, ens1f0 vf 0 mac 02:00:00:00:00:00, unbind=0000:3b:01.0, driver_override=vfio-pci, drivers_probe="
	if !strings.HasPrefix(strings.Join(s.did, ", "), order) {
		t.Errorf("it did %q", s.did)
	}
	s.put("/opt/cni/bin/sriov", "")
	again := s.pass(feature.Busy, mixed...)
	if _, err := s.feature().Apply(again); err != nil || again.Host.Log.Changed() {
		t.Errorf("a rerun: %v, %v", err, again.Host.Log.Entries())
	}
	s.boot()
	if s.must(service.Make(s.kernel(s.host(false)))); s.ports() != mixedPorts {
		t.Errorf("after a boot: %s", s.ports())
	}
	s.must(s.feature().Remove(s.host(false)))
	if h := s.host(false); s.ports() != "" || h.Exists(layout.Dir) || h.Exists(binary) || h.Exists("/opt/cni/bin/sriov") || h.Exists(udev.Inputs[0]) {
		t.Errorf("after a reset: %s, %v", s.ports(), h.List(layout.Dir, "*"))
	}
}

func TestABootLeavesAnotherCardAtTheAddressAlone(t *testing.T) {
	s := newServer(t, true)
	s.apply(feature.Busy, mixedPorts, mixed...)
	s.boot()
	s.put(pci.Devices+"/"+intel.address()+"/device", "0x1572")
	if err := service.Make(s.kernel(s.host(false))); err == nil || s.ports() != "" {
		t.Errorf("%v: %s", err, s.ports())
	}
}

func TestMellanoxKeepsItsDriver(t *testing.T) {
	s := newServer(t, false)
	pools := pool("rdma", "", "vendor", "0x15B3", "vfs", 2, "rdma", true)
	result := s.apply(feature.Busy, "ens2np0 up=true 1500 mlx5_core mlx5_core", pools)
	if result.KernelArgs != nil || !slices.Contains(s.did, "modprobe --all ib_uverbs rdma_ucm") || !slices.Contains(s.did, "unbind="+mellanox.vf(1)) {
		t.Errorf("%v, after %q", result.KernelArgs, s.did)
	}
	var config any
	s.must(json.Unmarshal([]byte(s.host(false).Text(PluginDir+"/config.json")), &config))
	if got := fmt.Sprint(config); got != "map[resourceList:[map[resourceName:rdma resourcePrefix:pinion.io selectors:[map[isRdma:true rootDevices:[0000:af:00.0#0-1]]]]]]" {
		t.Error(got)
	}
	p := s.pass(feature.Busy, pools)
	if s.must(s.feature().Check(p).Err()); !strings.Contains(fmt.Sprint(p.Host.Log.Warnings()), "ens2np0 is on NUMA node 1, which has no exclusive core") {
		t.Error(p.Host.Log.Warnings())
	}
}

func TestAnIOMMUThatIsOffGetsItsArguments(t *testing.T) {
	s := newServer(t, false)
	result := s.apply(feature.Busy, "ens1f0 up=true 9000 iavf iavf iavf/9000 iavf/9000", mixed...)
	if got := fmt.Sprint(result.KernelArgs.Args, result.Capacity); got != "intel_iommu=on iommu=pt map[pinion.io/oam:2]" {
		t.Error(got)
	}
	_, err := bootloader.Apply(s.host(false), *result.KernelArgs)
	s.must(err)
	// A drain for a change may end in that reboot, and so must take every pod.
	if result := s.apply(feature.Busy, s.ports(), pool("dpdk", "ens1f0", "vfs", 2, "driver", "vfio-pci")); result.Pending == nil || result.Only != nil {
		t.Errorf("%+v", result)
	}
	s.iommu = true
	s.put("/proc/cmdline", "BOOT_IMAGE=/vmlinuz ro intel_iommu=on iommu=pt")
	s.boot()
	s.must(service.Make(s.kernel(s.host(false))))
	if result = s.apply(feature.Busy, mixedPorts, mixed...); len(result.KernelArgs.Args) != 2 || s.did != nil {
		t.Errorf("%v after %v", result.KernelArgs, s.did)
	}
	if result = s.apply(feature.Drained, ""); result.KernelArgs != nil || strings.Contains(s.host(false).Text("/boot/loader/entries/a.conf"), "iommu") {
		t.Errorf("%+v", result)
	}
}

func TestAChangeWaitsForThePodsOfItsPortAlone(t *testing.T) {
	const ports = "ens1f0 up=true 1500 iavf iavf; ens1f1 up=true 1500 iavf iavf"
	both, other := pool("a", "ens1f0 ens1f1", "vfs", 2), pool("a", "ens1f1", "vfs", 2)
	for want, pools := range map[string][]vars{
		"ens1f0 up=true 1500 iavf iavf iavf; ":      {other, pool("b", "ens1f0", "vfs", 3)},
		"ens1f0 up=true 1500 vfio-pci vfio-pci; ":   {other, pool("b", "ens1f0", "vfs", 2, "driver", "vfio-pci")},
		"ens1f0 up=true 9000 iavf/9000 iavf/9000; ": {other, pool("b", "ens1f0", "vfs", 2, "mtu", 9000)},
		"ens1f0 up=true 1500 iavf iavf; ":           {other, pool("renamed", "ens1f0", "vfs", 2)},
		"":                                          {other},
	} {
		s := newServer(t, true)
		s.apply(feature.Busy, ports, both)
		s.holders[intel.vf(0)], s.holders[second.vf(0)] = layout.Holder{Pod: "ran/goes", Resource: "pinion.io/a"}, layout.Holder{Pod: "ran/stays", Resource: "pinion.io/a"}
		if result := s.apply(feature.Busy, ports, pools...); fmt.Sprint(result.Pending, result.Only, s.did) != "[VFs of ens1f0] &{[pinion.io/a] [ran/stays]} []" {
			t.Errorf("%s: %v %v %v", want, result.Pending, result.Only, s.did)
		}
		delete(s.holders, intel.vf(0))
		s.apply(feature.Drained, want+"ens1f1 up=true 1500 iavf iavf", pools...)
		s.apply(feature.Drained, ports, both)
	}
}

func TestMoreVFsInAPoolAndAPortThatIsOffNeedNoDrain(t *testing.T) {
	s := newServer(t, true)
	s.apply(feature.Busy, "ens1f0 up=true 1500 iavf iavf", pool("a", "ens1f0", "vfs", 2, "range", 0))
	s.setLink("ens1f0", "down")
	if result := s.apply(feature.Busy, "ens1f0 up=true 1500 iavf iavf", pool("a", "ens1f0", "vfs", 2)); result.Pending != nil || result.Capacity["pinion.io/a"] != 2 {
		t.Errorf("%+v", result)
	}
}

func TestSomeoneElsesVFs(t *testing.T) {
	const theirs = "ens1f0 up=true 1500 iavf vfio-pci iavf"
	start := func() *server {
		s := newServer(t, true)
		s.makeOthers(intel, "3")
		s.must(s.write(pci.Devices+"/"+intel.vf(1)+"/driver/unbind", ""))
		s.bind(intel.vf(1), layout.VFIO, "")
		return s
	}
	s := start()
	s.setLink("ens1f0v2", "up")
	s.addresses["ens1f0v2"] = "10.0.0.5"
	if s.apply(feature.Busy, theirs, pool("a", "ens1f0", "range", "0-1")); s.did != nil {
		t.Errorf("as they are: %q", s.did)
	}
	if s.apply(feature.Drained, theirs); s.did != nil {
		t.Errorf("given up: %q", s.did)
	}
	for ports, p := range map[string]vars{"vfio-pci vfio-pci vfio-pci": pool("a", "ens1f0", "driver", "vfio-pci"), "iavf iavf iavf": pool("a", "ens1f0", "vfs", 3), "iavf": pool("a", "ens1f0", "vfs", 1)} {
		s := start()
		if s.apply(feature.Drained, "ens1f0 up=true 1500 "+ports, p); slices.Contains(s.did, "sriov_numvfs=0") != (ports == "iavf") {
			t.Errorf("%v: %q", p, s.did)
		}
		s.apply(feature.Drained, theirs)
	}
}

func TestARunThatIsKilledAnywhereIsFinishedOrTakenBack(t *testing.T) {
	next := pool("dpdk", "ens1f0", "vfs", 3, "driver", "vfio-pci")
	for at := 1; ; at++ {
		for want, pools := range map[string][]vars{"ens1f0 up=true 1500 vfio-pci vfio-pci vfio-pci": {next}, mixedPorts: mixed, "": nil} {
			s := newServer(t, true)
			s.apply(feature.Busy, mixedPorts, mixed...)
			s.failAt = at
			if _, err := s.feature().Apply(s.pass(feature.Drained, next)); err == nil {
				if at < 10 {
					t.Fatalf("the change had only %d steps", at-1)
				}
				return
			}
			s.failAt = 0
			s.apply(feature.Drained, want, pools...)
		}
	}
}

func TestAResetLeavesVFsThatAPodStillHolds(t *testing.T) {
	s := newServer(t, true)
	s.apply(feature.Busy, mixedPorts, mixed...)
	s.holders[intel.vf(2)] = layout.Holder{Pod: "ran/du", Resource: "pinion.io/oam"}
	h := s.host(false)
	if s.must(s.feature().Remove(h)); s.ports() != mixedPorts || h.Exists(layout.Path) || !strings.Contains(fmt.Sprint(h.Log.Warnings()), "ran/du holds VF 2 of ens1f0") {
		t.Errorf("%s, %v", s.ports(), h.Log.Warnings())
	}
}

func TestWithoutTheDevicePluginNothingIsOffered(t *testing.T) {
	s := newServer(t, true)
	s.apply(feature.Busy, mixedPorts, mixed...)
	p := s.pass(feature.Busy)
	*p.Settings = settingstest.Host(t, vars{"sriov_pools": mixed, "sriov_device_plugin_enabled": false})
	if result, err := s.feature().Apply(p); err != nil || result.Capacity != nil || result.Marks != nil || p.Host.Exists(PluginDir) || s.did != nil || p.Settings.Catalog().SRIOV {
		t.Errorf("%+v, %v, %q", result, err, s.did)
	}
}

func TestTheCNIPluginGoesWhereMultusDoes(t *testing.T) {
	s := newServer(t, true)
	p := s.pass(feature.Busy)
	*p.Settings = settingstest.Host(t, vars{"sriov_pools": mixed, "multus_cni_bin_dir_host": "/var/lib/cni/bin"})
	p.Engine.CNIBinDirs = []string{"/usr/libexec/cni", "/var/lib/cni/bin"}
	if _, err := s.feature().Apply(p); err != nil || p.Host.Path(PluginBin) != p.Host.Path("/var/lib/cni/bin") {
		t.Errorf("it goes to %s: %v", p.Host.Path(PluginBin), err)
	}
}

func TestTheReportNamesWhatDiffers(t *testing.T) {
	s := newServer(t, true)
	s.apply(feature.Busy, mixedPorts, mixed...)
	s.must(s.write(pci.Devices+"/"+intel.address()+"/sriov_numvfs", "0"))
	s.makeOthers(intel, "3")
	l, err := layout.Load(s.host(false))
	s.must(err)
	got := fmt.Sprint(service.Describe(s.host(false), l, map[string]layout.Holder{intel.vf(2): {Pod: "ran/du"}}).Ports[0].VFs[1:])
	if got != "[{1 pinion.io/dpdk 0000:3b:01.1 iavf vfio-pci } {2 pinion.io/oam 0000:3b:01.2 iavf  ran/du} {3 pinion.io/oam    }]" {
		t.Error(got)
	}
}

func TestTheSurveysVariablesAreTaken(t *testing.T) {
	s := newServer(t, true)
	s.setLink("ens1f1", "up")
	s.addresses["ens1f1"] = "10.0.0.5"
	table, text := Survey(s.host(false))
	documents, err := decode.Documents[vars](text)
	if s.must(err); !strings.Contains(table, "has the address 10.0.0.5") || strings.Contains(table, "eno1") {
		t.Error(table)
	}
	p := s.pass(feature.Busy)
	*p.Settings = settingstest.Host(t, documents[0])
	_, err = s.feature().Apply(p)
	if s.must(err); s.ports() != "ens1f0 up=true 1500 iavf iavf iavf iavf; ens1f1 up=true 1500; ens2np0 up=true 1500"+strings.Repeat(" mlx5_core", 4) || len(p.Settings.Networks()) != 2 {
		t.Errorf("%s from\n%s", s.ports(), text)
	}
}

func TestAChangeToThePortWithTheHostsAddressTakesAWholeDrain(t *testing.T) {
	s := newServer(t, true)
	s.setLink("ens1f0", "up")
	s.addresses["ens1f0"] = "10.0.0.5"
	if result := s.apply(feature.Busy, "ens1f0 up=true 1500", mixed...); result.Pending == nil || result.Only != nil {
		t.Errorf("%+v", result)
	}
	s.apply(feature.Drained, mixedPorts, mixed...)
	s.apply(feature.Drained, "ens1f0 up=true 1500")
}

func TestAMisspeltNameRemovesNoVFs(t *testing.T) {
	s := newServer(t, true)
	s.apply(feature.Busy, mixedPorts, mixed...)
	in, p := settingstest.Input(t, nil), s.pass(feature.Busy)
	own := in.Hosts[settingstest.Name]
	own.OtherNames = []string{"sirov_pools"}
	in.Hosts[settingstest.Name] = own
	loaded, _ := settings.Load(in)
	if *p.Settings = loaded.Hosts[settingstest.Name]; !strings.Contains(s.feature().Check(p).Error(), "misspelt") {
		t.Error(loaded.Warnings)
	}
}
