package cluster

import (
	"errors"
	"fmt"

	"pinion/pkg/ansible/protocol"
	"pinion/pkg/config/settings"
	"pinion/pkg/kubernetes/apiclient"
	"pinion/pkg/lifecycle/clusterops"
	"pinion/pkg/lifecycle/facts"
)

// onCluster runs work against the cluster. In check mode the cluster may be still to build; then it notes would,
// unless that is empty.
func onCluster(call *protocol.Call, would string, work func(*apiclient.Client) error) error {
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

type nodesInput struct {
	Nodes []string `json:"nodes" doc:"The inventory hosts to act on. Unset, they are all that this run has set up."`

	Settings map[string]settings.Host
	Statuses map[string]facts.Status `optional:"true"`
}

// joined returns those of the hosts that are nodes.
func (in nodesInput) joined() clusterops.Members {
	members := clusterops.Members{}
	for name, status := range in.Statuses {
		if s := in.Settings[name]; status.Joined {
			members[s.NodeName()] = clusterops.Member{Settings: s, Status: status}
		}
	}
	return members
}

// hostSettings returns the named hosts' settings and the names of their Nodes.
func hostSettings(all map[string]settings.Host, hosts []string) (chosen []settings.Host, nodes []string, err error) {
	for _, name := range hosts {
		s, found := all[name]
		if !found {
			return nil, nil, fmt.Errorf("hosts: %s is not a node of this run", name)
		}
		chosen, nodes = append(chosen, s), append(nodes, s.NodeName())
	}
	if len(chosen) == 0 {
		return nil, nil, errors.New("hosts is empty: name at least one")
	}
	return chosen, nodes, nil
}
