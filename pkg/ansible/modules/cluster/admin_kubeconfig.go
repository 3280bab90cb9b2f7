package cluster

import (
	"pinion/pkg/ansible/protocol"
	"pinion/pkg/config/settings"
	"pinion/pkg/kubernetes/apiclient"
	"pinion/pkg/lifecycle/clusterops"
	"pinion/pkg/lifecycle/plan"
)

func init() {
	Modules.Add(protocol.Define(protocol.Spec{
		Name:        "admin_kubeconfig",
		Summary:     "Read the administrator's kubeconfig",
		Description: []string{"Hands it to the kubeconfig_file module, with a server address that works from outside the cluster. It is never shown."},
		Examples:    "- name: Read the kubeconfig\n  pinion.cluster.admin_kubeconfig:\n  run_once: true\n  delegate_to: cp1\n",
		Reads:       []string{"run/plan", "host/settings"},
	}, func(call *protocol.Call, _ protocol.None) (protocol.None, error) {
		var p plan.Plan
		var s settings.Host
		return protocol.None{}, onCluster(call, map[string]any{"run/plan": &p, "host/settings": &s}, "", func(c *apiclient.Client) error {
			text, err := clusterops.Kubeconfig(c, s.ClusterName, p.AdminServer)
			call.Save("run/kubeconfig", text)
			return err
		})
	}))
}
