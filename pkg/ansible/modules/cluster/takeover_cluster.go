package cluster

import (
	"pinion/pkg/addon"
	"pinion/pkg/addon/dns/coredns"
	"pinion/pkg/ansible/protocol"
	"pinion/pkg/base/names"
	"pinion/pkg/kubernetes/apiclient"
	"pinion/pkg/lifecycle/addons"
	"pinion/pkg/lifecycle/clusterops"
	"pinion/pkg/lifecycle/records"
)

type takeoverClusterInput struct {
	State string `json:"state" required:"true" choices:"compared,begun,redirected,claimed,done" doc:"The step. redirected comes before kubeadm writes its objects, and claimed after."`
	addonInput
}

var takeoverClusterModule = protocol.Define(protocol.Spec{
	Name:        "takeover_cluster",
	Summary:     "Compare or take over another installer's default network, DNS and add-ons",
	Description: []string{"Between begun and done, the playbooks that set hosts up refuse to run."},
	Examples:    "- name: Compare\n  pinion.cluster.takeover_cluster:\n    state: compared\n  run_once: true\n  delegate_to: cp1\n",
}, func(call *protocol.Call, in takeoverClusterInput) (out struct{ Found *records.ClusterDifferences }, err error) {
	err = onCluster(call, "", func(c *apiclient.Client) error {
		run, err := in.run(call, c, in.Settings.Endpoint())
		switch {
		case err != nil:
			return err
		case in.State == "compared":
			found, err := run.Compare(call.Ctx)
			out.Found = &records.ClusterDifferences{Found: found}
			return err
		case in.State == "redirected":
			// kubeadm's pods would not see the file in which Kubespray has these.
			if err := clusterops.Redirect(call.Ctx, c, run.Site.Endpoint); err != nil || in.Settings.DNSEtcHosts == "" {
				return err
			}
			return coredns.Apply(call.Ctx, c, in.Settings)
		case in.State == "claimed":
			return in.claim(call, run)
		}
		return clusterops.RecordTakeover(call.Ctx, c, in.Settings, in.State == "done")
	})
	return out, err
})

func (in addonInput) claim(call *protocol.Call, run addons.Run) error {
	network, err := run.OwnNetwork()
	if err != nil {
		return err
	}
	if err := network.Claim(call.Ctx, names.FieldManager); err != nil {
		return err
	}
	if err := clusterops.ApplyDefaultNetwork(call.Ctx, run.Client, in.Settings, in.Run); err != nil {
		return err
	}
	if err := network.Vacate(call.Ctx); err != nil {
		return err
	}
	return in.apply(call, run.Client, nil, addon.Network, addon.DNS, addon.Late)
}
