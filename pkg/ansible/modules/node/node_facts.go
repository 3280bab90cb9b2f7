package node

import (
	"fmt"
	"os"

	"pinion/pkg/ansible/protocol"
	"pinion/pkg/host"
	"pinion/pkg/lifecycle/facts"
)

type nodeFactsArgs struct {
	Root string `json:"root" default:"/" doc:"The host's root directory. Another root than / is read from its files alone."`
}

type nodeFactsResult struct {
	AnsibleFacts map[string]facts.Facts `json:"ansible_facts" doc:"pinion.engine holds name (empty if there is none), endpoint and evidence."`
}

var nodeFactsModule = protocol.Define(protocol.Spec{
	Name:        "node_facts",
	Summary:     "Detect a host's container engine",
	Description: []string{"Takes kubelet's endpoint, from its flag and then its config, and confirms it with the CRI Version call. It needs no cluster and changes nothing."},
}, func(call *protocol.Call, args nodeFactsArgs) (nodeFactsResult, error) {
	if info, err := os.Stat(args.Root); err != nil || !info.IsDir() {
		return nodeFactsResult{map[string]facts.Facts{}}, fmt.Errorf("root: %q is not a directory. Fix: name the top of a host's file tree", args.Root)
	}
	return nodeFactsResult{map[string]facts.Facts{"pinion": facts.Gather(host.New(call.Ctx, args.Root, call.Log))}}, nil
})
