package node

import (
	"pinion/pkg/ansible/protocol"
	"pinion/pkg/kubernetes/apiproxy"
)

type apiProxyArgs struct {
	Port     int      `json:"port" required:"true" doc:"The loopback port."`
	Backends []string `json:"backends" required:"true" doc:"The API servers, each as address:port."`
}

var apiProxyModule = protocol.Define(protocol.Spec{
	Name:        "api_proxy",
	Summary:     "Update a node's list of API servers",
	Description: []string{"Reloads the local proxy without dropping a connection. A host that does not run Pinion's proxy is left alone."},
	Examples:    "- name: List two API servers\n  pinion.cluster.api_proxy:\n    port: 6444\n    backends: [\"192.0.2.11:6443\", \"192.0.2.12:6443\"]\n",
}, func(call *protocol.Call, args apiProxyArgs) (none protocol.None, err error) {
	h := thisHost(call)
	config := apiproxy.Config{Port: args.Port, Backends: args.Backends}
	if err := config.Validate(); err != nil || !apiproxy.Installed(h) {
		return none, err
	}
	if err := h.Lock(); err != nil {
		return none, err
	}
	return none, apiproxy.Apply(h, config)
})
