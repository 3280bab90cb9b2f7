package node

import (
	"pinion/pkg/ansible/protocol"
	"pinion/pkg/config/settings"
	"pinion/pkg/host"
	"pinion/pkg/lifecycle/facts"
	"pinion/pkg/lifecycle/plan"
)

// briefing is what a module knows of its host once the run is planned.
type briefing struct {
	Settings settings.Host
	Facts    facts.Facts
	Orders   plan.Orders
}

// thisHost is the machine that the module runs on.
func thisHost(call *protocol.Call) *host.Host { return host.New(call.Ctx, "/", call.Log) }

// lockedHost is thisHost for a module that changes it.
func lockedHost(call *protocol.Call) (*host.Host, error) {
	h := thisHost(call)
	return h, h.Lock()
}
