package cluster

import (
	"pinion/pkg/ansible/protocol"
	"pinion/pkg/config/settings"
	"pinion/pkg/kubernetes/apiclient"
	"pinion/pkg/lifecycle/clusterops"
	"pinion/pkg/lifecycle/plan"
	"pinion/pkg/lifecycle/records"
)

type adminKubeconfigInput struct {
	Plan     plan.Plan
	Settings settings.Cluster
}

var adminKubeconfigModule = protocol.Define(protocol.Spec{
	Name:        "admin_kubeconfig",
	Summary:     "Read the administrator's kubeconfig",
	Description: []string{"Hands it to the kubeconfig_file module, with a server address that works from outside the cluster. It is never shown."},
}, func(call *protocol.Call, in adminKubeconfigInput) (out struct{ Text records.AdminKubeconfig }, err error) {
	err = onCluster(call, "", func(c *apiclient.Client) (err error) {
		server := in.Plan.AdminServer
		if virtual := in.Plan.VirtualServer; virtual != "" && clusterops.Answers(call.Ctx, c, virtual) {
			server = virtual
		}
		out.Text, err = clusterops.Kubeconfig(c, in.Settings.ClusterName, server)
		return err
	})
	return out, err
})
