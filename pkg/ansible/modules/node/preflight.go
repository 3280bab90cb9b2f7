package node

import (
	"pinion/pkg/ansible/protocol"
	"pinion/pkg/config/settings"
	"pinion/pkg/host"
	"pinion/pkg/lifecycle/facts"
	"pinion/pkg/lifecycle/preflight"
)

type preflightArgs struct {
	Checks bool   `json:"checks" default:"true" doc:"Also look for what stands in the way of setting the host up."`
	Name   string `json:"name" doc:"The host that the task is delegated to, whose facts these then are."`
}

func init() {
	Modules.Add(protocol.Define(protocol.Spec{
		Name:        "preflight",
		Summary:     "Gather a host's facts and problems",
		Description: []string{"Changes nothing, and does not fail on a problem: the plan module reports those of all hosts together."},
		Examples:    "- name: Look at the host\n  pinion.cluster.preflight:\n",
		Reads:       []string{"host/settings"},
	}, func(call *protocol.Call, args preflightArgs) (protocol.None, error) {
		h := host.New(call.Ctx, "/", call.Log)
		f := facts.Gather(h)
		if args.Name != "" {
			call.Save("all/facts", map[string]facts.Facts{args.Name: f})
			return protocol.None{}, nil
		}
		var s settings.Host
		if err := call.Need(map[string]any{"host/settings": &s}); err != nil {
			return protocol.None{}, err
		}
		if args.Checks {
			f.Problems = preflight.Check(h, s, f)
		}
		call.Save("host/facts", f)
		return protocol.None{}, nil
	}))
}
