package node

import (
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

func init() {
	Modules.Add(protocol.Define(protocol.Spec{
		Name:    "multus_node",
		Summary: "Keep a host's live Multus config",
		Description: []string{
			"Installs the systemd path unit that keeps 00-multus in step with the default network's config, or removes it when Multus is off.",
			"The role pinion.cluster.multus calls it in the order that a takeover needs.",
		},
		Examples: `- name: Ready the host for Multus
  pinion.cluster.multus_node:
    state: prepared
`,
		Ships: []string{"pinion-cluster"},
	}, multusNode))
}

// multusStep is one call's view of the host.
type multusStep struct {
	h        *host.Host
	settings settings.Host
	survey   multusnode.Survey
	report   multusnode.Report
}

func multusNode(call *protocol.Call, in multusNodeInput) (out struct{ Report *multusnode.Report }, err error) {
	step := multusStep{h: thisHost(call), settings: in.Settings, survey: in.Survey}
	if in.State == "live" || in.State == "settled" {
		if in.Report == nil {
			return out, protocol.MissingRecord[multusnode.Report]()
		}
		step.report = *in.Report
	}
	if step.report.Fault != "" {
		return out, errors.New("this node's Multus is not verified: " + step.report.Fault)
	}
	if in.State == "prepared" {
		if err := multusnode.InstallClusterProgram(step.h, step.settings, func() (string, error) { return call.Binary("pinion-cluster") }); err != nil {
			return out, err
		}
	}
	out.Report = &step.report
	return out, map[string]func() error{
		"prepared": step.prepare, "live": step.await, "settled": step.settle, "released": step.release, "returned": step.giveBack,
	}[in.State]()
}

func (m *multusStep) engine() (engine.Info, error) {
	e := engine.Detect(m.h)
	switch {
	case m.h.Log.Check && !m.h.Exists(names.KubeletKubeconfig) && m.settings.ContainerManager != "" && m.settings.ContainerManager != e.Name:
		return engine.Planned(m.settings.ContainerManager), nil
	case e.Name != "":
		return e, nil
	case m.h.Log.Check && !m.h.Exists(names.KubeletKubeconfig):
		return engine.Planned(names.DefaultEngine), nil
	}
	return e, fmt.Errorf("no container engine answers: %s", e.Evidence)
}

func (m *multusStep) prepare() error {
	e, err := m.engine()
	switch {
	case err != nil:
	case m.settings.KubeNetworkPluginMultus && m.survey.Foreign == "":
		m.report, err = multusnode.KeepLiveConfig(m.h, m.settings, e, m.survey)
	default:
		m.report, err = multusnode.WithdrawLiveConfig(m.h, m.settings, e, m.survey.Others())
	}
	return err
}

func (m *multusStep) await() error {
	if !m.report.NeedsLastSteps || m.report.Leaving || m.h.Log.Check {
		return nil
	}
	return multusnode.Await(m.h, m.settings, &m.report)
}

func (m *multusStep) settle() error {
	switch {
	case !m.report.NeedsLastSteps:
		return nil
	case m.report.Leaving:
		return multusnode.Purge(m.h, m.report, m.survey.Others())
	case m.report.Network == nil || m.h.Log.Check:
		return nil
	}
	return multusnode.EndHandover(m.h)
}

func (m *multusStep) release() error {
	e, err := m.engine()
	if err != nil {
		return err
	}
	m.report, err = multusnode.AbandonLiveConfig(m.h, m.settings, e, true)
	return err
}

func (m *multusStep) giveBack() error {
	e, err := m.engine()
	if err != nil {
		return err
	}
	m.report, err = multusnode.AwaitOtherMultus(m.h, m.settings, e)
	return err
}
