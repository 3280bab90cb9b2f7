package settings

// Node holds a host's addresses and what its Node object carries.
type Node struct {
	AnsibleHost          string            `json:"ansible_host" doc:"The address that Ansible connects to. It is never used as the node's IP."`
	IP                   string            `json:"ip" format:"ipv4" doc:"The address that kubelet and the control plane bind. Unset, it is that of the default route."`
	AccessIP             string            `json:"access_ip" format:"ipv4" doc:"The address that other nodes dial, where it differs from ip."`
	KubeOverrideHostname string            `json:"kube_override_hostname" format:"dns" doc:"The name of the Node object. Unset, it is the inventory hostname."`
	NodeLabels           map[string]string `json:"node_labels" format:"label" doc:"Labels for the Node."`
	NodeTaints           []string          `json:"node_taints" doc:"Taints for the Node, each as key=value:Effect or key:Effect."`
}
