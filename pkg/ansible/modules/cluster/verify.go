package cluster

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"pinion/pkg/ansible/protocol"
	"pinion/pkg/base/names"
	"pinion/pkg/base/problem"
	"pinion/pkg/config/settings"
	"pinion/pkg/cpu/pincheck"
	"pinion/pkg/kubernetes/apiclient"
	"pinion/pkg/lifecycle/clusterops"
	"pinion/pkg/network/multus"
)

type verifyInput struct {
	Hosts []string `json:"hosts" required:"true" doc:"The inventory hosts to verify."`

	Settings map[string]settings.Host
}

type verifyResult struct {
	Verified []string `json:"verified" doc:"A line for each node that has no problem, with what was checked."`
}

var verifyModule = protocol.Define(protocol.Spec{
	Name:    "verify",
	Summary: "Prove that nodes give pods their networks and their cores",
	Description: []string{
		"Starts a short-lived pod on each node, which must get a second interface, and checks the node's CPU pinning as its agent has measured it.",
		"Fails with every problem, among them the running pods that lack a network or CPUs they asked for.",
	},
	HostsArgument: "hosts",
}, verifyNodes)

func verifyNodes(call *protocol.Call, in verifyInput) (result verifyResult, err error) {
	hosts, nodeNames, err := hostSettings(in.Settings, in.Hosts)
	if err != nil {
		return result, err
	}
	c, err := apiclient.Connect(call.Log)
	if err != nil {
		return result, err
	}
	nodes, err := c.Nodes(call.Ctx)
	if err != nil {
		return result, err
	}
	requests := map[string][]pincheck.Request{}
	err = clusterops.EachPod(call.Ctx, c, nodeNames, func(pod *corev1.Pod) {
		requests[pod.Spec.NodeName] = append(requests[pod.Spec.NodeName], pincheck.Requests(pod)...)
	})
	if err != nil {
		return result, err
	}
	byName := map[string]*corev1.Node{}
	for _, node := range nodes {
		byName[node.Name] = node
	}
	problems, present := verifyNodeObjects(hosts, byName, requests)
	survey, err := multus.Survey(call.Ctx, c)
	if err != nil {
		return result, err
	}
	withMultus := hosts[0].KubeNetworkPluginMultus || survey.Others()
	if withMultus {
		found, err := multus.Verify(call.Ctx, c, present, hosts[0].MultusTimeout.Duration)
		if err != nil {
			return result, err
		}
		problems = append(problems, found...)
	}
	lacking, err := multus.Audit(call.Ctx, c, present)
	if err != nil {
		return result, err
	}
	problems = append(problems, lacking...)

	faulty := map[string]bool{}
	for _, p := range problems {
		faulty[p.Host] = true
	}
	for _, s := range hosts {
		if !faulty[s.NodeName()] && !faulty[""] {
			result.Verified = append(result.Verified, verifiedLine(s, byName[s.NodeName()], withMultus && !call.Log.Check))
		}
	}
	return result, problems.Err()
}

// verifyNodeObjects also returns the nodes that are Ready for a canary.
func verifyNodeObjects(hosts []settings.Host, byName map[string]*corev1.Node, requests map[string][]pincheck.Request) (problems problem.List, ready []string) {
	for _, s := range hosts {
		var own problem.List
		if node := byName[s.NodeName()]; node == nil {
			own.Add("", "run scale.yml", "the cluster has no such Node")
		} else if err := apiclient.NodeReady(node); err != nil {
			own.Add("", "see `journalctl -u kubelet` on the node", "%v", err)
		} else {
			ready, own = append(ready, node.Name), pincheck.Node(s, node, requests[node.Name])
			if node.Labels[names.EngineLabel] == "" {
				own.Add("", "run cluster.yml", "the Node has no label %s", names.EngineLabel)
			}
		}
		problems = append(problems, own.On(s.NodeName())...)
	}
	return problems, ready
}

func verifiedLine(s settings.Host, node *corev1.Node, canary bool) string {
	line := s.NodeName() + ": Ready"
	if canary {
		line += ", a pod got its second interface"
	}
	if s.CPUIsolationEnabled {
		line += fmt.Sprintf(", CPU isolation holds (%s, %s)", s.CPUIsolationMethod, s.CPUPinningMode)
	}
	if caveat := pincheck.Caveat(node); caveat != "" {
		line += ", but for " + caveat
	}
	return line
}
