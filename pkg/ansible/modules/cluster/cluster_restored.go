package cluster

import (
	"fmt"
	"time"

	"pinion/pkg/ansible/protocol"
	"pinion/pkg/config/settings"
	"pinion/pkg/kubernetes/apiclient"
	"pinion/pkg/kubernetes/backup"
	"pinion/pkg/lifecycle/clusterops"
	"pinion/pkg/lifecycle/facts"
	"pinion/pkg/lifecycle/plan"
)

type clusterRestoredInput struct {
	Plan     plan.Plan
	Point    backup.Point
	Settings settings.Cluster
	Facts    map[string]facts.Facts
}

type clusterRestoredResult struct {
	Table  string `json:"table" doc:"The backup's time, etcd's revision and a row for each node."`
	Faults string `json:"faults" doc:"What still does not work, or nothing."`
}

var clusterRestoredModule = protocol.Define(protocol.Spec{
	Name:    "cluster_restored",
	Summary: "Wait until a restored cluster works",
	Description: []string{"Waits until each node has reported since the restore, is Ready, starts a new pod and reaches a new Service. " +
		"It also drops the lock and the join tokens that the backup may hold, and keeps whereabouts from reissuing the addresses of running pods."},
}, func(call *protocol.Call, in clusterRestoredInput) (result clusterRestoredResult, err error) {
	taken := in.Point.Taken.UTC().Format(time.DateTime + " MST")
	if call.Log.Check {
		return clusterRestoredResult{Table: "The cluster would go back to " + taken + "."}, nil
	}
	c, err := apiclient.Connect(call.Log)
	if err != nil {
		return result, err
	}
	restored := clusterops.Restored{Settings: in.Settings, Revision: in.Point.Revision, Hosts: map[string]clusterops.RestoredHost{}}
	for name, node := range in.Plan.NodeNames {
		f, reached := in.Facts[name]
		restored.Hosts[node] = clusterops.RestoredHost{Name: name, Reached: reached, Joined: f.Joined}
		restored.Addresses = append(restored.Addresses, f.Addresses...)
		restored.Foreign = restored.Foreign || f.Adopted()
	}
	table, faults, err := restored.Await(call.Ctx, c)
	result.Table = fmt.Sprintf("The cluster is back at %s, from etcd revision %d.\n%s", taken, in.Point.Revision, table)
	if len(faults) > 0 {
		result.Faults = faults.Error()
	}
	return result, err
})
