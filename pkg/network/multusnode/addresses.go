package multusnode

import (
	"encoding/json"
	"net/netip"
	"os"
	"path"

	"pinion/pkg/base/cniconf"
	"pinion/pkg/config/networkspec"
	"pinion/pkg/host"
)

// Address is one that whereabouts gave to a pod, in the terms of its own records.
type Address struct {
	Prefix netip.Prefix `json:"prefix"`
	// NetworkName is the config's network_name, which gives a range a pool of its own.
	NetworkName string `json:"network_name,omitempty"`
	// Pod is NAMESPACE/NAME. Not every engine tells CNI the pod's UID.
	Pod       string `json:"pod"`
	UID       string `json:"uid,omitempty"`
	Sandbox   string `json:"sandbox"`
	Interface string `json:"interface"`
}

// Addresses returns those that the host's pods have now. Multus caches each result, so this needs no API server.
func Addresses(h *host.Host) (held []Address) {
	for _, file := range h.List(CacheDir+"/results", "*") {
		var cached struct {
			ContainerID, IfName, NetNS string
			Config                     []byte
			CNIArgs                    [][2]string
			Result                     struct {
				IPs []struct{ Address netip.Prefix }
			}
		}
		err := json.Unmarshal([]byte(h.Text(file)), &cached)
		// A sandbox that was never torn down leaves its result behind. Under /proc, a namespace is a link to no file.
		if _, gone := os.Lstat(path.Join(h.Path(path.Dir(cached.NetNS)), path.Base(cached.NetNS))); err != nil || gone != nil {
			continue
		}
		args := map[string]string{}
		for _, pair := range cached.CNIArgs {
			args[pair[0]] = pair[1]
		}
		config, _ := cniconf.ParseObject(cached.Config) // One that does not parse has no plugins.
		for _, plugin := range config.Plugins() {
			for _, ip := range cached.Result.IPs {
				if ipam := plugin.Object("ipam"); ipam.Text("type") == networkspec.Whereabouts {
					held = append(held, Address{Prefix: ip.Address, NetworkName: ipam.Text("network_name"), UID: args["K8S_POD_UID"],
						Pod: args["K8S_POD_NAMESPACE"] + "/" + args["K8S_POD_NAME"], Sandbox: cached.ContainerID, Interface: cached.IfName})
				}
			}
		}
	}
	return held
}
