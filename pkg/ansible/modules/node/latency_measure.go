package node

import (
	"pinion/pkg/ansible/protocol"
	"pinion/pkg/config/settings"
	"pinion/pkg/cpu/latency"
)

type latencyMeasureInput struct {
	State string `json:"state" default:"measured" choices:"installed,measured" doc:"installed only gives the host rt-tests."`

	Settings settings.Host
}

var latencyMeasureModule = protocol.Define(protocol.Spec{
	Name:        "latency_measure",
	Summary:     "Run oslat and cyclictest on the cores that latency_cores holds",
	Description: []string{"Also counts the interrupts and the other threads on those cores. Check mode measures nothing."},
}, func(call *protocol.Call, in latencyMeasureInput) (out struct{ Result *latency.Result }, err error) {
	if in.State == "installed" {
		return out, latency.Install(thisHost(call), in.Settings)
	} else if call.Log.Check {
		return out, nil
	}
	result, err := latency.Measure(thisHost(call), in.Settings)
	out.Result = &result
	return out, err
})
