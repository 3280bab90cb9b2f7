package doctor

import (
	"encoding/json"
	"testing"

	"pinion/pkg/cli/clusterview/clustertest"
	"pinion/pkg/network/sriov/vfreport"
)

// vfs gives w1 a port with two, of which kubelet offers so many.
func vfs(offered int64, edit func(*vfreport.Report, *vfreport.Port)) func(cluster) {
	return func(c cluster) {
		r := vfreport.Report{Version: vfreport.Version, Offered: true, Ports: []vfreport.Port{{Name: "ens1", Carrier: true,
			VFs: []vfreport.VF{{Resource: "pinion.io/fh", Address: "a", Driver: "iavf"}, {Number: 1, Resource: "pinion.io/fh", Address: "b", Driver: "iavf"}}}}}
		edit(&r, &r.Ports[0])
		text, _ := json.Marshal(r)
		c.Node("w1").Annotations[vfreport.Annotation] = string(text)
		clustertest.Offer(c.Node("w1"), "pinion.io/fh", 2, offered)
	}
}

func TestVFs(t *testing.T) {
	type report = vfreport.Report
	type port = vfreport.Port
	run(t, []scenario{
		{name: "sound", spoil: vfs(2, func(*report, *port) {})},
		{name: "not offered", spoil: vfs(1, func(*report, *port) {}), want: "vfs-lost node w1", says: "2 VFs of pinion.io/fh, and kubelet offers 1|spec.nodeName=w1"},
		{name: "by another plugin", spoil: vfs(0, func(r *report, _ *port) { r.Offered = false }), want: "?vfs-lost node w1", says: "your own device plugin"},
		{name: "gone", spoil: vfs(1, func(_ *report, p *port) { p.VFs[1].Address = "" }), want: "vfs-lost node w1", says: "ens1 has lost VF 1"},
		{name: "driver", spoil: vfs(1, func(_ *report, p *port) { p.VFs[0].Wanted = "vfio-pci" }), want: "vf-driver node w1", says: "VF 0 of pinion.io/fh has iavf, and not vfio-pci"},
		{name: "idle and down", spoil: vfs(2, func(_ *report, p *port) { p.Carrier = false }), want: "?port-down node w1"},
		{name: "held and down", spoil: vfs(2, func(_ *report, p *port) { p.Carrier, p.VFs[0].Holder = false, "ran/du" }), want: "port-down node w1", says: "ran/du"},
		{name: "a later format", spoil: vfs(0, func(r *report, _ *port) { r.Version++ }), want: "-vf-driver,vfs-lost,port-down w1", says: "format version 2"},
	})
}
