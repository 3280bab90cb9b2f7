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

type clusterRestoredResult struct {
	Table  string `json:"table" doc:"The backup's time, etcd's revision and a row for each node."`
	Faults string `json:"faults" doc:"What still does not work, or nothing."`
}

func init() {
	Modules.Add(protocol.Define(protocol.Spec{
		Name:    "cluster_restored",
		Summary: "Wait until a restored cluster works",
		Description: []string{"Waits until each node has reported since the restore, is Ready, starts a new pod and reaches a new Service. " +
			"It also drops the lock and the join tokens that the backup may hold."},
		Examples: "- name: Wait for the cluster\n  pinion.cluster.cluster_restored:\n  run_once: true\n  delegate_to: cp1\n",
		Reads:    []string{"run/plan", "run/restored", "host/settings", "all/facts"},
	}, func(call *protocol.Call, _ protocol.None) (result clusterRestoredResult, err error) {
		var p plan.Plan
		var s settings.Host
		var found map[string]facts.Facts
		var point backup.Point
		if err := call.Need(map[string]any{"run/plan": &p, "run/restored": &point, "host/settings": &s, "all/facts": &found}); err != nil {
			return result, err
		}
		taken := point.Taken.UTC().Format(time.DateTime + " MST")
		if call.Log.Check {
			return clusterRestoredResult{Table: "The cluster would go back to " + taken + "."}, nil
		}
		c, err := apiclient.Connect(call.Log)
		if err != nil {
			return result, err
		}
		restored := clusterops.Restored{Settings: s, Revision: point.Revision, Hosts: map[string]clusterops.RestoredHost{}}
		for name, node := range p.NodeNames {
			f, reached := found[name]
			restored.Hosts[node] = clusterops.RestoredHost{Name: name, Reached: reached, Joined: f.Joined}
		}
		table, faults, err := restored.Await(call.Ctx, c)
		result.Table = fmt.Sprintf("The cluster is back at %s, from etcd revision %d.\n%s", taken, point.Revision, table)
		if len(faults) > 0 {
			result.Faults = faults.Error()
		}
		return result, err
	}))
}
