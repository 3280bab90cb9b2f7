package cluster

import (
	"slices"
	"time"

	"pinion/pkg/ansible/protocol"
	"pinion/pkg/kubernetes/apiclient"
	"pinion/pkg/kubernetes/kubeadm"
	"pinion/pkg/lifecycle/clusterops"
	"pinion/pkg/lifecycle/plan"
)

type joinTokenInput struct {
	Plan    plan.Plan
	Cluster plan.Cluster
}

var joinTokenModule = protocol.Define(protocol.Spec{
	Name:        "join_token",
	Summary:     "Admit the hosts that are to join",
	Description: []string{"Creates a short-lived token for node_join, which is never shown. It also deletes the Node that a join left when it was cut short."},
}, func(call *protocol.Call, in joinTokenInput) (out struct{ Credentials *kubeadm.JoinCredentials }, err error) {
	p := in.Plan
	out.Credentials = &kubeadm.JoinCredentials{} // Check mode may have no cluster to make one.
	return out, onCluster(call, "create a join token", func(c *apiclient.Client) (err error) {
		// A new cluster has had no lock so far.
		if err := clusterops.Lock(call.Ctx, c, p); err != nil {
			return err
		}
		// A Node from a backup stays, with its labels, its pod subnet and its pods, and the joining host takes it over.
		restored := clusterops.Members{}
		for _, name := range slices.Concat(p.JoinControlPlanes, p.JoinWorkers) {
			if _, left := in.Cluster.Nodes[p.NodeNames[name]]; p.Does().StartsCluster && p.HasBackup {
				restored[p.NodeNames[name]] = clusterops.Member{}
			} else if left {
				if err := clusterops.Delete(call.Ctx, c, p.NodeNames[name]); err != nil {
					return err
				}
			}
		}
		if err := clusterops.AwaitVacant(call.Ctx, c, restored); err != nil {
			return err
		}
		ttl := 10*time.Minute + time.Duration(len(p.JoinControlPlanes))*2*time.Minute + time.Duration(len(p.JoinWorkers))*2*time.Second
		*out.Credentials, err = clusterops.NewJoinToken(call.Ctx, c, p.JoinServer, ttl)
		return err
	})
})
