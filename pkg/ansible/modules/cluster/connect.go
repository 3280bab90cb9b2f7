package cluster

import (
	"errors"
	"maps"
	"slices"

	"pinion/pkg/ansible/protocol"
	"pinion/pkg/config/settings"
	"pinion/pkg/kubernetes/apiclient"
	"pinion/pkg/lifecycle/clusterops"
	"pinion/pkg/lifecycle/facts"
)

// onCluster decodes records and runs work against the cluster. In check mode the cluster may be still to build;
// then it records would, unless that is empty.
func onCluster(call *protocol.Call, records map[string]any, would string, work func(*apiclient.Client) error) error {
	if err := call.Need(records); err != nil {
		return err
	}
	c, err := apiclient.Connect(call.Log)
	if errors.Is(err, apiclient.ErrNoCluster) && call.Log.Check {
		if would != "" {
			call.Log.Note("%s", would)
		}
		return nil
	} else if err != nil {
		return err
	}
	return work(c)
}

// joinedMembers returns those of hosts that are nodes, or of all that were set up when hosts is nil.
func joinedMembers(call *protocol.Call, hosts []string) (clusterops.Members, error) {
	var all map[string]settings.Host
	var statuses map[string]facts.Status
	if err := call.Need(map[string]any{"all/settings": &all, "all/status": &statuses}); err != nil {
		return nil, err
	}
	if hosts == nil {
		hosts = slices.Collect(maps.Keys(statuses))
	}
	members := clusterops.Members{}
	for _, name := range hosts {
		if status := statuses[name]; status.Joined {
			members[all[name].NodeName()] = clusterops.Member{Settings: all[name], Status: status}
		}
	}
	return members, nil
}
