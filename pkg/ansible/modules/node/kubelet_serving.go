package node

import (
	"pinion/pkg/ansible/protocol"
	"pinion/pkg/kubernetes/care"
	"pinion/pkg/kubernetes/kubeadm"
	"pinion/pkg/lifecycle/facts"
	"pinion/pkg/lifecycle/plan"
)

type kubeletServingInput struct {
	State string   `json:"state" default:"served" choices:"served,due" doc:"served records the inventory's kubelets, and waits for their certificates. due only approves what is open, as a timer does each minute."`
	Nodes []string `json:"nodes" doc:"The inventory hosts to wait for."`

	Plan     plan.Plan               `optional:"true"`
	Statuses map[string]facts.Status `optional:"true"`
}

var kubeletServingModule = protocol.Define(protocol.Spec{
	Name:          "kubelet_serving",
	Summary:       "Approve the serving certificates of kubelets",
	Description:   []string{"Runs on a control plane. It approves a request only for the name and the address that the inventory gives that node."},
	HostsArgument: "nodes",
}, func(call *protocol.Call, in kubeletServingInput) (none protocol.None, err error) {
	h := thisHost(call)
	switch {
	case !kubeadm.Joined(h): // In check mode the cluster may be still to build.
		return none, nil
	case in.State == "due":
		left, err := care.ApproveKubelets(h)
		if left != nil {
			call.Log.Warn("%v", left)
		}
		return none, err
	case len(in.Plan.Kubelets) == 0:
		return none, protocol.MissingRecord[plan.Plan]()
	}
	if err := care.ListKubelets(h, in.Plan.Kubelets); err != nil {
		return none, err
	}
	awaited := map[string]string{}
	for name, status := range in.Statuses {
		// A kubelet may get its new settings only once it is drained. The timer approves its request then.
		if node := in.Plan.NodeNames[name]; status.Joined && len(status.Pending) == 0 {
			awaited[node] = in.Plan.Kubelets[node]
		}
	}
	if _, err := care.ApproveKubelets(h); err != nil {
		return none, err
	}
	return none, care.AwaitKubelets(h, awaited)
})
