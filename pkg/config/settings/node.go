package settings

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"pinion/pkg/base/decode"
)

// Node holds a host's addresses and what its Node object carries.
type Node struct {
	AnsibleHost          string            `json:"ansible_host" doc:"The address that Ansible connects to. It is never used as the node's IP."`
	IP                   string            `json:"ip" format:"ipv4" doc:"The address that kubelet and the control plane bind. Unset, it is that of the default route."`
	AccessIP             string            `json:"access_ip" format:"ipv4" doc:"The address that other nodes dial, where it differs from ip."`
	KubeOverrideHostname string            `json:"kube_override_hostname" format:"dns" doc:"The name of the Node object. Unset, it is the inventory hostname."`
	NodeLabels           map[string]string `json:"node_labels" format:"label" doc:"Labels for the Node."`
	NodeTaints           []string          `json:"node_taints" doc:"Taints for the Node, each as key=value:Effect or key:Effect."`

	EtcdListenMetricsURLs string `json:"etcd_listen_metrics_urls,omitzero" to:"-" format:"commas" doc:"On a host of etcd, more URLs at which etcd serves its metrics, in place of etcd_metrics_port."`

	KubeadmIgnorePreflightErrors []string `json:"kubeadm_ignore_preflight_errors" format:"word" doc:"kubeadm preflight checks whose failure is only a warning."`
}

var metricsURL = regexp.MustCompile(`^https?://([\w.-]+|\[[0-9a-fA-F:]+\]):\d+$`)

func (h *Host) validateMetricsURLs(r *report) {
	for url := range strings.SplitSeq(h.EtcdListenMetricsURLs, ",") {
		if url != "" && !metricsURL.MatchString(url) {
			r.refuse("etcd_listen_metrics_urls", decode.Show(url, false)+" is not a URL with a port", "write it like http://0.0.0.0:2381")
		}
	}
}

func (h *Host) validateNode(vars HostVars, r *report) {
	if h.KubeOverrideHostname == "" && len(validation.IsDNS1123Subdomain(h.Name)) > 0 && !r.refused("kube_override_hostname") {
		r.refuse("kube_override_hostname", "the host's name is not a lower-case DNS name, as a Node's must be", "rename the host, or set this variable")
	}
	h.validateMetricsURLs(r)
	given, _ := vars.Values["node_labels"].(map[string]any)
	for _, key := range slices.Sorted(maps.Keys(h.NodeLabels)) {
		if len(validation.IsQualifiedName(key)) > 0 {
			r.refuse("node_labels", decode.Show(key, false)+" is not a label's name", "write it like rack or example.com/rack")
		}
		if _, isBool := given[key].(bool); isBool {
			r.warn("node_labels", fmt.Sprintf("YAML read the value of %s as a boolean, so it is %q; put it in quotes to keep your spelling", key, h.NodeLabels[key]))
		}
	}
	for i, text := range h.NodeTaints {
		var ok bool
		if h.NodeTaints[i], ok = taint(text); !ok {
			r.refuse("node_taints", decode.Show(text, false)+" is not a taint", "write key=value:Effect, with NoSchedule, PreferNoSchedule or NoExecute")
		}
	}
}

func taint(text string) (string, bool) {
	pair, effect, _ := strings.Cut(text, ":")
	key, value, _ := strings.Cut(pair, "=")
	key, value = decode.Trim(key), decode.Trim(value)
	if len(validation.IsQualifiedName(key))+len(validation.IsValidLabelValue(value)) > 0 {
		return text, false
	}
	for _, known := range []string{"NoSchedule", "PreferNoSchedule", "NoExecute"} {
		if strings.EqualFold(decode.Trim(effect), known) {
			return strings.TrimSuffix(key+"="+value, "=") + ":" + known, true
		}
	}
	return text, false
}
