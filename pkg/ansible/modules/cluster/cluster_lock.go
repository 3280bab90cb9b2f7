package cluster

import (
	"errors"

	"pinion/pkg/ansible/protocol"
	"pinion/pkg/base/problem"
	"pinion/pkg/kubernetes/apiclient"
	"pinion/pkg/lifecycle/clusterops"
	"pinion/pkg/lifecycle/plan"
)

type clusterLockInput struct {
	State string `json:"state" default:"held" choices:"held,released" doc:"Whether this run holds the cluster."`

	Plan plan.Plan
}

var clusterLockModule = protocol.Define(protocol.Spec{
	Name:        "cluster_lock",
	Summary:     "Keep two runs off one cluster",
	Description: []string{"The lock is the Lease kube-system/pinion-run. A run that finds it held stops, and names the holder. Releasing it also deletes the join tokens."},
}, func(call *protocol.Call, in clusterLockInput) (protocol.None, error) {
	err := onCluster(call, "", func(c *apiclient.Client) error {
		if in.State == "held" {
			return clusterops.Lock(call.Ctx, c, in.Plan)
		}
		if err := clusterops.DropJoinTokens(call.Ctx, c); err != nil {
			return err
		}
		return clusterops.Unlock(call.Ctx, c, in.Plan)
	})
	// A cluster that is too broken to keep a lock is the usual reason for a reset.
	if held := errors.As(err, new(problem.List)); err != nil && !held && in.Plan.Does().Wipes {
		call.Log.Warn("the reset goes on without the cluster's lock: %v", err)
		err = nil
	}
	return protocol.None{}, err
})
