package node

import (
	"pinion/pkg/ansible/protocol"
	"pinion/pkg/config/settings"
	"pinion/pkg/host"
	"pinion/pkg/lifecycle/facts"
	"pinion/pkg/lifecycle/plan"
)

// briefingRecords are the records behind a briefing.
var briefingRecords = []string{"host/settings", "host/facts", "host/orders"}

// briefing is what a module knows of its host once the run is planned.
type briefing struct {
	host     *host.Host
	settings settings.Host
	facts    facts.Facts
	orders   plan.Orders
}

func brief(call *protocol.Call) (b briefing, err error) {
	b.host = host.New(call.Ctx, "/", call.Log)
	err = call.Need(map[string]any{"host/settings": &b.settings, "host/facts": &b.facts, "host/orders": &b.orders})
	return b, err
}
