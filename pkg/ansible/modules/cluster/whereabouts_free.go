package cluster

import (
	"errors"

	"k8s.io/client-go/rest"

	"pinion/pkg/ansible/protocol"
	"pinion/pkg/kubernetes/apiclient"
	"pinion/pkg/network/multus"
)

var whereaboutsFreeModule = protocol.Define(protocol.Spec{
	Name:    "whereabouts_free",
	Summary: "Free the whereabouts addresses of pods that are gone",
	Description: []string{
		"Frees nothing while a Node is neither Ready nor tainted out of service, since it may still run such pods.",
		"The CronJob kube-system/pinion-whereabouts-free runs this at whereabouts_reconcile_schedule.",
	},
}, func(call *protocol.Call, _ protocol.None) (protocol.None, error) {
	var c *apiclient.Client
	config, err := rest.InClusterConfig()
	if errors.Is(err, rest.ErrNotInCluster) {
		c, err = apiclient.Connect(call.Log)
	} else if err == nil {
		c, err = apiclient.New(config, call.Log)
	}
	if err != nil {
		return protocol.None{}, err
	}
	return protocol.None{}, multus.FreeAddresses(call.Ctx, c)
})
