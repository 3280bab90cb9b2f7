package cluster

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"pinion/pkg/ansible/protocol"
	"pinion/pkg/kubernetes/apiclient"
	"pinion/pkg/lifecycle/clusterops"
	"pinion/pkg/lifecycle/facts"
	"pinion/pkg/lifecycle/plan"
	"pinion/pkg/lifecycle/records"
)

type summaryInput struct {
	Alive []string `json:"alive" required:"true" doc:"The hosts that have not failed."`

	Plan           plan.Plan
	Statuses       map[string]facts.Status        `optional:"true"`
	Changes        map[string]records.HostChanges `optional:"true"`
	ClusterChanges records.ClusterChanges         `optional:"true"`
}

type summaryResult struct {
	Table  string            `json:"table" doc:"A row for each host: kubelet, engine, Multus, pools and anything pending. Check mode adds a plan for each group of like hosts."`
	Faults map[string]string `json:"faults" doc:"By host, why the run did not finish one that has not failed."`

	Unfinished records.UnfinishedHosts
}

var summaryModule = protocol.Define(protocol.Spec{
	Name:        "summary",
	Summary:     "Sum up a run",
	Description: []string{"Prints the table, and changes nothing."},
	Examples:    "- name: Sum up\n  pinion.cluster.summary:\n    alive: \"{{ ansible_play_hosts }}\"\n  run_once: true\n  delegate_to: cp1\n",
}, func(call *protocol.Call, in summaryInput) (result summaryResult, err error) {
	var nodes []*corev1.Node
	err = onCluster(call, "", func(c *apiclient.Client) (err error) {
		nodes, err = c.Nodes(call.Ctx)
		return err
	})
	result.Table, result.Faults = clusterops.Summary(in.Plan, in.Statuses, nodes, in.Alive)
	if call.Log.Check {
		result.Table += clusterops.Forecast(in.Plan, in.Changes, in.ClusterChanges)
	}
	result.Unfinished = append(records.UnfinishedHosts{}, slices.Sorted(maps.Keys(result.Faults))...)
	call.Show(result.Table)
	return result, err
})
