// Package flannel is the default network of a cluster whose inventory names no other.
package flannel

import (
	"cmp"
	"embed"
	"net"

	"pinion/pkg/base/render"
	"pinion/pkg/config/catalog"
	"pinion/pkg/config/settings"
	"pinion/pkg/network/netdriver"
)

//go:embed templates
var templates embed.FS

const vxlanPort = 8472

// Driver is flannel.
var Driver = netdriver.Driver{
	Name: "flannel", ConfigFile: "10-flannel.conflist", Plugin: "flannel", ConfigMap: "kube-flannel-cfg",
	Manifests: manifests, Namespace: "kube-flannel", DaemonSet: "kube-flannel-ds", Variables: "flannel_backend_type or flannel_interface",
	UDPPorts: udpPorts, SubnetFile: "/run/flannel/subnet.env", Bridge: "cni0",
	Leftovers: netdriver.Leftovers{
		Files:     []string{"/etc/cni/net.d/10-flannel.conflist", "/etc/cni/net.d/.flannel", "/opt/cni/bin/flannel", "/opt/cni/bin/.flannel"},
		PodTraces: []string{"/run/flannel/subnet.env", "/var/lib/cni/flannel", "/var/lib/cni/networks/cbr0", "/var/lib/cni/results/cbr0-*"},
		Dirs:      []string{"/run/flannel"},
		Links:     []string{"cni0", "flannel.1", "flannel-wg"},
		Chains:    []string{"FLANNEL-FWD", "FLANNEL-POSTRTG"},
	},
}

func manifests(s settings.Cluster, endpoint string) ([]byte, error) {
	address, port, err := net.SplitHostPort(endpoint)
	if err != nil {
		return nil, err
	}
	daemon, plugin := s.Catalog().Image(catalog.Flannel), s.Catalog().Image(catalog.FlannelPlugin)
	data := map[string]any{"Settings": s, "Tuned": settings.Host{Cluster: s}.Tuned("flannel"), "VXLANPort": vxlanPort,
		"Daemon": daemon, "Plugin": plugin, "Host": address, "Port": port}
	return render.Template(templates, "flannel.yaml", data)
}

func udpPorts(s settings.Cluster) []int {
	return map[string][]int{"vxlan": {*cmp.Or(s.FlannelVXLANPort, new(vxlanPort))}}[s.FlannelBackendType]
}
