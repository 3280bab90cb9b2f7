package cluster

import (
	"errors"
	"time"

	"pinion/pkg/ansible/protocol"
	"pinion/pkg/base/problem"
	"pinion/pkg/config/settings"
	"pinion/pkg/kubernetes/apiclient"
	"pinion/pkg/lifecycle/clusterops"
	"pinion/pkg/lifecycle/facts"
	"pinion/pkg/lifecycle/plan"
	"pinion/pkg/network/multus"
)

func init() {
	Modules.Add(protocol.Define(protocol.Spec{
		Name:        "cluster_state",
		Summary:     "Read what a plan needs of the cluster",
		Description: []string{"Reads the version, the Nodes, the lock, and what stands in Multus's way. It changes nothing."},
		Examples:    "- name: Look at the cluster\n  pinion.cluster.cluster_state:\n  run_once: true\n  delegate_to: cp1\n",
		Reads:       []string{"run/plan", "run/settings", "host/settings", "all/facts"},
	}, func(call *protocol.Call, _ protocol.None) (none protocol.None, err error) {
		var p plan.Plan
		var run settings.Run
		var s settings.Host
		var hosts map[string]facts.Facts
		if err := call.Need(map[string]any{"run/plan": &p, "run/settings": &run, "host/settings": &s, "all/facts": &hosts}); err != nil {
			return none, err
		}
		var state plan.Cluster
		var c *apiclient.Client
		// A kubeconfig that an interrupted init left behind leads to no cluster.
		if f := hosts[p.APIHost]; f.ControlPlane {
			if c, err = apiclient.Connect(call.Log); err == nil {
				state, err = clusterops.State(call.Ctx, c, time.Minute)
			}
			if errors.Is(err, clusterops.ErrNoAnswer) {
				err = problem.List{{Host: p.APIHost, Message: err.Error(), Fix: remedyForSilence(f)}}
			}
		}
		if p.Action == plan.Reset {
			// The cluster only sharpens a reset's guards. One that is broken is the usual reason for a reset.
			call.Save("run/cluster", state)
			return none, nil
		} else if err != nil {
			return none, err
		}
		state.Problems, err = multus.Preflight(call.Ctx, c, s, run)
		call.Save("run/cluster", state)
		return none, err
	}))
}

func remedyForSilence(f facts.Facts) string {
	switch {
	case f.Adopted():
		return "repair the control plane with the tool that built it; journalctl -u kubelet there says more"
	case !f.CertificatesExpire.IsZero() && f.CertificatesExpire.Before(time.Now()):
		return f.ExpiringCertificate + " has expired, so run renew-certificates.yml"
	}
	return "run cluster.yml on the control planes, which mends their settings; journalctl -u kubelet there says more"
}
