package node

import (
	"cmp"
	"errors"
	"fmt"

	"pinion/pkg/ansible/protocol"
	"pinion/pkg/base/names"
	"pinion/pkg/config/settings"
	"pinion/pkg/host"
	"pinion/pkg/kubernetes/engine"
	"pinion/pkg/network/multusnode"
)

type multusNodeInput struct {
	State string `json:"state" default:"prepared" choices:"prepared,live,settled,released,returned" doc:"The step. prepared comes before the Multus pod, live after it, and settled after the canary. released and returned surround the way back to a replaced Multus."`

	Settings settings.Host
	Survey   multusnode.Survey
	Report   *multusnode.Report
}

var multusNodeModule = protocol.Define(protocol.Spec{
	Name:    "multus_node",
	Summary: "Keep a host's live Multus config",
	Description: []string{
		"Installs the systemd path unit that keeps 00-multus in step with the default network's config, or removes it when Multus is off.",
		"The role pinion.cluster.multus calls it in the order that a takeover needs.",
	},
	Ships: []string{"pinion-cluster"},
}, multusNode)

func multusNode(call *protocol.Call, in multusNodeInput) (out struct{ Report *multusnode.Report }, err error) {
	h, s := thisHost(call), in.Settings
	if in.State == "live" || in.State == "settled" {
		if in.Report == nil {
			return out, protocol.MissingRecord[multusnode.Report]()
		} else if in.Report.Fault != "" {
			return out, errors.New("this node's Multus is not verified: " + in.Report.Fault)
		}
		out.Report = in.Report
		return out, multusAfterRollout(h, in)
	}
	out.Report = &multusnode.Report{}
	e, err := multusEngine(h, s)
	switch {
	case err != nil:
	case in.State == "released":
		*out.Report, err = multusnode.AbandonLiveConfig(h, s, e, true)
	case in.State == "returned":
		*out.Report, err = multusnode.AwaitOtherMultus(h, s, e)
	default:
		*out.Report, err = multusnode.Prepare(h, s, e, in.Survey, func() (string, error) { return call.Binary("pinion-cluster") })
	}
	return out, err
}

func multusAfterRollout(h *host.Host, in multusNodeInput) error {
	switch report := in.Report; {
	case !report.NeedsLastSteps:
	case report.Leaving && in.State == "settled":
		return multusnode.Purge(h, *report, in.Survey.Others())
	case report.Leaving, h.Log.Check:
	case in.State == "live":
		return multusnode.Await(h, in.Settings, report)
	case report.Network != nil:
		return multusnode.EndHandover(h)
	}
	return nil
}

// multusEngine is the one that answers, or in check mode the one that a new host would get.
func multusEngine(h *host.Host, s settings.Host) (engine.Info, error) {
	e := engine.Detect(h)
	wanted := cmp.Or(s.ContainerManager, e.Name, names.DefaultEngine)
	if wanted != e.Name && h.Log.Check && !h.Exists(names.KubeletKubeconfig) {
		return engine.Planned(wanted), nil
	} else if e.Name == "" {
		return e, fmt.Errorf("no container engine answers: %s", e.Evidence)
	}
	return e, nil
}
