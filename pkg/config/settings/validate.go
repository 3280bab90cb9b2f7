package settings

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"pinion/pkg/config/catalog"
)

// validate fills in derived values and checks the variables against each other.
func (h *Host) validate(vars HostVars, r *report) {
	h.validateNode(vars, r)
	h.validateCluster(r)
	h.validateNetwork(r)
	h.validateRegistries(r)
	h.validateKubelet(r)
	h.validateCPUIsolation(r)
	h.validateCPUPinning(r)
	h.validateMultus(r)
}

func (h *Host) validateNode(vars HostVars, r *report) {
	if h.KubeOverrideHostname == "" && len(validation.IsDNS1123Subdomain(h.Name)) > 0 && !r.refused("kube_override_hostname") {
		r.refuse("kube_override_hostname", "the host's name is not a lower-case DNS name, as a Node's must be", "rename the host, or set this variable")
	}
	given, _ := vars.Values["node_labels"].(map[string]any)
	for _, key := range slices.Sorted(maps.Keys(h.NodeLabels)) {
		if len(validation.IsQualifiedName(key)) > 0 {
			r.refuse("node_labels", show(key, false)+" is not a label's name", "write it like rack or example.com/rack")
		}
		if _, isBool := given[key].(bool); isBool {
			r.warn("node_labels", fmt.Sprintf("YAML read the value of %s as a boolean, so it is %q; put it in quotes to keep your spelling", key, h.NodeLabels[key]))
		}
	}
	for i, text := range h.NodeTaints {
		var ok bool
		if h.NodeTaints[i], ok = taint(text); !ok {
			r.refuse("node_taints", show(text, false)+" is not a taint", "write key=value:Effect, with NoSchedule, PreferNoSchedule or NoExecute")
		}
	}
}

func taint(text string) (string, bool) {
	pair, effect, _ := strings.Cut(text, ":")
	key, value, _ := strings.Cut(pair, "=")
	key, value = trim(key), trim(value)
	if len(validation.IsQualifiedName(key))+len(validation.IsValidLabelValue(value)) > 0 {
		return text, false
	}
	for _, known := range []string{"NoSchedule", "PreferNoSchedule", "NoExecute"} {
		if strings.EqualFold(trim(effect), known) {
			return strings.TrimSuffix(key+"="+value, "=") + ":" + known, true
		}
	}
	return text, false
}

func (h *Host) validateCluster(r *report) {
	h.DNSDomain = cmp.Or(h.DNSDomain, h.ClusterName)
	if minor := catalog.Minor(h.KubeVersion); !strings.HasPrefix(h.KubeVersion, "1.") || minor < catalog.OldestMinor || minor > catalog.NewestMinor {
		r.refuse("kube_version", fmt.Sprintf("%s is outside the supported range, 1.%d to 1.%d", h.KubeVersion, catalog.OldestMinor, catalog.NewestMinor),
			"use a version such as "+catalog.KubernetesVersion)
	}
	switch lb := h.LoadBalancerAPIServer; {
	case lb != nil:
		lb.Address, lb.Port = cmp.Or(lb.Address, h.APIServerLoadBalancerDomainName), cmp.Or(lb.Port, h.KubeAPIServerPort)
		if lb.Address == "" {
			r.refuse("loadbalancer_apiserver", "has no address", "write it like {address: 192.0.2.100, port: 6443}")
		}
	case h.APIServerProxyPort == h.KubeAPIServerPort && !r.refused("loadbalancer_apiserver"):
		r.refuse("apiserver_proxy_port", "is the same as kube_apiserver_port, and control planes listen on both", "choose another port")
	}
	if h.EtcdDeploymentType != "kubeadm" {
		r.warn("etcd_deployment_type", "a new cluster gets a stacked etcd in place of "+h.EtcdDeploymentType+", and an adopted cluster keeps its own")
	}
	h.APIServerExtraArgs = flagNames("kube_kubeadm_apiserver_extra_args", h.APIServerExtraArgs, r)
	h.ControllerExtraArgs = flagNames("kube_kubeadm_controller_extra_args", h.ControllerExtraArgs, r)
	h.SchedulerExtraArgs = flagNames("kube_kubeadm_scheduler_extra_args", h.SchedulerExtraArgs, r)
}

var flagName = match(`^-{0,2}([a-z0-9][a-z0-9_-]*)$`)

func flagNames(variable string, flags map[string]string, r *report) map[string]string {
	for _, key := range slices.Sorted(maps.Keys(flags)) {
		name, ok := flagName(key)
		if !ok {
			r.refuse(variable, show(key, false)+" is not a flag's name", "write it like event-ttl: 2h")
		} else if name != key {
			flags[name] = flags[key]
			delete(flags, key)
		}
	}
	return flags
}

func (h *Host) validateNetwork(r *report) {
	if !slices.Contains([]string{"flannel", "cni", "none", "custom_cni"}, h.KubeNetworkPlugin) {
		r.cannotBuild("kube_network_plugin", h.KubeNetworkPlugin+" as its default network", "use flannel, or custom_cni with that network's manifests in custom_cni_manifests")
	}
	if h.KubeNetworkPlugin == "custom_cni" && len(h.CustomCNIManifests) == 0 && !r.refused("custom_cni_manifests") {
		r.cannotBuild("custom_cni_manifests", "a custom_cni with no manifest files", "list the files, or use kube_network_plugin: cni and install the network yourself")
	}
	if h.KubeNetworkPlugin != "custom_cni" && len(h.CustomCNIManifests) > 0 {
		r.ignore("custom_cni_manifests", "kube_network_plugin is not custom_cni")
	}
	if r.refused("kube_pods_subnet", "kube_service_addresses") {
		return
	}
	pods, services := netip.MustParsePrefix(h.KubePodsSubnet), netip.MustParsePrefix(h.KubeServiceAddresses)
	if pods.Overlaps(services) {
		r.refuse("kube_pods_subnet", fmt.Sprintf("%s overlaps kube_service_addresses, %s", pods, services), "give pods and Services separate ranges")
	}
	if h.KubeNetworkNodePrefix < pods.Bits() || h.KubeNetworkNodePrefix > pods.Bits()+16 {
		r.refuse("kube_network_node_prefix", fmt.Sprintf("/%d does not suit kube_pods_subnet, %s", h.KubeNetworkNodePrefix, pods),
			fmt.Sprintf("use %d to %d", pods.Bits(), min(pods.Bits()+16, 30)))
	}
	if services.Bits() > 28 {
		r.refuse("kube_service_addresses", services.String()+" is too small for the API and DNS Services", "use a /28 or larger")
	}
	if ip, err := netip.ParseAddr(h.IP); err == nil && (pods.Contains(ip) || services.Contains(ip)) {
		r.refuse("ip", h.IP+" is inside kube_pods_subnet or kube_service_addresses", "move those ranges off the hosts' network")
	}
}

func (h *Host) validateRegistries(r *report) {
	if (h.RegistryUsername == "") != (h.RegistryPassword == "") && !r.refused("registry_username", "registry_password") {
		r.refuse("registry_password", "a login needs both this and registry_username", "set both or neither")
	}
	if h.RegistryUsername != "" && h.RegistryHost == "" && !r.refused("registry_host") {
		r.refuse("registry_username", "there is no registry_host to log in to", "set registry_host")
	}
	for i, m := range h.ContainerdRegistriesMirrors {
		if m.Prefix == "" || slices.ContainsFunc(m.Mirrors, func(m Mirror) bool { return m.Host == "" }) {
			r.refuse("containerd_registries_mirrors", fmt.Sprintf("item %d lacks its prefix or a mirror's host", i+1),
				"write it like {prefix: docker.io, mirrors: [{host: https://mirror.example.com}]}")
		}
	}
	for i, a := range h.ContainerdRegistryAuth {
		if a.Registry == "" || (a.Auth == "" && a.Username == "") {
			r.refuse("containerd_registry_auth", fmt.Sprintf("item %d is incomplete", i+1), "give registry, with username and password or with auth")
		}
	}
}
