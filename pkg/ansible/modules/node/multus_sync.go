package node

import (
	"pinion/pkg/ansible/protocol"
	"pinion/pkg/host"
	"pinion/pkg/network/multusnode"
)

type multusSyncArgs struct {
	Root string `json:"root" default:"/" doc:"The root of the system."`
}

type multusSyncResult struct {
	Mode           string `json:"mode" doc:"thin or thick, as the node's last Multus pod was."`
	DefaultNetwork string `json:"default_network" doc:"The file that the live config embeds."`
	CNIVersion     string `json:"cni_version" doc:"The live config's cniVersion."`
	Waiting        string `json:"waiting" doc:"Why the live config could not be brought up to date, if so. An existing one stays."`
}

var multusSyncModule = protocol.Define(protocol.Spec{
	Name:        "multus_sync",
	Summary:     "Rebuild the live Multus config from the default network's",
	Description: []string{"pinion-multus.path runs this on every change in the CNI config directory. It needs no cluster and no playbook."},
	Examples: `- name: Ask what the live config is made from
  pinion.cluster.multus_sync:
  check_mode: true
`,
}, multusSync)

func multusSync(call *protocol.Call, args multusSyncArgs) (multusSyncResult, error) {
	outcome, err := multusnode.Sync(host.New(call.Ctx, args.Root, call.Log))
	result := multusSyncResult{Mode: outcome.Mode, DefaultNetwork: outcome.Network.File, CNIVersion: outcome.Network.CNIVersion}
	if outcome.Waiting != nil {
		result.Waiting = outcome.Waiting.Error()
	}
	return result, err
}
