package kubelet

import (
	"cmp"
	"maps"
	"strings"

	"pinion/pkg/base/names"
	"pinion/pkg/base/ordered"
	"pinion/pkg/base/tree"
	"pinion/pkg/config/catalog"
	"pinion/pkg/config/settings"
)

// Node is what kubelet must know of its host besides the settings.
type Node struct {
	Engine, Endpoint, ResolvConf string
	// IPs has an address for each of the cluster's families.
	IPs []string
	// EngineUnits are those of every engine. kubelet starts after whichever of them the host has.
	EngineUnits []string
	// NoWebSockets is true of an engine that streams only by SPDY.
	NoWebSockets bool
	// Peers are the other hosts that kubelet talks to, where its firewall needs them.
	Peers []string
}

// Flags returns the command line of a kubelet that Pinion installs.
func Flags(s settings.Host, node Node) []string {
	return append([]string{
		"--bootstrap-kubeconfig=/etc/kubernetes/bootstrap-kubelet.conf",
		"--kubeconfig=" + names.KubeletKubeconfig,
		"--config=" + kubeadmConfig,
		"--config-dir=" + dropInDir,
		"--hostname-override=" + s.NodeName(),
		"--node-ip=" + strings.Join(node.IPs, ","),
		// Only registration reads this. It lets Multus start before the playbook has labelled the Node.
		"--node-labels=" + names.EngineLabel + "=" + node.Engine,
	}, s.KubeletCustomFlags...)
}

// Config returns this host's settings, which go in a drop-in over the cluster-wide file that kubeadm keeps.
func Config(s settings.Host, node Node) map[string]any {
	config := map[string]any{
		"containerRuntimeEndpoint": node.Endpoint,
		"resolvConf":               node.ResolvConf,
		"maxPods":                  s.KubeletMaxPods,
		"failSwapOn":               s.KubeletFailSwapOn,
		"failCgroupV1":             s.RefusesCgroupV1(),
		"serializeImagePulls":      false,
		"registerWithTaints":       []any{map[string]any{"key": names.StartupTaint, "effect": "NoSchedule"}},
	}
	for key, value := range map[string]string{
		"cpuManagerPolicy":      s.KubeletCPUManagerPolicy,
		"topologyManagerPolicy": s.KubeletTopologyManagerPolicy,
		"topologyManagerScope":  s.KubeletTopologyManagerScope,
	} {
		if value != "" {
			config[key] = value
		}
	}
	for key, values := range map[string]map[string]string{
		"kubeReserved":            reserved(s.KubeCPUReserved, s.KubeMemoryReserved, s.KubeEphemeralStorageReserved, s.KubePIDReserved),
		"systemReserved":          reserved(s.SystemCPUReserved, s.SystemMemoryReserved, s.SystemEphemeralStorageReserved, s.SystemPIDReserved),
		"evictionHard":            s.EvictionHard,
		"cpuManagerPolicyOptions": s.KubeletCPUManagerPolicyOptions,
	} {
		inner := map[string]any{}
		for name, value := range values {
			inner[name] = value
		}
		if len(inner) > 0 {
			config[key] = inner
		}
	}
	for _, gates := range [][]string{s.KubeFeatureGates, s.KubeletFeatureGates} {
		if len(gates) > 0 {
			config["featureGates"] = FeatureGates(gates)
		}
	}
	const webSockets = "ExtendWebSocketsToKubelet"
	if gates, _ := config["featureGates"].(map[string]any); node.NoWebSockets && catalog.Minor(s.KubeVersion) >= 36 && gates[webSockets] == nil {
		tree.Put(config, []string{"featureGates", webSockets}, false)
	}
	tree.Merge(config, s.Tuned("kubelet"))
	if s.EnableNodeLocalDNS || s.KeptDNSAddress != "" {
		config["clusterDNS"] = []any{s.DNSAddress()}
	}
	tree.Merge(config, s.KubeletPatches())
	tree.Merge(config, s.KubeletConfigExtraArgs)
	return config
}

// allowedAddresses are all that kubelet may talk to, or nil for any. Its probes need the pods, whatever the operator lists.
func allowedAddresses(s settings.Host, node Node) []string {
	if !s.KubeletFirewall {
		return nil
	}
	listed := s.KubeletSecureAddresses
	if listed == nil {
		listed = []string{"link-local"}
	}
	pods, _ := s.Subnets()
	return ordered.Unique([]string{"localhost"}, node.IPs, pods, node.Peers, listed)
}

// FeatureGates turns items such as Name=true into a component config's map.
func FeatureGates(items []string) map[string]any {
	gates := map[string]any{}
	for _, item := range items {
		name, value, _ := strings.Cut(item, "=")
		gates[name] = strings.EqualFold(value, "true")
	}
	return gates
}

func reserved(cpu, memory, storage, pid string) map[string]string {
	values := map[string]string{"cpu": cpu, "memory": memory, "ephemeral-storage": storage, "pid": pid}
	maps.DeleteFunc(values, func(_, value string) bool { return value == "" })
	return values
}

// cpuPolicy is the CPU manager policy under these flags and this config.
func cpuPolicy(flags map[string]string, config map[string]any) string {
	configured, _ := config["cpuManagerPolicy"].(string)
	return cmp.Or(flags["cpu-manager-policy"], configured, "none")
}
