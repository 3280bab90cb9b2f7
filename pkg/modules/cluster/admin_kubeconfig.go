package cluster

import (
	"pinion/pkg/cluster"
	"pinion/pkg/kube"
	"pinion/pkg/module"
	"pinion/pkg/plan"
	"pinion/pkg/settings"
)

func init() {
	Modules.Add(module.Define(module.Spec{
		Name:        "admin_kubeconfig",
		Summary:     "Read the administrator's kubeconfig",
		Description: []string{"Hands it to the kubeconfig_file module, with a server address that works from outside the cluster. It is never shown."},
		Examples:    "- name: Read the kubeconfig\n  pinion.cluster.admin_kubeconfig:\n  run_once: true\n  delegate_to: cp1\n",
		Reads:       []string{"run/plan", "host/settings"},
	}, func(call *module.Call, _ module.None) (module.None, error) {
		var p plan.Plan
		var s settings.Host
		return module.None{}, onCluster(call, map[string]any{"run/plan": &p, "host/settings": &s}, "", func(c *kube.Client) error {
			text, err := cluster.Kubeconfig(c, s.ClusterName, p.AdminServer)
			call.Save("run/kubeconfig", text)
			return err
		})
	}))
}
